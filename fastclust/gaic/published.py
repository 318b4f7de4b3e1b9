"""The paper's four steps: neighbors, the band, the genetic search, and the merge.

Amelio, "A bottom-up strategy for clustering complex datasets with application to language and
script discrimination".
"""

import math

import numpy as np

from fastclust._engine.evolution import Search
from fastclust._engine.graph import graph_from_neighbors
from fastclust._engine.partition import Graph
from fastclust._engine.search_checks import checked_graph
from fastclust.gaic.confidence import confidence
from fastclust.gaic.distinct import Indices
from fastclust.gaic.task import Answer, Task
from fastclust.kernels import merge_clusters

LOWEST, HIGHEST = 0.02, 1e9  # The resolutions tried.
BISECTIONS = 3  # More leave fewer groups for the merge, at the cost of a search each.


def solve(task: Task, count: int | None, resolution: float) -> Answer:
    """Group the distinct rows at `resolution`, and merge to `count` groups if that is given."""
    order = None if task.bandwidth is None else task.places.argsort()
    indices, distances = task.neighbors()
    graph = checked_graph(
        graph_from_neighbors(
            indices.astype(np.intp), distances, bandwidth=task.bandwidth, order=order
        )
    )
    del indices, distances
    labels = _enough_groups(task, graph, count or 1, resolution)
    if count:
        firsts, places, _ = task.distinct
        labels = merge_clusters(
            task.table, labels[places], count, metric=task.metric, n_jobs=task.threads
        )[firsts]
    return Answer(labels, confidence(graph, labels), graph, [])


def _enough_groups(task: Task, graph: Graph, count: int, resolution: float) -> Indices:
    """Search at `resolution`. If that gives under `count` groups, raise it no more than need be."""
    enough, low, high, bisections = np.arange(len(graph.strengths)), 0.0, math.inf, 0
    while bisections <= BISECTIONS and resolution <= HIGHEST:
        search = Search(graph, resolution)
        labels = search.run(search.evolve, task.seed, task.threads).astype(np.intp)
        if labels.max() + 1 < count:
            low = max(resolution, LOWEST)
        elif not low or labels.max() + 1 == count:
            return labels
        else:
            high, enough = resolution, min(labels, enough, key=np.max)
        bisections += high < math.inf
        resolution = math.sqrt(low * high) if high < math.inf else 2 * low
    return enough
