"""Matches that lie on a watermark, logo, date stamp or frame, and say nothing of the scene.

An overlay is pasted: its matches fit an upright map to within a pixel. So do those of a resized
copy, a crop or a camera on a tripod, but there the rest of the overlap recurs too. Hence one test:
the more exactly matches fit an upright map, the more of the overlap must recur under it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fastclust._engine import vectors as v
from fastclust.osom.geometry import INLIER, Consensus, Floats
from fastclust.osom.store import View

Doubles = NDArray[np.float64]

# The errors, in pixels, at which these shares of the overlap must recur. Only copied pixels, as in
# a screenshot's frame, come under the first; only a moving camera exceeds the last. Higher shares
# reject larger overlays, and more frames of a fixed camera in which much has changed.
RECURRENCE = (0.01, 0.04, 0.7, 1.0), (0.55, 0.33, 0.3, 0.0)
# Overlays mostly keep their place, which a skyline seen twice by a level camera does not. So the
# error of any other map counts this many times. Less finds more stray logos, and more skylines.
ADRIFT = 4
QUORUM = 0.4  # The share of the inliers' weight that sets the error. Less finds smaller pieces.
FEWEST = 5  # Matches in that share. Fewer fit some upright map by chance.
CLOSE = 2.0  # Pixels between a keypoint and its recurrence.
HALO = 16.0  # Pixels around an overlay's matches. More spares a round, and loses true matches.

VOTERS = 48
SHARPNESS = 0.5  # Pixels: the error at which a match counts half in a fit.
ROUNDS = 3
ISOTROPY = 1000.0  # Holds the zooms of both axes together where the matches lie along one.
CELLS = 8  # Across the overlap, each way.
FULL_CELL = 4  # Keypoints. More would let a patch of print outweigh a plain scene.
LIKE_SCALE, LIKE_ANGLE = 1.6, math.cos(math.radians(30))
_ANCHORS = np.array([[0], [0.5], [1]])
_DEPTH = np.minimum(np.arange(CELLS), np.arange(CELLS)[::-1]) + 0.5


def find_overlay(
    consensus: Consensus, weights: Floats, first: View, second: View
) -> NDArray[np.bool_] | None:
    """Mark the matches on an overlay, if the affine map's inliers lie on one."""
    (inliers,) = (consensus.errors < INLIER).nonzero()
    if len(inliers) < FEWEST:
        return None
    voters = inliers[:: -(-len(inliers) // VOTERS)].copy()
    places = consensus.motions[:4].astype(np.float64)
    upright, errors = np.ones((2, 4)), np.empty(len(weights))
    error = _fit_upright(places, weights, voters, upright, errors)
    if not _keeps_place(first, second, upright[0]):
        error *= ADRIFT
    if not error < RECURRENCE[0][-1]:
        return None
    if _recurring_share(first, second, upright[0]) >= np.interp(error, *RECURRENCE):
        return None
    x, y = places[:2, np.newaxis] - places[:2, errors < CLOSE, np.newaxis]
    marked: NDArray[np.bool_] = (x * x + y * y).min(axis=0) < HALO**2
    return marked


def _keeps_place(first: View, second: View, upright: Doubles) -> bool:
    """Say whether the map takes an edge or a middle line of one photo to the same of the other."""
    moved = _ANCHORS * first.size * upright[:2] + upright[2:]
    return bool(np.abs(moved - _ANCHORS * second.size).min() < CLOSE)


def _recurring_share(first: View, second: View, upright: Doubles) -> float:
    """Return the share of the overlap's detail that both photos have, its middle counting most."""
    zoom, shift = upright[:2], upright[2:]
    own, other = first.keypoints.astype(np.float64), second.keypoints.astype(np.float64)
    other[:, :2] = (other[:, :2] - shift) / zoom
    other[:, 2] /= zoom.mean()
    corner = np.maximum(0, -shift / zoom)
    extent = np.minimum(first.size, (second.size - shift) / zoom) - corner
    # The finest keypoints of the larger picture have no counterpart in the smaller.
    finest = max(own[:, 2].min(), other[:, 2].min())
    own, other = (each[each[:, 2] >= finest] for each in (own, other))
    own, other = (each[np.argsort(each[:, 0])] for each in (own, other))
    here, there, both = counts = np.zeros((3, CELLS, CELLS))
    _count_cells(own, other, corner, extent, CLOSE / min(1.0, zoom.mean()), counts)
    fewer = np.minimum(here, there)
    recurring = np.minimum(fewer, FULL_CELL) * np.minimum(both / np.maximum(fewer, 1), 1)
    # A cell with keypoints in one photo only counts half: the other may have had its fill.
    detail = np.minimum(fewer, FULL_CELL) + (fewer == 0) * np.minimum(here + there, FULL_CELL) / 2
    return float(_DEPTH @ recurring @ _DEPTH / max(_DEPTH @ detail @ _DEPTH, 1))


@v.loop
def _count_cells(
    own: Doubles, other: Doubles, corner: Doubles, extent: Doubles, reach: float, counts: Doubles
) -> None:
    """Count in each cell the keypoints of `own`, of `other`, and those of `own` that recur.

    Both are sorted by x.
    """
    for j in range(len(other)):
        _tally(other[j, 0], other[j, 1], corner, extent, counts[1])
    start = 0
    for i in range(len(own)):
        x, y = own[i, 0], own[i, 1]
        _tally(x, y, corner, extent, counts[0])
        while start < len(other) and other[start, 0] < x - reach:
            start += 1
        for j in range(start, len(other)):
            if other[j, 0] > x + reach:
                break
            if (
                (other[j, 0] - x) ** 2 + (other[j, 1] - y) ** 2 < reach**2
                and 1 / LIKE_SCALE < other[j, 2] / own[i, 2] < LIKE_SCALE
                and math.cos(other[j, 3] - own[i, 3]) > LIKE_ANGLE
            ):
                _tally(x, y, corner, extent, counts[2])
                break


@v.inner
def _tally(x: float, y: float, corner: Doubles, extent: Doubles, counts: Doubles) -> None:
    column, row = (x - corner[0]) / extent[0], (y - corner[1]) / extent[1]
    if 0 <= column < 1 and 0 <= row < 1:
        counts[int(row * CELLS), int(column * CELLS)] += 1


@v.inner
def _squared_error(places: Doubles, i: int, upright: Doubles) -> float:
    """Measure a match against a map of two zooms and two shifts, in the coarser pixels."""
    x = (places[0, i] * upright[0] + upright[2] - places[2, i]) / max(upright[0], 1.0)
    y = (places[1, i] * upright[1] + upright[3] - places[3, i]) / max(upright[1], 1.0)
    return float(x * x + y * y)


@v.inner
def _vote(places: Doubles, i: int, weights: Floats, upright: Doubles) -> float:
    excess = _squared_error(places, i, upright) / SHARPNESS**2
    return float(weights[i] / (1 + excess * excess) + 1e-12)


@v.loop
def _fit_upright(
    places: Doubles, weights: Floats, voters: NDArray[np.intp], maps: Doubles, errors: Doubles
) -> float:
    """Leave in ``maps[0]`` the upright map that most `voters` fit closely, and fill `errors`.

    Each voter proposes a shift and, with a partner, a zoom and a stretch. The best proposal is
    refined by reweighted least squares. Returns the error within which a quorum lies.
    """
    upright, proposal, best = maps[0], maps[1], 0.0
    for turn in range(3 * len(voters)):
        i, j = voters[turn // 3], voters[(turn // 3 + len(voters) // 2) % len(voters)]
        x, y = abs(places[0, i] - places[0, j]) + 1e-3, abs(places[1, i] - places[1, j]) + 1e-3
        u, w = abs(places[2, i] - places[2, j]) + 1e-3, abs(places[3, i] - places[3, j]) + 1e-3
        even = math.hypot(u, w) / math.hypot(x, y)
        proposal[0], proposal[1] = ((1.0, 1.0), (even, even), (u / x, w / y))[turn % 3]
        for axis in range(2):
            proposal[axis + 2] = places[axis + 2, i] - proposal[axis] * places[axis, i]
        total = 0.0
        for k in voters:
            total += _vote(places, k, weights, proposal)
        if total > best:
            best = total
            for k in range(4):
                upright[k] = proposal[k]
    for _ in range(ROUNDS):
        zoom = (upright[0] + upright[1]) / 2
        for axis in range(2):
            total = x = u = xx = xu = 0.0
            for k in voters:
                vote = _vote(places, k, weights, upright)
                own, other = places[axis, k], places[axis + 2, k]
                total, x, u = total + vote, x + vote * own, u + vote * other
                xx, xu = xx + vote * own * own, xu + vote * own * other
            upright[axis] = (xu - x * u / total + ISOTROPY * zoom) / (xx - x * x / total + ISOTROPY)
            upright[axis + 2] = (u - upright[axis] * x) / total
    for i in range(len(errors)):
        errors[i] = math.sqrt(_squared_error(places, i, upright))
    error = math.inf
    for i in voters:
        balance, count = 0.0, 0
        for k in voters:
            balance += weights[k] * ((errors[k] <= errors[i]) - QUORUM)
            count += errors[k] <= errors[i]
        if balance >= 0 and count >= FEWEST:
            error = min(error, errors[i])
    return error
