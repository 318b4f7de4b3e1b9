"""GAIC and its peers on large tables. None is told the number of groups."""

import json
import os
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastclust
from asv_benchmarks.suite import vectors

Table = NDArray[np.float32]

THREADS = 2
NEIGHBORS = 15
WARM_UP_ROWS = 6_000  # Enough for the peers to take, and so compile, their paths for large input.
DATA = {
    "blobs": (lambda rows: vectors.blobs(rows, 32), "euclidean"),
    "embeddings": (lambda rows: vectors.embeddings(rows, 768), "cosine"),
}


def gaic(X: Table, metric: str) -> Any:
    """Use the defaults."""
    return fastclust.GAIC(metric=metric, n_jobs=THREADS).fit_predict(X)


def descent_and_leiden(X: Table, metric: str) -> Any:
    """Run igraph's default two iterations of Leiden on the graph of PyNNDescent's neighbors."""
    from pynndescent import NNDescent

    from asv_benchmarks.suite.genetic import to_igraph
    from fastclust._engine.graph import graph_from_neighbors

    indices, distances = NNDescent(X, metric, n_neighbors=NEIGHBORS + 1).neighbor_graph
    graph, weights = to_igraph(graph_from_neighbors(indices[:, 1:], distances[:, 1:].astype(float)))
    return graph.community_leiden("modularity", weights).membership


def evoc(X: Table, metric: str) -> Any:
    """Use the defaults, whose metric is cosine."""
    from evoc import EVoC

    return EVoC().fit_predict(X)


METHODS: dict[str, Callable[[Table, str], Any]] = {
    "GAIC": gaic,
    "PyNNDescent, Leiden": descent_and_leiden,
    "EVōC": evoc,
}


def main(method: str, data: str, rows: str) -> None:
    """Warm one method up, run it, and print its figures. Needs a process of its own."""
    os.environ["NUMBA_NUM_THREADS"] = str(THREADS)
    warnings.simplefilter("ignore")
    make, metric = DATA[data]
    METHODS[method](make(WARM_UP_ROWS)[0], metric)
    X, truth = make(int(rows))
    start, cpu_start = time.perf_counter(), time.process_time()
    labels = METHODS[method](X, metric)
    times = time.perf_counter() - start, time.process_time() - cpu_start
    print(json.dumps([*times, int(np.max(labels)) + 1, fastclust.score(truth, labels).nmi]))
