"""Find the glyphs of a page and put them in lines, however the page lies."""

from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.pages._loops import BLOB, loops
from fastclust.features.pages.blobs import (
    AREA,
    BOTTOM,
    LEFT,
    NO_TEXT,
    RIGHT,
    SIZE_RANGE,
    TOP,
    Measures,
    X,
    Y,
    are_letter_sized,
    common_size,
    require_text,
    sides,
)
from fastclust.features.pages.ink import Ink, find_ink
from fastclust.features.pages.orientation import find_orientation

WORKING_SIZE = 1600
"""A page needs no more pixels than this on its longer side: A4 at about 140 dpi."""

PAGE_ASPECT = 1.5  # The longer side of a usual page over the shorter.
SMALL_PRINT, COMFORTABLE_PRINT = 12, 20  # Letter heights in pixels, before and after a zoom.
CLOSE_UP_PLACES = 16  # Tried along each side.
INK_DEPTH, CORE_DEPTH = 0.4, 0.6  # Where ink begins, and where the cores of strokes do.
RUN_TOGETHER = 1 / 3  # The share of the text in wide glyphs at which the cores are read too.
FROM_AFAR = 3  # How many times smaller a page is tried again, if no text was found on it.

# Lengths in units of the common letter height.
WIDEST = 15
STACK_GAP, STACK_HEIGHT = 0.4, 1.9  # More would join letters of neighboring lines.
RISE, REACH = 0.7, 2  # How far up or down, and how far on, a line's next glyph may be.
# The mean step up or down in a line of text: at first, for each unit of its length, and at most.
WOBBLE, WOBBLE_GROWTH, MAX_WOBBLE = 0.1, 0.03, 0.45

MIN_LINE = 3  # Glyphs.
MAX_OVERLAP = 1.1  # The widths of a line's glyphs over the width of the line.
STEADY_SHARE = 0.25  # With less of its glyphs in steady lines, a page is a picture,
RULED, PLAIN = 1.4, 0.15  # unless its piling or the plainness of its paper is above this.
FEW, STRAY_INK = 80, 0.08  # Fewer glyphs with a smaller share of the ink are part of a picture.


