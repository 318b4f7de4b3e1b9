"""The one neighbor search for floats, and the choice among its ways.

Whichever way rules pairs out, the rest are measured in float64 and ranked with ties to the lower
index, so all give the same answer:

- a k-d tree, on few columns;
- 16-bit codes, on which the rows of a table meet one another (scales.py) or a batch of queries;
- estimates in the table's own precision, for a few queries or rows.
"""

import math
from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.codes import Grid, covering, encode, median_point
from fastclust._engine.metrics import (
    Rows,
    as_floats,
    as_rows,
    float_type,
    require_distances,
    rows_per_item,
)
from fastclust._engine.ranking import Ranked, Rankings, in_pieces
from fastclust._engine.scales import DIRECT_ROWS, CodeSearch, search_directly, search_scales
from fastclust._engine.screening import search_rows, search_within
from fastclust._ext import distances, kdtree, neighbors
from fastclust.threads import map_threads, spans

# Work is counted in products of codes: one a column and PAIR_WORK more, for each pair.
PAIR_WORK = 32
READ_QUERIES = 16  # Reading a row takes as long as comparing its code with so many queries'.
CODE_QUERIES = 12  # Codes repay their making only from this many queries,
CODE_WORK = 2**21  # and this much work.
MANY_QUERIES = 128  # From here on, a pass to check the rows or to find copies hardly counts.
BLOCK_VALUES = 1 << 18  # Converted at a time, which keeps them in the cache.
BYTE_COLUMNS = 2**31 // 255**2  # Up to here, a squared distance of bytes fits an int32.
HEAP_ROWS = 16  # Fewer surplus copies of a row cost less to measure than to set aside.

# A grid for queries is placed by a sample. Headroom spares the rows beyond the sample a search
# without codes. Its radius is at most a factor times the extent that holds a share of the sample,
# so that outliers cannot make it coarse.
GRID_SAMPLE = 32
HEADROOM = 1.4
GRID_FACTORS = {0.95: 4, 0.25: 64}

# A k-d tree always wins on narrow tables. On others it is tried on a few queries, and used if they
# visit a small share of the rows, besides those that any search must rank.
NARROW = 3
NARROW_TREE_ROWS = 64
TREE_ROWS = 2048
TREE_TRIALS = 16
TREE_SHARE = 1 / 12
TREE_ROWS_PER_NEIGHBOR = 24


class _NotFiniteError(Exception):
    """A search that did not check its rows met a distance that is not finite."""


def search_own(
    rows: Rows,
    size: int,
    threads: int,
    search: CodeSearch = search_within,
    rival: int | None = None,
) -> Ranked:
    """Return the `size` nearest other rows of each row.

    Where codes are needed, `search` is given them. Its time is that of `rival` pairs a row.
    """
    if len(rows) <= DIRECT_ROWS:
        answer = Rankings.empty(len(rows), size, own=True)
        neighbors.search_directly(rows, rows, answer)
        return answer[:2]
    if heaps := _first_copies(rows, size + 1):
        # A later copy has the same neighbors as the last one that was kept.
        kept, stand_ins = heaps
        indices, found = search_own(rows[kept], size, threads, search, rival)
        return kept[indices][stand_ins], found[stand_ins]
    if in_tree := _search_tree(rows, rows, size, rival or len(rows), threads):
        return in_tree

    answer, members = Rankings.empty(len(rows), size, own=True), np.arange(len(rows))
    if rows.squares is not None and not rows.squares.all():
        every, members, zeros = members, np.flatnonzero(rows.squares), members[rows.squares == 0]
        search_directly(rows, zeros, every, answer, threads)
        search_directly(rows, members, zeros, answer, threads)
    if len(members):
        search_scales(rows, members, answer, search, threads)
    return answer[:2]


def search_queries(
    table: NDArray[Any],
    asked: NDArray[Any],
    size: int,
    metric: str,
    threads: int,
    names: tuple[str, str],
) -> Ranked:
    """Return the `size` nearest rows of `table` to each of `asked`. Errors use their `names`."""
    if len(asked) < MANY_QUERIES and metric != "cosine":
        # The table is read just once, and is looked into only if something is amiss.
        queries = Rows(as_floats(asked, names[1]), metric)
        if queries.in_range():
            in_place = table.dtype == float_type(table.dtype) and table.flags.c_contiguous
            try:
                return in_pieces(
                    lambda some, among: _search_piece(
                        queries[some], Rows(as_floats(table[among], names[0]), metric), size
                    ),
                    (len(asked), len(table), size),
                    _work(len(asked), *table.shape),
                    threads,
                    1 if in_place else 1 + table.size // BLOCK_VALUES,
                )
            except _NotFiniteError:
                pass

    (rows, queries), unit = as_rows(metric, **dict(zip(names, (table, asked), strict=True)))
    heaps = _first_copies(rows, size) if len(asked) >= MANY_QUERIES else None
    kept = rows[heaps[0]] if heaps else rows
    indices, found = _search_tree(queries, kept, size, len(kept), threads) or in_pieces(
        lambda some, among: _search_piece(queries[some], kept[among], size),
        (len(queries), len(kept), size),
        _work(len(queries), len(kept), kept.width),
        threads,
    )
    return heaps[0][indices] if heaps else indices, found if unit == 1 else found * unit


