"""Merge given groups by their farthest members."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, integer, real_array, require_finite
from fastclust._engine.metrics import METRICS, Rows, as_rows, stable_order, table
from fastclust._engine.screening import encode, fit_grid
from fastclust._ext import load
from fastclust.kernels.linkage import Computed, Stored, farthest_pairs
from fastclust.threads import map_threads, thread_count

# The first bounds come from all pairs among the groups' outermost rows. There are about this many
# such pairs for each row of the table, but each group gives at least this many rows.
SEED_PAIRS = 64
SEED_ROWS = 4
ALL_PAIRS_UP_TO = 1000  # Rows.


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
        raise ValueError(
            f"labels must have one entry for each of {len(array)} rows; got {len(labels)}"
        )
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    wanted = integer(n_clusters, "n_clusters", 1)
    if wanted > len(sizes):
        raise ValueError(f"n_clusters must be at most the {len(sizes)} groups given; got {wanted}")

    if metric == "precomputed":
        items: Stored | Computed = Stored(array, len(array))
    else:
        items = Computed(*as_rows(metric, X=array)[0])
    if wanted in (1, len(sizes)):
        return groups if wanted > 1 else np.zeros_like(groups)
    if isinstance(items, Computed) and len(array) > max(ALL_PAIRS_UP_TO, SEED_ROWS * len(sizes)):
        distances = _bounded_table(items.rows, groups, sizes, threads)
    else:
        distances = load("distances").Table(farthest_pairs(items, groups, threads), len(sizes))

    leaders = np.arange(len(sizes))
    for first, second in distances.link(wanted)[::-1, :2].astype(np.intp).tolist():
        leaders[second] = leaders[first]
    return np.unique(leaders, return_inverse=True)[1][groups]


def _bounded_table(
    rows: Rows, groups: NDArray[np.intp], sizes: NDArray[np.intp], threads: int
) -> Any:
    """Return a table of lower bounds, which makes them exact as merging needs them."""
    centers = rows.means(groups, sizes)
    radii = rows.paired(np.arange(len(rows)), centers, groups)
    members = np.argsort(-radii)
    members = members[stable_order(groups[members], len(sizes))]
    starts = np.concatenate([[0], sizes.cumsum()])

    each = max(SEED_ROWS, math.isqrt(2 * SEED_PAIRS * len(rows)) // len(sizes))
    seeds = members[np.arange(len(rows)) - starts[:-1].repeat(sizes) < each]
    bounds = farthest_pairs(Computed(rows, seeds), groups[seeds], threads)

    # A row of zeros has no direction, so its code says too little of its cosine distances.
    screened = rows.squares is None or rows.squares.all()
    codes = encode(rows, fit_grid(rows, whole=True), threads) if screened else None
    whole = (sizes <= each).view(np.uint8)
    loops, divide = load("distances"), partial(map_threads, n_jobs=threads)
    measured = loops.Groups(rows, centers, codes, members, starts, radii[members])
    return loops.BoundedTable(bounds, measured, whole, divide, threads)
