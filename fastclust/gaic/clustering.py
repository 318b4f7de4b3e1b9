"""What `cluster` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from fastclust._engine.partition import Graph
    from fastclust.gaic.distinct import Distinct


@dataclass(frozen=True, eq=False)
class Clustering:
    """The groups of some rows. It unpacks as ``labels, confidence, graph``."""

    labels: NDArray[np.intp]
    """Each row's group, from 0, largest first."""
    confidence: NDArray[np.float64]
    """From 0 to 1: how little of the graph around each row leads to other groups."""
    levels: NDArray[np.intp]
    """The good answers, a row of labels each, from coarse to fine. `labels` is one of them."""
    _graph: "Graph" = field(repr=False)
    _distinct: "Distinct" = field(repr=False)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.labels, self.confidence, self.graph))

    @cached_property
    def graph(self) -> "csr_array":
        """The similarities between neighbors. A copy of a row is linked only to its first, by 1."""
        from scipy.sparse import csr_array

        (starts, targets, weights, _), (firsts, places, _) = self._graph, self._distinct
        copies = np.flatnonzero(firsts[places] != np.arange(len(places)))
        originals = firsts[places[copies]]
        rows = np.concatenate([firsts.repeat(np.diff(starts)), copies, originals])
        columns = np.concatenate([firsts[targets], originals, copies])
        values = np.concatenate([weights, np.ones(2 * len(copies))])
        return csr_array((values, (rows, columns)), shape=(len(places),) * 2)
