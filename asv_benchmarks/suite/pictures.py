"""Seeded gray images for the texture benchmarks."""

import numpy as np
from numpy.typing import NDArray

NEIGHBORS = [(0, 1), (1, 1), (1, 0), (1, -1)]


def clouds(side: int, levels: int, axes: int = 2) -> NDArray[np.uint8]:
    """Return an image that is smooth as a photo is: fractal noise, with some grain."""
    rng = np.random.default_rng(0)
    image = np.zeros((1,) * axes, np.float32)
    while len(image) < side:
        for axis in range(axes):
            image = image.repeat(2, axis)
        image += rng.standard_normal(image.shape, np.float32) / len(image) ** 0.5
    image = image[(slice(side),) * axes]
    return ((image - image.min()) / np.ptp(image) * (levels - 0.5)).astype(np.uint8)


def tiles(side: int, tile: int) -> NDArray[np.int64]:
    """Return a label image of squares."""
    index = np.arange(side) // tile
    return index[:, np.newaxis] * (index[-1] + 1) + index + 1
