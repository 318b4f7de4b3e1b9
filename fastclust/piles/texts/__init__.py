"""Group texts by language, by script, or by the paper's descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastclust import gaic
from fastclust.features import text
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import fit_space
from fastclust.piles.method import Groups, Labels, Method, Settings


@dataclass(frozen=True)
class _Embedded:
    """Runs GAIC on a descriptor's vectors."""

    descriptor: Descriptor[Any]

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        _, vectors = fit_space(self.descriptor, records, settings.random_state, settings.n_jobs)
        found = gaic.cluster(vectors, **vars(settings))
        labels = found.labels
        if self.descriptor.categorical:
            labels = np.unique(vectors.round(2), axis=0, return_inverse=True)[1].ravel()
        return Groups(labels, found.confidence, found.confidence, lambda at: found.graph[at][:, at])

    def place(
        self, known: Sequence[Arrays], labels: Labels, records: Sequence[Arrays], settings: Settings
    ) -> Groups:
        from fastclust.kernels.neighbors import neighbor_graph

        space, vectors = fit_space(self.descriptor, known, settings.random_state, settings.n_jobs)
        new = space.project(space.profiles(records))
        placed, confidence = gaic.predict(vectors, labels, new, n_jobs=settings.n_jobs)
        return Groups(placed, confidence, confidence, lambda at: neighbor_graph(new[at], 1))


LANGUAGE: Method = _Embedded(text.LANGUAGE)
SCRIPT: Method = _Embedded(text.SCRIPT)
PUBLISHED: Method = _Embedded(text.PUBLISHED)
