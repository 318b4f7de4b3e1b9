"""Tell ink from paper, whatever the lighting and whichever of the two is darker."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

CELL = 16  # Pixels a side of the squares in which paper and ink are measured.
AROUND = np.ones((3, 3), np.uint8)
BARE = 0.1  # The share of cells that are taken to hold nothing but the grain of the paper.
MIN_CONTRAST = 24  # Gray levels between paper and the darkest part of the faintest stroke.
GLARE = 64  # Contrast is judged against the paper's gray plus this, which mutes grain in the dark.
SHOW_THROUGH = 0.33  # Marks under this share of the page's contrast are stains or the other side.


class Ink(NamedTuple):
    """The marks on a page."""

    mask: NDArray[np.uint8]
    """1 on ink and 0 on paper. Wide dark areas count as paper."""
    plainness: float
    """From 0 to 0.5: how much nearer to the paper than to the ink the mean gray around the marks
    is. Strokes on paper give about 0.3, and the shades of a photograph about 0."""


def find_ink(page: NDArray[np.uint8], depth: float) -> Ink:
    """Return the marks on a gray page. The ink is the rarer of dark and light.

    Ink begins at the share `depth` of the way from the paper's gray to the darkest gray nearby.
    """
    height, width = page.shape
    padded = cv2.copyMakeBorder(page, 0, -height % CELL, 0, -width % CELL, cv2.BORDER_REPLICATE)
    page = np.asarray(padded, np.uint8)
    lightest, darkest = _per_cell(np.maximum, page), _per_cell(np.minimum, page)
    plainness = _plainness(page, lightest, darkest)
    if plainness < 0:
        page, lightest, darkest = ~page, ~darkest, ~lightest

    paper = cv2.morphologyEx(lightest, cv2.MORPH_CLOSE, AROUND).astype(np.float32)
    contrasts = paper - darkest
    light = paper + GLARE
    floor = np.maximum(SHOW_THROUGH * _typical(contrasts / light) * light, MIN_CONTRAST / 2)
    nearby = cv2.blur(cv2.dilate(contrasts, AROUND), AROUND.shape)
    limits = (paper - np.maximum(depth * nearby, floor)).clip(0).astype(np.uint8)
    limits[nearby < MIN_CONTRAST] = 0
    mask = (page < cv2.resize(limits, page.shape[::-1])).view(np.uint8)
    return Ink(mask[:height, :width].copy(), abs(plainness))


def _per_cell(extreme: np.ufunc, page: NDArray[np.uint8]) -> NDArray[np.uint8]:
    # NumPy reduces whole rows far faster than short stretches of one row.
    for _ in range(2):
        page = extreme.reduce(page.reshape(-1, CELL, page.shape[1]), axis=1).T.copy()
    return page


def _typical(contrasts: NDArray[np.float32]) -> float:
    """Return the median of `contrasts`, each weighted by how far it exceeds that of bare paper."""
    ranked = np.sort(contrasts, axis=None)
    weights = np.cumsum((ranked - ranked[int(BARE * len(ranked))]).clip(0))
    return float(ranked[np.searchsorted(weights, weights[-1] / 2)])


def _plainness(
    page: NDArray[np.uint8], lightest: NDArray[np.uint8], darkest: NDArray[np.uint8]
) -> float:
    """Return `Ink.plainness`, negated if the ink is the lighter. Cells count by their contrast."""
    light = cv2.dilate(lightest, AROUND).astype(np.float32)
    dark = cv2.erode(darkest, AROUND).astype(np.float32)
    means = cv2.resize(page[::2, ::2], light.shape[::-1], interpolation=cv2.INTER_AREA)
    lean = cv2.blur(means, AROUND.shape) - (light + dark) / 2
    weights = lightest - darkest
    return float(np.sum(lean * weights) / (np.sum((light - dark) * weights) or 1))
