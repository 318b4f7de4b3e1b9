"""Nearest neighbors of more rows than an exact search has time for.

k-means cuts the rows into cells. All pairs within a cell are compared, and across the border
between two cells only the pairs that lie close to it (``Borders`` in ``_ext/screening.pyx``). How
close is measured, not set: a sample of rows is searched exactly, and the borders are made just
wide enough to hold nearly all of their neighbors. So data without tidy groups cost more time, and
lose no recall.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.codes import Codes, encode
from fastclust._engine.metrics import rows_per_item, stable_order
from fastclust._engine.ranking import Ranked, Rankings, in_pieces
from fastclust._engine.screening import (
    CODE_SPEEDUP,
    Shortlists,
    block_rows,
    search_rows,
    search_within,
)
from fastclust._ext import distances, screening
from fastclust.threads import map_threads, spans

Widths = tuple[NDArray[np.float64], NDArray[np.float64]]
"""The span and the reach of each cell, as ``Borders`` takes them."""

EXACT_ROWS = 20_000  # Up to here an exact search takes too little time to trade recall for.

SAMPLE_ROWS = 512  # More would set the borders more surely. Each is searched among all rows.
# The shares of the sample's neighbors that lie in cells with a border, and that are found. Whole
# panels cross a border, which finds a few more.
BORDER_RECALL = 0.997
RECALL = 0.96

# More cells have fewer pairs within them, but take longer to assign and have more borders. Better
# training makes the borders narrower, up to a point.
CELLS_PER_ROOT = 1.0  # Cells, over the square root of the number of rows.
TRAINING_ROWS = 32  # For each cell.
TRAINING_ROUNDS = 4
# A cell under this share of the mean size is shared out: its center tends to be a stray row, too
# far from the others to get a border. But it stays if its rows would be DISTINCT times as far from
# their new centers, as those of a true small group are. Sharing that out would cut it in pieces.
SMALL_CELL = 1 / 3
DISTINCT = 1.5
BLOCK_ROWS = 8192  # In the cells that one thread works on.


def search_cells(seed: int, codes: Codes, answer: Rankings, threads: int) -> None:
    """Find nearly all the neighbors of some codes among themselves."""
    if len(codes) <= max(EXACT_ROWS, answer.size**2):
        search_within(codes, answer, threads)
        return
    rng = np.random.default_rng(seed)
    sample = np.sort(rng.choice(len(codes), min(SAMPLE_ROWS, len(codes)), replace=False))
    sample, neighbors = codes.sources[sample], _exact_neighbors(codes, sample, answer.size, threads)
    _Cells(codes, answer.size + 1, rng, threads).search(answer, sample, neighbors, threads)


def _exact_neighbors(
    codes: Codes, sample: NDArray[np.intp], size: int, threads: int
) -> NDArray[np.intp]:
    rows = codes.rows[codes.sources]

    def search(some: slice, among: slice) -> Ranked:
        queries = rows[sample[some]]
        answer = Rankings.empty(len(queries), size + 1, own=False)
        search_rows(encode(queries, np.arange(len(queries)), codes.grid, 1), rows[among], answer)
        return answer[:2]

    work = len(sample) * len(rows) * rows.width
    return codes.sources[
        in_pieces(search, (len(sample), len(rows), size + 1), work, threads)[0][:, 1:]
    ]


class _Cells:
    """Codes sorted by *home*, their nearest center. A code's *gap* is its distance from there."""

    def __init__(self, codes: Codes, smallest: int, rng: np.random.Generator, threads: int) -> None:
        centers = _k_means(codes, round(CELLS_PER_ROOT * math.sqrt(len(codes))), rng, threads)
        centers, homes, gaps = _share_out(codes, centers, smallest, threads)
        order = stable_order(homes, len(centers))
        codes.reorder(order)
        self.codes, self.gaps = codes, gaps[order]

        # A cell that is too large for one thread is cut into several with the same center.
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

    def search(
        self, answer: Rankings, sample: NDArray[np.intp], neighbors: NDArray[np.intp], threads: int
    ) -> None:
        """Fill `answer`, given the true `neighbors` of the rows in `sample`."""
        lists = Shortlists(self.codes, answer)
        map_threads(lists.begin, pairwise(self.bounds.tolist()), threads)
        widths = self._calibrate(sample, neighbors, lists.limits)
        borders = screening.Borders(lists, self.centers, self.bounds, self.gaps, *widths)
        starts = np.unique(self._homes(np.arange(0, len(self.codes), self.block_rows))).tolist()
        for meetings in _rounds(list(pairwise([*starts, len(self.sizes)]))):
            map_threads(lambda meeting: borders.scan(*meeting), meetings, threads)
        lists.settle(threads)

    def _homes(self, places: NDArray[np.intp]) -> NDArray[np.intp]:
        return self.bounds.searchsorted(places, "right") - 1

    def _calibrate(
        self, sample: NDArray[np.intp], neighbors: NDArray[np.intp], limits: NDArray[np.int32]
    ) -> Widths:
        """Return the spans and reaches of the cells that find enough of the sample's `neighbors`.

        A cell's span is a multiple of its mean gap. Its reach is a multiple of its mean limit,
        which is how far its rows are from their last neighbor at home.
        """
        places = np.empty(len(self.codes.rows), np.intp)
        places[self.codes.sources] = np.arange(len(self.codes))
        first, second = places[sample].repeat(neighbors.shape[1]), places[neighbors].ravel()
        ours, theirs = self._homes(first), self._homes(second)
        radii, reaches = (
            np.add.reduceat(values, self.bounds[:-1], dtype=float) / self.sizes + 1
            for values in (self.gaps, limits)
        )

        apart = distances.paired_codes(self.centers, ours, self.centers, theirs) / (
            radii[ours] + radii[theirs]
        )
        span = np.quantile(apart, BORDER_RECALL, method="higher")
        depths = distances.paired_codes(self.codes, first, self.centers, theirs) - self.gaps[first]
        depths += distances.paired_codes(self.codes, second, self.centers, ours) - self.gaps[second]
        needed = np.where(apart <= span, depths / (reaches[ours] + reaches[theirs]), np.inf)
        return radii * span, reaches * np.quantile(needed, RECALL, method="higher")


