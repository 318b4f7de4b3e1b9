"""Tell ink from paper, whatever the lighting and whichever of the two is darker."""

import cv2
import numpy as np
from numpy.typing import NDArray

CELL = 16  # Pixels a side of the squares in which paper and ink are measured.
AROUND = np.ones((3, 3), np.uint8)
MIN_CONTRAST = 16  # Grey levels between paper and the faintest ink.
INK_DEPTH = 0.45  # How far from the paper's grey to the darkest grey nearby ink begins.
SHOW_THROUGH = 0.33  # Marks under this share of the page's contrast are stains or the other side.


def find_ink(page: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return an image that is 1 on ink and 0 on paper. Wide dark areas count as paper."""
    height, width = page.shape
    page = cv2.copyMakeBorder(page, 0, -height % CELL, 0, -width % CELL, cv2.BORDER_REPLICATE)
    lightest, darkest = _per_cell(np.maximum, page), _per_cell(np.minimum, page)
    if _is_negative(page, lightest, darkest):
        page, lightest, darkest = ~page, ~darkest, ~lightest

    paper = cv2.morphologyEx(lightest, cv2.MORPH_CLOSE, AROUND).astype(np.float32)
    depth = paper - darkest
    floor = max(SHOW_THROUGH * _typical(depth), MIN_CONTRAST)
    nearby = cv2.blur(cv2.dilate(depth, AROUND), AROUND.shape)
    limits = (paper - np.maximum(INK_DEPTH * nearby, floor)).clip(0).astype(np.uint8)
    return (page < cv2.resize(limits, page.shape[::-1])).view(np.uint8)[:height, :width].copy()


def _per_cell(extreme: np.ufunc, page: NDArray[np.uint8]) -> NDArray[np.uint8]:
    # NumPy reduces whole rows far faster than short stretches of one row.
    for _ in range(2):
        page = extreme.reduce(page.reshape(-1, CELL, page.shape[1]), axis=1).T.copy()
    return page


def _typical(contrasts: NDArray[np.float32]) -> float:
    """Return the median of `contrasts` weighted by their squares, so that bare paper counts little."""
    levels = np.arange(256)
    weights = np.cumsum(np.bincount(contrasts.astype(np.uint8).ravel(), minlength=256) * levels**2)
    return float(np.searchsorted(weights, weights[-1] / 2))


def _is_negative(
    page: NDArray[np.uint8], lightest: NDArray[np.uint8], darkest: NDArray[np.uint8]
) -> bool:
    """Tell whether the ink is the lighter: around text, the mean grey is nearer the paper's."""
    light = cv2.dilate(lightest, AROUND).astype(np.float32)
    dark = cv2.erode(darkest, AROUND).astype(np.float32)
    means = cv2.resize(page[::2, ::2], light.shape[::-1], interpolation=cv2.INTER_AREA)
    lean = cv2.blur(means, AROUND.shape) - (light + dark) / 2
    return bool(np.sum(lean * (lightest - darkest)) < 0)
