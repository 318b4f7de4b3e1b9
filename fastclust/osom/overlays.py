"""Matches that lie on a watermark, logo, date stamp or frame, and say nothing of the scene.

An overlay is pasted: its matches fit an upright map to a fraction of a pixel. So do those of a
resized copy, a crop or a camera on a tripod, but there the map explains the rest of the overlap
too, and around an overlay it does not.
"""

import numpy as np
from numpy.typing import NDArray

from fastclust.kernels.geometry import Floats
from fastclust.osom.store import View

MAX_TURN = 0.1  # Radians, in the mean of the keypoints' own angles.
EXACT = 0.7  # Pixels: the median error of an upright map that fits.
CLOSE = 2.5  # Pixels: a match that such a map explains.
CELL = 32  # Pixels: the overlap is judged in squares.
CELL_KEYPOINTS = 2  # A square with fewer is blank.
CELL_SHARE = 0.25  # Of a square's keypoints must be explained.
OVERLAP_SHARE = 0.4  # Of the squares that are not blank must be explained.


def is_overlay(motions: Floats, fitting: NDArray[np.bool_], first: View, second: View) -> bool:
    """Say whether the matches that are `fitting` one affine map lie on something pasted.

    `motions` holds all matches, as `kernels.geometry.neighbor_support` returns them.
    """
    chosen = motions[:, fitting]
    cos, sin = chosen[4:].sum(axis=1)
    if not abs(sin) < MAX_TURN * cos:
        return False
    zoom, shift = _upright_map(chosen)
    if _middle(_errors(chosen, zoom, shift)) > EXACT or zoom.min() <= 0:
        return False

    explained = motions[:2, _errors(motions, zoom, shift) < CLOSE].T
    own, other = first.keypoints, second.keypoints
    # The finest keypoints of the larger picture have no counterpart in the smaller.
    scales = own[:, 2], other[:, 2] / zoom.mean()
    finest = max(scales[0].min(), scales[1].min())
    own, other = own[scales[0] >= finest, :2], (other[scales[1] >= finest, :2] - shift) / zoom
    corner = np.maximum(0, -shift / zoom)
    extent = np.minimum(first.size, (second.size - shift) / zoom) - corner
    matched, here, there = (_count_cells(p - corner, extent) for p in (explained, own, other))
    textured = np.maximum(here, there) >= CELL_KEYPOINTS
    agreeing = matched >= np.maximum(1, CELL_SHARE * np.minimum(here, there))
    return bool(np.count_nonzero(agreeing & textured) < OVERLAP_SHARE * np.count_nonzero(textured))


def _upright_map(motions: Floats) -> tuple[Floats, Floats]:
    """Fit a zoom and a shift to each axis: to all matches, then to the half that fit best."""
    zoom, shift = _least_squares(motions)
    errors = _errors(motions, zoom, shift)
    return _least_squares(motions[:, errors <= _middle(errors)])


def _least_squares(motions: Floats) -> tuple[Floats, Floats]:
    mean = motions.mean(axis=1)
    before, after = motions[:2] - mean[:2, None], motions[2:4] - mean[2:4, None]
    # Along an axis on which the matches do not spread, the keypoints' own zoom decides.
    zoom = ((before * after).sum(axis=1) + mean[4]) / ((before * before).sum(axis=1) + 1)
    return zoom, mean[2:4] - zoom * mean[:2]


def _errors(motions: Floats, zoom: Floats, shift: Floats) -> Floats:
    return np.hypot(*(motions[:2] * zoom[:, None] + shift[:, None] - motions[2:4]))


def _middle(values: Floats) -> float:
    return np.sort(values)[len(values) // 2]


def _count_cells(points: Floats, extent: Floats) -> NDArray[np.intp]:
    columns, rows = np.maximum(1, np.rint(extent / CELL)).astype(int)
    x, y = (points / np.maximum(extent, 1)).T
    cells = (y * rows).astype(int) * columns + (x * columns).astype(int)
    return np.bincount(cells[(x >= 0) & (x < 1) & (y >= 0) & (y < 1)], minlength=rows * columns)