def _rounds(blocks: list[tuple[int, int]]) -> Iterator[list[tuple[int, ...]]]:
    """Pair each block with itself and with each later one, once a round at most.

    Blocks that are near in the list hold most of each other's neighbors. They meet first, which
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
    """Return each code's nearest center, and the code distance to it."""
    homes, gaps = np.empty(len(codes), np.intp), np.empty(len(codes), np.int32)
    pieces = spans(len(codes), rows_per_item(len(centers) * codes.rows.width / CODE_SPEEDUP))
    map_threads(lambda span: screening.assign(codes, centers, homes, gaps, *span), pieces, threads)
    return homes, gaps


def _share_out(
    codes: Codes, centers: Codes, smallest: int, threads: int
) -> tuple[Codes, NDArray[np.intp], NDArray[np.int32]]:
    """Return the centers that deserve a cell, and each code's home and gap among them."""
    homes, gaps = _nearest(codes, centers, threads)
    sizes = np.bincount(homes, minlength=len(centers))
    # A row must find enough neighbors in its own cell to measure the borders by.
    kept = sizes >= min(max(smallest, SMALL_CELL * sizes.mean()), sizes.max())
    moved = np.flatnonzero(~kept[homes])
    if len(moved):
        old, (new, farther) = homes[moved], _nearest(codes[moved], centers[kept], threads)
        losses = np.bincount(old, farther - DISTINCT * gaps[moved], len(centers))
        distinct = (losses > 0) & (sizes >= smallest)
        leaving = ~distinct[old]
        homes[moved[leaving]] = np.flatnonzero(kept)[new[leaving]]
        gaps[moved[leaving]] = farther[leaving]
        kept |= distinct
    return centers[kept], (kept.cumsum() - 1)[homes], gaps


def _k_means(codes: Codes, count: int, rng: np.random.Generator, threads: int) -> Codes:
    """Fit centers on a sample, and list those that are near one another together.

    S. P. Lloyd (1982). Least squares quantization in PCM. IEEE Trans. Information Theory 28(2).
    """
    drawn = rng.choice(len(codes), min(count * TRAINING_ROWS, len(codes)), replace=False)
    training, centers = codes[drawn], codes[drawn[:count]]
    for _ in range(TRAINING_ROUNDS):
        homes = _nearest(training, centers, threads)[0]
        sizes = np.bincount(homes, minlength=len(centers))
        sums = distances.sum_codes(training.values, homes, len(centers))
        centers = centers[sizes > 0]
        centers.values[:] = sums[sizes > 0] / sizes[sizes > 0, None]
        distances.fill_norms(centers)
    regions = _nearest(centers, centers[: 2 * math.isqrt(count)], threads)[0]
    return centers[regions.argsort(kind="stable")]
