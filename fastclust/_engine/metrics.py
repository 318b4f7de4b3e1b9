"""Check tables of vectors and matrices of distances, and ready them for the compiled loops."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import first_place, real_array, require_finite, require_memory
from fastclust._ext import distances
from fastclust.errors import UsageError

METRICS = ("euclidean", "manhattan", "cosine", "precomputed")

# Values within this factor of 1 can be squared twice over without overflow or underflow.
SAFE_RANGE = 1e60

# Columns times pairs in one piece of work, which makes it last a fraction of a second.
WORK_PER_ITEM = 1 << 29


@cache
def float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return float32 if it holds every value of `dtype`, and else float64."""
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def as_floats(array: NDArray[Any], name: str) -> NDArray[Any]:
    """Return `array` as float32 or float64 in C order, copied only if need be."""
    dtype = float_type(array.dtype)
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    require_memory(array.size * dtype.itemsize, f"a copy of {name} in floats")
    return np.array(array, dtype, order="C")


def table(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return `values` as a 2-D array of real numbers that is not empty."""
    array = real_array(values, name, 2)
    if not array.size:
        raise UsageError(f"{name} must have at least one row and column; got shape {array.shape}")
    return array


class Rows:
    """The rows of a C-ordered float32 or float64 array under a metric: all, or those at `places`.

    `squares` holds each row's squared norm, under the cosine metric only.
    """

    __slots__ = ("array", "count", "metric", "places", "squares", "width")

    def __init__(
        self,
        array: NDArray[Any],
        metric: str,
        places: NDArray[np.intp] | None = None,
        squares: NDArray[np.float64] | None = None,
    ) -> None:
        self.array, self.metric, self.places, self.squares = array, metric, places, squares
        self.count, self.width = len(array if places is None else places), array.shape[1]
        if metric == "cosine" and squares is None:
            self.squares = distances.squares(self)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, chosen: slice | NDArray[np.intp]) -> "Rows":
        """Return some of the rows, without copying them."""
        squares = None if self.squares is None else self.squares[chosen]
        if self.places is not None:
            return Rows(self.array, self.metric, self.places[chosen], squares)
        if isinstance(chosen, slice):
            return Rows(self.array[chosen], self.metric, None, squares)
        return Rows(self.array, self.metric, chosen, squares)

    def in_range(self) -> bool:
        """Say whether the values are finite, and of a size that can be squared."""
        if self.squares is None:
            return 1 / SAFE_RANGE < distances.magnitude(self) < SAFE_RANGE
        return bool(self.squares.min() > SAFE_RANGE**-2 and self.squares.max() < SAFE_RANGE**2)


def as_rows(
    metric: str, places: NDArray[np.intp] | None = None, /, **tables: NDArray[Any]
) -> tuple[list[Rows], float]:
    """Ready tables that are to be compared, and return them with the unit of their distances.

    The unit is 1, unless the values are so large or small that they had to be rescaled.
    """
    arrays = [as_floats(array, name) for name, array in tables.items()]
    rows = [Rows(array, metric, places) for array in arrays]
    if all(map(Rows.in_range, rows)):
        return rows, 1.0

    for name, array in zip(tables, arrays, strict=True):
        require_finite(array, name)
    # Powers of two change no digit. Cosine distance lets each row have its own.
    if metric == "cosine":
        scaled = [a if a.itemsize == 4 else np.ldexp(a, -_powers(a)) for a in arrays]
        return [Rows(array, metric, places) for array in scaled], 1.0
    largest = max(max(float(array.max()), -float(array.min())) for array in arrays)
    if not largest or 1 / SAFE_RANGE < largest < SAFE_RANGE:
        return rows, 1.0
    power = math.frexp(largest)[1] - 1
    scaled = [np.ldexp(array, -power, dtype=np.float64) for array in arrays]
    return [Rows(array, metric, places) for array in scaled], math.ldexp(1, power)


def _powers(array: NDArray[Any]) -> NDArray[np.int32]:
    return np.frexp(abs(array).max(axis=1, keepdims=True))[1]


def require_square(matrix: NDArray[Any]) -> None:
    """Refuse a precomputed `X` that is not square."""
    if matrix.shape[0] != matrix.shape[1]:
        raise UsageError(f"X must be square with metric='precomputed'; got shape {matrix.shape}")


def require_distances(matrix: NDArray[Any], name: str) -> None:
    """Refuse NaN, infinity and negative values, naming the first and its place."""
    if matrix.min() >= 0 and np.isfinite(matrix.max()):
        return
    require_finite(matrix, name)
    place, written = first_place(matrix < 0)
    raise UsageError(f"{name} contains the negative distance {matrix[place]} at {written}")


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
