"""PNG, through libpng or Pillow."""

import io
import struct
from functools import cached_property
from typing import Any, BinaryIO

from imagecodecs import png_decode
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from fastclust.io.pictures.depth import with_alpha
from fastclust.io.pictures.picture import ORIENTATION, Decoded, Picture, Request, parse_exif, quiet

SIGNATURE_BYTES = 8
# The decoder sees only these, so that metadata, however large or broken, cannot stop it.
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
END = b"\0\0\0\0IEND\xaeB`\x82"
GRAY, RGB = 0, 2

quiet("imagecodecs")


class PngPicture(Picture):
    """A PNG file. Of an animation, the still picture."""

    format = "PNG"

    def __init__(self, file: BinaryIO, head: bytes) -> None:
        self._file = file
        tag, width, height, bits, color = struct.unpack_from(">4sIIBB", head, SIGNATURE_BYTES + 4)
        if tag != b"IHDR":
            raise ValueError("it does not begin with its header")
        self.size, self.is_plain = (width, height), bits == 8 and color in (GRAY, RGB)
        self._signature, self._bits = head[:SIGNATURE_BYTES], bits

    @cached_property
    def _chunks(self) -> list[tuple[bytes, memoryview]]:
        """Return each chunk's type and its bytes: length, type, content and checksum."""
        self._file.seek(SIGNATURE_BYTES)
        rest, chunks = memoryview(self._file.read()), []
        while len(rest) >= len(END) and (tag := bytes(rest[4:8])) != b"IEND":
            stop = int.from_bytes(rest[:4]) + len(END)
            chunks.append((tag, rest[:stop]))
            rest = rest[stop:]
        return chunks

    def _decode(self, request: Request) -> tuple[Decoded, Any]:
        kept = [chunk for tag, chunk in self._chunks if tag in PIXEL_CHUNKS]
        data = b"".join([self._signature, *kept, END])
        orientation = self.exif().get(ORIENTATION)
        # libpng keeps all 16 bits, and is the quicker unless Pillow has to work on the result.
        is_ready = self.is_plain and not request.gray and max(self.size) < 2 * request.size
        if is_ready or self._bits == 16:
            return with_alpha(png_decode(data)), orientation
        image = PngImageFile(io.BytesIO(data))
        image.load()
        return image, orientation

    def _exif(self) -> Image.Exif:
        chunks = dict(self._chunks)
        if b"eXIf" in chunks:
            return parse_exif(bytes(chunks[b"eXIf"][8:-4]))
        if chunks.keys().isdisjoint(TEXT_CHUNKS):
            return Image.Exif()
        self._file.seek(0)  # Older programs put EXIF or XMP into text.
        return Image.Image.getexif(PngImageFile(self._file))  # Its own method would decode.
