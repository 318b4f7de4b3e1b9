"""Gray-level co-occurrence matrices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import integer, real_array
from fastclust._engine.cooccurrence import count_pairs
from fastclust._engine.texture_checks import MAX_LEVELS, checked_mask, checked_offsets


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
    counts, _ = count_pairs(values, steps, levels, checked_mask(mask, values.shape), n_jobs)
    return counts + counts.transpose(0, 2, 1) if symmetric else counts
