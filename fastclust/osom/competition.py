"""The competing layer: the neurons' weights, and which of them win a photo."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.kernels.neurons import nearest_neurons
from fastclust.threads import map_threads

Rows = NDArray[Any]

# The weights nearest to a photo of foliage are those of the most ordinary foliage, not of its own
# scene. So the photo is first moved away from the mean of the crowd around it.
REFERENCES = 8192  # The crowd is sought among so many of the first neurons.
CROWD = slice(8, 120)  # The very nearest may well be its scene.
PUSH = 2.3  # Times its distance from the crowd.


class Competition:
    """Weights in rows, in order of birth. `names` holds the neuron of each row."""

    def __init__(self) -> None:
        self.names: list[int] = []
        self._rows: dict[int, int] = {}
        self._weights: Rows = np.empty((0, 0))

    @property
    def weights(self) -> Rows:
        """The weight of each neuron of `names`, not copied."""
        return self._weights[: len(self.names)]

    def weight(self, name: int) -> Rows:
        """Return a neuron's row of `weights`, not copied."""
        return self._weights[self._rows[name]]

    def add(self, name: int, weight: Rows) -> None:
        """Add a neuron."""
        self._followed_by(weight[np.newaxis])
        self._rows[name] = len(self.names)
        self.names.append(name)

    def remove(self, names: set[int]) -> None:
        """Take neurons out, and close up the rows in place."""
        remaining = [name for name in self.names if name not in names]
        for row, name in enumerate(remaining):
            if (old := self._rows[name]) != row:
                self._weights[row] = self._weights[old]
        self.names, self._rows = remaining, {name: row for row, name in enumerate(remaining)}

    def winners(
        self, rows: Rows, count: int, *, push: bool, batch: Sequence[int] = (), n_jobs: int | None
    ) -> list[list[int]]:
        """Return the `count` nearest neurons to each of `rows`, the nearest first: equation 1.

        With `push`, rows are first moved away from their crowds. `batch` gives a name to each
        row, which then competes for the later ones.
        """
        queries = rows
        if push:
            known = self._followed_by(rows) if len(batch) else self.weights
            queries = _pushed(rows, known[:REFERENCES], n_jobs)
        names, distances = np.empty((len(rows), 0), np.intp), np.empty((len(rows), 0))
        if self.names:
            wanted = min(count, len(self.names))
            found, distances = nearest_neurons(self.weights, queries, wanted, n_jobs=n_jobs)
            names = np.array([[self.names[row] for row in best] for best in found.tolist()])
        if len(batch) > 1:
            found, within = nearest_neurons(rows, queries, len(rows), n_jobs=n_jobs)
            within[found >= np.arange(len(rows))[:, np.newaxis]] = np.inf
            names = np.hstack([names, np.array(batch)[found]])
            distances = np.hstack([distances, within])
        order = np.argsort(distances, axis=1, kind="stable")[:, :count]
        best, entered = np.take_along_axis(names, order, 1), np.isfinite(distances).sum(axis=1)
        return [row[:length] for row, length in zip(best.tolist(), entered, strict=True)]

    def _followed_by(self, rows: Rows) -> Rows:
        """Write `rows` into the spare room after the weights, and return both."""
        start, stop = len(self.names), len(self.names) + len(rows)
        if stop > len(self._weights):
            grown = np.empty((2 * stop, rows.shape[1]), rows.dtype)
            if start:
                grown[:start] = self.weights
            self._weights = grown
        self._weights[start:stop] = rows
        return self._weights[:stop]


def _pushed(rows: Rows, references: Rows, n_jobs: int | None) -> Rows:
    if len(references) < CROWD.stop:
        return rows
    crowds = nearest_neurons(references, rows, CROWD.stop, n_jobs=n_jobs).indices[:, CROWD]
    in_bytes = rows.dtype == np.int8

    def push(index: int) -> Rows:
        total = references[crowds[index]].sum(axis=0, dtype=np.int16 if in_bytes else np.float64)
        moved = (1 + PUSH) * rows[index] - PUSH / crowds.shape[1] * total
        return (np.rint(moved).clip(-127, 127) if in_bytes else moved).astype(rows.dtype)

    return np.stack(map_threads(push, range(len(rows)), n_jobs))
