"""Seeded tables of vectors with known groups, in float32 and in random order."""

import numpy as np
from numpy.typing import NDArray

from fastclust.threads import spans

Labelled = tuple[NDArray[np.float32], NDArray[np.int64]]

BLOCK = 16_384  # Rows made at a time, so that peak memory is that of the result.


def blobs(
    rows: int, columns: int, groups: int = 50, *, separation: float = 1.5, seed: int = 0
) -> Labelled:
    """Draw round Gaussian groups of unit spread, whose centres have a spread of `separation`."""
    rng = np.random.default_rng(seed)
    centers = rng.normal(0, separation, (groups, columns)).astype(np.float32)
    labels = rng.integers(groups, size=rows)
    X = rng.standard_normal((rows, columns), dtype=np.float32)
    for start, stop in spans(rows, BLOCK):
        X[start:stop] += centers[labels[start:stop]]
    return X, labels


def embeddings(rows: int, columns: int = 768, groups: int = 100, *, seed: int = 0) -> Labelled:
    """Draw unit vectors shaped like a neural network's embeddings.

    All share a common direction, and variance falls off over the principal axes as a power law.
    Groups differ in size and in spread, come in related families, and each varies mostly along
    a few directions of its own, under noise in every column.
    """
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    spectrum = np.arange(1, columns + 1) ** -0.5

    def directions(count: int) -> NDArray[np.float32]:
        drawn = (rng.normal(size=(count, columns)) * spectrum) @ axes
        return (drawn / np.linalg.norm(spectrum)).astype(np.float32)

    families = directions(groups // 5 + 1)
    centers = directions(1) + 0.6 * families[rng.integers(len(families), size=groups)]
    centers += 0.6 * directions(groups)
    shares = rng.lognormal(0, 0.7, groups)
    labels = rng.choice(groups, size=rows, p=shares / shares.sum())
    own = np.arange(1, 25, dtype=np.float32)[:, None] ** -0.5

    X = np.empty((rows, columns), np.float32)
    for group, center in enumerate(centers):
        members = np.flatnonzero(labels == group)
        basis = directions(len(own)) * own * (rng.uniform(0.5, 0.9) / np.linalg.norm(own))
        block = rng.standard_normal((len(members), columns), dtype=np.float32)
        block *= 0.4 / columns**0.5
        block += center + rng.standard_normal((len(members), len(own)), dtype=np.float32) @ basis
        X[members] = block / np.linalg.norm(block, axis=1, keepdims=True)
    return X, labels


def noise(rows: int, columns: int, *, seed: int = 0) -> NDArray[np.float32]:
    """Draw uniform noise, which has no groups to exploit."""
    return np.random.default_rng(seed).random((rows, columns), dtype=np.float32)


def gaussian(rows: int, columns: int, *, seed: int = 0) -> NDArray[np.float32]:
    """Draw one round Gaussian cloud, in which a few central rows are everybody's neighbours."""
    return np.random.default_rng(seed).standard_normal((rows, columns), dtype=np.float32)
