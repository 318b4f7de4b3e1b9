"""An index over the neurons' weights: short sketches choose the few that are compared in full.

A sketch is a weight's direction along the network's principal axes. Cells around k-means centers
would bound the work, but the views of one scene fall into cells far apart: on real photos, the
nearest twelfth of the cells lost a fifth of the links, and the nearest hundredth of the sketches
under one in fifty.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust._engine import vectors as v
from fastclust.kernels import nearest_neurons
from fastclust.threads import map_threads, spans

Bytes = NDArray[np.int8]

# Each block of the neurons puts up as many as are wanted, which is quicker than one long list. More
# blocks find more of the exact winners, and take longer.
BLOCKS = 6
SKETCH_LENGTH = 200  # Longer ones round less, and overflow a byte on the first axes.
MAX_COLUMNS = 2**15  # So that a squared distance fits 32 bits.
ROWS_PER_PIECE = 128

Narrow = v.Vector(types.int8, v.REGISTER_BYTES // 2)
Shorts = v.Vector(types.int16, Narrow.count)
Sums = v.Vector(types.int32, Narrow.count // 2)
STEP = Narrow.count


class Index(NamedTuple):
    """How weights are sketched, and how many there were when that was fitted.

    `mean` and `axes` hold small whole numbers, so a sketch is exact in whatever batch it is made.
    """

    mean: NDArray[np.float32]
    axes: NDArray[np.float32]
    fitted: int

    def sketch(self, rows: Bytes, n_jobs: int | None) -> Bytes:
        """Return the sketch of each row."""
        sketches = np.empty((len(rows), self.axes.shape[1]), np.int8)

        def fill(span: tuple[int, int]) -> None:
            along = ((rows[slice(*span)] - self.mean) @ self.axes).astype(np.float64)
            lengths = np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1)
            sketches[slice(*span)] = np.rint(along / lengths * SKETCH_LENGTH).clip(-127, 127)

        map_threads(fill, spans(len(rows), ROWS_PER_PIECE), n_jobs)
        return sketches

    def search(
        self, weights: Bytes, sketches: Bytes, queries: Bytes, count: int, n_jobs: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Return the `count` nearest rows of `weights` that the sketches put up, and how far."""
        sketched, shortlists = self.sketch(queries, n_jobs), []
        for start, stop in spans(len(weights), -(-len(weights) // BLOCKS)):
            block, wanted = sketches[start:stop], min(count, stop - start)
            shortlists.append(
                start + nearest_neurons(block, sketched, wanted, n_jobs=n_jobs).indices
            )
        keys = np.hstack(shortlists, dtype=np.int64)
        weights, queries = v.readable(weights), v.readable(queries)

        def nearest(query: int) -> NDArray[np.int64]:
            _add_distances(weights, queries[query], keys[query])
            return np.sort(keys[query])[:count]

        best = np.stack(map_threads(nearest, range(len(queries)), n_jobs))
        return best & 0xFFFFFFFF, np.sqrt(best >> 32)


@v.loop
def _add_distances(weights: Bytes, query: Bytes, keys: NDArray[np.int64]) -> None:
    """Put above each row number in `keys` that row's squared distance.

    The rows lie anywhere in memory, so each is fetched while the one before it is compared.
    """
    whole = len(query) - len(query) % STEP
    for place in range(len(keys)):
        row, following = keys[place], keys[min(place + 1, len(keys) - 1)]
        sums = v.fill(Sums, 0)
        for column in range(0, whole, STEP):
            v.prefetch(Narrow, weights, (following, column))
            own = v.convert(Shorts, v.load(Narrow, weights, (row, column)))
            difference = own - v.convert(Shorts, v.load(Narrow, query, column))
            sums += v.dot(difference, difference)
        total = np.int64(v.total(sums))
        for column in range(whole, len(query)):
            total += (np.int64(weights[row, column]) - query[column]) ** 2
        keys[place] = total << 32 | row
