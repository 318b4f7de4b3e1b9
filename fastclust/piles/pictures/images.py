"""Find the groups of images. How fine those should be depends on the pile, so GAIC decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fastclust.features.copies import find_originals
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import fit_space
from fastclust.piles.method import Groups, Labels, Settings
from fastclust.piles.pictures.affinity import Floats
from fastclust.piles.pictures.placing import PictureMethod, Rows, cluster, graph_among

# The squared distance at which likeness is 1/2: about that of two views of one swatch. However
# tight a group is, a picture this near is familiar.
NEAR = 0.3


@dataclass(frozen=True)
class ByDistance(PictureMethod):
    """Groups the vectors of a descriptor with GAIC. With `merges_copies`, copies count once."""

    descriptor: Descriptor[Any]
    merges_copies: bool = False
    familiar: float = 0.7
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
        _, vectors = fit_space(
            self.descriptor, records, settings.random_state, settings.n_jobs, only=distinct
        )
        found = cluster(vectors, settings)
        typicality = found.confidence / (1 + _remoteness(vectors, found.labels))
        return Groups(
            found.labels[places],
            found.confidence[places],
            typicality[places],
            partial(graph_among, vectors[places]),
            _count_copies(len(records) - len(distinct)),
        )


def _remoteness(vectors: Rows, labels: Labels) -> Floats:
    """Return each vector's distance from the center of its group, over the mean of those."""
    sizes, centers = np.bincount(labels), np.zeros((labels.max() + 1, vectors.shape[1]))
    np.add.at(centers, labels, vectors)
    distances = np.linalg.norm(vectors - (centers / sizes[:, np.newaxis])[labels], axis=1)
    usual = np.bincount(labels, distances) / sizes
    return distances / np.where(usual > 0, usual, 1)[labels]


def _count_copies(count: int) -> list[str]:
    if count == 1:
        return ["1 image is another in a different format, size or quality, and shares its group."]
    note = f"{count:,} images are others in a different format, size or quality, and share a group."
    return [note] if count else []
