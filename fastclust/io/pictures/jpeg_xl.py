"""JPEG XL, through libjxl."""

import struct
from typing import Any, BinaryIO

import imagecodecs
from PIL import Image

from fastclust.io.pictures.depth import with_alpha
from fastclust.io.pictures.picture import Decoded, Picture, Request, parse_exif

CODESTREAM = b"\xff\x0a"
RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


class JpegXlPicture(Picture):
    """A JPEG XL file, bare or in its container. Of an animation, the first frame."""

    format = "JPEG XL"

    def __init__(self, file: BinaryIO) -> None:
        self._data = file.read()
        is_bare = self._data.startswith(CODESTREAM)
        self._boxes = {b"jxlc": memoryview(self._data)} if is_bare else _boxes(self._data)
        self.size = _size(self._boxes.get(b"jxlc") or self._boxes[b"jxlp"][4:])

    def _decode(self, request: Request) -> tuple[Decoded, Any]:
        samples = imagecodecs.jpegxl_decode(self._data, 0, keeporientation=False, numthreads=1)
        return with_alpha(samples), None

    def _exif(self) -> Image.Exif:
        packed = self._boxes.get(b"brobExif")
        box = imagecodecs.brotli_decode(bytes(packed)) if packed else self._boxes[b"Exif"]
        return parse_exif(bytes(box[4 + int.from_bytes(box[:4]) :]))


def _boxes(data: bytes) -> dict[bytes, memoryview]:
    """Return the content of the first box of each type. A packed box has both its types."""
    rest, boxes = memoryview(data), dict[bytes, memoryview]()
    while len(rest) >= 8:
        (length, tag), start = struct.unpack_from(">I4s", rest), 8
        if length == 1:
            length, start = int.from_bytes(rest[8:16]), 16
        if tag == b"brob":
            tag, start = tag + rest[start : start + 4], start + 4
        stop = max(length or len(rest), start)
        boxes.setdefault(tag, rest[start:stop])
        rest = rest[stop:]
    return boxes


def _size(codestream: memoryview) -> tuple[int, int]:
    """Read the width and height, which the decoder tells only once it has made room for them."""
    bits = int.from_bytes(codestream[len(CODESTREAM) : 16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, taken = divmod(bits, 1 << count)
        return taken

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height, ratio = side(), take(3)
    return height * RATIOS[ratio - 1][0] // RATIOS[ratio - 1][1] if ratio else side(), height
