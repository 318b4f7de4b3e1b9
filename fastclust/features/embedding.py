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


class Embedding:
    """A collection in the space that is fitted on a sample of it.

    Parameters
    ----------
    only
        The indices of the records to take, in place of all.
    room
        The bytes in which to keep profiles, for a caller who will ask for them again.

    Attributes
    ----------
    space, vectors
        The fitted descriptor, and the vector of each record taken.
    """

    def __init__(
        self,
        descriptor: Descriptor[Any],
        records: Sequence[Arrays],
        seed: int = 0,
        n_jobs: int = 1,
        *,
        only: NDArray[np.intp] | None = None,
        room: int = 0,
    ) -> None:
        self._records, self._taken = records, np.arange(len(records)) if only is None else only
        self._kept: dict[int, NDArray[np.float32]] = {}
        rng = np.random.default_rng(seed)
        shuffled = rng.permutation(len(self._taken))
        chosen, others = map(np.sort, np.split(shuffled, [descriptor.sample_size]))
        sample = self._read(chosen)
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
        self.space = Space(descriptor, model, projection)
        self.vectors = np.empty((len(self._taken), projection.axes.shape[1]), np.float32)
        most_kept = room // profiles[0].nbytes

        def store(rows: NDArray[np.intp], profiles: NDArray[np.float32]) -> None:
            self.vectors[rows] = self.space.project(profiles)
            kept = rows < most_kept
            self._kept.update(zip(rows[kept].tolist(), profiles[kept], strict=True))

        def embed_others(span: tuple[int, int]) -> None:
            rows = others[slice(*span)]
            store(rows, self.space.profiles(self._read(rows)))

        store(chosen, profiles)
        map_threads(embed_others, spans(len(others), BATCH), n_jobs)

    def profiles(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return the profiles behind some `rows` of the vectors."""
        if all(row in self._kept for row in rows.tolist()):
            return np.stack([self._kept[row] for row in rows.tolist()])
        return self.space.profiles(self._read(rows))

    def _read(self, rows: NDArray[np.intp]) -> list[Arrays]:
        return [self._records[index] for index in self._taken[rows]]


def fit_space(
    descriptor: Descriptor[Any],
    records: Sequence[Arrays],
    seed: int = 0,
    n_jobs: int = 1,
    *,
    only: NDArray[np.intp] | None = None,
) -> tuple[Space, NDArray[np.float32]]:
    """Return just the space and the vectors of an `Embedding`."""
    embedding = Embedding(descriptor, records, seed, n_jobs, only=only)
    return embedding.space, embedding.vectors


def _projected(descriptor: Descriptor[Any], profiles: NDArray[np.float32]) -> NDArray[np.float32]:
    return profiles[:, : profiles.shape[1] // 2] if descriptor.either_way_up else profiles
