"""The loops under the genetic operators: move nodes, gather them into pieces, contract the pieces.

Nodes and labels are unsigned, which spares every look-up Numba's test for a negative index, and a
label is always below the number of nodes. `scale` is the resolution over the graph's total weight:
a node of strength s gains ``weight to the group - scale * s * strength of the group`` by joining.
The loops that can run long end early, with an answer of no use, once ``stop[0]`` is set.

The moves, the refinement and the contraction follow Traag, Waltman and van Eck, "From Louvain to
Leiden" (2019); the crossover on overlaid partitions follows Biedermann, Henzinger, Schulz and
Schuster, "Memetic graph clustering" (2018).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.jit import jit, jit_with
from fastclust._engine.vectors import prefetch

Nodes = NDArray[np.uint32]
Weights = NDArray[np.float64]
Flag = NDArray[np.uint32]
Room = tuple[Nodes, Weights]

LEAST_GAIN = 1e-10  # Of a node's strength. A smaller gain is rounding error, and could cycle.
LONGEST_RUN = 64  # Consecutive nodes that a shuffle keeps together, for the sake of the caches.
FEWEST_RUNS = 1024
LOOK_AHEAD = 6  # Rows fetched before their turn,
USUAL_DEGREE = 32  # and how many edges of each.

inner = jit_with(no_cpython_wrapper=True)


class Graph(NamedTuple):
    """A symmetric graph in compressed rows, with the total weight at each node."""

    starts: Nodes
    targets: Nodes
    weights: Weights
    strengths: Weights


@inner
def _nodes(count: int) -> Nodes:
    # Numba compiles each spelling of an allocation anew, so all go through these two.
    values = np.empty(count, np.uint32)
    for index in range(count):
        values[index] = 0
    return values


@inner
def _weights(count: int) -> Weights:
    values = np.empty(count, np.float64)
    for index in range(count):
        values[index] = 0.0
    return values


@jit
def survey(graph: Graph) -> int:
    """Fill in the strengths. Return a node with a bad edge or a row unlike its column, or -1.

    Rows and columns are compared by their products with one irregular vector, in a single pass.
    """
    starts, targets, weights, strengths = graph
    count = len(strengths)
    imbalance = _weights(count)
    for node in range(count):
        strength = product = 0.0
        probe = (node * node * 40503 + node * 25033 & 0xFFFF) + 1
        for edge in range(starts[node], starts[node + 1]):
            other, weight = targets[edge], weights[edge]
            if other >= count or not 0.0 <= weight < np.inf:
                return node
            strength += weight
            product += weight * ((other * other * 40503 + other * 25033 & 0xFFFF) + 1)
            imbalance[other] -= weight * probe
        imbalance[node] += product
        strengths[node] = strength
    for node in range(count):
        if abs(imbalance[node]) > 1e-2 * strengths[node]:
            return node
    return -1


@jit
def inner_strengths(graph: Graph, labels: Nodes) -> Weights:
    """Return the weight from each node to its own group."""
    starts, targets, weights, _ = graph
    sums = _weights(len(labels))
    for node in range(len(labels)):
        own, inside = labels[node], 0.0
        for edge in range(starts[node], starts[node + 1]):
            inside += weights[edge] * (labels[targets[edge]] == own)
        sums[node] = inside
    return sums


@jit
def fitness(graph: Graph, labels: Nodes, scale: float) -> float:
    """Return the modularity, times the graph's total weight."""
    inside, totals = inner_strengths(graph, labels), _weights(len(labels))
    score = 0.0
    for node in range(len(labels)):
        score += inside[node]
        totals[labels[node]] += graph.strengths[node]
    for group in range(len(labels)):
        score -= scale * totals[group] * totals[group]
    return score


@jit
def renumber(labels: Nodes) -> int:
    """Number the groups from 0 in order of appearance, in place, and return how many there are."""
    numbers = _nodes(len(labels))
    count = 0
    for node in range(len(labels)):
        if numbers[labels[node]] == 0:
            count += 1
            numbers[labels[node]] = count
        labels[node] = numbers[labels[node]] - 1
    return count


