"""Exact nearest neighbors, and the graph of similarities that they span."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import band_places, choice, neighbor_count, real_array
from fastclust._engine.graph import graph_from_neighbors
from fastclust._engine.metrics import METRICS, as_rows, require_square, table
from fastclust._engine.search import search_own, search_queries, search_stored
from fastclust.errors import UsageError
from fastclust.threads import thread_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Neighbors(NamedTuple):
    """The neighbors of each row, nearest first."""

    indices: NDArray[np.intp]
    distances: NDArray[np.float64]


def knn(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    queries: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Neighbors:
    """Find the nearest other rows of each row, exactly.

    The answer is that of comparing all pairs in float64. Ties go to the lower index.

    Parameters
    ----------
    X : array of shape (n, d)
        One item a row, or with ``metric="precomputed"`` their (n, n) distances.
    n_neighbors : int
        How many to find: less than n, or up to n with `queries`.
    metric : {"euclidean", "manhattan", "cosine", "precomputed"}
        Cosine distance is ``1 - cos``; a row of zeros is at distance 1 from every row.
    queries : array of shape (m, d), optional
        Find the rows of `X` nearest to each of these instead. With ``metric="precomputed"``,
        their (m, n) distances to the items of `X`.
    n_jobs : int
        Threads to use; -1 is every core.

    Returns
    -------
    Neighbors
        `indices` and float64 `distances`, each with `n_neighbors` columns.

    Examples
    --------
    >>> indices, distances = knn([[0], [1], [2], [6]], 2)
    >>> indices.tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    >>> distances[3]
    array([4., 5.])
    """
    choice(metric, "metric", METRICS)
    threads = thread_count(n_jobs)
    items = table(X, "X")
    name, asked = "X", items
    if queries is not None:
        name, asked = "queries", real_array(queries, "queries", 2)
        width = len(items) if metric == "precomputed" else items.shape[1]
        if asked.shape[1] != width:
            raise UsageError(f"queries must have {width} columns; got shape {asked.shape}")
    size = neighbor_count(n_neighbors, len(items), len(asked), own=queries is None)
    if not len(asked):
        return Neighbors(np.empty((0, size), np.intp), np.empty((0, size)))

    if metric == "precomputed":
        if queries is None:
            require_square(items)
        return Neighbors(*search_stored(asked, name, size, threads, own=queries is None))
    if queries is not None:
        return Neighbors(*search_queries(items, asked, size, metric, threads, ("X", name)))
    (rows,), unit = as_rows(metric, X=items)
    indices, distances = search_own(rows, size, threads)
    return Neighbors(indices, distances if unit == 1 else distances * unit)


def neighbor_graph(
    X: ArrayLike,
    n_neighbors: int,
    *,
    bandwidth: int | None = None,
    order: ArrayLike | None = None,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> "csr_array":
    """Join each row to its nearest rows, with edges weighted by similarity.

    Two rows at distance d are joined if either is among the other's neighbors, with the weight
    ``exp(-d² / (σ₁ σ₂))``, but at least ``exp(-30)``. A row's σ is the distance to its fifth
    neighbor, or its last if it has fewer. Where duplicates make that 0, it is the distance to the
    nearest listed neighbor that differs, and failing that the median σ of the other rows.

    Parameters
    ----------
    X, n_neighbors, metric, n_jobs
        As for `knn`. The paper's symbol for `n_neighbors` is h.
    bandwidth : int, optional
        Keep only the neighbors whose place in the order differs by at most this, the paper's T.
        That can leave a row with no edge.
    order : array of shape (n,), optional
        The rows from first to last, as ``np.argsort`` gives them. By default, their own order.

    Returns
    -------
    scipy.sparse.csr_array
        Symmetric, of shape (n, n), with an empty diagonal and sorted indices.

    Examples
    --------
    >>> neighbor_graph([[0], [1], [3]], 1).toarray().round(3)
    array([[0.   , 0.368, 0.   ],
           [0.368, 0.   , 0.135],
           [0.   , 0.135, 0.   ]])
    """
    items = table(X, "X")
    band_places(bandwidth, order, len(items))  # A mistake here should not wait for the search.
    neighbors = knn(items, n_neighbors, metric=metric, n_jobs=n_jobs)
    return graph_from_neighbors(*neighbors, bandwidth=bandwidth, order=order)
