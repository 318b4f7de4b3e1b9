"""Color apart from brightness, and its histogram."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.texture._loops import loops

DARK_OFFSET = 8  # Added to each channel, so that the noise of dark pixels has little color.
HALF_SATURATION = 0.4  # The log ratio that maps to 1/2. Bins are finest near gray.
CHROMA_BINS, BRIGHTNESS_BINS = 16, 4  # More tell shades apart, and then only changes of light.
CHROMA_BLUR = 0.7  # In bins. A color near the edge of a bin counts on both sides.
BRIGHTNESS_BLUR = 0.5
FLAT = 1.5  # The deviation of a sensor's noise, in levels. The smoothest materials have about 4.

_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + DARK_OFFSET)


def require_detail(image: NDArray[np.uint8]) -> None:
    """Raise `FeaturelessError` if an RGB image is all of one color."""
    if cv2.meanStdDev(image)[1].max() < FLAT:
        raise FeaturelessError("flat: all of one color")


def chroma(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return planes of red against green and yellow against blue, between -1 and 1.

    They come from ratios of the channels, which shading leaves as they are.
    """
    return loops.chroma(image, _LOGARITHMS, HALF_SATURATION)


def color_histogram(planes: NDArray[np.float32], gray: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return smoothed shares of the pixels, by brightness and by the two `planes` of `chroma`."""
    counts = np.zeros((BRIGHTNESS_BINS, CHROMA_BINS, CHROMA_BINS), np.int32)
    loops.count_colors(planes, gray, counts)
    shares = (
        _blur(BRIGHTNESS_BINS, BRIGHTNESS_BLUR) @ counts.reshape(BRIGHTNESS_BINS, -1) / gray.size
    )
    blur = _blur(CHROMA_BINS, CHROMA_BLUR)
    return blur @ shares.reshape(-1, CHROMA_BINS, CHROMA_BINS) @ blur.T


@cache
def _blur(bins: int, sigma: float) -> NDArray[np.float64]:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(bins), np.arange(bins)) / sigma) ** 2)
    return weights / weights.sum(axis=0)
