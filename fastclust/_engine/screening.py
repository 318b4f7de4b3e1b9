"""The exact neighbor search on codes (see ``_ext/sweep.pxd``), and its division among threads."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.codes import Codes
from fastclust._engine.metrics import WORK_PER_ITEM, Rows, rows_per_item, spread
from fastclust._engine.ranking import Rankings
from fastclust._ext import screening
from fastclust.threads import map_threads, spans

PANEL = 64  # As in codes.pxd.
CODE_SPEEDUP = 16  # How much sooner a pair of codes is measured than a pair of rows.
WORK_PER_THREAD = 1 << 26  # Less is done before another thread has started.
BLOCK_ROWS = 2560  # The codes and shortlists of two such blocks stay in the cache.

# Spare places in a shortlist slow every insertion, and spare a true distance for each near tie.
# Near ties grow with the root of the number of columns.
SPARE_PLACES = 3
SPARE_SHARE = 1 / 48


class Shortlists:
    """The nearest codes so far to each of `codes`: among one another, or else among `rows`."""

    __slots__ = ("answer", "codes", "entries", "limits", "rows")

    def __init__(self, codes: Codes, answer: Rankings, rows: Rows | None = None) -> None:
        self.codes, self.answer, self.rows = codes, answer, rows
        needed = answer.size + answer.own
        places = needed + SPARE_PLACES + int(needed * math.sqrt(codes.rows.width) * SPARE_SHARE)
        places += -places % 8
        memory = np.empty(len(codes) * places + 8, np.uint64)
        first = -memory.__array_interface__["data"][0] // 8 % 8  # Lists start on a cache line.
        self.entries = memory[first : first - 8].reshape(len(codes), places)
        self.limits = np.empty(len(codes), np.int32)

    def begin(self, block: tuple[int, int]) -> None:
        """Start the shortlists of a range of codes from that range itself."""
        screening.clear(self, *block)
        screening.scan_within(self, np.arange(*block))

    def meet(self, ours: tuple[int, int], theirs: tuple[int, int]) -> None:
        """Offer two ranges of codes to each other."""
        screening.scan_between(self, np.arange(*ours), np.arange(*theirs))

    def settle(self, threads: int) -> None:
        """Rank all shortlists into the answer."""
        size = rows_per_item(self.answer.size * self.codes.rows.width)
        map_threads(
            lambda span: screening.settle(self, *span), spans(len(self.codes), size), threads
        )


def block_rows(width: int, most: int) -> int:
    """Return how many rows two blocks may have, if their meeting is to be one piece of work."""
    return min(math.isqrt(CODE_SPEEDUP * WORK_PER_ITEM // width) + PANEL, most)


def search_within(codes: Codes, answer: Rankings, threads: int) -> None:
    """Find the neighbors of all codes among themselves, measuring each pair once.

    Two blocks of rows that meet both gain neighbors, so no block may be in two meetings at once.
    Blocks meet as in a round-robin tournament, with the meetings of a round spread over threads.
    """
    count, width = len(codes), codes.rows.width
    teams = math.ceil(count / block_rows(width, BLOCK_ROWS))
    threads = min(threads, math.ceil(count * count * (width + 64) / WORK_PER_THREAD))
    if threads > 1:
        teams = 2 * threads * math.ceil(teams / (2 * threads))
    starts = PANEL * spread(math.ceil(count / PANEL), teams)
    blocks = list(pairwise([*starts.tolist(), count]))
    lists = Shortlists(codes, answer)
    map_threads(lists.begin, blocks, threads)
    for meetings in _rounds(len(blocks)):
        map_threads(lambda pair: lists.meet(blocks[pair[0]], blocks[pair[1]]), meetings, threads)
    lists.settle(threads)


def _rounds(teams: int) -> Iterator[list[tuple[int, int]]]:
    """Pair each team with each other one, once a round at most.

    >>> list(_rounds(4))
    [[(0, 3), (1, 2)], [(1, 3), (2, 0)], [(2, 3), (0, 1)]]
    """
    circle = teams - 1 + teams % 2  # With an even number, the last team stays outside the circle.
    for turn in range(circle if teams > 1 else 0):
        steps = range(1, circle // 2 + 1)
        meetings = [((turn + step) % circle, (turn - step) % circle) for step in steps]
        yield meetings if circle == teams else [(turn, circle), *meetings]


def search_between(codes: Codes, first: int, answer: Rankings, threads: int) -> None:
    """Offer the `first` so many codes and the others to each other."""
    size = block_rows(codes.rows.width, BLOCK_ROWS)
    ours = spans(first, min(size, max(-(-first // threads), PANEL)))
    theirs = [(first + a, first + b) for a, b in spans(len(codes) - first, size)]
    few, many = sorted([ours, theirs], key=len)
    lists = Shortlists(codes, answer)
    screening.clear(lists, 0, len(codes), resume=True)
    for turn in range(len(many)):
        meetings = [(block, many[(turn + i) % len(many)]) for i, block in enumerate(few)]
        map_threads(lambda pair: lists.meet(*pair), meetings, threads)
    lists.settle(threads)


def search_rows(queries: Codes, rows: Rows, answer: Rankings) -> NDArray[np.intp]:
    """Offer `rows` to `queries`, on one thread. Return those left out for being off the grid."""
    lists = Shortlists(queries, answer, rows)
    screening.clear(lists, 0, len(queries))
    outside = screening.scan_rows(lists, 0, len(queries))
    screening.settle(lists, 0, len(queries))
    return outside
