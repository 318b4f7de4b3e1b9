"""The tree of complete linkage."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._ext import load
from fastclust.kernels._checks import choice, real_array, require_memory
from fastclust.kernels._metrics import (
    METRICS,
    Rows,
    as_floats,
    as_rows,
    require_distances,
    require_square,
    rows_per_item,
    table,
)
from fastclust.threads import map_threads, spans, thread_count

Merges = NDArray[np.float64]
"""A row for each merge: the first items of its two clusters, and their distance."""

# Linkage starts on the graph of the closest pairs. This share of all pairs leaves about a third as
# many clusters as items, whose table is a ninth of the size.
CLOSE_SHARE = 1 / 64
GRAPH_FROM = 600  # Items. Fewer fit the cache as a table.
THRESHOLD_SAMPLE = 1 << 14  # Pairs.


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
        If the machine is too small. It takes about n² / 2 bytes, and up to 4 n² if most
        distances are tied.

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
        raise ValueError(f"X must hold at least 2 items; got shape {array.shape}")
    require_memory(count * count // 2, f"complete linkage of {count:,} items")

    if array.ndim == 1 or metric == "precomputed":
        return load("distances").number_nodes(_link(Stored(array, count), threads))
    (rows,), unit = as_rows(metric, X=array)
    tree = load("distances").number_nodes(_link(Computed(rows), threads))
    tree[:, 2] *= unit
    return tree


def _condensed_items(pairs: int) -> int:
    count = (1 + math.isqrt(1 + 8 * pairs)) // 2
    if count * (count - 1) // 2 != pairs:
        raise ValueError(f"a condensed X must have n (n - 1) / 2 distances for some n; got {pairs}")
    return count


class Stored:
    """Distances that the caller gave, as a condensed or square matrix."""

    width = 8  # Reading a pair takes as long as computing it from this many columns.

    def __init__(self, matrix: NDArray[Any], count: int) -> None:
        if matrix.ndim == 2:
            require_square(matrix)
        self.matrix, self.count = as_floats(matrix, "X"), count
        # Checking a large condensed matrix would take as long as linking it. Its faults all
        # surface in the close pairs or in the table, which are checked instead.
        if matrix.ndim == 2 or count < GRAPH_FROM:
            require_distances(self.matrix, "X")

    def check(self, found: NDArray[np.float64]) -> None:
        """Refuse the matrix if distances that came from it are NaN, infinite or negative."""
        if len(found) and not 0 <= found.min() <= found.max() < math.inf:
            require_distances(self.matrix, "X")

    def sample(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the distances of some pairs, whose first item is the lower."""
        if self.matrix.ndim == 2:
            return self.matrix[first, second]
        return self.matrix[first * (2 * self.count - first - 3) // 2 - 1 + second]

    def triangle(self, members: NDArray[np.intp]) -> Any:
        """Return a reader of all pairs. It keeps the matrix's own order."""
        return load("distances").StoredTriangle(self.matrix, self.count)


class Computed:
    """Distances between rows, all or some, which are computed when they are needed."""

    def __init__(self, rows: Rows, chosen: NDArray[np.intp] | None = None) -> None:
        self.rows, self.chosen = rows, np.arange(len(rows)) if chosen is None else chosen
        self.count, self.width = len(self.chosen), rows.width

    def check(self, found: NDArray[np.float64]) -> None:
        """Do nothing: finite rows give valid distances."""

    def sample(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the distances of some pairs."""
        return self.rows.paired(self.chosen[first], self.rows, self.chosen[second])

    def triangle(self, members: NDArray[np.intp]) -> Any:
        """Return a reader of all pairs, with the items in the order of `members`."""
        return load("distances").ComputedTriangle(self.rows, self.chosen[members])


def _link(items: Stored | Computed, threads: int) -> Merges:
    loops, groups = load("distances"), np.arange(items.count)
    if items.count < GRAPH_FROM:
        return loops.Table(farthest_pairs(items, groups, 1), items.count).link(1)

    threshold = _threshold(items)
    if threshold == 0 and isinstance(items, Computed):
        early, leaders = _join_duplicates(items)
        if len(early):
            firsts = np.unique(leaders)
            return _splice(
                early, _link(Computed(items.rows, items.chosen[firsts]), threads), firsts
            )
    early, leaders = loops.CloseClusters(*_close_graph(items, threshold, threads)).link()
    firsts, groups = np.unique(leaders, return_inverse=True)
    late = loops.Table(farthest_pairs(items, groups, threads), len(firsts)).link(1)
    return _splice(early, late, firsts)


def _threshold(items: Stored | Computed) -> float:
    """Estimate the distance that the close pairs stay under. The tree does not depend on it."""
    size = min(THRESHOLD_SAMPLE, 4 * items.count)
    ends = np.random.default_rng(0).integers(items.count, size=(2, size))
    ends = np.sort(ends[:, ends[0] != ends[1]], axis=0)
    distances = np.sort(items.sample(*ends))
    items.check(distances)
    return float(distances[int(len(distances) * CLOSE_SHARE)])


def _join_duplicates(items: Computed) -> tuple[Merges, NDArray[np.intp]]:
    """Merge each row into its first copy. So many ties would not fit in the graph."""
    array, own = items.rows.array[items.chosen], np.arange(items.count)
    whole_rows = array.view(f"V{array[0].nbytes}").ravel()
    _, firsts, kinds = np.unique(whole_rows, return_index=True, return_inverse=True)
    # Rows of zeros are copies, but apart under the cosine metric.
    leaders = np.where(items.sample(firsts[kinds], own) == 0, firsts[kinds], own)
    copies = np.flatnonzero(leaders != own)
    return np.column_stack([leaders[copies], copies, np.zeros(len(copies))]), leaders


def _close_graph(items: Stored | Computed, threshold: float, threads: int) -> tuple[Any, Any, Any]:
    triangle = items.triangle(np.arange(items.count))
    pieces = spans(items.count - 1, rows_per_item(items.count * items.width, 256))
    found = map_threads(lambda span: triangle.close_pairs(threshold, *span), pieces, threads)
    sizes, columns, distances = map(np.concatenate, zip(*found, strict=True))
    del found
    items.check(distances)
    starts = np.concatenate([[0], sizes, [0]]).cumsum()
    return load("distances").symmetrize(starts, columns, distances)


def _splice(early: Merges, late: Merges, firsts: NDArray[np.intp]) -> Merges:
    """Put in order the merges of items, and those of the clusters that they left."""
    late[:, :2] = firsts[late[:, :2].astype(np.intp)]
    return np.concatenate([early[np.lexsort([early[:, 1], early[:, 0], early[:, 2]])], late])


def farthest_pairs(
    items: Stored | Computed, groups: NDArray[np.intp], threads: int
) -> NDArray[np.float64]:
    """Return the condensed matrix of the farthest distances between groups, numbered from 0."""
    members = groups.argsort(kind="stable")
    sorted_groups = groups[members]
    count = int(sorted_groups[-1]) + 1
    bounds = sorted_groups.searchsorted(np.arange(count + 1))
    require_memory(4 * count * count, f"the table of distances between {count:,} clusters")
    farthest = np.zeros(count * (count - 1) // 2)
    if count == 1:
        return farthest

    triangle = items.triangle(members)
    if triangle.grouped:
        groups, members = sorted_groups, np.arange(items.count)
    cuts = sorted_groups[:: rows_per_item(items.count * items.width, 256)].tolist()
    map_threads(
        lambda span: triangle.farthest_pairs(groups, members, bounds, farthest, *span),
        pairwise([*cuts, count]),
        threads if triangle.grouped else 1,
    )
    items.check(farthest)
    return farthest
