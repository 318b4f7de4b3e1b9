"""The tree of complete linkage."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, real_array, require_memory
from fastclust._engine.linkage import Computed, Stored, link_items
from fastclust._engine.metrics import METRICS, as_rows, table
from fastclust.errors import UsageError
from fastclust.threads import thread_count


def complete_linkage(
    X: ArrayLike, *, metric: str = "euclidean", n_jobs: int | None = -1
) -> NDArray[np.float64]:
    """Merge the two clusters whose farthest members are closest, until one is left.

    Distances are float64. Of equally close pairs of clusters, the one with the lowest first item
    merges first, so a tree with ties may differ from SciPy's.

    Parameters
    ----------
    X : array of shape (n, d) or (n (n - 1) / 2,)
        One item a row, or a condensed matrix as ``scipy.spatial.distance.pdist`` gives. With
        ``metric="precomputed"``, a square matrix, of which the upper triangle counts.
    metric : {"euclidean", "manhattan", "cosine", "precomputed"}
        As for `knn`. A condensed matrix needs none.
    n_jobs : int
        Threads to use; -1 is every core.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        SciPy's linkage matrix. Row i joins two nodes into node n + i, and gives their distance
        and its number of items.

    Raises
    ------
    MemoryError
        If the machine is too small. It takes about n² / 2 bytes for vectors and n² for a matrix,
        but up to 4 n² if most distances are tied.

    Examples
    --------
    >>> complete_linkage([[0], [1], [5], [7]])
    array([[0., 1., 1., 2.],
           [2., 3., 2., 2.],
           [4., 5., 7., 4.]])
    """
    choice(metric, "metric", METRICS)
    threads = thread_count(n_jobs)
    array = real_array(X, "X", 1, 2)
    count = len(table(array, "X")) if array.ndim == 2 else _condensed_items(len(array))
    if count < 2:
        raise UsageError(f"X must hold at least 2 items; got shape {array.shape}")
    require_memory(count * count // 2, f"complete linkage of {count:,} items")

    if array.ndim == 1 or metric == "precomputed":
        return link_items(Stored(array, count), threads)
    (rows,), unit = as_rows(metric, X=array)
    tree = link_items(Computed(rows), threads)
    if unit != 1:
        tree[:, 2] *= unit
    return tree


def _condensed_items(pairs: int) -> int:
    count = (1 + math.isqrt(1 + 8 * pairs)) // 2
    if count * (count - 1) // 2 != pairs:
        raise UsageError(f"a condensed X must have n (n - 1) / 2 distances for some n; got {pairs}")
    return count
