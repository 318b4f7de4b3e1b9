"""Pages by language: which shapes of letter begin and end words of each length."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.pages.codebook import Codebook
from fastclust.features.pages.shapes import RECORD, describe_page, sum_by_group
from fastclust.features.projection import unit_rows

CODEBOOK = Codebook(size=24, axes=24, damping=0.1, softness=0.15)
LENGTHS, PLACES = 5, 3  # Longer words, and later places in a word, are pooled with the last.
RARE = 0.02  # Added to a code's frequency, so that the chance of a rare one is not magnified.
PAIR_WEIGHT = 1.5  # Of the pairs that open words, against single letters.
MIN_LETTERS, MAX_LETTERS = 80, 2500


def describe_prose(page: NDArray[np.uint8]) -> Arrays:
    """Return the record of a page that has enough text to show its language."""
    record = describe_page(page, MAX_LETTERS)
    if len(record["text"]) < MIN_LETTERS:
        raise FeaturelessError("too little text to tell its language")
    return record


def spelling_profiles(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the habits of spelling of each page, and the frequency of each code on it."""
    return np.stack([_profile(model, record) for record in records])


def _profile(model: Arrays, record: Arrays) -> NDArray[np.float32]:
    # A typeface biases how often each code is seen, but not where in a word. So each letter counts
    # by how far it departs from its page's mean.
    text, spaces = record["text"], record["spaces"][:-1]
    shares = CODEBOOK.shares(model, record)
    frequencies = np.bincount(text).astype(np.float32) / len(text)
    usual = (frequencies @ shares)[:, np.newaxis]
    surprises = (shares - usual) / np.sqrt(usual + RARE)
    surprises /= max(np.sqrt((frequencies @ surprises**2).sum(axis=1).mean()), 1e-6)
    habits = _habits(surprises[0, text], spaces) + _habits(surprises[1, text[::-1]], spaces[::-1])
    return np.r_[unit_rows(habits), np.sqrt(usual.mean(axis=0)).ravel()]


def _habits(letters: NDArray[np.float32], spaces: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Sum letters by their word's length and their place in it, and the pairs that open words."""
    starts = np.flatnonzero(np.r_[True, spaces])
    lengths = np.diff(starts, append=len(letters))
    places = np.arange(len(letters)) - np.repeat(starts, lengths)
    slots = PLACES * np.repeat(np.minimum(lengths, LENGTHS) - 1, lengths)
    singles = sum_by_group(letters, slots + np.minimum(places, PLACES - 1), LENGTHS * PLACES)
    openings = starts[lengths > 1]
    pairs = letters[openings].T @ letters[openings + 1]
    return np.r_[singles.ravel(), PAIR_WEIGHT * pairs.ravel()]


LANGUAGE = Descriptor(
    f"language-{RECORD}", describe_prose, CODEBOOK.fit, spelling_profiles, dimensions=16
)
"""Compares grey pages by their language, in whatever script and typeface."""
