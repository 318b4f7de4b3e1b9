"""Find which way the lines of a page run."""

from typing import NamedTuple

import cv2
import numpy as np

from fastclust.features.pages.blobs import X_SPREAD, Measures, X, Y, common_size, sides

SLOPES = np.tan(np.radians(np.linspace(-10, 10, 61)), dtype=np.float32)
SAMPLE = 400  # Letters whose centroids fix the slope.
GRAINS = 4  # Lines are looked for on a grid of this many cells to a letter.
SMEAR = 21  # Cells: about a word.
CORE = 1.5  # The standard deviations of a letter's ink that are drawn on the grid.
ASPECT_SAY = 1.12  # The most that the shape of blobs counts: more would turn narrow print.


class Orientation(NamedTuple):
    """How a page lies.

    Attributes
    ----------
    sideways
        Whether it needs a quarter turn.
    piling
        How much better its letters line up along `slope` than along others: 1 for no better.
    slope
        The slope of its lines after that turn, if any.
    """

    sideways: bool
    piling: float
    slope: float


def find_orientation(blobs: Measures) -> Orientation:
    """Return the orientation of the page that has `blobs`.

    Two kinds of evidence are multiplied, since either can mislead. Letters of one width pile up
    in columns as they do in lines, and tightly set lines smear into one another. Where both
    fail, as in dense handwriting, the blobs are whole words, which are wider than they are tall.
    """
    size, fitting = common_size(blobs, np.sqrt(sides(blobs).prod(axis=0)))
    letters = blobs[fitting] * (GRAINS / size)
    across, down = _stripes(letters)
    x, y = letters[:: len(letters) // SAMPLE + 1, X : Y + 1].T
    level, turned = Orientation(False, *_piling(x, y)), Orientation(True, *_piling(-y, x))
    widths, heights = sides(letters).sum(axis=1)
    wide = np.clip(widths / heights, 1 / ASPECT_SAY, ASPECT_SAY)
    return turned if down * turned.piling > across * level.piling * wide else level


def _stripes(letters: Measures) -> list[float]:
    """Return how much contrast is left when the letters are smeared across the page, and down."""
    middles, halves = letters[:, X : Y + 1] + SMEAR, CORE * letters[:, X_SPREAD:]
    edges = np.hstack([middles - halves, middles + halves]).clip(0)
    left, top, right, bottom = np.rint(edges.T).astype(np.intp)
    # Boxes are drawn all at once, as the running sum of signed marks at their corners.
    corners = np.zeros((bottom.max() + SMEAR, right.max() + SMEAR), np.float32)
    np.add.at(corners, (np.r_[top, bottom], np.r_[left, right]), np.float32(1))
    np.add.at(corners, (np.r_[top, bottom], np.r_[right, left]), np.float32(-1))
    covered = cv2.compare(cv2.integral(corners, sdepth=cv2.CV_32F), np.zeros(1), cv2.CMP_GT)
    even = cv2.blur(covered, (SMEAR, SMEAR))
    return [cv2.norm(cv2.blur(covered, window), even) for window in [(SMEAR, 1), (1, SMEAR)]]


def _piling(x: Measures, y: Measures) -> tuple[float, float]:
    """Return the piling and the slope of the one of `SLOPES` along which points line up best."""
    heights = y - SLOPES[:, np.newaxis] * x
    rows = (heights - heights.min()).astype(np.intp)
    length = rows.max() + 3
    rows += 1 + length * np.arange(len(SLOPES))[:, np.newaxis]
    counts = np.bincount(rows.ravel(), minlength=length * len(SLOPES)).reshape(-1, length)
    piles = np.square(counts[:, 1:] + counts[:, :-1]).sum(axis=1)
    best = piles == piles.max()
    return float(piles.max() / np.median(piles)), float(np.median(SLOPES[best]))
