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

SMALL = 5  # Fewer pages that stand out of a group are mostly one book, not a kind of their own.
LEAST_LIKENESS = 1e-3  # Within a group, so that one of unrelated pictures divides nothing by 0.
# Pictures that are more alike than this times their reliability share a fault, such as one book's
# broken type, which says nothing of their kind. Less would join close languages.
MOST_OVER_RELIABILITY = 1.3


class Fit(NamedTuple):
    """For each picture: a group, its affinity to that, and its greatest affinity to another."""

    labels: Labels
    own: Floats
    rival: Floats

    def lead(self, least: float) -> Floats:
        """Return by how much each group beats the next best, and the `least` that belongs.

        Nothing speaks for a picture's being alone in its group but that no other is near.
        """
        alone = np.isnan(self.own)
        return np.where(alone, least - self.rival, self.own - np.maximum(self.rival, least))


class Joined(NamedTuple):
    """For each picture: its group, and the least margin by which its side joined a larger one."""

    labels: Labels
    margins: Floats


def join(
    likeness: Floats, reliability: Floats, favor: Floats, least: float, small_favor: float = 0
) -> Joined:
    """Start with each picture alone, and join the closest two sets until none reach `least`.

    The mean of `favor` between two sets is added to their affinity, or at least `small_favor` if
    either has under `SMALL` members.
    """
    sums, favors = likeness.astype(np.float32), favor.astype(np.float32)
    np.fill_diagonal(sums, 0)
    labels, sizes, margins = np.arange(len(sums)), np.ones(len(sums)), np.full(len(sums), np.inf)
    reliabilities, norms = reliability.astype(np.float64), np.sqrt(reliability)
    closeness = (sums / np.outer(norms, norms) + np.maximum(favors, small_favor)).astype(np.float32)
    np.fill_diagonal(closeness, -np.inf)
    while (margin := closeness.flat[best := closeness.argmax()] - least) >= 0:
        gone, kept = sorted(divmod(int(best), len(sums)), key=sizes.__getitem__)
        moved = labels == gone
        labels[moved], margins[moved] = kept, np.minimum(margins[moved], margin)
        for totals in (sums, sums.T, favors, favors.T, sizes, reliabilities):
            totals[kept] += totals[gone]
        norms[kept] = np.sqrt(_within(sums[kept, kept], reliabilities[kept], sizes[kept]))
        pairs, small = sizes[kept] * sizes, np.minimum(sizes, sizes[kept]) < SMALL
        row = sums[kept] / (pairs * norms[kept] * norms)
        row += np.maximum(favors[kept] / pairs, small_favor * small)
        closeness[kept] = closeness[:, kept] = np.where(closeness[kept] > -np.inf, row, -np.inf)
        closeness[gone] = closeness[:, gone] = -np.inf
    return Joined(np.unique(labels, return_inverse=True)[1], margins)


class Panel:
    """Members of groups, numbered from 0, against which pictures are measured.

    Where no `reliability` is known, a picture is expected to be as like the members of a group as
    they are like one another, and a lone member as the usual one is like its nearest.
    """

    def __init__(self, likeness: Floats, reliability: Floats | None, labels: Labels) -> None:
        self._labels, self._reliability = labels, reliability
        if reliability is None:
            nearest = np.sort(likeness)[:, -min(2, len(labels))]
            reliability = np.full(len(labels), np.median(nearest))
        self._members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        self._sizes = self._members.sum(axis=0)
        self._sums = (likeness - np.diag(likeness.diagonal())) @ self._members
        pairs = np.sum(self._sums * self._members, axis=0)
        self._within = _within(pairs, reliability @ self._members, self._sizes)

    def fit(self, likeness: Floats, reliability: Floats | None) -> Fit:
        """Find the best group for other pictures, given their likeness to each member.

        A group may hold several styles, so the likeness to its nearest member counts if higher.
        """
        affinities = self._affinities(likeness @ self._members / self._sizes, reliability)
        nearest = np.arange(len(likeness)), self._labels[likeness.argmax(axis=1)]
        affinities[nearest] = np.maximum(affinities[nearest], likeness.max(axis=1))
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
    reliability = reliabilities / sizes
    mean = (pairs + reliability) / (sizes * (sizes - 1) + 1)
    return np.clip(mean, LEAST_LIKENESS, MOST_OVER_RELIABILITY * reliability)


def _against_rival(affinities: Floats, labels: Labels) -> Fit:
    chosen = np.arange(affinities.shape[1]) == labels[:, np.newaxis]
    return Fit(labels, affinities[chosen], affinities.max(axis=1, where=~chosen, initial=0))
