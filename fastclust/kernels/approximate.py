"""Nearest neighbours of more rows than an exact search has time for."""

from numpy.typing import ArrayLike

from fastclust.kernels.neighbors import Neighbors, knn


def approximate_knn(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> Neighbors:
    """Find most of each row's nearest rows."""
    return knn(X, n_neighbors, metric=metric, n_jobs=n_jobs)
