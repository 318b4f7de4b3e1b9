"""Find the scripts or languages of a pile of scans.

GAIC sees only what is far *for this pile*: it parts the typefaces of one script, and puts a lone
foreign page with its nearest neighbors. Affinity has one scale for every pile, but is blunt among
manuscripts, whose hands differ as much as their scripts. So sets of pages are joined by affinity,
and those that GAIC put together need less of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fastclust.features import pages
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import Space, fit_space
from fastclust.features.multipage import pages_of
from fastclust.piles.method import Groups, Labels, Settings
from fastclust.piles.pictures.affinity import Fit, Floats, Panel, join
from fastclust.piles.pictures.placing import (
    PictureMethod,
    Rows,
    cluster,
    graph_among,
    representatives,
)

ODDEST = 200  # Pages that fit worst, and so join the panel of a large pile.
USUALLY_WHOLE = 0.9  # For records that do not say.


@dataclass(frozen=True)
class ByAffinity(PictureMethod):
    """Groups documents of page images.

    Attributes
    ----------
    best, few
        The reliability of an endless, clean text, and the number of letters that has half of it.
    same
        The least affinity at which sets that GAIC parted are joined. Less joins typefaces, and then
        kindred scripts or languages.
    favor
        How much less is enough within a group of GAIC's. More keeps the hands of one script
        together, and then a lone page of another with them.
    """

    descriptor: Descriptor[Any]
    best: float
    few: int
    same: float
    favor: float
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
            whole = np.mean([page.get("whole", USUALLY_WHOLE) for page in read])
            reliabilities.append(self.best * max(whole, 0.1) * letters / (letters + self.few))
        return np.array(reliabilities)

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0. A steered GAIC has the last word."""
        space, vectors = fit_space(self.descriptor, records, settings.random_state, settings.n_jobs)
        found = cluster(vectors, settings).labels
        free = (settings.n_clusters, settings.resolution, settings.bandwidth) == (
            None,
            "auto",
            None,
        )
        fit = self._settle(space, records, found, settings, free=free)
        typicality = np.nan_to_num(fit.own, nan=1).astype(np.float64)
        return Groups(
            fit.labels,
            self.confidence(fit, self.same - self.favor),
            typicality,
            partial(graph_among, vectors),
        )

    def _settle(
        self,
        space: Space,
        records: Sequence[Arrays],
        found: Labels,
        settings: Settings,
        *,
        free: bool,
    ) -> Fit:
        """Group a panel of the records, and give each of the others the group that it fits best."""
        n_jobs, chosen = settings.n_jobs, representatives(found, settings.random_state)
        if free and len(chosen) < len(records):
            fit = self.fit(space, [records[at] for at in chosen], found[chosen], records, n_jobs)
            chosen = np.union1d(chosen, np.argsort(fit.own, kind="stable")[:ODDEST])

        members, labels = [records[at] for at in chosen], found[chosen]
        profiles, reliability = space.profiles(members), self.reliability(members)
        likeness = self.likeness(profiles, profiles)
        if free:
            favor = self.favor * (labels == labels[:, np.newaxis])
            labels = join(likeness, reliability, favor, self.same)
        own = Panel(likeness, reliability, labels).own_fit()
        if len(chosen) == len(records):
            return own

        fit = self.fit(space, members, labels, records, n_jobs)
        for everyone, panel in zip(fit, own, strict=True):
            everyone[chosen] = panel
        if free:
            return fit
        agreed = fit.labels == found  # Elsewhere, GAIC's group is at most the second best.
        return Fit(
            found, np.where(agreed, fit.own, fit.rival), np.where(agreed, fit.rival, fit.own)
        )
