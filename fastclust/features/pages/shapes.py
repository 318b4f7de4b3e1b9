"""Describe the shape of each letter, and a page as a text in an alphabet of its own."""

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays
from fastclust.features.pages._loops import DIRECTIONS, SIDE, ZONES, loops
from fastclust.features.pages.blobs import X_SPREAD, X, sides
from fastclust.features.pages.layout import Layout
from fastclust.features.pages.letters import Letters, find_letters, find_rotation
from fastclust.features.projection import unit_rows

RECORD = "alphabet-9"

ZONE_BLUR = 0.33  # In zones.
FRAME = 2  # Standard deviations of its ink from a letter's centroid to the edge of its square.
FULL_WIDTH = 2  # In letter heights. A wider glyph weighs no more.
EDGE_POWER = 0.75  # Keeps long stems from drowning the small strokes.
REACH_RAMP = (0.1, 0.35)  # From where a letter begins to count as tall, to where it fully does.
REACH_WEIGHT = 0.3
STEM = 0.45  # Of its height. A narrower glyph is an i or an l, or what is left of a broken letter.
ALPHABET = 96  # Shapes kept for a page.
ALPHABET_ROUNDS = 2

EDGES = DIRECTIONS * ZONES * ZONES
_TURNED_EDGES = np.roll(np.arange(EDGES).reshape(DIRECTIONS, -1), DIRECTIONS // 2, 0)[:, ::-1]
HALF_TURN = np.r_[_TURNED_EDGES.ravel(), EDGES + 1, EDGES]
"""The order of a shape's numbers that gives the shape upside down."""


def describe_page(layouts: list[Layout], max_letters: int) -> Arrays:
    """Return a page's record, of about 15 kB, from about `max_letters` of each reading.

    ``alphabet`` holds the page's typical shapes as bytes, and ``weights`` the share of the text
    that each has. Narrow letters weigh less, as they are often fragments. ``text`` is the shape of
    each letter, and ``spaces`` whether a word ends after it. ``whole`` is the share of the text
    that is not bare stems, and ``rotation`` the turn that sets the page upright.
    """
    letters = [find_letters(layout, max_letters) for layout in layouts]
    readings = map(_read, layouts, letters)
    shapes, widths, spaces = map(np.concatenate, zip(*readings, strict=True))
    directions = unit_rows(shapes - shapes.mean(axis=0))
    seeds = directions[:: -(-len(shapes) // ALPHABET)]
    groups = group_directions(directions, seeds, ALPHABET_ROUNDS)[1]
    _, text, counts = np.unique(groups, return_inverse=True, return_counts=True)
    alphabet = loops.sum_by_group(shapes, text, len(counts)) / counts[:, np.newaxis]
    return {
        "alphabet": np.rint(255 * alphabet).astype(np.uint8),
        "weights": np.bincount(text, widths / widths.sum()).astype(np.float32),
        "text": text.astype(np.uint8),
        "spaces": spaces,
        "rotation": find_rotation(layouts[0], letters[0]),
        "whole": _whole_share(layouts[0]),
    }


def _whole_share(layout: Layout) -> NDArray[np.float32]:
    widths, heights = sides(layout.blobs[layout.glyphs])
    return np.array(np.average(widths > STEM * heights, weights=widths), np.float32)


def _read(
    layout: Layout, letters: Letters
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_]]:
    widths = 2 * FRAME * layout.blobs[letters.blobs, X_SPREAD] / layout.size
    return letter_shapes(layout, letters), np.minimum(widths, FULL_WIDTH), letters.spaces


def letter_shapes(layout: Layout, letters: Letters) -> NDArray[np.float32]:
    """Return each letter's edges by direction and zone, then its reach above and below.

    A letter is stretched halfway to a square, so that narrow and wide typefaces look alike
    while an l still differs from a blot. The edges are the gradient direction features of
    character recognition (Liu, Nakashima, Sako and Fujisawa, 2003).
    """
    boxes = layout.blobs[letters.blobs]
    middles, halves = boxes[:, X:X_SPREAD], FRAME * boxes[:, X_SPREAD:]
    halves = np.sqrt(halves * halves.max(axis=1, keepdims=True))
    letter_of_blob = np.full(len(layout.blobs), -1, np.int32)
    letter_of_blob[letters.blobs] = np.arange(len(boxes))
    frames = np.hstack([middles - halves, middles + halves])
    squares = loops.draw_glyphs(layout.runs, letter_of_blob, frames, layout.slope)

    offsets = (np.arange(SIDE) + 0.5) * ZONES / SIDE - (np.arange(ZONES)[:, np.newaxis] + 0.5)
    zones = np.exp(-0.5 * (offsets / ZONE_BLUR) ** 2, dtype=np.float32)
    edges = loops.edge_histograms(squares, zones / zones.sum(axis=1, keepdims=True))
    reaches = np.interp(letters.reaches, REACH_RAMP, (0, REACH_WEIGHT))
    return np.hstack([unit_rows(edges.reshape(-1, EDGES) ** EDGE_POWER), reaches], dtype=np.float32)


def group_directions(
    rows: NDArray[np.float32], centers: NDArray[np.float32], rounds: int
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Refine `centers` by spherical k-means (Dhillon and Modha, 2001), and group the rows."""
    for _ in range(rounds):
        groups = np.argmax(rows @ centers.T, axis=1)
        centers = unit_rows(loops.sum_by_group(rows, groups, len(centers)))
    return centers, groups
