"""The keypoints and local descriptors of a photo."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays
from fastclust.kernels import keypoints

VERSION = 2
"""Names cached records. Raise it whenever `describe_photo` changes its answer."""

# For a photo of up to USUAL_SIDE pixels; a larger one gets more in proportion. More find weaker
# overlaps, and matching takes time as their square.
KEYPOINTS = 1000
USUAL_SIDE = 512
THUMBNAIL_SIDE = 256  # A photo under this size is doubled, or it would have too few keypoints.
MIN_SIDE = 16

# A photo can be matched when it has a few blobs that are both distinct and fine.
MIN_DETAILS = 4
DETAIL_CONTRAST = 5  # In gray levels: above what JPEG adds to a smooth picture.
DETAIL_SCALE = 3  # In pixels at the usual size.


def describe_photo(gray: NDArray[np.uint8], mask: NDArray[np.uint8] | None = None) -> Arrays:
    """Return the ``keypoints``, ``descriptors`` and ``shape`` of a photo at its working size.

    The first two are as in `fastclust.kernels.keypoints`; the shape is height and width. No
    keypoint lies where `mask`, which has that shape, is 0.

    Raises
    ------
    FeaturelessError
        If the photo is tiny, blank or badly blurred.
    """
    height, width = gray.shape
    if min(height, width) < MIN_SIDE:
        raise FeaturelessError(f"too small to match: {width} by {height} pixels")
    size = max(height, width, USUAL_SIDE) / USUAL_SIDE
    if max(height, width) < THUMBNAIL_SIDE:
        doubled = cv2.resize(gray, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        mask = None if mask is None else mask.repeat(2, axis=0).repeat(2, axis=1)
        points, descriptors, contrasts = keypoints(doubled, KEYPOINTS, mask=mask)
        points[:, :2] -= 0.5  # Where the centre of the first pixel went.
        points[:, :3] /= 2
    else:
        points, descriptors, contrasts = keypoints(gray, round(KEYPOINTS * size), mask=mask)

    distinct_scales = points[contrasts >= DETAIL_CONTRAST, 2]
    if np.count_nonzero(distinct_scales <= DETAIL_SCALE * size) < MIN_DETAILS:
        raise FeaturelessError("blank or too blurred to match")
    return {"keypoints": points, "descriptors": descriptors, "shape": np.array(gray.shape)}
