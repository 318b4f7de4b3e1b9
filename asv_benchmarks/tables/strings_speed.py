"""`cluster_texts` on strings in memory, beside a call of CLD2 for each."""

from collections.abc import Iterator
from functools import partial

import pycld2

import fastclust
from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite.texts import recombined


def identify_all(texts: list[str]) -> list[str]:
    """Name the language of each text."""
    return [pycld2.detect(text, isPlainText=True)[2][0][1] for text in texts]


def rows() -> Iterator[Cells]:
    """Yield few texts, many, and many short ones."""
    for count, length in [(500, 1600), (20_000, 1600), (100_000, 170)]:
        texts = recombined(count, length)
        yield race(
            f"{count:,} texts of {length:,} characters",
            partial(fastclust.cluster_texts, texts, n_jobs=1),
            {"CLD2": partial(identify_all, texts)},
        )
