"""Describe page images by script or language, without reading them.

`ink` tells ink from paper, `layout` finds lines of glyphs, `letters` finds words, and `shapes`
makes the record: the page as a text in an alphabet of its own. `codebook` matches the alphabets
of a collection, and `script` and `language` count what it finds.
"""

from fastclust.features.pages.codebook import likeness
from fastclust.features.pages.language import LANGUAGE
from fastclust.features.pages.layout import WORKING_SIZE, count_glyphs
from fastclust.features.pages.published import PUBLISHED
from fastclust.features.pages.script import SCRIPT

__all__ = ["LANGUAGE", "PUBLISHED", "SCRIPT", "WORKING_SIZE", "count_glyphs", "likeness"]
