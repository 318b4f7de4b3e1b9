"""The descriptor of GA-IC: co-occurrence features and color centiles."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.texture.color import require_detail
from fastclust.kernels import haralick

LEVELS = 32
NEIGHBORS = [(0, 1), (1, 1), (1, 0), (1, -1)]
CENTILES = np.array([5, 25, 50, 75, 95])
LEAST_DEVIATION = 1e-4  # A feature that varies less than this is rounding error.


def describe(image: NDArray[np.uint8]) -> Arrays:
    """Return Haralick's features, averaged over four directions, and each channel's centiles.

    In a single row or column, the directions that pair no pixels are left out.
    """
    require_detail(image)
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) // (256 // LEVELS)
    offsets = [offset for offset in NEIGHBORS if (np.abs(offset) < gray.shape).all()]
    texture = haralick(gray, offsets, LEVELS, n_jobs=1).mean(axis=0)
    histograms = [np.bincount(image[..., channel].ravel()) for channel in range(3)]
    centiles = [np.searchsorted(100 * h.cumsum(), CENTILES * gray.size) for h in histograms]
    return {"features": np.concatenate([texture, *centiles], dtype=np.float32)}


def fit(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    """Return the mean and deviation of each feature."""
    rows = np.stack([record["features"] for record in records], dtype=np.float64)
    return {"mean": rows.mean(axis=0), "deviation": np.maximum(rows.std(axis=0), LEAST_DEVIATION)}


def profile(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the standardized features."""
    rows = np.stack([record["features"] for record in records])
    return ((rows - model["mean"]) / model["deviation"]).astype(np.float32)


PUBLISHED = Descriptor(
    "cooccurrence-centiles-2", describe, fit, profile, dimensions=16, whitening=0.5
)
