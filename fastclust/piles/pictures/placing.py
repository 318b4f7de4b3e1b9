"""What scans and images share: GAIC on their vectors, and one test for strangers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastclust import gaic
from fastclust.errors import UsageError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import Embedding
from fastclust.features.projection import unit_rows
from fastclust.kernels import neighbor_graph
from fastclust.piles.method import Groups, Labels, Settings
from fastclust.piles.pictures.affinity import Fit, Floats, Panel
from fastclust.threads import map_threads, spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Rows = NDArray[np.float32]

PANEL = 400  # Pictures that stand for all groups. Each other picture is compared with all of them.
FEWEST_ON_PANEL = 8  # Of each group, however many groups there are.
ROOM = 2**28  # Bytes in which profiles are kept. Those beyond are computed again.
BATCH = 128
NEIGHBORS = 15


class PictureMethod(ABC):
    """A `Method` that places pictures by their affinity to the groups."""

    descriptor: Descriptor[Any]
    familiar: float
    """The least affinity of a picture that belongs. More refuses strangers, then odd members."""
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
        earlier = Embedding(
            self.descriptor, members, settings.random_state, settings.n_jobs, room=ROOM
        )
        profiles = earlier.profiles(np.arange(len(members)))
        panel = Panel(self.likeness(profiles, profiles), self.reliability(members), labels[chosen])
        vectors = np.empty((len(records), earlier.vectors.shape[1]), np.float32)

        def fit_batch(rows: Labels) -> Fit:
            batch = [records[row] for row in rows]
            later = earlier.space.profiles(batch)
            vectors[rows] = earlier.space.project(later)
            return panel.fit(self.likeness(later, profiles), self.reliability(batch))

        fit = fit_in_batches(fit_batch, len(records), settings.n_jobs)
        return Groups(
            np.where(fit.own >= self.familiar, numbers[fit.labels], -1),
            self.confidence(fit.lead(self.familiar)),
            fit.own.astype(np.float64),
            partial(graph_among, vectors),
        )

    def confidence(self, lead: Floats) -> NDArray[np.float64]:
        """Return the chance of being right, given the lead in affinity over any other answer."""
        return 0.5 + 0.5 * np.tanh(lead.astype(np.float64) / (2 * self.doubt))


def fit_in_batches(fit_batch: Callable[[Labels], Fit], count: int, n_jobs: int) -> Fit:
    """Return the fit of `count` pictures, given that of any of their indices."""
    batches = [np.arange(*span) for span in spans(count, BATCH)]
    return Fit(*map(np.concatenate, zip(*map_threads(fit_batch, batches, n_jobs), strict=True)))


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


def part_further(
    vectors: Rows, labels: Labels, smallest: int, settings: Settings, *, by_angle: bool = False
) -> tuple[Labels, NDArray[np.float64]]:
    """Let GAIC part each group on its own, and each part; return the parts and their confidence.

    Beside very different pictures, two similar kinds pass for one. A division stands if two of its
    parts have at least the `smallest` size. `by_angle` compares directions from the group's center,
    which finds more, and also cuts a mere gradation in two.
    """
    parts, confidence = labels.copy(), np.ones(len(labels))
    waiting = list(range(labels.max() + 1))
    while waiting:
        members = np.flatnonzero(parts == waiting.pop())
        if 2 * smallest <= len(members) < len(parts):
            centered = vectors[members] - vectors[members].mean(axis=0)
            finer = cluster(unit_rows(centered) if by_angle else centered, settings)
            sizes, first = np.bincount(finer.labels), parts.max() + 1
            if np.count_nonzero(sizes >= smallest) > 1:
                parts[members] = first + finer.labels
                confidence[members] *= finer.confidence
                waiting += range(first, first + len(sizes))
    return np.unique(parts, return_inverse=True)[1], confidence


def graph_among(vectors: Rows, rows: Labels) -> "csr_array":
    """Return the graph of neighbors among some `rows` of `vectors`."""
    return neighbor_graph(vectors[rows], min(NEIGHBORS, len(rows) - 1))
