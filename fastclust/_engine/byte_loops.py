"""The loops that find the nearest rows of a table of bytes to each query, in exact integers.

Each query has a row of `squares` and of `indices`: a heap of its nearest rows so far, with the
farthest on top, which is sorted at the end.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust._engine import vectors as v

Table = NDArray[Any]
Squares = NDArray[np.float64]
Indices = NDArray[np.intp]

LANES = v.REGISTER_BYTES // 2  # Queries in a tile: two registers of int32.
TILE_ROWS = 4
PANEL_WORDS = 128  # So much of a group's codes stays in the first-level cache for a whole block.
PREFETCH_BYTES = 1024  # The processor's own prefetching stops at the end of each page.
FETCHES = -(-4 * LANES // v.CACHE_LINE)  # The lines that a vector of each of four rows adds up to.
INT32_MAX = 2**31 - 1
TOP_BITS = 0x80808080  # Flipping them adds 128 to four signed bytes.

Sums = v.Vector(types.int32, LANES)
Shorts = v.Vector(types.int16, 2 * LANES)


class Scratch(NamedTuple):
    """Working memory of `screen`. A code is an int16 or a byte, and a word four bytes of codes.

    Attributes
    ----------
    codes, words, norms
        A block of rows as codes, the same memory as words, and their squared lengths.
    panels, panel_words, query_norms
        Likewise for the queries, with words laid out as (group of queries, word, query).
    bounds
        For each query, the squared distance from which a row is of no interest.
    scores
        The dot products, and then the squared distances, of a block and a group of queries.
        One more row holds the place of each query's least.
    shift
        What to take from a byte to make it signed.
    """

    codes: Table
    words: NDArray[np.int32]
    norms: NDArray[np.int32]
    panels: Table
    panel_words: NDArray[np.int32]
    query_norms: NDArray[np.int32]
    bounds: NDArray[np.int32]
    scores: NDArray[np.int32]
    shift: int


@v.inner
def _sift(
    squares: Squares, indices: Indices, query: int, size: int, square: float, row: int
) -> None:
    """Put a row in place of the top of a heap of `size`."""
    at, child = 0, 1
    while child < size:
        if child + 1 < size:
            left, right = squares[query, child], squares[query, child + 1]
            later = indices[query, child + 1] > indices[query, child]
            child += (right > left) | ((right == left) & later)
        if squares[query, child] < square or (
            squares[query, child] == square and indices[query, child] < row
        ):
            break
        squares[query, at], indices[query, at] = squares[query, child], indices[query, child]
        at, child = child, 2 * child + 1
    squares[query, at], indices[query, at] = square, row


@v.inner
def _clear(squares: Squares, indices: Indices) -> None:
    for query in range(len(squares)):
        for place in range(squares.shape[1]):
            squares[query, place], indices[query, place] = np.inf, 0


@v.inner
def _offer(squares: Squares, indices: Indices, query: int, square: float, row: int) -> None:
    if square < squares[query, 0] or (square == squares[query, 0] and row < indices[query, 0]):
        _sift(squares, indices, query, squares.shape[1], square, row)


@v.inner
def _sort(squares: Squares, indices: Indices) -> None:
    for query in range(len(squares)):
        for last in range(squares.shape[1] - 1, 0, -1):
            square, row = squares[query, last], indices[query, last]
            squares[query, last], indices[query, last] = squares[query, 0], indices[query, 0]
            _sift(squares, indices, query, last, square, row)


@v.inner
def _gaps(rows: Table, row: int, column: int, available: int, query: Any, kept: Any) -> Any:
    """Square a row's differences from one vector of a query, in the lanes that are `kept`."""
    gaps = (v.load_up_to(query, rows, (row, column), available) - query) & kept
    return v.dot(gaps, gaps)


