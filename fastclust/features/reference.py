"""What is kept of a grouping, so that later inputs can be placed in its groups or refused.

The short vectors say which group is nearest, but they drop whatever the old collection never
showed, which is just what makes a new input strange. So familiarity is judged on the long
profiles: an input must lie about as near to its group's center as the old members did.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import BATCH, Space
from fastclust.features.projection import Projection
from fastclust.threads import map_threads, spans

MEMBERS_MEASURED = 64
USUAL_SHARE = 0.9  # A group's radius holds this share of its members, so strays do not widen it.
SLACK = 2.5  # On squared distances.
ERROR_SLACK = 1.1  # Sampling error is itself an estimate.
ROUNDING = 1e-6


class Reference(NamedTuple):
    """A fitted space with its grouped vectors, and each group's center and squared radius."""

    space: Space
    vectors: NDArray[np.float32]
    labels: NDArray[np.intp]
    centers: NDArray[np.float32]
    radii: NDArray[np.float32]

    @classmethod
    def measure(
        cls,
        space: Space,
        records: Sequence[Arrays],
        vectors: NDArray[np.float32],
        labels: NDArray[np.intp],
        n_jobs: int = 1,
    ) -> Self:
        """Measure groups that are numbered from 0, on records in an arbitrary order."""

        def extent(group: int) -> tuple[NDArray[np.float32], float]:
            members = [records[at] for at in np.flatnonzero(labels == group)[:MEMBERS_MEASURED]]
            profiles, size = space.profiles(members), len(members)
            center = profiles.mean(axis=0)
            if size == 1:
                return center, np.nan
            # Each member is measured from the center of the others, as a new input will be.
            distances = _squared_lengths(profiles - center) * (size / (size - 1)) ** 2
            return center, np.quantile(distances - _sampling_error(space, members), USUAL_SHARE)

        centers, radii = map(
            np.array, zip(*map_threads(extent, range(labels.max() + 1), n_jobs), strict=True)
        )
        known = radii[~np.isnan(radii)]
        radii[np.isnan(radii)] = np.median(known) if len(known) else 0
        return cls(space, vectors, labels, centers, np.maximum(radii, ROUNDING))

    def embed(
        self, records: Sequence[Arrays], n_jobs: int = 1
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return the vector of each new record, and for each group whether it could belong."""

        def embed_batch(span: tuple[int, int]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
            batch = records[slice(*span)]
            profiles = self.space.profiles(batch)
            distances = np.stack([_squared_lengths(profiles - center) for center in self.centers])
            beyond_chance = distances - ERROR_SLACK * _sampling_error(self.space, batch)
            return self.space.project(profiles), SLACK * self.radii >= beyond_chance.T

        vectors, familiar = zip(
            *map_threads(embed_batch, spans(len(records), BATCH), n_jobs), strict=True
        )
        return np.concatenate(vectors), np.concatenate(familiar)

    def to_arrays(self) -> Arrays:
        """Return everything but the descriptor, for storing."""
        arrays = {f"model.{name}": array for name, array in self.space.model.items()}
        arrays |= self.space.projection._asdict()
        return arrays | {name: getattr(self, name) for name in self._fields[1:]}

    @classmethod
    def from_arrays(cls, descriptor: Descriptor[Any], arrays: Arrays) -> Self:
        """Undo `to_arrays`."""
        model = {name[6:]: arrays[name] for name in arrays if name.startswith("model.")}
        space = Space(descriptor, model, Projection(arrays["mean"], arrays["axes"]))
        return cls(space, *(arrays[name] for name in cls._fields[1:]))


def _squared_lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.einsum("ij,ij->i", rows, rows)


def _sampling_error(space: Space, records: Sequence[Arrays]) -> NDArray[np.float32]:
    estimate = space.descriptor.sampling_error
    return estimate(space.model, records) if estimate else np.zeros(len(records), np.float32)
