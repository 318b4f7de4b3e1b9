"""Decode picture files to upright 8-bit arrays, no larger than the job needs."""

from fastclust.io.pictures.opening import find_twins, open_picture
from fastclust.io.pictures.picture import Picture
from fastclust.io.pictures.pixels import Pixels, shrink, thumbnail, to_gray, to_rgb

__all__ = [
    "Picture",
    "Pixels",
    "find_twins",
    "open_picture",
    "shrink",
    "thumbnail",
    "to_gray",
    "to_rgb",
]
