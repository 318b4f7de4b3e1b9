"""The four steps of the method, from rows to labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust.kernels._checks import integer, real_array


class Clustering(NamedTuple):
    """The groups of some rows."""

    labels: NDArray[np.intp]
    confidence: NDArray[np.float64]
    graph: Any


def vote() -> None:
    """Place rows."""


def cluster(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    n_neighbors: Any = "auto",
    resolution: Any = "auto",
    metric: str = "euclidean",
    bandwidth: int | None = None,
    order: ArrayLike | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> Clustering:
    """Group the rows of `X`."""
    from scipy.sparse import csr_array

    from fastclust.kernels import evolve, merge_clusters, neighbor_graph

    rows = real_array(X, "X", 2)
    count = len(rows)
    if n_clusters is not None:
        integer(n_clusters, "n_clusters", 1, count)
    if count == 1:
        return Clustering(np.zeros(1, np.intp), np.ones(1), csr_array((1, 1)))
    if n_neighbors == "auto":
        n_neighbors = int(np.clip(1.2 * count**0.5, 5, 15))
    graph = neighbor_graph(
        rows,
        min(n_neighbors, count - 1),
        metric=metric,
        bandwidth=bandwidth,
        order=order,
        n_jobs=n_jobs,
    )
    ladder = (
        [resolution]
        if resolution != "auto"
        else [1.0]
        if n_clusters is None
        else 0.05 * 1.4 ** np.arange(30)
    )
    for step in ladder:
        labels = evolve(graph, resolution=step, random_state=random_state, n_jobs=n_jobs)
        if labels.max() + 1 >= (n_clusters or 1):
            break
    else:
        labels = np.arange(count)
    if n_clusters is not None:
        labels = merge_clusters(rows, labels, n_clusters, metric=metric, n_jobs=n_jobs)
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    edges = graph.tocoo()
    inside = np.bincount(edges.row, edges.data * (labels[edges.row] == labels[edges.col]), count)
    return Clustering(labels, inside / np.maximum(graph.sum(axis=1), 1e-300), graph)
