"""Modularity, and the genetic operators and search that maximise it.

A graph is a symmetric matrix of weights that are not negative, sparse or dense. Labels are any
integers, one for each node; the labels returned count from 0 in order of appearance.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._engine import partition as loops
from fastclust._engine.evolution import Search
from fastclust._engine.search_checks import checked_graph, checked_resolution, checked_seed
from fastclust.errors import UsageError
from fastclust.threads import thread_count


def modularity(graph: Any, labels: ArrayLike, *, resolution: float = 1.0) -> float:
    """Measure how much more weight lies within groups than chance would put there.

    Q = Σ (Aᵢⱼ / W − γ sᵢ sⱼ / W²) over the ordered pairs in one group, where sᵢ is the sum of row i
    and W the sum of the matrix A. An entry on the diagonal counts once. With no weight, Q is 0.
    See Newman and Girvan (2004), and for γ Reichardt and Bornholdt (2006).

    Parameters
    ----------
    graph : sparse or dense array of shape (n, n)
        Symmetric weights, none negative.
    labels : array of n integers
        The group of each node.
    resolution : float
        γ. A higher one favors smaller groups.

    Examples
    --------
    >>> two_pairs = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]
    >>> modularity(two_pairs, [0, 0, 1, 1])
    0.5
    """
    search = _search(graph, resolution)
    return search.rate(_groups(labels, "labels", search)).fitness


def crossover(
    graph: Any,
    first: ArrayLike,
    second: ArrayLike,
    *,
    resolution: float = 1.0,
    random_state: int = 0,
) -> NDArray[np.intp]:
    """Breed a partition that is at least as modular as both of its parents.

    Nodes that share a group in both parents stay together. Starting from the fitter parent, those
    pieces move between groups wherever that raises the modularity.

    Parameters
    ----------
    graph, resolution
        As for `modularity`.
    first, second : arrays of n integers
        The parents' labels.
    random_state : int
        Seeds the order of the moves.

    Examples
    --------
    Each parent has one of the two pairs right.

    >>> two_pairs = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]
    >>> crossover(two_pairs, [0, 0, 1, 2], [0, 1, 2, 2])
    array([0, 0, 1, 1])
    """
    search = _search(graph, resolution)
    parents = [_groups(first, "first", search), _groups(second, "second", search)]
    parents.sort(key=lambda labels: -search.rate(labels).fitness)
    return _labels(search.run(search.cross, *parents, checked_seed(random_state)))


def mutate(
    graph: Any, labels: ArrayLike, *, resolution: float = 1.0, random_state: int = 0
) -> NDArray[np.intp]:
    """Change a partition at random, in ways that never lower its modularity.

    Nodes move in a random order to the group where they gain most. Then each group is cut into
    random connected pieces, which move likewise, and so on with pieces of pieces.

    Parameters
    ----------
    graph, labels, resolution
        As for `modularity`.
    random_state : int
        Seeds the pieces and the order of the moves.

    Examples
    --------
    >>> two_pairs = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]
    >>> mutate(two_pairs, [0, 0, 0, 1])
    array([0, 0, 1, 1])
    """
    search = _search(graph, resolution)
    groups = _groups(labels, "labels", search)
    return _labels(search.run(search.mutate, groups, checked_seed(random_state)))


def evolve(
    graph: Any, *, resolution: float = 1.0, random_state: int = 0, n_jobs: int | None = -1
) -> NDArray[np.intp]:
    """Search for the partition of highest modularity, by `crossover` and `mutate`.

    A node with no edge is a group of its own. The answer does not depend on `n_jobs`.

    Parameters
    ----------
    graph, resolution
        As for `modularity`.
    random_state : int
        Seeds the search.
    n_jobs : int
        Threads, of which the search uses two at most; -1 is every core.

    Examples
    --------
    >>> evolve([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
    array([0, 0, 1, 1])
    """
    search = _search(graph, resolution)
    return _labels(search.run(search.evolve, checked_seed(random_state), thread_count(n_jobs)))


def _search(graph: Any, resolution: float) -> Search:
    return Search(checked_graph(graph), checked_resolution(resolution))


def _groups(labels: ArrayLike, name: str, search: Search) -> loops.Nodes:
    """Return a copy of `labels` in which each is below the number of nodes."""
    array, count = np.asarray(labels), len(search.graph.strengths)
    if array.shape != (count,) or (count and array.dtype.kind not in "biu"):
        raise UsageError(f"{name} must be {count} integers; got {array.dtype}, shape {array.shape}")
    if count and not 0 <= array.min() <= array.max() < count:
        array = np.unique(array, return_inverse=True)[1]
    return array.astype(np.uint32)


def _labels(groups: loops.Nodes) -> NDArray[np.intp]:
    loops.renumber(groups)
    return groups.astype(np.intp)
