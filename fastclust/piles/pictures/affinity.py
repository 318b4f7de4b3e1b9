"""How well pictures fit a group: the one measure that joins groups, refuses strangers and doubts.

The *affinity* of two sets is the mean likeness between them over the geometric mean of the likeness
within each. That is Spearman's (1904) correction for attenuation: noise lowers all three alike, so
two samples of one kind have an affinity near 1 however short or worn their members are, and
whatever else the pile holds. A single picture has no pairs, and brings its *reliability* instead:
the likeness that it would have to another of its kind.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.piles.method import Labels

Floats = NDArray[np.floating]

LEAST_LIKENESS = 1e-3  # Within a group, so that one of unrelated pictures divides nothing by 0.


class Fit(NamedTuple):
    """For each picture: a group, its affinity to that, and its greatest affinity to another."""

    labels: Labels
    own: Floats
    rival: Floats


def join(likeness: Floats, reliability: Floats, favor: Floats, least: float) -> Labels:
    """Start with each picture alone, and join the closest two sets until none reach `least`.

    The mean of `favor` between two sets is added to their affinity.
    """
    sums, favors = likeness.astype(np.float32), favor.astype(np.float32)
    np.fill_diagonal(sums, 0)
    labels, sizes = np.arange(len(sums)), np.ones(len(sums))
    reliabilities, norms = reliability.astype(np.float64), np.sqrt(reliability)
    closeness = (sums / np.outer(norms, norms) + favors).astype(np.float32)
    np.fill_diagonal(closeness, -np.inf)
    while True:
        kept, gone = np.unravel_index(closeness.argmax(), closeness.shape)
        if closeness[kept, gone] < least:
            return np.unique(labels, return_inverse=True)[1]
        for totals in (sums, sums.T, favors, favors.T, sizes, reliabilities):
            totals[kept] += totals[gone]
        labels[labels == gone] = kept
        norms[kept] = np.sqrt(_within(sums[kept, kept], reliabilities[kept], sizes[kept]))
        row = (sums[kept] / (norms[kept] * norms) + favors[kept]) / (sizes[kept] * sizes)
        closeness[kept] = closeness[:, kept] = np.where(closeness[kept] > -np.inf, row, -np.inf)
        closeness[gone] = closeness[:, gone] = -np.inf


class Panel:
    """Members of groups, numbered from 0, against which pictures are measured."""

    def __init__(self, likeness: Floats, reliability: Floats, labels: Labels) -> None:
        self._labels, self._reliability = labels, reliability
        self._members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        self._sizes = self._members.sum(axis=0)
        self._sums = (likeness - np.diag(likeness.diagonal())) @ self._members
        pairs = np.sum(self._sums * self._members, axis=0)
        self._within = _within(pairs, reliability @ self._members, self._sizes)

    def fit(self, likeness: Floats, reliability: Floats | None) -> Fit:
        """Find the best group for other pictures, given their likeness to each member.

        With no `reliability`, a picture is expected to be as like the members as they are.
        """
        affinities = self._affinities(likeness @ self._members / self._sizes, reliability)
        return _against_rival(affinities, affinities.argmax(axis=1))

    def own_fit(self) -> Fit:
        """Measure each member against the others. One that is alone in its group has NaN."""
        with np.errstate(invalid="ignore"):
            means = self._sums / (self._sizes - self._members)
        return _against_rival(self._affinities(means, self._reliability), self._labels)

    def _affinities(self, means: Floats, reliability: Floats | None) -> Floats:
        expected = self._within if reliability is None else reliability[:, np.newaxis]
        return means / np.sqrt(expected * self._within)


def _within(pairs: Floats, reliabilities: Floats, sizes: Floats) -> Floats:
    """Return the mean likeness within groups. Their mean reliability counts as one more pair."""
    return np.maximum((pairs + reliabilities / sizes) / (sizes * (sizes - 1) + 1), LEAST_LIKENESS)


def _against_rival(affinities: Floats, labels: Labels) -> Fit:
    chosen = np.arange(affinities.shape[1]) == labels[:, np.newaxis]
    return Fit(labels, affinities[chosen], affinities.max(axis=1, where=~chosen, initial=0))
