"""The strict second look at a pair of photos, by OpenCV's robust two-view models.

The first look is lenient, so as to miss little: it credits matches that only move with their
neighbors. Rows of like windows on two houses earn that too, as do like markers on two boards. So
most matches must fit one epipolar geometry. And where the first look is not conclusive, a match
counts only if it fits one homography and stands out from its rivals in both photos.

References
----------
Raguram, Chum, Pollefeys, Matas and Frahm, "USAC: a universal framework for random sample
consensus", PAMI 2013.
"""

import cv2
import numpy as np

from fastclust.osom.geometry import INLIER, MAP_CREDIT, NEIGHBORS, SEED_SUPPORT, Consensus, Floats
from fastclust.osom.matching import LEAD, Correspondences, ramp, with_both_rivals
from fastclust.osom.store import View

MINIMAL_SAMPLE = 4  # So many matches fit a homography, whatever they are.
REPROJECTION_ERROR = 3.0  # Pixels. More follows deeper scenes, and fits more by chance.
# Two pages of print have hundreds of close matches, and share a few words. So the inliers must
# outnumber a share of the close ones that agree with nothing. More loses views of brick walls.
CLOSE, OVER_STRAYS = 0.35, 0.125
ITERATIONS = 200  # Few are needed, as the first look has dropped most false matches.
# A match is divided by its repeats to this power. At 1 a patch counts once, which keeps a shared
# marker from linking two photos but loses small overlaps.
BURSTINESS = 0.75
# The first look's part in the geometric mean of the two. It steadies the sampling's luck, and
# lets in more look-alikes.
FIRST_LOOK_SHARE = 0.3
# The share of the agreeing matches that one pair of cameras must explain. More parts boards that
# share fewer markers, and photos in which a large subject has moved.
MAJORITY = 0.55
EPIPOLAR_ERROR = 2.0  # Pixels.


def is_rigid(consensus: Consensus, weights: Floats) -> bool:
    """Say whether most matches that agree with anything fit one two-view geometry.

    The same markers or products, in another arrangement, match well and each in its own way.
    """
    (rows,) = ((consensus.errors < INLIER) | (consensus.support >= NEIGHBORS)).nonzero()
    shares = weights[rows] / np.sqrt(consensus.repeats[rows])
    needed = MAJORITY * shares.sum()
    if shares @ (consensus.errors[rows] < MAP_CREDIT[0][-1]) >= needed:
        return True
    try:
        matrix, inliers = cv2.findFundamentalMat(
            *_places(consensus.motions[:, rows]), cv2.USAC_FAST, EPIPOLAR_ERROR, 0.99, ITERATIONS
        )
    except cv2.error:  # USAC asserts where every sample is degenerate.
        return False
    return matrix is not None and bool(shares @ inliers.ravel() >= needed)


def verified_evidence(
    matches: Correspondences, consensus: Consensus, first: View, second: View, metric: str
) -> float:
    """Return the evidence that is left after the second look."""
    plausible = (consensus.errors < MAP_CREDIT[0][-1]) | (consensus.support >= SEED_SUPPORT)
    (rows,) = plausible.nonzero()
    inliers = consensus.errors < INLIER
    strays = (matches.distances < CLOSE) & ~inliers & (consensus.support < NEIGHBORS)
    if len(rows) <= MINIMAL_SAMPLE or inliers.sum() < max(NEIGHBORS, OVER_STRAYS * strays.sum()):
        return 0.0
    matches = with_both_rivals(matches.only(rows), first, second, metric)
    leads, motions = matches.rivals - matches.distances, consensus.motions[:, rows]
    before, after = _places(motions)
    homography, _ = cv2.findHomography(
        before, after, cv2.USAC_DEFAULT, REPROJECTION_ERROR, maxIters=ITERATIONS
    )
    if homography is None:
        return 0.0
    offsets = cv2.perspectiveTransform(before[np.newaxis], homography)[0] - after
    errors = np.hypot(*offsets.T) / np.sqrt(np.hypot(*motions[4:]))
    credits = np.interp(errors, *MAP_CREDIT) / consensus.repeats[rows] ** BURSTINESS
    strict = float(ramp(leads, *LEAD) @ credits)
    return float(strict ** (1 - FIRST_LOOK_SHARE) * consensus.evidence**FIRST_LOOK_SHARE)


def _places(motions: Floats) -> tuple[Floats, Floats]:
    return np.ascontiguousarray(motions[:2].T), np.ascontiguousarray(motions[2:4].T)
