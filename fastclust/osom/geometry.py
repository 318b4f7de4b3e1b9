"""Which matches between two photos agree on how one view maps onto the other.

A keypoint is a row of x, y, scale and angle, so a single match already implies a shift, a zoom
and a turn. Two tests build on that. A match's *support* asks only that nearby matches move with
it, which holds in deep scenes. Its *error* asks that it fit one affine map of the whole picture,
which is far less likely by chance. Lengths are in pixels of a photo of at most `FULL_SIDE` a side.

References
----------
Philbin, Chum, Isard, Sivic and Zisserman, "Object retrieval with large vocabularies and fast
spatial matching", CVPR 2007: maps grown from single matches.
Jégou, Douze and Schmid, "On the burstiness of visual elements", CVPR 2009: repeats count less.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastclust._engine import vectors as v
from fastclust._engine.jit import jit_with

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]

FULL_SIDE = 512
# Each of these tolerances, if wider, admits more change of viewpoint and more chance agreement.
NEAR, FAR = 6.0, 150.0  # Closer matches share their pixels; farther ones need not agree.
SLACK = 0.25  # The error allowed in a neighbor's place, as a share of its distance.
TWIST = 0.45  # The difference allowed in zoom and turn: a factor of 1.55, or 25 degrees.
NEIGHBORS = 3  # Must move with a match, for it to agree locally.
INLIER = 8.0  # The error up to which a match agrees with the whole.
# Matches so near in either photo, and with like motions, repeat each other. Wider patches keep a
# shared letter from linking two photos, and lose small overlaps.
PATCH = 14.0

# A match earns most by lying near the map: these errors give these shares. Depth and perspective
# put true matches well off it, where chance still puts few.
MAP_CREDIT = (2.0, 10.0, 35.0), (0.7, 0.33, 0.0)
LOCAL_CREDIT = 0.3

MOTION_ROWS = 6  # x, y in the first photo; x, y in the second; the zoom times cos, sin of the turn.
SEEDS = 4  # More find the map among more false matches, and take longer.
SEED_SUPPORT = 2
TOLERANCE = 5.0  # The error at which a match counts half in a fit.
# What is added to the tolerance in each round of a fit, as a share of the distance from its center.
SLACKS = (0.2, 0.1, 0.05, 0.02, 0.0, 0.0)
STIFFNESS = 60.0  # Holds a fit to the seed's own motion where the matches say little.

LANES = v.REGISTER_BYTES // 4
Reals, Counts = v.Vector(types.float32, LANES), v.Vector(types.int32, LANES)
_PLACES = np.arange(LANES, dtype=np.int32)


class Consensus(NamedTuple):
    """How far the matches of two photos agree.

    Attributes
    ----------
    evidence
        The sum of their weights, each times the credit for its error and support, and over the
        root of its repeats.
    motions
        `MOTION_ROWS` rows, with a column for each match.
    support
        How many nearby matches move with each.
    errors
        How far each lies from the affine map that the greatest weight of them fits. One with
        another zoom or turn than the map's is infinitely far, as are all when none has support.
    repeats
        How many matches, itself included, describe much the same patch as each.
    """

    evidence: float
    motions: Floats
    support: Indices
    errors: Floats
    repeats: Indices


def to_full_side(keypoints: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Return the keypoints and the width and height of a photo, shrunk to `FULL_SIDE` if larger."""
    factor = FULL_SIDE / max(FULL_SIDE, *size)
    return keypoints * np.array([factor] * 3 + [1], np.float32), (size * factor).astype(np.float32)


def find_consensus(first: Floats, second: Floats, pairs: Indices, weights: Floats) -> Consensus:
    """Judge the matches between two sets of keypoints. Nothing is checked.

    Parameters
    ----------
    first, second : float32 of shape (keypoints, 4)
    pairs : int32 of shape (matches, 2)
        Rows of `first` and of `second`.
    weights : float32 of shape (matches,)
        How telling each match is, from 0 to 1.

    Examples
    --------
    Three corners of a square are shifted alike, and the fourth goes elsewhere.

    >>> first = np.array([[0, 0, 2, 0], [40, 0, 2, 0], [0, 40, 2, 0], [40, 40, 2, 0]], np.float32)
    >>> second = first + np.float32([[9, 5, 0, 0]] * 3 + [[70, 0, 0, 0]])
    >>> pairs = np.int32([[0, 0], [1, 1], [2, 2], [3, 3]])
    >>> found = find_consensus(first, second, pairs, np.ones(4, np.float32))
    >>> found.support.tolist(), round(found.evidence, 1)
    ([2, 2, 2, 0], 2.1)
    """
    count = len(pairs)
    reals = np.zeros((MOTION_ROWS + 2, count + -count % LANES), np.float32)
    counts = np.empty((2, reals.shape[1]), np.int32)
    evidence = _judge(v.readable(first), v.readable(second), pairs, weights, reals, counts)
    motions, errors = reals[:MOTION_ROWS, :count], reals[MOTION_ROWS, :count]
    return Consensus(evidence, motions, counts[0, :count], errors, counts[1, :count])


