"""The matches between the local descriptors of two photos, and how telling each is.

References
----------
Lowe, "Distinctive image features from scale-invariant keypoints", IJCV 2004: a match is judged
against the next nearest descriptor.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.hamming import match_bits
from fastclust.kernels import nearest_neurons
from fastclust.osom.geometry import Floats, Indices
from fastclust.osom.store import View

# Distances between descriptors are shares of the distance between unrelated ones.
MATCH_LIMIT = 0.66  # Farther pairs are seldom true, and judging matches takes quadratic time.
# A match counts fully if its rival is clearly farther, and is itself not close. Bricks, letters
# and straight edges have close rivals; one that is only nearly repeated can still stand out by
# chance. Each pair is where the weight starts to rise, and where it reaches one. Higher ones keep
# more patterns apart, and lose more views of regular facades.
LEAD = (-0.05, 0.2)
RARITY = (0.12, 0.55)


class Correspondences(NamedTuple):
    """Rows of two photos that are each other's nearest.

    Attributes
    ----------
    pairs
        The row in the first photo, and that in the second.
    distances, rivals
        From the first row to the second, and to the next nearest row of the second photo.
    """

    pairs: Indices
    distances: Floats
    rivals: Floats

    def only(self, kept: NDArray[Any]) -> "Correspondences":
        """Return those that `kept` marks or lists."""
        return Correspondences(*(column[kept] for column in self))

    def weights(self) -> Floats:
        """Return how telling each is, from 0 to 1."""
        return ramp(self.rivals - self.distances, *LEAD) * ramp(self.rivals, *RARITY)


def ramp(values: Floats, low: float, high: float) -> Floats:
    """Rise from 0 at `low` to 1 at `high`."""
    return np.minimum(np.maximum((values - low) / (high - low), 0), 1)


def correspond(first: View, second: View, metric: str) -> Correspondences:
    """Match the descriptors of two photos."""
    own, other = first.descriptors, second.descriptors
    unrelated = unrelated_distance(first, metric)
    if min(len(own), len(other)) < 2 or not unrelated:
        return Correspondences(np.empty((0, 2), np.int32), *np.empty((2, 0), np.float32))
    if metric == "hamming":
        nearest, distance, rival, mutual = match_bits(own, other)
    else:
        two, distances = nearest_neurons(other, own, 2, n_jobs=1)
        nearest, (distance, rival) = two[:, 0].astype(np.int32), distances.T
        mutual = nearest_neurons(own, other, 1, n_jobs=1).indices[nearest, 0] == np.arange(len(own))
    (rows,) = (mutual & (distance < MATCH_LIMIT * unrelated)).nonzero()
    pairs = np.empty((len(rows), 2), np.int32)
    pairs[:, 0], pairs[:, 1] = rows, nearest[rows]
    shares = (np.divide(each[rows], unrelated, dtype=np.float32) for each in (distance, rival))
    return Correspondences(pairs, *shares)


def with_both_rivals(
    matches: Correspondences, first: View, second: View, metric: str
) -> Correspondences:
    """Give each match the nearer of its rivals in the two photos."""
    matched = second.descriptors[matches.pairs[:, 1]]
    rivals: NDArray[Any]
    if metric == "hamming":
        rivals = match_bits(matched, first.descriptors).runner_up
    else:
        rivals = nearest_neurons(first.descriptors, matched, 2, n_jobs=1).distances[:, 1]
    shares = np.divide(rivals, unrelated_distance(first, metric), dtype=np.float32)
    return matches._replace(rivals=np.minimum(matches.rivals, shares))


def unrelated_distance(view: View, metric: str) -> float:
    """Return half the bits, or the root of the mean squared distance within the photo."""
    if metric == "hamming":
        return 4.0 * view.descriptors.shape[1]
    return float(np.sqrt(2 * view.descriptors.var(axis=0).sum())) if len(view.descriptors) else 0.0
