"""The checks of arguments that kernels, estimators and jobs share."""

import ctypes
import math
import operator
import os
import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust.errors import UsageError

SEARCH_BYTES = 26  # For each neighbor of each row: in a shortlist, and in the answer.


def integer(value: Any, name: str, low: int, high: int | None = None) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise UsageError(f"{name} must be an integer; got {value!r}") from None
    if number < low or (high is not None and number > high):
        allowed = f"at least {low}" if high is None else f"from {low} to {high}"
        raise UsageError(f"{name} must be {allowed}; got {number}")
    return number


def choice(value: Any, name: str, allowed: tuple[str, ...]) -> str:
    """Return `value`, if it is one of `allowed`."""
    if not isinstance(value, str) or value not in allowed:
        raise UsageError(f"{name} must be one of {', '.join(allowed)}; got {value!r}")
    return value


def real_array(values: ArrayLike, name: str, *dimensions: int) -> NDArray[Any]:
    """Return `values` as an array of real numbers with one of the given numbers of dimensions."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise UsageError(f"{name} must hold real numbers; got dtype {array.dtype}")
    if array.ndim not in dimensions:
        allowed = " or ".join(map(str, dimensions))
        raise UsageError(f"{name} must have {allowed} dimensions; got shape {array.shape}")
    return array


def require_finite(array: NDArray[Any], name: str) -> None:
    """Refuse NaN and infinity, naming the first and its place."""
    if array.dtype.kind != "f" or not array.size or np.isfinite([array.min(), array.max()]).all():
        return
    place, written = first_place(~np.isfinite(array))
    kind = "NaN" if np.isnan(array[place]) else "infinity"
    raise UsageError(f"{name} contains {kind} at {written}")


def neighbor_count(n_neighbors: int, rows: int, queries: int, *, own: bool) -> int:
    """Check that there are so many neighbors to find, and that they fit in memory."""
    size = integer(n_neighbors, "n_neighbors", 1)
    if size > rows - own:
        raise UsageError(f"n_neighbors must be at most {rows - own} for {rows} rows; got {size}")
    if (needed := queries * size * SEARCH_BYTES) > _installed_memory():  # Spares the message.
        require_memory(needed, f"finding {size:,} neighbors of {queries:,} rows")
    return size


def band_places(bandwidth: int | None, order: ArrayLike | None, count: int) -> NDArray[np.intp]:
    """Check the band, and return each row's place in the order."""
    places = np.arange(count)
    if order is not None:
        rows = real_array(order, "order", 1)
        if len(rows) != count:
            raise UsageError(f"order must list all {count} rows; got {len(rows)}")
        missing = np.setdiff1d(places, rows)
        if len(missing):
            raise UsageError(f"order must list each row once; row {missing[0]} is missing")
        places = np.argsort(rows)
    if bandwidth is not None:
        integer(bandwidth, "bandwidth", 1)
    return places


def require_memory(size: int, purpose: str) -> None:
    """Refuse an allocation of `size` bytes that the machine cannot hold.

    Unix grants such a request and kills the process later, as the pages are touched. Windows
    grants what fits its paging file, and then crawls.
    """
    if size > (installed := _installed_memory()):
        raise MemoryError(
            f"{purpose} needs {size / 1e9:,.1f} GB; this machine has {installed / 1e9:,.1f} GB"
        )


@cache
def _installed_memory() -> float:
    if sys.platform == "win32":
        # A MEMORYSTATUSEX, which starts with its own size. Its second word is the physical memory.
        status = (ctypes.c_uint64 * 8)(64)
        return status[1] if ctypes.windll.kernel32.GlobalMemoryStatusEx(status) else math.inf
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def first_place(marked: NDArray[np.bool_]) -> tuple[tuple[np.intp, ...], str]:
    """Return the index of the first marked item, and that index as a message writes it."""
    place = np.unravel_index(marked.argmax(), marked.shape)
    return place, f"[{', '.join(map(str, place))}]"
