"""OSOM as published, with each addition, and k-means, by the measures of its paper.

All get the same descriptors. The paper leaves α open, so the variants that depend on it are given
the value that scores best on the answers, and k-means is given the true number of groups.
"""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.cluster import KMeans

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import real_data
from fastclust import OSOM, score
from fastclust.estimators.images import describe_images

SCENES = VIEWS = 10
ALPHAS = (16, 24, 32, 40)  # Bits.
# The paper has no cap. Without one, a neuron that swallows the whole collection takes hours.
MAX_ENDINGS = 10_000
N_CANDIDATES = 10  # Without geometry there is no quick screen, and more only add false responses.


def ten_scenes() -> dict[Path, str]:
    """Return ten views, evenly spread, of each of the ten largest capture sets."""
    truth, chosen = real_data.labelled("photos/scenes"), {}
    for label, count in Counter(truth.values()).most_common(SCENES):
        paths = [path for path in truth if truth[path] == label]
        chosen |= {paths[view * count // VIEWS]: label for view in range(VIEWS)}
    return chosen


def variants(photos: list[Any], labels: list[str]) -> Iterator[tuple[str, Any]]:
    """Yield the name and the groups of each method."""
    published = {"n_candidates": N_CANDIDATES, "geometry": False, "batch_size": 1}
    for name, changes in {
        "As published": {"link": False, "max_endings": MAX_ENDINGS},
        "With merging of old neurons": {"link": False, "max_endings": MAX_ENDINGS, "merge_age": 50},
        "With linking": {},
    }.items():
        found = {a: OSOM(alpha=a, **published, **changes).fit_predict(photos) for a in ALPHAS}
        alpha = max(found, key=lambda alpha: score(labels, found[alpha]).f)
        yield f"{name} (α = {alpha})", found[alpha]
    yield "With geometry", OSOM(link=False, max_endings=MAX_ENDINGS).fit_predict(photos)
    yield "With both: the default", OSOM().fit_predict(photos)
    count = len(set(labels) - {""}) + labels.count("")
    rows = np.array([photo[0] for photo in photos], np.float32)
    starts = 10 if count <= SCENES else 1
    yield f"k-means (k = {count})", KMeans(count, n_init=starts, random_state=0).fit_predict(rows)


def rows(whole: bool = False) -> Iterator[Cells]:
    """Measure ten scenes of ten views and, with `whole`, all the real photos."""
    sets = {"Ten scenes of ten views": ten_scenes()}
    sets |= {"Whole collection": real_data.labelled("photos")} if whole else {}
    for name, truth in sets.items():
        paths = random.Random(0).sample(list(truth), len(truth))
        images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
        photos, labels = describe_images(images, None, -1)[0], [truth[path] for path in paths]
        for method, found in variants(photos, labels):
            scores = score(labels, found)
            yield {
                "Photos": name,
                "Method": method,
                "Accuracy (AR)": f"{scores.accuracy_rate:.1%}",
                "Lost (NTR)": f"{scores.loss_rate:.1%}",
                "False (1 − AR)": f"{1 - scores.accuracy_rate:.1%}",
                "B-cubed F": f"{scores.f:.3f}",
            }