@v.loop
def _judge(
    first: Floats, second: Floats, pairs: Indices, weights: Floats, reals: Floats, counts: Indices
) -> float:
    """Leave motions, then errors, in `reals`, and support, then repeats, in `counts`."""
    count, errors = len(pairs), reals[MOTION_ROWS:]
    support, repeats = counts[0], counts[1]
    count_support(first, second, pairs, count, reals, support)
    for i in range(count):
        errors[0, i], repeats[i] = math.inf, support[i]
    _fit_affine(reals, repeats[:count], weights, errors)
    _count_repeats(reals, repeats[:count])
    evidence = 0.0
    for i in range(count):
        credit = _map_credit(errors[0, i]) + LOCAL_CREDIT * (support[i] >= NEIGHBORS)
        evidence += weights[i] * credit / math.sqrt(repeats[i])
    return evidence


@v.inner
def _map_credit(error: float) -> float:
    (near, middle, far), (most, some, _) = MAP_CREDIT
    if error < middle:
        return most + (some - most) * max(error - near, 0) / (middle - near)
    return some * (far - error) / (far - middle) if error < far else 0.0


@v.loop
def count_support(
    first: Floats, second: Floats, pairs: Indices, count: int, motions: Floats, support: Indices
) -> None:
    """Fill `motions` and `support`, whose lengths are multiples of `LANES`, for `count` pairs.

    This is the hottest loop of a job on scenes. Agreement is mutual, so each match is tested
    against the earlier ones only, a vector at a time and with no branch.
    """
    for i in range(count):
        a, b = np.uintp(pairs[i, 0]), np.uintp(pairs[i, 1])
        motions[0, i], motions[1, i] = first[a, 0], first[a, 1]
        motions[2, i], motions[3, i] = second[b, 0], second[b, 1]
        motions[4, i], motions[5, i] = second[b, 2] / first[a, 2], second[b, 3] - first[a, 3]
    for i in range(count):
        zoom, (cos, sin) = motions[4, i], _cos_and_sin(motions[5, i])
        motions[4, i], motions[5, i], support[i] = zoom * cos, zoom * sin, 0

    places, near, far = v.load(Counts, _PLACES, 0), v.fill(Reals, NEAR**2), FAR**2
    for i in range(count):
        agreeing = v.fill(Counts, 0)
        for j in range(0, i, LANES):
            x = v.load(Reals, motions, (0, j)) - motions[0, i]
            y = v.load(Reals, motions, (1, j)) - motions[1, i]
            mean_cos = (v.load(Reals, motions, (4, j)) + motions[4, i]) * 0.5
            mean_sin = (v.load(Reals, motions, (5, j)) + motions[5, i]) * 0.5
            off_x = v.load(Reals, motions, (2, j)) - motions[2, i] - (mean_cos * x - mean_sin * y)
            off_y = v.load(Reals, motions, (3, j)) - motions[3, i] - (mean_sin * x + mean_cos * y)
            off_cos, off_sin = mean_cos - motions[4, i], mean_sin - motions[5, i]
            gain, before = mean_cos * mean_cos + mean_sin * mean_sin, x * x + y * y
            after = gain * before
            agrees = (
                (places < i - j)
                & (near < v.minimum(before, after))
                & (v.maximum(before, after) < far)
                & (off_x * off_x + off_y * off_y < after * SLACK**2)
                & (off_cos * off_cos + off_sin * off_sin < gain * (TWIST**2 / 4))
            )
            ones = v.replace(v.fill(Counts, 0), agrees, 1)
            v.store(v.load(Counts, support, j) + ones, support, j)
            agreeing += ones
        support[i] += v.total(agreeing)


