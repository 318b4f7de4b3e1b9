"""Camera RAW, through LibRaw."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, BinaryIO

import rawpy
from PIL import ExifTags, Image
from threadpoolctl import threadpool_limits

from fastclust.errors import UnreadableError
from fastclust.io.pictures.common import PillowPicture
from fastclust.io.pictures.picture import Decoded, Picture, Request, decoding, within_limit

ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, for each of LibRaw's flips.
NEARLY_WHOLE = 0.9  # A camera's full-size preview lacks only the sensor's margins.


class RawPicture(Picture):
    """A RAW file. Its embedded preview serves where that is large enough."""

    format = "RAW"

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        with self._opened() as raw:
            sizes = raw.sizes  # Most other properties unpack the sensor, which frees the preview.
            self.size, self._orientation = (sizes.width, sizes.height), ORIENTATIONS[sizes.flip]
            self._thumbnail: Any = None
            with suppress(rawpy.LibRawError):
                self._thumbnail = raw.extract_thumb().data

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        self._file.seek(0)
        try:
            with rawpy.RawPy() as raw:
                raw.open_buffer(self._file)
                yield raw
        except rawpy.LibRawFileUnsupportedError as error:
            raise UnreadableError(
                "camera RAW that is damaged, or that LibRaw cannot read"
            ) from error

    @cached_property
    def _jpeg(self) -> PillowPicture | None:
        with suppress(UnreadableError), decoding("preview"):
            if isinstance(self._thumbnail, bytes):
                return PillowPicture(io.BytesIO(self._thumbnail), "JPEG")
        return None

    def _preview_size(self, request: Request) -> tuple[int, int] | None:
        """Return the size of the preview, if that serves the request."""
        size = self._jpeg.size if self._jpeg else getattr(self._thumbnail, "shape", (0, 0))[1::-1]
        return size if max(size) >= min(request.size, NEARLY_WHOLE * max(self.size)) else None

    def _prepare(self, request: Request) -> tuple[int, int]:
        if self._jpeg and self._preview_size(request):
            return self._jpeg._prepare(request)
        return within_limit(*self.size)

    def _decode(self, request: Request) -> tuple[Decoded, Any]:
        if size := self._preview_size(request):
            with suppress(OSError):  # The sensor's data may be sound where the preview is not.
                preview = self._jpeg._decode(request)[0] if self._jpeg else self._thumbnail
                is_turned = (size[0] - size[1]) * (self.size[0] - self.size[1]) < 0
                return preview, None if is_turned else self._orientation
        with self._opened() as raw, threadpool_limits(1, "openmp"):
            is_half_enough = max(self.size) >= 2 * request.size
            developed = raw.postprocess(half_size=is_half_enough, use_camera_wb=True, user_flip=0)
        return developed, self._orientation

    def _exif(self) -> Image.Exif:
        """Return the tags of a TIFF-shaped file or of the preview, or else what LibRaw knows."""
        exif = Image.Exif()
        self._file.seek(0)
        with suppress(Exception):
            exif.load_from_fp(self._file)
        if not exif.get_ifd(ExifTags.IFD.Exif) and self._jpeg:
            exif = self._jpeg.exif()
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        if ExifTags.Base.DateTimeOriginal not in tags:
            with suppress(Exception), self._opened() as raw, threadpool_limits(1, "openmp"):
                shot = raw.other  # Slow, and older versions of rawpy lack it.
                if shot.focal_length:
                    tags.setdefault(ExifTags.Base.FocalLength, shot.focal_length)
                if shot.timestamp.year > 1970:
                    tags[ExifTags.Base.DateTimeOriginal] = f"{shot.timestamp:%Y:%m:%d %H:%M:%S}"
        return exif
