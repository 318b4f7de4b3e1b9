"""From a collection's records to the short vectors that are clustered."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.projection import Projection, fit_projection, unit_rows
from fastclust.threads import map_threads, spans

BATCH = 32  # Records whose profiles are held at once by one thread.


class Space(NamedTuple):
    """A descriptor as fitted to one collection."""

    descriptor: Descriptor[Any]
    model: Arrays
    projection: Projection

    def profiles(self, records: Sequence[Arrays]) -> NDArray[np.float32]:
        """Return the long rows that say all that the descriptor knows of `records`."""
        return self.descriptor.profile(self.model, records)

    def project(self, profiles: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the vectors of `profiles`."""
        return unit_rows(
            self.projection(_projected(self.descriptor, profiles)), self.descriptor.length_power
        )


def fit_space(
    descriptor: Descriptor[Any],
    records: Sequence[Arrays],
    seed: int = 0,
    n_jobs: int = 1,
    *,
    only: NDArray[np.intp] | None = None,
) -> tuple[Space, NDArray[np.float32]]:
    """Fit `descriptor` on a sample of `records`; return the space and every record's vector.

    `only` gives the indices of the records to take, in place of all.
    """
    taken = np.arange(len(records)) if only is None else only
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(taken))
    chosen, others = map(np.sort, np.split(shuffled, [descriptor.sample_size]))
    sample = [records[index] for index in taken[chosen]]
    model = descriptor.fit(sample, rng)

    def profile_sample(span: tuple[int, int]) -> NDArray[np.float32]:
        return descriptor.profile(model, sample[slice(*span)])

    profiles = np.concatenate(map_threads(profile_sample, spans(len(sample), BATCH), n_jobs))
    projection = fit_projection(
        _projected(descriptor, profiles),
        descriptor.dimensions,
        descriptor.whitening,
        rng,
        denoise=descriptor.denoise,
    )
    space = Space(descriptor, model, projection)
    vectors = np.empty((len(taken), projection.axes.shape[1]), np.float32)
    vectors[chosen] = space.project(profiles)

    def embed_others(span: tuple[int, int]) -> None:
        batch = others[slice(*span)]
        vectors[batch] = space.project(space.profiles([records[index] for index in taken[batch]]))

    map_threads(embed_others, spans(len(others), BATCH), n_jobs)
    return space, vectors


def _projected(descriptor: Descriptor[Any], profiles: NDArray[np.float32]) -> NDArray[np.float32]:
    return profiles[:, : profiles.shape[1] // 2] if descriptor.either_way_up else profiles


def embed(
    descriptor: Descriptor[Any], records: Sequence[Arrays], seed: int = 0
) -> NDArray[np.float32]:
    """Return one vector for each record, in the space that `fit_space` finds."""
    return fit_space(descriptor, records, seed)[1]