@v.inner
def _cos_and_sin(angle: float) -> tuple[float, float]:
    """Taylor's series at a quarter of the angle, doubled twice: unlike libm, it vectorizes."""
    x = (angle - math.tau * np.rint(angle * (1 / math.tau))) / 4
    square = x * x
    sin = x * (1 + square * (-1 / 6 + square * (1 / 120 - square * (1 / 5040))))
    cos = 1 + square * (-1 / 2 + square * (1 / 24 + square * (-1 / 720 + square * (1 / 40320))))
    cos, sin = cos * cos - sin * sin, 2 * cos * sin
    return cos * cos - sin * sin, 2 * cos * sin


@v.loop
def _count_repeats(motions: Floats, sizes: Indices) -> None:
    reach, twist = np.float32(PATCH**2), np.float32(TWIST**2)
    for i in range(len(sizes)):
        size, gain = np.int32(0), motions[4, i] ** 2 + motions[5, i] ** 2
        for j in range(len(sizes)):
            before = (motions[0, j] - motions[0, i]) ** 2 + (motions[1, j] - motions[1, i]) ** 2
            after = (motions[2, j] - motions[2, i]) ** 2 + (motions[3, j] - motions[3, i]) ** 2
            unlike = (motions[4, j] - motions[4, i]) ** 2 + (motions[5, j] - motions[5, i]) ** 2
            size = np.int32(size + (((before < reach) | (after < reach)) & (unlike < twist * gain)))
        sizes[i] = size or 1


@jit_with(_nrt=False, fastmath={"reassoc", "contract", "nsz"})
def _fit_affine(motions: Floats, support: Indices, weights: Floats, errors: Floats) -> None:
    """Leave the errors of the best map in ``errors[0]``, using up `support` and ``errors[1]``.

    A map takes the offset (x, y) from its center to (u0 + a x + b y, v0 + c x + d y). Each round
    weighs the matches by their errors and solves the least squares again.
    """
    best = 0.0
    for _ in range(SEEDS):
        seed = 0
        for i in range(len(support)):
            if support[i] > support[seed]:
                seed = i
        if not len(support) or support[seed] < SEED_SUPPORT:
            return
        support[seed] = 0
        x0, y0, u0, v0 = motions[0, seed], motions[1, seed], motions[2, seed], motions[3, seed]
        a = d = motions[4, seed]
        c = motions[5, seed]
        b = -c
        total = 0.0
        for slack in SLACKS:
            cos, sin = (a + d) / 2, (c - b) / 2
            gain = cos * cos + sin * sin
            total = 1e-9
            sx = sy = su = sv = xx = xy = yy = xu = yu = xv = yv = 0.0
            for i in range(len(support)):
                off_cos, off_sin = motions[4, i] - cos, motions[5, i] - sin
                if not off_cos * off_cos + off_sin * off_sin < TWIST**2 * gain:
                    errors[1, i] = math.inf
                    continue
                x, y = motions[0, i] - x0, motions[1, i] - y0
                u, w = motions[2, i] - u0, motions[3, i] - v0
                off_x, off_y = u - a * x - b * y, w - c * x - d * y
                errors[1, i] = math.sqrt((off_x * off_x + off_y * off_y) / math.sqrt(gain))
                excess = errors[1, i] / (TOLERANCE + slack * math.sqrt(x * x + y * y))
                weight = weights[i] / (1 + excess**6)
                total += weight
                sx, sy, su, sv = sx + weight * x, sy + weight * y, su + weight * u, sv + weight * w
                xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
                xu, yu = xu + weight * x * u, yu + weight * y * u
                xv, yv = xv + weight * x * w, yv + weight * y * w
            sx, sy, su, sv = sx / total, sy / total, su / total, sv / total
            x0, y0, u0, v0 = x0 + sx, y0 + sy, u0 + su, v0 + sv
            xx, yy = xx - total * sx * sx + STIFFNESS, yy - total * sy * sy + STIFFNESS
            xy -= total * sx * sy
            xu, yu = xu - total * sx * su + STIFFNESS * cos, yu - total * sy * su - STIFFNESS * sin
            xv, yv = xv - total * sx * sv + STIFFNESS * sin, yv - total * sy * sv + STIFFNESS * cos
            determinant = xx * yy - xy * xy
            a, b = (xu * yy - yu * xy) / determinant, (yu * xx - xu * xy) / determinant
            c, d = (xv * yy - yv * xy) / determinant, (yv * xx - xv * xy) / determinant
        for i in range(len(support)):
            if errors[1, i] < 2 * TOLERANCE:
                support[i] = 0
            if total > best:
                errors[0, i] = errors[1, i]
        if total > best:
            best = total
