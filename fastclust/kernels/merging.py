"""Merge given groups by their farthest members."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, integer, real_array, require_finite
from fastclust._engine.linkage import Computed, Stored, link_groups
from fastclust._engine.metrics import METRICS, as_rows, table
from fastclust.errors import UsageError
from fastclust.threads import thread_count


def merge_clusters(
    X: ArrayLike,
    labels: ArrayLike,
    n_clusters: int,
    *,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> NDArray[np.intp]:
    """Merge the two groups whose farthest members are closest, until `n_clusters` remain.

    The answer is that of comparing all pairs in float64. Ties go to the lower labels.

    Parameters
    ----------
    X : array of shape (n, d)
        One item a row, or with ``metric="precomputed"`` their (n, n) distances, of which the upper
        triangle counts.
    labels : array of shape (n,)
        Each row's group. Any numbers will do, and -1 is a group like the others.
    n_clusters : int
        How many groups to leave, at most as many as there are.
    metric : {"euclidean", "manhattan", "cosine", "precomputed"}
        As for `knn`.
    n_jobs : int
        Threads to use; -1 is every core.

    Returns
    -------
    ndarray of shape (n,)
        Labels from 0, in the order of the lowest old label in each merged group.

    Examples
    --------
    >>> merge_clusters([[0], [1], [2], [8], [9]], [7, 7, 3, 5, 5], 2)
    array([0, 0, 0, 1, 1])
    """
    choice(metric, "metric", METRICS)
    threads = thread_count(n_jobs)
    array, labels = table(X, "X"), real_array(labels, "labels", 1)
    require_finite(labels, "labels")
    if len(labels) != len(array):
        raise UsageError(
            f"labels must have one entry for each of {len(array)} rows; got {len(labels)}"
        )
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    wanted = integer(n_clusters, "n_clusters", 1)
    if wanted > len(sizes):
        raise UsageError(f"n_clusters must be at most the {len(sizes)} groups given; got {wanted}")

    if metric == "precomputed":
        items: Stored | Computed = Stored(array, len(array))
    else:
        items = Computed(as_rows(metric, X=array)[0][0])
    if wanted in (1, len(sizes)):
        return groups if wanted > 1 else np.zeros_like(groups)

    merges = link_groups(items, groups, sizes, wanted, threads)
    leaders = np.arange(len(sizes))
    for first, second in merges[::-1, :2].astype(np.intp).tolist():
        leaders[second] = leaders[first]
    return np.unique(leaders, return_inverse=True)[1][groups]