class Layout(NamedTuple):
    """The text of a page, turned so that its lines are level. It may be upside down.

    Attributes
    ----------
    runs, slope
        Every horizontal run of ink, and the slope that the lines have among them.
    blobs
        The measures of each connected piece of ink, on the leveled page.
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


def find_layouts(page: NDArray[np.uint8]) -> list[Layout]:
    """Return one or two readings of a gray page, or raise `FeaturelessError` if it has no text.

    Where ink has spread, letters run together into words, and the page is read again by the dark
    cores of its strokes. So it can match both sharper and blurrier pages of its script.
    """
    # Whole factors are several times faster, and going by area lets a long strip keep its letters.
    shrink = max(1, int(np.sqrt(PAGE_ASPECT * page.size) // WORKING_SIZE))
    # Large, heavy letters on grainy paper show better from afar, where the grain is gone.
    for factor in (shrink, FROM_AFAR * shrink):
        with suppress(FeaturelessError):
            return _readings(page, min(factor, *page.shape))
    raise FeaturelessError(NO_TEXT)


def count_glyphs(page: NDArray[np.uint8]) -> int:
    """Return how many glyphs stand in lines of writing on a gray page: none in a picture."""
    try:
        return len(find_layouts(page)[0].glyphs)
    except FeaturelessError:
        return 0


def mended(layout: Layout) -> Layout:
    """Return `layout` with each accent, and each piece of a broken letter, joined to its letter."""
    size, order = layout.size, np.argsort(layout.blobs[:, LEFT], kind="stable")
    stacks = np.empty(len(order), np.int32)
    stacks[order] = loops.join_stacked(layout.blobs[order], STACK_GAP * size, STACK_HEIGHT * size)
    runs = layout.runs.copy()
    runs[:, BLOB] = stacks[runs[:, BLOB]]
    blobs = loops.measure_blobs(runs, stacks.max() + 1, layout.slope)
    # Within the text's box, short words and uneven lines count too. Outside it lies only grain.
    text, middles = layout.blobs[layout.glyphs], blobs[:, X : Y + 1]
    inside = (middles > text[:, :RIGHT].min(axis=0)) & (middles < text[:, RIGHT:AREA].max(axis=0))
    glyphs, lines = _lines(
        blobs, size, inside.all(axis=1) & are_letter_sized(sides(blobs)[1], size)
    )
    return layout._replace(runs=runs, blobs=blobs, glyphs=glyphs, lines=lines)


def _readings(page: NDArray[np.uint8], shrink: int) -> list[Layout]:
    view = _resized(page, 1 / shrink)
    layout = _analyze(find_ink(view, INK_DEPTH))
    if layout.size < SMALL_PRINT:
        view = _close_up(page, layout, shrink)
        layout = _analyze(find_ink(view, INK_DEPTH))

    widths, heights = sides(layout.blobs[layout.glyphs])
    if widths[widths > SIZE_RANGE * heights].sum() > RUN_TOGETHER * widths.sum():
        with suppress(FeaturelessError):
            return [layout, _analyze(find_ink(view, CORE_DEPTH))]
    return [layout]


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
    rows, columns = y + layout.slope * x, x - layout.slope * y
    window = []
    for places, length in zip((rows, columns), page.shape, strict=True):
        starts = np.linspace(0, max(length - side, 0), CLOSE_UP_PLACES).astype(int)
        before, through = np.searchsorted(np.sort(places), [starts, starts + side])
        start = starts[np.argmax(through - before)]
        window.append(slice(start, start + side))
    return _resized(np.rot90(page[tuple(window)], layout.sideways), zoom)


def _analyze(ink: Ink) -> Layout:
    mask = ink.mask
    runs, count = loops.find_runs(mask)
    sideways, piling, slope = find_orientation(loops.measure_blobs(runs, count, 0))
    if sideways:
        mask = np.asarray(cv2.rotate(mask, cv2.ROTATE_90_CLOCKWISE), np.uint8)
        runs, count = loops.find_runs(mask)

    blobs = loops.measure_blobs(runs, count, slope)
    size, fitting = common_size(blobs, sides(blobs)[1])
    glyphs, lines = _lines(blobs, size, fitting)
    long = np.bincount(lines)[lines] >= MIN_LINE
    text = long & _are_steady(blobs[glyphs] / size, lines)[lines]
    if text.mean() < STEADY_SHARE:
        text = long & (piling > RULED or ink.plainness > PLAIN)
    glyphs, lines = glyphs[text], lines[text]
    require_text(len(glyphs))
    if len(glyphs) < FEW and _share_of_ink(blobs[glyphs], mask) < STRAY_INK:
        raise FeaturelessError(NO_TEXT)
    return Layout(runs, slope, blobs, size, glyphs, lines, sideways)


def _lines(
    blobs: Measures, size: float, fitting: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Return the `fitting` blobs line by line from left to right, and the line of each."""
    glyphs = np.flatnonzero(fitting & (sides(blobs)[0] < WIDEST * size))
    require_text(len(glyphs))
    glyphs = glyphs[np.argsort(blobs[glyphs, TOP] + blobs[glyphs, BOTTOM], kind="stable")]
    lines = loops.link_lines(blobs[glyphs], RISE * size, REACH * size)
    order = np.lexsort((blobs[glyphs, X], lines))
    return glyphs[order], lines[order]


def _share_of_ink(glyphs: Measures, mask: NDArray[np.uint8]) -> float:
    """Return the share of the ink that `glyphs` have, within the box around them all."""
    left, top = glyphs[:, :RIGHT].min(axis=0).clip(0).astype(int)
    right, bottom = glyphs[:, RIGHT:AREA].max(axis=0).astype(int)
    return float(glyphs[:, AREA].sum() / max(np.count_nonzero(mask[top:bottom, left:right]), 1))


def _are_steady(glyphs: Measures, lines: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Tell lines of text from the chains that the blobs of a picture form by chance.

    Those wobble up and down, and are either short or heaped on top of each other.
    """
    counts, lengths = np.bincount(lines), np.bincount(lines, sides(glyphs)[0])
    steps = np.abs(np.diff(glyphs[:, Y], prepend=0)) * (np.diff(lines, prepend=-1) == 0)
    wobbles = np.bincount(lines, steps) / np.maximum(counts - 1, 1)
    ends = np.cumsum(counts)
    extents = glyphs[ends - 1, RIGHT] - glyphs[ends - counts, LEFT]
    steady = wobbles < np.minimum(WOBBLE + WOBBLE_GROWTH * lengths, MAX_WOBBLE)
    return steady & (lengths < MAX_OVERLAP * extents)
