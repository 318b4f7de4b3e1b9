"""The bottom-up paper's view of a document: the texture of its sequence of letter heights."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust import kernels
from fastclust.features.descriptor import Arrays

SHORT, ASCENDER, DESCENDER, BOTH = CLASSES = range(4)


def cooccurrence_record(codes: NDArray[np.uint8]) -> Arrays:
    """Return Haralick's features of a sequence of letter classes, read as a one-row image."""
    features = kernels.haralick(codes[np.newaxis], [(0, 1)], len(CLASSES))
    return {"features": np.asarray(features, np.float32).ravel()}


def fit_scales(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    """Return the spread of each feature, so that all can weigh alike."""
    spread = np.std([record["features"] for record in records], axis=0)
    return {"spread": np.where(spread > 0, spread, 1)}


def scaled_features(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return each record's features in units of their spread."""
    return np.stack([record["features"] for record in records]) / model["spread"]
