"""The formats that Pillow reads, JPEG among them."""

import math
import re
from importlib import import_module
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image

from fastclust.io.pictures.depth import with_alpha
from fastclust.io.pictures.picture import ORIENTATION, Decoded, Picture, Request, within_limit

# Using these classes directly loads no other plugin, and leaves out the limit of Image.open,
# which is too low and can only be lifted for the whole process.
DECODERS = {
    "JPEG": "PIL.JpegImagePlugin.JpegImageFile",
    "WebP": "PIL.WebPImagePlugin.WebPImageFile",
    "AVIF": "PIL.AvifImagePlugin.AvifImageFile",
    "HEIC": "pillow_heif.HeifImageFile",
    "JPEG 2000": "PIL.Jpeg2KImagePlugin.Jpeg2KImageFile",
    "GIF": "PIL.GifImagePlugin.GifImageFile",
    "BMP": "PIL.BmpImagePlugin.BmpImageFile",
    "PNM": "PIL.PpmImagePlugin.PpmImageFile",
}
# The headers of 16-bit color, of which Pillow keeps only the upper byte.
SIXTEEN_BITS = {
    "PNM": re.compile(rb"\AP[36](\s+(#[^\n]*\n\s*)*\d+){2}\s+65535\s"),
    "JPEG 2000": re.compile(rb"(?s)\xffO\xffQ.{36}\0[\x02-\x04]\x0f"),
}


class PillowPicture(Picture):
    """A file of one of `DECODERS`, whose first bytes are `head`."""

    def __init__(self, file: BinaryIO, name: str, head: bytes = b"") -> None:
        module, _, decoder = DECODERS[name].rpartition(".")
        self._file, self._image = file, getattr(import_module(module), decoder)(file)
        self._is_deep = name in SIXTEEN_BITS and SIXTEEN_BITS[name].search(head)
        self.format, self.size = name, self._image.size
        self.is_plain = name == "JPEG" and self._image.mode in ("L", "RGB")
        self._is_spent = False

    def _prepare(self, request: Request) -> tuple[int, int]:
        if self._is_spent:  # Pillow decodes once, at one scale.
            self._file.seek(0)
            self._image = type(self._image)(self._file)
        self._is_spent = True
        scale = min(request.size / max(within_limit(*self.size)), 1)
        wanted = tuple(math.ceil(side * scale) for side in self.size)
        self._image.draft("L" if request.gray else None, wanted)
        return self._image.size

    def _decode(self, request: Request) -> tuple[Decoded, Any]:
        if self._is_deep:
            self._file.seek(0)
            return with_alpha(_sixteen_bits(self._file.read(), self.format)), None
        image = self._image
        image.load()
        orientation = self.exif().get(ORIENTATION)  # The HEIC decoder has applied and reset its.
        return with_alpha(np.asarray(image)) if image.mode[0] in "IF" else image, orientation

    def _exif(self) -> Image.Exif:
        exif: Image.Exif = self._image.getexif()
        exif.get(ORIENTATION)  # Tags are parsed when first asked for.
        return exif


def _sixteen_bits(data: bytes, name: str) -> Any:
    if name == "PNM":
        return np.flip(np.asarray(cv2.imdecode(np.frombuffer(data, "u1"), cv2.IMREAD_UNCHANGED)), 2)
    from imagecodecs import jpeg2k_decode

    return jpeg2k_decode(data)
