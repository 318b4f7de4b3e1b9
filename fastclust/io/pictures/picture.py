"""What every format's decoder shares: limits, transparency, reduction and turning upright."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from logging import NullHandler, getLogger
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from PIL import Image

from fastclust.errors import UnreadableError
from fastclust.io.pictures.pixels import Pixels

Decoded: TypeAlias = Image.Image | Pixels
"""A Pillow image, or 8-bit gray or RGB samples, each perhaps with alpha."""

MAX_PIXELS = 300_000_000
LARGE_PIXELS = 50_000_000  # Larger pictures are decoded one at a time, which caps memory.
IN_BROWSERS = ("JPEG", "PNG", "WebP", "AVIF", "GIF", "BMP")

ORIENTATION = 274
# For each EXIF orientation: whether to transpose, then the steps along rows and columns.
UPRIGHTING = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

_one_large_picture = threading.Lock()
_UNHEARD = NullHandler()


class Request(NamedTuple):
    """A page, counted from 0, the least length of its longer side, and whether gray will do."""

    page: int
    size: int
    gray: bool


class Picture(ABC):
    """An open picture file. Only a TIFF has more than one page.

    Attributes
    ----------
    format
        Its name in `fastclust.io.formats.PICTURES`.
    size
        The first page's width and height, as stored.
    is_plain
        Whether it is an 8-bit gray or RGB JPEG or PNG, which every program reads.
    """

    format: str
    size: tuple[int, int]
    is_plain = False

    def __len__(self) -> int:
        return 1

    @property
    def in_browsers(self) -> bool:
        """Whether web browsers show the file."""
        return self.format in IN_BROWSERS

    def exif(self) -> Image.Exif:
        """Return the EXIF tags, or none if they are broken: that does not spoil the pixels."""
        try:
            return self._exif()
        except Exception:
            return Image.Exif()

    def pixels(self, page: int, size: int = MAX_PIXELS, *, gray: bool = False) -> Pixels:
        """Decode a page, counted from 0, at the smallest cheap scale that keeps `size` pixels.

        The longer side is from `size` to twice that, unless the page itself is smaller.
        """
        request = Request(page, size, gray)
        with decoding(self.format):
            width, height = self._prepare(request)
            with _one_large_picture if width * height > LARGE_PIXELS else nullcontext():
                decoded, orientation = self._decode(request)
                pixels = _reduced(decoded, size, gray)
                if isinstance(decoded, Image.Image):
                    decoded.im = None  # type: ignore[assignment]
        transpose, down, across = UPRIGHTING.get(orientation, (False, 1, 1))
        turned: Any = cv2.transpose(pixels) if transpose else pixels
        return np.ascontiguousarray(turned[::down, ::across])

    def _prepare(self, request: Request) -> tuple[int, int]:
        """Return the width and height that `_decode` will make, unless they are over the limit."""
        return within_limit(*self.size)

    @abstractmethod
    def _decode(self, request: Request) -> tuple[Decoded, Any]:
        """Return the page, and the EXIF orientation that is still to be applied."""

    @abstractmethod
    def _exif(self) -> Image.Exif: ...


def within_limit(width: int, height: int) -> tuple[int, int]:
    """Return a picture's size, unless it has too many pixels."""
    if width * height > MAX_PIXELS:
        raise UnreadableError(
            f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    return width, height


def parse_exif(data: bytes) -> Image.Exif:
    """Read a block of EXIF tags."""
    exif = Image.Exif()
    exif.load(data)
    return exif


def quiet(library: str) -> None:
    """Keep a decoder's remarks off standard error, unless the program has set up logging."""
    getLogger(library).addHandler(_UNHEARD)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into a reason for the user."""
    try:
        yield
    except (UnreadableError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise UnreadableError(f"damaged or truncated {name}: {str(error).strip()}") from error


def _reduced(image: Decoded, size: int, gray: bool) -> Pixels:
    """Return gray or RGB on a white ground, smaller by the whole factor that keeps `size`."""
    if isinstance(image, np.ndarray):
        is_done = image.ndim == 2 or (image.shape[2] == 3 and not gray)
        if is_done and max(image.shape[:2]) < 2 * size:
            return image
        image = Image.fromarray(image)
    if image.mode == "LAB":
        image = image.convert("RGB")
    mode = "L" if gray or image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new(mode, image.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode != mode:
        image = image.convert(mode)
    factor = max(image.size) // size
    return np.asarray(Image.Image.reduce(image, factor) if factor > 1 else image)
