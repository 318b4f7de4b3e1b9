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
from fastclust.kernels.neighbors import knn
from fastclust.threads import map_threads, spans

MEMBERS_MEASURED = 64
USUAL_SHARE = 0.9  # Of a group's members, so that strays do not widen its spread.
ERROR_SLACK = 1.1  # Sampling error is itself an estimate.
# A group that is far from the rest has more slack, as long as it stays within this share of the
# squared distance to the next.
GAP_SHARE, LONE_SLACK = 0.15, 3.0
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

        def extent(group: int) -> _Extent:
            members = np.flatnonzero(labels == group)[:MEMBERS_MEASURED]
            return _extent(space, [records[index] for index in members])

        extents = map_threads(extent, range(labels.max() + 1), n_jobs)
        centers, spreads, blurs = map(np.array, zip(*extents, strict=True))
        known = spreads[~np.isnan(spreads)]
        spreads[np.isnan(spreads)] = np.median(known) if len(known) else 0
        radii = space.descriptor.slack * spreads
        if len(centers) > 1:
            gaps = knn(centers, 1, n_jobs=n_jobs).distances[:, 0] ** 2
            radii = np.maximum(radii, np.minimum(GAP_SHARE * gaps, LONE_SLACK * spreads))
        return cls(space, vectors, labels, centers, np.maximum(radii, blurs + ROUNDING))

    def embed(
        self, records: Sequence[Arrays], n_jobs: int = 1
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return the vector of each new record, and for each group whether it could belong."""

        def embed_batch(span: tuple[int, int]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
            batch = records[slice(*span)]
            profiles = self.space.profiles(batch)
            distances = np.stack([_squared_lengths(profiles - center) for center in self.centers])
            beyond_chance = distances - ERROR_SLACK * _sampling_error(self.space, batch)
            return self.space.project(profiles), self.radii >= beyond_chance.T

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


class _Extent(NamedTuple):
    center: NDArray[np.float32]
    spread: float  # The squared distance beyond chance that holds most members; NaN for one.
    blur: float  # The least radius: chance can hide the spread of short inputs.


def _extent(space: Space, members: Sequence[Arrays]) -> _Extent:
    profiles, errors, size = space.profiles(members), _sampling_error(space, members), len(members)
    center, blur = profiles.mean(axis=0), (ERROR_SLACK - 1 + 1 / size) * float(errors.mean())
    if size == 1:
        return _Extent(center, np.nan, blur)
    # Each member is measured from the center of the others, as a new input will be.
    distances = _squared_lengths(profiles - center) * (size / (size - 1)) ** 2
    return _Extent(center, np.quantile(distances - errors, USUAL_SHARE), blur)


def _squared_lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.einsum("ij,ij->i", rows, rows)


def _sampling_error(space: Space, records: Sequence[Arrays]) -> NDArray[np.float32]:
    estimate = space.descriptor.sampling_error
    return estimate(space.model, records) if estimate else np.zeros(len(records), np.float32)
