"""Match the alphabets of different pages, through shapes fitted on the collection.

Nothing tells which way up a page in an unknown script is, so every page is read both ways.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays
from fastclust.features.pages.shapes import HALF_TURN, group_directions
from fastclust.features.projection import damping, principal_axes, unit_rows

# More of any of these takes longer, and changes the groups no more than another seed does.
PAGES, LETTERS, PAIRS, ROUNDS = 150, 4000, 200, 3

Shapes = NDArray[np.float32]
"""The alphabet of a page: (as it lies or turned, shape, coordinate)."""


@dataclass(frozen=True)
class Codebook:
    """How shapes are matched.

    A typeface shifts and stretches the shapes of all its letters in much the same way. Centering
    and partly whitening each page's shapes undoes that, and leaves how its letters differ from
    one another, which belongs to the script. Serifs and weight remain. They are what tells a shape
    from its counterpart on another page, so the directions in which counterparts differ count for
    less: within-class covariance normalization (Hatch, Kajarekar and Stolcke, 2006), with
    counterparts for classes.

    Attributes
    ----------
    size
        The number of codes.
    axes
        How many principal axes of the shapes are kept. Fewer see less of the typeface, and then
        less of the letter.
    floor
        The share of a page's greatest variance that is added to each before whitening.
    softness
        The fall in cosine over which a code's share of a letter falls by a factor of e.
    tolerance
        A direction in which counterparts differ as much as usual shrinks by √(1 + this).
    reach
        The cosine at which a code has as much claim to a shape as no code has. Without it, the
        letters of a script that the codebook never saw would be taken for others.
    """

    size: int
    axes: int
    floor: float
    softness: float
    tolerance: float
    reach: float

    def fit(self, records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
        """Return the axes along which shapes are compared, and the codes in those axes."""
        pages = [records[index] for index in rng.permutation(len(records))[:PAGES]]
        shapes, weights = [*map(_centered, pages)], [page["weights"] for page in pages]
        each = -(-LETTERS // len(pages))
        picks = [(rng.integers(2, size=each), rng.choice(len(w), each, p=w)) for w in weights]

        def sample(alphabets: list[Shapes]) -> NDArray[np.float32]:
            return np.vstack([page[pick] for page, pick in zip(alphabets, picks, strict=True)])

        def normalized(axes: NDArray[np.float32]) -> list[Shapes]:
            return [self._normalized(s @ axes, w) for s, w in zip(shapes, weights, strict=True)]

        letters = sample(shapes)
        axes = self._main_axes(letters)
        if self.tolerance and len(pages) > 1:
            changes = _changes(shapes, normalized(axes), rng)
            usual = float(np.square(changes).mean()) or 1
            trust = (len(pages) - 1) / (len(pages) + 1)  # A few pages may all differ in script.
            damp = damping(changes, trust * self.tolerance / usual)
            axes = damp @ self._main_axes(letters @ damp)
        letters = sample(normalized(axes))
        seeds = letters[rng.permutation(len(letters))[: self.size]]
        return {"axes": axes, "codes": group_directions(letters, seeds, ROUNDS)[0]}

    def shapes(self, model: Arrays, record: Arrays) -> Shapes:
        """Return the alphabet of a page as directions, with little left of its typeface."""
        return self._normalized(_centered(record) @ model["axes"], record["weights"])

    def shares(self, model: Arrays, shapes: Shapes) -> NDArray[np.float32]:
        """Return each code's share of each of `shapes`: (as it lies or turned, shape, code)."""
        claims: NDArray[np.float32] = np.exp(shapes @ (model["codes"].T / self.softness))
        claims /= claims.sum(axis=-1, keepdims=True) + np.float32(
            np.exp(self.reach / self.softness)
        )
        return claims

    def _main_axes(self, letters: NDArray[np.float32]) -> NDArray[np.float32]:
        return principal_axes(letters)[1][:, : self.axes].astype(np.float32)

    def _normalized(self, shapes: Shapes, weights: NDArray[np.float32]) -> Shapes:
        variances, own_axes = np.linalg.eigh(shapes.mT * weights @ shapes)
        scales = np.sqrt(variances + self.floor * variances[:, -1:] + 1e-9)
        return unit_rows(shapes @ (own_axes / scales[:, np.newaxis] @ own_axes.mT))


def either_way_up(readings: NDArray[np.float32]) -> NDArray[np.float32]:
    """Turn rows of (page, as it lies or turned, feature) into profiles, for `likeness`.

    The first half of a profile is what a half turn keeps, and the second is what it negates.
    """
    return np.hstack([readings[:, 0] + readings[:, 1], readings[:, 0] - readings[:, 1]])


def likeness(first: NDArray[np.float32], second: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the cosine between each pair of pages, lying the way that makes it the greater."""
    (kept, negated), (kept_too, negated_too) = (np.hsplit(unit_rows(p), 2) for p in (first, second))
    return kept @ kept_too.T + np.abs(negated @ negated_too.T)


def _centered(record: Arrays) -> Shapes:
    shapes = record["alphabet"] / np.float32(255)
    shapes -= record["weights"] @ shapes
    return np.stack([shapes, shapes[:, HALF_TURN]])


def _changes(
    shapes: list[Shapes], directions: list[Shapes], rng: np.random.Generator
) -> NDArray[np.float32]:
    """Return the differences between shapes of two pages that are each other's nearest."""
    changes = []
    for _ in range(min(PAIRS, len(shapes) ** 2)):
        one, other = rng.choice(len(shapes), 2, replace=False)
        both_ways = directions[one][0] @ directions[other].mT
        way = both_ways.max(axis=2).sum(axis=1).argmax()
        nearest = both_ways[way].argmax(axis=1)
        mutual = both_ways[way].argmax(axis=0)[nearest] == np.arange(len(nearest))
        changes.append(shapes[one][0, mutual] - shapes[other][way, nearest[mutual]])
    upright = np.vstack(changes)
    return np.vstack([upright, upright[:, HALF_TURN]])
