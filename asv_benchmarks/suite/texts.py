"""Texts by language: accuracy on the real sets, and the time of each step on strings."""

import random
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastclust
from fastclust.features.text import WORDS
from fastclust.io.pdfs import open_pdf

from . import real_data


class TextSet(NamedTuple):
    """A folder of the data, or `each` file of the languages in `only`."""

    folder: str
    only: Sequence[str] = ()
    each: int | None = None

    def read(self) -> tuple[list[str], list[str]]:
        """Return the texts and their languages."""
        truth, texts = real_data.labelled(self.folder, self.only, self.each), []
        for path in truth:
            if path.suffix == ".pdf":
                with open_pdf(str(path)) as pdf:
                    texts.append("\n".join(map(pdf.text, range(len(pdf)))))
            else:
                texts.append(path.read_text("utf-8"))
        return texts, list(truth.values())


SETS = {
    "205 languages": TextSet("text_piles/flores205"),
    "60 languages in three genres": TextSet("text_piles/genres60"),
    "Single sentences": TextSet("text_piles/sentences20"),
    "90% English": TextSet("text_piles/skewed"),
    "African news": TextSet("text_piles/news16"),
    "English news alone": TextSet("text_piles/only_english"),
    "Hausa news alone": TextSet("text_piles/only_hausa"),
    "Translated PDFs, full of formulas": TextSet("pdfs"),
    "17 European languages": TextSet("text"),
    "Italian, Latin, old Italian": TextSet("text", real_data.ITALIAN),
    "Serbian, Croatian": TextSet("text", real_data.SERBIAN_CROATIAN, 20),
}


def is_in_majority(truth: Sequence[str], labels: Sequence[Hashable]) -> NDArray[np.bool_]:
    """Say which texts have their group's commonest language. One in no group has not."""
    pairs = list(zip(labels, truth, strict=True))
    commonest = dict(pair for pair, _ in reversed(Counter(pairs).most_common()))
    return np.array([label != -1 and commonest[label] == language for label, language in pairs])


def recombined(count: int, length: int = 1600) -> list[str]:
    """Return texts of about `length` characters, each of one language's sentences at random."""
    sentences: dict[str, list[str]] = {}
    for text, language in zip(*TextSet("text").read(), strict=True):
        sentences.setdefault(language, []).extend(re.findall(r"\S.{70,90} ", text))
    rng, pools = random.Random(0), list(sentences.values())
    return ["".join(rng.choices(rng.choice(pools), k=length // 85 or 1)) for _ in range(count)]


class TextAccuracy:
    """Without the number of groups."""

    params = list(SETS)
    param_names = ("set",)

    def setup(self, name: str) -> None:
        texts, self.truth = SETS[name].read()
        self.labels = fastclust.cluster_texts(texts).labels

    def track_nmi(self, name: str) -> float:
        return fastclust.score(self.truth, self.labels).nmi

    def track_purity(self, name: str) -> float:
        return float(is_in_majority(self.truth, self.labels.tolist()).mean())


class Strings:
    """`cluster_texts` and its parts, on one thread."""

    def setup(self) -> None:
        self.texts = recombined(5000)
        self.found: Any = fastclust.cluster_texts(self.texts[:100])

    def time_describe(self) -> None:
        for text in self.texts:
            WORDS.describe(text)

    def time_cluster(self) -> None:
        fastclust.cluster_texts(self.texts, n_jobs=1)

    def time_place(self) -> None:
        self.found.place(self.texts)
