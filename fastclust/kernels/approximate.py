"""Nearest neighbors of more rows than an exact search has time for."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fastclust._checks import choice, integer, neighbor_count, real_array
from fastclust._engine import cells
from fastclust._engine.metrics import METRICS, as_rows, table
from fastclust._engine.search import search_own
from fastclust.errors import UsageError
from fastclust.kernels.neighbors import Neighbors, knn
from fastclust.threads import thread_count


def approximate_knn(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    among: ArrayLike | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> Neighbors:
    """Find at least 95% of the neighbors that `knn` finds, in less time on large tables.

    The distances are exact. So is the whole answer wherever that is as fast: up to 20,000 rows,
    on few columns, and with ``metric="precomputed"``.

    Parameters
    ----------
    X, n_neighbors, metric, n_jobs
        As for `knn`. The answer does not depend on `n_jobs`.
    among : array of integers, optional
        Give the answer for ``X[among]``, without making that copy.
    random_state : int
        Seeds the cells and the sample.

    Returns
    -------
    Neighbors
        `indices` and float64 `distances`, nearest first.

    Examples
    --------
    >>> approximate_knn([[0], [1], [3]], 1).indices.tolist()
    [[1], [0], [1]]
    """
    array, threads = table(X, "X"), thread_count(n_jobs)
    seed = integer(random_state, "random_state", 0)
    places = None
    if among is not None:
        places = real_array(among, "among", 1)
        if places.dtype.kind not in "iu" or not len(places):
            raise UsageError(f"among must hold integers; got {len(places)} of {places.dtype}")
        for end in (places.min(), places.max()):
            integer(end, "among", 0, len(array) - 1)
        places = np.array(places, np.intp)
    if choice(metric, "metric", METRICS) == "precomputed":
        matrix = array if places is None else array[np.ix_(places, places)]
        return knn(matrix, n_neighbors, metric=metric, n_jobs=n_jobs)

    count = len(array if places is None else places)
    size = neighbor_count(n_neighbors, count, count, own=True)
    (rows,), unit = as_rows(metric, places, X=array)
    rival = cells.EXACT_ROWS if count > max(cells.EXACT_ROWS, size**2) else count
    indices, distances = search_own(rows, size, threads, partial(cells.search_cells, seed), rival)
    return Neighbors(indices, distances if unit == 1 else distances * unit)
