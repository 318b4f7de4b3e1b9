"""Group scanned pages by script or language, and images by texture and color.

`affinity` measures how well pictures fit a group, `placing` puts later ones in earlier groups by
that, and `scans` and `images` find the groups.
"""

from fastclust.features import pages, texture
from fastclust.features.copies import with_miniature
from fastclust.features.descriptor import Arrays
from fastclust.features.multipage import across_pages, pages_of
from fastclust.piles.method import Method
from fastclust.piles.pictures.images import ByDistance
from fastclust.piles.pictures.scans import ByAffinity

__all__ = ["IMAGES", "SCANS", "rotation"]

SCANS: dict[str, Method] = {
    "script": ByAffinity(
        across_pages(pages.SCRIPT),
        best=0.92,
        few=20,
        whole=0.7,
        same=0.84,
        favor=0.24,
        small_favor=0.0,
        familiar=0.84,
        doubt=0.03,
    ),
    "language": ByAffinity(
        across_pages(pages.LANGUAGE),
        best=0.75,
        few=350,
        whole=0.85,
        same=0.88,
        favor=0.28,
        small_favor=0.18,
        familiar=0.75,
        doubt=0.05,
    ),
    "published": ByDistance(across_pages(pages.PUBLISHED)),
}
"""Their descriptors take an iterable of gray pages."""

IMAGES: dict[str, Method] = {
    "default": ByDistance(with_miniature(texture.DEFAULT), merges_copies=True),
    "published": ByDistance(with_miniature(texture.PUBLISHED), merges_copies=True),
}
"""Their descriptors take an upright RGB image."""


def rotation(record: Arrays) -> int | None:
    """Return the clockwise turn, in degrees, that sets upright the first page read of a scan."""
    turn = pages_of(record)[0].get("rotation")
    return None if turn is None else int(turn)
