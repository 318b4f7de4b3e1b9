"""A closer look at a borderline pair: new keypoints on its overlap, seen from one viewpoint.

Such a pair has a rough map. Warping one photo by it undoes the turn, tilt and zoom that hid most
true matches, and spends all keypoints on the overlap. Look-alikes, which were seen from like
viewpoints already, gain little.

References
----------
Morel and Yu, "ASIFT: a new framework for fully affine invariant image comparison", SIAM Journal
on Imaging Sciences, 2009. That tries every tilt; here the first look has supplied one.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.features.endings import encode
from fastclust.features.photo import MIN_SIDE
from fastclust.kernels import keypoints
from fastclust.osom.geometry import FULL_SIDE
from fastclust.osom.network import Network, Pair
from fastclust.osom.response import Overlap, geometric_response
from fastclust.osom.scenes import open_questions
from fastclust.osom.settings import Settings
from fastclust.osom.store import View
from fastclust.threads import map_threads

Affine = NDArray[np.floating[Any]]
"""Three by three, on columns of x, y and 1."""

# More of each admits more true pairs, and takes longer.
PIXELS = 300_000
KEYPOINTS = 2000
ENLARGEMENT = 1.7  # Of the coarser photo, which lets the detector find its finest blobs.
# Evidence within this factor of the threshold is measured again, under the map that it refined.
# Luck seldom repeats. A wider band costs time.
MARGINAL = 1.25

STRAY = 20.0  # Pixels from the rough map, beyond which a match does not shape it.
STIFFNESS = 300.0  # Holds the map to a similarity where the matches say little.
ANTIALIASING = 0.45  # The blur before sampling, in units of its spacing.


class Gray(NamedTuple):
    """An upright gray photo at its working size, and any mask, which is 0 where to look away."""

    pixels: NDArray[np.uint8]
    mask: NDArray[np.uint8] | None = None


def decide_borderline(
    network: Network, photos: Sequence[int], read: Callable[[int], Gray | None], n_jobs: int | None
) -> None:
    """Look closer at the borderline pairs that would join groups, and drop the rest.

    `photos` are all of the network's. `read` returns None for one whose pixels are not to be had,
    and its pairs stay borderline.
    """

    def verdict(pair: Pair) -> Overlap | None:
        rough = network.borderline[pair]
        if (first := read(pair[0])) is None or (second := read(pair[1])) is None:
            return rough
        return look_closer(first, second, rough, network.settings)

    if network.borderline:
        pairs = open_questions(network, photos)
        verdicts = dict(zip(pairs, map_threads(verdict, pairs, n_jobs), strict=True))
        network.decide(dict.fromkeys(network.borderline) | verdicts)


def look_closer(first: Gray, second: Gray, rough: Overlap, settings: Settings) -> Overlap | None:
    """Return the overlap of a borderline pair, if it is verified now."""
    found, threshold = _rectified_overlap(first, second, rough, settings), settings.least_evidence
    if found and threshold / MARGINAL < found.evidence < threshold * MARGINAL:
        found = _rectified_overlap(first, second, found, settings)
    if not found or found.evidence <= threshold:
        return None
    # More keypoints give more evidence. Among the other links, this one only just holds.
    return found._replace(evidence=min(found.evidence, threshold * MARGINAL))


def _rectified_overlap(
    first: Gray, second: Gray, rough: Overlap, settings: Settings
) -> Overlap | None:
    sizes = _size(first), _size(second)
    mapping = _rough_map(rough.points[:, :2] * sizes[0], rough.points[:, 2:] * sizes[1])
    if mapping is None:
        return None
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * sizes[1]
    seen = _moved(corners, np.linalg.inv(mapping))
    low, high = np.maximum(seen.min(axis=0), 0), np.minimum(seen.max(axis=0), sizes[0])
    if (high - low).min() < MIN_SIDE:
        return None
    detail = ENLARGEMENT * min(_factor(first), _factor(second) * _zoom(mapping))
    step = max(1 / detail, np.sqrt((high - low).prod() / PIXELS))
    canvas = np.array([[step, 0, low[0]], [0, step, low[1]], [0, 0, 1]])
    width, height = np.ceil((high - low) / step).astype(int).tolist()
    view = _describe(first, canvas, (width, height))
    endings = _describe(second, mapping @ canvas, (width, height))
    return geometric_response(endings, view, settings, doubted=True)


def _rough_map(before: NDArray[Any], after: NDArray[Any]) -> Affine | None:
    if len(before) < 3:
        return None
    similarity, inliers = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=STRAY)
    if similarity is None:
        return None
    before, after = before[inliers.ravel() > 0], after[inliers.ravel() > 0]
    x, u = before - before.mean(axis=0), after - after.mean(axis=0)
    prior = STIFFNESS * similarity[:, :2].T
    linear = np.linalg.solve(x.T @ x + STIFFNESS * np.eye(2), x.T @ u + prior).T
    shift = after.mean(axis=0) - linear @ before.mean(axis=0)
    mapping = np.vstack([np.column_stack([linear, shift]), [0, 0, 1]])
    return mapping if np.linalg.det(linear) > 0 else None


def _describe(photo: Gray, canvas: Affine, extent: tuple[int, int]) -> View:
    """Describe what `canvas` maps into the photo, and carry the keypoints back there."""
    pixels, sampling = photo.pixels, _factor(photo) * canvas[:2]
    if (spacing := _zoom(sampling)) > ENLARGEMENT:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), ANTIALIASING * spacing))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    warped = cv2.warpAffine(pixels, sampling, extent, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    mask = np.ones_like(pixels) if photo.mask is None else photo.mask
    inside = cv2.warpAffine(mask, sampling, extent, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST)
    points, descriptors, _ = keypoints(warped, KEYPOINTS, mask=inside, upright=True)
    points[:, :2] = _moved(points[:, :2], canvas).clip(0, _size(photo))
    points[:, 2] *= _zoom(canvas)
    points[:, 3] = np.arctan2(canvas[1, 0] - canvas[0, 1], canvas[0, 0] + canvas[1, 1])
    return View(encode(descriptors), points, _size(photo))


def _factor(photo: Gray) -> float:
    """Return how many of a photo's pixels make one unit of its keypoints' lengths."""
    return float(max(FULL_SIDE, *photo.pixels.shape) / FULL_SIDE)


def _size(photo: Gray) -> NDArray[np.float32]:
    return np.array(photo.pixels.shape[::-1], np.float32) / _factor(photo)


def _moved(places: NDArray[Any], mapping: Affine) -> NDArray[np.float64]:
    return places @ mapping[:2, :2].T + mapping[:2, 2]


def _zoom(mapping: Affine) -> float:
    return float(np.sqrt(np.linalg.det(mapping[:2, :2])))
