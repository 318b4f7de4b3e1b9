"""The neurons that win the competition for a global descriptor."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import integer, real_array, require_memory
from fastclust._engine.search import nearest_rows
from fastclust.errors import UsageError
from fastclust.threads import thread_count

BYTES_A_WINNER = 48  # Its index and distance: in a piece, merged, and in the result.


class Winners(NamedTuple):
    """The nearest neurons, nearest first: shape (n,) for one query, (queries, n) for a batch."""

    indices: NDArray[np.intp]
    distances: NDArray[np.float64]


def nearest_neurons(
    weights: ArrayLike, x: ArrayLike, n: int, *, n_jobs: int | None = -1
) -> Winners:
    """Find the `n` neurons whose weights are nearest to `x`: equation 1 of the OSOM paper.

    The search is exact and Euclidean, and ties go to the lower index.

    Parameters
    ----------
    weights : array of shape (neurons, columns)
        C-ordered float32 and float64 are read in place, as are bytes of the same type as `x`.
    x : array of shape (columns,) or (queries, columns)
        One query or a batch. Bytes of the same type as `weights` are fastest, and a batch costs
        far less than its queries one by one.
    n
        How many neurons to find, at most all of them.
    n_jobs
        The number of threads; -1 is every core.

    Returns
    -------
    Winners
        The neurons' `indices` and their `distances`, which are not squared.

    Examples
    --------
    >>> nearest_neurons([[3, 4], [9, 9], [0, 1], [4, 3]], [0, 0], 2)
    Winners(indices=array([2, 0]), distances=array([1., 5.]))
    """
    neurons, asked = real_array(weights, "weights", 2), real_array(x, "x", 1, 2)
    if not neurons.size:
        raise UsageError(f"weights must not be empty; got shape {neurons.shape}")
    if asked.shape[-1] != neurons.shape[1]:
        raise UsageError(f"x has {asked.shape[-1]} columns, but weights has {neurons.shape[1]}")
    n, threads = integer(n, "n", 1, len(neurons)), thread_count(n_jobs)
    if asked.ndim == 1:
        indices, distances = nearest_rows(neurons, asked[None], n, threads, ("weights", "x"))
        return Winners(indices[0], distances[0])
    if not len(asked):
        return Winners(np.empty((0, n), np.intp), np.empty((0, n)))
    require_memory(len(asked) * n * BYTES_A_WINNER, f"finding {n:,} neurons {len(asked):,} times")
    return Winners(*nearest_rows(neurons, asked, n, threads, ("weights", "x")))
