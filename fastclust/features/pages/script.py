"""Pages by script: how often each shape of letter occurs."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.pages.codebook import Codebook
from fastclust.features.pages.shapes import RECORD, describe_page

CODEBOOK = Codebook(size=192, axes=32, damping=1, softness=0.09)
MAX_LETTERS = 700  # More say little that is new.


def shape_profiles(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the square root of each code's frequency on each page."""
    counts = [record["weights"] @ CODEBOOK.shares(model, record) for record in records]
    return np.sqrt(np.mean(counts, axis=1))


SCRIPT = Descriptor(
    f"script-{RECORD}",
    partial(describe_page, max_letters=MAX_LETTERS),
    CODEBOOK.fit,
    shape_profiles,
)
"""Compares grey pages by their script, or by styles as far apart as Fraktur and Antiqua."""
