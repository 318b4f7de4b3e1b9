"""The keypoints and local descriptors of a photo."""

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays
from fastclust.kernels.keypoint import keypoints

VERSION = 1
MIN_KEYPOINTS = 8


def describe_photo(gray: NDArray[np.uint8]) -> Arrays:
    """Return the ``keypoints``, ``descriptors`` and ``shape`` of a photo at its working size."""
    points, descriptors = keypoints(gray, round(1000 * max(1, max(gray.shape) / 512)))
    if len(points) < MIN_KEYPOINTS:
        raise FeaturelessError("the photo is blank or too blurred to match")
    return {"keypoints": points, "descriptors": descriptors, "shape": np.array(gray.shape)}
