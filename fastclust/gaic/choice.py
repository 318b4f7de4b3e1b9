"""Choose groups from the tree: those that are together worth most."""

from collections.abc import Callable

import numpy as np

from fastclust.gaic.linkage import Indices, best_count, best_nodes
from fastclust.gaic.tree import Tree
from fastclust.gaic.valleys import Sample

# A group's worth grows as this power of its size. At 1, parts never beat an equally believable
# whole; lower powers favor finer groups.
POWER = 0.75
LEVEL_POWERS = (1.3, 1.0, 0.5, 0.3)
# A group that is believed less is a crumb, and joins a neighbor.
LEAST_BELIEF = 0.02
# A group that holds more of the rows is only the table without its strays. It is kept whole on the
# evidence of valleys. Lower puts more large curved groups to that test, which they may fail.
BULK = 0.85
# No part of a featureless cloud is believed more than the first, plus the second over the
# dimension. A lower bar finds fainter groups, and now and then halves a cloud of few rows.
CHANCE = (0.55, 0.4)
EK, BASE = 0.5, 1.0


def best_groups(tree: Tree, power: float = POWER) -> Indices:
    """Return the group of each patch. A lower `power` gives finer groups."""
    worths = tree.shares**power * (tree.beliefs - LEAST_BELIEF) * (tree.shares <= BULK)
    return tree.groups(best_nodes(tree.forest.parents, worths))


def counted_groups(tree: Tree, count: int) -> Indices:
    """Return the group of each patch, with `count` chosen groups and any islands left over."""
    worths = tree.shares**EK * (BASE + tree.beliefs)
    return tree.groups(best_count(tree.forest.parents, worths, count))


def join_featureless(tree: Tree, groups: Indices, sample: Callable[[Indices], Sample]) -> Indices:
    """Join the groups of each island that is one cloud, but for a few rows that stand out of it.

    Some parts of any cloud outlive others, so worth alone would cut it up. `sample` takes rows.
    """
    parents, by_chance = tree.forest.parents, CHANCE[0] + CHANCE[1] / tree.dimension
    islands = best_nodes(parents, (parents < 0).astype(float))
    nodes = np.unique(groups[groups < len(parents)])
    shares, joined = np.bincount(groups, tree.shares[: len(groups)]), groups.copy()
    for island in np.flatnonzero(np.bincount(islands[nodes]) > 1):
        parts = nodes[islands[nodes] == island]
        parts = parts[np.argsort(-shares[parts], kind="stable")]
        bulk = BULK * tree.shares[island]
        plain = (tree.beliefs[parts] <= by_chance) | (shares[parts] > bulk)
        if shares[parts] @ plain < bulk:
            continue
        rows = np.flatnonzero((islands[: len(groups)] == island)[tree.patches])
        points = sample(rows)
        labels = groups[tree.patches[rows[points.places]]]
        for at in np.flatnonzero(plain & (shares[parts] <= bulk)):
            plain[at] = not points.has_valley(labels == parts[at])
            if shares[parts] @ plain < bulk:
                break
        else:
            if not points.has_voids(np.isin(labels, parts[plain])):
                joined[np.isin(groups, parts[plain])] = island
    return joined
