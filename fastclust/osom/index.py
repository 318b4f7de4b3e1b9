"""An inverted file over the neurons' weights, so that a photo meets a bounded number of them.

k-means cuts the weights into cells, as in `fastclust.kernels.approximate_knn`. A photo is held
against the neurons of the nearest cells only, by their true distances. Neurons join a cell at
birth, and the cells are cut anew whenever the network has doubled.

References
----------
Jégou, Douze and Schmid, "Product quantization for nearest neighbor search", PAMI 2011.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine import vectors as v
from fastclust._engine.cells import fit_centers
from fastclust.kernels import nearest_neurons
from fastclust.threads import map_threads, spans, thread_count

Bytes = NDArray[np.int8]
Cells = NDArray[np.int16]

PROBED = 8192  # Neurons that a photo meets. More find more of the exact winners, and take longer.
PROBED_CELLS = 256  # At most; it matters only where cells are tiny.
CELLS_PER_ROOT = 2  # More cells spend the probes better, and take longer to fit.
MAX_COLUMNS = 2**15  # So that a squared distance fits 32 bits.
PIECE_CELLS = 32
FAR = np.iinfo(np.int32).max


class Index(NamedTuple):
    """The center of each cell, the cell of each row of the weights, and the rows at the fit."""

    centers: Bytes
    cells: Cells
    fitted: int

    @staticmethod
    def fit(weights: Bytes, n_jobs: int | None) -> "Index":
        """Cut `weights` into cells."""
        count, rng = round(CELLS_PER_ROOT * math.sqrt(len(weights))), np.random.default_rng(0)
        centers = fit_centers(weights, count, rng, thread_count(n_jobs)).astype(np.float32)
        # The mean of a large cell is short, so it is near to everything and would grow further.
        lengths = np.maximum(np.linalg.norm(centers, axis=1, keepdims=True), 1)
        length = np.linalg.norm(weights[:: len(weights) // count], axis=1).mean()
        even = np.rint(centers * (length / lengths)).clip(-127, 127).astype(np.int8)
        return Index(even, np.empty(0, np.int16), len(weights)).covering(weights, n_jobs)

    def covering(self, weights: Bytes, n_jobs: int | None) -> "Index":
        """Return the index with the rows of `weights` that follow those it has."""
        nearest = nearest_neurons(self.centers, weights[len(self.cells) :], 1, n_jobs=n_jobs)
        return self._replace(cells=np.append(self.cells, nearest.indices.astype(np.int16)))

    def search(
        self, weights: Bytes, queries: Bytes, count: int, n_jobs: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Return the `count` nearest rows that each query meets, and their distances.

        Where it meets fewer, the rest are infinitely far.
        """
        budget = max(PROBED, count)
        members = np.argsort(self.cells, kind="stable")
        sizes = np.bincount(self.cells, minlength=len(self.centers))
        probes = min(PROBED_CELLS, len(sizes))
        cells = nearest_neurons(self.centers, queries, probes, n_jobs=n_jobs).indices
        offsets = sizes[cells].cumsum(axis=1) - sizes[cells]
        query, probe = np.nonzero(offsets < budget)
        # Visits go cell by cell, so that a cell is read from memory once for all its visitors.
        visits = np.column_stack([cells[query, probe], query, offsets[query, probe]])
        visits = visits[np.argsort(visits[:, 0], kind="stable")]
        bounds = np.searchsorted(visits[:, 0], np.arange(len(sizes) + 1))
        starts = np.append(0, sizes.cumsum())

        keys = np.full((len(queries), budget), FAR << 32, np.int64)
        tables = v.readable(weights), v.readable(queries), members, starts, visits, bounds, keys
        map_threads(lambda span: _scan(*tables, *span), spans(len(sizes), PIECE_CELLS), n_jobs)
        best = np.stack(map_threads(lambda row: _smallest(row, count), keys, n_jobs))
        return best & 0xFFFFFFFF, np.where(best >> 32 < FAR, np.sqrt(best >> 32), np.inf)


def _smallest(keys: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    return np.sort(np.partition(keys, count - 1)[:count])


@v.loop
def _scan(
    weights: Bytes,
    queries: Bytes,
    members: NDArray[np.intp],
    starts: NDArray[np.intp],
    visits: NDArray[np.intp],
    bounds: NDArray[np.intp],
    keys: NDArray[np.int64],
    first: int,
    last: int,
) -> None:
    """Give each visitor of these cells a key for each member: squared distance above, row below."""
    for cell in range(first, last):
        for place in range(starts[cell + 1] - starts[cell]):
            row = members[starts[cell] + place]
            for visit in range(bounds[cell], bounds[cell + 1]):
                query, slot = visits[visit, 1], visits[visit, 2] + place
                if slot < keys.shape[1]:
                    keys[query, slot] = _squared_distance(weights[row], queries[query]) << 32 | row


@v.inner
def _squared_distance(first: Bytes, second: Bytes) -> int:
    total = np.int32(0)
    for column in range(len(first)):
        difference = np.int16(np.int16(first[column]) - np.int16(second[column]))
        total = np.int32(total + np.int32(difference) * np.int32(difference))
    return int(np.int64(total))
