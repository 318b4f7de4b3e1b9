"""The bottom-up paper's descriptor for text: each letter is reduced to its height on the line."""

import unicodedata
from functools import cache

import numpy as np

from fastclust.features import letter_classes
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.letter_classes import ASCENDER, DESCENDER, SHORT
from fastclust.features.text.words import words_in

TALL = "bdfhkltßđłðþбђћфβδζθλξ"
DEEP = "gjpqyþQJдруфцщџђјДЦЩЏβγζημξρφχψς"
MARKS_ABOVE, MARKS_BELOW = (230, 232), (202, 220)  # Unicode's combining classes.


@cache
def letter_class(letter: str) -> int:
    """Return the class of a Latin, Cyrillic or Greek letter; others count by case and marks.

    >>> [letter_class(letter) for letter in "aTpçý"]
    [0, 1, 2, 2, 3]
    """
    base, *marks = list(unicodedata.normalize("NFD", letter))
    places = [unicodedata.combining(mark) for mark in marks]
    rises = base.isupper() or base in TALL or any(place in MARKS_ABOVE for place in places)
    falls = base in DEEP or any(place in MARKS_BELOW for place in places)
    return SHORT + ASCENDER * rises + DESCENDER * falls


def _describe(text: str) -> Arrays:
    codes = np.fromiter(map(letter_class, words_in(text).replace(" ", "")), np.uint8)
    return letter_classes.cooccurrence_record(codes)


PUBLISHED = Descriptor(
    "letter-classes-1", _describe, letter_classes.fit_scales, letter_classes.scaled_features
)
