"""Each scene's image list and pairs for COLMAP, and the commands that reconstruct it.

Photos are named where they lie. One that COLMAP cannot name or read gets a stand-in under
``colmap/images``. A stand-in is a hard link or a copy, since some releases of COLMAP name an image
after the target of a symbolic link, and then find none of its pairs.
"""

import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from fastclust.errors import FastclustError, UnreadableError
from fastclust.io.outcome import Outcome
from fastclust.io.owned import OwnedFolder
from fastclust.io.pictures import open_picture
from fastclust.threads import map_threads, spans, thread_count

FOLDER = "colmap"
STAND_INS = f"{FOLDER}/images"
# What every build of COLMAP reads, whichever picture library it uses.
SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}
MODES = ("L", "RGB")
STEM_LENGTH = 64
JPEG_QUALITY = 95
MAX_EXIF_BYTES = 65_533  # What a JPEG segment holds.
COPIES_A_THREAD = 4  # JPEG copies that wait in memory to be written.

# The main EXIF directory also says how a file stores its pixels, which is untrue of a copy.
KEPT_TAGS = ("ImageDescription", "Make", "Model", "Software", "DateTime", "Artist", "Copyright")
# These hold offsets into the original file.
DROPPED_TAGS = (ExifTags.Base.MakerNote, ExifTags.IFD.Interop)


class _Photo(NamedTuple):
    """A file, links resolved, and the suffixes that suit it: none if COLMAP cannot read it."""

    path: Path
    suffixes: tuple[str, ...]


def write_colmap(
    outcome: Outcome, folder: str | os.PathLike[str], *, n_jobs: int | None = -1
) -> list[str]:
    """Write ``colmap/<scene>/images.txt`` and ``pairs.txt``, and return the commands to run.

    All names are relative to the folder that ``colmap/image_root.txt`` states. A scene with no
    pair is left out. What an earlier run wrote and no longer applies is removed.
    """
    out = Path(folder).resolve()
    scenes = outcome.groups()
    photos = {row: _inspect(outcome.rows[row].name) for rows in scenes.values() for row in rows}
    commands = []
    with OwnedFolder(out) as owned:
        if photos:
            root, named = _name(owned, sorted(set(photos.values())), n_jobs)
            names = {row: named[photo] for row, photo in photos.items()}
            _write_lines(owned, f"{FOLDER}/image_root.txt", [str(root)])
            for scene, pairs in _pairs(outcome, names).items():
                images = {names[row] for row in scenes[scene]}
                _write_lines(owned, f"{FOLDER}/{scene}/images.txt", images)
                _write_lines(owned, f"{FOLDER}/{scene}/pairs.txt", pairs)
                commands += _commands(root, out / FOLDER / str(scene))
        _drop_edited_links(owned)
        owned.prune(FOLDER)
    return commands


def _pairs(outcome: Outcome, names: dict[int, str]) -> dict[int, set[str]]:
    """Return the lines of each scene's pairs file. A duplicate is paired with its original."""
    wanted = [(link.first, link.second) for link in outcome.links]
    if outcome.near_pairs is not None:
        wanted += outcome.near_pairs.tolist()
    originals: dict[int, int] = {}
    for row in sorted(names):
        if (record := outcome.rows[row].record) is not None:
            wanted.append((originals.setdefault(record, row), row))

    lines: dict[int, set[str]] = {}
    for a, b in wanted:
        scene = outcome.rows[a].cluster
        if scene >= 0 and outcome.rows[b].cluster == scene and names[a] != names[b]:
            lines.setdefault(scene, set()).add(" ".join(sorted((names[a], names[b]))))
    return dict(sorted(lines.items()))


def _commands(root: Path, scene: Path) -> list[str]:
    database, images = ["--database_path", scene / "database.db"], ["--image_path", root]
    steps: dict[str, list[object]] = {
        "feature_extractor": [*images, "--image_list_path", scene / "images.txt"],
        "matches_importer": ["--match_list_path", scene / "pairs.txt", "--match_type", "pairs"],
        "mapper": [*images, "--output_path", scene],
    }
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return [join(["colmap", step, *map(str, [*database, *rest])]) for step, rest in steps.items()]


def _write_lines(owned: OwnedFolder, name: str, lines: Iterable[str]) -> None:
    text = "".join(f"{line}\n" for line in sorted(lines))
    with owned.writing(name) as partial:
        partial.write_bytes(os.fsencode(text))


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, UnreadableError) as error:
        reason = getattr(error, "strerror", None) or error
        raise FastclustError(f"cannot prepare {path} for COLMAP: {reason}") from error


