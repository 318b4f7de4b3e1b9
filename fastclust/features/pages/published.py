"""Pages as in the bottom-up paper: the co-occurrence of four classes of letter height."""

import numpy as np
from numpy.typing import NDArray

from fastclust.features import letter_classes
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.pages.layout import find_layouts
from fastclust.features.pages.letters import Letters, find_letters, find_rotation


def classify_letters(letters: Letters) -> NDArray[np.uint8]:
    """Return the class of each letter, with the page turned so that ascenders are the commoner."""
    tall = letters.tall()
    above, below = tall.sum(axis=0)
    if below > above:
        tall = tall[::-1, ::-1]
    return (tall @ [letter_classes.ASCENDER, letter_classes.DESCENDER]).astype(np.uint8)


def describe_classes(page: NDArray[np.uint8]) -> Arrays:
    """Return the co-occurrence features of a page's letter classes."""
    layout = find_layouts(page)[0]
    letters = find_letters(layout)
    record = letter_classes.cooccurrence_record(classify_letters(letters))
    return record | {"rotation": find_rotation(layout, letters)}


PUBLISHED = Descriptor(
    "page-classes-7", describe_classes, letter_classes.fit_scales, letter_classes.scaled_features
)
"""Compares gray pages by the paper's descriptor, so that its experiments can be repeated."""
