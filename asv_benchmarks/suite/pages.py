"""Describing page images, and grouping the rendered sets."""

import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np

import fastclust
from fastclust.features import pages
from fastclust.features.embedding import embed

from . import rendered, tasks

DESCRIPTORS = {"script": pages.SCRIPT, "language": pages.LANGUAGE, "published": pages.PUBLISHED}
SENTENCE = "a quick brown fox jumps over the lazy dog, and then it sleeps in the shade"


def page_at(dpi: int) -> rendered.Page:
    """Return an A4 page of 12-point text."""
    words = cycle(f"{word} " for word in SENTENCE.split())
    width, height = (side * dpi // 150 for side in rendered.PAGE)
    return rendered.typeset(words, rendered.TEXT_FONTS[0], dpi // 6, (width, height))


class Describe:
    params = [list(DESCRIPTORS), [150, 300, 600]]
    param_names = ["descriptor", "dpi"]

    def setup(self, name: str, dpi: int) -> None:
        self.page = page_at(dpi)

    def time_describe(self, name: str, dpi: int) -> None:
        DESCRIPTORS[name].describe(self.page)

    def peakmem_describe(self, name: str, dpi: int) -> None:
        DESCRIPTORS[name].describe(self.page)


class Embed:
    params = [["script", "language"], [100, 10_000]]
    param_names = ["descriptor", "pages"]

    def setup(self, name: str, count: int) -> None:
        rng, page = np.random.default_rng(0), page_at(150)
        scans = [DESCRIPTORS[name].describe(rendered.scanned(page, rng)) for _ in range(10)]
        self.records = scans * (count // len(scans))

    def time_embed(self, name: str, count: int) -> None:
        embed(DESCRIPTORS[name], self.records)

    def peakmem_embed(self, name: str, count: int) -> None:
        embed(DESCRIPTORS[name], self.records)


class Rendered:
    params = ["three_scripts", "worn_labels", "east_asian_scripts", "five_languages"]
    param_names = ["set"]
    unit = "NMI"

    def setup(self, name: str) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.truth = getattr(rendered, name)(Path(self.folder.name))

    def teardown(self, name: str) -> None:
        self.folder.cleanup()

    def track_nmi(self, name: str) -> float:
        count = len(set(self.truth.values()))
        by = "language" if name.endswith("languages") else None
        return tasks.nmi(self.truth, fastclust.cluster_documents(self.truth, count, by=by))
