"""Matches that lie on a watermark, logo, date stamp or frame, and say nothing of the scene.

An overlay is pasted: its matches fit an upright map to within a pixel. So do those of a resized
copy, a crop or a camera on a tripod, but there the map explains the rest of the overlap too, and
around an overlay it does not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.osom.geometry import Floats
from fastclust.osom.store import View

MAX_TURN = 0.3  # Radians, in the mean of the keypoints' own angles.
VOTERS = 48
ANCHORS = np.mgrid[0:3, 0:3].reshape(2, -1).astype(np.float32) / 2
CLOSE = 2.5  # Pixels: a match that a map explains.
EXACT = 0.25  # Pixels: the median error on a logo.
QUORUM = 0.4
TELLING = 0.35  # The weight of a match that is no mere repeat, as on a tiled watermark.
HALO = 16.0  # Pixels around such a match belong to the overlay.

MARGIN = 0.1  # Of each side is left out, since frames and stamps lie there.
CELL = 32  # Pixels: the overlap is judged in squares.
CELL_SHARE = 0.25  # Of a square's keypoints must be explained.
COVERAGE = 0.22  # Of the squares with keypoints must be explained.
EXACT_COVERAGE = 0.5  # The same, where the pixels are copies.
WIDE_OVERLAP = 30  # Squares: a tiled watermark is judged by at least so many.
ELSEWHERE = 80.0  # Pixels from the map.
TILED = 0.25  # Matches elsewhere for each on the map.
FEW = 5
EDGE = 0.15  # Of a side.
MOST = 0.75


class Agreement(NamedTuple):
    """The matches of two photos, as the kernels of `kernels.geometry` describe them.

    `local` marks those that their neighbors support, and `whole` those on the affine map.
    """

    motions: Floats
    weights: Floats
    local: NDArray[np.bool_]
    whole: NDArray[np.bool_]


def find_overlay(found: Agreement, first: View, second: View) -> NDArray[np.bool_] | None:
    """Mark the matches on an overlay, if one accounts for much of those on the affine map."""
    motions, voters = found.motions, found.motions[:, found.whole]
    cos, sin = voters[4:].sum(axis=1)
    if not abs(sin) < MAX_TURN * cos:
        return None
    voters = voters[:4, :: -(-voters.shape[1] // VOTERS)]
    anchored = _elect(voters, *_anchored_maps(first.size, second.size), proposers=0)
    shifts = voters[2:] - voters[:2]
    shifted = anchored or _elect(voters, np.ones_like(shifts), shifts, proposers=1)
    if not (upright := shifted or _elect(voters, *_proposed_maps(voters), proposers=2)):
        return None
    errors = _errors(motions, *upright)
    explained = errors < CLOSE
    telling = motions[:2, explained & (found.weights > TELLING)].T
    agreeing, textured = _count_squares(telling, first, second, *upright)
    # A tiled watermark also matches its other copies, each at a shift of its own.
    elsewhere = np.count_nonzero(found.local & (errors > ELSEWHERE))
    tiled = bool(shifted) and elsewhere > max(FEW, TILED * np.count_nonzero(explained))
    bare = agreeing <= COVERAGE * max(textured, tiled * WIDE_OVERLAP)
    # A level camera, too, can see just a tower or a skyline again. But it puts that in no special
    # place, and the fit is seldom as exact.
    placed = anchored or tiled or _at_one_edge(motions[:4, explained], first, second)
    exact = not anchored and np.median(errors[found.whole]) < EXACT
    if not ((placed and bare) or (exact and agreeing < EXACT_COVERAGE * textured)):
        return None
    x, y = motions[:2, np.newaxis] - motions[:2, explained, np.newaxis]
    return (x * x + y * y).min(axis=0) < HALO**2


def _at_one_edge(places: Floats, first: View, second: View) -> bool:
    """Say whether most matches lie along the same edge of both photos, as on a signature."""
    shares = places.reshape(2, 2, -1) / np.array([first.size, second.size])[..., np.newaxis]
    along = np.concatenate([shares < EDGE, shares > 1 - EDGE], axis=1).all(axis=0)
    return bool(along.mean(axis=1).max() > MOST)


def _anchored_maps(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Return the usual placings: at a corner, edge or center, and as is or sized to the photo."""
    stretch = second / first
    zooms = [(zoom, zoom) for zoom in (1, *stretch, second.min() / first.min())]
    zoom = np.repeat(np.array([*zooms, stretch], np.float32).T, ANCHORS.shape[1], axis=1)
    slack = second[:, np.newaxis] - zoom * first[:, np.newaxis]
    return zoom, (np.tile(ANCHORS, len(zooms) + 1) * slack).astype(np.float32)


