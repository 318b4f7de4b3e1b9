"""Gray-level co-occurrence matrices."""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import integer, real_array, require_memory
from fastclust._engine.texture_checks import (
    MAX_LEVELS,
    SMALL_IMAGE,
    checked_levels,
    checked_mask,
    checked_offsets,
    level_type,
)
from fastclust._ext import cooccurrence
from fastclust.threads import map_threads, spans, thread_count

SHORT_LINE = 8  # Lines of fewer pixels are mostly overhead.
MIN_BLOCK = 1 << 20  # Pairs that are worth waking a thread for.
MAX_BLOCK = 1 << 27  # Pairs counted between two chances for Ctrl-C.
PAIRS_PER_CELL = 8  # A thread needs this many pairs for each cell to earn tables of its own.


def glcm(
    image: ArrayLike,
    offsets: ArrayLike,
    levels: int,
    *,
    mask: ArrayLike | None = None,
    symmetric: bool = False,
    n_jobs: int | None = -1,
) -> NDArray[np.unsignedinteger[Any]]:
    """Count how often each gray level has each other level at an offset from it.

    ``counts[k, i, j]`` is the number of places ``p`` with ``image[p] == i`` and
    ``image[p + offsets[k]] == j``.

    Parameters
    ----------
    image : array_like of 2 or 3 dimensions
        Whole numbers from 0 to ``levels - 1``. `quantize` makes them from any other image.
    offsets : array_like of int, shape (n_offsets, image.ndim)
        Steps ``(row, column)``, or ``(plane, row, column)`` in a volume. ``(1, 0)`` is the pixel
        below.
    levels : int
        The number of gray levels, up to 4,096.
    mask : array_like of bool, optional
        Count only pairs with both pixels inside it. Pixels outside may hold anything.
    symmetric : bool, default False
        Count each pair in both directions, which adds each matrix to its transpose.
    n_jobs : int, default -1
        The number of threads; -1 is every core.

    Returns
    -------
    ndarray of shape (n_offsets, levels, levels)
        The counts, as uint32; as uint64 for an image of 2**31 pixels or more.

    Examples
    --------
    >>> image = [[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]]
    >>> glcm(image, [(0, 1)], 4)[0]
    array([[2, 2, 1, 0],
           [0, 2, 0, 0],
           [0, 0, 3, 1],
           [0, 0, 0, 1]], dtype=uint32)
    """
    values = real_array(image, "image", 2, 3)
    steps = checked_offsets(offsets, values.ndim)
    levels = integer(levels, "levels", 1, MAX_LEVELS)
    inside = checked_mask(mask, values.shape)
    gray = checked_levels(values, levels, inside)
    if inside is None:
        counts = _count(gray, steps, levels, n_jobs)
    else:
        # Pixels outside the mask get a level of their own, whose row and column are dropped.
        marked = np.multiply(~inside, levels, dtype=level_type(levels + 1), casting="unsafe")
        marked += gray
        counts = _count(marked, steps, levels + 1, n_jobs)[:, :levels, :levels].copy()
    return counts + counts.transpose(0, 2, 1) if symmetric else counts


def _count(
    gray: NDArray[Any], steps: NDArray[np.int64], levels: int, n_jobs: int | None
) -> NDArray[np.unsignedinteger[Any]]:
    if gray.size > SMALL_IMAGE and (not gray.flags.c_contiguous or gray.shape[-1] < SHORT_LINE):
        # Lines run along the long axis that is densest in memory, so a transpose needs no copy.
        ranks = [
            (min(n, SHORT_LINE), -abs(gap)) for n, gap in zip(gray.shape, gray.strides, strict=True)
        ]
        axes = sorted(range(gray.ndim), key=ranks.__getitem__)
        gray, steps = gray.transpose(axes), steps.take(axes, axis=1)
    shape = (len(steps), levels, levels)
    cells, pairs = shape[0] * levels * levels, shape[0] * gray.size
    if cells > MIN_BLOCK:
        require_memory(8 * cells, f"counting {len(steps)} offsets at {levels} levels")
    if n_jobs != 1 and n_jobs != -1:  # Valid as they are, and a tiny image feels every check.
        thread_count(n_jobs)
    if not pairs:
        return np.zeros(shape, np.uint32)
    count, flat, lines = cooccurrence.count, gray.ravel(), gray.size // gray.shape[-1]
    if pairs < 2 * MIN_BLOCK:
        counts = np.zeros(shape, np.uint32)
        count(flat, gray.shape, steps, 0, lines, counts)
        return counts

    totals: list[NDArray[Any]] = []
    lock = threading.Lock()

    def add_block(span: tuple[int, int]) -> None:
        part = np.zeros(shape, np.uint32)
        count(flat, gray.shape, steps, *span, part)
        with lock:
            if totals:
                totals[0] += part
            else:
                totals.append(part if gray.size < 2**31 else part.astype(np.uint64))

    threads = min(thread_count(n_jobs), max(pairs // max(MIN_BLOCK, PAIRS_PER_CELL * cells), 1))
    blocks = threads * -(-pairs // (threads * MAX_BLOCK))
    map_threads(add_block, spans(lines, -(-lines // blocks)), threads)
    return totals[0]
