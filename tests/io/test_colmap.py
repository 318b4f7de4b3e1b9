import errno
import itertools
import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from fastclust.errors import FastclustError
from fastclust.io.colmap import write_colmap
from fastclust.io.outcome import Link, Outcome, Row

FOCAL_LENGTH = ExifTags.Base.FocalLengthIn35mmFilm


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
    commands = write_colmap(outcome, out)

    assert exported(out) == (
        [a, b, c],
        [("x/a.jpg", "y/a.JPG"), ("x/a.jpg", "é.jpg"), ("y/a.JPG", "é.jpg")],
    )
    assert exported(out, 1) == ([d, e], [("d.jpg", "e.jpg")])
    steps = [shlex.split(command) for command in commands]
    assert [step[1] for step in steps] == ["feature_extractor", "matches_importer", "mapper"] * 2
    assert dict(zip(steps[3][2::2], steps[3][3::2], strict=True)) == {
        "--database_path": str(out / "colmap/1/database.db"),
        "--image_path": str(top),
        "--image_list_path": str(out / "colmap/1/images.txt"),
    }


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
    assert exported(tmp_path / "out") == ([a, b], [("a.jpg", "b.jpg")])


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
    assert write_colmap(chains([photo(tmp_path / "alone.jpg")]), tmp_path / "out") == []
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


def test_a_vanished_photo_is_named(tmp_path):
    with pytest.raises(FastclustError, match=r"cannot prepare .*gone\.jpg for COLMAP: No such"):
        write_colmap(chains([tmp_path / "gone.jpg"]), tmp_path / "out")
