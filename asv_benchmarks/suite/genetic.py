"""Modularity, the genetic operators and the search, and GAIC on top of them."""

from typing import Any

import numpy as np
from scipy.sparse import triu

import fastclust
from fastclust import kernels

from .vectors import blobs, embeddings, gaussian, noise

TABLES = {
    "distinct blobs": lambda rows: blobs(rows, 32, min(20, rows // 10))[0],
    "overlapping blobs": lambda rows: blobs(rows, 32, min(30, rows // 10), separation=0.7)[0],
    "embeddings": lambda rows: embeddings(rows, 128, min(100, rows // 10))[0],
    "uniform, 2 columns": lambda rows: noise(rows, 2),
    "Gaussian, 8 columns": lambda rows: gaussian(rows, 8),
    "Gaussian, 32 columns": lambda rows: gaussian(rows, 32),
}


def make_graph(data: str, rows: int) -> Any:
    """Return the neighbor graph of one of `TABLES`."""
    return kernels.neighbor_graph(TABLES[data](rows), min(15, rows // 5))


def to_igraph(graph: Any) -> tuple[Any, list[float]]:
    """Return igraph's form of a symmetric matrix, and its weights."""
    import igraph

    upper = triu(graph)
    return igraph.Graph(graph.shape[0], np.column_stack(upper.coords)), upper.data.tolist()


class Genetic:
    params = [[200, 20_000], ["distinct blobs", "uniform, 2 columns", "Gaussian, 8 columns"]]
    param_names = ["rows", "data"]

    def setup(self, rows: int, data: str) -> None:
        self.graph = make_graph(data, rows)
        self.parents = [kernels.evolve(self.graph, resolution=value) for value in (0.5, 2)]

    def time_modularity(self, rows: int, data: str) -> None:
        kernels.modularity(self.graph, self.parents[0])

    def time_crossover(self, rows: int, data: str) -> None:
        kernels.crossover(self.graph, *self.parents)

    def time_mutate(self, rows: int, data: str) -> None:
        kernels.mutate(self.graph, self.parents[0])

    def time_evolve(self, rows: int, data: str) -> None:
        kernels.evolve(self.graph, n_jobs=1)

    def track_modularity(self, rows: int, data: str) -> float:
        return kernels.modularity(self.graph, kernels.evolve(self.graph))

    peakmem_modularity = time_modularity
    peakmem_crossover = time_crossover
    peakmem_mutate = time_mutate
    peakmem_evolve = time_evolve


class BottomUp:
    params = [[200, 10_000, 100_000], [None, 10]]
    param_names = ["rows", "n_clusters"]

    def setup(self, rows: int, n_clusters: int | None) -> None:
        self.X, self.truth = blobs(rows, 32, 10, separation=1)
        self.model = fastclust.GAIC(n_clusters, n_jobs=1).fit(self.X)

    def time_fit(self, rows: int, n_clusters: int | None) -> None:
        self.model.fit(self.X)

    def time_predict(self, rows: int, n_clusters: int | None) -> None:
        self.model.predict(self.X[:200] + 0.1)

    def track_nmi(self, rows: int, n_clusters: int | None) -> float:
        return fastclust.score(self.truth, self.model.labels_).nmi

    peakmem_fit = time_fit
