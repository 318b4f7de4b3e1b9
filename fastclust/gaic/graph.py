"""The default graph: neighbors weighted by rank, which means the same in any unit or dimension."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.jit import jit
from fastclust._engine.metrics import spread
from fastclust._engine.partition import Graph, Nodes, make_room
from fastclust._engine.vectors import prefetch

Floats = NDArray[np.float64]

# The share of its weight that an edge keeps if only one end lists the other. Less parts thin
# curves better; more holds sparse rows, and those of many columns, to their groups.
ONE_WAY = 0.2
# A row with only a few others in reach is a stray, linked to no others. The reach of a row is this
# many times the distance to its neighbors, and more in few dimensions. Less sets apart more of a
# cloud's fringe.
REACH = 3.0
FEW = 4
# After a few neighbors, a list ends at a gap that an even cloud has with a chance of e to minus
# this power. Less parts small groups from large ones sooner, and breaks up thin curves.
RARE_GAP = 12.0
# All lists end at their widest gap, if in the median row that multiplies the volume by e to the
# power of the first, plus the second over the root of the rows surveyed. An even cloud gives up to
# 1.3, and more if it is small. Less finds looser tiny groups, and parts bursts of like rows.
USUAL_GAP, GAP_NOISE = 1.1, 12.0
SURVEYED_ROWS = 512


class Neighborhoods(NamedTuple):
    """A graph of rows, with what it forgets of their distances."""

    graph: Graph
    masses: Floats
    """How many rows each node stands for."""
    radii: Floats
    """The mean distance from each node to its neighbors."""
    dimension: float
    """The number of directions in which rows vary locally, at least 1."""


def neighborhoods(
    indices: Nodes, distances: Floats, masses: Floats, allowed: NDArray[np.bool_]
) -> Neighborhoods:
    """Link each row to its `allowed` neighbors, which are listed nearest first."""
    dimension, span = _survey(distances[spread(len(distances), SURVEYED_ROWS)])
    if span:
        # Most rows have a few companions and then nothing, so the groups are smaller than h.
        distances = np.maximum(distances, span)
        ends = np.diff(np.log(distances), axis=1).argmax(axis=1)
        near = np.arange(distances.shape[1]) <= ends[:, np.newaxis]
        radii, allowed = distances.mean(axis=1, where=near), allowed & near
    else:
        radii = distances @ np.full(distances.shape[1], 1 / distances.shape[1])
    reaches = radii * REACH ** (1 + 1 / dimension)
    least_ratios = np.exp(-RARE_GAP / dimension / np.arange(distances.shape[1]).clip(1))
    weights = _directed(indices, distances, allowed, reaches, least_ratios)
    return Neighborhoods(_undirected(indices, weights, np.sqrt(masses)), masses, radii, dimension)


def _survey(distances: Floats) -> tuple[float, float]:
    """Return the dimension, and the span of the groups if they are tiny, or else 0.

    In an even cloud of D dimensions, j log(dⱼ₊₁ / dⱼ) has the mean 1 / D (Levina and Bickel,
    "Maximum likelihood estimation of intrinsic dimension", 2004). Among tiny groups, each row's
    widest gap is the end of its own, and is left out.
    """
    distances = distances[distances[:, 0] > 0]
    if distances.shape[1] < 3 or not len(distances):
        return 2.0, 0.0
    gaps = np.diff(np.log(distances), axis=1)
    ends, middle = gaps.argmax(axis=1), len(gaps) // 2
    widths, total = gaps.max(axis=1), (gaps @ np.arange(1.0, distances.shape[1])).mean()
    others = (total - (widths * (ends + 1)).mean()) / (gaps.shape[1] - 1)
    is_lattice = 2 * np.count_nonzero(gaps) < gaps.size
    least = (USUAL_GAP + GAP_NOISE / len(gaps) ** 0.5) * others
    if np.sort(widths)[middle] > least and not is_lattice:
        return 1 / min(max(others, 1e-3), 1), np.sort(distances[np.arange(len(ends)), ends])[middle]
    return 1 / min(max(total / gaps.shape[1], 1e-3), 1), 0.0


@jit
def _directed(
    indices: Nodes,
    distances: Floats,
    allowed: NDArray[np.bool_],
    reaches: Floats,
    least_ratios: Floats,
) -> NDArray[np.float32]:
    """Weigh the nearest neighbor 1/2, the next 1/3, and so on. Equal distances share a weight."""
    count, size = indices.shape
    weights = np.zeros((count, size), np.float32)
    for row in range(count):
        in_reach = 0
        for at in range(size):
            in_reach += distances[row, at] <= reaches[indices[row, at]]
            if in_reach == FEW:
                break
        rank = 0
        for at in range(size):
            distance = distances[row, at]
            if distances[row, rank] < distance * least_ratios[at] and at >= FEW:
                break
            rank = at if distance > distances[row, rank] else rank
            if allowed[row, at] and (in_reach == FEW or distance <= reaches[indices[row, at]]):
                weights[row, at] = 1 / (rank + 2)
    return weights


def _undirected(indices: Nodes, weights: NDArray[np.float32], factors: Floats) -> Graph:
    """Give each pair one weight, mostly the lesser of its two, times the `factors` of its ends."""
    degrees = np.zeros(len(indices), np.uint32)
    returned = np.empty_like(weights)
    _find_returns(indices, weights, returned, degrees)
    starts = np.zeros(len(indices) + 1, np.uint32)
    np.cumsum(degrees, out=starts[1:])
    graph = Graph(starts, *make_room(int(starts[-1])), np.empty(len(indices)))
    _fill(indices, weights, returned, factors, starts[:-1].copy(), graph)
    return graph


@jit
def _find_returns(
    indices: Nodes, weights: NDArray[np.float32], returned: NDArray[np.float32], degrees: Nodes
) -> None:
    """Look up the weight that each neighbor gives back, and count the edges of each row."""
    count, size = indices.shape
    listed = indices.reshape(count * size)
    for row in range(count):
        for at in range(size):
            ahead = indices[min(row + 1, count - 1), at] * size
            prefetch(listed, listed, ahead)
            prefetch(listed, listed, ahead + size - 1)
            other, found = indices[row, at], 0
            for place in range(size):
                found += (place + 1) * (indices[other, place] == row)
            returned[row, at] = weights[other, found - 1] if found else 0
        for at in range(size):
            degrees[row] += weights[row, at] > 0
            degrees[indices[row, at]] += (weights[row, at] > 0) & (returned[row, at] == 0)


@jit
def _fill(
    indices: Nodes,
    weights: NDArray[np.float32],
    returned: NDArray[np.float32],
    factors: Floats,
    ends: Nodes,
    graph: Graph,
) -> None:
    starts, targets, values, strengths = graph
    count, size = indices.shape
    for row in range(count):
        for at in range(size):
            prefetch(ends, ends, indices[min(row + 2, count - 1), at])
            ahead = ends[indices[min(row + 1, count - 1), at]]
            prefetch(targets, targets, ahead)
            prefetch(values, values, ahead)
            other, forth, back = indices[row, at], weights[row, at], returned[row, at]
            if forth == 0:
                continue
            weight = ONE_WAY * (forth + back) + (1 - ONE_WAY) * 2 * min(forth, back)
            targets[ends[row]], values[ends[row]] = other, weight
            ends[row] += 1
            if back == 0:
                targets[ends[other]], values[ends[other]] = row, weight
                ends[other] += 1
    for row in range(count):
        strength = 0.0
        for edge in range(starts[row], starts[row + 1]):
            values[edge] *= factors[row] * factors[targets[edge]]
            strength += values[edge]
        strengths[row] = strength
