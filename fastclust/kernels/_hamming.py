"""Nearest rows of packed bits, by adding up rows of a table.

For a block of rows of one set, the table holds each row's distance from each of the 16 values of
each nibble. The distances of the whole block from a row of the other set are then one table row
a nibble, added up. This needs no population count, which AVX2 lacks, and since one byte of the
table serves two rows it is also faster than the population count of AVX-512.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust.kernels import _vectors as v
from fastclust.threads import map_threads, spans, thread_count

Bits = NDArray[np.uint8]

LANES = v.REGISTER_BYTES
BLOCK = 2 * LANES  # The front half of a block is in the table's low nibbles, the back in its high.
FAR = 255  # Distances are bytes, and stop here.
RUN = 256  # Rows whose places fit a byte.
BYTE_ROWS = 32  # Table rows for each byte: 16 for its low nibble, then 16 for its high one.
BYTE_SIZE = BYTE_ROWS * LANES
STEP = LANES // 8  # Offsets into the table count 8 bytes, the most that an x86 address scales by.

FEW_ROWS = 16  # With fewer in either set, a table costs more than it saves.
MAX_TABLE_WIDTH = 64  # Wider rows are seldom within FAR of each other.
# Work is counted in pairs of bytes.
TABLE_WORK = 2**18  # The least that pays for a table.
THREAD_WORK = 2**24  # The least that pays for a thread.
PIECE_WORK = 2**31  # The most between two chances for Ctrl-C.

Bytes = v.Vector(types.uint8, LANES)
Words = v.Vector(types.int64, 4)
Places = v.Vector(types.int32, LANES)


class Matches(NamedTuple):
    """For each row of the first set, its nearest row in the second; ties go to the lower index.

    Attributes
    ----------
    distance, runner_up
        In bits, to the nearest row and to the next nearest. 255 stands for 255 or more, or none.
    mutual
        Whether no row of the first set is closer to `nearest`. Of equals, only the first counts.
    """

    nearest: NDArray[np.int32]
    distance: NDArray[np.uint8]
    runner_up: NDArray[np.uint8]
    mutual: NDArray[np.bool_]


def match_bits(first: Bits, second: Bits) -> Matches:
    """Match two C-contiguous sets of packed bits of one width, on one thread and with no checks."""
    count, width = first.shape
    nearest = np.zeros(count + BLOCK, np.int32)
    distances = np.full((2, count + BLOCK), FAR, np.uint8)
    mutual = np.zeros(count, np.bool_)
    if count and len(second):
        offsets = np.empty((2, second.size), np.uint8)
        scratch = v.aligned_empty((BYTE_ROWS * width + len(second), LANES), np.uint8)
        table, closest = scratch[: -len(second)].ravel(), scratch[-len(second) :]
        closest.fill(FAR)
        flat = v.frozen(second).ravel()
        _match(v.frozen(first), flat, offsets, table, closest, nearest, distances, mutual)
    return Matches(nearest[:count], distances[0, :count], distances[1, :count], mutual)


def nearest_bits(
    first: Bits, second: Bits, n_jobs: int | None
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the nearest row of `second` to each row of `first`, and its distance, however far."""
    first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
    work, threads = len(first) * second.size, thread_count(n_jobs)
    if (
        work < TABLE_WORK
        or min(len(first), len(second)) < FEW_ROWS
        or first.shape[1] > MAX_TABLE_WIDTH
    ):
        search = _nearest_by_counting
    else:
        search = _nearest_by_table
    pieces = max(min(threads, work // THREAD_WORK), -(-work // PIECE_WORK))
    if pieces == 1:
        return search(first, second)
    size = -(-len(first) // (pieces * BLOCK)) * BLOCK
    found = map_threads(
        lambda span: search(first[slice(*span)], second), spans(len(first), size), threads
    )
    nearest, distance = map(np.concatenate, zip(*found, strict=True))
    return nearest, distance


def _nearest_by_table(first: Bits, second: Bits) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    matches = match_bits(first, second)
    nearest, distance = matches.nearest.astype(np.intp), matches.distance.astype(np.float64)
    if (far := np.flatnonzero(matches.distance == FAR)).size:
        nearest[far], distance[far] = _nearest_by_counting(first[far], second)
    return nearest, distance


def _nearest_by_counting(first: Bits, second: Bits) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    nearest, distance = np.empty(len(first), np.intp), np.empty(len(first))
    _count(_words(first), _words(second), nearest, distance)
    return nearest, distance


def _words(rows: Bits) -> NDArray[np.int64]:
    if spare := -rows.shape[1] % 32:
        rows = np.hstack([rows, np.zeros((len(rows), spare), np.uint8)])
    words = rows.view(np.int64)
    return v.frozen(words if words.flags.aligned else words.copy())


@v.loop
def _count(
    first: NDArray[np.int64],
    second: NDArray[np.int64],
    nearest: NDArray[np.intp],
    distance: NDArray[np.float64],
) -> None:
    for row in range(len(first)):
        best, place = 64 * first.shape[1] + 1, 0
        for other in range(len(second)):
            counts = v.fill(Words, 0)
            for word in range(0, first.shape[1], 4):
                counts += v.count_ones(
                    v.load(Words, first, (row, word)) ^ v.load(Words, second, (other, word))
                )
            if v.total(counts) < best:
                best, place = v.total(counts), other
        nearest[row], distance[row] = place, best


@v.inner
def _tabulate(rows: Bits, start: int, table: Bits) -> None:
    """Fill the table for the block from `start`. The last row stands in for those past the end."""
    for column in range(rows.shape[1]):
        at = column * BYTE_SIZE
        for lane in range(BLOCK):
            table[np.uintp(at + lane)] = rows[np.uintp(min(start + lane, len(rows) - 1)), column]
        front, back = v.load(Bytes, table, at), v.load(Bytes, table, at + LANES)
        for half in range(2):
            nibbles = (front & 15) + (back << 4)
            # Setting a bit of the value adds one where the row has a zero, and else takes one.
            ones = nibbles & 0x11
            twos = (nibbles >> 1) & 0x11
            fours = (nibbles >> 2) & 0x11
            eights = (nibbles >> 3) & 0x11
            for value in range(16):
                low = (ones ^ (value & 1) * 0x11) + (twos ^ (value >> 1 & 1) * 0x11)
                high = (fours ^ (value >> 2 & 1) * 0x11) + (eights ^ (value >> 3) * 0x11)
                v.store(low + high, table, at + (16 * half + value) * LANES)
            front, back = front >> 4, back >> 4


@v.loop
def _match(
    first: Bits,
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
    count, width = first.shape
    for byte in range(len(second)):
        offsets[0, byte] = (second[byte] & 15) * STEP
        offsets[1, byte] = (16 + (second[byte] >> 4)) * STEP

    for start in range(0, count, BLOCK):
        _tabulate(first, start, table)
        best_front = best_back = next_front = next_back = v.fill(Bytes, FAR)
        for run in range(0, len(closest), RUN):
            before_front, before_back = best_front, best_back
            place_front = place_back = v.fill(Bytes, 0)
            for row in range(run, min(run + RUN, len(closest))):
                front = back = v.fill(Bytes, 0)
                # A nibble holds the sum of three entries, which are at most 4 each.
                for triple in range(width // 3):
                    for half in range(2):
                        both = v.fill(Bytes, 0)
                        for step in range(3):
                            column = 3 * triple + step
                            offset = offsets[half, np.uintp(row * width + column)]
                            both += v.load(Bytes, table, column * BYTE_SIZE + 8 * offset)
                        front = v.add_saturating(front, both & 15)
                        back = v.add_saturating(back, both >> 4)
                for column in range(width - width % 3, width):
                    both = v.fill(Bytes, 0)
                    for half in range(2):
                        offset = offsets[half, np.uintp(row * width + column)]
                        both += v.load(Bytes, table, column * BYTE_SIZE + 8 * offset)
                    front = v.add_saturating(front, both & 15)
                    back = v.add_saturating(back, both >> 4)

                place_front = v.replace(place_front, front < best_front, row)
                place_back = v.replace(place_back, back < best_back, row)
                next_front = v.minimum(next_front, v.maximum(best_front, front))
                next_back = v.minimum(next_back, v.maximum(best_back, back))
                best_front, best_back = v.minimum(best_front, front), v.minimum(best_back, back)
                so_far = v.load(Bytes, closest, (row, 0))
                v.store(v.minimum(so_far, v.minimum(front, back)), closest, (row, 0))

            for at, place, improved in (
                (start, place_front, best_front < before_front),
                (start + LANES, place_back, best_back < before_back),
            ):
                places = v.convert(Places, place) + run
                v.store(v.replace(v.load(Places, nearest, at), improved, places), nearest, at)
        v.store(best_front, distances, (0, start))
        v.store(best_back, distances, (0, start + LANES))
        v.store(next_front, distances, (1, start))
        v.store(next_back, distances, (1, start + LANES))

    taken = offsets[0]
    for row in range(len(closest)):
        taken[row] = False
    for row in range(count):
        other = nearest[row]
        if distances[0, row] == v.least(v.load(Bytes, closest, (other, 0))) and not taken[other]:
            mutual[row] = taken[other] = True
