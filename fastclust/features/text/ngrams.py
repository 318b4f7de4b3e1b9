"""Tell languages apart by how often each run of one to three letters occurs within words.

A word counts once in each passage, which mutes a text's topic. A profile holds plain frequencies,
each divided by the root of its mean over the collection, as in a chi-squared distance. Roots or
logarithms of a text's own counts would depend on its length, and sort short texts from long.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.text.letters import count_runs
from fastclust.features.text.words import describe_words, text_of

BITS = 13  # Runs are hashed into 2**BITS columns.
PASSAGE_WORDS = 300
RAREST = 1e-5  # Added to each mean frequency, so that one stray run cannot outweigh the rest.


def letter_counts(record: Arrays) -> tuple[NDArray[np.float32], int]:
    """Return how often each hashed run occurs in a text, and the sum."""
    return count_runs(text_of(record), PASSAGE_WORDS, BITS)


def _frequencies(record: Arrays) -> NDArray[np.float32]:
    counts, total = letter_counts(record)
    return counts * (1 / total)


def _fit(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    mean = sum(map(_frequencies, records), np.zeros(2**BITS)) / len(records)
    return {"weights": ((mean + RAREST) ** -0.5).astype(np.float32)}


def _profile(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    return np.stack([_frequencies(record) * model["weights"] for record in records])


def _sampling_error(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the variance of each profile, taking its counts to be Poisson's."""
    squares = model["weights"] ** 2
    return np.array([counts @ squares / total**2 for counts, total in map(letter_counts, records)])


LANGUAGE = Descriptor(
    "words-1",
    describe_words,
    _fit,
    _profile,
    dimensions=48,
    whitening=0.15,
    length_power=0.3,
    denoise=True,
    sample_size=2000,
    slack=2.5,  # What is left beyond sampling error is small, and varies much with the topic.
    sampling_error=_sampling_error,
)
