"""Merge given groups by their farthest members."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust.kernels.neighbors import _distances


def merge_clusters(
    X: ArrayLike,
    labels: ArrayLike,
    n_clusters: int,
    *,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> NDArray[np.intp]:
    """Merge the two groups whose farthest members are closest, until `n_clusters` remain."""
    rows = np.asarray(X)
    groups = np.unique(labels, return_inverse=True)[1]
    count = groups.max() + 1
    order = np.argsort(groups, kind="stable")
    starts = np.searchsorted(groups[order], np.arange(count))
    far = np.array(
        [
            np.maximum.reduceat(_distances(rows[groups == g], rows, metric).max(0)[order], starts)
            for g in range(count)
        ]
    )
    np.fill_diagonal(far, np.inf)
    for _ in range(count - n_clusters):
        a, b = sorted(np.unravel_index(far.argmin(), far.shape))
        far[a] = far[:, a] = np.maximum(far[a], far[b])
        far[b] = far[:, b] = np.inf
        groups[groups == b] = a
    return np.unique(groups, return_inverse=True)[1]
