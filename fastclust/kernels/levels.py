"""Turn intensities into the few gray levels that co-occurrence needs."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastclust._checks import integer, real_array, require_finite
from fastclust._engine.texture_checks import (
    MAX_LEVELS,
    Levels,
    bounding_box,
    checked_mask,
    level_type,
)
from fastclust._ext import cooccurrence
from fastclust.errors import UsageError
from fastclust.threads import map_threads, spans

BLOCK = 1 << 19  # Values that a thread quantizes at a time.
COMPILED_TYPES = {np.dtype(name) for name in ("uint8", "uint16", "int16", "float32", "float64")}


def quantize(
    image: ArrayLike,
    levels: int | None = None,
    *,
    bin_width: float | None = None,
    range: tuple[float, float] | None = None,
    mask: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Levels:
    """Cut a range of intensities into `levels` equal bins, or into bins of `bin_width`.

    A bin includes its lower edge. Values beyond the range go to the first or last bin.

    Parameters
    ----------
    image : array_like of 2 or 3 dimensions
        Finite intensities of any real type.
    levels : int, optional
        The number of bins, up to 4,096.
    bin_width : float, optional
        In place of `levels`, IBSI's fixed bin size: a value's level is
        ``floor((value - low) / bin_width)``, with `low` from `range`. The last bin is the one that
        holds `high`, and there may be up to 4,096.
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
    >>> quantize([[-1000, -976, -975, 400]], bin_width=25, range=(-1000, 400))
    array([[ 0,  0,  1, 56]], dtype=uint8)
    """
    values = real_array(image, "image", 2, 3)
    if (levels is None) == (bin_width is None):
        raise UsageError(f"give either levels or bin_width; got {levels!r} and {bin_width!r}")
    inside = checked_mask(mask, values.shape)
    box = () if inside is None else bounding_box(inside)
    seen = values if inside is None else values[box][inside[box]]
    least, greatest = 0.0, 0.0
    if seen.size and (range is None or values.dtype.kind == "f"):
        least, greatest = float(seen.min()), float(seen.max())
        if not (math.isfinite(least) and math.isfinite(greatest)):
            require_finite(values if inside is None else np.where(inside, values, 0), "image")
    low, high = (least, greatest) if range is None else _checked_range(range)

    # An exact power of two, which keeps the widest range of floats from overflowing.
    scale = 1.0 if math.isfinite((high - low) * MAX_LEVELS) else 0.25 / MAX_LEVELS
    extent = high * scale - low * scale
    if bin_width is None:
        bins = levels = integer(levels, "levels", 1, MAX_LEVELS)
        width = extent or 1.0
    else:
        bins, width = 1, _checked_width(bin_width) * scale
        if extent >= width * MAX_LEVELS:
            raise UsageError(
                f"bin_width {bin_width} cuts {low:g} to {high:g} into over {MAX_LEVELS:,} levels"
            )
        levels = int(extent / width) + 1

    part = values[box]
    order: Any = "F" if part.flags.f_contiguous else "C"
    gray = np.empty(part.shape, level_type(levels), order)
    source, target = part.ravel(order), gray.ravel(order)
    compiled = source.dtype if source.dtype in COMPILED_TYPES else np.float64

    def convert(span: tuple[int, int]) -> None:
        block = np.require(source[slice(*span)], compiled, "A")
        cooccurrence.quantize(block, scale, low * scale, width, bins, levels, target[slice(*span)])

    map_threads(convert, spans(source.size, BLOCK), n_jobs)
    if inside is None:
        return gray
    out = np.zeros(values.shape, level_type(levels), "F" if values.flags.f_contiguous else "C")
    np.multiply(gray, inside[box], out=out[box])
    return out


def _checked_width(width: float) -> float:
    if not isinstance(width, Real) or not 0 < width < math.inf:
        raise UsageError(f"bin_width must be a finite number above 0; got {width!r}")
    return float(width)


def _checked_range(limits: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise UsageError(f"range must be two finite numbers, the lower first; got {limits!r}")
    return low, high
