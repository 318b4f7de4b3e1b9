"""Nearest rows of packed bits, by adding up rows of a table.

For a block of rows of one set, the table holds each row's distance from each of the 16 values of
each nibble. The distances of the whole block from a row of the other set are then the sum of one
table row a nibble. That takes about a quarter of the instructions of a population count on AVX2,
which has none for vectors, and is the same loop on every processor.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust._engine import vectors as v
from fastclust.threads import map_threads, spans

Bits = NDArray[np.uint8]
Nearest = tuple[NDArray[np.intp], NDArray[np.float64]]

LANES = v.REGISTER_BYTES
BLOCK = 2 * LANES  # The front half of a block is in the table's low nibbles, the back in its high.
BYTE_ROWS = 32  # Table rows for each byte: 16 for its low nibble, then 16 for its high one.
BYTE_SIZE = BYTE_ROWS * LANES
UNIT = 8  # Offsets into the table are in this many bytes, which an x86 address scales by for free.
CHUNK = 16  # Bytes whose distances are added with no care for overflow. Rows are padded to it.
FAR = 255  # Distances are bytes, and stop here.
RUN = 256  # Rows whose places fit a byte.

FEW_ROWS = 24  # With fewer in either set, a table costs more than it saves.
MAX_TABLE_WIDTH = 64  # Wider rows are seldom within FAR of each other.
# Work is counted in pairs of bytes.
TABLE_WORK = 2**19  # The least that pays for a table.
THREAD_WORK = 2**25  # The least that pays for a thread.
PIECE_WORK = 2**32  # The most between two chances for Ctrl-C.

Bytes = v.Vector(types.uint8, LANES)
Integers = v.Vector(types.int32, LANES)
Words = v.Vector(types.int64, 4)


class Matches(NamedTuple):
    """For each row of the first set, its nearest row in the second; ties go to the lower index.

    Attributes
    ----------
    distance, runner_up
        In bits, to the nearest row and to the next nearest. 255 stands for 255 or more, or none.
    mutual
        Whether no row of the first set is closer to `nearest`. Of equals that share their
        `nearest`, only the first is mutual.
    """

    nearest: NDArray[np.int32]
    distance: NDArray[np.uint8]
    runner_up: NDArray[np.uint8]
    mutual: NDArray[np.bool_]


def match_bits(first: Bits, second: Bits) -> Matches:
    """Match two sets of packed bits of one width, on one thread and with no checks."""
    count, others = len(first), len(second)
    nearest = np.zeros(count + BLOCK, np.int32)
    distances = np.full((2, count + BLOCK), FAR, np.uint8)
    mutual = np.zeros(count, np.bool_)
    if count and others:
        second = _padded(second, CHUNK, np.uint8)
        scratch = v.aligned_empty((others + BYTE_ROWS * second.shape[1], LANES), np.uint8)
        closest, table = scratch[:others], scratch[others:].ravel()
        offsets = np.empty((2, second.size), np.uint8)
        words = _padded(first, CHUNK, np.int32)
        _match(words, second.ravel(), offsets, table, closest, nearest, distances, mutual)
    return Matches(nearest[:count], distances[0, :count], distances[1, :count], mutual)


def nearest_bits(first: Bits, second: Bits, threads: int) -> Nearest:
    """Return the nearest row of `second` to each row of `first`, and its distance, however far."""
    work = len(first) * second.size
    many = work >= TABLE_WORK and min(len(first), len(second)) >= FEW_ROWS
    search = _by_table if many and first.shape[1] <= MAX_TABLE_WIDTH else _by_counting
    pieces = max(min(threads, work // THREAD_WORK), -(-work // PIECE_WORK))
    if pieces == 1:
        return search(first, second)
    parts = [first[a:b] for a, b in spans(len(first), -(-len(first) // (pieces * BLOCK)) * BLOCK)]
    found = map_threads(lambda part: search(part, second), parts, threads)
    nearest, distance = map(np.concatenate, zip(*found, strict=True))
    return nearest, distance


def _by_table(first: Bits, second: Bits) -> Nearest:
    matches = match_bits(first, second)
    nearest, distance = matches.nearest.astype(np.intp), matches.distance.astype(np.float64)
    if (far := np.flatnonzero(matches.distance == FAR)).size:
        nearest[far], distance[far] = _by_counting(first[far], second)
    return nearest, distance


def _by_counting(first: Bits, second: Bits) -> Nearest:
    nearest, distance = np.empty(len(first), np.intp), np.empty(len(first))
    width = 8 * Words.count
    _count(_padded(first, width, np.int64), _padded(second, width, np.int64), nearest, distance)
    return nearest, distance


def _padded(rows: Bits, multiple: int, dtype: type) -> NDArray[Any]:
    """Return the rows, filled with zeros to a `multiple` of bytes, as words of `dtype`."""
    if spare := -rows.shape[1] % multiple:
        rows = np.hstack([rows, np.zeros((len(rows), spare), np.uint8)])
    return v.readable(np.ascontiguousarray(rows).view(dtype))


@v.loop
def _count(
    first: NDArray[np.int64],
    second: NDArray[np.int64],
    nearest: NDArray[np.intp],
    distance: NDArray[np.float64],
) -> None:
    """Count the differing bits of every pair, four pairs at a time."""
    last = len(second) - 1
    for row in range(len(first)):
        best, place = 64 * first.shape[1] + 1, 0
        for other in range(0, len(second), 4):
            a = b = c = d = v.fill(Words, 0)
            for word in range(0, first.shape[1], 4):
                own = v.load(Words, first, (row, word))
                a += v.count_ones(own ^ v.load(Words, second, (other, word)))
                b += v.count_ones(own ^ v.load(Words, second, (min(other + 1, last), word)))
                c += v.count_ones(own ^ v.load(Words, second, (min(other + 2, last), word)))
                d += v.count_ones(own ^ v.load(Words, second, (min(other + 3, last), word)))
            counts = v.totals(a, b, c, d)
            if v.bits(counts < best):
                for lane in range(4):
                    if v.lane(counts, lane) < best:
                        best, place = v.lane(counts, lane), other + lane
        nearest[row], distance[row] = place, best


@v.inner
def _tabulate(rows: NDArray[np.int32], start: int, table: Bits, words: NDArray[np.int32]) -> None:
    """Fill the table for the block from `start`. The last row stands in for those past the end."""
    for column in range(rows.shape[1]):
        for lane in range(BLOCK):
            words[lane] = rows[np.uintp(min(start + lane, len(rows) - 1)), column]
        front, back = v.load(Integers, words, 0), v.load(Integers, words, LANES)
        for nibble in range(8 * column, 8 * column + 8):
            both = (v.convert(Bytes, front) & 15) + (v.convert(Bytes, back) << 4)
            front, back = front >> 4, back >> 4
            for high in range(4):
                upper = _two_bits(both >> 2, high)
                for low in range(4):
                    at = (16 * nibble + 4 * high + low) * LANES
                    v.store(upper + _two_bits(both, low), table, at)


@v.inner
def _two_bits(nibbles: Any, value: int) -> Any:
    """Count, in each nibble, the two lowest bits that differ from those of `value`."""
    differing = nibbles ^ value * 0x11
    return (differing & 0x11) + ((differing >> 1) & 0x11)


@v.inner
def _entry(table: Bits, offsets: Bits, start: int, nibble: int) -> Any:
    offset = offsets[np.uintp(nibble & 1), np.uintp(start + (nibble >> 1))]
    return v.load(Bytes, table, (nibble >> 1) * BYTE_SIZE + UNIT * offset)


@v.inner
def _distances(table: Bits, offsets: Bits, row: int, width: int) -> tuple[Any, Any]:
    """Return the distances of the front and the back half of the block from one row."""
    front = back = v.fill(Bytes, 0)
    for chunk in range(0, width, CHUNK):
        part, start = table[chunk * BYTE_SIZE :], row * width + chunk
        # An entry is at most 4, so three fit a nibble. After that the low nibbles spill into the
        # high ones, whose own sum is kept apart to undo it.
        mixed = _entry(part, offsets, start, 0) + _entry(part, offsets, start, 1)
        high = mixed >> 4
        for triple in range(2 * CHUNK // 3):
            both = v.fill(Bytes, 0)
            for step in range(3):
                both += _entry(part, offsets, start, 2 + 3 * triple + step)
            mixed, high = mixed + both, high + (both >> 4)
        front, back = v.add_saturating(front, mixed - (high << 4)), v.add_saturating(back, high)
    return front, back


@v.loop
def _match(
    first: NDArray[np.int32],
    second: Bits,
    offsets: Bits,
    table: Bits,
    closest: Bits,
    nearest: NDArray[np.int32],
    distances: Bits,
    mutual: NDArray[np.bool_],
) -> None:
    """Fill `nearest`, `distances` (nearest and next nearest) and `mutual`.

    `closest` gathers, for each row of the flattened `second`, its least distance in each lane.
    """
    count, width, others = len(first), 4 * first.shape[1], len(closest)
    for byte in range(len(second)):
        offsets[0, byte] = (second[byte] & 15) * (LANES // UNIT)
        offsets[1, byte] = (16 + (second[byte] >> 4)) * (LANES // UNIT)
    for row in range(others):
        v.store(v.fill(Bytes, FAR), closest, (row, 0))

    for start in range(0, count, BLOCK):
        _tabulate(first, start, table, nearest[start:])  # Borrowed, then cleared.
        for at in (start, start + LANES):
            v.store(v.fill(Integers, 0), nearest, at)
        best_front = best_back = next_front = next_back = v.fill(Bytes, FAR)
        for run in range(0, others, RUN):
            before_front, before_back = best_front, best_back
            place_front = place_back = v.fill(Bytes, 0)
            for row in range(run, min(run + RUN, others)):
                front, back = _distances(table, offsets, row, width)
                place_front = v.replace(place_front, front < best_front, row)
                place_back = v.replace(place_back, back < best_back, row)
                next_front = v.minimum(next_front, v.maximum(best_front, front))
                next_back = v.minimum(next_back, v.maximum(best_back, back))
                best_front, best_back = v.minimum(best_front, front), v.minimum(best_back, back)
                so_far = v.load(Bytes, closest, (row, 0))
                v.store(v.minimum(so_far, v.minimum(front, back)), closest, (row, 0))
            _note(nearest, start, best_front < before_front, run, place_front)
            _note(nearest, start + LANES, best_back < before_back, run, place_back)
        v.store(best_front, distances, (0, start))
        v.store(best_back, distances, (0, start + LANES))
        v.store(next_front, distances, (1, start))
        v.store(next_back, distances, (1, start + LANES))

    taken = offsets[0]  # The offsets are spent, and none is FAR.
    for row in range(count):
        other = nearest[row]
        least = v.least(v.load(Bytes, closest, (other, 0)))
        mutual[row] = (distances[0, row] == least) & (taken[other] != FAR)
        taken[other] |= FAR * mutual[row]


@v.inner
def _note(nearest: NDArray[np.int32], start: int, improved: Any, run: int, places: Any) -> None:
    rows = v.convert(Integers, places) + run
    v.store(v.replace(v.load(Integers, nearest, start), improved, rows), nearest, start)
