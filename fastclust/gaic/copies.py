"""Rows that repeat. Copies would crowd all else out of the neighbor lists, so each counts once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastclust.kernels.neighbors import Neighbors

Indices = NDArray[np.intp]


def find_originals(found: Neighbors) -> Indices:
    """Return, for each row, the first row at distance 0 from it, which may be itself."""
    own = np.arange(len(found.indices))
    originals = np.where(found.distances[:, 0] == 0, np.minimum(found.indices[:, 0], own), own)
    while (originals != originals[originals]).any():
        originals = originals[originals]
    return originals


def group_copies(
    originals: Indices, n_clusters: int | None, cluster: Callable[[Indices], Indices]
) -> Indices:
    """Label each row like its original. `cluster` labels the distinct rows that it is given.

    Copies are parted only if `n_clusters` leaves no choice. Without it, distinct rows that are
    fewer than the copies of each are groups in themselves.
    """
    distinct, labels = np.unique(originals, return_inverse=True)
    if n_clusters is None:
        return labels if len(distinct) ** 2 <= len(labels) else cluster(distinct)[labels]
    if n_clusters < len(distinct):
        return cluster(distinct)[labels]
    parted = np.flatnonzero(originals != np.arange(len(labels)))[: n_clusters - len(distinct)]
    labels[parted] = np.arange(len(distinct), n_clusters)
    return labels
