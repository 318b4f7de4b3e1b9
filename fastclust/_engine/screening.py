"""The exact neighbour search on 16-bit codes, and its division among threads."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.metrics import WORK_PER_ITEM, Rows, rows_per_item, spread
from fastclust._ext import load
from fastclust.threads import map_threads, spans

Codes = Any
"""A ``Codes`` of ``_ext/distances/codes.pxi``: rows rounded to integers."""

Answer = Any
"""An ``Answer`` of ``_ext/distances/nearest.pxi``, which a search fills."""

CENTER_SAMPLE = 33
RADIUS_SAMPLE = 256
PANEL = 64  # As in codes.pxi.
CODE_SPEEDUP = 16  # How much sooner a pair of codes is measured than a pair of rows.
WORK_PER_THREAD = 1 << 26  # Less is done before another thread has started.
BLOCK_ROWS = 2560  # The codes and shortlists of two such blocks stay in the cache.


class Grid(NamedTuple):
    """Codes resolve points within `radius` of `center`, and pull the others in."""

    center: NDArray[np.float64]
    radius: float


def fit_grid(rows: Rows, *, whole: bool = False) -> Grid:
    """Cover all rows if `whole`, and else all but outliers, which would make the grid coarse."""
    points = rows.points(spread(len(rows), CENTER_SAMPLE))
    points.sort(axis=0)
    center = points[len(points) // 2]
    sample = spread(len(rows), len(rows) if whole else RADIUS_SAMPLE)
    extents = load("distances").extents(rows, sample, center)
    extents.sort()
    extents = extents[extents.searchsorted(1e-200) :]
    if not len(extents):
        return Grid(center, 1.0)
    typical = math.inf if whole else extents[len(extents) * 19 // 20]
    return Grid(center, min(1.2 * extents[-1], 4 * typical))


def encode(rows: Rows, grid: Grid, threads: int) -> Codes:
    """Round all rows to the grid."""
    loops = load("distances")
    values = np.empty((len(rows), rows.width + rows.width % 2), np.int16)
    errors = map_threads(
        lambda span: loops.encode(rows, *grid, values, *span),
        spans(len(rows), rows_per_item(rows.width)),
        threads,
    )
    scale = loops.code_scale(rows, grid.radius)
    return loops.Codes(values, np.arange(len(rows)), rows, scale, max(errors))


def block_rows(width: int, most: int) -> int:
    """Return how many rows two blocks may have, if their meeting is to be one piece of work."""
    return min(math.isqrt(CODE_SPEEDUP * WORK_PER_ITEM // width) + PANEL, most)


def search_mutually(codes: Codes, answer: Answer, threads: int) -> None:
    """Find the neighbours of all codes among themselves, measuring each pair once.

    Two blocks of rows that meet both gain neighbours, so no block may be in two meetings at once.
    Blocks meet as in a round-robin tournament, with the meetings of a round spread over threads.
    """
    count, width = len(codes), codes.rows.width
    teams = math.ceil(count / block_rows(width, BLOCK_ROWS))
    threads = min(threads, math.ceil(count * count * (width + 64) / WORK_PER_THREAD))
    if threads > 1:
        teams = 2 * threads * math.ceil(teams / (2 * threads))
    starts = PANEL * spread(math.ceil(count / PANEL), teams)
    blocks = list(pairwise([*starts.tolist(), count]))
    lists = load("distances").Shortlists(codes, codes, answer)
    map_threads(partial(begin_block, lists), blocks, threads)
    for meetings in _rounds(len(blocks)):
        map_threads(lambda m: lists.scan_mutually(*blocks[m[0]], *blocks[m[1]]), meetings, threads)
    doubtful = np.concatenate(map_threads(lambda block: lists.settle(*block), blocks, threads))
    verify(lists, doubtful, answer, threads)


def begin_block(lists: Any, block: tuple[int, int]) -> None:
    """Start the shortlists of a range of codes from that range itself."""
    lists.clear(*block)
    lists.scan_mutually(*block, *block)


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


def search(queries: Codes, codes: Codes, answer: Answer, threads: int) -> None:
    """Find the neighbours of `queries` among `codes`, which lie on the same grid."""
    lists = load("distances").Shortlists(queries, codes, answer)

    def find(span: tuple[int, int]) -> NDArray[np.intp]:
        lists.clear(*span)
        lists.scan(*span)
        return lists.settle(*span)

    share = max(math.ceil(len(queries) / threads), PANEL)
    size = rows_per_item(len(codes) * codes.rows.width / CODE_SPEEDUP, min(share, BLOCK_ROWS))
    doubtful = np.concatenate(map_threads(find, spans(len(queries), size), threads))
    verify(lists, doubtful, answer, threads)


def verify(lists: Any, doubtful: NDArray[np.intp], answer: Answer, threads: int) -> None:
    """Search again, on true distances, for the queries that their shortlists left in doubt."""
    if not len(doubtful):
        return
    codes = lists.codes
    sweep = load("distances").Verification(
        lists.queries[doubtful], codes, lists.limits[doubtful], answer
    )
    size = rows_per_item(len(codes) * (codes.rows.width + 32) / 2)
    map_threads(lambda span: sweep.scan(*span), spans(len(doubtful), size), threads)
