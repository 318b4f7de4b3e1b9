"""Turn intensities into the few gray levels that co-occurrence needs."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import first_place, integer, real_array, require_finite
from fastclust._ext import load
from fastclust.threads import map_threads, spans

Levels: TypeAlias = NDArray[np.uint8] | NDArray[np.uint16]

MAX_LEVELS = 4096  # Twelve bits: a matrix of counts takes 64 MB.
SMALL_IMAGE = 512  # Up to this many pixels, the fixed cost of a NumPy call is what counts.
BLOCK = 1 << 19  # Values that a thread quantizes at a time.
COMPILED_TYPES = {np.dtype(name) for name in ("uint8", "uint16", "int16", "float32", "float64")}


def quantize(
    image: ArrayLike,
    levels: int,
    *,
    range: tuple[float, float] | None = None,
    mask: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Levels:
    """Cut a range of intensities into `levels` bins of equal width.

    A bin includes its lower edge. Values beyond the range go to the first or last bin.

    Parameters
    ----------
    image : array_like of 2 or 3 dimensions
        Finite intensities of any real type.
    levels : int
        The number of bins, up to 4,096.
    range : (low, high), optional
        By default the least and greatest intensity within the mask, and a flat image is all level
        0. Give the same range to images whose features you will compare.
    mask : array_like of bool, optional
        Pixels where it is false may hold anything, NaN too, and become level 0.
    n_jobs : int, default -1
        The number of threads; -1 is every core.

    Returns
    -------
    ndarray of uint8, or of uint16 for more than 256 levels

    Examples
    --------
    >>> quantize([[-1000, -1, 0, 400, 1000]], 4)
    array([[0, 1, 2, 2, 3]], dtype=uint8)
    """
    values = real_array(image, "image", 2, 3)
    levels = integer(levels, "levels", 1, MAX_LEVELS)
    inside = checked_mask(mask, values.shape)
    seen = values if inside is None else values[inside]
    least, greatest = 0.0, 0.0
    if seen.size and (range is None or values.dtype.kind == "f"):
        least, greatest = float(seen.min()), float(seen.max())
        if not (math.isfinite(least) and math.isfinite(greatest)):
            require_finite(values if inside is None else np.where(inside, values, 0), "image")
    low, high = (least, greatest) if range is None else _checked_range(range)

    # An exact power of two, which keeps the widest range of floats from overflowing.
    scale = 1.0 if math.isfinite((high - low) * levels) else 0.25 / MAX_LEVELS
    width = high * scale - low * scale or 1.0
    order: Any = "F" if values.flags.f_contiguous else "C"
    out = np.empty(values.shape, level_type(levels), order)
    source, target = values.ravel(order), out.ravel(order)
    compiled = source.dtype if source.dtype in COMPILED_TYPES else np.float64

    def convert(span: tuple[int, int]) -> None:
        block = np.require(source[slice(*span)], compiled, "A")
        load("cooccurrence").quantize(
            block, scale, low * scale, width, levels, target[slice(*span)]
        )

    map_threads(convert, spans(source.size, BLOCK), n_jobs)
    if inside is not None:
        out *= inside
    return out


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
        raise ValueError(f"{name} must have the image's shape {shape}; got {array.shape}")
    require_finite(array, name)
    return array


def checked_levels(image: NDArray[Any], levels: int, mask: NDArray[np.bool_] | None) -> Levels:
    """Return an image of whole numbers below `levels` in the narrowest type, 0 outside `mask`."""
    kind = image.dtype.kind
    if mask is not None:
        image = np.where(mask, image, 0) if kind == "f" else image * mask
    if image.size and not (kind == "u" and 256**image.itemsize <= levels):
        top = image.item(image.argmax()) if image.size <= SMALL_IMAGE else image.max().item()
        in_range = top < levels and (kind in "bu" or image.min() >= 0)
        if not in_range or (kind == "f" and (image != np.floor(image)).any()):
            require_finite(image, "image")
            wide = image.astype(np.float64)
            place, written = first_place((wide < 0) | (wide >= levels) | (wide != np.floor(wide)))
            raise ValueError(
                f"gray levels must be whole numbers from 0 to {levels - 1}; got {image[place]} at "
                f"{written}. Use quantize(image, {levels}) first"
            )
    return image.astype(level_type(levels), copy=levels > 256 and not image.flags.aligned)


def _checked_range(limits: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"range must be two finite numbers, the lower first; got {limits!r}")
    return low, high
