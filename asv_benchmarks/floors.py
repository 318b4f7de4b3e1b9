"""Hold a quick sample of each job's accuracy on real data to a floor, and fail below it.

No job is told the number of groups, unless its name says so. A floor lies just under the measured
figure, by about the noise between seeds and machines.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fastclust
from asv_benchmarks.suite import real_data, vector_sets


def vectors(suite: str, k_given: bool) -> float:
    """Return the mean adjusted Rand index on a suite of tables."""
    return np.mean([table.ari(vector_sets.ours, k_given) for table in vector_sets.tables(suite)])


def files(job: Callable[..., Any], folder: str, measure: str = "nmi", **options: Any) -> float:
    """Score a job on a folder, where each file's label is its own folder."""
    truth = real_data.labelled(folder)
    result = job(truth, **options)
    scores = fastclust.score([truth[Path(path)] for path in result.paths], result.labels)
    return getattr(scores, measure)


FLOORS: dict[str, tuple[Callable[[], float], float]] = {
    "vectors, shapes": (partial(vectors, "shapes", False), 0.735),
    "vectors, real": (partial(vectors, "real", False), 0.57),
    "vectors, shapes, with k": (partial(vectors, "shapes", True), 0.8),
    "vectors, real, with k": (partial(vectors, "real", True), 0.61),
    "texts": (partial(files, fastclust.cluster_documents, "text"), 0.97),
    "texts, 205 languages": (
        partial(files, fastclust.cluster_documents, "text_piles/flores205"),
        0.97,
    ),
    "scans": (partial(files, fastclust.cluster_documents, "scans/script"), 0.95),
    "images": (partial(files, fastclust.cluster_images, "textures/kth_tips"), 0.85),
    "scenes": (partial(files, fastclust.cluster_scenes, "photos/objects", "f"), 0.95),
}


def main() -> None:
    """Print each figure beside its floor."""
    failed = False
    for name, (measure, floor) in FLOORS.items():
        figure = measure()
        failed |= figure < floor
        print(f"{name:28}{figure:.3f}  {'is under' if figure < floor else 'holds'} {floor}")
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
