"""The exact nearest rows of a table to each query, by Euclidean distance.

A few queries are measured against every row. Many are first compared as int16 codes, which a
processor multiplies twice as fast as floats. Bytes are their own codes. For other numbers the
codes bound each distance from below, and the pairs that remain are measured in float64, so odd
data can slow the search but cannot change its answer.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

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

Found = tuple[Indices, Squares, float]  # The last is NaN if some number was not finite.

MAX_BYTE_COLUMNS = INT32_MAX // 255**2  # Up to here, a squared distance of bytes fits int32.
FEW = 5  # With fewer rows or queries than this, encoding costs more than it saves.
SAMPLE_ROWS = 9  # Of the table, and as many of the queries, to place the grid.
PIECE_QUERIES = 1024
THREAD_QUERIES = 128  # With as many each, threads share out the queries rather than the rows.
PIECE_NEIGHBORS = 2**19

# Work is counted in products: one a column and PAIR_WORK more, for each pair.
PAIR_WORK = 32
FLOAT_WORK = 4  # The factor that allows for floats whose codes rule out little.
SCREEN_WORK = 2**19  # The least that pays for setting up the codes.
THREAD_WORK = 2**25  # The least that pays for a thread.
PIECE_WORK = 2**35  # The most between two chances for Ctrl-C.


def nearest_rows(
    rows: Table, queries: Table, n: int, names: tuple[str, str], n_jobs: int | None
) -> tuple[Indices, Squares]:
    """Return the indices and distances of the `n` nearest rows to each query, nearest first.

    Both tables have at least one row and one column. Errors call them by their `names`.
    """
    (count, columns), asked = rows.shape, len(queries)
    work = count * asked * (columns + PAIR_WORK)
    rows = _readable(rows)
    in_bytes = rows.itemsize == 1 and rows.dtype == queries.dtype and columns <= MAX_BYTE_COLUMNS
    search: Callable[[Table, Table, int], Found]
    if min(count, asked) < FEW or work < SCREEN_WORK:
        work *= FEW
        kind = np.dtype(np.int16) if in_bytes else _float_type(rows.dtype, queries.dtype)
        queries, search = _readable(queries, kind), _scan
    elif in_bytes:
        queries, search = _readable(queries), partial(_screen, None)
    else:
        queries = _readable(queries, _float_type(queries.dtype))
        work *= FLOAT_WORK
        search = partial(_screen, _place_grid(rows, queries))

    if work < THREAD_WORK:
        indices, squares, poison = search(rows, queries, n)
    else:
        indices, squares, poison = _in_pieces(search, rows, queries, n, work, thread_count(n_jobs))
    if math.isnan(poison):
        require_finite(rows, names[0])
        require_finite(queries, names[1])
        largest = max(np.abs(rows).max(), np.abs(queries).max())
        raise ValueError(
            f"{' or '.join(names)} holds {largest:g}, and a squared distance overflows"
        )
    return indices, np.sqrt(squares, squares)


@cache
def _float_type(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    narrow = all(np.can_cast(dtype, np.float32) for dtype in dtypes)
    return np.dtype(np.float32 if narrow else np.float64)


def _readable(table: Table, dtype: np.dtype[Any] | None = None) -> Table:
    """Return `table` as the loops read it; by default as bytes, float32 or float64."""
    if dtype is None and table.dtype.char not in "bB":
        dtype = _float_type(table.dtype)
    return v.readable(np.ascontiguousarray(table, dtype))


def _scan(rows: Table, queries: Table, n: int) -> Found:
    indices, squares = np.empty((len(queries), n), np.intp), np.empty((len(queries), n))
    return indices, squares, scan(rows, queries, squares, indices)


def _screen(grid: Grid | None, rows: Table, queries: Table, n: int) -> Found:
    indices, squares = np.empty((len(queries), n), np.intp), np.empty((len(queries), n))
    return (
        indices,
        squares,
        screen(rows, queries, grid, _allocate(*queries.shape), squares, indices),
    )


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


def _in_pieces(
    search: Callable[[Table, Table, int], Found],
    rows: Table,
    queries: Table,
    n: int,
    work: int,
    threads: int,
) -> Found:
    """Cut the queries and the rows, the rows as little as possible: each cut restarts the heaps."""
    threads = min(threads, work // THREAD_WORK)
    size = min(PIECE_QUERIES, PIECE_NEIGHBORS // n + 1)
    if len(queries) >= min(len(rows), THREAD_QUERIES * threads):
        size = min(size, -(-len(queries) // threads))
    by_query = spans(len(queries), -(-size // LANES) * LANES)
    cuts = -(-work // (PIECE_WORK * len(by_query)))
    while len(by_query) < 4 * threads and len(by_query) * cuts % threads:
        cuts += 1
    by_row = spans(len(rows), -(-len(rows) // cuts))

    pieces = [(rows[a:b], queries[c:d]) for c, d in by_query for a, b in by_row]
    found = map_threads(lambda piece: search(*piece, n), pieces, threads)
    merged = [_merge(found[a:b], by_row, n) for a, b in spans(len(found), len(by_row))]
    indices, squares = map(np.concatenate, zip(*merged, strict=True))
    return indices, squares, sum(piece[2] for piece in found)


def _merge(found: list[Found], by_row: list[tuple[int, int]], n: int) -> tuple[Indices, Squares]:
    """Keep the `n` nearest from the pieces of the table."""
    if len(found) == 1:
        return found[0][:2]
    indices = np.hstack([piece[0] + span[0] for piece, span in zip(found, by_row, strict=True)])
    squares = np.hstack([piece[1] for piece in found])
    nearest = np.argsort(squares, axis=1, kind="stable")[:, :n]
    return np.take_along_axis(indices, nearest, 1), np.take_along_axis(squares, nearest, 1)