def nearest_rows(
    table: NDArray[Any], asked: NDArray[Any], size: int, threads: int, names: tuple[str, str]
) -> Ranked:
    """Like `search_queries` under the Euclidean metric, but leave bytes of one type to Numba."""
    if table.dtype.char in "bB" and table.dtype == asked.dtype and table.shape[1] <= BYTE_COLUMNS:
        from fastclust._engine.byte_search import nearest_bytes

        return nearest_bytes(table, asked, size, threads)
    return search_queries(table, asked, size, "euclidean", threads, names)


def search_stored(matrix: NDArray[Any], name: str, size: int, threads: int, *, own: bool) -> Ranked:
    """Return the `size` nearest items in each row of a matrix of distances."""
    answer = Rankings.empty(len(matrix), size, own=own)

    def find(span: tuple[int, int]) -> bool:
        block = np.require(matrix[slice(*span)], np.float64, ["C", "A"])
        return neighbors.search_stored(block, answer, span[0])

    if not all(map_threads(find, spans(len(matrix), 1 + BLOCK_VALUES // matrix.shape[1]), threads)):
        require_distances(matrix.astype(np.float64, copy=False), name)
    return answer[:2]


def _work(queries: int, rows: int, width: int) -> int:
    return (queries + READ_QUERIES) * rows * (width + PAIR_WORK)


def _first_copies(rows: Rows, keep: int) -> tuple[NDArray[np.intp], NDArray[np.intp]] | None:
    """If there are heaps of identical rows, return the first `keep` copies of each row.

    No later copy can be among the nearest, but each would tie with the first and be measured.
    Also return each row's place among those kept, or else that of its last copy there.
    """
    firsts = distances.copies_of_rows(rows)
    if firsts is None or (sizes := np.bincount(firsts)).max() < keep + HEAP_ROWS:
        return None
    order = firsts.argsort(kind="stable")
    last = (sizes.cumsum() - sizes + keep - 1)[firsts[order]]
    stand_ins = np.empty_like(order)
    stand_ins[order] = order[np.minimum(np.arange(len(rows)), last)]
    kept = stand_ins == np.arange(len(rows))
    return np.flatnonzero(kept), (kept.cumsum() - 1)[stand_ins]


def _search_tree(queries: Rows, rows: Rows, size: int, rival: int, threads: int) -> Ranked | None:
    """Search a k-d tree, if that beats screening `rival` rows a query."""
    narrow, count = rows.width <= NARROW, len(queries)
    if min(len(rows), count) < (NARROW_TREE_ROWS if narrow else TREE_ROWS):
        return None
    if rows.metric == "cosine" or rows.width > kdtree.WIDEST:
        return None
    tree = kdtree.KDTree(rows)
    asked = tree if queries is rows else kdtree.KDTree(queries)
    answer = Rankings(np.empty((count, size), np.intp), np.empty((count, size)), queries is rows)
    visited = TREE_ROWS_PER_NEIGHBOR * size
    if not narrow:
        step = count // (TREE_TRIALS * kdtree.GROUP) * kdtree.GROUP
        pairs = tree.search(asked, answer, 0, TREE_TRIALS * step, step)
        if pairs > TREE_TRIALS * kdtree.GROUP * (TREE_SHARE * rival + visited):
            return None
        visited = pairs // (TREE_TRIALS * kdtree.GROUP)
    step = rows_per_item(visited * (rows.width + size))
    pieces = spans(count, step + -step % kdtree.GROUP)
    map_threads(lambda span: tree.search(asked, answer, *span), pieces, threads)
    return answer[:2]


def _search_piece(queries: Rows, rows: Rows, size: int) -> Ranked:
    """Offer every row to every query, on one thread."""
    answer = Rankings.empty(len(queries), size, own=False)
    # Cosine distances have no estimates, which makes a direct search twice as dear.
    least = CODE_QUERIES // 2 if rows.metric == "cosine" else CODE_QUERIES
    few = min(len(queries), len(rows)) < least or 2 * size > len(rows)
    if few or len(queries) * len(rows) * (rows.width + PAIR_WORK) < CODE_WORK:
        finite = neighbors.search_directly(queries, rows, answer)
    else:
        every, grid = np.arange(len(queries)), _sample_grid(queries, rows)
        codes, finite = encode(queries, every, grid, 1), True
        if len(codes) and len(outside := search_rows(codes, rows, answer)):
            if rows.squares is None:  # Rows far off the grid are out of all these queries' reach.
                gaps = distances.extents(rows, outside, grid.center) * (1 - 1e-9) - grid.radius
                reach = answer.distances[codes.sources, -1].max()
                outside = outside[~((reach < gaps) & (gaps < np.inf))]
            finite = neighbors.search_directly(queries, rows, answer, codes.sources, outside)
        if len(codes) < len(queries):
            rest = np.delete(every, codes.sources)
            finite &= neighbors.search_directly(queries, rows, answer, rest)
    if not finite:
        raise _NotFiniteError
    return answer[:2]


def _sample_grid(queries: Rows, rows: Rows) -> Grid:
    center = median_point(rows)
    reaches = distances.sample_extents((queries, rows), GRID_SAMPLE, center)
    if not math.isfinite(sum(reaches)):
        raise _NotFiniteError
    ordered = reaches[min(bisect_right(reaches, 0), len(reaches) - 1) :]
    bounds = [factor * ordered[int(share * len(ordered))] for share, factor in GRID_FACTORS.items()]
    return covering(center, min(HEADROOM * ordered[-1], *bounds))
