"""`evolve` beside igraph's Leiden run to convergence, and `modularity` beside igraph's.

igraph's graph is built before the clock starts. Both searches are random, so times and
modularities are means over several seeds.
"""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from asv_benchmarks.racing import Cells, duration, race
from asv_benchmarks.suite.genetic import TABLES, make_graph, to_igraph
from fastclust import kernels

TARGET_NODES = 20_000
SEEDS = {30: 50, 200: 20, 2_000: 5, TARGET_NODES: 3}
SMALL_DATA = ["distinct blobs", "Gaussian, 8 columns"]


def means(search: Callable[[int], Any], graph: Any) -> tuple[float, float]:
    """Return the mean time and modularity of a search that takes a seed."""
    times, found = [], []
    for seed in range(SEEDS[graph.shape[0]]):
        start = time.perf_counter()
        found.append(search(seed))
        times.append(time.perf_counter() - start)
    return np.mean(times), np.mean([kernels.modularity(graph, labels) for labels in found])


def race_search(data: str, nodes: int) -> Cells:
    """Race `evolve` on one graph."""
    graph = make_graph(data, nodes)
    peer, weights = to_igraph(graph)

    def leiden(seed: int) -> list[int]:
        random.seed(seed)
        return peer.community_leiden("modularity", weights, n_iterations=-1).membership

    kernels.evolve(graph)  # Loads or compiles the loops.

    our_time, ours = means(lambda seed: kernels.evolve(graph, random_state=seed, n_jobs=1), graph)
    their_time, theirs = means(leiden, graph)
    return {
        "Case": f"`evolve`, {nodes:,} nodes, {data} (modularity {ours:.4f} against {theirs:.4f})",
        "fastclust": duration(our_time),
        "Fastest peer": f"{duration(their_time)} (igraph Leiden)",
        "Ratio": f"{their_time / our_time:,.1f}×",
        "Target": "4×" if nodes == TARGET_NODES else "1×",
    }


def race_modularity(nodes: int) -> Cells:
    """Race `modularity` on one graph."""
    graph = make_graph("distinct blobs", nodes)
    peer, weights = to_igraph(graph)
    labels = kernels.evolve(graph)
    return race(
        f"`modularity`, {nodes:,} nodes",
        partial(kernels.modularity, graph, labels),
        {"igraph": partial(peer.modularity, labels.tolist(), weights)},
        agree=np.isclose,
    )


def rows() -> Iterator[Cells]:
    """Measure graphs from easy to featureless, then small ones."""
    for nodes in sorted(SEEDS, reverse=True):
        for data in TABLES if nodes == TARGET_NODES else SMALL_DATA:
            yield race_search(data, nodes)
    yield from map(race_modularity, (TARGET_NODES, 200))
