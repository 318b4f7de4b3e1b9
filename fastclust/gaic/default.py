"""The default method, on distinct rows."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.evolution import Search
from fastclust._engine.partition import Graph, Nodes, move_nodes, renumber
from fastclust.gaic import choice
from fastclust.gaic.clouds import join_featureless
from fastclust.gaic.confidence import confidence
from fastclust.gaic.graph import neighborhoods
from fastclust.gaic.linkage import Indices, best_nodes
from fastclust.gaic.task import Answer, Task
from fastclust.gaic.tree import Tree, grow_tree
from fastclust.gaic.valleys import Points
from fastclust.kernels import complete_linkage, knn, merge_clusters

# With k given, an island this much smaller than the median row's is a stray, which takes no group.
STRAY = 0.1
# A level is offered where the next merge by distance spans this many times the last. Less offers
# chance gatherings too. It is sought among at most so many groups, as that takes quadratic time.
KIN, MOST_KIN = 2.5, 5000


def solve(task: Task, count: int | None) -> Answer:
    """Group the distinct rows, into `count` groups if that is given."""
    indices, distances = task.neighbors()
    counts = task.distinct.counts
    masses = counts / np.gcd.reduce(counts)  # Repeating a whole table adds no evidence.
    allowed = task.in_band(indices) & _not_between_heaps(task, indices, distances)
    near = neighborhoods(indices, distances, masses, allowed)
    grain = float(distances[:, 0] @ (masses - 1) / masses.sum())
    del indices, distances, allowed

    tree = grow_tree(near, count or 1, task.seed, task.threads)
    sample = partial(Points, task, masses, grain)
    groups = join_featureless(tree, choice.best_groups(tree), sample)
    answers = [groups]
    if np.bincount(groups, tree.shares[: len(groups)]).max() <= choice.BULK:
        answers += [*choice.other_answers(tree, groups), *_families(task, tree, groups)]
    nodes = np.unique(groups)
    are_islands = (tree.forest.parents.take(nodes, mode="clip") < 0).all()
    if count and not (are_islands and len(nodes) == count):
        groups = _counted(task, tree, count)
    labels = _settle(near.graph, _numbered(groups)[tree.patches], task.seed)
    levels = {each.max(): each for each in map(_numbered, reversed(answers))}
    levels.pop(labels.max(), None)
    beliefs = tree.belief_in(groups)[tree.patches] if labels.any() else 1.0
    sure = confidence(near.graph, labels, beliefs)
    return Answer(labels, sure, near.graph, [each[tree.patches] for each in levels.values()])


def _members(task: Task, labels: NDArray[Any]) -> Indices:
    """Return a row of the table for each of the `labels` of the distinct rows."""
    members = np.empty(labels.max() + 1, np.intp)
    members[labels] = task.distinct.firsts
    return members


def _families(task: Task, tree: Tree, groups: Indices) -> list[Indices]:
    """Return the coarser answers in which near groups merge, which the graph is too local for."""
    groups = _numbered(groups)
    if not 2 < groups.max() + 1 <= MOST_KIN:
        return []
    rows = task.rows(_members(task, groups[tree.patches]))
    heights = complete_linkage(rows, metric=task.metric, n_jobs=1)[:, 2]
    (leaps,) = np.nonzero(heights[1:] / KIN > heights[:-1])
    # An early leap says only that a few groups are unusually close.
    counts = [count for count in len(heights) - leaps if 2 * count <= len(rows)]
    every = np.arange(len(rows))
    return [merge_clusters(rows, every, int(count), metric=task.metric)[groups] for count in counts]


def _not_between_heaps(task: Task, indices: Nodes, distances: NDArray[Any]) -> NDArray[np.bool_]:
    """In a table of a few much repeated rows, mark the edges that do not part two groups.

    Those are all edges among answers on a scale, where rows differ by one step in one column.
    """
    firsts, _, counts = task.distinct
    if len(counts) ** 2 > counts.sum():
        return np.ones(1, bool)
    rows = task.table[firsts]
    is_step = (rows != rows[indices[:, 0]]).sum(axis=1) == 1
    is_linked = is_step & (distances[:, 0] < 1.01 * distances.min()) | (counts < len(counts))
    return is_linked[:, np.newaxis] & is_linked[indices]


def _counted(task: Task, tree: Tree, count: int) -> Indices:
    """Return exactly `count` groups of patches. What the graph does not link, distance does."""
    parents = tree.forest.parents
    sizes = np.sort(tree.shares[parents < 0])
    typical = sizes[np.searchsorted(sizes.cumsum(), 0.5)]
    islands = (parents < 0) & (tree.shares >= STRAY * typical)
    if islands.sum() > count:
        groups = tree.groups(best_nodes(parents, islands.astype(float)))
    else:
        groups = choice.counted_groups(tree, count)

    members = _members(task, tree.patches)
    if (strays := groups >= len(parents)).any():
        known, asked = task.rows(members[~strays]), task.rows(members[strays], members[~strays])
        nearest = knn(known, 1, metric=task.metric, queries=asked, n_jobs=task.threads).indices
        groups[strays] = groups[~strays][nearest[:, 0]]
    if islands.sum() <= count:
        return groups
    labels = groups[tree.patches][task.distinct.places]
    merged = merge_clusters(task.table, labels, count, metric=task.metric, n_jobs=task.threads)
    return len(parents) + merged[members]


def _settle(graph: Graph, labels: Indices, seed: int) -> Indices:
    """Move each row to the group that holds most of its weight, unless that empties a group."""
    moved, search = labels.astype(np.uint32), Search(graph, 0.0)
    search.run(move_nodes, graph, moved, 0.0, seed, search.stop)
    return moved.astype(np.intp) if renumber(moved) == labels.max() + 1 else labels


def _numbered(groups: Indices) -> Indices:
    return np.unique(groups, return_inverse=True)[1]
