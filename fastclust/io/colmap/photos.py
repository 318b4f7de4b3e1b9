"""Name photos so that COLMAP can read them, and knows them again in a later run.

COLMAP knows an image by its name alone, a path below one root. Names are therefore relative to a
base that is chosen once. A photo that cannot be named from there gets a stand-in.
"""

import hashlib
import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags

from fastclust.errors import FastclustError, UnreadableError
from fastclust.io.pictures import Picture, open_picture
from fastclust.threads import map_threads

# What every build of COLMAP reads, whichever picture library it uses.
SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}
STEM_LENGTH = 64
BODY_TAGS = ("Make", "Model")
LENS_TAGS = (
    "BodySerialNumber",
    "LensModel",
    "FocalLength",
    "FocalLengthIn35mmFilm",
    "DigitalZoomRatio",
)


class Photo(NamedTuple):
    """A file, links resolved.

    Attributes
    ----------
    suffixes
        The extensions that suit it: none if COLMAP cannot read it.
    camera
        Equal for the photos that can share COLMAP's camera parameters.
    """

    path: Path
    suffixes: tuple[str, ...]
    camera: Hashable

    @property
    def is_readable(self) -> bool:
        """Whether COLMAP reads the file as it is."""
        return self.path.suffix.lower() in self.suffixes


class ImageNames(NamedTuple):
    """The folder that names are made from, the one that they lead from now, and the names."""

    base: Path
    root: Path
    names: dict[Photo, str]


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Explain a failure to read a photo."""
    try:
        yield
    except (OSError, UnreadableError) as error:
        reason = getattr(error, "strerror", None) or error
        raise FastclustError(f"cannot prepare {path} for COLMAP: {reason}") from error


def inspect(name: str) -> Photo:
    """Read a photo's header."""
    path = Path(name).resolve()
    with reading(name), open_picture(name) as picture:
        suffixes = SUFFIXES[picture.format] if picture.is_plain else ()
        return Photo(path, suffixes, _camera(picture, path))


def lay_out(
    photos: Sequence[Photo], staging: Path, base: Path | None, n_jobs: int | None
) -> ImageNames:
    """Name `photos` from an earlier `base`, if that still applies. Stand-ins go in `staging`."""
    if base is None or not (base == staging or any(base in each.path.parents for each in photos)):
        base = _choose_base(photos, staging)
    names = {each: each.path.relative_to(base).as_posix() for each in _in_place(photos, base)}
    lacking = [photo for photo in photos if photo not in names]
    # Where stand-ins cannot be named from the base, all photos are mirrored among them.
    root = staging if lacking and not _is_safe(staging, base) else base
    for photo, name in zip(lacking, map_threads(_stand_in_name, lacking, n_jobs), strict=True):
        names[photo] = (staging / name).relative_to(root).as_posix()
    return ImageNames(base, root, names)


def _choose_base(photos: Sequence[Photo], staging: Path) -> Path:
    """Choose the folder that names most photos where they lie; if it can, one above `staging`."""
    folders = {photo.path.parent for photo in photos}
    wide, narrow = _common_folder({*folders, staging}), _common_folder(folders)
    holds_all = narrow is not None and len(_in_place(photos, narrow)) == len(photos)
    if wide and _is_safe(staging, wide) and len(_in_place(photos, wide)) >= holds_all * len(photos):
        return wide
    return narrow if narrow and holds_all else staging


def _in_place(photos: Iterable[Photo], base: Path) -> list[Photo]:
    return [photo for photo in photos if photo.is_readable and _is_safe(photo.path, base)]


def _common_folder(folders: set[Path]) -> Path | None:
    """Return the deepest folder that holds all `folders`. Those on two drives have none."""
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        return None


def _is_safe(path: Path, base: Path) -> bool:
    """COLMAP splits lines at spaces, takes ``#`` for a comment and turns backslashes around."""
    if not path.is_relative_to(base):
        return False
    name = path.relative_to(base).as_posix()
    return name.isprintable() and not re.search(r"^#|[ \\]", name)


def _stand_in_name(photo: Photo) -> str:
    """Name a stand-in after its photo's path and content."""
    with reading(photo.path), photo.path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(bytes(photo.path)))
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", photo.path.stem)[:STEM_LENGTH]
    return f"{stem}-{digest.hexdigest()[:12]}{(*photo.suffixes, '.jpg')[0]}"


def _camera(picture: Picture, path: Path) -> Hashable:
    """Tell cameras apart by body, lens, zoom and size; or, without EXIF, by folder and size."""
    exif, settings = picture.exif(), {}
    with suppress(Exception):  # Pillow raises all sorts on broken metadata.
        settings = exif.get_ifd(ExifTags.IFD.Exif)
    tags = [exif.get(ExifTags.Base[tag]) for tag in BODY_TAGS]
    tags += [settings.get(ExifTags.Base[tag]) for tag in LENS_TAGS]
    # A converted photo is set upright, which may swap its sides.
    turn = None if picture.is_plain else (picture.format, exif.get(ExifTags.Base.Orientation))
    return repr(tags) if any(tags) else path.parent, picture.size, repr(turn)