@v.loop
def scan(rows: Table, queries: Table, tail: Table, squares: Squares, indices: Indices) -> None:
    """Measure every pair, with the queries in int16.

    The last vector of a row overlaps the one before it, and `tail` marks the lanes that are new.
    The quarters of the table are read side by side, which memory delivers faster than one stream.
    """
    _clear(squares, indices)
    step, last, width = (len(rows) + 3) // 4, len(rows) - 1, rows.shape[1]
    final, new = max(width - LANES, 0), v.load(tail, tail, 0)
    for a in range(step):
        b, c, d = min(a + step, last), min(a + 2 * step, last), min(a + 3 * step, last)
        for query in range(len(queries)):
            part = v.load_up_to(queries, queries, (query, final), width)
            sums_a = _gaps(rows, a, final, width, part, new)
            sums_b = _gaps(rows, b, final, width, part, new)
            sums_c = _gaps(rows, c, final, width, part, new)
            sums_d = _gaps(rows, d, final, width, part, new)
            for vector in range((width - 1) // LANES):
                column = vector * LANES
                for turn in range(vector * FETCHES, (vector + 1) * FETCHES):
                    v.prefetch(Sums, rows, (a + (turn & 3) * step, column + PREFETCH_BYTES))
                part = v.load(queries, queries, (query, column))
                sums_a += _gaps(rows, a, column, LANES, part, -1)
                sums_b += _gaps(rows, b, column, LANES, part, -1)
                sums_c += _gaps(rows, c, column, LANES, part, -1)
                sums_d += _gaps(rows, d, column, LANES, part, -1)
            totals = v.totals(sums_a, sums_b, sums_c, sums_d)
            hits = v.bits(totals < min(squares[query, 0] + 1, INT32_MAX))
            while hits:
                lane, hits = v.lowest(Sums, hits), hits & (hits - 1)
                if a + lane * step <= last:
                    _offer(squares, indices, query, float(v.lane(totals, lane)), a + lane * step)
    _sort(squares, indices)


@v.inner
def _encode(rows: Table, start: int, count: int, codes: Table, shift: int) -> None:
    """Fill `codes` from `count` rows: a code is a byte less `shift`."""
    columns = rows.shape[1]
    for row in range(count):
        for column in range(0, columns, 2 * LANES):
            v.prefetch(Sums, rows, (start + row, column + PREFETCH_BYTES))
            code = v.load_up_to(Shorts, rows, (start + row, column), columns - column)
            v.store(code - shift, codes, (row, column))


@v.inner
def _norm(codes: Table, row: int, length: int, offset: int) -> int:
    """Add up ``code * (code + offset)`` over a row."""
    sums = v.fill(Sums, 0)
    for column in range(0, length, 2 * LANES):
        code = v.load_up_to(Shorts, codes, (row, column), length - column)
        sums += v.dot(code, code + offset)
    return v.total(sums)


@v.inner
def _multiply(words: Table, count: int, panels: Table, group: int, sums: Table) -> None:
    """Fill `sums` with the dot products of `count` rows and a group of queries.

    The sums of four rows stay in registers. Unsigned indices spare Numba's test for negative ones.
    """
    depth = panels.shape[1]
    for start in range(0, depth, PANEL_WORDS):
        for row in range(0, count, TILE_ROWS):
            a = b = c = d = v.fill(Sums, 0)
            if start:
                a, b = v.load(Sums, sums, (row, 0)), v.load(Sums, sums, (row + 1, 0))
                c, d = v.load(Sums, sums, (row + 2, 0)), v.load(Sums, sums, (row + 3, 0))
            for word in range(start, min(start + PANEL_WORDS, depth)):
                asked, at = (group, word, 0), np.uintp(word)
                a = v.add_products(a, panels, asked, words[np.uintp(row), at])
                b = v.add_products(b, panels, asked, words[np.uintp(row + 1), at])
                c = v.add_products(c, panels, asked, words[np.uintp(row + 2), at])
                d = v.add_products(d, panels, asked, words[np.uintp(row + 3), at])
            v.store(a, sums, (row, 0))
            v.store(b, sums, (row + 1, 0))
            v.store(c, sums, (row + 2, 0))
            v.store(d, sums, (row + 3, 0))


@v.inner
def _score(scores: Table, count: int, norms: Table, query_norms: Any) -> tuple[Any, Any]:
    """Turn dot products into squared distances. Return each query's least, and its first row."""
    least, places = v.fill(Sums, INT32_MAX), v.fill(Sums, 0)
    for row in range(count):
        score = query_norms + norms[row] - (v.load(Sums, scores, (row, 0)) << 1)
        v.store(score, scores, (row, 0))
        places, least = v.replace(places, score < least, row), v.minimum(least, score)
    return least, places


@v.loop
def screen(
    rows: Table, queries: Table, scratch: Scratch, squares: Squares, indices: Indices
) -> None:
    """Measure every pair in tiles of dot products.

    Each query's best row of a block goes first, since its bound spares most of the others.
    """
    codes, words, norms, panels, panel_words, query_norms, bounds, scores, shift = scratch
    _clear(squares, indices)
    length, block = panels.shape[1] * 4 // v.item_size(codes), len(codes)
    # Bytes are multiplied as unsigned by signed. So queries gain 128, which rows' norms undo.
    in_bytes = v.item_size(codes) == 1
    for group in range(len(panels)):
        count = min(LANES, len(queries) - group * LANES)
        _encode(queries, group * LANES, count, codes, shift)
        for lane in range(count):
            query_norms[group, lane], bounds[group, lane] = _norm(codes, lane, length, 0), INT32_MAX
            for word in range(panels.shape[1]):
                panel_words[group, word, lane] = words[lane, word] ^ TOP_BITS * in_bytes

    for start in range(0, len(rows), block):
        count = min(block, len(rows) - start)
        _encode(rows, start, count, codes, shift)
        for row in range(count):
            norms[row] = _norm(codes, row, length, 256 * in_bytes)
        for group in range(len(panels)):
            _multiply(words, count, panels, group, scores)
            least, places = _score(scores, count, norms, v.load(Sums, query_norms, (group, 0)))
            v.store(places, scores, (block, 0))
            turn, hits = -1, v.bits(least < v.load(Sums, bounds, (group, 0)))
            while hits:
                lane = v.lowest(Sums, hits)
                query, row = group * LANES + lane, scores[block, lane] if turn < 0 else turn
                square = float(scores[row, lane])
                scores[row, lane] = INT32_MAX
                _offer(squares, indices, query, square, start + row)
                bounds[group, lane] = min(INT32_MAX, squares[query, 0])

                hits &= hits - 1
                limits = v.load(Sums, bounds, (group, 0))
                while not hits and turn + 1 < count and v.bits(least < limits):
                    turn += 1
                    hits = v.bits(v.load(Sums, scores, (turn, 0)) < limits)
    _sort(squares, indices)
