"""Descriptors of whole images by their texture and color.

Both take an upright RGB image of bytes, at most `WORKING_SIZE` pixels on its longer side.
"""

from fastclust.features.texture.default import DEFAULT
from fastclust.features.texture.published import PUBLISHED

__all__ = ["DEFAULT", "PUBLISHED", "WORKING_SIZE"]

WORKING_SIZE = 256
