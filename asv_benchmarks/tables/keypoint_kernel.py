"""Extractors of 1,000 keypoints, on two views each of real scenes at up to 512 pixels.

A pair of views is recognised when it has more verified matches than 99% of unrelated pairs have
with the same extractor.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np
from numpy.typing import NDArray

from asv_benchmarks.racing import Cells, best_time, duration
from asv_benchmarks.suite import real_data
from asv_benchmarks.suite.keypoint import Features, features, verified_matches

Gray = NDArray[np.uint8]
Extractor = Callable[[Gray], Features]

SIDE = 512
COUNT = 1000


def shrunk(gray: Gray) -> Gray:
    """Reduce a photo to the working size."""
    factor = min(SIDE / max(gray.shape), 1)
    return cv2.resize(gray, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def opencv(detector: cv2.Feature2D, gray: Gray) -> Features:
    """Run one of OpenCV's extractors. SIFT's descriptors are square-rooted, which helps them."""
    points, descriptors = detector.detectAndCompute(gray, None)
    if points and descriptors.dtype == np.float32:
        descriptors = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True))
    return np.array([point.pt for point in points]), descriptors


def colmap() -> Extractor:
    """Return COLMAP's SIFT on one thread."""
    import pycolmap

    pycolmap.logging.minloglevel = pycolmap.logging.ERROR
    options = pycolmap.FeatureExtractionOptions(num_threads=1, use_gpu=False)
    options.sift.max_num_features = COUNT
    extractor = pycolmap.FeatureExtractor.create(options)

    def extract(gray: Gray) -> Features:
        points, descriptors = extractor.extract_from_uint8_array(gray)
        return np.array([(p.x, p.y) for p in points]), np.array(descriptors.data, np.float32)

    return extract


def rows(step: int = 2) -> Iterator[Cells]:
    """Time each extractor and match its keypoints, on every `step`-th scene."""
    truth = real_data.labelled("photos", each=2)
    paths = [path for path, label in truth.items() if label]
    pairs = list(zip(paths[::2], paths[1::2], strict=True))[::step]
    grays = [shrunk(cv2.imread(path, cv2.IMREAD_GRAYSCALE)) for pair in pairs for path in pair]
    extractors: dict[str, Extractor] = {
        "fastclust": features,
        "OpenCV's SIFT, square-rooted": partial(opencv, cv2.SIFT.create(COUNT)),
        "OpenCV's ORB": partial(opencv, cv2.ORB.create(COUNT)),
    }
    if find_spec("pycolmap"):
        extractors["COLMAP's SIFT"] = colmap()

    times = []
    for name, extract in extractors.items():
        extract(grays[0])
        seconds, found = best_time(lambda extract=extract: list(map(extract, grays)))
        times.append(seconds)
        first, second = found[::2], found[1::2]
        related = np.array(list(map(verified_matches, first, second)))
        unrelated = list(map(verified_matches, first, second[1:] + second[:1]))
        yield {
            "Extractor": name,
            "Time a photo": duration(seconds / len(grays)),
            "Against fastclust": f"{seconds / times[0]:.1f}×",
            "Keypoints": f"{np.mean([len(points) for points, _ in found]):,.0f}",
            "Median verified matches": f"{np.median(related):.0f}",
            "Pairs recognised": f"{np.mean(related > np.quantile(unrelated, 0.99)):.0%}",
        }
