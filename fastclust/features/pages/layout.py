"""Find the glyphs of a page and put them in lines, however the page lies."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust._ext import load
from fastclust.errors import FeaturelessError
from fastclust.features.pages.ink import find_ink

WORKING_SIZE = 1600
"""A page needs no more pixels than this on its longer side: A4 at about 140 dpi."""

LEFT, TOP, RIGHT, BOTTOM, AREA, X, Y, X_SPREAD, Y_SPREAD = range(9)  # A blob's measures.

SPECK = 4  # Pixels. Nothing smaller is a letter.
SMALL_PRINT, COMFORTABLE_PRINT = 12, 20  # Letter heights in pixels, before and after a zoom.
MIN_GLYPHS = 20
MIN_LINE = 3  # Glyphs.
SIZE_RANGE = 1.6  # Tall letters are up to this many times the height of short ones.
SLOPES = np.tan(np.radians(np.linspace(-10, 10, 61)), dtype=np.float32)
SLOPE_SAMPLE = 600  # Glyphs.

# Lengths in units of the common letter height.
SHORTEST, TALLEST, WIDEST = 0.55, 2.8, 15
RISE, REACH = 0.6, 2  # How far up or down, and how far on, a line's next glyph may be.
GRAIN = 0.25  # The resolution at which lines are looked for.
STRETCH = 5  # The length over which they are.

TOO_LITTLE = "blank, or too little text"

Measures = NDArray[np.float32]


class Layout(NamedTuple):
    """The text of a page, turned so that its lines are level. It may be upside down.

    Attributes
    ----------
    runs, slope
        Every horizontal run of ink, and the slope that the lines have among them.
    blobs
        The measures of each connected piece of ink, on the levelled page.
    size
        The common height of a letter, in pixels.
    glyphs, lines
        The blobs that are text, line by line from left to right, and the line of each.
    sideways
        Whether the page was given a quarter turn clockwise.
    """

    runs: NDArray[np.int32]
    slope: float
    blobs: Measures
    size: float
    glyphs: NDArray[np.intp]
    lines: NDArray[np.int32]
    sideways: bool


def find_layout(page: NDArray[np.uint8]) -> Layout:
    """Return the layout of a grey page, or raise `FeaturelessError` if it has no text."""
    if min(page.shape) < SPECK:
        raise FeaturelessError(TOO_LITTLE)
    # Whole factors are several times faster, and a long strip keeps its letters.
    shrink = max(1, int(np.sqrt(1.5 * page.size) // WORKING_SIZE))
    layout = _analyze(_resized(page, 1 / shrink))
    if layout.size < SMALL_PRINT:
        layout = _analyze(_close_up(page, layout, shrink))
    return layout


def _resized(page: NDArray[np.uint8], zoom: float) -> NDArray[np.uint8]:
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    resized = page if zoom == 1 else cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=method)
    return np.asarray(resized, np.uint8)


def _close_up(page: NDArray[np.uint8], layout: Layout, shrink: int) -> NDArray[np.uint8]:
    """Enlarge as much of the page as makes a page of working size, where the text is densest."""
    zoom = COMFORTABLE_PRINT / (layout.size * shrink)
    page = np.rot90(page, -layout.sideways)
    side = int(WORKING_SIZE / zoom)
    x, y = layout.blobs[layout.glyphs, X : Y + 1].T * shrink
    window = []
    for places, length in zip(
        (y + layout.slope * x, x - layout.slope * y), page.shape, strict=True
    ):
        starts = np.linspace(0, max(length - side, 0), 16).astype(int)
        before, through = np.searchsorted(np.sort(places), [starts, starts + side])
        start = starts[np.argmax(through - before)]
        window.append(slice(start, start + side))
    return _resized(page[tuple(window)], zoom)


def _analyze(page: NDArray[np.uint8]) -> Layout:
    kernels = load("glyphs")
    ink = find_ink(page)
    runs, count = kernels.find_runs(ink)
    blobs = kernels.measure_blobs(runs, count, 0)
    if sideways := _is_sideways(blobs):
        runs, count = kernels.find_runs(cv2.rotate(ink, cv2.ROTATE_90_CLOCKWISE))
        blobs = kernels.measure_blobs(runs, count, 0)
    slope = _slope(blobs)

    blobs = kernels.measure_blobs(runs, count, slope)
    widths, heights = sides(blobs)
    size, fitting = _common_size(heights)
    glyphs = np.flatnonzero(fitting & (widths < WIDEST * size))
    glyphs = glyphs[np.argsort(blobs[glyphs, TOP] + blobs[glyphs, BOTTOM], kind="stable")]
    lines = kernels.link_lines(blobs[glyphs], RISE * size, REACH * size)
    order = np.lexsort((blobs[glyphs, X], lines))
    order = order[np.bincount(lines)[lines[order]] >= MIN_LINE]
    if len(order) < MIN_GLYPHS:
        raise FeaturelessError(TOO_LITTLE)
    return Layout(runs, slope, blobs, size, glyphs[order], lines[order], sideways)


def sides(blobs: Measures) -> Measures:
    """Return the widths and the heights of `blobs`."""
    return (blobs[:, RIGHT:AREA] - blobs[:, :RIGHT]).T


def _common_size(lengths: Measures) -> tuple[float, NDArray[np.bool_]]:
    """Return the length of a common letter, and which of `lengths` are near enough to be letters.

    The letters are in the range of lengths with the greatest sum: specks are many but short, and
    pictures and frames are long but few.
    """
    ranked = np.sort(lengths[lengths >= SPECK])
    if len(ranked) < MIN_GLYPHS:
        raise FeaturelessError(TOO_LITTLE)
    totals = np.r_[0, np.cumsum(ranked)]
    ends = np.searchsorted(ranked, SIZE_RANGE * ranked, side="right")
    enough = ends - np.arange(len(ends)) >= MIN_GLYPHS // 2
    first = np.argmax((totals[ends] - totals[:-1]) * enough)
    size = float(ranked[(first + ends[first]) // 2])
    return size, (lengths > SHORTEST * size) & (lengths < TALLEST * size)


def _is_sideways(blobs: Measures) -> bool:
    """Tell whether the letters' boxes, smeared down the page, blend less than smeared across it."""
    size, fitting = _common_size(sides(blobs).min(axis=0))
    left, top, right, bottom = np.rint(blobs[fitting, :AREA].T / (GRAIN * size)).astype(np.intp)
    corners = np.zeros((bottom.max() + 1, right.max() + 1), np.float32)
    np.add.at(corners, (np.r_[top, bottom], np.r_[left, right]), np.float32(1))
    np.add.at(corners, (np.r_[top, bottom], np.r_[right, left]), np.float32(-1))
    covered = (cv2.integral(corners, sdepth=cv2.CV_32F) > 0).astype(np.float32)
    length = round(STRETCH / GRAIN)
    across, down = (
        cv2.norm(cv2.blur(covered, window, borderType=cv2.BORDER_CONSTANT))
        for window in [(length, 1), (1, length)]
    )
    return down > across


def _slope(blobs: Measures) -> float:
    """Return the one of `SLOPES` along which the letters' centroids pile up the most."""
    size, fitting = _common_size(sides(blobs)[1])
    letters = blobs[fitting][:: np.count_nonzero(fitting) // SLOPE_SAMPLE + 1]
    heights = (letters[:, Y] - SLOPES[:, np.newaxis] * letters[:, X]) / (GRAIN * size)
    rows = (heights - heights.min()).astype(np.intp)
    length = rows.max() + 2
    rows += length * np.arange(len(SLOPES))[:, np.newaxis]
    counts = np.bincount(rows.ravel(), minlength=length * len(SLOPES)).reshape(-1, length)
    piles = counts[:, 1:] + counts[:, :-1]
    return float(SLOPES[np.argmax(np.square(piles).sum(axis=1))])
