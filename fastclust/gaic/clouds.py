"""Keep a featureless cloud whole. Some parts of any cloud outlive others, so worth would cut it."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from fastclust._engine.metrics import stable_order
from fastclust.gaic.choice import BULK, POWER
from fastclust.gaic.linkage import Indices, best_nodes
from fastclust.gaic.tree import Tree
from fastclust.gaic.valleys import Mask, Points

# No part of a featureless cloud is believed more than the first, plus the second over the
# dimension and the third over the rows. A lower bar finds fainter groups, and halves more clouds.
CHANCE = (0.5, 0.5, 3.0)
LARGE_PARTS = 3  # The most believable ones are searched for a valley too. More add little.


def join_featureless(tree: Tree, groups: Indices, sample: Callable[[Indices], Points]) -> Indices:
    """Join the groups of each island that is one cloud. `sample` takes the island's rows.

    A group stands out by its belief or by a valley. If such groups hold few of an island's rows,
    they stay and the rest is joined; if they hold more, the island has structure and is left.
    """
    parents = tree.forest.parents
    by_chance = np.dot(CHANCE, [1, 1 / tree.dimension, 1 / len(tree.patches)])
    two_halves = 2 * 0.5**POWER * by_chance
    islands = best_nodes(parents, (parents < 0).astype(float))
    shares, names = np.bincount(groups, tree.shares[: len(groups)]), np.arange(groups.max() + 1)
    nodes = np.unique(groups[groups < len(parents)])
    nodes = nodes[np.argsort(-shares[nodes], kind="stable")]
    rows_of, parts_of = _finder(islands[tree.patches]), _finder(islands[nodes])
    large_parts = cache(partial(_large_parts, tree, islands))
    for island in np.flatnonzero(np.bincount(islands[nodes]) > 1):
        parts, bulk = nodes[parts_of(island)], BULK * tree.shares[island]
        plain = (tree.beliefs[parts] <= by_chance) | (shares[parts] > bulk)
        worths = (tree.shares[parts] / tree.shares[island]) ** POWER * tree.beliefs[parts]
        if shares[parts] @ plain < bulk or worths @ plain > two_halves:
            continue
        points = sample(rows_of(island))
        patches = tree.patches[points.rows]
        for at in np.flatnonzero(plain & (shares[parts] <= bulk)):
            plain[at] = not points.has_valley(groups[patches] == parts[at])
            if shares[parts] @ plain < bulk:
                break
        else:
            large = (points.has_valley(part[patches]) for part in large_parts())
            if not points.has_voids(np.isin(groups[patches], parts[plain])) and not any(large):
                names[parts[plain]] = island
    return names[groups]


def _large_parts(tree: Tree, islands: Indices) -> list[Mask]:
    """Mark what lies in the most believable large node of each island, then in the next."""
    nodes = np.flatnonzero(abs(tree.shares / tree.shares[islands] - 0.5) < BULK - 0.5)
    nodes = nodes[np.lexsort((-tree.beliefs[nodes], islands[nodes]))]
    ranks = np.full(len(islands), -1)
    ranks[nodes] = np.arange(len(nodes)) - np.searchsorted(islands[nodes], islands[nodes])
    marks = ((ranks == rank).astype(float) for rank in range(LARGE_PARTS))
    return [best_nodes(tree.forest.parents, marked) >= 0 for marked in marks]


def _finder(keys: Indices) -> Callable[[np.intp], Indices]:
    """Return a function that lists the places of a key. It sorts once, if it is ever called."""

    @cache
    def index() -> tuple[Indices, Indices]:
        order = stable_order(keys + 1, keys.max() + 2)
        return order, keys[order]

    def places(key: np.intp) -> Indices:
        order, ordered = index()
        return order[slice(*ordered.searchsorted([key, key + 1]))]

    return places
