"""Texts as vectors, by how often each short run of letters occurs within their words.

A profile holds plain frequencies, each divided by the root of its mean over the collection, as in
a chi-squared distance. Roots or logarithms of a text's own counts would depend on its length, and
sort short texts from long.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust._ext import runs
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.text.scripts import shortest_run
from fastclust.features.text.words import by_script, describe_words

# Once a word has counted, it does not for so many more. Long pauses mute the topic, but also the
# words of grammar, so those of up to four letters, which have under eight runs, pause less.
PAUSES = np.array([30] * 8 + [400], np.int32)
BITS = 13  # Runs are folded into 2**BITS columns.
RAREST = 1e-5  # Added to each mean frequency, so that one stray run cannot outweigh the rest.


def index_words(texts: list[bytes], script: str) -> "runs.Corpus":
    """List the words and runs of some texts of one script."""
    shortest = shortest_run(script)
    return runs.Corpus(texts, shortest, PAUSES if shortest > 1 else PAUSES[-1:])


def _frequencies(records: Sequence[Arrays]) -> NDArray[np.float32]:
    counts = np.empty((len(records), 2**BITS), np.float32)
    for script, (indices, texts) in by_script(records).items():
        counts[indices] = index_words(texts, script).count(BITS)
    return counts / counts.sum(axis=1, keepdims=True)


def _fit(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    return {"weights": (_frequencies(records).mean(axis=0) + RAREST) ** -0.5}


def _profile(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    return _frequencies(records) * model["weights"]


WORDS = Descriptor(
    "words-2",
    describe_words,
    _fit,
    _profile,
    dimensions=48,
    whitening=0.15,
    length_power=0.3,
    denoise=True,
    sample_size=2000,
)
