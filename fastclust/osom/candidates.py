"""Which of the sources that won a photo are matched in full, and in what order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from fastclust.osom.response import Overlap, geometric_response
from fastclust.osom.screening import can_screen, promise
from fastclust.osom.settings import Settings
from fastclust.osom.store import View

Responders: TypeAlias = dict[int, Overlap]
"""The overlaps of a photo, by the source photo that responded. Some may be only borderline."""


class Tier(NamedTuple):
    """A stretch of the winners. More of each finds more weak overlaps, and takes longer.

    Attributes
    ----------
    stop
        The rank at which it ends, or None.
    keys
        How many keys its sources are screened by.
    misses
        How many of them may then fail to be even borderline.
    """

    stop: int | None
    keys: int
    misses: int


TIERS = (Tier(48, 8, 3), Tier(None, 4, 1))
SETTLED = 2  # So many responders spare the later tiers.
MAX_RESPONDERS = 12  # More give COLMAP more pairs, and change no scene.
# The screen misses some weak overlaps, which yet tend to be among the first winners. So promise is
# lowered by so much for each factor e in rank.
PRIOR = 0.04


def respond(
    view: View,
    sources: Sequence[int],
    endings_of: Callable[[int], View],
    settings: Settings,
    tiers: Sequence[Tier] = TIERS,
    most: int = MAX_RESPONDERS,
    settled: int = SETTLED,
) -> Responders:
    """Match a photo with the likeliest of `sources`, which are in the order of their winning.

    The search ends at `most` verified responders, and takes up no further tier with `settled`.
    """
    if not can_screen(view, settings.metric):
        tiers = [Tier(None, 0, len(sources))]
    responders: Responders = {}
    start = verified = 0
    for stop, keys, misses in tiers:
        tier = sources[start:stop]
        endings = list(map(endings_of, tier))
        for index in _order(endings, view, start, keys) if len(tier) > misses else range(len(tier)):
            if overlap := geometric_response(endings[index], view, settings):
                responders[tier[index]] = overlap
                verified += overlap.evidence > settings.least_evidence
            else:
                misses -= 1
            if not misses or verified == most:
                break
        if verified >= min(settled, most):
            break
        start += len(tier)
    return responders


def only_verified(responders: Responders, settings: Settings) -> Responders:
    """Leave out the borderline responders."""
    threshold = settings.least_evidence
    return {source: each for source, each in responders.items() if each.evidence > threshold}


def _order(endings: Sequence[View], view: View, start: int, keys: int) -> list[int]:
    scores = promise(endings, view, keys) - PRIOR * np.log(start + 1 + np.arange(len(endings)))
    order: list[int] = np.argsort(-scores, kind="stable").tolist()
    return order
