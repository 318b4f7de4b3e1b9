"""The tree of complete linkage."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, real_array, require_memory
from fastclust._engine.metrics import (
    METRICS,
    Rows,
    as_floats,
    as_rows,
    float_type,
    require_distances,
    require_square,
    rows_per_item,
    table,
)
from fastclust._ext import load
from fastclust.threads import map_threads, thread_count

Merges = NDArray[np.float64]
"""A row for each merge: the first items of its two clusters, and their distance."""

# Linkage starts on graphs that hold the closest share of all pairs. Each leaves about half of the
# clusters, and they go on until the table is small or ties stall them. Both take n² / 2 bytes.
CLOSE_SHARE = 1 / 64
TABLE_SHARE = 0.35
STALLED_SHARE = 0.99
GRAPH_FROM = 600  # Items. Fewer fit the cache as a table.
SAMPLE_PAIRS = 1 << 14
PIECE_ROWS = 256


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
        raise ValueError(f"X must hold at least 2 items; got shape {array.shape}")
    require_memory(count * count // 2, f"complete linkage of {count:,} items")

    if array.ndim == 1 or metric == "precomputed":
        return _link(Stored(array, count), threads)
    (rows,), unit = as_rows(metric, X=array)
    tree = _link(Computed(rows), threads)
    if unit != 1:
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
        self.matrix, self.count = as_floats(matrix, "X", float_type(matrix.dtype)), count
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


def _link(items: Stored | Computed, threads: int) -> NDArray[np.float64]:
    """Link on graphs of close pairs while the table would be large, then on the table."""
    loops, groups = load("distances"), np.arange(items.count)
    if items.count < GRAPH_FROM:
        distances = np.empty(items.count * (items.count - 1) // 2)
        items.triangle(groups).fill(distances, 0, items.count)
        return loops.number_nodes(loops.Table(distances, items.count).link(1))

    firsts, stages = groups, []  # Each cluster's first item, and the merges so far.
    while True:
        merges, leaders = _merge_closest(items, groups, len(firsts), threads)
        merges = merges[np.lexsort([merges[:, 1], merges[:, 0], merges[:, 2]])]
        stages.append(_renamed(merges, firsts))
        kept, clusters = np.unique(leaders, return_inverse=True)
        firsts, groups = firsts[kept], clusters[groups]
        stalled = len(kept) > STALLED_SHARE * len(leaders)
        # A stored matrix cannot be read by cluster, and dwarfs the table anyway.
        if len(kept) <= TABLE_SHARE * items.count or stalled or isinstance(items, Stored):
            break
    merges = loops.Table(farthest_pairs(items, groups, threads), len(firsts)).link(1)
    return loops.number_nodes(np.concatenate([*stages, _renamed(merges, firsts)]))


def _renamed(merges: Merges, firsts: NDArray[np.intp]) -> Merges:
    merges[:, :2] = firsts[merges[:, :2].astype(np.intp)]
    return merges


def _merge_closest(
    items: Stored | Computed, groups: NDArray[np.intp], count: int, threads: int
) -> tuple[Merges, NDArray[np.intp]]:
    """Make the merges of `count` groups under a threshold, and name each one's first group after.

    The threshold is estimated from a sample. The final tree does not depend on it.
    """
    rng, loops = np.random.default_rng(0), load("distances")
    if count == items.count:
        ends = rng.integers(count, size=(2, min(SAMPLE_PAIRS, 4 * count)))
        sample = items.sample(*np.sort(ends[:, ends[0] != ends[1]], axis=0))
    else:
        assert isinstance(items, Computed)
        drawn = rng.permutation(count)[groups]
        inside = np.flatnonzero(drawn < math.isqrt(2 * SAMPLE_PAIRS))
        sample = farthest_pairs(Computed(items.rows, inside), drawn[inside], 1)
    items.check(sample)
    share = min(CLOSE_SHARE * (items.count / count) ** 2, 1 / 2)
    threshold = float(np.sort(sample)[int(share * len(sample))])
    if threshold == 0 and count == items.count and isinstance(items, Computed):
        return _merge_copies(items)

    triangle, cuts = _folded(items, groups)
    found = map_threads(lambda span: triangle.close_pairs(threshold, *span), cuts, threads)
    sizes, columns, distances = map(np.concatenate, zip(*found, strict=True))
    del found
    items.check(distances)
    graph = loops.symmetrize(np.concatenate([[0], sizes.cumsum()]), columns, distances)
    return loops.CloseClusters(*graph).link()


def _merge_copies(items: Computed) -> tuple[Merges, NDArray[np.intp]]:
    """Merge each row into its first copy. So many ties would not fit in the graph."""
    array, own = items.rows.array, np.arange(items.count)
    whole_rows = array.view(f"V{array[0].nbytes}").ravel()
    _, firsts, kinds = np.unique(whole_rows, return_index=True, return_inverse=True)
    # Rows of zeros are copies, but apart under the cosine metric.
    leaders = np.where(items.sample(firsts[kinds], own) == 0, firsts[kinds], own)
    copies = np.flatnonzero(leaders != own)
    return np.column_stack([leaders[copies], copies, np.zeros(len(copies))]), leaders


def farthest_pairs(
    items: Stored | Computed, groups: NDArray[np.intp], threads: int
) -> NDArray[np.float64]:
    """Return the condensed matrix of the farthest distances between groups, numbered from 0."""
    triangle, cuts = _folded(items, groups)
    count = triangle.count
    require_memory(4 * count * count, f"the table of distances between {count:,} clusters")
    farthest = np.zeros(count * (count - 1) // 2)
    if count > 1:
        threads = 1 if triangle.partial else threads
        map_threads(lambda span: triangle.fill(farthest, *span), cuts, threads)
    items.check(farthest)
    return farthest


def _folded(
    items: Stored | Computed, groups: NDArray[np.intp]
) -> tuple[Any, list[tuple[int, int]]]:
    """Return a reader of the distances between groups, and its rows in pieces of work."""
    members = groups.argsort(kind="stable")
    ordered, places = groups[members], np.arange(items.count)
    count = int(ordered[-1]) + 1
    starts = ordered[:: rows_per_item(items.count * items.width, PIECE_ROWS)].tolist()
    triangle = items.triangle(members)
    if not np.array_equal(groups, places):
        partial = isinstance(items, Stored)
        layout = (groups, members) if partial else (ordered, places)
        bounds = ordered.searchsorted(np.arange(count + 1))
        triangle = load("distances").FoldedTriangle(triangle, *layout, bounds, partial)
    return triangle, list(pairwise([*starts, count]))