@inner
def _shuffled(count: int, seed: int) -> Nodes:
    """Return the nodes in a random order; those of a large graph in short runs."""
    run = count // FEWEST_RUNS + 1 if count < FEWEST_RUNS * LONGEST_RUN else LONGEST_RUN
    order = _nodes(count)
    for node in range(count):
        order[node] = node
    for last in range(count // run - 1, 0, -1):
        seed = seed * 6364136223846793005 + 1442695040888963407  # Knuth's generator.
        other = (seed >> 33 & 0x7FFFFFFF) * (last + 1) >> 31
        for step in range(run):
            here, there = last * run + step, other * run + step
            order[here], order[there] = order[there], order[here]
    return order


@jit
def move_nodes(graph: Graph, labels: Nodes, scale: float, seed: int, stop: Flag) -> None:
    """Move nodes to the group where they gain most, in place, until no move is waiting.

    A move puts only the neighbors outside the new group back in the queue. The loops over edges
    append without a branch, since whether a group is new to a node cannot be predicted.
    """
    starts, targets, weights, strengths = graph
    count = len(labels)
    totals, pull = _weights(count), _weights(count)
    sizes, vacant, resting, near = _nodes(count), _nodes(count), _nodes(count), _nodes(count + 1)
    seen = _nodes(count)
    for node in range(count):
        totals[labels[node]] += strengths[node]
        sizes[labels[node]] += 1
    vacancies = 0
    for group in range(count):
        vacant[vacancies] = group
        vacancies += sizes[group] == 0

    queue = _shuffled(count, seed)
    head, waiting = 0, count
    while waiting and not stop[0]:
        node = queue[head]
        head = head + 1 if head + 1 < count else 0
        waiting -= 1
        resting[node] = 1
        own, strength = labels[node], strengths[node]
        found = 0
        for edge in range(starts[node], starts[node + 1]):
            group = labels[targets[edge]]
            near[np.uint32(found)] = group
            found += 1 - seen[group]
            seen[group] = 1
            pull[group] += weights[edge] * (targets[edge] != node)

        totals[own] -= strength
        best, most = own, pull[own] - scale * strength * totals[own] + LEAST_GAIN * strength
        if most < 0 and sizes[own] > 1:
            best, most = vacant[vacancies - 1], 0.0
        for index in range(found):
            group = near[index]
            gain = pull[group] - scale * strength * totals[group]
            pull[group], seen[group] = 0.0, 0
            if gain > most:
                best, most = group, gain
        totals[best] += strength
        if best == own:
            continue

        labels[node] = best
        vacancies -= sizes[best] == 0
        sizes[best] += 1
        sizes[own] -= 1
        vacant[vacancies] = own
        vacancies += sizes[own] == 0
        for edge in range(starts[node], starts[node + 1]):
            other = targets[edge]
            tail = head + waiting if head + waiting < count else head + waiting - count
            wakes = resting[other] & (labels[other] != best)
            if waiting < count:
                queue[np.uint32(tail)] = other
            resting[other] -= wakes
            waiting += wakes


@inner
def _gather(graph: Graph, labels: Nodes, scale: float, seed: int) -> Nodes:
    """Cut each group into small connected pieces: a node still alone joins the best one near it."""
    starts, targets, weights, strengths = graph
    count = len(labels)
    pieces, joined = _nodes(count), _nodes(count)
    tally = _weights(2 * count)  # Each piece's pull, then its strength: one cache line for both.
    for node in range(count):
        pieces[node], tally[2 * node + 1] = node, strengths[node]
    order = _shuffled(count, seed)
    for index in range(count):
        node = order[index]
        if joined[node]:
            continue
        for edge in range(starts[node], starts[node + 1]):
            other = targets[edge]
            eligible = (labels[other] == labels[node]) & (other != node)
            tally[np.uint64(2 * pieces[other])] += weights[edge] * eligible
        best, most = node, 0.0
        for edge in range(starts[node], starts[node + 1]):
            piece = pieces[targets[edge]]
            place = np.uint64(2 * piece)
            gain = tally[place] - scale * strengths[node] * tally[place + np.uint64(1)]
            tally[place] = 0.0
            if gain > most:
                best, most = piece, gain
        if best != node:
            pieces[node], joined[best] = best, 1
            tally[2 * best + 1] += strengths[node]
    return pieces


def make_room(edges: int) -> Room:
    """Allocate for `edges` edges. NumPy, unlike Numba, asks for huge pages, which fault less."""
    return np.empty(edges, np.uint32), np.empty(edges, np.float64)


def contract(graph: Graph, pieces: Nodes, count: int) -> Graph:
    """Return the graph whose nodes are the `count` pieces. Weight within a piece becomes a loop."""
    return _contract(graph, pieces, count, make_room(min(count**2, len(graph.targets)) + 1))


@jit
def _contract(graph: Graph, pieces: Nodes, count: int, room: Room) -> Graph:
    """Contract into `room`, which must hold one edge more than the answer has.

    The members of a piece lie all over the graph, so their rows are fetched some turns ahead.
    """
    starts, targets, weights, strengths = graph
    ends, new_strengths = _nodes(count + 1), _weights(count)
    for node in range(len(pieces)):
        ends[pieces[node] + 1] += 1
        new_strengths[pieces[node]] += strengths[node]
    for piece in range(count):
        ends[piece + 1] += ends[piece]
    firsts, lasts = _nodes(len(pieces) + LOOK_AHEAD), _nodes(len(pieces))  # Rows, piece by piece.
    for node in range(len(pieces)):
        place = ends[pieces[node]]
        firsts[place], lasts[place], ends[pieces[node]] = starts[node], starts[node + 1], place + 1

    new_starts, (new_targets, new_weights) = _nodes(count + 1), room
    pull, seen = _weights(count), _nodes(count)
    filled = 0
    for piece in range(count):
        for member in range(ends[piece - 1] if piece else 0, ends[piece]):
            ahead = firsts[member + LOOK_AHEAD]
            for step in range(0, USUAL_DEGREE, 8):
                prefetch(targets, targets, ahead + step)
                prefetch(weights, weights, ahead + step)
            for edge in range(firsts[member], lasts[member]):
                other = pieces[targets[edge]]
                new_targets[np.uint32(filled)] = other
                filled += 1 - seen[other]
                seen[other] = 1
                pull[other] += weights[edge]
        new_starts[piece + 1] = filled
        for edge in range(new_starts[piece], new_starts[piece + 1]):
            other = new_targets[edge]
            new_weights[edge], pull[other], seen[other] = pull[other], 0.0, 0
    return Graph(new_starts, new_targets, new_weights, new_strengths)


@jit
def overlay(first: Nodes, second: Nodes) -> Nodes:
    """Label each node with the last node that shares its group in both partitions."""
    count = len(first)
    last, following = _nodes(count), _nodes(count)
    for node in range(count):
        following[node], last[first[node]] = last[first[node]], node + 1
    pieces, leaders = _nodes(count), _nodes(count)
    for group in range(count):
        member = last[group]
        while member:
            node = member - 1
            leader = leaders[second[node]]
            if leader == 0 or first[leader - 1] != group:
                leaders[second[node]] = member
            pieces[node] = leaders[second[node]] - 1
            member = following[node]
    return pieces


def regroup(
    graph: Graph, labels: Nodes, scale: float, coarsenings: int, seed: int, stop: Flag
) -> None:
    """Move nodes, then random pieces of the groups, then pieces of pieces, and so on, in place.

    To start from nothing, put all nodes in one group and ask for some `coarsenings`. Those gather
    pieces without moving any, which is several times quicker than moves among single nodes.
    """
    edges = len(graph.targets) + 1
    _regroup(graph, labels, scale, coarsenings, seed, stop, make_room(edges), make_room(edges))


@jit
def _regroup(
    graph: Graph,
    labels: Nodes,
    scale: float,
    coarsenings: int,
    seed: int,
    stop: Flag,
    room: Room,
    spare: Room,
) -> None:
    places, groups = _nodes(len(labels)), _nodes(len(labels))
    for node in range(len(labels)):
        places[node], groups[node] = node, labels[node]
    while not stop[0]:
        seed += 2
        if coarsenings <= 0:
            move_nodes(graph, groups, scale, seed, stop)
            if renumber(groups) == len(groups):
                break
        pieces = _gather(graph, groups, scale, seed + 1)
        count = renumber(pieces)
        if count == len(pieces) and coarsenings <= 0:
            break
        coarsenings -= 1
        graph = _contract(graph, pieces, count, room)
        room, spare = spare, room
        coarse = _nodes(count)
        for node in range(len(pieces)):
            coarse[pieces[node]] = pieces[node] if coarsenings == 0 else groups[node]
        groups = coarse
        for node in range(len(labels)):
            places[node] = pieces[places[node]]
    for node in range(len(labels)):
        labels[node] = groups[places[node]]
