"""Finding and describing keypoints."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust import kernels
from fastclust.demo.scenery import draw_scene, photograph

Features = tuple[NDArray[Any], NDArray[Any]]
"""The x and y of each keypoint, and its descriptor."""

RATIO = 0.85  # A match must be this much nearer than the next best.
TOLERANCE = 2  # Pixels from the epipolar line.
MIN_MATCHES = 8  # Any seven fit some pair of cameras.


def features(gray: NDArray[np.uint8]) -> Features:
    """Extract 1,000 keypoints."""
    points, descriptors, _ = kernels.keypoints(gray)
    return points[:, :2], descriptors.astype(np.float32)


def verified_matches(first: Features, second: Features) -> int:
    """Count the distinct matches that fit one pair of cameras. Bytes are compared as bits."""
    if min(len(first[0]), len(second[0])) < MIN_MATCHES:
        return 0
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING if first[1].dtype == np.uint8 else cv2.NORM_L2)
    nearest = matcher.knnMatch(first[1], second[1], 2)
    clear = [best for best, rival in nearest if best.distance < RATIO * rival.distance]
    clear.sort(key=lambda match: -match.distance)
    pairs = {tuple(second[0][match.trainIdx]): first[0][match.queryIdx] for match in clear}
    if len(pairs) < MIN_MATCHES:
        return 0
    _, inliers = cv2.findFundamentalMat(
        np.array(list(pairs.values())), np.array(list(pairs)), cv2.USAC_DEFAULT, TOLERANCE, 0.99
    )
    return 0 if inliers is None else int(inliers.sum())


class Keypoints:
    params = [[256, 512, 2048], [1000, 4000]]
    param_names = ["width", "n_keypoints"]

    def setup(self, width: int, n_keypoints: int) -> None:
        scene = draw_scene(np.random.default_rng(0), width, width * 3 // 4)
        self.gray = cv2.cvtColor(scene, cv2.COLOR_RGB2GRAY)
        self.time_keypoints(width, n_keypoints)

    def time_keypoints(self, width: int, n_keypoints: int) -> None:
        kernels.keypoints(self.gray, n_keypoints)

    def peakmem_keypoints(self, width: int, n_keypoints: int) -> None:
        kernels.keypoints(self.gray, n_keypoints)


class KeypointMatches:
    params = [[0, 1, 2, 3]]
    param_names = ["kind"]
    unit = "matches"

    def track_verified_matches(self, kind: int) -> int:
        rng = np.random.default_rng(0)
        scene = draw_scene(rng, kind=kind)
        views = [cv2.cvtColor(photograph(scene, rng), cv2.COLOR_RGB2GRAY) for _ in range(2)]
        return verified_matches(*map(features, views))
