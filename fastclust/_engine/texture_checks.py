"""The checks of gray levels, offsets and masks that the texture kernels share."""

from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import first_place, real_array, require_finite
from fastclust.errors import UsageError

Levels: TypeAlias = NDArray[np.uint8] | NDArray[np.uint16]
Box: TypeAlias = tuple[slice, ...]

MAX_LEVELS = 4096  # Twelve bits: a matrix of counts takes 64 MB.
SMALL_IMAGE = 512  # Up to this many pixels, the fixed cost of a NumPy call is what counts.
WORTH_CROPPING = 1 << 18  # With fewer pixels, finding a box costs more than it can save.


def checked_offsets(offsets: ArrayLike, axes: int) -> NDArray[np.int64]:
    """Return `offsets` as a table of integers, if each has one step for each axis."""
    try:
        steps = np.array(offsets, order="C")
    except ValueError:  # Rows of unequal length.
        steps = np.empty(0)
    if steps.dtype.kind not in "iu" or steps.shape[1:] != (axes,) or not len(steps):
        form = "(row, column)" if axes == 2 else "(plane, row, column)"
        raise UsageError(f"offsets must be a list of integer {form} steps; got {offsets!r}")
    return steps.astype(np.int64, copy=False)


def level_type(levels: int) -> Any:
    """Return the narrowest type that holds `levels` gray levels."""
    return np.uint8 if levels <= 256 else np.uint16


def checked_mask(mask: ArrayLike | None, shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
    """Return `mask` as booleans, if it has the image's shape."""
    if mask is None:
        return None
    return same_shape(mask, "mask", shape).astype(bool, copy=False)


def same_shape(values: ArrayLike, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """Return `values` as a finite array, if it has the image's shape."""
    array = real_array(values, name, len(shape))
    if array.shape != shape:
        raise UsageError(f"{name} must have the image's shape {shape}; got {array.shape}")
    require_finite(array, name)
    return array


def bounding_box(mask: NDArray[np.bool_]) -> Box:
    """Return the slices that just hold a mask, so that a lesion costs less than its whole scan."""
    if mask.size < WORTH_CROPPING:
        return ()
    box = []
    for _ in range(mask.ndim):
        used = np.flatnonzero(mask.any(axis=tuple(range(1, mask.ndim))))
        box.append(slice(used[0], used[-1] + 1) if len(used) else slice(0))
        mask = np.asarray(mask[box[-1]].any(axis=0))
    return tuple(box)


def checked_levels(
    image: NDArray[Any], levels: int, mask: NDArray[np.bool_] | None = None, box: Box = ()
) -> Levels:
    """Return an image of whole numbers below `levels` in the narrowest type.

    With a `mask`, only the `box` that holds it is returned, with 0 outside the mask.
    """
    kind, gray = image.dtype.kind, image
    if mask is not None:
        gray = np.where(mask[box], image[box], 0) if kind == "f" else image[box] * mask[box]
    if gray.size and not (kind == "u" and 256**gray.itemsize <= levels):
        top = gray.item(gray.argmax()) if gray.size <= SMALL_IMAGE else gray.max().item()
        in_range = top < levels and (kind in "bu" or gray.min() >= 0)
        if not in_range or (kind == "f" and (gray != np.floor(gray)).any()):
            _refuse_levels(image if mask is None else np.where(mask, image, 0), levels)
    return gray.astype(level_type(levels), copy=levels > 256 and not gray.flags.aligned)


def _refuse_levels(image: NDArray[Any], levels: int) -> NoReturn:
    require_finite(image, "image")
    wide = image.astype(np.float64)
    place, written = first_place((wide < 0) | (wide >= levels) | (wide != np.floor(wide)))
    raise UsageError(
        f"gray levels must be whole numbers from 0 to {levels - 1}; got {image[place]} at "
        f"{written}. Use quantize(image, {levels}) first"
    )
