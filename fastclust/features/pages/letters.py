"""Read a page's lines as words of letters that reach above or below the short ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.features.pages.blobs import BOTTOM, LEFT, RIGHT, TOP, require_text
from fastclust.features.pages.layout import Layout

NEIGHBORS = 11  # The glyphs that fix the height of a line at one place, so lines may curve.
OUTLIERS = 3  # How many of them may be marks that fall short of the line's edge.
MARK = -0.35  # A glyph that reaches less than this is punctuation or a fragment.
TALL = 0.2  # How far an ascender or descender reaches, in heights of a short letter.
# Few level pages are upside down, so their descenders must exceed their ascenders by this share of
# both, and of a few more for chance. Less would turn upright Greek, and more would miss French.
UPSIDE_DOWN, CHANCE = 0.36, 20


class Letters(NamedTuple):
    """The letters of a page, in the order of its layout.

    Attributes
    ----------
    blobs
        The blob of each letter.
    reaches
        How far each reaches above and below the short letters, in units of their height.
    spaces
        Whether a word ends after each letter.
    """

    blobs: NDArray[np.intp]
    reaches: NDArray[np.float32]
    spaces: NDArray[np.bool_]

    def tall(self) -> NDArray[np.bool_]:
        """Tell for each letter whether it has an ascender, and whether it has a descender."""
        return self.reaches > TALL


def find_letters(layout: Layout, limit: int = 2000) -> Letters:
    """Return the letters among the glyphs of `layout`: up to `limit`, in lines from all over it."""
    ranks = np.unique(layout.lines, return_inverse=True)[1]
    share = min(limit / len(ranks), 1)
    chosen = np.flatnonzero(np.ceil((ranks + 1) * share) > np.ceil(ranks * share))[:limit]
    glyphs, lines = layout.glyphs[chosen], layout.lines[chosen]
    boxes = layout.blobs[glyphs]
    starts, stops = np.searchsorted(lines, [lines, lines + 1])
    first = np.maximum(
        np.minimum(np.arange(len(lines)) - NEIGHBORS // 2, stops - NEIGHBORS), starts
    )
    around = first[:, np.newaxis] + np.arange(NEIGHBORS) % (stops - first)[:, np.newaxis]
    top = np.sort(boxes[around, TOP])[:, -1 - OUTLIERS]
    baseline = np.sort(boxes[around, BOTTOM])[:, OUTLIERS]
    height = max(np.median(baseline - top), layout.size / 4)
    reaches = np.column_stack([top - boxes[:, TOP], boxes[:, BOTTOM] - baseline]) / height

    kept = np.flatnonzero(reaches.min(axis=1) > MARK)
    require_text(len(kept))
    gaps = np.clip((boxes[kept[1:], LEFT] - boxes[kept[:-1], RIGHT]) / height, 0, 1)
    same_line = np.diff(lines[kept]) == 0
    spaces = ~same_line | (gaps > _widest_letter_gap(gaps[same_line]))
    return Letters(glyphs[kept], reaches[kept], np.r_[spaces, True])


def find_rotation(layout: Layout, letters: Letters) -> NDArray[np.int16]:
    """Return the clockwise turn, in degrees, that levels the lines with their ascenders upward."""
    above, below = letters.tall().sum(axis=0)
    upside_down = (below - above) / (below + above + CHANCE) > UPSIDE_DOWN * (not layout.sideways)
    return np.array(90 * layout.sideways + 180 * upside_down, np.int16)


def _widest_letter_gap(gaps: NDArray[np.float32]) -> float:
    """Split `gaps` into narrow and wide (Otsu, 1979), and return the widest narrow one."""
    if len(gaps) < 2:
        return 1
    ranked = np.sort(gaps)
    narrow = np.arange(1, len(ranked))
    separation = np.cumsum(ranked - ranked.mean())[:-1] ** 2 / (narrow * narrow[::-1])
    return float(ranked[np.argmax(separation)])
