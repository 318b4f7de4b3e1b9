"""Number groups so that each keeps its number from one run to the next."""

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.intp]


def lasting_numbers(labels: Labels, earlier: Labels, unused: int) -> tuple[Labels, int]:
    """Return the number of each item's group, and the first number that has never been used.

    An earlier number passes to the group that holds most of its items. A group that is heir to
    several takes the one that brings it the most items, then the lowest. The other groups get new
    numbers, the largest first, so a number never comes to mean something else.

    Parameters
    ----------
    labels, earlier
        Each item's group now, and its number before; -1 for none.
    unused
        The first number that had never been used.

    Examples
    --------
    >>> lasting_numbers(np.array([0, 0, 1, 1, 1, -1]), np.array([-1, -1, 1, 0, 0, 1]), 2)
    (array([ 2,  2,  0,  0,  0, -1]), 3)
    """
    sizes = np.bincount(labels[labels >= 0])
    numbers = np.full(len(sizes) + 1, -1, np.intp)  # The last stands for the label -1.
    known = (labels >= 0) & (earlier >= 0)
    pairs, shared = np.unique(earlier[known] * len(sizes) + labels[known], return_counts=True)
    old, new = np.divmod(pairs[np.argsort(-shared, kind="stable")], len(sizes) or 1)
    heirs = np.sort(np.unique(old, return_index=True)[1])
    kept = heirs[np.unique(new[heirs], return_index=True)[1]]
    numbers[new[kept]] = old[kept]

    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    fresh = ranked[numbers[ranked] < 0]
    numbers[fresh] = unused + np.arange(len(fresh))
    return numbers[labels], unused + len(fresh)
