"""Check tables of vectors and matrices of distances, and ready them for the compiled loops."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import first_place, real_array, require_finite, require_memory
from fastclust._ext import load

METRICS = ("euclidean", "manhattan", "cosine", "precomputed")

Rows = Any
"""A ``Rows`` of ``_ext/distances/rows.pxi``: a float array with its metric."""

# Values within this factor of 1 can be squared twice over without overflow or underflow.
SAFE_RANGE = 1e60

# Columns times pairs in one piece of work, which makes it last a fraction of a second.
WORK_PER_ITEM = 1 << 29


@cache
def float_type(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """Return float32 if it holds every value of `dtypes`, and else float64."""
    narrow = all(np.can_cast(dtype, np.float32) for dtype in dtypes)
    return np.dtype(np.float32 if narrow else np.float64)


def as_floats(array: NDArray[Any], name: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Return `array` as `dtype` in C order, copied only if need be."""
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    require_memory(array.size * dtype.itemsize, f"a {dtype} copy of {name}")
    return np.array(array, dtype, order="C")


def table(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return `values` as a 2-D array of real numbers that is not empty."""
    array = real_array(values, name, 2)
    if not array.size:
        raise ValueError(f"{name} must have at least one row and column; got shape {array.shape}")
    return array


def as_rows(metric: str, **tables: NDArray[Any]) -> tuple[list[Rows], float]:
    """Ready tables that are to be compared, and return them with the unit of their distances.

    The unit is 1, unless the values are so large or small that they had to be rescaled.
    """
    make, dtype = load("distances").Rows, float_type(*[array.dtype for array in tables.values()])
    rows = [make(as_floats(array, name, dtype), metric) for name, array in tables.items()]
    if all(map(_in_range, rows)):
        return rows, 1.0

    arrays = [made.array for made in rows]
    for name, array in zip(tables, arrays, strict=True):
        require_finite(array, name)
    if dtype == np.float32:
        return rows, 1.0
    # Powers of two change no digit. Cosine distance lets each row have its own.
    if metric == "cosine":
        scaled = [np.ldexp(a, -np.frexp(abs(a).max(axis=1, keepdims=True))[1]) for a in arrays]
        return [make(array, metric) for array in scaled], 1.0
    power = math.frexp(max(abs(array).max() for array in arrays))[1] - 1
    return [make(np.ldexp(array, -power), metric) for array in arrays], math.ldexp(1, power)


def _in_range(rows: Rows) -> bool:
    smallest = rows.magnitude if rows.squares is None else math.sqrt(rows.squares.min())
    return smallest > 1 / SAFE_RANGE and rows.magnitude < SAFE_RANGE


def require_square(matrix: NDArray[Any]) -> None:
    """Refuse a precomputed `X` that is not square."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"X must be square with metric='precomputed'; got shape {matrix.shape}")


def require_distances(matrix: NDArray[Any], name: str) -> None:
    """Refuse NaN, infinity and negative values, naming the first and its place."""
    if matrix.min() >= 0 and np.isfinite(matrix.max()):
        return
    require_finite(matrix, name)
    place, written = first_place(matrix < 0)
    raise ValueError(f"{name} contains the negative distance {matrix[place]} at {written}")


def rows_per_item(work_per_row: float, most: int = 2048) -> int:
    """Return how many rows make one piece of work, given the columns times pairs of each."""
    return max(4, min(int(WORK_PER_ITEM / work_per_row), most))


def spread(count: int, size: int) -> NDArray[np.intp]:
    """Return up to `size` indices, spread evenly over `count`.

    >>> spread(10, 4)
    array([0, 2, 5, 7])
    """
    return np.arange(count) if count <= size else np.arange(0, count * size, count) // size


def stable_order(groups: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Return the stable order of numbers below `count`. NumPy sorts narrow ones in linear time."""
    return groups.astype(np.min_scalar_type(count)).argsort(kind="stable")