def _proposed_maps(voters: Floats) -> tuple[Floats, Floats]:
    """Return the map through each match and a partner."""
    partners = np.roll(voters, voters.shape[1] // 2, axis=1)
    (x, y, u, v), middles = voters - partners, (voters + partners) / 2
    zoom = np.tile((np.hypot(u, v) + 1e-3) / (np.hypot(x, y) + 1e-3), (2, 1))
    return zoom, middles[2:] - zoom * middles[:2]


def _elect(
    voters: Floats, zoom: Floats, shift: Floats, proposers: int
) -> tuple[Floats, Floats] | None:
    """Return the map that most matches fit, if enough do besides those that proposed it."""
    votes = np.maximum(0, CLOSE - _errors(voters, zoom, shift))
    best = votes.sum(axis=1).argmax()
    if np.count_nonzero(votes[best]) - proposers <= QUORUM * max(0, voters.shape[1] - proposers):
        return None
    return zoom[:, best], shift[:, best]


def _errors(motions: Floats, zoom: Floats, shift: Floats) -> Floats:
    """Return each match's distance from a map, or from each of many, in the coarser pixels."""
    x, y = (
        (motions[axis] * zoom[axis, ..., None] + shift[axis, ..., None] - motions[axis + 2])
        / np.maximum(zoom[axis, ..., None], 1)
        for axis in (0, 1)
    )
    return np.sqrt(x * x + y * y)


def _count_squares(
    explained: Floats, first: View, second: View, zoom: Floats, shift: Floats
) -> tuple[float, float]:
    """Return how many squares of the overlap are `explained`, and how many have keypoints."""
    inner = np.array([[MARGIN], [1 - MARGIN]])
    boxes = np.array([inner * first.size, (inner * second.size - shift) / zoom])
    corner = boxes[:, 0].max(axis=0)
    extent = boxes[:, 1].min(axis=0) - corner
    if extent.min() < CELL:
        return 0, 0
    own, other = first.keypoints, second.keypoints
    # The finest keypoints of the larger picture have no counterpart in the smaller.
    scales = own[:, 2], other[:, 2] / zoom.mean()
    finest = max(scales[0].min(), scales[1].min())
    own, other = own[scales[0] >= finest, :2], (other[scales[1] >= finest, :2] - shift) / zoom
    matched, here, there = (_count_cells(p - corner, extent) for p in (explained, own, other))
    fewer = np.minimum(here, there)
    # A square with keypoints in one photo only counts half: the other may have had its fill.
    textured = (np.count_nonzero(fewer) + np.count_nonzero(here + there)) / 2
    return float(np.count_nonzero(matched >= np.maximum(1, CELL_SHARE * fewer))), float(textured)


def _count_cells(points: Floats, extent: Floats) -> NDArray[np.intp]:
    columns, rows = np.rint(extent / CELL).astype(int)
    x, y = (points / extent).T
    cells = (y * rows).astype(int) * columns + (x * columns).astype(int)
    return np.bincount(cells[(x >= 0) & (x < 1) & (y >= 0) & (y < 1)], minlength=rows * columns)
