"""Pages by language: which shapes of letter begin and end words, and which follow which."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.pages.codebook import Codebook, either_way_up
from fastclust.features.pages.layout import find_layouts, mended
from fastclust.features.pages.shapes import RECORD, describe_page, sum_by_group
from fastclust.features.projection import unit_rows

CODEBOOK = Codebook(size=32, axes=24, floor=0.1, softness=0.15, tolerance=0, reach=0)
LENGTHS, PLACES = 5, 3  # Longer words, and later places in a word, are pooled with the last.
RARE = 0.02  # Added to a code's frequency, so that the chance of a rare one is not magnified.
ENDING_WEIGHT = 1.5  # Of the pairs that close words, which say most about a language.
MIN_LETTERS, MAX_LETTERS = 80, 2500


def describe_prose(page: NDArray[np.uint8]) -> Arrays:
    """Return the record of a page that has enough text to show its language."""
    record = describe_page([*map(mended, find_layouts(page))], MAX_LETTERS)
    if len(record["text"]) < MIN_LETTERS:
        raise FeaturelessError("too little text to tell its language")
    return record


def spelling_profiles(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the habits of spelling of each page."""
    return either_way_up(unit_rows(np.stack([_both_ways(model, record) for record in records])))


def _both_ways(model: Arrays, record: Arrays) -> list[NDArray[np.float32]]:
    # A typeface biases how often each code is seen, but not where in a word. So each letter counts
    # by how far it departs from its page's mean.
    text, spaces = record["text"], record["spaces"][:-1]
    shares = CODEBOOK.shares(model, record)
    frequencies = np.bincount(text).astype(np.float32) / len(text)
    usual = (frequencies @ shares)[:, np.newaxis]
    surprises = (shares - usual) / np.sqrt(usual + RARE)
    surprises /= max(np.sqrt((frequencies @ surprises**2).sum(axis=1).mean()), 1e-6)
    return [_habits(surprises[0, text], spaces), _habits(surprises[1, text[::-1]], spaces[::-1])]


def _habits(letters: NDArray[np.float32], spaces: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Sum letters by their place in a word, and pairs of them: anywhere, first and last."""
    starts = np.flatnonzero(np.r_[True, spaces])
    lengths = np.diff(starts, append=len(letters))
    places, length = (
        np.arange(len(letters)) - np.repeat(starts, lengths),
        np.repeat(lengths, lengths),
    )
    slots = PLACES * (np.minimum(length, LENGTHS) - 1) + np.minimum(places, PLACES - 1)
    following = length - 1 - places

    def pairs(firsts: NDArray[np.bool_], step: int = 1) -> NDArray[np.float32]:
        at = np.flatnonzero(firsts & (following >= step))
        return letters[at].T @ letters[at + step]

    blocks = [
        sum_by_group(letters, slots, LENGTHS * PLACES),
        sum_by_group(letters, np.minimum(following, PLACES), PLACES + 1)[:PLACES],
        pairs(places == 0),
        ENDING_WEIGHT * pairs(following == 1),
        pairs(places >= 0),
        pairs(places >= 0, 2),
    ]
    return np.concatenate(blocks, axis=None)


LANGUAGE = Descriptor(
    f"language-{RECORD}",
    describe_prose,
    CODEBOOK.fit,
    spelling_profiles,
    dimensions=16,
    either_way_up=True,
)
"""Compares gray pages by their language, in whatever script and typeface."""
