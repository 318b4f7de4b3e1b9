"""Average linkage on a graph, whose heights are the resolutions at which modularity would merge.

Bonald, Charpentier, Galland and Hollocou, "Hierarchical graph clustering using node pair
sampling" (2018). Pairs are found by following a chain of nearest neighbors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.jit import jit
from fastclust._engine.partition import Graph

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Forest(NamedTuple):
    """The nodes of a graph, and after them each union of two earlier ones."""

    parents: Indices
    """The union that each node went into, or -1."""
    sizes: Floats
    cuts: Floats
    """The weight between the two parts of a union."""
    heights: Floats
    """That weight over the product of their sizes."""


@jit
def average_linkage(graph: Graph, sizes: Floats, apart: NDArray[np.bool_]) -> Forest:
    """Unite the two nodes of greatest height while any are linked, but never two that are `apart`.

    A node's edges are a ring through `following`, so that a union splices two rings.
    """
    count = len(sizes)
    parents, owners = np.full(2 * count, -1), np.arange(2 * count)
    masses, cuts, heights = np.zeros(2 * count), np.zeros(2 * count), np.zeros(2 * count)
    marked, slots = np.full(2 * count, 0), np.full(2 * count, -1)
    # After the edges comes a head for each ring.
    edges = np.intp(graph.starts[count])
    targets, weights, following = (
        np.full(edges, 0),
        np.zeros(edges),
        np.arange(1, edges + count + 1),
    )
    heads, tails = np.arange(edges, edges + 2 * count), np.full(2 * count, 0)
    for node in range(count):
        masses[node], marked[node], last = sizes[node], apart[node], heads[node]
        for edge in range(graph.starts[node], graph.starts[node + 1]):
            targets[edge], weights[edge] = graph.targets[edge], graph.weights[edge]
            following[last], last = edge, np.intp(edge)
        following[last], tails[node] = -1, last

    chain, length, start, made = np.full(count + 1, 0), 0, 0, count
    while start < made:
        if not length:
            if owners[start] != start:
                start += 1
                continue
            chain[0], length = start, 1
        node, before = chain[length - 1], chain[length - 2] if length > 1 else -1

        # Point each edge at the union that now holds its end, and add up those that coincide.
        last = heads[node]
        edge = following[last]
        while edge >= 0:
            other = targets[edge]
            while owners[other] != other:
                owners[other] = owners[owners[other]]
                other = owners[other]
            if slots[other] >= 0:
                weights[slots[other]] += weights[edge]
            elif other != node and not (marked[node] and marked[other]):
                slots[other], targets[edge], following[last], last = edge, other, edge, edge
            edge = following[edge]
        following[last], tails[node] = -1, last

        best, height, cut, edge = -1, 0.0, 0.0, following[heads[node]]
        while edge >= 0:
            other = targets[edge]
            slots[other] = -1
            # The node before wins ties, rounding error included, or the chain could loop.
            found = weights[edge] / (masses[node] * masses[other]) * (1 + 1e-9 * (other == before))
            if found > height:
                best, height, cut = other, found, weights[edge]
            edge = following[edge]

        if best < 0:
            length -= 1
            start += node == start
        elif best != before:
            chain[length], length = best, length + 1
        else:
            parents[node] = parents[best] = owners[node] = owners[best] = made
            masses[made], marked[made] = masses[node] + masses[best], marked[node] | marked[best]
            cuts[made], heights[made] = cut, height
            following[tails[node]] = following[heads[best]]
            heads[made] = heads[node]
            made, length = made + 1, length - 2
    return Forest(parents[:made], masses[:made], cuts[:made], heights[:made])


@jit
def sums(parents: Indices, values: Floats) -> Floats:
    """Return, for each node, the sum of the `values` of the first nodes that lie in it."""
    totals = np.zeros(len(parents))
    for node in range(len(parents)):
        totals[node] += values[node] if node < len(values) else 0.0
        if parents[node] >= 0:
            totals[parents[node]] += totals[node]
    return totals


@jit
def best_nodes(parents: Indices, worths: Floats) -> Indices:
    """Choose the disjoint nodes of greatest total worth. Return the one over each node, or -1.

    This is HDBSCAN's selection (Campello, Moulavi and Sander, 2013), with another worth.
    """
    below, chosen = np.zeros(len(parents)), np.full(len(parents), -1)
    for node in range(len(parents)):
        if worths[node] > below[node]:
            chosen[node] = node
        if parents[node] >= 0:
            below[parents[node]] += max(worths[node], below[node])
    for node in range(len(parents) - 1, -1, -1):
        if parents[node] >= 0 and chosen[parents[node]] >= 0:
            chosen[node] = chosen[parents[node]]
    return chosen


@jit
def best_count(parents: Indices, worths: Floats, count: int) -> Indices:
    """Like `best_nodes`, but choose exactly `count`, which is at most the number of leaves.

    Each node has a run of `totals`: the best worth of 0, 1, 2 ... nodes within it. The roots are
    paired under further nodes, which cannot be chosen.
    """
    nodes = len(parents)
    lefts, rights, roots = np.full(2 * nodes, -1), np.full(2 * nodes, -1), np.full(2 * nodes, 0)
    taken, waiting, made = 0, 0, nodes
    for node in range(nodes):
        if parents[node] < 0:
            roots[waiting], waiting = node, waiting + 1
        else:
            lefts[parents[node]], rights[parents[node]] = node, lefts[parents[node]]
    while waiting - taken > 1:
        lefts[made], rights[made], roots[waiting] = roots[taken], roots[taken + 1], made
        taken, waiting, made = taken + 2, waiting + 1, made + 1
    most, starts = np.full(made, 1), np.full(made + 1, 0)
    for node in range(made):
        if lefts[node] >= 0:
            most[node] = min(most[lefts[node]] + most[rights[node]], count)
        starts[node + 1] = starts[node] + most[node] + 1

    totals, to_left = np.zeros(starts[made]), np.full(starts[made], -1)
    for node in range(made):
        left, right, at = lefts[node], rights[node], starts[node]
        for first in range(most[left] + 1 if left >= 0 else 0):
            for second in range(min(most[right], count - first) + 1):
                total = totals[starts[left] + first] + totals[starts[right] + second]
                if total >= totals[at + first + second]:
                    totals[at + first + second], to_left[at + first + second] = total, first
        if node < nodes and worths[node] >= totals[at + 1]:
            totals[at + 1], to_left[at + 1] = worths[node], -1

    wanted, chosen = np.full(made, 0), np.full(made, -1)
    wanted[made - 1] = count
    for node in range(made - 1, -1, -1):
        first = to_left[starts[node] + wanted[node]]
        if wanted[node] and first < 0:
            chosen[node] = node
        elif wanted[node]:
            wanted[lefts[node]], wanted[rights[node]] = first, wanted[node] - first
        if lefts[node] >= 0:
            chosen[lefts[node]] = chosen[rights[node]] = chosen[node]
    return chosen[:nodes]
