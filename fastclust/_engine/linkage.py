"""Complete linkage of items, on graphs of close pairs and then on a table, and of given groups."""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import require_memory
from fastclust._engine.codes import encode_all
from fastclust._engine.metrics import (
    Rows,
    as_floats,
    require_distances,
    require_square,
    rows_per_item,
    stable_order,
)
from fastclust._ext import distances, graph, linkage, merging, triangles
from fastclust.threads import map_threads

Merges = NDArray[np.float64]
"""A row for each merge: the first items of its two clusters, and their distance."""

# Linkage starts on graphs that hold the closest share of all pairs. Each leaves about half of the
# clusters, and they go on until the table is small or ties stall them. Both take n² / 2 bytes.
CLOSE_SHARE = 1 / 64
TABLE_SHARE = 0.35
STALLED_SHARE = 0.99
GRAPH_FROM = 600  # Items. Fewer fit the cache as a table.
SAMPLE_PAIRS = 1 << 14  # More would hit the share more closely. The tree is the same.
PIECE_ROWS = 256  # Larger pieces balance worse among threads, and smaller ones allocate more.

# The first bounds come from all pairs among the groups' outermost rows. There are about this many
# such pairs for each row of the table, but each group gives at least this many rows.
SEED_PAIRS = 64
SEED_ROWS = 4
ALL_PAIRS_UP_TO = 1000  # Rows, up to which bounds cost more than they save.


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

    def check(self, values: NDArray[np.float64]) -> None:
        """Refuse the matrix if distances that came from it are NaN, infinite or negative."""
        if len(values) and not 0 <= values.min() <= values.max() < math.inf:
            require_distances(self.matrix, "X")

    def sample(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the distances of some pairs, whose first item is the lower."""
        if self.matrix.ndim == 2:
            return self.matrix[first, second]
        return self.matrix[first * (2 * self.count - first - 3) // 2 - 1 + second]

    def triangle(self, members: NDArray[np.intp]) -> "triangles.Triangle":
        """Return a reader of all pairs. It keeps the matrix's own order."""
        return triangles.StoredTriangle(self.matrix, self.count)


class Computed:
    """Distances between rows, all or some, which are computed when they are needed."""

    def __init__(self, rows: Rows, chosen: NDArray[np.intp] | None = None) -> None:
        self.rows, self.chosen = rows, np.arange(len(rows)) if chosen is None else chosen
        self.count, self.width = len(self.chosen), rows.width

    def check(self, values: NDArray[np.float64]) -> None:
        """Do nothing: finite rows give valid distances."""

    def sample(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the distances of some pairs."""
        return distances.paired(self.rows, self.chosen[first], self.rows, self.chosen[second])

    def triangle(self, members: NDArray[np.intp]) -> "triangles.Triangle":
        """Return a reader of all pairs, with the items in the order of `members`."""
        return triangles.ComputedTriangle(self.rows, self.chosen[members])


def link_items(items: Stored | Computed, threads: int) -> NDArray[np.float64]:
    """Link on graphs of close pairs while the table would be large, then on the table."""
    groups = np.arange(items.count)
    if items.count < GRAPH_FROM:
        table = np.empty(items.count * (items.count - 1) // 2)
        items.triangle(groups).fill(table, 0, items.count)
        return linkage.number_nodes(linkage.link_table(table, items.count, 1))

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
    merges = linkage.link_table(farthest_pairs(items, groups, threads), len(firsts), 1)
    return linkage.number_nodes(np.concatenate([*stages, _renamed(merges, firsts)]))


def _renamed(merges: Merges, firsts: NDArray[np.intp]) -> Merges:
    merges[:, :2] = firsts[merges[:, :2].astype(np.intp)]
    return merges


def _merge_closest(
    items: Stored | Computed, groups: NDArray[np.intp], count: int, threads: int
) -> tuple[Merges, NDArray[np.intp]]:
    """Make the merges of `count` groups under a threshold, and name each one's first group after.

    The threshold is estimated from a sample. The final tree does not depend on it.
    """
    rng = np.random.default_rng(0)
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
    pieces = map_threads(lambda span: triangle.close_pairs(threshold, *span), cuts, threads)
    sizes, columns, close = map(np.concatenate, zip(*pieces, strict=True))
    del pieces
    items.check(close)
    edges = graph.symmetrize(np.concatenate([[0], sizes.cumsum()]), columns, close)
    return linkage.CloseClusters(*edges).link()


def _merge_copies(items: Computed) -> tuple[Merges, NDArray[np.intp]]:
    """Merge each row into its first copy. So many ties would not fit in the graph."""
    own, firsts = np.arange(items.count), distances.copies_of_rows(items.rows)
    # Rows of zeros are copies, but apart under the cosine metric.
    leaders = own if firsts is None else np.where(items.sample(firsts, own) == 0, firsts, own)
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
) -> tuple["triangles.Triangle", list[tuple[int, int]]]:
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
        triangle = triangles.FoldedTriangle(triangle, *layout, bounds, partial)
    return triangle, list(pairwise([*starts, count]))


def link_groups(
    items: Stored | Computed,
    groups: NDArray[np.intp],
    sizes: NDArray[np.intp],
    remaining: int,
    threads: int,
) -> Merges:
    """Merge `groups`, of the given `sizes`, until `remaining` are left."""
    if isinstance(items, Computed) and items.count > max(ALL_PAIRS_UP_TO, SEED_ROWS * len(sizes)):
        return _bounded_table(items.rows, groups, sizes, threads).link(remaining)
    return linkage.link_table(farthest_pairs(items, groups, threads), len(sizes), remaining)


def _bounded_table(
    rows: Rows, groups: NDArray[np.intp], sizes: NDArray[np.intp], threads: int
) -> "merging.BoundedTable":
    """Return a table of lower bounds, which makes them exact as merging needs them."""
    every, means = np.arange(len(rows)), distances.sum_points(rows, groups, len(sizes))
    centers = Rows((means / sizes[:, None]).astype(rows.array.dtype), rows.metric)
    radii = distances.paired(rows, every, centers, groups)
    members = np.argsort(-radii)
    members = members[stable_order(groups[members], len(sizes))]
    starts = np.concatenate([[0], sizes.cumsum()])

    each = max(SEED_ROWS, math.isqrt(2 * SEED_PAIRS * len(rows)) // len(sizes))
    seeds = members[every - starts[:-1].repeat(sizes) < each]
    bounds = farthest_pairs(Computed(rows, seeds), groups[seeds], threads)

    # A row of zeros has no direction, so its code says too little of its cosine distances.
    screened = rows.squares is None or rows.squares.all()
    codes = encode_all(rows, threads) if screened else None
    whole = (sizes <= each).view(np.uint8)
    divide = partial(map_threads, n_jobs=threads)
    measured = merging.RowGroups(rows, centers, codes, members, starts, radii[members])
    return merging.BoundedTable(bounds, measured, whole, divide, threads)
