"""From a collection's records to the short vectors that are clustered."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.projection import fit_projection, unit_rows


def embed(
    descriptor: Descriptor[Any], records: Sequence[Arrays], seed: int = 0
) -> NDArray[np.float32]:
    """Fit `descriptor` on a sample of `records`, and return one vector for each record."""
    rng = np.random.default_rng(seed)
    chosen = np.sort(rng.permutation(len(records))[: descriptor.sample_size])
    sample = [records[index] for index in chosen]
    model = descriptor.fit(sample, rng)
    profiles = descriptor.profile(model, sample)
    project = fit_projection(profiles, descriptor.dimensions, descriptor.whitening, rng)
    return unit_rows(project(descriptor.profile(model, records)))
