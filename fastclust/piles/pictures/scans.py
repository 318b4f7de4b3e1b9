"""Find the scripts or languages of a pile of scans.

GAIC sees only what is far *for this pile*: it parts the typefaces of one script, and puts a lone
foreign page with its nearest neighbors. Affinity has one scale for every pile, but is blunt among
manuscripts, whose hands differ as much as their scripts. So sets of pages are joined by affinity,
and those that GAIC cannot tell apart need less of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fastclust.features import pages
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import Embedding
from fastclust.features.multipage import pages_of
from fastclust.piles.method import Groups, Labels, Settings
from fastclust.piles.pictures.affinity import SMALL, Fit, Floats, Panel, join
from fastclust.piles.pictures.placing import (
    ROOM,
    PictureMethod,
    Rows,
    cluster,
    fit_in_batches,
    graph_among,
    part_further,
    representatives,
)

ODDEST = 200  # Pages that fit worst, and so join the panel of a large pile.
LEAST_WHOLE = 1 / 3  # Of `whole`. With less, a ruined page would seem to fit every group.


@dataclass(frozen=True)
class ByAffinity(PictureMethod):
    """Groups documents of page images.

    Attributes
    ----------
    best, few
        The reliability of an endless, clean text, and the number of letters that has half of it.
    whole
        The share of a text that must be more than bare stems for it to be fully reliable. More
        excuses broken print, and then narrow letters of another script.
    same
        The least affinity at which sets that GAIC parted are joined. Less joins typefaces, and then
        kindred scripts or languages.
    favor
        How much less is enough within a group of GAIC's. More keeps the hands of one script
        together, and then a lone page of another with them.
    small_favor
        The same for two sets that GAIC parted, if either is too small for that to mean much.
    """

    descriptor: Descriptor[Any]
    best: float
    few: int
    whole: float
    same: float
    favor: float
    small_favor: float
    familiar: float
    doubt: float

    def likeness(self, first: Rows, second: Rows) -> Rows:
        """Return the cosine between each pair of profiles, whichever way up the pages lie."""
        return pages.likeness(first, second)

    def reliability(self, records: Sequence[Arrays]) -> Floats:
        """Return less for a short text, and for one whose letters have fallen apart."""
        reliabilities = []
        for read in map(pages_of, records):
            letters = sum(len(page["text"]) for page in read)
            whole = sum(float(page.get("whole", 1)) for page in read) / len(read)
            legible = min(max(whole / self.whole, LEAST_WHOLE), 1) ** 2
            reliabilities.append(self.best * legible * letters / (letters + self.few))
        return np.array(reliabilities)

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0.

        GAIC has the last word if its steps are set, or if joining misses the number asked for.
        """
        seed, n_jobs = settings.random_state, settings.n_jobs
        embedding = Embedding(self.descriptor, records, seed, n_jobs, room=ROOM)
        pile = _Pile(self, embedding, self.reliability(records), settings)
        fit, margins = None, np.full(len(records), np.inf)
        if settings.resolution == "auto" and settings.bandwidth is None:
            joined, joined_margins = pile.join()
            if settings.n_clusters in (None, joined.labels.max() + 1):
                fit, margins = joined, joined_margins
        if fit is None:
            fit = pile.judge(cluster(embedding.vectors, settings).labels)
        return Groups(
            fit.labels,
            self.confidence(np.minimum(fit.lead(self.same - self.favor), margins)),
            np.nan_to_num(fit.own, nan=1).astype(np.float64),
            partial(graph_among, embedding.vectors),
        )


@dataclass(frozen=True)
class _Pile:
    method: ByAffinity
    embedding: Embedding
    reliability: Floats
    settings: Settings

    def join(self) -> tuple[Fit, Floats]:
        """Join a panel of the pages into groups; return everyone's fit and margin of joining."""
        method, vectors = self.method, self.embedding.vectors
        settings = replace(self.settings, n_clusters=None, order=None)
        found = cluster(vectors, settings).labels
        chosen = representatives(found, settings.random_state)
        if len(chosen) < len(found):
            chosen = np.union1d(chosen, np.argsort(self.judge(found).own, kind="stable")[:ODDEST])

        parts, _ = part_further(vectors[chosen], found[chosen], SMALL, settings, by_angle=True)
        favor = method.favor * (parts == parts[:, np.newaxis])
        profiles = self.embedding.profiles(chosen)
        likeness = method.likeness(profiles, profiles)
        joined = join(likeness, self.reliability[chosen], favor, method.same, method.small_favor)

        # The others are as doubtful as the panel's members of their kind.
        usual = [np.median(joined.margins[found[chosen] == at]) for at in range(found.max() + 1)]
        margins = np.array(usual)[found]
        margins[chosen] = joined.margins
        return self._fit(chosen, joined.labels), margins

    def judge(self, labels: Labels) -> Fit:
        """Measure how well each page fits the group that `labels` give it."""
        chosen = representatives(labels, self.settings.random_state)
        best, own, rival = self._fit(chosen, labels[chosen])
        agreed = best == labels  # Elsewhere, the given group is at most the second best.
        return Fit(labels, np.where(agreed, own, rival), np.where(agreed, rival, own))

    def _fit(self, chosen: Labels, labels: Labels) -> Fit:
        """Leave the `chosen` pages in their groups, and give the others those they fit best."""
        profiles = self.embedding.profiles(chosen)
        panel = Panel(self.method.likeness(profiles, profiles), self.reliability[chosen], labels)
        if len(chosen) == len(self.reliability):
            return panel.own_fit()

        def fit_batch(rows: Labels) -> Fit:
            likeness = self.method.likeness(self.embedding.profiles(rows), profiles)
            return panel.fit(likeness, self.reliability[rows])

        fit = fit_in_batches(fit_batch, len(self.reliability), self.settings.n_jobs)
        for everyone, members in zip(fit, panel.own_fit(), strict=True):
            everyone[chosen] = members
        return fit
