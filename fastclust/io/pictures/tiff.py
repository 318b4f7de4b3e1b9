"""TIFF. tifffile finds the pages and reads deep samples; Pillow knows more of 8-bit color."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile

from fastclust.errors import UnreadableError
from fastclust.io.pictures.depth import eight_bits
from fastclust.io.pictures.picture import (
    MAX_PIXELS,
    ORIENTATION,
    Decoded,
    Picture,
    Request,
    decoding,
    quiet,
    within_limit,
)
from fastclust.io.pictures.pixels import Pixels

MAX_SAMPLES = 4 * MAX_PIXELS
NO_DATA, DNG_VERSION = 42113, 50706
NEWER_CODECS = 34000  # Such as WebP and Zstandard, which Pillow may be built without.
GRAYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
SENSORS = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)

quiet("tifffile")


class Page(NamedTuple):
    """A directory of tags, and its place in the file's main chain unless it hangs below that."""

    tags: Any
    place: int | None


class TiffPicture(Picture):
    """A TIFF file. Thumbnails, smaller copies and masks are not among its pages."""

    format = "TIFF"

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._pillow: Any = None
        self._tiff = TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False)
        self._unseen = filter(_is_page, self._directories())
        self._pages = list(itertools.islice(self._unseen, 1))
        if not self._pages:
            self._pages = [max(self._directories(), key=lambda page: page.tags.size)]
        first = self._pages[0].tags
        self.size = first.imagewidth, first.imagelength
        self.is_raw = first.photometric in SENSORS or DNG_VERSION in self._tiff.pages.first.tags

    def __len__(self) -> int:
        with decoding(self.format):
            self._pages += self._unseen
        return len(self._pages)

    def _directories(self) -> Iterator[Page]:
        for place, tags in enumerate(self._tiff.pages):
            yield Page(tags, place)
            if not _is_page(Page(tags, place)):  # The picture may hang below its thumbnail.
                yield from (Page(below, None) for below in tags.pages or ())
        self._file.seek(self._tiff.pages.next_page_offset or 0)
        if any(self._file.read(self._tiff.tiff.offsetsize)):  # tifffile only logs this.
            raise ValueError("its later pages are missing")

    def _prepare(self, request: Request) -> tuple[int, int]:
        self._pages += itertools.islice(self._unseen, max(request.page + 1 - len(self._pages), 0))
        tags = self._pages[request.page].tags
        size = within_limit(tags.imagewidth, tags.imagelength)
        if tags.size > MAX_SAMPLES:
            raise UnreadableError(f"over the limit of {MAX_SAMPLES:,} samples in all its bands")
        if tags.compression not in TIFF.DECOMPRESSORS and not _suits_pillow(tags):
            raise UnreadableError(f"TIFF compression {tags.compression} is not supported")
        return size

    def _decode(self, request: Request) -> tuple[Decoded, Any]:
        tags, place = self._pages[request.page]
        if place is not None and _suits_pillow(tags) and (image := self._seek(place)):
            # The plugin applies Pillow's process-wide limit when it allocates, so allocate for it.
            image.im = Image.new(image.mode, (tags.imagewidth, tags.imagelength), None).im
            image.load()  # This turns it upright too.
            return image, None
        upright = tags if place is not None else self._tiff.pages.first
        return _from_samples(tags), tags.tags.valueof(
            ORIENTATION, upright.tags.valueof(ORIENTATION)
        )

    def _seek(self, place: int) -> Any:
        """Return Pillow's image of a page, unless Pillow does not know its layout."""
        if self._tiff.is_bigtiff and self._tiff.byteorder == ">":
            return None
        image, self._pillow = self._pillow, None
        with suppress(SyntaxError, ValueError, KeyError, OSError):
            if image is None or image.tell() == place:  # It decodes a page once for each visit.
                self._file.seek(0)
                image = TiffImageFile(self._file)
            image.seek(place)
            self._pillow = image
        return self._pillow

    def _exif(self) -> Image.Exif:
        exif = Image.Exif()
        self._file.seek(0)
        exif.load_from_fp(self._file)
        return exif


def _is_page(page: Page) -> bool:
    return bool(page.tags.imagewidth) and not (page.tags.is_reduced or page.tags.is_mask)


def _suits_pillow(tags: Any) -> bool:
    """Tell pages of at most 8 unsigned bits that are pictures, not bands of measurements."""
    if tags.dtype not in (np.uint8, np.bool_) or tags.compression >= NEWER_CODECS:
        return False
    is_measured = NO_DATA in tags.tags and tags.photometric in (*GRAYS, PHOTOMETRIC.RGB)
    return not is_measured and not (tags.photometric in GRAYS and tags.samplesperpixel > 1)


def _from_samples(tags: Any) -> Pixels:
    """Decode a page with tifffile, and give its samples their meaning."""
    stored = tags.asarray(squeeze=False, maxworkers=1)[:, 0]  # Of a volume, the first slice.
    samples = np.moveaxis(stored, 0, -1).reshape(*stored.shape[1:3], -1)
    if samples.dtype.kind == "c":
        samples = np.abs(samples)
    if tags.photometric == PHOTOMETRIC.PALETTE:
        return eight_bits(tags.colormap.T[samples[..., 0]])
    if samples.dtype.kind in "bu" and np.max(tags.bitspersample) not in (8, 16, 32, 64):
        full = 2 ** np.max(tags.bitspersample) - 1
        samples = cv2.convertScaleAbs(samples.astype(np.float32), alpha=255 / full)
        samples = samples.reshape(*stored.shape[1:3], -1)

    extras = dict(enumerate(tags.extrasamples, samples.shape[2] - len(tags.extrasamples)))
    alpha = next((at for at in extras if extras[at] != EXTRASAMPLE.UNSPECIFIED), None)
    color = _color(samples[..., :alpha], tags)
    if alpha is None:
        return color
    opacity = eight_bits(samples[..., alpha])
    if extras[alpha] == EXTRASAMPLE.UNASSALPHA:
        return np.dstack([color, opacity])
    ground = ~opacity if color.ndim == 2 else ~opacity[..., np.newaxis]  # Color is premultiplied.
    return np.minimum(color, ~ground) + ground


def _color(samples: NDArray[Any], tags: Any) -> Pixels:
    """Return gray or RGB. Of many bands, the first three are taken for red, green and blue."""
    is_jpeg = tags.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)  # Decoded to RGB.
    if tags.photometric == PHOTOMETRIC.SEPARATED and samples.shape[2] >= 4:
        inks = eight_bits(samples[..., :4])
        return np.asarray(Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes()).convert("RGB"))
    if tags.photometric == PHOTOMETRIC.CIELAB and samples.dtype.kind == "u":
        lab = (samples[..., :3] >> 8 * (samples.itemsize - 1)).astype(np.uint8)
        return np.asarray(Image.frombytes("LAB", lab.shape[1::-1], lab.tobytes()).convert("RGB"))
    if tags.photometric not in (*GRAYS, PHOTOMETRIC.RGB) and not is_jpeg:
        name = getattr(tags.photometric, "name", tags.photometric)
        raise UnreadableError(f"this kind of {name} TIFF is not supported; export it as RGB")
    no_data = None
    with suppress(TypeError, ValueError):
        no_data = float(tags.tags.valueof(NO_DATA))
    pixels = eight_bits(samples[..., :3] if samples.shape[2] >= 3 else samples[..., 0], no_data)
    return ~pixels if tags.photometric == PHOTOMETRIC.MINISWHITE else pixels
