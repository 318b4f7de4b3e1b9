"""Nearest neighbours of more rows than an exact search has time for.

k-means cuts the rows into cells. All pairs within a cell are compared, and across the border
between two cells only the pairs that lie close to it (see ``_ext/distances/cells.pxi``). How close
is measured, not set: a sample of rows is searched exactly, and the borders are made just wide
enough to hold nearly all of their neighbours. So data without tidy groups cost more time, and lose
no recall.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, integer
from fastclust._engine.metrics import METRICS, as_rows, rows_per_item, stable_order, table
from fastclust._engine.screening import (
    CODE_SPEEDUP,
    Answer,
    Codes,
    begin_block,
    block_rows,
    encode,
    fit_grid,
    search,
    verify,
)
from fastclust._ext import load
from fastclust.kernels.neighbors import Neighbors, in_units, knn, neighbor_count, search_tree
from fastclust.threads import map_threads, spans, thread_count

Widths = tuple[NDArray[np.float64], NDArray[np.float64]]
"""The span and the reach of each cell, as ``Borders`` takes them."""

EXACT_ROWS = 20_000  # Up to here an exact search takes too little time to trade recall for.

SAMPLE_ROWS = 512
# The shares of the sample's neighbours that lie in cells with a border, and that are found. Whole
# panels cross a border, which finds a few more.
BORDER_RECALL = 0.997
RECALL = 0.96

# Rows whose codes are vaguer than the tolerance are searched again on true distances: among all
# rows if they are few, and else among the same cells.
TOLERANCE = 0.2
FEW_DOUBTFUL = 0.02

CELLS_PER_ROOT = 1.0  # Cells, over the square root of the number of rows.
TRAINING_ROWS = 32  # For each cell.
TRAINING_ROUNDS = 4
BLOCK_ROWS = 8192  # In the cells that one thread works on.


def approximate_knn(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> Neighbors:
    """Find at least 95% of the neighbours that `knn` finds, in less time on large tables.

    The distances are exact. So is the whole answer wherever that is as fast: up to 20,000 rows,
    on few columns, and with ``metric="precomputed"``.

    Parameters
    ----------
    X, n_neighbors, metric, n_jobs
        As for `knn`. The answer does not depend on `n_jobs`.
    random_state : int
        Seeds the cells and the sample.

    Returns
    -------
    Neighbors
        `indices` and float64 `distances`, nearest first.

    Examples
    --------
    >>> approximate_knn([[0], [1], [3]], 1).indices.tolist()
    [[1], [0], [1]]
    """
    array = table(X, "X")
    seed, size = integer(random_state, "random_state", 0), integer(n_neighbors, "n_neighbors", 1)
    small = len(array) <= EXACT_ROWS or size * size > len(array)
    if choice(metric, "metric", METRICS) == "precomputed" or small:
        return knn(array, size, metric=metric, n_jobs=n_jobs)

    threads, rng = thread_count(n_jobs), np.random.default_rng(seed)
    neighbor_count(size, len(array), len(array), own=True)
    (rows,), unit = as_rows(metric, X=array)
    answer = load("distances").Answer(len(rows), size, True)
    if search_tree(rows, rows, answer, EXACT_ROWS, threads):
        return in_units(answer, unit)

    codes = encode(rows, fit_grid(rows), threads)
    sample = np.sort(rng.choice(len(rows), min(SAMPLE_ROWS, len(rows)), replace=False))
    search(codes[sample], codes, answer, threads)
    cells = _Cells(codes, size + 1, rng, threads)
    del codes
    cells.search(answer, sample, threads)
    return in_units(answer, unit)


class _Cells:
    """Codes sorted by *home*, their nearest centre. A code's *gap* is its distance from there."""

    def __init__(self, codes: Codes, smallest: int, rng: np.random.Generator, threads: int) -> None:
        centers = _k_means(codes, round(CELLS_PER_ROOT * math.sqrt(len(codes))), rng, threads)
        homes, gaps = _nearest(codes, centers, threads)
        # A row must find enough neighbours in its own cell, so the small cells are shared out.
        sizes = np.bincount(homes, minlength=len(centers))
        kept = sizes >= min(smallest, int(sizes.max()))
        moved = np.flatnonzero(~kept[homes])
        centers, homes = centers[kept], (kept.cumsum() - 1)[homes]
        if len(moved):
            homes[moved], gaps[moved] = _nearest(codes[moved], centers, threads)
        order = stable_order(homes, len(centers))
        self.codes, self.gaps = codes[order], gaps[order]

        # A cell that is too large for one thread is cut into several with the same centre.
        self.block_rows = max(block_rows(codes.rows.width, BLOCK_ROWS), 2 * smallest)
        sizes = np.bincount(homes, minlength=len(centers))
        parts = -(-sizes // self.block_rows)
        self.centers = centers[np.arange(len(centers)).repeat(parts)]
        self.sizes = np.array(
            [
                (size + part) // count
                for size, count in zip(sizes, parts, strict=True)
                for part in range(count)
            ]
        )
        self.bounds = np.concatenate([[0], self.sizes.cumsum()])
        self.homes = np.arange(len(self.sizes)).repeat(self.sizes)

    def search(self, answer: Answer, sample: NDArray[np.intp], threads: int) -> None:
        """Fill `answer`, which already holds the exact neighbours of the rows in `sample`."""
        loops, codes = load("distances"), self.codes
        cells = list(pairwise(self.bounds.tolist()))
        lists = loops.Shortlists(codes, codes, answer)
        map_threads(partial(begin_block, lists), cells, threads)
        widths = self._calibrate(sample, answer.indices[sample], lists.limits)
        self._cross_borders(lists, widths, threads)

        pieces = spans(len(codes), rows_per_item(answer.size * codes.rows.width))
        settled = map_threads(lambda span: lists.settle(*span, TOLERANCE), pieces, threads)
        doubtful = np.concatenate(settled)
        if len(doubtful) <= FEW_DOUBTFUL * len(codes):
            verify(lists, doubtful, answer, threads)
        else:
            again = loops.Verification(codes, codes, lists.limits, answer)
            map_threads(lambda cell: again.scan_mutually(*cell, *cell), cells, threads)
            self._cross_borders(again, widths, threads)

    def _cross_borders(self, sweep: Any, widths: Widths, threads: int) -> None:
        borders = load("distances").Borders(sweep, self.centers, self.bounds, self.gaps, *widths)
        starts = np.unique(self.homes[:: self.block_rows]).tolist()
        for meetings in _rounds(list(pairwise([*starts, len(self.sizes)]))):
            map_threads(lambda meeting: borders.scan(*meeting), meetings, threads)

    def _calibrate(
        self, sample: NDArray[np.intp], neighbors: NDArray[np.intp], limits: NDArray[np.int32]
    ) -> Widths:
        """Return the spans and reaches of the cells that find enough of the sample's `neighbors`.

        A cell's span is a multiple of its mean gap. Its reach is a multiple of its mean limit,
        which is how far its rows are from their last neighbour at home.
        """
        places = np.empty(len(self.codes), np.intp)
        places[self.codes.sources] = np.arange(len(self.codes))
        first, second = places[sample].repeat(neighbors.shape[1]), places[neighbors].ravel()
        ours, theirs = self.homes[first], self.homes[second]
        radii, reaches = (np.bincount(self.homes, v) / self.sizes + 1 for v in (self.gaps, limits))

        apart = self.centers.paired(ours, self.centers, theirs) / (radii[ours] + radii[theirs])
        span = np.quantile(apart, BORDER_RECALL, method="higher")
        depths = self.codes.paired(first, self.centers, theirs) - self.gaps[first]
        depths += self.codes.paired(second, self.centers, ours) - self.gaps[second]
        needed = np.where(apart <= span, depths / (reaches[ours] + reaches[theirs]), np.inf)
        return radii * span, reaches * np.quantile(needed, RECALL, method="higher")


def _rounds(blocks: list[tuple[int, int]]) -> Iterator[list[tuple[int, ...]]]:
    """Pair each block with itself and with each later one, once a round at most.

    Blocks that are near in the list hold most of each other's neighbours. They meet first, which
    lowers the limits early, and in the same rounds, which keeps all threads busy.
    """
    yield [block + block for block in blocks]
    for step in range(1, len(blocks)):
        for turn in (0, 1):
            starts = range(len(blocks) - step)
            yield [blocks[i] + blocks[i + step] for i in starts if i // step % 2 == turn]


def _nearest(
    codes: Codes, centers: Codes, threads: int
) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Return each code's nearest centre, and the code distance to it."""
    nearest = np.zeros(len(codes), np.intp)
    sweep = load("distances").Closest(codes, centers, nearest)
    pieces = spans(len(codes), rows_per_item(len(centers) * codes.rows.width / CODE_SPEEDUP))
    map_threads(lambda span: sweep.scan(*span), pieces, threads)
    return nearest, sweep.limits


def _k_means(codes: Codes, count: int, rng: np.random.Generator, threads: int) -> Codes:
    """Fit centres on a sample, and list those that are near one another together."""
    drawn = rng.choice(len(codes), min(count * TRAINING_ROWS, len(codes)), replace=False)
    training, centers = codes[drawn], codes[drawn[:count]]
    for _ in range(TRAINING_ROUNDS):
        centers = training.means(_nearest(training, centers, threads)[0], len(centers))
    regions = _nearest(centers, centers[: 2 * math.isqrt(count)], threads)[0]
    return centers[regions.argsort(kind="stable")]
