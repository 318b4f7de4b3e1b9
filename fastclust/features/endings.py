"""A photo's record: its keypoints, each with a code of 256 bits.

The codes are the signs of whitened descriptors along random directions, so that their Hamming
distance follows the angle between the descriptors. The whitening is fitted on drawn pictures of
overlapping shapes, whose edges and corners are statistically like a photo's. Whether two photos
match therefore does not depend on what else is in the collection.

References
----------
Charikar, "Similarity estimation techniques from rounding algorithms", STOC 2002: the signs.
Lee, Mumford and Huang, "Occlusion models for natural images", IJCV 2001: the drawings.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.features import photo
from fastclust.features.descriptor import Arrays
from fastclust.features.projection import principal_axes
from fastclust.kernels import keypoints
from fastclust.osom.geometry import to_full_side

NAME = f"endings-{photo.VERSION}.2"
BITS = 256
AXES = 64  # The weaker ones hold mostly noise.
# The power of its variance that each axis is divided by. More tells ordinary patches apart, and
# amplifies noise.
WHITENING = 0.35

DRAWINGS = 4
DRAWING_SIDE = 384
TRIANGLES = 1000
RADII = (5, 150)

BLANK: Arrays = {
    "descriptors": np.empty((0, BITS // 8), np.uint8),
    "keypoints": np.empty((0, 4), np.float32),
    "size": np.ones(2, np.float32),
}
"""The record of a photo without keypoints."""


def describe_endings(gray: NDArray[np.uint8], mask: NDArray[np.uint8] | None = None) -> Arrays:
    """Return the ``keypoints`` of a gray photo, their ``descriptors``, and its ``size``.

    Descriptors are packed codes, and lengths are those of the photo at 512 pixels or fewer.
    Raises `FeaturelessError` if the photo is blank or blurred outside `mask`'s zeros.
    """
    found = photo.describe_photo(gray, mask)
    points, size = to_full_side(found["keypoints"], found["shape"][::-1])
    return {"descriptors": encode(found["descriptors"]), "keypoints": points, "size": size}


def encode(descriptors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the packed code of each descriptor that `fastclust.kernels.keypoints` made."""
    directions, offsets = _projection()
    return np.packbits(descriptors.astype(np.float32) @ directions > offsets, axis=1)


@cache
def _projection() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    rng = np.random.default_rng(0)
    sample = np.concatenate([keypoints(_drawing(rng)).descriptors for _ in range(DRAWINGS)])
    squares, axes = principal_axes(sample - sample.mean(axis=0))
    variances, axes = squares[:AXES] / (len(sample) - 1), axes[:, :AXES]
    # Each rotation is the one nearest to random directions in the descriptors' own space. The
    # signs and order of the axes then do not matter, and machines that round differently agree.
    left, _, right = np.linalg.svd(axes.T @ rng.standard_normal((-(-BITS // AXES), *axes.shape)))
    directions = (axes / variances**WHITENING) @ np.hstack(list(left @ right))[:, :BITS]
    return directions.astype(np.float32), (sample.mean(axis=0) @ directions).astype(np.float32)


def _drawing(rng: np.random.Generator) -> NDArray[np.uint8]:
    """Draw triangles, the largest first, with as much area at each scale."""
    canvas = np.full((DRAWING_SIDE, DRAWING_SIDE), 128, np.uint8)
    radii = np.linspace(RADII[1] ** -2, RADII[0] ** -2, TRIANGLES) ** -0.5
    corners = rng.normal(size=(TRIANGLES, 3, 2)) * radii[:, None, None]
    corners += rng.uniform(0, DRAWING_SIDE, (TRIANGLES, 1, 2))
    for triangle, gray in zip(
        corners.astype(np.int32), rng.uniform(0, 255, TRIANGLES), strict=True
    ):
        cv2.fillConvexPoly(canvas, triangle, gray, cv2.LINE_AA)
    return canvas
