"""Hold the choice against the rows themselves: one cloud is one group, and two are two.

Some parts of any cloud outlive others, so worth alone would cut it up. And two clouds that overlap
can be outlived by their union.
"""

from collections.abc import Callable

import numpy as np

from fastclust.gaic.choice import BULK, POWER
from fastclust.gaic.linkage import Floats, Indices, best_nodes, sums
from fastclust.gaic.tree import Tree
from fastclust.gaic.valleys import Mask, Sample

# No part of a featureless cloud is believed more than the first, plus the second over the
# dimension and the third over the rows. A lower bar finds fainter groups, and halves more clouds.
CHANCE = (0.5, 0.5, 3.0)
LARGE_PARTS = 3  # The most believable ones are searched for a valley too. More add little.
# Parts are searched for valleys if they have this share of their union's worth. Less finds more
# overlapping clouds, and more kinds within a kind.
CLOSE_CALL = 0.65


def without_unions(tree: Tree, worths: Floats, sample: Callable[[Indices], Sample]) -> Floats:
    """Take away the worth of each chosen group whose best parts lie behind valleys.

    A curved group shows valleys too, but it has voids, and is left.
    """
    parents, patches = tree.forest.parents, len(tree.graph.strengths)
    every, worths = np.arange(len(parents)), worths.copy()
    chosen = best_nodes(parents, worths)
    waiting = (chosen == every).astype(float)
    while waiting.any():
        unions = best_nodes(parents, waiting)
        inner = best_nodes(parents, worths * (unions >= 0) * (unions != every))
        parts, waiting = np.flatnonzero(inner == every), np.zeros(len(parents))
        totals = np.bincount(unions[parts], worths[parts], len(parents))
        for union in np.flatnonzero(totals > CLOSE_CALL * worths):
            own = parts[unions[parts] == union]
            rows = np.flatnonzero((unions[:patches] == union)[tree.patches])
            points = sample(rows)
            labels = inner[tree.patches[rows[points.places]]]
            distinct = [part for part in own if points.has_valley(labels == part)]
            if tree.shares[distinct].sum() < tree.shares[union] / 2 or points.has_voids(
                labels >= 0
            ):
                continue
            worths[sums(parents, (every == union).astype(float)) > 0] = 0  # And all above it.
            waiting[own] = 1
    return worths


def join_featureless(tree: Tree, groups: Indices, sample: Callable[[Indices], Sample]) -> Indices:
    """Join the groups of each island that is one cloud. `sample` takes the island's rows.

    A group stands out by its belief or by a valley. If such groups hold few of an island's rows,
    they stay and the rest is joined; if they hold more, the island has structure and is left.
    """
    parents = tree.forest.parents
    by_chance = np.dot(CHANCE, [1, 1 / tree.dimension, 1 / len(tree.patches)])
    islands = best_nodes(parents, (parents < 0).astype(float))
    nodes = np.unique(groups[groups < len(parents)])
    shares, joined = np.bincount(groups, tree.shares[: len(groups)]), groups.copy()
    for island in np.flatnonzero(np.bincount(islands[nodes]) > 1):
        parts = nodes[islands[nodes] == island]
        parts = parts[np.argsort(-shares[parts], kind="stable")]
        bulk = BULK * tree.shares[island]
        plain = (tree.beliefs[parts] <= by_chance) | (shares[parts] > bulk)
        worths = (tree.shares[parts] / tree.shares[island]) ** POWER * tree.beliefs[parts]
        two_halves = 2 * 0.5**POWER * by_chance
        if shares[parts] @ plain < bulk or worths @ plain > two_halves:
            continue
        rows = np.flatnonzero((islands[: len(groups)] == island)[tree.patches])
        points = sample(rows)
        patches = tree.patches[rows[points.places]]
        for at in np.flatnonzero(plain & (shares[parts] <= bulk)):
            plain[at] = not points.has_valley(groups[patches] == parts[at])
            if shares[parts] @ plain < bulk:
                break
        else:
            is_cloud = np.isin(groups, parts[plain])
            large = _large_parts(tree, islands == island, tree.shares[island])
            if not points.has_voids(is_cloud[patches]) and not any(
                points.has_valley(part[patches]) for part in large
            ):
                joined[is_cloud] = island
    return joined


def _large_parts(tree: Tree, within: Mask, share: float) -> list[Mask]:
    """Mark the patches of each of the most believable large nodes `within` an island."""
    nodes = np.flatnonzero(within & (abs(tree.shares / share - 0.5) < BULK - 0.5))
    every = np.arange(len(within))
    return [
        best_nodes(tree.forest.parents, (every == node).astype(float)) >= 0
        for node in nodes[np.argsort(-tree.beliefs[nodes], kind="stable")[:LARGE_PARTS]]
    ]
