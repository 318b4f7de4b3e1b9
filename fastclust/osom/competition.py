"""The competing layer: the neurons' weights, and which of them win a photo.

References
----------
Hara, Suzuki, Shimbo, Kobayashi, Fukumizu and Radovanović, "Localized centering: reducing hubness
in large-sample data", AAAI 2015.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.kernels import nearest_neurons
from fastclust.osom.index import Index
from fastclust.threads import map_threads

Rows = NDArray[Any]

# The weights nearest to a photo of foliage are hubs: those of the most ordinary foliage, not of
# its own scene. So the photo is first moved away from the mean of its neighborhood.
REFERENCES = 4096  # The first neurons, among which that is sought. More fit it closer, slower.
NEIGHBORHOOD = slice(8, 120)  # The very nearest may well be its scene.
CENTERING = 1.2  # Times its distance from that mean. Less leaves hubs; more amplifies noise.


class Competition:
    """Weights in rows, in order of birth.

    Attributes
    ----------
    names
        The neuron of each row.
    index
        That which `use` was given. Without one, the search is exact.
    """

    def __init__(self) -> None:
        self.names: list[int] = []
        self.index: Index | None = None
        self._rows: dict[int, int] = {}
        self._weights: Rows = np.empty((0, 0))
        self._expected = 0
        self._sketches: Rows = np.empty((0, 0), np.int8)  # Made when a search needs them.
        self._sketched = 0
        self._moved: set[int] = set()

    @property
    def weights(self) -> Rows:
        """The weight of each neuron of `names`, not copied."""
        return self._weights[: len(self.names)]

    def weight(self, name: int) -> Rows:
        """Return a neuron's row of `weights`, not copied."""
        return self._weights[self._rows[name]]

    def move(self, name: int, weight: Rows) -> None:
        """Replace a neuron's weight."""
        self._weights[self._rows[name]] = weight
        if self._rows[name] < self._sketched:
            self._moved.add(self._rows[name])

    def use(self, index: Index | None) -> None:
        """Search through `index` from now on."""
        self.index, self._sketched, self._moved = index, 0, set()

    def reserve(self, count: int) -> None:
        """Expect up to `count` neurons in all: growing would hold the weights in memory twice."""
        self._expected = count

    def add(self, names: Sequence[int], weights: Rows) -> None:
        """Add neurons."""
        self._followed_by(weights)
        self._rows.update((name, row) for row, name in enumerate(names, len(self.names)))
        self.names += names

    def remove(self, names: set[int]) -> None:
        """Take neurons out, and close up the rows in place."""
        if not names:
            return
        kept = [row for row, name in enumerate(self.names) if name not in names]
        for row, old in enumerate(kept):
            if old != row:
                self._weights[row] = self._weights[old]
        self.use(self.index)
        self.names = [self.names[row] for row in kept]
        self._rows = {name: row for row, name in enumerate(self.names)}

    def winners(
        self, rows: Rows, count: int, *, center: bool, batch: Sequence[int] = (), n_jobs: int | None
    ) -> list[list[int]]:
        """Return the `count` nearest neurons to each of `rows`, the nearest first: equation 1.

        With `center`, rows are first moved away from their neighborhoods. `batch` gives a name to
        each row, which then competes for the later ones.
        """
        queries = rows
        if center:
            young = len(batch) and len(self.names) < REFERENCES
            known = self._followed_by(rows) if young else self.weights
            queries = _centered(rows, known[:REFERENCES], n_jobs)
        found, distances = np.empty((len(rows), 0), np.intp), np.empty((len(rows), 0))
        if wanted := min(count, len(self.names)):
            found, distances = (
                self.index.search(
                    self.weights, self._sketch(self.index, n_jobs), queries, wanted, n_jobs
                )
                if self.index
                else nearest_neurons(self.weights, queries, wanted, n_jobs=n_jobs)
            )
        if len(batch) > 1:
            peers, within = nearest_neurons(rows, queries, len(rows), n_jobs=n_jobs)
            within[peers >= np.arange(len(rows))[:, np.newaxis]] = np.inf
            found, distances = np.hstack([found, ~peers]), np.hstack([distances, within])
        order = np.argsort(distances, axis=1, kind="stable")[:, :count]
        best, entered = np.take_along_axis(found, order, 1), np.isfinite(distances).sum(axis=1)
        return [
            [self.names[row] if row >= 0 else batch[~row] for row in winners[:length]]
            for winners, length in zip(best.tolist(), entered, strict=True)
        ]

    def _sketch(self, index: Index, n_jobs: int | None) -> Rows:
        """Return the sketch of every weight, making those that are missing or stale."""
        shape, done = (len(self._weights), index.axes.shape[1]), self._sketched
        if self._sketches.shape != shape:
            self._sketches, done = np.empty(shape, np.int8), 0
        moved, self._moved, self._sketched = list(self._moved), set(), len(self.names)
        self._sketches[done : self._sketched] = index.sketch(self.weights[done:], n_jobs)
        self._sketches[moved] = index.sketch(self.weights[moved], n_jobs)
        return self._sketches[: self._sketched]

    def _followed_by(self, rows: Rows) -> Rows:
        """Write `rows` into the spare room after the weights, and return both."""
        start, stop = len(self.names), len(self.names) + len(rows)
        if stop > len(self._weights):
            room = self._expected if stop <= self._expected else 2 * stop
            grown = np.empty((room, rows.shape[1]), rows.dtype)
            if start:
                grown[:start] = self.weights
            self._weights = grown
        self._weights[start:stop] = rows
        return self._weights[:stop]


def _centered(rows: Rows, references: Rows, n_jobs: int | None) -> Rows:
    if len(references) < NEIGHBORHOOD.stop:
        return rows
    nearest = nearest_neurons(references, rows, NEIGHBORHOOD.stop, n_jobs=n_jobs).indices
    neighbors, in_bytes = nearest[:, NEIGHBORHOOD], rows.dtype == np.int8

    def moved(index: int) -> Rows:
        total = references[neighbors[index]].sum(axis=0, dtype=np.int16 if in_bytes else np.float64)
        row = (1 + CENTERING) * rows[index] - CENTERING / neighbors.shape[1] * total
        return (np.rint(row).clip(-127, 127) if in_bytes else row).astype(rows.dtype)

    return np.stack(map_threads(moved, range(len(rows)), n_jobs))
