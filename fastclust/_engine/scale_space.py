"""An image blurred more and more, and halved whenever the blur has doubled."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

WHITE = 32767  # Planes are int16: half the memory of floats, and two neighbours in one load.
CAMERA_SIGMA = 0.5  # The blur that an image is taken to have already.
FIRST_SIGMA = 1.1  # Low enough to find small blobs without enlarging the image.
STEPS = 3  # Levels from one doubling of the blur to the next.
SIGMAS = FIRST_SIGMA * 2 ** (np.arange(STEPS + 2) / STEPS)  # In the octave's own pixels.
MIN_SIDE = 12

_FILTERS = [
    cv2.getGaussianKernel(2 * int(np.ceil(3 * sigma)) + 1, sigma, cv2.CV_32F)
    for sigma in np.sqrt(np.diff(SIGMAS**2, prepend=CAMERA_SIGMA**2))
]


class ScaleSpace(NamedTuple):
    """The blurred planes of an image.

    Attributes
    ----------
    pixels
        All the planes, in one allocation.
    octaves
        Views of `pixels` by level, row and column. Octave ``o`` keeps every ``2**o``-th row and
        column, and its level ``l`` is step ``o * STEPS + l`` of the blur.
    planes
        For each step: the start in `pixels`, height, width and spacing of a plane with that blur.
    """

    pixels: NDArray[np.int16]
    octaves: list[NDArray[np.int16]]
    planes: NDArray[np.intp]

    def nearest_planes(self, sigmas: NDArray[np.float32]) -> NDArray[np.intp]:
        """Return the steps whose blur is nearest to `sigmas`, in pixels of the image."""
        steps = np.rint(STEPS * np.log2(sigmas / FIRST_SIGMA)).astype(np.intp)
        return np.minimum(np.maximum(steps, 0), len(self.planes) - 1)


def scale_space(image: NDArray[Any], low: float, high: float) -> ScaleSpace:
    """Stretch the gray levels `low` to `high` over 0 to `WHITE`, and blur the image in steps."""
    shapes = []
    height, width = image.shape
    while min(height, width) >= MIN_SIDE:
        shapes.append((height, width))
        height, width = (height + 1) // 2, (width + 1) // 2
    pixels = np.empty(len(SIGMAS) * sum(height * width for height, width in shapes), np.int16)

    octaves: list[NDArray[np.int16]] = []
    planes = []
    start = 0
    for depth, (height, width) in enumerate(shapes):
        area = height * width
        octave = pixels[start : start + len(SIGMAS) * area].reshape(-1, height, width)
        if depth:
            octave[:2] = octaves[-1][STEPS:, ::2, ::2]
        else:
            _stretch(image, low, high, octave[-1])  # The last level is free until its turn.
        for level in range(2 if depth else 0, len(SIGMAS)):
            cv2.sepFilter2D(octave[level - 1], -1, _FILTERS[level], _FILTERS[level], octave[level])
        for level in range(1 if depth else 0, STEPS + 1):
            planes.append((start + level * area, height, width, 2**depth))
        octaves.append(octave)
        start += octave.size
    return ScaleSpace(pixels, octaves, np.array(planes, np.intp))


def _stretch(image: NDArray[Any], low: float, high: float, target: NDArray[np.int16]) -> None:
    def stretched(levels: NDArray[Any]) -> NDArray[np.float64]:
        return np.rint((levels.astype(np.float64) - low) / (high - low) * WHITE)

    if image.dtype == np.uint8:
        table = stretched(np.arange(256)).clip(0, WHITE).astype(np.int16)
        cv2.LUT(np.ascontiguousarray(image), table, target)
    else:
        target[:] = stretched(image)
