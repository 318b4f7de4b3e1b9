"""Seeded gray images for the texture benchmarks."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

NEIGHBORS = [(0, 1), (1, 1), (1, 0), (1, -1)]
VOLUME_NEIGHBORS = [step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]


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


def ball(side: int, radius: int) -> NDArray[np.bool_]:
    """Return a mask of a ball in the middle of a cube."""
    squares = (np.arange(side) - side // 2) ** 2
    return squares[:, None, None] + squares[:, None] + squares < radius**2


def tiles(side: int, tile: int) -> NDArray[np.int64]:
    """Return a label image of squares."""
    index = np.arange(side) // tile
    return index[:, np.newaxis] * (index[-1] + 1) + index + 1
