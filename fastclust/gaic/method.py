"""The method from end to end: rows in, labels out."""

import math
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import integer
from fastclust._engine.metrics import table
from fastclust.gaic.copies import find_originals, group_copies
from fastclust.gaic.points import locator
from fastclust.kernels.approximate import approximate_knn
from fastclust.kernels.neighbors import SCALE_NEIGHBOR, graph_from_neighbors, knn
from fastclust.threads import thread_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NEIGHBORS_PER_ROOT = 1.2  # h is this times the root of the number of rows,
NEIGHBORS_RANGE = (3, 15)  # held to this range.


class Clustering(NamedTuple):
    """The groups of some rows."""

    labels: NDArray[np.intp]
    """Each row's group, from 0, largest first."""
    confidence: NDArray[np.float64]
    """The share of each row's weight in the graph that stays in its group; 0 with no edge."""
    graph: "csr_array"


def cluster(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    n_neighbors: int | Literal["auto"] = "auto",
    resolution: float | Literal["auto"] = "auto",
    metric: str = "euclidean",
    bandwidth: int | None = None,
    order: ArrayLike | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> Clustering:
    """Group the rows of `X`. `fastclust.GAIC` describes the parameters.

    Examples
    --------
    >>> cluster([[0.0], [0.1], [9.0], [9.1], [9.2]], 2).labels
    array([1, 1, 0, 0, 0])
    """
    # Importing these loads Numba, which those who only import this module should not wait for.
    from fastclust.gaic.search import Problem, confidence
    from fastclust.kernels.genetic import checked_graph, checked_resolution, checked_seed

    rows, threads, seed = table(X, "X"), thread_count(n_jobs), checked_seed(random_state)
    if n_clusters is not None and integer(n_clusters, "n_clusters", 1) > len(rows):
        raise ValueError(f"n_clusters must be at most the {len(rows)} rows of X; got {n_clusters}")
    given = None if _is_auto(resolution) else checked_resolution(resolution)
    size = min(_neighbor_count(n_neighbors, len(rows)), len(rows) - 1)
    if not size:
        from scipy.sparse import csr_array

        knn(rows, 1, metric=metric, queries=rows)  # Checks the row and the metric.
        return Clustering(np.zeros(1, np.intp), np.ones(1), csr_array((1, 1)))

    found = approximate_knn(rows, size, metric=metric, random_state=seed, n_jobs=threads)
    graph = graph_from_neighbors(*found, bandwidth=bandwidth, order=order)
    originals = find_originals(found)
    unit = float(found.distances[:, -1].max() or abs(rows).max() or 1)
    del found

    def cluster_distinct(kept: NDArray[np.intp]) -> NDArray[np.intp]:
        return cluster(
            rows[np.ix_(kept, kept)] if metric == "precomputed" else rows[kept],
            n_clusters,
            n_neighbors=n_neighbors,
            resolution=resolution,
            metric=metric,
            random_state=seed,
            n_jobs=threads,
        ).labels

    checked, banded = checked_graph(graph), bandwidth is not None
    if banded or (originals == np.arange(len(rows))).all():
        points = locator(rows, metric, unit, seed)
        problem = Problem(rows, metric, points, checked, banded, seed, threads)
        labels = problem.solve(n_clusters, given)
    else:
        labels = group_copies(originals, n_clusters, cluster_distinct)
    labels = _largest_first(labels)
    return Clustering(labels, confidence(checked, labels), graph)


def agreement(graph: "csr_array", labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the confidence that the rows of a clustering's `graph` have under other `labels`."""
    from fastclust.gaic.search import confidence
    from fastclust.kernels.genetic import checked_graph

    return confidence(checked_graph(graph), labels) if len(labels) > 1 else np.ones(1)


def predict(
    X: ArrayLike,
    labels: NDArray[np.intp],
    queries: ArrayLike,
    *,
    n_neighbors: int | Literal["auto"] = "auto",
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Place `queries` in the groups of `X`. Return their labels, and those labels' share of votes.

    The nearest rows vote, each with the weight exp(−d²/σ²), where σ is the distance to the fifth.
    A query that equals a row of `X` takes that row's label.

    Examples
    --------
    >>> predict([[0], [1], [8], [9]], np.array([0, 0, 1, 1]), [[2], [7]])[0]
    array([0, 1])
    """
    size = min(_neighbor_count(n_neighbors, len(labels)), len(labels))
    indices, distances = knn(X, size, metric=metric, queries=queries, n_jobs=n_jobs)
    scales = distances[:, min(SCALE_NEIGHBOR, size) - 1, np.newaxis]
    weights = np.exp(-((distances / np.where(scales > 0, scales, 1)) ** 2))
    votes = labels[indices]
    support = np.column_stack(
        [(weights * (votes == vote[:, np.newaxis])).sum(axis=1) for vote in votes.T]
    )
    winners = np.arange(len(votes)), np.where(distances[:, 0] > 0, support.argmax(axis=1), 0)
    return votes[winners], support[winners] / weights.sum(axis=1)


def _is_auto(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "auto"


def _neighbor_count(n_neighbors: Any, rows: int) -> int:
    if not _is_auto(n_neighbors):
        return integer(n_neighbors, "n_neighbors", 1)
    fewest, most = NEIGHBORS_RANGE
    return min(max(int(NEIGHBORS_PER_ROOT * math.sqrt(rows)), fewest), most)


def _largest_first(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the groups by falling size, and equal ones by their first row."""
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    return np.lexsort((firsts, -sizes)).argsort()[labels]
