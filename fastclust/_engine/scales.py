"""The neighbors of a table's own rows, where it has detail at very different scales.

One grid resolves lengths down to about a thousandth of its radius. Outliers, heavy tails or a code
for missing values such as -999999 stretch it until most rows share one code, and every pair of
them has to be measured. So a table is split into *clumps* that its grid does not resolve, and the
rest. Each part is searched on a grid of its own, and then only the rows that are within reach of
another part meet it.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.codes import Codes, Grid, covering, encode, extents, median_point
from fastclust._engine.metrics import Rows, rows_per_item, spread
from fastclust._engine.ranking import Rankings
from fastclust._engine.screening import search_between
from fastclust._ext import distances, neighbors
from fastclust.threads import map_threads, spans

Members = NDArray[np.intp]
CodeSearch = Callable[[Codes, Rankings, int], None]
"""Finds the neighbors of some codes among themselves, on so many threads. It may reorder them."""

DIRECT_ROWS = 64  # Codes repay their making only beyond this many rows.

# Rows beyond OUTLYING times the extent that holds BULK_SHARE of a table are searched apart. A
# lower factor keeps the grid finer, and leaves more pairs of parts to be compared in full.
BULK_SHARE = 0.95
OUTLYING = 4

# A clump is the rows of a box of 2**BOX_BITS code units a side, if half of them differ by less than
# BLUR units a column. Larger boxes cut fewer clumps in two, and catch more rows that need no help.
BOX_BITS = 9
BLUR = 16
CLUMP_ROWS = 100  # Fewer are sooner measured pair by pair than given a grid.
CLUMP_SAMPLE = 32
RESOLVED = 1 / 256  # A part meets others on codes if its radius is this share of their grid's.


def search_scales(
    rows: Rows, members: Members, answer: Rankings, search: CodeSearch, threads: int
) -> Grid:
    """Offer `members` to one another, and return a grid that covers them."""
    center = median_point(rows, members)
    reaches = extents(rows, members, center, threads)
    grid = covering(center, reaches.max())
    if len(members) <= max(DIRECT_ROWS, 2 * answer.size):
        search_directly(rows, members, members, answer, threads, precise=False)
        return grid

    parts = _without_outliers(members, reaches)
    del reaches
    if not parts:
        codes = encode(rows, members, grid, threads)
        if not (parts := _clumps(codes)):
            search(codes, answer, threads)
            return grid
        del codes

    # A few rows of each clump go with the rest, to show early how near it is. The largest clumps
    # come last, when the other rows' rankings are good enough to stay clear of them.
    rest, *clumps = parts
    envoys = min(answer.size, len(clumps[0]) // 2)
    done = np.concatenate([*(clump[:envoys] for clump in clumps), rest])
    search_scales(rows, done, answer, search, threads)
    for part in (clump[envoys:] for clump in clumps):
        ball = search_scales(rows, part, answer, search, threads)
        _cross(rows, done, part, ball, grid, answer, threads)
        done = np.concatenate([done, part])
    return grid


def search_directly(
    rows: Rows,
    asked: Members,
    among: Members,
    answer: Rankings,
    threads: int,
    *,
    precise: bool = True,
) -> None:
    """Offer the rows `among` to the rows `asked`, without codes."""
    if not len(among):
        return
    size = rows_per_item(len(among) * (rows.width + answer.size) / 4, 256)
    map_threads(
        lambda span: neighbors.search_directly(
            rows, rows, answer, asked[slice(*span)], among, precise
        ),
        spans(len(asked), size),
        threads,
    )


def _without_outliers(members: Members, reaches: NDArray[np.float64]) -> list[Members]:
    """Return the outliers and the rest, or nothing if there are none."""
    if len(members) < CLUMP_ROWS:
        return []
    place = int(BULK_SHARE * len(reaches))
    outlying = reaches > OUTLYING * np.partition(reaches, place)[place]
    return [members[outlying], members[~outlying]] if outlying.any() else []


def _clumps(codes: Codes) -> list[Members]:
    """If there are clumps, return the rows in none of them, and then each by rising size."""
    # Each clump costs a pass over the other rows, which a small one does not repay.
    least = max(CLUMP_ROWS, math.isqrt(len(codes)))
    boxes = distances.copies_of_codes(codes, BOX_BITS) if len(codes) >= least else None
    if boxes is None:
        return []
    sizes = np.bincount(boxes)
    large = np.flatnonzero((sizes >= least) & (sizes < len(codes)))
    clumps, loose = [], np.ones(len(codes), np.bool_)
    for box in large[sizes[large].argsort(kind="stable")]:
        inside = np.flatnonzero(boxes == box)
        sample = codes.values[inside[spread(len(inside), CLUMP_SAMPLE)]].astype(np.float32)
        gaps = np.square(sample[1:] - sample[:-1]).sum(axis=1)
        if np.median(gaps) < 2 * BLUR**2 * codes.rows.width:
            clumps.append(codes.sources[inside])
            loose[inside] = False
    return [codes.sources[loose], *clumps] if clumps else []


def _cross(
    rows: Rows,
    others: Members,
    part: Members,
    ball: Grid,
    grid: Grid,
    answer: Rankings,
    threads: int,
) -> None:
    """Offer `others` and a `part`, which lies within `ball`, to each other. `grid` covers both."""
    gaps = extents(rows, others, ball.center, threads) * (1 - 1e-9) - ball.radius
    if rows.metric == "cosine":
        gaps = np.square(np.maximum(gaps, 0)) / 2 - 1e-9
    reaching = gaps <= answer.distances[others, -1]
    reached = gaps <= answer.distances[part, -1].max()
    if ball.radius < RESOLVED * grid.radius:
        search_directly(rows, others[reaching], part, answer, threads)
        search_directly(rows, part, others[reached], answer, threads)
    elif len(near := others[reaching | reached]):
        codes = encode(rows, np.concatenate([near, part]), grid, threads)
        search_between(codes, len(near), answer, threads)
