"""Find the groups of images. How fine those should be depends on the pile, so GAIC decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.features.copies import find_originals
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import Embedding
from fastclust.piles.method import Groups, Labels, Settings
from fastclust.piles.pictures.affinity import Floats
from fastclust.piles.pictures.placing import PictureMethod, Rows, cluster, graph_among, part_further

# The squared distance at which likeness is 1/2, about that between swatches of one material. More
# lets a tight group take in slight variants, and then other materials.
NEAR = 1.0
MOST_NEIGHBORS = 6  # GAIC's usual 15 reach across a group of a few swatches; fewer break it up.
FEWEST_NEIGHBORS = 4  # With fewer, two very similar shots use up a group that was asked for.
# A part of a group stands alone if it has this many images and this share of the pile. Smaller ones
# are mostly one material at one distance.
SMALLEST_PART, SMALLEST_SHARE = 8, 0.02


@dataclass(frozen=True)
class ByDistance(PictureMethod):
    """Groups the vectors of a descriptor with GAIC. With `merges_copies`, copies count once."""

    descriptor: Descriptor[Any]
    merges_copies: bool = False
    familiar: float = 0.72
    doubt: float = 0.06

    def likeness(self, first: Rows, second: Rows) -> Rows:
        """Return a likeness that falls as the squared distance grows, so that ratios compare."""
        squares = [np.einsum("ij,ij->i", rows, rows) for rows in (first, second)]
        return NEAR / (NEAR + (np.add.outer(*squares) - 2 * first @ second.T).clip(0))

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0."""
        originals = np.arange(len(records))
        if self.merges_copies:
            originals = find_originals(records, settings.n_jobs)
        distinct, places = np.unique(originals, return_inverse=True)
        if settings.order is not None:
            first_seen = dict.fromkeys(places[settings.order].tolist())
            settings = replace(settings, order=np.array(list(first_seen)))
        vectors = Embedding(
            self.descriptor, records, settings.random_state, settings.n_jobs, only=distinct
        ).vectors
        labels, confidence = _find(vectors, settings)
        typicality = confidence / (1 + _remoteness(vectors, labels))
        return Groups(
            labels[places],
            confidence[places],
            typicality[places],
            partial(graph_among, vectors[places]),
            _count_copies(len(records) - len(distinct)),
        )


def _find(vectors: Rows, settings: Settings) -> tuple[Labels, NDArray[np.float64]]:
    """Return labels and confidence. If the caller has set nothing, look within each group too."""
    free = not (settings.n_clusters or settings.bandwidth) and settings.resolution == "auto"
    if settings.n_neighbors == "auto":
        if free and len(vectors) > MOST_NEIGHBORS**2:
            settings = replace(settings, n_neighbors=MOST_NEIGHBORS)
        elif settings.n_clusters and len(vectors) < FEWEST_NEIGHBORS**2:
            settings = replace(settings, n_neighbors=FEWEST_NEIGHBORS)
    found = cluster(vectors, settings)
    if not free:
        return found.labels, found.confidence
    smallest = max(SMALLEST_PART, int(SMALLEST_SHARE * len(vectors)))
    labels, confidence = part_further(
        vectors, found.labels, smallest, replace(settings, order=None)
    )
    return labels, found.confidence * confidence


def _remoteness(vectors: Rows, labels: Labels) -> Floats:
    """Return each vector's distance from the center of its group, over the mean of those."""
    sizes, centers = np.bincount(labels), np.zeros((labels.max() + 1, vectors.shape[1]))
    np.add.at(centers, labels, vectors)
    distances = np.linalg.norm(vectors - (centers / sizes[:, np.newaxis])[labels], axis=1)
    usual = np.bincount(labels, distances) / sizes
    return distances / np.where(usual > 0, usual, 1)[labels]


def _count_copies(count: int) -> list[str]:
    some = (
        "1 image is a copy of another" if count == 1 else f"{count:,} images are copies of others"
    )
    return (
        [f"{some} in a different format, size or quality; copies share a group."] if count else []
    )
