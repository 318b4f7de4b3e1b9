"""Choose a file's decoder by its content. Each library is imported when its format is met."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from PIL import ExifTags

from fastclust.errors import UnreadableError
from fastclust.io.formats import HEAD_BYTES, picture_format
from fastclust.io.pictures.common import PillowPicture
from fastclust.io.pictures.picture import Picture, decoding

# Some of these are TIFFs whose tags tell of nothing but a thumbnail.
RAW_NAME = re.compile(r"(?i)\.(3fr|arw|cr2|dcr|dng|erf|fff|iiq|kdc|mef|mos|nef|nrw|pef|sr[2fw])$")


class _Shot(NamedTuple):
    """A file's format, and when its picture was taken, if it says."""

    path: str
    format: str
    taken: str | None


@contextmanager
def open_picture(path: str) -> Iterator[Picture]:
    """Open a picture file without decoding it."""
    with Path(path).open("rb") as file:
        head = file.read(HEAD_BYTES)
        name = picture_format(head)
        if name is None:
            raise UnreadableError("not a picture, or not a supported format")
        if name == "TIFF" and RAW_NAME.search(path):
            name = "RAW"
        file.seek(0)
        with decoding(name):
            picture = _open(file, name, head)
        yield picture


def find_twins(paths: Iterable[str]) -> dict[str, str]:
    """Return, for each RAW file that has one, the developed picture of the same shot.

    The two have the same name up to the extension, and the same time of capture; or, where
    either lacks that, the same folder.
    """
    by_stem: dict[str, list[str]] = {}
    for path in sorted(set(paths)):
        by_stem.setdefault(Path(path).stem.casefold(), []).append(path)
    twins = {}
    for namesakes in by_stem.values():
        if len({Path(path).suffix.lower() for path in namesakes}) < 2:
            continue
        shots = list(filter(None, map(_shot, namesakes)))
        developed = sorted(
            (shot for shot in shots if shot.format != "RAW"), key=lambda s: s.format != "JPEG"
        )
        for raw in (shot for shot in shots if shot.format == "RAW"):
            if twin := next((shot for shot in developed if _are_one(raw, shot)), None):
                twins[raw.path] = twin.path
    return twins


def _open(file: BinaryIO, name: str, head: bytes) -> Picture:
    if name == "PNG":
        from fastclust.io.pictures.png import PngPicture

        return PngPicture(file, head)
    if name == "JPEG XL":
        from fastclust.io.pictures.jpeg_xl import JpegXlPicture

        return JpegXlPicture(file)
    if name == "TIFF":
        from fastclust.io.pictures.tiff import TiffPicture

        tiff = TiffPicture(file)
        return _open(file, "RAW", head) if tiff.is_raw else tiff
    if name == "RAW":
        from fastclust.io.pictures.raw import RawPicture

        return RawPicture(file)
    return PillowPicture(file, name, head)


def _shot(path: str) -> _Shot | None:
    with suppress(OSError, UnreadableError), open_picture(path) as picture, decoding("EXIF"):
        taken = picture.exif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        return _Shot(path, picture.format, taken)
    return None


def _are_one(raw: _Shot, other: _Shot) -> bool:
    if raw.taken and other.taken:
        return raw.taken == other.taken
    return Path(raw.path).parent == Path(other.path).parent
