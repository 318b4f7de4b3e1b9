"""Color apart from brightness, and its histogram."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError

DARK_OFFSET = 8  # Added to each channel, so that the noise of dark pixels has little color.
HALF_SATURATION = 0.4  # The log ratio that maps to 1/2. Bins are finest near gray.
CHROMA_BINS = 16
BRIGHTNESS_BINS = 4
CHROMA_BLUR = 0.7  # In bins. A color near the edge of a bin counts on both sides.
BRIGHTNESS_BLUR = 0.5
FLAT = 1.5  # The deviation of a sensor's noise, in levels. The smoothest materials have about 4.


def require_detail(image: NDArray[np.uint8]) -> None:
    """Raise `FeaturelessError` if an RGB image is all of one color."""
    if cv2.meanStdDev(image)[1].max() < FLAT:
        raise FeaturelessError("flat: all of one color")


def chroma(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return planes of red against green and yellow against blue, between -1 and 1.

    They come from ratios of the channels, which shading leaves as they are.
    """
    planes = image.transpose(2, 0, 1).astype(np.float32, order="C")
    red, green, blue = np.log(planes + DARK_OFFSET)
    ratios = np.stack([red - green, (red + green) / 2 - blue])
    return ratios / (np.abs(ratios) + HALF_SATURATION)


def color_histogram(planes: NDArray[np.float32], gray: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return smoothed shares of the pixels, by brightness and by the two `planes` of `chroma`."""
    first, second = ((planes + 1) * (CHROMA_BINS / 2)).astype(np.int16)
    brightness = (gray * (BRIGHTNESS_BINS / 256)).astype(np.int16)
    cells = (brightness * CHROMA_BINS + first) * CHROMA_BINS + second
    counts = np.bincount(cells.ravel(), minlength=BRIGHTNESS_BINS * CHROMA_BINS**2)
    shares = (
        _blur(BRIGHTNESS_BINS, BRIGHTNESS_BLUR) @ counts.reshape(BRIGHTNESS_BINS, -1) / gray.size
    )
    blur = _blur(CHROMA_BINS, CHROMA_BLUR)
    return blur @ shares.reshape(-1, CHROMA_BINS, CHROMA_BINS) @ blur.T


@cache
def _blur(bins: int, sigma: float) -> NDArray[np.float64]:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(bins), np.arange(bins)) / sigma) ** 2)
    return weights / weights.sum(axis=0)
