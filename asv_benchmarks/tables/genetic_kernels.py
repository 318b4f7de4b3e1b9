"""`evolve` beside igraph's Leiden run to convergence and NetworKit's refined Louvain.

The peers' graphs are built before the clock starts. All searches are random, so times and
modularities are means over several seeds.
"""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import networkit
import numpy as np
from scipy.sparse import triu

from asv_benchmarks.racing import Cells, duration, race
from asv_benchmarks.suite.genetic import TABLES, make_graph, to_igraph
from asv_benchmarks.suite.vector_sets import tables
from fastclust import kernels

Search = Callable[[int], Any]


def compare(case: str, graphs: list[Any], peer: str, prepare: Callable[[Any], Search]) -> Cells:
    """Race `evolve` on some graphs, by total time and mean modularity."""
    times, qualities = np.zeros(2), np.zeros(2)
    for graph in graphs:
        seeds = range(min(max(60_000 // graph.shape[0], 3), 30))
        for side, search in enumerate([partial(evolve, graph), prepare(graph)]):
            search(0)
            start = time.perf_counter()
            found = [search(seed) for seed in seeds]
            times[side] += (time.perf_counter() - start) / len(seeds)
            qualities[side] += np.mean([kernels.modularity(graph, labels) for labels in found])
    ours, theirs = qualities / len(graphs)
    return {
        "Case": f"`evolve`, {case} (modularity {ours:.4f} against {theirs:.4f})",
        "fastclust": duration(times[0]),
        "Fastest peer": f"{duration(times[1])} ({peer})",
        "Ratio": f"{times[1] / times[0]:,.1f}×",
    }


def evolve(graph: Any, seed: int) -> Any:
    """Search on one thread."""
    return kernels.evolve(graph, random_state=seed, n_jobs=1)


def leiden(graph: Any) -> Search:
    """Ready igraph."""
    peer, weights = to_igraph(graph)

    def search(seed: int) -> list[int]:
        random.seed(seed)
        return peer.community_leiden("modularity", weights, n_iterations=-1).membership

    return search


def louvain(graph: Any) -> Search:
    """Ready NetworKit."""
    upper = triu(graph)
    ends = tuple(side.astype(np.uint64) for side in upper.coords)
    peer = networkit.GraphFromCoo((upper.data, ends), n=graph.shape[0], weighted=True)

    def search(seed: int) -> list[int]:
        networkit.setSeed(seed, False)
        return networkit.community.PLM(peer, refine=True).run().getPartition().getVector()

    return search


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
    """Measure the real graphs, made-up ones from easy to featureless, and small ones."""
    real = [kernels.neighbor_graph(table.X, 15) for table in tables("real")]
    yield compare("the seven `real` tables", real, "NetworKit PLM", louvain)
    cases = [(20_000, data) for data in TABLES] + [(200, "Gaussian, 8 columns")]
    for nodes, data in cases:
        yield compare(
            f"{nodes:,} nodes, {data}", [make_graph(data, nodes)], "igraph Leiden", leiden
        )
    yield race_modularity(20_000)
