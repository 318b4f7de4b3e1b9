"""A checked call, which the default method and the published one both answer."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.partition import Graph, Nodes
from fastclust.gaic.distinct import Distinct, Indices
from fastclust.kernels import approximate_knn


class Answer(NamedTuple):
    """The groups of the distinct rows."""

    labels: Indices
    confidence: NDArray[np.float64]
    graph: Graph
    others: list[Indices]
    """Other good answers, each with another number of groups."""


@dataclass(frozen=True)
class Task:
    """A table of at least two distinct rows, and how to link them."""

    table: NDArray[Any]
    metric: str
    distinct: Distinct
    n_neighbors: int
    bandwidth: int | None
    places: Indices
    """The place of each row in the order of the band."""
    seed: int
    threads: int

    def rows(self, chosen: Indices, against: Indices | None = None) -> NDArray[Any]:
        """Return some rows. Of distances, take those `against` others, by default each other."""
        if self.metric != "precomputed":
            return self.table[chosen]
        return self.table[np.ix_(chosen, chosen if against is None else against)]

    def neighbors(self) -> tuple[Nodes, NDArray[np.float64]]:
        """Search among the distinct rows."""
        indices, distances = approximate_knn(
            self.table,
            self.n_neighbors,
            metric=self.metric,
            among=self.distinct.firsts,
            random_state=self.seed,
            n_jobs=self.threads,
        )
        return indices.astype(np.uint32), distances

    def in_band(self, indices: Nodes) -> NDArray[np.bool_]:
        """Mark the neighbors that lie near enough in the order."""
        if self.bandwidth is None:
            return np.ones(indices.shape, bool)
        return abs(self.places[indices] - self.places[:, np.newaxis]) <= self.bandwidth
