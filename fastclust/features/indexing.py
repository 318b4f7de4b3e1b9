"""When the neurons of a network get an index, and the axes that it sketches them along."""

import numpy as np

from fastclust.features.projection import fit_projection
from fastclust.osom.competition import Competition
from fastclust.osom.index import MAX_COLUMNS, Index

INDEXED = 16_000  # With fewer neurons the exact search is about as fast.
AXES = 192  # More lose fewer weak overlaps. Scanning the sketches takes time in proportion.
SAMPLE = 4096  # More fit steadier axes, in time that all threads but one spend waiting.
AXIS_LENGTH = 1024  # Before rounding. Longer axes would make sums that float32 cannot hold.


def refresh_index(competition: Competition) -> None:
    """Fit an index if there are many long rows of bytes, and again whenever they have doubled."""
    weights, index = competition.weights, competition.index
    due = 2 * index.fitted if index else INDEXED
    if (
        len(weights) >= due
        and weights.dtype == np.int8
        and 2 * AXES < weights.shape[1] <= MAX_COLUMNS
    ):
        sample = weights[:: -(-len(weights) // SAMPLE)].astype(np.float32)
        mean, axes = fit_projection(sample, AXES, 0, np.random.default_rng(0))
        competition.use(Index(np.rint(mean), np.rint(AXIS_LENGTH * axes), len(weights)))
