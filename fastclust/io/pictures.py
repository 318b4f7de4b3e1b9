"""Decode picture files to upright 8-bit arrays, no larger than the job needs."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fastclust.errors import UnreadableError
from fastclust.io.formats import CAMERA_RAW, HEAD_BYTES, picture_format

Pixels: TypeAlias = NDArray[np.uint8]
"""Gray (rows, columns) or RGB (rows, columns, 3)."""

MAX_PIXELS = 300_000_000
LARGE_PIXELS = 50_000_000  # Larger pictures are decoded one at a time, which caps memory.
THUMBNAIL_SIZE = 160
THUMBNAIL_QUALITY = 70
LARGE_PREVIEW_SIZE, LARGE_PREVIEW_QUALITY = 1200, 40  # Print is legible, at about 100 kB a page.
IN_BROWSERS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP")

# Using these classes directly loads no other plugin, and leaves out the limit of Image.open,
# which is too low and can only be lifted for the whole process.
DECODERS = {
    "JPEG": "PIL.JpegImagePlugin.JpegImageFile",
    "PNG": "PIL.PngImagePlugin.PngImageFile",
    "TIFF": "PIL.TiffImagePlugin.TiffImageFile",
    "WebP": "PIL.WebPImagePlugin.WebPImageFile",
    "AVIF": "PIL.AvifImagePlugin.AvifImageFile",
    "HEIC": "pillow_heif.HeifImageFile",
    "JPEG 2000": "PIL.Jpeg2KImagePlugin.Jpeg2KImageFile",
    "GIF": "PIL.GifImagePlugin.GifImageFile",
    "BMP": "PIL.BmpImagePlugin.BmpImageFile",
    "PNM": "PIL.PpmImagePlugin.PpmImageFile",
}

ORIENTATION, SUBFILE_TYPE, PHOTOMETRIC, SUB_IFDS, DNG_VERSION = 274, 254, 262, 330, 50706
SENSOR_PHOTOMETRICS = (32803, 34892)
RAW_NAME = re.compile(r"(?i)\.(3fr|arw|cr2|dcr|dng|erf|fff|iiq|kdc|mef|mos|nef|nrw|pef|sr[2fw])$")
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


class Picture:
    """An open picture file. Only a TIFF has more than one page."""

    def __init__(self, image: Any) -> None:
        self.image = image
        self.in_browsers = image.format in IN_BROWSERS

    def __len__(self) -> int:
        with _decoding(self.image.format):
            return self.image.n_frames if self.image.format == "TIFF" else 1

    def pixels(self, page: int, size: int, *, gray: bool = False) -> Pixels:
        """Decode a page, counted from 0, at the smallest cheap scale that keeps `size` pixels.

        The longer side is from `size` to twice that, unless the page itself is smaller.
        """
        image = self.image
        with _decoding(image.format):
            if image.format == "TIFF":
                image.seek(page)
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableError(
                    f"{image.width} x {image.height} pixels is over the limit of "
                    f"{MAX_PIXELS // 10**6} megapixels"
                )
            scale = min(size / max(image.size), 1)
            wanted = (math.ceil(image.width * scale), math.ceil(image.height * scale))
            image.draft("L" if gray else None, wanted)
            with _one_large_picture if image.width * image.height > LARGE_PIXELS else nullcontext():
                _load(image)
                pixels = np.asarray(_reduced(image, max(max(image.size) // size, 1), gray))
                orientation = _orientation(image)
                image.im = None
        transpose, down, across = UPRIGHTING.get(orientation, (False, 1, 1))
        turned: Any = cv2.transpose(pixels) if transpose else pixels
        return np.ascontiguousarray(turned[::down, ::across])


@contextmanager
def open_picture(path: str) -> Iterator[Picture]:
    """Open a picture file by its content, reading only its header."""
    with Path(path).open("rb") as file:
        name = picture_format(file.read(HEAD_BYTES))
        if name is None:
            raise UnreadableError("not a picture, or not a supported format")
        file.seek(0)
        module, _, decoder = DECODERS[name].rpartition(".")
        with _decoding(name):
            image = getattr(import_module(module), decoder)(file)
            if name == "TIFF" and _is_raw(path, image.tag_v2):
                raise UnreadableError(CAMERA_RAW)
        yield Picture(image)


def shrink(pixels: Pixels, size: int) -> Pixels:
    """Scale down so that the longer side is at most `size`."""
    if max(pixels.shape[:2]) <= size:
        return pixels
    return np.asarray(cv2.resize(pixels, _fitted(pixels, size), interpolation=cv2.INTER_AREA))


def to_gray(pixels: Pixels) -> Pixels:
    """Return the luma of a picture."""
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def to_rgb(pixels: Pixels) -> Pixels:
    """Return a picture with three channels."""
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))


def thumbnail(pixels: Pixels, *, large: bool = False) -> bytes:
    """Encode a small JPEG. It is made from pixels alone, so it carries no metadata.

    A `large` one stands in for an original that a browser cannot show.
    """
    small: Any = pixels
    if large:
        small = shrink(pixels, LARGE_PREVIEW_SIZE)
    elif max(pixels.shape[:2]) > THUMBNAIL_SIZE:
        # OpenCV averages areas quickly only for whole factors, so interpolate to one first.
        width, height = _fitted(pixels, THUMBNAIL_SIZE)
        factor = 2 if max(pixels.shape[:2]) <= 6 * THUMBNAIL_SIZE else 4
        small = cv2.resize(pixels, (factor * width, factor * height))
        small = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
    if small.ndim == 3:
        small = cv2.cvtColor(small, cv2.COLOR_RGB2BGR)
    quality = LARGE_PREVIEW_QUALITY if large else THUMBNAIL_QUALITY
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _fitted(pixels: Pixels, size: int) -> tuple[int, int]:
    height, width = pixels.shape[:2]
    scale = size / max(height, width)
    return max(round(width * scale), 1), max(round(height * scale), 1)


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into a reason for the user."""
    try:
        yield
    except (UnreadableError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise UnreadableError(f"damaged or truncated {name}: {str(error).strip()}") from error


def _is_raw(path: str, tags: Any) -> bool:
    """Many RAW formats are TIFFs whose first picture is only a preview of the sensor data."""
    is_preview = tags.get(SUBFILE_TYPE, 0) & 1 and SUB_IFDS in tags
    is_sensor = DNG_VERSION in tags or tags.get(PHOTOMETRIC) in SENSOR_PHOTOMETRICS
    return bool(is_preview or is_sensor or RAW_NAME.search(path))


def _load(image: Any) -> None:
    if image.format == "TIFF":
        # The TIFF plugin applies Pillow's process-wide limit when it allocates, so allocate for it.
        image.im = Image.new(image.mode, (image.tag_v2[256], image.tag_v2[257]), None).im
    image.load()


def _orientation(image: Image.Image) -> Any:
    """Return the EXIF orientation still to apply: the TIFF and HEIC decoders reset theirs."""
    try:
        return image.getexif().get(ORIENTATION)
    except (SyntaxError, ValueError, OSError):  # Broken metadata does not spoil the pixels.
        return None


def _reduced(image: Image.Image, factor: int, gray: bool) -> Image.Image:
    """Return 8-bit gray or RGB on a white ground, smaller by a whole `factor`."""
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bits(np.asarray(image)))
    if image.mode == "LAB":
        image = image.convert("RGB")
    mode = "L" if gray or image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new(mode, image.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode != mode:
        image = image.convert(mode)
    return Image.Image.reduce(image, factor) if factor > 1 else image


def _eight_bits(samples: NDArray[Any]) -> Pixels:
    """Rescale deep samples, which Pillow would clip, from the usual range that holds them."""
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
    low, high = min(float(samples.min()), 0), float(samples.max())
    white = next((top for top in (1, 255, 4095, 65535) if high <= top and low == 0), high)
    scale = 255 / ((white - low) or 1)
    native: Any = samples.astype(
        np.uint16 if samples.dtype.str[1:] == "u2" else np.float32, copy=False
    )
    return cv2.convertScaleAbs(native, alpha=scale, beta=-low * scale).view(np.uint8)
