"""The exact nearest rows of a table of bytes to each query of the same type.

Bytes are their own codes, so unlike floats (search.py) they need no grid and no second look.
"""

import numpy as np

from fastclust._engine import vectors as v
from fastclust._engine.byte_loops import INT32_MAX, LANES, TILE_ROWS, Scratch, Table, scan, screen
from fastclust._engine.ranking import Ranked, in_pieces

FEW = 5  # With fewer rows or queries than this, tiles cost more than they save,
TILE_WORK = 2**19  # as they do with less work.
PAIR_WORK = 32  # Work is counted in products: one a column and this many more, for each pair.
BLOCK_BYTES = 2**17  # Rows are encoded in blocks that the second-level cache holds,
BLOCK_ROWS = (64, 1024)  # within these bounds.

_TAILS = np.triu(np.full((LANES, LANES), -1, np.int16))  # Row n keeps the lanes from n on.


def nearest_bytes(rows: Table, queries: Table, n: int, threads: int) -> Ranked:
    """Return the `n` nearest rows to each query. Their squared distances must fit an int32."""
    work = len(rows) * len(queries) * (rows.shape[1] + PAIR_WORK)
    tiled = min(len(rows), len(queries)) >= FEW and work >= TILE_WORK
    tail = _TAILS[-max(rows.shape[1], LANES) % LANES]
    rows = v.readable(np.ascontiguousarray(rows))
    queries = v.readable(np.ascontiguousarray(queries, None if tiled else np.int16))

    def search(some: slice, among: slice) -> Ranked:
        asked, part = queries[some], rows[among]
        indices, squares = np.empty((len(asked), n), np.intp), np.empty((len(asked), n))
        if tiled:
            screen(part, asked, _allocate(part, len(asked)), squares, indices)
        else:
            scan(part, asked, tail, squares, indices)
        return indices, np.sqrt(squares, squares)

    return in_pieces(search, (len(queries), len(rows), n), work if tiled else work * FEW, threads)


def _allocate(rows: Table, queries: int) -> Scratch:
    code = np.dtype(np.int8 if v.MULTIPLIES_BYTES else np.int16)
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
