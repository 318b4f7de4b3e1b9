"""Exact nearest neighbours, and the graph of similarities that they span."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust.kernels._checks import choice, integer, real_array, require_finite

METRICS = ("euclidean", "manhattan", "cosine", "precomputed")


class Neighbors(NamedTuple):
    """Each row's neighbours, nearest first."""

    indices: NDArray[np.intp]
    distances: NDArray[np.float64]


def _distances(A: Any, B: Any, metric: str) -> Any:
    from scipy.spatial.distance import cdist

    if metric == "precomputed":
        return np.array(A, float)
    return np.nan_to_num(cdist(A, B, metric.replace("manhattan", "cityblock")), nan=1).clip(0)


def knn(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    queries: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Neighbors:
    """Find each row's nearest rows."""
    choice(metric, "metric", METRICS)
    rows = real_array(X, "X", 2)
    require_finite(rows, "X")
    h = integer(n_neighbors, "n_neighbors", 1, len(rows) - (queries is None))
    asked = rows if queries is None else real_array(queries, "queries", 2)
    parts = []
    for start in range(0, len(asked), 512):
        block = _distances(asked[start : start + 512], rows, metric)
        if queries is None:
            np.fill_diagonal(block[:, start:], np.inf)
        best = np.sort(np.argpartition(block, h - 1)[:, :h])
        best = np.take_along_axis(
            best, np.take_along_axis(block, best, 1).argsort(kind="stable"), 1
        )
        parts.append((best, np.take_along_axis(block, best, 1)))
    return Neighbors(*map(np.concatenate, zip(*parts, strict=True)))


def graph_from_neighbors(
    indices: Any, distances: Any, *, bandwidth: int | None = None, order: ArrayLike | None = None
) -> Any:
    """Join each row to its neighbours."""
    from scipy.sparse import csr_array

    n, h = indices.shape
    scale = distances[:, min(4, h - 1)]
    scale = np.where(scale > 0, scale, scale.mean() or 1)
    weights = np.exp(-np.minimum(distances**2 / (scale[:, None] * scale[indices]), 30))
    if bandwidth is not None:
        place = np.arange(n) if order is None else np.argsort(order)
        weights[abs(place[:, None] - place[indices]) > bandwidth] = 0
    graph = csr_array(
        (
            weights.ravel(),
            indices.ravel().astype(np.int32),
            np.arange(0, n * h + 1, h, dtype=np.int32),
        ),
        shape=(n, n),
    )
    graph = graph.maximum(graph.T)
    graph.sort_indices()
    return graph


def neighbor_graph(
    X: ArrayLike,
    n_neighbors: int,
    *,
    bandwidth: int | None = None,
    order: ArrayLike | None = None,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> Any:
    """Join each row to its nearest rows."""
    found = knn(X, n_neighbors, metric=metric, n_jobs=n_jobs)
    return graph_from_neighbors(*found, bandwidth=bandwidth, order=order)