def _inspect(name: str) -> _Photo:
    with _reading(name), open_picture(name) as picture:
        image = picture.image
        # Pillow calls a camera's JPEG with an embedded preview MPO.
        suffixes = SUFFIXES.get("JPEG" if image.format == "MPO" else image.format, ())
        return _Photo(Path(name).resolve(), suffixes if image.mode in MODES else ())


def _name(
    owned: OwnedFolder, photos: list[_Photo], n_jobs: int | None
) -> tuple[Path, dict[_Photo, str]]:
    """Choose the image root, make the stand-ins that it calls for, and name every photo."""
    staging = owned.folder / STAND_INS
    places = {photo: photo.path for photo in photos if photo.path.suffix.lower() in photo.suffixes}
    root = _common_folder(places.values())
    if len(places) < len(photos) or not all(_is_safe(path, root) for path in places.values()):
        root = _common_folder([staging / "any", *places.values()])
        places = {photo: path for photo, path in places.items() if _is_safe(path, root)}
        if not places or not _is_safe(staging, root):
            root, places = staging, {}
    assert root is not None
    lacking = [photo for photo in photos if photo not in places]
    for start, stop in spans(len(lacking), COPIES_A_THREAD * thread_count(n_jobs)):
        batch = lacking[start:stop]
        prepared = map_threads(lambda photo: _prepare(owned, photo), batch, n_jobs)
        for photo, (name, content) in zip(batch, prepared, strict=True):
            _place(owned, name, photo.path, content)
            places[photo] = owned.folder / name
    return root, {photo: path.relative_to(root).as_posix() for photo, path in places.items()}


def _common_folder(files: Iterable[Path]) -> Path | None:
    """Return the deepest folder above all `files`. Files on two drives have none."""
    try:
        return Path(os.path.commonpath({path.parent for path in files}))
    except ValueError:
        return None


def _is_safe(path: Path, root: Path | None) -> bool:
    """COLMAP splits lines at spaces, takes ``#`` for a comment and turns backslashes around."""
    if root is None:
        return False
    name = path.relative_to(root).as_posix()
    return name.isprintable() and not re.search(r"^#|[ \\]", name)


def _prepare(owned: OwnedFolder, photo: _Photo) -> tuple[str, bytes | None]:
    """Name a stand-in after its photo's path and content, and convert the photo if need be."""
    with _reading(photo.path):
        with photo.path.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(bytes(photo.path)))
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", photo.path.stem)[:STEM_LENGTH]
        name = f"{STAND_INS}/{stem}-{digest.hexdigest()[:12]}{(*photo.suffixes, '.jpg')[0]}"
        return name, None if photo.suffixes or owned.owns(name) else _as_jpeg(photo.path)


def _place(owned: OwnedFolder, name: str, source: Path, content: bytes | None) -> None:
    if owned.owns(name):
        owned.keep(name)
        return
    with owned.writing(name) as partial:
        if content is not None:
            partial.write_bytes(content)
            return
        try:
            partial.unlink(missing_ok=True)
            partial.hardlink_to(source)
        except OSError:  # Another file system, or another user's file.
            shutil.copyfile(source, partial)


def _drop_edited_links(owned: OwnedFolder) -> None:
    """Editing a photo edits its hard link, which `prune` would then take for the user's file."""
    for name in owned.names():
        entry = owned.folder / name
        is_link = name.startswith(STAND_INS) and entry.is_file() and entry.lstat().st_nlink > 1
        if is_link and owned.can_hold(STAND_INS) and not owned.owns(name):
            entry.unlink()


def _as_jpeg(path: Path) -> bytes:
    """Encode the upright photo at full size, with the EXIF that gives COLMAP its focal length."""
    with open_picture(str(path)) as picture:
        exif = _portable_exif(picture.image)
        pixels = picture.pixels(0, max(picture.image.size))
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=JPEG_QUALITY, subsampling=0, exif=exif)
    return encoded.getvalue()


def _portable_exif(image: Image.Image) -> bytes:
    with suppress(Exception):  # Pillow raises all sorts on broken metadata; the pixels still serve.
        source, copy = image.getexif(), Image.Exif()
        copy.update({tag: source[tag] for tag in source if ExifTags.TAGS.get(tag) in KEPT_TAGS})
        for directory in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            tags = source.get_ifd(directory)
            if kept := {tag: tags[tag] for tag in tags if tag not in DROPPED_TAGS}:
                copy[directory] = kept
        if len(encoded := copy.tobytes()) <= MAX_EXIF_BYTES:
            return encoded
    return b""
