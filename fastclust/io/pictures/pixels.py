"""Shrink and convert decoded pictures, and encode their previews."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust._ext import resampling

Pixels: TypeAlias = NDArray[np.uint8]
"""Gray (rows, columns) or RGB (rows, columns, 3)."""

THUMBNAIL_SIZE = 160
THUMBNAIL_QUALITY = 70
LARGE_PREVIEW_SIZE, LARGE_PREVIEW_QUALITY = 1200, 40  # Print is legible, at about 100 kB a page.


def shrink(pixels: Pixels, size: int) -> Pixels:
    """Scale down so that the longer side is at most `size`."""
    if max(pixels.shape[:2]) <= size:
        return pixels
    scale = size / max(pixels.shape[:2])
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    shrunk = resampling.average_areas(np.ascontiguousarray(np.atleast_3d(pixels)), height, width)
    return shrunk.reshape(height, width, *pixels.shape[2:])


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
    small: Any = shrink(pixels, LARGE_PREVIEW_SIZE if large else THUMBNAIL_SIZE)
    if small.ndim == 3:
        small = cv2.cvtColor(small, cv2.COLOR_RGB2BGR)
    quality = LARGE_PREVIEW_QUALITY if large else THUMBNAIL_QUALITY
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
