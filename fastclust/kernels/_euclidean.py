"""The exact nearest rows of a table to each query, by Euclidean distance.

A few queries are measured against every row. Many are first compared as int16 codes, which a
processor multiplies twice as fast as floats. Bytes are their own codes. For other numbers the
codes bound each distance from below, and the pairs that remain are measured in float64, so odd
data can slow the search but cannot change its answer.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.kernels import _vectors as v
from fastclust.kernels._checks import require_finite
from fastclust.kernels._euclidean_loops import (
    BLOCK_ROWS,
    INT32_MAX,
    LANES,
    Grid,
    Indices,
    Scratch,
    Squares,
    Table,
    scan,
    screen,
)
from fastclust.threads import map_threads, spans, thread_count

MAX_BYTE_COLUMNS = INT32_MAX // 255**2  # Up to here, a squared distance of bytes fits int32.
FEW = 5  # With fewer rows or queries than this, encoding costs more than it saves.
SAMPLE_ROWS = 9  # Of the table, and as many of the queries, to place the grid.
PIECE_QUERIES = 1024
PIECE_NEIGHBORS = 2**19

# Work is counted in products: one a column and PAIR_WORK more, for each pair.
PAIR_WORK = 32
SCREEN_WORK = 2**19  # The least that pays for setting up the codes.
THREAD_WORK = 2**24  # The least that pays for a thread.
PIECE_WORK = 2**33  # The most between two chances for Ctrl-C.


def nearest_rows(
    rows: Table, queries: Table, n: int, names: tuple[str, str], n_jobs: int | None
) -> tuple[Indices, Squares]:
    """Return the indices and distances of the `n` nearest rows to each query, nearest first.

    Both tables have at least one row and one column. Errors call them by their `names`.
    """
    require_finite(queries, names[1])
    (count, columns), asked = rows.shape, len(queries)
    rows = _readable(rows)
    exact_codes = rows.dtype == queries.dtype and rows.itemsize == 1 and columns <= MAX_BYTE_COLUMNS
    queries = _readable(queries, floats=not exact_codes)
    work = count * max(asked, FEW) * (columns + PAIR_WORK)
    screened = min(count, asked) >= FEW and work >= SCREEN_WORK
    grid = None if exact_codes else _place_grid(rows, queries) if screened else True

    def search(piece: tuple[slice, slice]) -> tuple[Indices, Squares]:
        some_queries, some_rows = queries[piece[0]], rows[piece[1]]
        squares = np.full((len(some_queries), n), np.inf)
        indices = np.zeros(squares.shape, np.intp)
        if screened:
            scratch = _allocate(len(some_queries), columns)
            poison = screen(some_rows, some_queries, grid, scratch, squares, indices)
        else:
            poison = scan(some_rows, some_queries, grid, squares, indices)
        if math.isnan(poison):
            require_finite(rows, names[0])
        return indices, squares

    threads = thread_count(n_jobs)
    if work < THREAD_WORK and asked <= PIECE_QUERIES:
        indices, squares = search((slice(None), slice(None)))
    else:
        by_query, by_row = _divide(asked, count, n, work, min(threads, work // THREAD_WORK))
        found = map_threads(search, [(q, r) for q in by_query for r in by_row], threads)
        merged = [_merge(found[a:b], by_row, n) for a, b in spans(len(found), len(by_row))]
        indices, squares = map(np.concatenate, zip(*merged, strict=True))
    if squares.max() == np.inf:
        largest = max(np.abs(rows).max(), np.abs(queries).max())
        raise ValueError(f"{' and '.join(names)} hold {largest:g}, whose square overflows")
    return indices, np.sqrt(squares, out=squares)


def _readable(table: Table, floats: bool = False) -> Table:
    """Return `table` in a type and layout that the loops read: bytes, float32 or float64."""
    dtype = table.dtype
    if floats or dtype.char not in "bB":
        dtype = np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)
    return v.readable(np.ascontiguousarray(table, dtype))


def _place_grid(rows: Table, queries: Table) -> Grid:
    """Span most of a sample, so that neither an offset nor an outlier coarsens the codes."""
    picks = [table[:: -(-len(table) // SAMPLE_ROWS)] for table in (rows, queries)]
    sample = np.concatenate(picks, dtype=np.float64)
    center = np.sort(sample, axis=0)[len(sample) // 2]
    with np.errstate(all="ignore"):
        reach = float(np.sort(np.abs(sample - center).max(axis=1))[-2])
    limit = float(math.isqrt((INT32_MAX - 1) // (4 * rows.shape[1])))
    return Grid(center, limit / reach if 1e-150 < reach < 1e150 else 1.0, limit)


def _allocate(queries: int, columns: int) -> Scratch:
    groups, pairs = -(-queries // LANES), -(-columns // 2)
    codes = v.aligned_empty((BLOCK_ROWS, -(-pairs // LANES) * 2 * LANES), np.int16)
    codes[:, columns:] = 0
    panels = v.aligned_empty((groups, pairs, 2 * LANES), np.int16)
    panels[-1] = 0  # Spare lanes hold the origin, and their bound of zero admits nothing.
    query_norms, bounds = np.zeros((2, groups, LANES), np.int32)
    norms, sums = np.empty(BLOCK_ROWS, np.int32), v.aligned_empty((BLOCK_ROWS, LANES), np.int32)
    return Scratch(
        codes, codes.view(np.int32), norms, panels, panels.view(np.int32), query_norms, bounds, sums
    )


def _divide(
    queries: int, rows: int, n: int, work: int, threads: int
) -> tuple[list[slice], list[slice]]:
    """Cut the queries and the rows, the rows as little as possible: each cut restarts the heaps."""
    threads = max(threads, 1)
    size = min(PIECE_QUERIES, PIECE_NEIGHBORS // n + 1)
    if queries >= rows:
        size = min(size, -(-queries // threads))
    by_query = spans(queries, -(-size // LANES) * LANES)
    cuts = -(-work // (PIECE_WORK * len(by_query)))
    if len(by_query) < threads or cuts > 1:
        cuts = -(-cuts // threads) * threads
    by_row = spans(rows, -(-rows // cuts))
    return [slice(*span) for span in by_query], [slice(*span) for span in by_row]


def _merge(
    found: list[tuple[Indices, Squares]], by_row: list[slice], n: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Keep the `n` nearest from the pieces of the table."""
    if len(found) == 1:
        return found[0]
    indices = np.hstack([piece[0] + rows.start for piece, rows in zip(found, by_row, strict=True)])
    squares = np.hstack([piece[1] for piece in found])
    nearest = np.argsort(squares, axis=1, kind="stable")[:, :n]
    return np.take_along_axis(indices, nearest, 1), np.take_along_axis(squares, nearest, 1)
