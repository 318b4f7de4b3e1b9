"""Turn intensities into the few gray levels that co-occurrence needs."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastclust._checks import integer, real_array, require_finite
from fastclust._engine.texture_checks import MAX_LEVELS, Levels, checked_mask, level_type
from fastclust._ext import cooccurrence
from fastclust.errors import UsageError
from fastclust.threads import map_threads, spans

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
        cooccurrence.quantize(block, scale, low * scale, width, levels, target[slice(*span)])

    map_threads(convert, spans(source.size, BLOCK), n_jobs)
    if inside is not None:
        out *= inside
    return out


def _checked_range(limits: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise UsageError(f"range must be two finite numbers, the lower first; got {limits!r}")
    return low, high
