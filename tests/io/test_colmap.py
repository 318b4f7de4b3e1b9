import errno
import itertools
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from fastclust.errors import FastclustError
from fastclust.io import colmap
from fastclust.io.colmap.scripts import Plan, overall_script, scene_script
from fastclust.io.outcome import Link, Outcome, Row
from fastclust.io.state import State
from tests.io.pictures.files import write_dng

FOCAL_LENGTH = ExifTags.Base.FocalLengthIn35mmFilm


def write_colmap(outcome, out):
    out.mkdir(exist_ok=True)
    with State(out / "state", "scenes") as state:
        return colmap.write_colmap(outcome, out, state, 1)


def photo(path, kind="JPEG", mode="RGB", shade=90, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.new("RGB", (48, 32), (shade, 120, 200)).convert(mode)
    (pillow_heif.from_pillow(image) if kind == "HEIF" else image).save(path, format=kind, **options)
    return path


def chains(*scenes):
    """Make an outcome in which each photo of a scene is linked to the next."""
    rows, links = [], []
    for number, paths in enumerate(scenes):
        places = range(len(rows), len(rows) + len(paths))
        rows += [Row(str(p), number, "ok", record=i) for i, p in zip(places, paths, strict=True)]
        links += [Link(a, b, 30, np.empty((0, 4))) for a, b in itertools.pairwise(places)]
    return Outcome("scenes", rows, links=links)


def exported(out, scene=0):
    """Read a scene as strictly as COLMAP does, and return its files and pairs of names."""
    root = Path(os.fsdecode((out / "colmap/image_root.txt").read_bytes()[:-1]))
    *names, last = (out / f"colmap/{scene}/images.txt").read_bytes().decode().split("\n")
    lines = (out / f"colmap/{scene}/pairs.txt").read_bytes().decode().splitlines()
    pairs = [tuple(line.split(" ")) for line in lines]
    assert last == ""
    assert set(itertools.chain(*pairs)) == set(names)
    assert all(len(set(pair)) == len(pair) == 2 for pair in pairs)
    for name in names:
        assert name.split() == [name]
        assert not name.startswith("#")
        assert "\\" not in name
        assert (root / name).resolve(strict=True) == root / name
    return [root / name for name in names], pairs


def listing(out):
    return sorted(path.relative_to(out).as_posix() for path in out.glob("colmap/**/*"))


def test_plain_photos_are_named_where_they_lie(tmp_path):
    top, out = tmp_path / "my photos", tmp_path / "it's out"
    a, b, c, d, e = (
        photo(top / name) for name in ["x/a.jpg", "y/a.JPG", "é.jpg", "d.jpg", "e.jpg"]
    )
    outcome = chains([a, b, c], [d, e])
    outcome.rows.append(Row(str(top / "gone.jpg"), status="skipped"))
    outcome.near_pairs = np.array([[2, 0], [1, 0], [0, 3], [0, 5], [5, 5]])
    assert len(write_colmap(outcome, out).commands) == 2

    assert exported(out) == (
        [a, b, c],
        [("x/a.jpg", "y/a.JPG"), ("x/a.jpg", "é.jpg"), ("y/a.JPG", "é.jpg")],
    )
    assert exported(out, 1) == ([d, e], [("d.jpg", "e.jpg")])


@pytest.mark.parametrize("out_name", ["out", "the out", "#out"])
@pytest.mark.parametrize(
    "name",
    ["a b.jpg", "#a.jpg", "a\nb.jpg", "a\\b.jpg", "a b/c.jpg", "a", "a.png", "é " * 80 + ".jpg"],
)
def test_awkward_names_get_a_link(tmp_path, name, out_name):
    sources = [photo(tmp_path / name, shade=0), photo(tmp_path / "plain.jpg")]
    write_colmap(chains(sources), tmp_path / out_name)
    files, _ = exported(tmp_path / out_name)
    assert {file.stat().st_ino for file in files} == {path.stat().st_ino for path in sources}
    assert {file.suffix for file in files} == {".jpg"}
    assert (sources[1] in files) == (out_name == "out")


def test_a_photo_on_another_file_system_is_copied(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    sources = [photo(tmp_path / "a b.jpg", shade=0), photo(tmp_path / "a  b.jpg")]
    write_colmap(chains(sources), tmp_path / "out")
    files, _ = exported(tmp_path / "out")
    assert {file.read_bytes() for file in files} == {path.read_bytes() for path in sources}


def test_symbolic_links_are_named_by_their_targets(tmp_path):
    a, b = photo(tmp_path / "real/a.jpg"), photo(tmp_path / "real/b.jpg")
    (tmp_path / "link.jpg").symlink_to(a)
    write_colmap(chains([tmp_path / "link.jpg", a, b]), tmp_path / "out")
    assert exported(tmp_path / "out") == ([a, b], [("real/a.jpg", "real/b.jpg")])


@pytest.mark.parametrize(
    ("kind", "mode"), [("HEIF", "RGB"), ("WebP", "RGB"), ("TIFF", "RGB"), ("JPEG", "CMYK")]
)
def test_other_formats_become_upright_jpegs_with_their_exif(tmp_path, kind, mode):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "Acme", ExifTags.Base.Orientation: 6})
    exif[ExifTags.IFD.Exif] = {FOCAL_LENGTH: 28}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    odd = photo(tmp_path / "odd.jpg", kind, mode, exif=exif.tobytes())
    write_colmap(chains([odd, photo(tmp_path / "plain.jpg")]), tmp_path / "out")
    with Image.open(exported(tmp_path / "out")[0][0]) as copy:
        assert (copy.format, copy.mode, copy.size) == ("JPEG", "RGB", (32, 48))
        assert np.allclose(copy.getpixel((5, 5)), (90, 120, 200), atol=6)
        kept = copy.getexif()
        assert kept[ExifTags.Base.Make] == "Acme"
        assert ExifTags.Base.Orientation not in kept
        assert kept.get_ifd(ExifTags.IFD.Exif)[FOCAL_LENGTH] == 28
        assert kept.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] == "N"


