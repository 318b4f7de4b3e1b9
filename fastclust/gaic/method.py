"""The method from end to end: rows in, labels out."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import band_places, choice, integer, require_finite
from fastclust._engine.graph import SCALE_NEIGHBOR
from fastclust._engine.metrics import METRICS, require_distances, require_square, table
from fastclust.errors import UsageError
from fastclust.gaic.clustering import Clustering
from fastclust.kernels import knn
from fastclust.threads import thread_count

# h is this times the root of the number of rows, held to the range. More neighbors make borders
# less noisy, but cost time and reach across small groups. One column has twice as many,
# since on a line a single chance gap can cut a large cloud in two.
NEIGHBORS_PER_ROOT = 1.2
NEIGHBORS_RANGE = (3, 15)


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
    from fastclust._engine.partition import Graph
    from fastclust._engine.search_checks import checked_resolution, checked_seed
    from fastclust.gaic import default, published
    from fastclust.gaic.distinct import Distinct, distinct_rows
    from fastclust.gaic.task import Answer, Task

    rows, threads, seed = _checked_rows(X, metric), thread_count(n_jobs), checked_seed(random_state)
    if n_clusters is not None and integer(n_clusters, "n_clusters", 1) > len(rows):
        raise UsageError(f"n_clusters must be at most the {len(rows)} rows of X; got {n_clusters}")
    given = None if _is_auto(resolution) else checked_resolution(resolution)
    every = np.arange(len(rows))
    sequence = band_places(bandwidth, order, len(rows))
    if bandwidth is not None:  # Copies have places of their own in the order.
        distinct = Distinct(every, every, np.ones_like(every))
    else:
        distinct = distinct_rows(rows, metric, threads)
        distinct = distinct if given is None else distinct.in_table_order()
    firsts, places, counts = distinct
    size = min(_neighbor_count(n_neighbors, len(firsts), rows.shape[1]), len(firsts) - 1)
    count = n_clusters and min(n_clusters, len(firsts))

    task = Task(rows, metric, distinct, size, bandwidth, sequence, seed, threads)
    if not size:
        graph = Graph(np.zeros(2, np.uint32), np.zeros(0, np.uint32), np.zeros(0), np.zeros(1))
        answer = Answer(np.zeros(1, np.intp), np.ones(1), graph, [])
    elif given is None:
        answer = default.solve(task, count)
    else:
        answer = published.solve(task, count, given)

    labels, sure, graph, levels = answer
    sure[(graph.strengths == 0) & (counts > 1)] = 1  # A heap agrees with itself.
    labels = labels[places]
    if n_clusters and n_clusters > len(firsts):  # Only now are copies parted.
        parted = np.flatnonzero(firsts[places] != every)[: n_clusters - len(firsts)]
        labels[parted] = np.arange(len(firsts), n_clusters)
    labels = _largest_first(labels)
    levels = sorted([labels, *(_largest_first(each[places]) for each in levels)], key=np.max)
    return Clustering(labels, sure[places], np.array(levels), graph, distinct)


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
    size = min(_neighbor_count(n_neighbors, len(labels), 0), len(labels))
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


def _neighbor_count(n_neighbors: Any, rows: int, columns: int) -> int:
    if not _is_auto(n_neighbors):
        return integer(n_neighbors, "n_neighbors", 1)
    fewest, most = NEIGHBORS_RANGE
    return min(max(int(NEIGHBORS_PER_ROOT * math.sqrt(rows)), fewest), most) * (1 + (columns == 1))


def _checked_rows(X: ArrayLike, metric: str) -> NDArray[Any]:
    """Check the table here, since the search would name a fault by its place in another order."""
    rows = table(X, "X")
    if choice(metric, "metric", METRICS) == "precomputed":
        require_square(rows)
        require_distances(rows, "X")
    else:
        require_finite(rows, "X")
    return rows


def _largest_first(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the groups by falling size, and equal ones by their first row."""
    sizes = np.bincount(labels)
    firsts = np.full(len(sizes), len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return np.lexsort((firsts, -sizes)).argsort()[labels]
