"""GAIC beside its peers on the labelled tables: mean adjusted Rand index, and total time."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from evoc import EVoC
from fast_hdbscan import PLSCAN
from lumbermark import Lumbermark
from sklearn.cluster import HDBSCAN, KMeans
from umap import UMAP

from asv_benchmarks.racing import Cells, duration
from asv_benchmarks.suite.vector_sets import Method, ours, tables
from fastclust import kernels


def reduced(X: Any) -> Any:
    """Lay the rows out in five columns."""
    return UMAP(n_components=5, min_dist=0, random_state=0).fit_transform(X)


def without_noise(X: Any, labels: Any) -> Any:
    """Give each row that a peer calls noise to the group of the nearest other."""
    noise, labels = labels < 0, labels.copy()
    if noise.all():
        return np.zeros_like(labels)
    labels[noise] = labels[~noise][kernels.knn(X[~noise], 1, queries=X[noise]).indices[:, 0]]
    return labels


PEERS: dict[tuple[str, bool], dict[str, Method]] = {
    ("shapes", False): {
        "HDBSCAN": lambda X, _: HDBSCAN(min_cluster_size=15, copy=True).fit_predict(X),
        "PLSCAN": lambda X, _: PLSCAN().fit_predict(X),
    },
    ("shapes", True): {"Lumbermark": lambda X, k: Lumbermark(n_clusters=k).fit_predict(X)},
    ("real", False): {
        "EVōC": lambda X, _: EVoC(random_state=0).fit_predict(X),
        "UMAP, HDBSCAN": lambda X, _: HDBSCAN(10, copy=True).fit_predict(reduced(X)),
    },
    ("real", True): {
        "UMAP, k-means": lambda X, k: KMeans(k, n_init=10, random_state=0).fit_predict(reduced(X))
    },
}


def measure(suite: str, k_given: bool, method: Method) -> tuple[list[float], float]:
    """Return the score on each table, and the time of one run on each, after a warm-up."""
    times: dict[int, float] = {}

    def timed(X: Any, count: int | None) -> Any:
        start = time.perf_counter()
        labels = method(X, count)
        times.setdefault(id(X), time.perf_counter() - start)
        return without_noise(X, np.asarray(labels))

    method(max((table.X for table in tables(suite)), key=len), 2 if k_given else None)
    scores = [table.ari(timed, k_given) for table in tables(suite)]
    return scores, sum(times.values())


def rows() -> Iterator[Cells]:
    """Yield GAIC and then its peers, for each suite without k and with it."""
    warnings.simplefilter("ignore")
    for (suite, k_given), peers in PEERS.items():
        first = 0.0
        for name, method in {"GAIC": ours, **peers}.items():
            scores, seconds = measure(suite, k_given, method)
            first = first or seconds
            yield {
                "Suite": f"`{suite}`, {'with' if k_given else 'without'} k",
                "Method": name,
                "ARI": f"{np.mean(scores):.3f}",
                "Tuning half": f"{np.mean(scores[::2]):.3f}",
                "Other half": f"{np.mean(scores[1::2]):.3f}",
                "Time": duration(seconds),
                "Over GAIC's": f"{seconds / first:.1f}×",
            }
