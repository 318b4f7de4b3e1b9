"""The competing layer: the neurons' weights, and which of them win a photo."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.kernels.neurons import nearest_neurons

# Some weights, such as those of foliage or of plain walls, are near to everything and would win
# every photo. A neuron's handicap is high if it has close neighbors among the first neurons.
REFERENCES = 256
CROWD = slice(2, 8)  # The nearest are itself and, perhaps, another view of its scene.
HANDICAP = 0.5
POOL = 4  # Times as many neurons as are wanted compete once more, with their handicaps.


class Competition:
    """Weights in rows, in order of birth. `names` holds the neuron of each row."""

    def __init__(self) -> None:
        self.names: list[int] = []
        self._rows: dict[int, int] = {}
        self._weights: NDArray[Any] = np.empty((0, 0))
        self._handicaps = np.empty(0)

    @property
    def weights(self) -> NDArray[Any]:
        """The weight of each neuron of `names`, not copied."""
        return self._weights[: len(self.names)]

    def weight(self, name: int) -> NDArray[Any]:
        """Return a neuron's row of `weights`, not copied."""
        return self._weights[self._rows[name]]

    def handicap(self, name: int) -> float:
        """Return what is added to a neuron's squared distance from a photo."""
        return float(self._handicaps[self._rows[name]])

    def add(self, name: int, weight: NDArray[Any], handicap: float) -> None:
        """Add a neuron."""
        row = len(self.names)
        if row == len(self._weights) or not row:
            grown = np.empty((max(2 * row, REFERENCES), len(weight)), weight.dtype)
            if row:
                grown[:row] = self._weights
            self._weights, self._handicaps = grown, np.resize(self._handicaps, len(grown))
        self._weights[row], self._handicaps[row], self._rows[name] = weight, handicap, row
        self.names.append(name)

    def remove(self, names: set[int]) -> None:
        """Take neurons out, and close up the rows in place."""
        remaining = [name for name in self.names if name not in names]
        for row, name in enumerate(remaining):
            if (old := self._rows[name]) != row:
                self._weights[row], self._handicaps[row] = self._weights[old], self._handicaps[old]
        self.names, self._rows = remaining, {name: row for row, name in enumerate(remaining)}

    def handicaps_for(self, rows: NDArray[Any], n_jobs: int | None) -> NDArray[np.float64]:
        """Return the handicap of the neuron that each of `rows` may become."""
        references = self.weights[:REFERENCES].reshape(-1, rows.shape[1]).astype(rows.dtype)
        references = np.concatenate([references, rows[: REFERENCES - len(references)]])
        crowd = nearest_neurons(references, rows, min(CROWD.stop, len(references)), n_jobs=n_jobs)
        nearest = crowd.distances[:, min(CROWD.start, len(references) - 1) :]
        return -HANDICAP * (nearest**2).mean(axis=1)

    def winners(
        self,
        rows: NDArray[Any],
        count: int,
        n_jobs: int | None,
        batch: tuple[Sequence[int], NDArray[np.float64]] | None = None,
    ) -> list[list[int]]:
        """Return the `count` best neurons for each of `rows`, the best first: equation 1.

        `batch` gives a name and a handicap to each row, which then competes for the later ones.
        """
        names, scores = np.empty((len(rows), 0), np.intp), np.empty((len(rows), 0))
        if self.names:
            wanted = min(POOL * count, len(self.names))
            found, distances = nearest_neurons(self.weights, rows, wanted, n_jobs=n_jobs)
            names, scores = np.array(self.names)[found], distances**2 + self._handicaps[found]
        if batch and len(rows) > 1:
            found, distances = nearest_neurons(rows, rows, len(rows), n_jobs=n_jobs)
            distances[found >= np.arange(len(rows))[:, np.newaxis]] = np.inf
            names = np.hstack([names, np.array(batch[0])[found]])
            scores = np.hstack([scores, distances**2 + batch[1][found]])
        order = np.argsort(scores, axis=1, kind="stable")[:, :count]
        best, entered = np.take_along_axis(names, order, 1), np.isfinite(scores).sum(axis=1)
        return [row[:length] for row, length in zip(best.tolist(), entered, strict=True)]
