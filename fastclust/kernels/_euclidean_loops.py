"""The loops that find the nearest rows of a table to each query.

Each query has a row of `squares` and of `indices`: a heap of its nearest rows so far, with the
farthest on top, which is sorted at the end. Both loops return NaN if they met a number that is not
finite, which spares the caller a pass over the table.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust.kernels import _vectors as v

Table = NDArray[Any]
Squares = NDArray[np.float64]
Indices = NDArray[np.intp]

LANES = v.REGISTER_BYTES // 2  # Queries in a tile: two registers of int32.
DOUBLES = LANES // 2
TILE_ROWS = 4
BLOCK_ROWS = 64  # Rows that are encoded together.
PANEL_PAIRS = 128  # Pairs of columns whose codes stay in the first-level cache for a whole block.
PREFETCH_BYTES = 4096  # A page: the processor's own prefetching stops at the end of each.
INT32_MAX = 2**31 - 1
FLOAT32_EPSILON, FLOAT32_TINY = 2.0**-23, 2.0**-100

Sums = v.Vector(types.int32, LANES)
Pairs = v.Vector(types.int16, 2 * LANES)
Doubles = v.Vector(types.float64, DOUBLES)


class Grid(NamedTuple):
    """Codes are ``(value - center) * scale``, clipped to ``±limit`` and truncated.

    Clipping takes no two points farther apart, and truncating does so by less than one a column.
    """

    center: NDArray[np.float64]
    scale: float
    limit: float


class Scratch(NamedTuple):
    """Working memory of `screen`.

    Attributes
    ----------
    codes, pairs, norms
        A block of rows as int16, the same memory as int32, and their squared lengths.
    panels, panel_pairs, query_norms
        Likewise for the queries, with pairs laid out as (group of queries, pair, query).
    bounds
        For each query, the squared distance between codes from which a row is of no interest.
    sums
        The dot products of a block of rows with a group of queries.
    """

    codes: NDArray[np.int16]
    pairs: NDArray[np.int32]
    norms: NDArray[np.int32]
    panels: NDArray[np.int16]
    panel_pairs: NDArray[np.int32]
    query_norms: NDArray[np.int32]
    bounds: NDArray[np.int32]
    sums: NDArray[np.int32]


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
def _gaps(
    kind: Any, rows: Table, row: int, queries: Table, query: int, column: int, left: int
) -> Any:
    """Square the differences in one vector of `kind`, of which `left` columns or more exist."""
    gaps = v.load_up_to(kind, rows, (row, column), left)
    gaps = gaps - v.load_up_to(kind, queries, (query, column), left)
    return v.dot(gaps, gaps)


@v.inner
def _estimates(rows: Table, a: int, b: int, queries: Table, query: int) -> tuple[Any, Any]:
    """Return the squared distances of two rows from a query, in the type of `queries`."""
    zero, width = v.fill(queries, 0), v.REGISTER_BYTES // v.item_size(queries)
    left = rows.shape[1] % width
    whole, ahead = rows.shape[1] - left, PREFETCH_BYTES // v.item_size(rows)
    sums_a = sums_b = v.dot(zero, zero)
    for step in range(whole // width):
        column = step * width
        v.prefetch(zero, rows, (a, column + ahead))
        v.prefetch(zero, rows, (b, column + ahead))
        sums_a += _gaps(zero, rows, a, queries, query, column, width)
        sums_b += _gaps(zero, rows, b, queries, query, column, width)
    if left:
        sums_a += _gaps(zero, rows, a, queries, query, whole, left)
        sums_b += _gaps(zero, rows, b, queries, query, whole, left)
    return v.total(sums_a), v.total(sums_b)


@v.inner
def _square(rows: Table, row: int, queries: Table, query: int) -> float:
    """Return a squared distance in float64."""
    sums = v.fill(Doubles, 0)
    for column in range(0, rows.shape[1], DOUBLES):
        sums += _gaps(sums, rows, row, queries, query, column, rows.shape[1] - column)
    return v.total(sums)


@v.loop
def scan(rows: Table, queries: Table, squares: Squares, indices: Indices) -> float:
    """Estimate every pair in the type of `queries`, and measure those that may be near enough.

    The two halves of the table are read side by side, which memory delivers faster than one stream.
    """
    _clear(squares, indices)
    poison, half = 0.0, (len(rows) + 1) // 2
    # The most by which float32 can overestimate a sum of so many squares.
    margin = 1 + (rows.shape[1] + 8) * FLOAT32_EPSILON
    for first in range(half):
        second = min(first + half, len(rows) - 1)
        for query in range(len(queries)):
            a, b = _estimates(rows, first, second, queries, query)
            cutoff = squares[query, 0] * margin + FLOAT32_TINY
            if (a > cutoff) & (b > cutoff) & (a + b < np.inf):
                continue
            for row in range(first, len(rows), half):
                square = _square(rows, row, queries, query)
                poison += 0 * square
                _offer(squares, indices, query, square, row)
    _sort(squares, indices)
    return poison


@v.inner
def _encode(rows: Table, start: int, count: int, grid: Any, codes: Any, norms: Any) -> float:
    """Fill `codes` and `norms` from `count` rows."""
    columns, poison = rows.shape[1], v.fill(Doubles, 0)
    for row in range(count):
        if grid is None:
            for column in range(0, columns, 2 * LANES):
                code = v.load_up_to(Pairs, rows, (start + row, column), columns - column)
                v.store(code, codes, (row, column))
        else:
            for column in range(0, columns, DOUBLES):
                values = v.load_up_to(Doubles, rows, (start + row, column), columns - column)
                values = values - v.load_up_to(Doubles, grid.center, column, columns - column)
                values = values * grid.scale
                poison += values * 0
                v.store(v.maximum(v.minimum(values, grid.limit), -grid.limit), codes, (row, column))
        sums = v.fill(Sums, 0)
        for column in range(0, codes.shape[1], 2 * LANES):
            code = v.load(Pairs, codes, (row, column))
            sums += v.dot(code, code)
        norms[row] = v.total(sums)
    return v.total(poison)


@v.inner
def _multiply(pairs: Any, count: int, panels: Any, group: int, sums: Any) -> None:
    """Fill `sums` with the dot products of `count` rows and a group of queries.

    The sums of four rows stay in registers. Unsigned indices spare Numba's test for negative ones.
    """
    depth = panels.shape[1]
    for row in range(BLOCK_ROWS):
        v.store(v.fill(Sums, 0), sums, (row, 0))
    for start in range(0, depth, PANEL_PAIRS):
        for row in range(0, count, TILE_ROWS):
            a, b = v.load(Sums, sums, (row, 0)), v.load(Sums, sums, (row + 1, 0))
            c, d = v.load(Sums, sums, (row + 2, 0)), v.load(Sums, sums, (row + 3, 0))
            for pair in range(start, min(start + PANEL_PAIRS, depth)):
                asked, at = v.load(Pairs, panels, (group, pair, 0)), np.uintp(pair)
                a += v.dot(asked, pairs[np.uintp(row), at])
                b += v.dot(asked, pairs[np.uintp(row + 1), at])
                c += v.dot(asked, pairs[np.uintp(row + 2), at])
                d += v.dot(asked, pairs[np.uintp(row + 3), at])
            v.store(a, sums, (row, 0))
            v.store(b, sums, (row + 1, 0))
            v.store(c, sums, (row + 2, 0))
            v.store(d, sums, (row + 3, 0))


@v.loop
def screen(
    rows: Table, queries: Table, grid: Any, scratch: Scratch, squares: Squares, indices: Indices
) -> float:
    """Compare every pair as int16 codes, and measure those that the codes cannot rule out.

    Without a grid the codes are the bytes themselves, and their distances are exact.
    """
    codes, pairs, norms, panels, panel_pairs, query_norms, bounds, sums = scratch
    _clear(squares, indices)
    poison, slack = 0.0, math.sqrt(rows.shape[1])
    for group in range(len(panels)):
        count = min(LANES, len(queries) - group * LANES)
        poison += _encode(queries, group * LANES, count, grid, codes, norms)
        for lane in range(count):
            query_norms[group, lane], bounds[group, lane] = norms[lane], INT32_MAX
            for pair in range(panels.shape[1]):
                panel_pairs[group, pair, lane] = pairs[lane, pair]

    for start in range(0, len(rows), BLOCK_ROWS):
        count = min(BLOCK_ROWS, len(rows) - start)
        poison += _encode(rows, start, count, grid, codes, norms)
        for group in range(len(panels)):
            _multiply(pairs, count, panels, group, sums)
            for row in range(count):
                scores = v.load(Sums, query_norms, (group, 0)) + norms[row]
                scores = scores - (v.load(Sums, sums, (row, 0)) << 1)
                hits = v.bits(scores < v.load(Sums, bounds, (group, 0)))
                v.store(scores, sums, (row, 0))
                while hits:
                    lane = v.lowest(Sums, hits)
                    hits &= hits - 1
                    query = group * LANES + lane
                    if grid is None:
                        square = float(sums[row, lane])
                    else:
                        square = _square(rows, start + row, queries, query)
                        poison += 0 * square
                    if square < squares[query, 0]:
                        _sift(squares, indices, query, squares.shape[1], square, start + row)
                        bound = squares[query, 0]
                        if grid is not None and bound > 0:
                            bound = (math.sqrt(bound) * grid.scale + slack) ** 2 + 2
                        bounds[group, lane] = min(INT32_MAX, bound)
    _sort(squares, indices)
    return poison
