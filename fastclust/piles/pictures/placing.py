"""What scans and images share: GAIC on their vectors, and one test for strangers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastclust import gaic
from fastclust.errors import UsageError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import Space, fit_space
from fastclust.kernels import neighbor_graph
from fastclust.piles.method import Groups, Labels, Settings
from fastclust.piles.pictures.affinity import Fit, Floats, Panel
from fastclust.threads import map_threads, spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Rows = NDArray[np.float32]

PANEL = 400  # Pictures that stand for all groups. Each other picture is compared with all of them.
FEWEST_ON_PANEL = 8  # Of each group, however many groups there are.
BATCH = 64
NEIGHBORS = 15


class PictureMethod(ABC):
    """A `Method` that places pictures by their affinity to the groups."""

    descriptor: Descriptor[Any]
    familiar: float
    """The least affinity of a picture that belongs. More refuses strangers, and odd members too."""
    doubt: float
    """The lead in affinity over any other answer that multiplies the odds of being right by e."""

    @abstractmethod
    def likeness(self, first: Rows, second: Rows) -> Rows:
        """Return how alike each pair of profiles is, up to 1, on a scale that no pile changes."""

    def reliability(self, records: Sequence[Arrays]) -> Floats | None:
        """Return the likeness that each record would have to another of its kind, if known."""
        return None

    def place(
        self, known: Sequence[Arrays], labels: Labels, records: Sequence[Arrays], settings: Settings
    ) -> Groups:
        """Give each of `records` one of the `labels` of the `known`, or -1 if it is a stranger."""
        numbers, labels = np.unique(labels, return_inverse=True)
        chosen = representatives(labels, settings.random_state)
        members = [known[index] for index in chosen]
        space, _ = fit_space(self.descriptor, members, settings.random_state, settings.n_jobs)
        fit = self.fit(space, members, labels[chosen], records, settings.n_jobs)

        def similarities(rows: Labels) -> "csr_array":
            batches = [rows[start:stop] for start, stop in spans(len(rows), BATCH)]
            profiles = (space.profiles([records[row] for row in batch]) for batch in batches)
            vectors = np.vstack([*map(space.project, profiles)])
            return graph_among(vectors, np.arange(len(rows)))

        placed = np.where(fit.own >= self.familiar, numbers[fit.labels], -1)
        return Groups(
            placed, self.confidence(fit, self.familiar), fit.own.astype(np.float64), similarities
        )

    def fit(
        self,
        space: Space,
        members: Sequence[Arrays],
        labels: Labels,
        records: Sequence[Arrays],
        n_jobs: int,
    ) -> Fit:
        """Find the best group for each of `records`, among those of `members`."""
        profiles = space.profiles(members)
        likeness, reliability = self.likeness(profiles, profiles), self.reliability(members)
        if reliability is None:  # That of the usual member to its nearest.
            nearest = np.sort(likeness)[:, -min(2, len(members))]
            reliability = np.full(len(members), np.median(nearest))
        panel = Panel(likeness, reliability, labels)

        def fit_batch(span: tuple[int, int]) -> Fit:
            batch = [records[index] for index in range(*span)]
            return panel.fit(
                self.likeness(space.profiles(batch), profiles), self.reliability(batch)
            )

        fits = map_threads(fit_batch, spans(len(records), BATCH), n_jobs)
        return Fit(*map(np.concatenate, zip(*fits, strict=True)))

    def confidence(self, fit: Fit, least: float) -> NDArray[np.float64]:
        """Weigh each picture's group against the next best, and against the `least` that belongs."""
        # Nothing speaks for a picture's being alone but that no group is near.
        own = np.where(np.isnan(fit.own), least, fit.own).astype(np.float64)
        rival = np.where(np.isnan(fit.own), fit.rival, np.maximum(fit.rival, least))
        return 0.5 + 0.5 * np.tanh((own - rival) / (2 * self.doubt))


def representatives(labels: Labels, seed: int) -> Labels:
    """Return the indices of about `PANEL` pictures at most, as many of each group as may be."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    each = max(np.sort(ranks)[:PANEL][-1] + 1, FEWEST_ON_PANEL)
    return np.sort(order[ranks < each])


def cluster(vectors: Rows, settings: Settings) -> gaic.Clustering:
    """Run GAIC on the vectors of distinct pictures."""
    if (settings.n_clusters or 0) > len(vectors):
        raise UsageError(
            f"{settings.n_clusters} groups were asked for, but there are only {len(vectors)} "
            "different inputs that can be grouped"
        )
    return gaic.cluster(vectors, **vars(settings))


def graph_among(vectors: Rows, rows: Labels) -> "csr_array":
    """Return the graph of neighbors among some `rows` of `vectors`."""
    return neighbor_graph(vectors[rows], min(NEIGHBORS, len(rows) - 1))
