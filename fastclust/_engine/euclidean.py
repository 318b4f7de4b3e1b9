"""The exact nearest rows of a table to each query, by Euclidean distance.

A few queries are measured against every row. Many are first compared as integer codes, which a
processor multiplies two to four times as fast as floats. Bytes are their own codes. For other
numbers the codes bound each distance from below, and the pairs that remain are measured in float64,
so odd data can slow the search but cannot change its answer.

`knn` screens floats too, but it encodes the whole table first, in 16 bits, and so repays that only
when most rows are also queries. Here rows are encoded a block at a time as they are read, into
single bytes where those suffice.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fastclust._checks import require_finite
from fastclust._engine import vectors as v
from fastclust._engine.euclidean_loops import (
    INT32_MAX,
    LANES,
    TILE_ROWS,
    Grid,
    Indices,
    Scratch,
    Squares,
    Table,
    scan,
    screen,
)
from fastclust._engine.metrics import float_type
from fastclust.threads import map_threads, spans, thread_count

Found = tuple[Indices, Squares, float]  # The last is NaN if some number was not finite.

MAX_BYTE_COLUMNS = INT32_MAX // 255**2  # Up to here, a squared distance of bytes fits int32.
FEW = 5  # With fewer rows or queries than this, encoding costs more than it saves.
SAMPLE_ROWS = 9  # Of the table, and as many of the queries, to place the grid.
HEADROOM = 3  # In few columns, the rows beyond the sample would be clipped to the same codes.
BLOCK_BYTES = 2**17  # Rows are encoded in blocks that the second-level cache holds,
BLOCK_ROWS = (64, 1024)  # within these bounds.
MANY = 128  # With so many queries it pays to look for repeated rows.

# Codes of one byte serve floats when few neighbours are asked for, distances are not too alike, as
# they are in many columns, and a typical column of close rows differs by this share of the grid.
BYTE_LIMIT = 127
COARSE_NEIGHBORS, COARSE_COLUMNS, COARSE_GAP = 2, range(32, 257), 0.15
COARSE_PAIRS = 2**14  # With fewer, finding that out takes longer than it saves.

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
        kind = np.dtype(np.int16) if in_bytes else float_type(rows.dtype, queries.dtype)
        queries, search = _readable(queries, kind), _scan
    elif in_bytes:
        queries, search = _readable(queries), partial(_screen, None)
    else:
        queries = _readable(queries, float_type(queries.dtype))
        work *= FLOAT_WORK
        search = partial(_screen, _place_grid(rows, queries, n))

    places = _first_copies(rows, n) if asked >= MANY and not in_bytes else None
    kept = rows if places is None else _readable(rows[places])
    if work < THREAD_WORK:
        indices, squares, poison = search(kept, queries, n)
    else:
        indices, squares, poison = _in_pieces(search, kept, queries, n, work, thread_count(n_jobs))
    if math.isnan(poison):
        require_finite(rows, names[0])
        require_finite(queries, names[1])
        largest = max(np.abs(rows).max(), np.abs(queries).max())
        raise ValueError(
            f"{' or '.join(names)} holds {largest:g}, and a squared distance overflows"
        )
    return indices if places is None else places[indices], np.sqrt(squares, squares)


def _readable(table: Table, dtype: np.dtype[Any] | None = None) -> Table:
    """Return `table` as the loops read it; by default as bytes, float32 or float64."""
    if dtype is None and table.dtype.char not in "bB":
        dtype = float_type(table.dtype)
    return v.readable(np.ascontiguousarray(table, dtype))


def _scan(rows: Table, queries: Table, n: int) -> Found:
    indices, squares = np.empty((len(queries), n), np.intp), np.empty((len(queries), n))
    return indices, squares, scan(rows, queries, squares, indices)


def _screen(grid: Grid | None, rows: Table, queries: Table, n: int) -> Found:
    indices, squares = np.empty((len(queries), n), np.intp), np.empty((len(queries), n))
    small = v.MULTIPLIES_BYTES and (grid is None or grid.limit <= BYTE_LIMIT)
    scratch = _allocate(rows, len(queries), np.dtype(np.int8 if small else np.int16))
    return indices, squares, screen(rows, queries, grid, scratch, squares, indices)


def _sample(table: Table, size: int) -> Table:
    return table[:: -(-len(table) // size)]


def _first_copies(rows: Table, n: int) -> Indices | None:
    """If a sample shows repeated rows, return the places of the first `n` copies of each.

    No later copy can be among the nearest, but each would tie with the first and be measured.
    """
    keys = rows.view(f"V{rows[0].nbytes}").ravel()
    sample = _sample(keys, 2 * SAMPLE_ROWS).tolist()
    if len(set(sample)) == len(sample):
        return None
    order = np.argsort(keys, kind="stable")
    late = keys[order[n:]] == keys[order[:-n]]
    return np.sort(np.concatenate([order[:n], order[n:][~late]]))


def _place_grid(rows: Table, queries: Table, n: int) -> Grid:
    """Span most of a sample, so that neither an offset nor an outlier coarsens the codes."""
    columns = rows.shape[1]
    sample = np.concatenate(
        [_sample(rows, SAMPLE_ROWS), _sample(queries, SAMPLE_ROWS)], dtype=float
    )
    center = np.sort(sample, axis=0)[len(sample) // 2]
    limit = math.isqrt((INT32_MAX - 1) // (4 * columns))
    suits_bytes = v.MULTIPLIES_BYTES and n <= COARSE_NEIGHBORS and columns in COARSE_COLUMNS
    with np.errstate(all="ignore"):
        sample -= center
        reach = sorted(np.abs(sample).max(axis=1).tolist())[-2] * (1 + HEADROOM / columns)
        if suits_bytes and len(rows) * len(queries) >= COARSE_PAIRS:
            products = sample @ sample.T
            squares = products.diagonal() + products.diagonal()[:, np.newaxis] - 2 * products
            # Each row's zero comes first, then the closest pairs.
            close = np.sort(squares, axis=None)[2 * len(sample)]
            limit = BYTE_LIMIT if close > columns * np.square(COARSE_GAP * reach) else limit
    return Grid(center, limit / reach if 1e-150 < reach < 1e150 else 1.0, float(limit))


def _allocate(rows: Table, queries: int, code: np.dtype[Any]) -> Scratch:
    per_word = 4 // code.itemsize
    groups, depth = -(-queries // LANES), -(-rows.shape[1] // per_word)
    block = min(max(min(BLOCK_BYTES // (4 * depth), len(rows)), BLOCK_ROWS[0]), BLOCK_ROWS[1])
    block += -block % TILE_ROWS
    words = v.aligned_empty((block, depth + -depth % LANES), np.int32)
    panels = v.aligned_empty((groups, depth, LANES), np.int32)
    # Spare lanes hold anything, and their bound lets nothing through.
    query_norms, bounds = np.full((2, groups, LANES), -INT32_MAX - 1, np.int32)
    norms, scores = np.empty(block, np.int32), v.aligned_empty((block + 1, LANES), np.int32)
    shift = 128 if rows.dtype == np.uint8 else 0
    return Scratch(
        words.view(code),
        words,
        norms,
        panels.view(code),
        panels,
        query_norms,
        bounds,
        scores,
        shift,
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
