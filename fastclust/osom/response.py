"""Whether endings respond to a photo: by their count as published, or by their geometry."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.hamming import match_bits
from fastclust.kernels.neurons import nearest_neurons
from fastclust.kernels.responses import ending_response
from fastclust.osom.geometry import Floats, Indices, affine_errors, neighbor_support, patch_sizes
from fastclust.osom.overlays import Agreement, find_overlay
from fastclust.osom.screening import CODE_BYTES, screen
from fastclust.osom.settings import Settings
from fastclust.osom.store import View

# Distances between descriptors are shares of the distance between unrelated ones.
ALPHA = 0.5
MATCH_LIMIT = 0.66
# A match counts fully if the next nearest ending is clearly farther, and is itself not close.
# Bricks, letters and straight edges have close rivals; one that is only nearly repeated can still
# stand out by chance. Each pair is where the weight starts to rise, and where it reaches one.
LEAD = (-0.05, 0.2)
RARITY = (0.12, 0.55)

NEIGHBORS = 3  # Must move with a match, for it to agree locally.
ON_THE_MAP = 8.0  # Pixels from the affine map, for a match to agree with the whole.
# A match earns most by lying near the map: these distances give these shares. Depth and
# perspective put true matches well off it, where chance still puts few.
MAP_CREDIT = (2.0, 10.0, 35.0), (0.7, 0.33, 0.0)
LOCAL_CREDIT = 0.3
# Two pages of print have hundreds of close matches, and share a few words. So the matches on the
# map must outnumber a share of the close ones that agree with nothing.
CLOSE = 0.35
OVER_STRAYS = 0.125
MAX_OVERLAYS = 3
AFTER_OVERLAY = 2  # Multiplies the threshold, for what is left may be more of the overlay.
SHOWN_POINTS = 16

SCREEN_ROWS = 2000  # The strongest keypoints of a photo.


class Response(NamedTuple):
    """How firmly the endings of one source photo respond.

    Attributes
    ----------
    evidence
        What is compared with the threshold: the matches, each weighed by how telling it is.
    matches
        How many there are.
    points
        Some of them, as x and y in the photo and then in the source, in shares of their sizes.
    """

    evidence: float
    matches: int
    points: NDArray[np.float16]


def responding_endings(
    endings: View, view: View, settings: Settings
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the endings within α of a descriptor, and that descriptor of each: equation 2."""
    alpha = settings.alpha
    if alpha is None:
        alpha = ALPHA * _unrelated_distance(view, settings.metric)
    _, nearest, distance = ending_response(
        endings.descriptors, view.descriptors, alpha, metric=settings.metric, n_jobs=1
    )
    responding = np.flatnonzero(distance < alpha)
    return responding, nearest[responding]


def counted_response(endings: View, view: View, settings: Settings) -> Response:
    """Count the endings that respond: the sum in equation 3."""
    responding, nearest = responding_endings(endings, view, settings)
    places = np.hstack([view.keypoints[nearest, :2], endings.keypoints[responding, :2]])
    return Response(float(len(places)), len(places), _shown(places, view, endings))


def geometric_response(endings: View, view: View, settings: Settings) -> Response | None:
    """Weigh the matches that agree in geometry, leaving out overlays. None is too little."""
    pairs, weights, close = _matches(view, endings, settings.metric)
    for overlays in range(MAX_OVERLAYS + 1):
        motions, support = neighbor_support(view.keypoints, endings.keypoints, pairs)
        errors, local = affine_errors(motions, support, weights), support >= NEIGHBORS
        credit = np.interp(errors, *MAP_CREDIT) + LOCAL_CREDIT * local
        # One letter or one corner can give several matches, which are not as many coincidences.
        evidence = float(weights @ (credit / np.sqrt(patch_sizes(motions))))
        if not evidence > settings.least_evidence * AFTER_OVERLAY**overlays:
            break
        whole = errors < ON_THE_MAP
        agreeing = local | whole
        strays = np.count_nonzero(close & ~agreeing)
        if np.count_nonzero(whole) < max(NEIGHBORS, OVER_STRAYS * strays):
            break
        overlay = find_overlay(Agreement(motions, weights, local, whole), view, endings)
        if overlay is None:
            places = motions[:4, agreeing].T
            return Response(evidence, len(places), _shown(places, view, endings))
        pairs, weights, close = pairs[~overlay], weights[~overlay], close[~overlay]
    return None


def identical_response(view: View) -> Response:
    """Return the response of a photo to an exact copy."""
    places = np.tile(view.keypoints[:, :2], 2)
    return Response(float(len(places)), len(places), _shown(places, view, view))


def can_screen(view: View, settings: Settings) -> bool:
    """Say whether `most_promising` can read these descriptors."""
    return settings.metric == "hamming" and view.descriptors.shape[1] == CODE_BYTES


def most_promising(sources: Sequence[View], view: View, keys: int) -> NDArray[np.intp]:
    """Order `sources` by a quick estimate of their response, the best first.

    A descriptor that finds support in many of them, such as one on a watermark, counts little in
    each. That also favors a source that shows a part of the photo which the others lack.
    """
    support = screen(
        view.descriptors[:SCREEN_ROWS],
        view.keypoints,
        [source.descriptors[:SCREEN_ROWS] for source in sources],
        [source.keypoints[:SCREEN_ROWS] for source in sources],
        keys,
    )
    source, row = np.divmod(np.flatnonzero(support > 1), support.shape[1])
    votes = np.minimum(support[source, row] - 1, NEIGHBORS) / np.sqrt(np.bincount(row)[row])
    return np.argsort(-np.bincount(source, votes, len(sources)), kind="stable")


def _matches(view: View, endings: View, metric: str) -> tuple[Indices, Floats, NDArray[np.bool_]]:
    """Return the pairs that are each other's nearest, their weights, and which are close."""
    own, other = view.descriptors, endings.descriptors
    unrelated = _unrelated_distance(view, metric)
    if not len(own) or len(other) < 2 or not unrelated:
        return np.empty((0, 2), np.int32), np.empty(0, np.float32), np.empty(0, np.bool_)
    if metric == "hamming":
        nearest, distance, rival, mutual = match_bits(own, other)
    else:
        two, distances = nearest_neurons(other, own, 2, n_jobs=1)
        nearest, (distance, rival) = two[:, 0].astype(np.int32), distances.T
        mutual = nearest_neurons(own, other, 1, n_jobs=1).indices[nearest, 0] == np.arange(len(own))
    (rows,) = (mutual & (distance < MATCH_LIMIT * unrelated)).nonzero()
    pairs = np.empty((len(rows), 2), np.int32)
    pairs[:, 0], pairs[:, 1] = rows, nearest[rows]
    first, second = distance[rows] / unrelated, rival[rows] / unrelated
    weights = np.interp(second - first, LEAD, (0, 1)) * np.interp(second, RARITY, (0, 1))
    return pairs, weights.astype(np.float32), first < CLOSE


def _unrelated_distance(view: View, metric: str) -> float:
    """Return half the bits, or the root of the mean squared distance within the photo."""
    if metric == "hamming":
        return 4.0 * view.descriptors.shape[1]
    return float(np.sqrt(2 * view.descriptors.var(axis=0).sum())) if len(view.descriptors) else 0.0


def _shown(places: Floats, view: View, endings: View) -> NDArray[np.float16]:
    chosen = places[:: max(1, -(-len(places) // SHOWN_POINTS))]
    return (chosen / np.concatenate([view.size, endings.size])).astype(np.float16)
