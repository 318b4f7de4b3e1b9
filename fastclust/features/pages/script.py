"""Pages by script: how often each shape of letter occurs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.pages.codebook import Codebook, either_way_up
from fastclust.features.pages.layout import find_layouts
from fastclust.features.pages.shapes import RECORD, describe_page
from fastclust.features.projection import unit_rows

CODEBOOK = Codebook(size=384, axes=22, floor=0.2, softness=0.06, tolerance=4, reach=0.82)
MAX_LETTERS = 700  # More say little that is new.
# Handwritten words use all codes about evenly, and differ only in how they spread. More weight on
# that parts the scripts of manuscripts, and then their hands.
SPREAD_WEIGHT = 0.35


def describe_script(page: NDArray[np.uint8]) -> Arrays:
    """Return the record of a page."""
    return describe_page(find_layouts(page), MAX_LETTERS)


def shape_profiles(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the square root of each code's frequency on each page, and how its shapes spread."""
    counts, spreads = [], []
    for record in records:
        shapes, weights = CODEBOOK.shapes(model, record), record["weights"]
        counts.append(weights @ CODEBOOK.shares(model, shapes))
        even = np.eye(shapes.shape[-1], dtype=np.float32) / shapes.shape[-1]
        spreads.append((shapes.mT * weights @ shapes - even).reshape(2, -1))
    blocks = [unit_rows(np.sqrt(counts)), SPREAD_WEIGHT * unit_rows(np.array(spreads))]
    return either_way_up(np.concatenate(blocks, axis=-1))


SCRIPT = Descriptor(
    f"script-{RECORD}",
    describe_script,
    CODEBOOK.fit,
    shape_profiles,
    either_way_up=True,
)
"""Compares gray pages by their script, or by styles as far apart as Fraktur and Antiqua."""
