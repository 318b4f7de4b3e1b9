"""Group scanned pages by script or language, and images by texture and color."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastclust import gaic
from fastclust.errors import UsageError
from fastclust.features import pages, texture
from fastclust.features.copies import find_originals, with_glance
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import fit_space
from fastclust.features.multipage import across_pages
from fastclust.features.reference import Reference
from fastclust.kernels.neighbors import neighbor_graph
from fastclust.piles.method import Groups, Labels, Settings

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class PictureMethod:
    """Groups the vectors of a descriptor with GAIC."""

    descriptor: Descriptor[Any]
    merges_copies: bool = False

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0."""
        originals = np.arange(len(records))
        if self.merges_copies:
            originals = find_originals(records, settings.n_jobs)
        distinct, places = np.unique(originals, return_inverse=True)
        if (settings.n_clusters or 0) > len(distinct):
            raise UsageError(
                f"{settings.n_clusters} groups were asked for, but there are only "
                f"{len(distinct)} different inputs that can be grouped"
            )
        if settings.order is not None:
            order = np.array(list(dict.fromkeys(places[settings.order].tolist())))
            settings = replace(settings, order=order)
        kept = [records[index] for index in distinct]
        _, vectors = fit_space(self.descriptor, kept, settings.random_state, settings.n_jobs)
        found = gaic.cluster(vectors, **vars(settings))
        return _groups(vectors[places], found.labels[places], found.confidence[places])

    def place(
        self, known: Sequence[Arrays], labels: Labels, records: Sequence[Arrays], settings: Settings
    ) -> Groups:
        """Give each of `records` one of the `labels` of the `known`, or -1 if it is a stranger."""
        numbers, labels = np.unique(labels, return_inverse=True)
        space, old = fit_space(self.descriptor, known, settings.random_state, settings.n_jobs)
        reference = Reference.measure(space, known, old, labels, settings.n_jobs)
        vectors, familiar = reference.embed(records, settings.n_jobs)
        nearest, confidence = gaic.predict(old, labels, vectors, n_jobs=settings.n_jobs)
        belongs = familiar[np.arange(len(nearest)), nearest]
        return _groups(vectors, np.where(belongs, numbers[nearest], -1), confidence)


def _groups(
    vectors: NDArray[np.float32], labels: Labels, confidence: NDArray[np.float64]
) -> Groups:
    distances = np.zeros(len(labels))
    for label in np.unique(labels):
        members = labels == label
        lengths = np.linalg.norm(vectors[members] - vectors[members].mean(axis=0), axis=1)
        distances[members] = lengths / (lengths.mean() or 1)

    def similarities(rows: Labels) -> "csr_array":
        return neighbor_graph(vectors[rows], min(15, len(rows) - 1))

    return Groups(labels, confidence, confidence / (1 + distances), similarities)


def _images(descriptor: Descriptor[Any]) -> PictureMethod:
    describe = partial(with_glance, descriptor.describe)
    return PictureMethod(replace(descriptor, describe=describe), merges_copies=True)


SCANS = {
    "script": PictureMethod(across_pages(pages.SCRIPT)),
    "language": PictureMethod(across_pages(pages.LANGUAGE)),
    "published": PictureMethod(across_pages(pages.PUBLISHED)),
}
"""Their descriptors take an iterable of gray pages."""

IMAGES = {"default": _images(texture.DEFAULT), "published": _images(texture.PUBLISHED)}
"""Their descriptors take an upright RGB image."""


def rotation(record: Arrays) -> int | None:
    """Return the clockwise turn in degrees that levels the lines of a scan, if it is known."""
    turns = (int(array) for key, array in record.items() if key.endswith("/rotation"))
    return next(turns, None)
