"""Make groups agree with the names that a person gave to some of their members."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Labels = NDArray[np.intp]

UNNAMED, NOWHERE = -1, -2


def follow_names(
    labels: Labels, given: Labels, similarities: "Callable[[Labels], csr_array]"
) -> Labels:
    """Return the name that each item ends up under, or else `UNNAMED` or `NOWHERE`.

    A group with one name among its members takes it. A group with several is divided among them.

    Parameters
    ----------
    labels
        Each item's group, or -1.
    given
        Each item's name as a number from 0; `UNNAMED`; or `NOWHERE`, to keep it out of groups.
    similarities
        Gives the weighted graph among some members of one group.
    """
    taken = given.copy()
    named = (given >= 0) & (labels >= 0)
    contested = []
    for members in _members_of(np.where(given == NOWHERE, -1, labels), np.unique(labels[named])):
        seeds = given[members]
        names = np.unique(seeds[seeds >= 0])
        if len(names) == 1:
            taken[members] = names[0]
        elif (seeds == UNNAMED).any():
            contested.append(members)
    totals = np.bincount(taken[taken >= 0])
    for members in contested:
        from fastclust.piles.parting import part  # Loads SciPy's solvers.

        taken[members] = part(similarities(members), given[members], totals)
    return taken


def split_loose(
    labels: Labels, removed: NDArray[np.bool_], similarities: "Callable[[Labels], csr_array]"
) -> Labels:
    """Return new labels, in which the groups that lose items fall into their connected parts."""
    parted, unused = np.where(removed, -1, labels), labels.max() + 1
    for members in _members_of(parted, np.unique(labels[removed & (labels >= 0)])):
        if len(members) > 1:
            from scipy.sparse.csgraph import connected_components

            count, parts = connected_components(similarities(members), directed=False)
            parted[members] = unused + parts
            unused += count
    return parted


def _members_of(labels: Labels, groups: Labels) -> list[Labels]:
    """Return the indices of the items in each of `groups`."""
    order = np.argsort(labels, kind="stable")
    starts, stops = (np.searchsorted(labels[order], groups, side) for side in ("left", "right"))
    return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]
