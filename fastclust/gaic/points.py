"""Rows as points of a Euclidean space, whatever their metric, for the sake of projecting them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Locator = Callable[[NDArray[np.intp]], Points]
"""Gives the points of some rows. Only samples are asked for, so a large table is never copied."""

LANDMARKS = 128
NOISE_FLOOR = 1e-10  # An axis with less than this share of the first's variance is rounding error.


def locator(rows: NDArray[Any], metric: str, unit: float, seed: int) -> Locator:
    """Return the locator of `rows`. `unit` is a typical distance: in it, no square overflows."""
    if metric == "precomputed":
        return _scaled_by_landmarks(rows, seed).__getitem__

    def locate(chosen: NDArray[np.intp]) -> Points:
        points = rows[chosen].astype(np.float64, copy=False)
        if metric != "cosine":
            return points / unit
        points /= np.maximum(abs(points).max(axis=1, keepdims=True), np.finfo(float).tiny)
        lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
        return points / np.maximum(lengths, 1)[:, np.newaxis]

    return locate


def _scaled_by_landmarks(distances: NDArray[Any], seed: int) -> Points:
    """Place items by classical scaling of some landmarks, and the others by their distances."""
    landmarks = np.random.default_rng(seed).permutation(len(distances))[:LANDMARKS]
    known = distances[:, landmarks].astype(np.float64)
    squares = (known / (known.max() or 1)) ** 2
    squares -= squares.mean(axis=1, keepdims=True)
    products = (squares[landmarks].mean(axis=0) - squares) / 2
    variances, axes = np.linalg.eigh(products[landmarks])
    kept = variances > NOISE_FLOOR * abs(variances).max()
    if not kept.any():
        return np.zeros((len(distances), 1))
    return products @ (axes[:, kept] / np.sqrt(variances[kept]))
