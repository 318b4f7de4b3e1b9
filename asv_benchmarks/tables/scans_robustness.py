"""NMI on the real scans, with k given, when a mishap befalls every other page."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import picture_sets, real_data, rendered, tasks

MISHAPS: dict[str, rendered.Mishap] = {
    "As they are": lambda page, rng: page,
    "Two thirds of the resolution": rendered.coarsened,
    **rendered.MISHAPS,
}


def score(pages: picture_sets.PictureSet, mishap: rendered.Mishap) -> float:
    """Group copies of a set's pages, of which half have had the `mishap`."""
    rng, truth = np.random.default_rng(0), {}
    with tempfile.TemporaryDirectory() as folder:
        for index, (path, label) in enumerate(real_data.labelled(str(pages.source)).items()):
            with Image.open(path) as image:
                page = np.asarray(image.convert("L"))
            truth[rendered.save(mishap(page, rng) if index % 2 else page, Path(folder), rng)] = (
                label
            )
        return tasks.nmi(truth, pages.cluster(folder, len(set(truth.values()))))


def rows() -> Iterator[Cells]:
    """Yield each mishap, with a column for each set."""
    for name, mishap in MISHAPS.items():
        scores = {pages.name: f"{score(pages, mishap):.2f}" for pages in picture_sets.SCANS}
        yield {"Half of the pages": name, **scores}
