"""The compiled loops of ``_ext/glyphs.pyx``, and the layout of the arrays that they share."""

from fastclust._ext import glyphs

loops = glyphs

BLOB = 3  # The column of a run of ink that names its blob.
SIDE, DIRECTIONS, ZONES = 16, 8, 4  # Of the square that a glyph is drawn on, and of its edges.
