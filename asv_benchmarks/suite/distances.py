"""The neighbour searches, complete linkage and the merge."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from fastclust import kernels
from fastclust.kernels import approximate_knn

from .vectors import blobs, embeddings, gaussian

NEIGHBORS = 15
RECALL_SAMPLE = 2000  # Rows.


def recall(X: NDArray[np.float32], distances: NDArray[np.float64], metric: str) -> float:
    """Return the share of found neighbours that are as near as the true ones, on a sample."""
    sample = slice(None, None, max(len(X) // RECALL_SAMPLE, 1))
    exact = kernels.knn(X, distances.shape[1] + 1, metric=metric, queries=X[sample])
    return float((distances[sample] <= exact.distances[:, -1:]).mean())


def with_missing(X: NDArray[np.float32]) -> NDArray[np.float32]:
    """Mark one cell in a hundred as missing, the way that many databases do."""
    return np.where(np.random.default_rng(0).random(X.shape) < 0.01, np.float32(-999999), X)


class Neighbors:
    params = [[200, 20_000], [2, 32, 128], ["euclidean", "manhattan", "cosine"]]
    param_names = ["rows", "columns", "metric"]

    def setup(self, rows: int, columns: int, metric: str) -> None:
        self.X = gaussian(rows, columns)

    def time_knn(self, rows: int, columns: int, metric: str) -> None:
        kernels.knn(self.X, NEIGHBORS, metric=metric, n_jobs=1)

    def time_neighbor_graph(self, rows: int, columns: int, metric: str) -> None:
        kernels.neighbor_graph(self.X, NEIGHBORS, metric=metric, n_jobs=1)

    peakmem_knn = time_knn
    peakmem_neighbor_graph = time_neighbor_graph


class ApproximateNeighbors:
    params = [[30_000, 100_000], ["blobs", "missing", "gaussian", "embeddings"]]
    param_names = ["rows", "data"]

    def setup(self, rows: int, data: str) -> None:
        if data == "embeddings":
            self.X, self.metric = embeddings(rows, 256)[0], "cosine"
        else:
            self.X = gaussian(rows, 32) if data == "gaussian" else blobs(rows, 32)[0]
            self.X = with_missing(self.X) if data == "missing" else self.X
            self.metric = "euclidean"

    def time_approximate_knn(self, rows: int, data: str) -> None:
        approximate_knn(self.X, NEIGHBORS, metric=self.metric, n_jobs=1)

    peakmem_approximate_knn = time_approximate_knn

    def track_recall(self, rows: int, data: str) -> float:
        found = approximate_knn(self.X, NEIGHBORS, metric=self.metric)
        return recall(self.X, found.distances, self.metric)


class Linkage:
    params = [[200, 2000, 10_000], ["vectors", "condensed"]]
    param_names = ["items", "form"]

    def setup(self, items: int, form: str) -> None:
        X = gaussian(items, 32)
        self.X = pdist(X) if form == "condensed" else X

    def time_complete_linkage(self, items: int, form: str) -> None:
        kernels.complete_linkage(self.X, n_jobs=1)

    peakmem_complete_linkage = time_complete_linkage


class Merging:
    params = [[20_000, 200_000], [60, 1000]]
    param_names = ["rows", "groups"]

    def setup(self, rows: int, groups: int) -> None:
        self.X, self.labels = blobs(rows, 32, groups)

    def time_merge_clusters(self, rows: int, groups: int) -> None:
        kernels.merge_clusters(self.X, self.labels, 10, n_jobs=1)

    peakmem_merge_clusters = time_merge_clusters
