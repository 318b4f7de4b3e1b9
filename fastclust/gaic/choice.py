"""Choose groups from the tree: the disjoint ones that are together worth most."""

import numpy as np

from fastclust.gaic.linkage import Indices, best_count, best_nodes
from fastclust.gaic.tree import Tree

# A group's worth is its belief times this power of its size. At 1, parts never beat an equally
# believable whole; lower powers favor finer groups.
POWER = 0.75
OTHER_POWERS = (1.5, 1.0, 0.5, 0.25)
# Another power's answer is offered if it is believed this much, beside the best. Less offers more.
OFFERED = 0.6
# A group that is believed less is a crumb, and joins a neighbor. More swallows true small groups.
LEAST_BELIEF = 0.1
# A group that holds more of the rows is only the table without its strays, and says nothing. It is
# kept whole only if it is featureless. Less puts more large curved groups to that test.
BULK = 0.85
# With k given, every group gets this much belief on trust. More favors groups of like size.
TRUST = 2.0


def best_groups(tree: Tree, power: float = POWER) -> Indices:
    """Return the group of each patch. A lower `power` gives finer groups."""
    worths = tree.shares**power * tree.beliefs * (tree.shares <= BULK)
    chosen = best_nodes(tree.forest.parents, worths)
    return tree.groups(np.where(tree.beliefs[chosen] > LEAST_BELIEF, chosen, -1))


def counted_groups(tree: Tree, count: int) -> Indices:
    """Return the group of each patch, with `count` chosen groups and any islands left over."""
    worths = np.sqrt(tree.shares) * (TRUST + tree.beliefs)
    return tree.groups(best_count(tree.forest.parents, worths, count))


def other_answers(tree: Tree, best: Indices) -> list[Indices]:
    """Return the coarser and finer groups that are believed nearly as much as the `best`."""
    shares = tree.shares[: len(best)]
    least = OFFERED * tree.belief_in(best) @ shares
    answers = (best_groups(tree, power) for power in OTHER_POWERS)
    return [groups for groups in answers if tree.belief_in(groups) @ shares > least]
