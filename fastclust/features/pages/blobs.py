"""The measures of connected pieces of ink, and which pieces are the size of letters."""

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError

Measures = NDArray[np.float32]
"""A row for each blob: its box, area, centroid and standard deviations, as in _ext/glyphs.pyx."""

LEFT, TOP, RIGHT, BOTTOM, AREA, X, Y, X_SPREAD, Y_SPREAD = range(9)

SPECK = 4  # Pixels. Nothing smaller is a letter.
SIZE_RANGE = 1.6  # Tall letters are up to this many times the height of short ones.
SMALLEST, LARGEST = 0.55, 2.8  # Of a glyph, in common sizes.
MIN_GLYPHS = 16  # About three words.
SIZE_POWER = 1.5  # A blob weighs its length to this power.
DOT_FILL, DOT_ASPECT = 0.85, 2  # A dot is solid and about as wide as it is tall.
RULE_ASPECT = 12  # A rule is this many times longer than wide, as few letters are.

NO_TEXT = "too little text, or a picture"


def require_text(glyphs: int) -> None:
    """Raise `FeaturelessError` if a page has too few `glyphs` to describe."""
    if glyphs < MIN_GLYPHS:
        raise FeaturelessError(NO_TEXT)


def sides(blobs: Measures) -> Measures:
    """Return the widths and the heights of `blobs`."""
    return (blobs[:, RIGHT:AREA] - blobs[:, :RIGHT]).T


def common_size(blobs: Measures, lengths: Measures) -> tuple[float, NDArray[np.bool_]]:
    """Return the length of a common letter, and which `blobs` are near enough to be letters.

    The letters are in the range of lengths with the greatest weight: specks are many but short,
    and pictures and frames are long but few. Rules and the dots of a halftone do not count.
    """
    spreads = blobs[:, X_SPREAD], blobs[:, Y_SPREAD]
    solid = blobs[:, AREA] > DOT_FILL * 4 * np.pi * spreads[0] * spreads[1]  # A disc fills 1.
    lengths = lengths * ~(solid & (np.maximum(*spreads) < DOT_ASPECT * np.minimum(*spreads)))
    rule = np.maximum(*spreads) > RULE_ASPECT * np.minimum(*spreads)
    ranked = np.sort(lengths[(lengths >= SPECK) & ~rule])
    require_text(len(ranked))
    totals = np.r_[0, np.cumsum(ranked**SIZE_POWER)]
    ends = np.searchsorted(ranked, SIZE_RANGE * ranked, side="right")
    enough = ends - np.arange(len(ends)) >= MIN_GLYPHS * 3 // 4
    first = np.argmax((totals[ends] - totals[:-1]) * enough)
    size = float(ranked[(first + ends[first]) // 2])
    return size, are_letter_sized(lengths, size)


def are_letter_sized(lengths: Measures, size: float) -> NDArray[np.bool_]:
    """Tell which `lengths` may be those of letters, where the common one is `size`."""
    return (lengths > SMALLEST * size) & (lengths < LARGEST * size)