def test_a_duplicate_is_paired_with_its_original(tmp_path):
    outcome = chains([photo(tmp_path / "a.jpg"), photo(tmp_path / "b.jpg", shade=0)])
    duplicate = shutil.copy(tmp_path / "b.jpg", tmp_path / "c.jpg")
    outcome.rows.append(Row(str(duplicate), 0, "ok", record=1))
    write_colmap(outcome, tmp_path / "out")
    assert exported(tmp_path / "out")[1] == [("a.jpg", "b.jpg"), ("b.jpg", "c.jpg")]


def test_no_list_is_ever_empty(tmp_path):
    assert write_colmap(chains([photo(tmp_path / "alone.jpg")]), tmp_path / "out").commands == []
    assert not list(tmp_path.glob("out/colmap/*/*"))


def test_a_second_run_removes_only_its_own_stale_files(tmp_path):
    out = tmp_path / "out"
    a, b, c, d = (photo(tmp_path / f"{name} 1.jpg") for name in "abcd")
    write_colmap(chains([a, b], [c, d]), out)
    (out / "colmap/1/database.db").write_text("mine")
    photo(a, shade=0)
    write_colmap(chains([a, b]), out)
    assert sorted(exported(out)[0]) == sorted(out.glob("colmap/images/*"))
    write_colmap(chains(), out)
    assert listing(out) == ["colmap/1", "colmap/1/database.db"]
    assert all(path.exists() for path in (a, b, c, d))


def test_an_edited_list_is_not_overwritten(tmp_path):
    outcome = chains([photo(tmp_path / "a.jpg"), photo(tmp_path / "b.jpg")])
    write_colmap(outcome, tmp_path / "out")
    (tmp_path / "out/colmap/0/pairs.txt").write_text("mine")
    with pytest.raises(FastclustError, match="will not overwrite"):
        write_colmap(outcome, tmp_path / "out")
    assert (tmp_path / "out/colmap/0/pairs.txt").read_text() == "mine"


def test_nothing_changes_while_a_photo_is_away(tmp_path):
    outcome = chains([photo(tmp_path / "a.jpg"), gone := photo(tmp_path / "b.jpg")])
    write_colmap(outcome, tmp_path / "out")
    before = listing(tmp_path / "out")
    gone.unlink()
    assert "b.jpg cannot be reached" in write_colmap(outcome, tmp_path / "out").notes[0]
    assert listing(tmp_path / "out") == before


@pytest.mark.parametrize("out_name", ["top/out", "top/the out", "top/one/out"])
@pytest.mark.parametrize("first", ["top/one", "top/week one"])
@pytest.mark.parametrize("later", ["top/two/c.jpg", "far/a.jpg", "top/one/c d.jpg", "top/c.webp"])
def test_names_stay_when_photos_are_added(tmp_path, out_name, first, later):
    out = tmp_path / out_name
    out.mkdir(parents=True)
    old = [photo(tmp_path / first / f"{name}.jpg", shade=ord(name)) for name in "ab"]
    new = photo(tmp_path / later, "WebP" if "webp" in later else "JPEG")
    contents = []
    for photos in (old, [*old, new], [*old, new]):
        write_colmap(chains(photos), out)
        names = (out / "colmap/0/images.txt").read_text().split()
        contents.append(dict(zip(names, map(Path.read_bytes, exported(out)[0]), strict=True)))
    assert contents[0].items() < contents[1].items() == contents[2].items()


def test_a_database_with_other_photos_is_left_for_a_new_one(tmp_path):
    out, (a, b, c) = tmp_path / "out", (photo(tmp_path / f"{name}.jpg") for name in "abc")
    write_colmap(chains([a, b]), out)
    with closing(sqlite3.connect(out / "colmap/0/database.db")) as database:
        database.execute("CREATE TABLE images AS SELECT 'a.jpg' AS name UNION SELECT 'b.jpg'")
    assert not write_colmap(chains([a, b, c]), out).notes
    assert "attempt-2" in write_colmap(chains([a, c]), out).notes[0]
    assert "attempt-2" in next(out.glob("colmap/0/reconstruct.*")).read_text()


