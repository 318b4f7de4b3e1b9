"""Match the alphabets of different pages, through shapes fitted on the collection.

Nothing tells which way up a page in an unknown script is, so every page is read both ways.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays
from fastclust.features.pages.shapes import HALF_TURN, group_directions
from fastclust.features.projection import unit_rows

SAMPLE = 6000  # Letters that a codebook is fitted on.
ROUNDS = 6


@dataclass(frozen=True)
class Codebook:
    """How shapes are matched.

    A typeface shifts and stretches the shapes of all its letters in much the same way. Centring
    and partly whitening each page's shapes undoes that, and leaves how its letters differ from
    one another, which belongs to the script.

    Attributes
    ----------
    size
        The number of codes.
    axes
        How many principal axes of the shapes are kept.
    damping
        The share of a page's greatest variance that is added to each before whitening.
    softness
        The fall in cosine over which a code's share of a letter falls by a factor of e.
    """

    size: int
    axes: int
    damping: float
    softness: float

    def fit(self, records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
        """Return the principal axes of the letters' shapes, and the codes in those axes."""
        each = -(-SAMPLE // len(records))
        picks = [
            (rng.integers(2, size=each), rng.choice(len(r["weights"]), each, p=r["weights"]))
            for r in records
        ]
        pages = list(zip(records, picks, strict=True))
        shapes = np.vstack([_centered(record)[pick] for record, pick in pages])
        axes = np.linalg.eigh(shapes.T @ shapes)[1][:, -self.axes :]
        shapes = np.vstack([self._normalized(axes, record)[pick] for record, pick in pages])
        seeds = shapes[rng.permutation(len(shapes))[: self.size]]
        return {"axes": axes, "codes": group_directions(shapes, seeds, ROUNDS)[0]}

    def shares(self, model: Arrays, record: Arrays) -> NDArray[np.float32]:
        """Return each code's share of each shape of a page: (as it lies or turned, shape, code)."""
        cosines = self._normalized(model["axes"], record) @ model["codes"].T
        weights: NDArray[np.float32] = np.exp(cosines / self.softness)
        weights /= weights.sum(axis=-1, keepdims=True)
        return weights

    def _normalized(self, axes: NDArray[np.float32], record: Arrays) -> NDArray[np.float32]:
        shapes = _centered(record) @ axes
        variances, own_axes = np.linalg.eigh(shapes.mT * record["weights"] @ shapes)
        scales = np.sqrt(variances + self.damping * variances[:, -1:] + 1e-9)
        return unit_rows(shapes @ (own_axes / scales[:, np.newaxis] @ own_axes.mT))


def _centered(record: Arrays) -> NDArray[np.float32]:
    shapes = record["alphabet"] / np.float32(255)
    shapes -= record["weights"] @ shapes
    return np.stack([shapes, shapes[:, HALF_TURN]])
