"""Divide a group among the names of some of its members, where it holds together least.

Each name in turn is set against those still left. The harmonic function that is 1 on its members
and 0 on theirs [1]_ puts the unnamed in order, and the order is cut where the ratio cut [2]_ is
least. Cutting at one half would not do: with one example for each name the function is all but
flat, and the better connected example would take everything.

References
----------
.. [1] Zhu, Ghahramani and Lafferty, "Semi-supervised learning using Gaussian fields and harmonic
   functions", ICML 2003.
.. [2] Hagen and Kahng, "New spectral methods for ratio cut partitioning and clustering", IEEE
   Transactions on Computer-Aided Design 11(9), 1992.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg

from fastclust.piles.naming import UNNAMED, Labels

TOLERANCE = 1e-7  # Only the order counts, but nearly all values lie within 1/size of each other.


def part(graph: csr_array, seeds: Labels, totals: Labels) -> Labels:
    """Return a name for every node of `graph`.

    Parameters
    ----------
    graph
        Symmetric weights, the higher the more alike.
    seeds
        Each node's name, or `UNNAMED`.
    totals
        How many items are sure to have each name, here or elsewhere. All count to the size of its
        side, so that one item moved to another group does not drag half of its old group along.
    """
    graph = csr_array(graph, dtype=np.float64)
    graph = csr_array(graph - diags_array(graph.diagonal()))
    graph.eliminate_zeros()
    names = np.unique(seeds[seeds >= 0])
    names = names[np.argsort(totals[names], kind="stable")]
    pieces = connected_components(graph, directed=False)[1]
    left = np.flatnonzero(np.isin(pieces, pieces[seeds >= 0]))
    taken = seeds.copy()
    for turn, name in enumerate(names[:-1]):
        sizes = totals[name], totals[names[turn + 1 :]].sum()
        taken[left[_followers(graph[left][:, left], seeds[left], name, sizes)]] = name
        left = left[taken[left] != name]
    taken[left] = names[-1]
    # What is tied to no name stays with the largest part.
    return np.where(taken == UNNAMED, np.bincount(taken[taken >= 0]).argmax(), taken)


def _followers(graph: csr_array, seeds: Labels, name: int, sizes: tuple[int, int]) -> Labels:
    """Return the unnamed nodes on the side of `name`, given the named items on either side."""
    free, own = np.flatnonzero(seeds == UNNAMED), seeds == name
    degrees = graph.sum(axis=1)[free]
    among, pull = graph[free][:, free], (graph @ own.astype(np.float64))[free]
    order = np.argsort(-_harmonic(among, degrees, pull), kind="stable")

    # Moving a node across cuts its edges, but for those to its new side, which heal.
    ranks = np.argsort(order)
    edges = among.tocoo()
    ahead = np.bincount(edges.row, edges.data * (ranks[edges.col] < ranks[edges.row]), len(free))
    cuts = np.cumsum([pull.sum(), *(degrees - 2 * (pull + ahead))[order]])
    moved = np.arange(len(cuts))
    ratios = cuts.clip(0) * (1 / (sizes[0] + moved) + 1 / (sizes[1] + moved[::-1]))
    return free[order[: ratios.argmin()]]


def _harmonic(
    among: csr_array, degrees: NDArray[np.float64], pull: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Solve for the values at which each free node is the weighted mean of its neighbors."""
    if not pull.any():
        return pull
    scales = diags_array(1 / np.where(degrees > 0, degrees, 1))
    return cg(diags_array(degrees) - among, pull, rtol=TOLERANCE, M=scales)[0]
