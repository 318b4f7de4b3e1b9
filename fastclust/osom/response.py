"""Whether endings respond to a photo: by their count as published, or by their geometry."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.kernels import ending_response
from fastclust.osom.geometry import INLIER, NEIGHBORS, Floats, find_consensus
from fastclust.osom.matching import correspond, unrelated_distance
from fastclust.osom.overlays import find_overlay
from fastclust.osom.settings import Settings
from fastclust.osom.store import View
from fastclust.osom.verification import is_rigid, verified_evidence

ALPHA = 0.5  # The default α, as a share of the distance between unrelated descriptors.
# Multiples of the threshold. Evidence between the two gets the second look, and a wider band costs
# time. Look-alikes reach about 2 at the first look.
BORDERLINE, CONCLUSIVE = 0.5, 6.0
MAX_OVERLAYS = 5  # Each takes a round. A pair with more does not respond.
SHOWN_POINTS = 16


class Overlap(NamedTuple):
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
        alpha = ALPHA * unrelated_distance(view, settings.metric)
    _, nearest, distance = ending_response(
        endings.descriptors, view.descriptors, alpha, metric=settings.metric, n_jobs=1
    )
    responding = np.flatnonzero(distance < alpha)
    return responding, nearest[responding]


def counted_response(endings: View, view: View, settings: Settings) -> Overlap:
    """Count the endings that respond: the sum in equation 3."""
    responding, nearest = responding_endings(endings, view, settings)
    places = np.hstack([view.keypoints[nearest, :2], endings.keypoints[responding, :2]])
    return Overlap(float(len(places)), len(places), _shown(places, view, endings))


def geometric_response(
    endings: View, view: View, settings: Settings, *, doubted: bool = False
) -> Overlap | None:
    """Weigh the matches that agree in geometry, leaving out overlays.

    The evidence of a borderline pair is under the threshold. None is less than even that.
    A `doubted` pair, described anew, is judged by the homography alone.
    """
    matches, threshold = correspond(view, endings, settings.metric), settings.least_evidence
    least = BORDERLINE * threshold
    for _ in range(MAX_OVERLAYS + 1):
        weights = matches.weights()
        consensus = find_consensus(view.keypoints, endings.keypoints, matches.pairs, weights)
        if not (evidence := consensus.evidence) > least:
            return None
        if (overlay := find_overlay(consensus, weights, view, endings)) is None:
            break
        # No such pair is borderline: under a wrong map, a closer look would miss the overlay.
        matches, least = matches.only(~overlay), threshold
    else:
        return None
    if doubted or evidence < CONCLUSIVE * threshold:
        evidence = verified_evidence(matches, consensus, view, endings, settings.metric)
    if not evidence > least:
        return None
    if not doubted and evidence > threshold and not is_rigid(consensus, weights):
        return None
    places = consensus.motions[:4, (consensus.errors < INLIER) | (consensus.support >= NEIGHBORS)].T
    return Overlap(evidence, len(places), _shown(places, view, endings))


def identical_response(view: View) -> Overlap:
    """Return the response of a photo to an exact copy."""
    places = np.tile(view.keypoints[:, :2], 2)
    return Overlap(float(len(places)), len(places), _shown(places, view, view))


def _shown(places: Floats, view: View, endings: View) -> NDArray[np.float16]:
    chosen = places[:: max(1, -(-len(places) // SHOWN_POINTS))]
    return (chosen / np.concatenate([view.size, endings.size])).astype(np.float16)
