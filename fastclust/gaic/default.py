"""The default method, on distinct rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.evolution import Search
from fastclust._engine.partition import Graph, move_nodes, renumber
from fastclust.gaic import choice
from fastclust.gaic.graph import neighborhoods
from fastclust.gaic.linkage import Indices, best_nodes
from fastclust.gaic.task import Task
from fastclust.gaic.tree import Tree, grow_tree
from fastclust.gaic.valleys import Sample
from fastclust.kernels import knn, merge_clusters

# With k given, an island this much smaller than the median row's is a stray, which takes no group.
STRAY = 0.1


class Answer(NamedTuple):
    """The groups of the distinct rows."""

    labels: Indices
    graph: Graph
    levels: list[Indices]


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
    groups = best = choice.best_groups(tree)
    if count:
        groups = _counted(task, tree, count)
    else:
        firsts = task.distinct.firsts
        groups = choice.join_featureless(
            tree, best, lambda at: Sample(task.table, task.metric, firsts[at], masses[at], grain)
        )
    others = []
    if count or np.bincount(groups, tree.shares[: len(groups)]).max() <= choice.BULK:
        others = [best, *(choice.best_groups(tree, power) for power in choice.LEVEL_POWERS)]
    labels = _settle(near.graph, _numbered(groups)[tree.patches], task.seed)
    levels = {int(each.max()): each for each in map(_numbered, others[::-1])}
    levels.pop(int(labels.max()), None)
    return Answer(labels, near.graph, [each[tree.patches] for each in levels.values()])


def _not_between_heaps(task: Task, indices: Indices, distances: NDArray[Any]) -> NDArray[np.bool_]:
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
    parents, patches = tree.forest.parents, len(tree.graph.strengths)
    sizes = np.sort(tree.shares[parents < 0])
    typical = sizes[np.searchsorted(sizes.cumsum(), 0.5)]
    islands = (parents < 0) & (tree.shares >= STRAY * typical)
    if islands.sum() > count:
        groups = tree.groups(best_nodes(parents, islands.astype(float)))
    else:
        groups = choice.counted_groups(tree, count)

    members = np.empty(patches, np.intp)  # A row of each patch.
    members[tree.patches] = task.distinct.firsts
    if (strays := groups >= len(parents)).any():
        known, asked = task.rows(members[~strays]), task.rows(members[strays], members[~strays])
        nearest = knn(known, 1, metric=task.metric, queries=asked, n_jobs=task.threads).indices
        groups[strays] = groups[~strays][nearest[:, 0]]
    if islands.sum() <= count:
        return groups
    labels = groups[tree.patches][task.distinct.places]
    return merge_clusters(task.table, labels, count, metric=task.metric, n_jobs=task.threads)[
        members
    ]


def _settle(graph: Graph, labels: Indices, seed: int) -> Indices:
    """Move each row to the group that holds most of its weight, unless that empties a group."""
    moved, search = labels.astype(np.uint32), Search(graph, 0.0)
    search.run(move_nodes, graph, moved, 0.0, seed, search.stop)
    return moved.astype(np.intp) if renumber(moved) == labels.max() + 1 else labels


def _numbered(groups: Indices) -> Indices:
    return np.unique(groups, return_inverse=True)[1]
