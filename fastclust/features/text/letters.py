"""The two loops over every character of a text."""

import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

from fastclust._ext import load

_KNOWN = np.zeros(sys.maxunicode + 1, np.int32)  # Filled as characters are met.


def _translate(character: str) -> int:
    category = unicodedata.category(character)
    if category == "Cf":  # Soft hyphens and joiners stand inside words.
        return -1
    return ord(character if category[0] in "LM" else " ")


def keep_letters(text: str) -> str:
    """Return the words of `text`, made of letters and their marks, with a space between each two.

    >>> keep_letters(" 1. l'été,  2024!")
    'l été'
    """
    return load("letters").keep_letters(text, _KNOWN, _translate)


def count_runs(words: str, passage: int, bits: int) -> tuple[NDArray[np.float32], int]:
    """Count the runs of one to three letters in what `keep_letters` returned.

    A word's ends count as letters, and a word counts once in each stretch of `passage` words.
    Returns the counts, hashed into ``2**bits`` columns, and their sum.
    """
    counts = np.zeros(2**bits, np.float32)
    codes = np.frombuffer(f" {words} ".encode("utf-32-le"), np.uint32)
    return counts, load("letters").count_runs(codes, passage, bits, counts)
