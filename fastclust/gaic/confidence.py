"""How firmly each row belongs to its group."""

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.jit import jit
from fastclust._engine.partition import Graph, Nodes

# Longer walks notice a border from farther off, and each step costs a pass over the graph.
STEPS = 3
# What a row loses if its group is not believed at all. More ranks by group, less by row.
DOUBT = 0.2


def confidence(
    graph: Graph, labels: NDArray[np.intp], beliefs: NDArray[np.float64] | float = 1.0
) -> NDArray[np.float64]:
    """Return the chance, per step, that a walk from each row stays in its group, or 0 with no edge.

    It is lowered a little for want of `beliefs` in the row's group.
    """
    staying = _staying(graph, labels.astype(np.uint32), STEPS) ** (1 / STEPS)
    return staying * (1 - DOUBT * (1 - beliefs))


@jit
def _staying(graph: Graph, labels: Nodes, steps: int) -> NDArray[np.float64]:
    starts, targets, weights, strengths = graph
    before, after = np.ones(len(labels)), np.ones(len(labels))
    for _ in range(steps):
        for node in range(len(labels)):
            inside = 0.0
            for edge in range(starts[node], starts[node + 1]):
                other = targets[edge]
                inside += weights[edge] * before[other] * (labels[other] == labels[node])
            after[node] = min(inside / strengths[node], 1.0) if inside else 0.0
        before, after = after, before
    return before
