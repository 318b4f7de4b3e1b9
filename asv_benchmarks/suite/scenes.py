"""Sorting photos by scene: the geometric check, the network, and accuracy on real photos."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import fastclust
from fastclust.demo.scenery import draw_scene, photograph
from fastclust.estimators.images import describe_images
from fastclust.features.endings import describe_endings
from fastclust.features.indexing import refresh_index
from fastclust.features.vocabulary import AXES, WORDS
from fastclust.osom.competition import Competition
from fastclust.osom.response import geometric_response
from fastclust.osom.screening import KEYS, promise
from fastclust.osom.settings import Settings
from fastclust.osom.store import View
from fastclust.scoring import Scores
from fastclust.threads import spans

from . import real_data
from .collection import collection

PARTS = ["all", "scenes", "landmarks", "objects", "holidays"]
KIND = 500  # Generated neurons of one kind of subject.


def real_scores(name: str = "photos", **options: object) -> dict[str, Scores]:
    """Cluster real photos under shuffled names, and score all of them and each subfolder."""
    with tempfile.TemporaryDirectory() as scratch:
        truth = real_data.shuffled_copy(real_data.labelled(name), Path(scratch).resolve())
        result = fastclust.cluster_scenes(list(truth), **options)
    labels = [truth[Path(path)] for path in result.paths]
    parts = np.array([label.partition("/")[0] for label in labels])
    return {"all": fastclust.score(labels, result.labels)} | {
        part: fastclust.score(labels, result.labels, over=parts == part)
        for part in set(parts) - {""}
    }


def generated_weights(count: int, rng: np.random.Generator, kinds: int) -> Iterator[np.ndarray]:
    """Yield `count` global descriptors in pieces: one of `kinds` of subject each, plus noise.

    Two of a kind have a cosine of 0.2. The kinds are the same in every call, and their variance
    falls as one over the rank of a column, as that of photos falls along their principal axes.
    """
    deviations = 100 / np.sqrt(np.arange(WORDS * AXES) + 10)
    centers = np.random.default_rng(0).normal(size=(kinds, len(deviations))) * deviations
    centers = centers.clip(-100, 100).astype(np.int8)
    for start, stop in spans(count, 8192):
        noise = rng.integers(-15, 16, (stop - start, WORDS * AXES), np.int8)
        yield noise + centers[rng.integers(kinds, size=stop - start)]


def generated_competition(count: int) -> Competition:
    """Return an indexed competition of generated neurons."""
    competition = Competition()
    competition.reserve(count)
    for weights in generated_weights(count, np.random.default_rng(1), count // KIND):
        competition.add(
            range(len(competition.names), len(competition.names) + len(weights)), weights
        )
    refresh_index(competition)
    return competition


class Responses:
    params = [["one scene", "two scenes"]]
    param_names = ["photos"]

    def setup(self, photos: str) -> None:
        rng = np.random.default_rng(0)
        scene = draw_scene(rng)
        canvases = scene, scene if photos == "one scene" else draw_scene(rng)
        grays = [cv2.cvtColor(photograph(canvas, rng), cv2.COLOR_RGB2GRAY) for canvas in canvases]
        self.view, self.endings = (View(**describe_endings(gray)) for gray in grays)
        self.settings = Settings()
        self.time_full_check(photos)
        self.time_screen_of_64(photos)

    def time_full_check(self, photos: str) -> None:
        geometric_response(self.endings, self.view, self.settings)

    def time_screen_of_64(self, photos: str) -> None:
        promise([self.endings] * 64, self.view, KEYS)


class Winners:
    params = [[10_000, 30_000]]
    param_names = ["neurons"]

    def setup(self, neurons: int) -> None:
        self.competition = generated_competition(neurons)
        (self.rows,) = generated_weights(
            Settings.batch_size, np.random.default_rng(2), neurons // KIND
        )
        self.time_batch(neurons)

    def time_batch(self, neurons: int) -> None:
        self.competition.winners(self.rows, Settings.n_candidates, center=True, n_jobs=1)


class Fit:
    params = [[100, 1_000]]
    param_names = ["photos"]
    timeout = 300

    def setup(self, photos: int) -> None:
        paths = sorted(collection(photos, real=False), key=lambda path: path.name)
        images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
        self.photos = describe_images(images, None, -1)[0]
        fastclust.OSOM().fit(self.photos[:20])

    def time_fit(self, photos: int) -> None:
        fastclust.OSOM(n_jobs=1).fit(self.photos)


class ClusterScenes:
    params = [[10, 100, 1_000]]
    param_names = ["photos"]
    timeout = 300

    def setup(self, photos: int) -> None:
        self.paths = list(collection(photos, real=False))
        fastclust.cluster_scenes(self.paths[:10])

    def time_cluster_scenes(self, photos: int) -> None:
        fastclust.cluster_scenes(self.paths, n_jobs=1)

    def peakmem_cluster_scenes(self, photos: int) -> None:
        self.time_cluster_scenes(photos)


class RealPhotos:
    params = [PARTS]
    param_names = ["part"]
    timeout = 300

    def setup_cache(self) -> dict[str, Scores]:
        return real_scores() if "FASTCLUST_DATA" in os.environ else {}

    def setup(self, scores: dict[str, Scores], part: str) -> None:
        # Skips without the data; in setup_cache that would be a failure.
        real_data.folder("photos")

    def track_f(self, scores: dict[str, Scores], part: str) -> float:
        return scores[part].f

    def track_precision(self, scores: dict[str, Scores], part: str) -> float:
        return scores[part].precision
