"""What every way of grouping a pile takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Settings:
    """The caller's choices, which mean what they do in `fastclust.GAIC`."""

    n_clusters: int | None = None
    n_neighbors: int | Literal["auto"] = "auto"
    resolution: float | Literal["auto"] = "auto"
    bandwidth: int | None = None
    order: NDArray[np.intp] | None = None
    random_state: int = 0
    n_jobs: int = 1


class Groups(NamedTuple):
    """An answer for each record of a pile."""

    labels: Labels
    """Each record's group, or -1 for none."""
    confidence: NDArray[np.float64]
    """From 0 to 1: how likely the record is to be in the right group."""
    typicality: NDArray[np.float64]
    """Orders the members of a group, the most typical highest."""
    similarities: "Callable[[Labels], csr_array]"
    """Gives the symmetric graph of neighbors among some records, weighted by their likeness."""
    notes: Sequence[str] = ()
    """Sentences for the summary."""


class Method(Protocol):
    """How one kind of input is described and grouped."""

    @property
    def descriptor(self) -> Descriptor[Any]:
        """Makes the record of an input."""

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0."""

    def place(
        self, known: Sequence[Arrays], labels: Labels, records: Sequence[Arrays], settings: Settings
    ) -> Groups:
        """Give each of `records` one of the `labels` of the `known`, or -1 if it is a stranger."""
