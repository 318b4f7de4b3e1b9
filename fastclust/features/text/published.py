"""The bottom-up paper's descriptor for text: each letter is reduced to its height on the line."""

import unicodedata
from functools import cache

import numpy as np

from fastclust.errors import FeaturelessError
from fastclust.features import letter_classes
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.letter_classes import ASCENDER, DESCENDER, SHORT
from fastclust.features.text.words import plain, spread_sample

TALL = "bdfhkltßđłðþбђћфβδζθλξ"
DEEP = "gjpqyþQJдруфцщџђјДЦЩЏβγζημξρφχψς"
MARKS_ABOVE, MARKS_BELOW = (230, 232), (202, 220)  # Unicode's combining classes.
FEWEST_LETTERS = 40  # For their sixteen kinds of pair to have a texture.
MOST_CHARACTERS = 12_000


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


def _code(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf":  # Soft hyphens and joiners stand inside words.
        return ""
    return chr(letter_class(character)) if category[0] in "LM" else " "


def _describe(text: str) -> Arrays:
    text = unicodedata.normalize("NFKC", plain(text))
    words = text.translate({ord(character): _code(character) for character in set(text)}).split()
    codes = spread_sample(" ".join(words), MOST_CHARACTERS).replace(" ", "").encode()
    if len(codes) < FEWEST_LETTERS:
        raise FeaturelessError(
            f"too little text: {len(codes)} letters, of {FEWEST_LETTERS} needed"
            if codes
            else "no text"
        )
    return letter_classes.cooccurrence_record(np.frombuffer(codes, np.uint8))


PUBLISHED = Descriptor(
    "letter-classes-1", _describe, letter_classes.fit_scales, letter_classes.scaled_features
)