def test_only_a_raw_files_jpeg_goes_to_colmap_and_a_lone_one_is_developed(tmp_path):
    for name in ("a.dng", "b.dng"):
        write_dng(tmp_path / name, np.full((64, 96, 3), 120, np.uint8))
    jpeg = photo(tmp_path / "a.jpg")
    write_colmap(chains([jpeg, tmp_path / "a.dng", tmp_path / "b.dng"]), tmp_path / "out")
    (kept, developed), pairs = exported(tmp_path / "out")
    assert (kept, len(pairs)) == (jpeg, 1)
    with Image.open(developed) as image:
        assert (image.format, image.size) == ("JPEG", (96, 64))


def test_a_16_bit_png_gets_a_stand_in(tmp_path):
    cv2.imwrite(tmp_path / "a.png", np.full((32, 48, 3), 40_000, np.uint16))
    write_colmap(chains([tmp_path / "a.png", photo(tmp_path / "b.jpg")]), tmp_path / "out")
    assert {file.suffix for file in exported(tmp_path / "out")[0]} == {".jpg"}


@pytest.mark.parametrize(("kind", "shape"), [("JPEG", (32, 48)), ("WebP", (48, 32))])
def test_a_mask_fits_the_file_that_colmap_reads(tmp_path, kind, shape):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    turned = photo(tmp_path / "a.jpg", kind, exif=exif.tobytes())
    mask = np.full((16, 24), 255, np.uint8)
    mask[:4, :4] = 0
    Image.fromarray(mask).save(tmp_path / "mask.png")
    outcome = chains([turned, photo(tmp_path / "z.jpg")])
    outcome.masks = {str(turned): str(tmp_path / "mask.png")}
    write_colmap(outcome, tmp_path / "out")
    names = (tmp_path / "out/colmap/0/images.txt").read_text().split()
    ours, white = (cv2.imread(tmp_path / f"out/colmap/masks/{name}.png", 0) for name in names)
    corner = ours[:8, :8] if kind == "JPEG" else ours[:8, -8:]
    assert (ours.shape, corner.max(), np.count_nonzero(ours == 0)) == (shape, 0, 64)
    assert (white.shape, white.min()) == ((32, 48), 255)


def test_photos_that_only_a_name_joins_are_paired(tmp_path):
    outcome = chains([photo(tmp_path / "a.jpg"), photo(tmp_path / "b.jpg")])
    outcome.rows.append(Row(str(photo(tmp_path / "c.jpg")), 0, "ok"))
    outcome.names = {0: "Church"}
    write_colmap(outcome, tmp_path / "out")
    assert len(exported(tmp_path / "out")[1]) == 3


FAKE_COLMAP = """#!/bin/sh
[ "$2" = --help ] && { echo "--$PREFIX""Extraction.use_gpu arg" >&2; exit; }
printf '%s|' "$@"; echo
case $* in *1/pairs.txt*) exit 1 ;; esac
"""


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("prefix", ["Sift", "Feature"])
def test_the_scripts_run_colmap_with_one_camera_for_each_camera(tmp_path, prefix):
    top, out = tmp_path / "it's $(mine)", tmp_path / "the `out`"

    def shot(name, model):
        (exif := Image.Exif())[ExifTags.Base.Model] = model
        return photo(top / f"{name}.jpg", exif=exif.tobytes())

    first, *others = (list(map(shot, names, "XYXYZ")) for names in ("abcde", "fg", "hi"))
    export = write_colmap(chains(first, *others), out)
    (tmp_path / "colmap").write_text(FAKE_COLMAP)
    (tmp_path / "colmap").chmod(0o700)
    settings = os.environ | {"COLMAP": str(tmp_path / "colmap"), "PREFIX": prefix}
    done = subprocess.run(export.overall, shell=True, env=settings, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Scene 1 failed.\n")

    calls = [line.split("|")[:-1] for line in done.stdout.splitlines()]
    options = [dict(zip(call[1::2], call[2::2], strict=True)) for call in calls]
    assert [call[0] for call in calls[3:5] + calls[-1:]] == ["matches_importer", *["mapper"] * 2]
    assert [
        (Path(each["--image_list_path"]).read_text().split(), "--ImageReader.single_camera" in each)
        for each in options[:3]
    ] == [(["a.jpg", "c.jpg"], True), (["b.jpg", "d.jpg"], True), (["e.jpg"], False)]
    assert options[0]["--image_path"] == str(top)
    assert options[4]["--database_path"] == str(out / "colmap/0/database.db")
    assert options[0][f"--{prefix}Extraction.use_gpu"] == "0"
    assert options[3][f"--{prefix}Matching.use_gpu"] == "0"


def test_a_batch_file_keeps_its_path_as_text():
    plan = Plan(PureWindowsPath(r"C:\100% é & co"), "", {"camera-1.txt": True}, has_masks=False)
    assert 'set "images=C:/100%% é & co"\r\n' in scene_script(plan, windows=True).decode()
    assert b"call 7\\reconstruct.bat\r\n" in overall_script([7], windows=True)
