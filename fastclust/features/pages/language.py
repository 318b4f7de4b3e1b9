"""Pages by language: which shapes of letter begin and end words, and which follow which."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.pages.codebook import Codebook, either_way_up
from fastclust.features.pages.layout import find_layouts, mended
from fastclust.features.pages.shapes import RECORD, describe_page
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
    text, spaces = record["text"].astype(np.intp), record["spaces"][:-1]
    shares = CODEBOOK.shares(model, CODEBOOK.shapes(model, record))
    frequencies = np.bincount(text).astype(np.float32) / len(text)
    usual = (frequencies @ shares)[:, np.newaxis]
    surprises = (shares - usual) / np.sqrt(usual + RARE)
    surprises /= max(np.sqrt((frequencies @ surprises**2).sum(axis=1).mean()), 1e-6)
    return [_habits(surprises[0], text, spaces), _habits(surprises[1], text[::-1], spaces[::-1])]


def _habits(
    shapes: NDArray[np.float32], text: NDArray[np.intp], spaces: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """Sum the shapes of letters by place in a word, and their pairs: first, last and anywhere."""
    starts = np.flatnonzero(np.concatenate([[True], spaces]))
    lengths = np.diff(starts, append=len(text))
    places, length = np.arange(len(text)) - starts.repeat(lengths), lengths.repeat(lengths)
    slots = PLACES * (np.minimum(length, LENGTHS) - 1) + np.minimum(places, PLACES - 1)
    following = length - 1 - places

    def sums(groups: NDArray[np.intp], count: int, at: Any = slice(None)) -> NDArray[np.float32]:
        counts = np.bincount(groups * len(shapes) + text[at], minlength=count * len(shapes))
        return counts.reshape(count, -1).astype(np.float32) @ shapes

    def pairs(firsts: NDArray[np.bool_], step: int = 1) -> NDArray[np.float32]:
        at = np.flatnonzero(firsts)
        return shapes.T @ sums(text[at], len(shapes), at + step)

    blocks = [
        sums(slots, LENGTHS * PLACES),
        sums(np.minimum(following, PLACES), PLACES + 1)[:PLACES],
        pairs((places == 0) & (following > 0)),
        ENDING_WEIGHT * pairs(following == 1),
        pairs(following > 0),
        pairs(following > 1, step=2),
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
