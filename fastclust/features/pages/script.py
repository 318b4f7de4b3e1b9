"""Pages by script: how often each shape of letter occurs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.pages.codebook import Codebook, either_way_up
from fastclust.features.pages.layout import find_layouts
from fastclust.features.pages.shapes import RECORD, describe_page

CODEBOOK = Codebook(size=256, axes=28, floor=0.3, softness=0.06, tolerance=8, reach=0.75)
MAX_LETTERS = 700  # More say little that is new.


def describe_script(page: NDArray[np.uint8]) -> Arrays:
    """Return the record of a page."""
    return describe_page(find_layouts(page), MAX_LETTERS)


def shape_profiles(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the square root of each code's frequency on each page."""
    counts = [record["weights"] @ CODEBOOK.shares(model, record) for record in records]
    return either_way_up(np.sqrt(counts))


SCRIPT = Descriptor(
    f"script-{RECORD}",
    describe_script,
    CODEBOOK.fit,
    shape_profiles,
    either_way_up=True,
)
"""Compares grey pages by their script, or by styles as far apart as Fraktur and Antiqua."""
