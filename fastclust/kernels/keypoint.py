"""Keypoints that survive changes of scale, rotation and light, and their descriptors.

References
----------
Lindeberg, "Feature detection with automatic scale selection", IJCV 1998: the blobs.
Lowe, "Distinctive image features from scale-invariant keypoints", IJCV 2004: the histograms.
Arandjelović and Zisserman, "Three things everyone should know to improve object retrieval",
CVPR 2012: their square roots.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import integer, real_array, require_finite, require_memory
from fastclust._engine.scale_space import (
    FIRST_SIGMA,
    MIN_SIDE,
    SIGMAS,
    STEPS,
    WHITE,
    ScaleSpace,
    scale_space,
)
from fastclust._ext import blobs, patches
from fastclust.threads import spans

DESCRIPTOR_LENGTH = 128
FAINTEST_SHARE = 1 / 256  # The least contrast of a blob, as a share of the image's range,
FAINTEST_LEVELS = 3  # and in whole gray levels: fainter ones come from rounding and JPEG blocks.
MARGIN = 3  # The least distance from a blob to the image's edge, in units of its scale.
DESCRIPTOR_BLUR = 0.7  # The blur of the described patch, in the same unit.

MAX_PIXELS = 2**31 - 1  # Patches index a plane with 32 bits,
MAX_SIDE = 2**24  # and count its rows and columns in single precision.
BYTES_PER_PIXEL = 24
POINTS_PER_CALL = 100_000  # Ctrl-C is heard between calls.

# With these gains, the response to a Gaussian spot at its own scale is the spot's height.
_GAINS = (16 * SIGMAS**4).astype(np.float32)


class Keypoints(NamedTuple):
    """The answer of `keypoints`: one row for each, the highest contrast first.

    Attributes
    ----------
    keypoints : ndarray of float32, shape (n, 4)
        x (column) and y (row), with pixel centres at whole numbers; scale, the standard deviation
        in pixels of a Gaussian spot of the blob's size; and angle, the prevailing direction from
        dark to light, in radians from 0 to 2π, turning from the x axis towards the y axis.
    descriptors : ndarray of uint8, shape (n, 128)
        Square roots of a histogram of gradients, by 4 rows, 4 columns and 8 directions in the
        keypoint's own frame. Each has length 512; compare them by Euclidean distance.
    contrasts : ndarray of float32, shape (n,)
        How much lighter or darker than its surroundings each blob is, in the image's own units.
    """

    keypoints: NDArray[np.float32]
    descriptors: NDArray[np.uint8]
    contrasts: NDArray[np.float32]


def keypoints(
    image: ArrayLike,
    n_keypoints: int = 1000,
    *,
    mask: ArrayLike | None = None,
    upright: bool = False,
) -> Keypoints:
    """Find the strongest blobs of a gray image, and describe each in the manner of RootSIFT.

    Blobs are maxima of the determinant of the Hessian over position and scale. One with two
    prevailing directions gives two keypoints in a row.

    Parameters
    ----------
    image : array_like, shape (height, width)
        Gray levels of any real dtype and range.
    n_keypoints : int
        The most keypoints to return. A flat image, or one under 12 pixels on a side, has none.
    mask : array_like, shape (height, width)
        Blobs centered where it is 0 are left out, and do not count toward `n_keypoints`.
    upright : bool
        Give every keypoint the angle 0. That is faster and tells more patches apart, where the
        images to be matched are not turned against each other.

    Returns
    -------
    Keypoints
        The arrays ``keypoints``, ``descriptors`` and ``contrasts``.

    Examples
    --------
    A spot of scale 4 and height 100 at column 40 and row 30, on a slope that rises with the rows:

    >>> y, x = np.mgrid[:64, :80]
    >>> image = 100 * np.exp(-((x - 40) ** 2 + (y - 30) ** 2) / (2 * 4**2)) + 2 * y
    >>> found = keypoints(image, 1)
    >>> found.keypoints[0, :3].round().tolist(), round(np.degrees(found.keypoints[0, 3]))
    ([40.0, 30.0, 4.0], 90)
    >>> found.descriptors.shape, found.contrasts.round(-1).tolist()
    ((1, 128), [100.0])
    """
    gray = real_array(image, "image", 2)
    count = integer(n_keypoints, "n_keypoints", 1)
    if gray.size > MAX_PIXELS or max(gray.shape) > MAX_SIDE:
        raise ValueError(
            f"image must have at most {MAX_PIXELS:,} pixels, and {MAX_SIDE:,} on a side; "
            f"got shape {gray.shape}"
        )
    allowed = None if mask is None else real_array(mask, "mask", 2)
    if allowed is not None and allowed.shape != gray.shape:
        raise ValueError(f"mask must have the image's shape {gray.shape}; got {allowed.shape}")
    require_memory(BYTES_PER_PIXEL * gray.size, f"an image of shape {gray.shape}")
    require_finite(gray, "image")
    low, high = (float(gray.min()), float(gray.max())) if gray.size else (0, 0)
    if high - low > float(np.finfo(np.float32).max):
        raise ValueError(f"the range of image must fit in float32; got {low:g} to {high:g}")
    if low == high or min(gray.shape) < MIN_SIDE:
        descriptors = np.empty((0, DESCRIPTOR_LENGTH), np.uint8)
        return Keypoints(np.empty((0, 4), np.float32), descriptors, np.empty(0, np.float32))

    space = scale_space(gray, low, high)
    rounding = FAINTEST_LEVELS / (high - low) if gray.dtype.kind in "iu" else 0
    points = _strongest_blobs(space, WHITE * max(FAINTEST_SHARE, rounding), count, allowed)
    contrasts = (points[:, 3] / WHITE * (high - low)).astype(np.float32)
    points[:, 3] = 0

    if not upright:
        angles = _read_patches(patches.orient, space, points, blur=1).ravel()
        kept = np.flatnonzero(~np.isnan(angles))[:count]
        points, contrasts = points.take(kept // 2, axis=0), contrasts[kept // 2]
        points[:, 3] = angles[kept]
    descriptors = _read_patches(patches.describe, space, points, blur=DESCRIPTOR_BLUR)
    return Keypoints(points, descriptors, contrasts)


def _strongest_blobs(
    space: ScaleSpace, floor: float, count: int, mask: NDArray[Any] | None
) -> NDArray[np.float32]:
    """Return x, y, scale and response of up to `count` blobs. Ties go to the one found first."""
    found = [blobs.find(octave, _GAINS, floor) for octave in space.octaves]
    table = np.concatenate(found)
    spacings = np.repeat(2 ** np.arange(len(found), dtype=np.float32), list(map(len, found)))
    x, y, scale, response = table.T
    x *= spacings
    y *= spacings
    scale[:] = FIRST_SIGMA * spacings * np.exp2(scale / STEPS)

    _, height, width = space.octaves[0].shape
    room = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    inside = np.flatnonzero(room > MARGIN * scale)
    if mask is not None:
        inside = inside[mask[tuple(np.rint([y[inside], x[inside]]).astype(np.intp))] != 0]
    # Positive floats sort like their bits. With the index below them, every key is distinct, so
    # the quick unstable sort will do.
    keys = -response.view(np.int32)[inside].astype(np.int64) << 32 | inside
    return table.take(np.sort(keys)[:count] & 0xFFFFFFFF, axis=0)


def _read_patches(
    loop: Callable[..., NDArray[Any]], space: ScaleSpace, points: NDArray[np.float32], blur: float
) -> NDArray[Any]:
    """Run `loop` on each point's patch, from the plane blurred by `blur` times its scale."""
    chosen = space.nearest_planes(blur * points[:, 2])
    return np.concatenate(
        [
            loop(space.pixels, space.planes, points[start:stop], chosen[start:stop])
            for start, stop in spans(max(len(points), 1), POINTS_PER_CALL)
        ]
    )
