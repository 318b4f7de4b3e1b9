"""Describing page images, and grouping their records."""

from itertools import cycle

import numpy as np

from fastclust.features import pages
from fastclust.piles.method import Settings
from fastclust.piles.pictures import SCANS

from . import rendered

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


class Group:
    params = [["script", "language"], [100, 3000]]
    param_names = ["by", "pages"]

    def setup(self, by: str, count: int) -> None:
        rng, page = np.random.default_rng(0), page_at(150)
        scans = [SCANS[by].descriptor.describe([rendered.scanned(page, rng)]) for _ in range(10)]
        self.records = scans * (count // len(scans))

    def time_group(self, by: str, count: int) -> None:
        SCANS[by].group(self.records, Settings())

    def peakmem_group(self, by: str, count: int) -> None:
        SCANS[by].group(self.records, Settings())
