"""Tell languages apart by how often each run of one to three letters occurs within words.

A word counts once in each passage, which mutes a text's topic. A profile holds plain frequencies,
each divided by the root of its mean over the collection, as in a chi-squared distance. Roots or
logarithms of a text's own counts would depend on its length, and sort short texts from long.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.text.words import describe_words, text_of

BITS = 13  # Runs are hashed into 2**BITS columns.
LONGEST_RUN = 3
PASSAGE_WORDS = 300
RAREST = 1e-5  # Added to each mean frequency, so that one stray run cannot outweigh the rest.
MIXER = np.uint32(0x9E3779B1)
SPACE = ord(" ")


def hashed_runs(record: Arrays) -> NDArray[np.uint32]:
    """Return the column of every run in a record. A space counts as a letter at a run's ends."""
    words = text_of(record).split()
    passages = (words[at : at + PASSAGE_WORDS] for at in range(0, len(words), PASSAGE_WORDS))
    text = " ".join(" ".join(dict.fromkeys(passage)) for passage in passages)
    codes = np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32)
    is_letter = codes != SPACE
    hashes, within_word = codes * MIXER, np.ones(len(codes), bool)
    runs = [hashes[is_letter]]
    for last in range(1, LONGEST_RUN):
        hashes = ((hashes[:-1] ^ (hashes[:-1] >> 15)) + codes[last:]) * MIXER
        runs.append(hashes[within_word[:-1]])
        within_word = within_word[:-1] & is_letter[last:]
    return np.concatenate(runs) >> (32 - BITS)


def _frequencies(record: Arrays) -> NDArray[np.float32]:
    runs = hashed_runs(record)
    return np.bincount(runs, minlength=2**BITS).astype(np.float32) / len(runs)


def _fit(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    mean = sum(map(_frequencies, records), np.zeros(2**BITS)) / len(records)
    return {"weights": ((mean + RAREST) ** -0.5).astype(np.float32)}


def _profile(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    return np.stack([_frequencies(record) * model["weights"] for record in records])


def _sampling_error(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return the variance of each profile, taking its counts to be Poisson's."""
    weights = (model["weights"][hashed_runs(record)] for record in records)
    return np.array([each @ each / len(each) ** 2 for each in weights], np.float32)


LANGUAGE = Descriptor(
    "words-1",
    describe_words,
    _fit,
    _profile,
    dimensions=48,
    whitening=0.5,
    denoise=True,
    sample_size=2000,
    sampling_error=_sampling_error,
)
