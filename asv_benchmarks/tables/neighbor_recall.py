"""The share of the 15 true neighbours that the approximate search finds, and its time."""

import time
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from asv_benchmarks.racing import Cells, duration
from asv_benchmarks.suite.distances import NEIGHBORS, recall, with_missing
from asv_benchmarks.suite.vectors import blobs, embeddings, gaussian, noise
from fastclust.kernels import approximate_knn


def measure(data: str, X: NDArray[np.float32], metric: str = "euclidean") -> Cells:
    """Search one table on one thread."""
    start = time.perf_counter()
    found = approximate_knn(X, NEIGHBORS, metric=metric, n_jobs=1)
    seconds = time.perf_counter() - start
    return {
        "Data": data,
        "Size": f"{X.shape[0]:,} × {X.shape[1]:,}",
        "Metric": metric,
        "Time": duration(seconds),
        "Recall": f"{recall(X, found.distances, metric):.3f}",
    }


def rows() -> Iterator[Cells]:
    """Measure the table."""
    yield measure("50 blobs", blobs(100_000, 32)[0])
    yield measure("50 blobs", blobs(100_000, 32)[0], "manhattan")
    yield measure("50 blobs, 1% of cells -999999", with_missing(blobs(100_000, 32)[0]))
    yield measure("one Gaussian cloud", gaussian(100_000, 32))
    yield measure("uniform noise", noise(100_000, 128))
    yield measure("50 blobs", blobs(1_000_000, 32)[0])
    yield measure("shaped like embeddings", embeddings(200_000, 768)[0], "cosine")
