"""Make the files that COLMAP reads in place of some photos, and the masks under its names.

A stand-in is a hard link or a copy, since some releases of COLMAP name an image after the target
of a symbolic link, and then find none of its pairs.
"""

import filecmp
import io
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from fastclust.io.colmap.photos import Photo, reading
from fastclust.io.masks import read_mask
from fastclust.io.owned import OwnedFolder, hard_link
from fastclust.io.pictures import Pixels, open_picture
from fastclust.io.pictures.picture import ORIENTATION, UPRIGHTING
from fastclust.threads import map_threads, spans, thread_count

JPEG_QUALITY = 95
MAX_EXIF_BYTES = 65_533  # What a JPEG segment holds.
FILES_A_THREAD = 4  # Those that wait in memory to be written.

# The main EXIF directory also says how a file stores its pixels, which is untrue of a copy.
KEPT_TAGS = ("ImageDescription", "Make", "Model", "Software", "DateTime", "Artist", "Copyright")
# These hold offsets into the original file.
DROPPED_TAGS = (ExifTags.Base.MakerNote, ExifTags.IFD.Interop)


def write_stand_ins(
    owned: OwnedFolder, entries: Mapping[str, Photo], n_jobs: int | None, *, convert_again: bool
) -> None:
    """Make each entry of `owned` stand for its photo. Converted ones are named by their content."""
    lacking = []
    for name, photo in entries.items():
        if photo.suffixes:
            _link(owned, name, photo.path)
        elif convert_again or not owned.owns(name):
            lacking.append(name)
        else:
            owned.keep(name)
    _write_all(owned, lacking, lambda name: _as_jpeg(entries[name].path), n_jobs)


def write_masks(
    owned: OwnedFolder, entries: Mapping[str, tuple[Path, Path, str | None]], n_jobs: int | None
) -> None:
    """Write each entry's mask, given the photo, the file that COLMAP reads, and any mask."""
    _write_all(owned, list(entries), lambda name: _mask(*entries[name]), n_jobs)


def drop_edited_links(owned: OwnedFolder, folder: str) -> None:
    """Remove the hard links that changed with their photos, and would pass for the user's files."""
    for name in owned.names():
        entry = owned.folder / name
        is_link = name.startswith(f"{folder}/") and entry.is_file() and entry.lstat().st_nlink > 1
        if is_link and owned.can_hold(name.rpartition("/")[0]) and not owned.owns(name):
            entry.unlink()


def _write_all(
    owned: OwnedFolder, names: Sequence[str], make: Callable[[str], bytes], n_jobs: int | None
) -> None:
    for start, stop in spans(len(names), FILES_A_THREAD * thread_count(n_jobs)):
        batch = names[start:stop]
        for name, content in zip(batch, map_threads(make, batch, n_jobs), strict=True):
            with owned.writing(name) as partial:
                partial.write_bytes(content)


def _link(owned: OwnedFolder, name: str, source: Path) -> None:
    entry = owned.folder / name
    if owned.owns(name) and (entry.samefile(source) or filecmp.cmp(entry, source, shallow=False)):
        owned.keep(name)
        return
    with owned.writing(name) as partial, owned.scratch() as link:
        if hard_link(link, source):
            link.replace(partial)
        else:
            shutil.copyfile(source, partial)


def _as_jpeg(path: Path) -> bytes:
    """Encode the upright photo at full size, with the EXIF that gives COLMAP its focal length."""
    with reading(path), open_picture(str(path)) as picture:
        exif = _portable_exif(picture.exif())
        pixels = picture.pixels(0)
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=JPEG_QUALITY, subsampling=0, exif=exif)
    return encoded.getvalue()


def _portable_exif(source: Image.Exif) -> bytes:
    with suppress(Exception):  # Pillow raises all sorts on broken metadata; the pixels still serve.
        copy = Image.Exif()
        copy.update({tag: source[tag] for tag in source if ExifTags.TAGS.get(tag) in KEPT_TAGS})
        for directory in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            tags = source.get_ifd(directory)
            if kept := {tag: tags[tag] for tag in tags if tag not in DROPPED_TAGS}:
                copy[directory] = kept
        if len(encoded := copy.tobytes()) <= MAX_EXIF_BYTES:
            return encoded
    return b""


def _mask(photo: Path, image: Path, mask: str | None) -> bytes:
    """COLMAP lays a mask on an image's pixels as they are stored, and wants it of that size."""
    with reading(image), open_picture(str(image)) as picture:
        (width, height), orientation = picture.size, picture.exif().get(ORIENTATION, 1)
    if mask is None:
        return _white(width, height)
    transpose, down, across = UPRIGHTING.get(orientation, (False, 1, 1))
    with reading(photo), open_picture(str(photo)) as picture:
        upright = read_mask(mask, picture, (width, height) if transpose else (height, width))
    flipped = upright[::down, ::across]
    return _as_png(flipped.T if transpose else flipped)


@lru_cache(8)
def _white(width: int, height: int) -> bytes:
    """Newer releases of COLMAP skip an image that has no mask."""
    return _as_png(np.ones((height, width), np.uint8))


def _as_png(allowed: Pixels) -> bytes:
    return cv2.imencode(".png", np.ascontiguousarray(allowed > 0) * np.uint8(255))[1].tobytes()
