"""Cut a sample into parts that are likely to be of one language each."""

from typing import NamedTuple

import numpy as np

from fastclust.piles.method import Labels, Settings
from fastclust.piles.texts.kinship import pair_odds
from fastclust.piles.texts.sample import Rows, Sample, members

NEIGHBORS = 7  # More steady the pieces of common languages, and tie rare ones to their kin.
# Neighbors with lower log odds of being one language get no edge, so a lone text starts alone.
LEAST_ODDS = -1.0
ONE_SIDED = 0.1  # The weight of an edge that only one of its ends asks for.
# The resolution is the number of texts over this, which makes pieces of about half as many.
# Smaller pieces are purer, but say less of their language and take longer to join.
TEXTS_PER_RESOLUTION = 30
LOWEST_RESOLUTION = 3.0
AXIS_TEXTS = 100  # Of a group, from which its principal axis is found.
HALVING_MOVES = 3


class _Neighbors(NamedTuple):
    """What `evolve` reads of a SciPy array, whose import would take longer than the search."""

    data: Rows
    indices: Labels
    indptr: Labels
    shape: tuple[int, ...]
    format: str = "csr"


def find_pieces(sample: Sample, settings: Settings) -> Labels:
    """Return small groups that the genetic search finds in the graph of neighbors."""
    count = len(sample)
    if count <= LOWEST_RESOLUTION:
        return np.arange(count)
    from fastclust.kernels import evolve  # Loads Numba.

    size = min(NEIGHBORS if settings.n_neighbors == "auto" else settings.n_neighbors, count - 1)
    likeness = sample.profiles @ sample.profiles.T
    np.fill_diagonal(likeness, -np.inf)
    nearest = np.argpartition(likeness, -size, axis=1)[:, -size:]
    weights = np.take_along_axis(likeness, nearest, axis=1).clip(0) ** 2
    edges = np.zeros_like(likeness)
    np.put_along_axis(edges, nearest, weights * (pair_odds(sample, nearest) > LEAST_ODDS), axis=1)
    rows, columns = np.nonzero((edges > 0) | (edges > 0).T)
    weaker, stronger = np.sort([edges[rows, columns], edges[columns, rows]], axis=0)
    weights = weaker + ONE_SIDED * (stronger - weaker)
    return evolve(
        _Neighbors(weights, columns, rows.searchsorted(np.arange(count + 1)), edges.shape),
        resolution=max(count / TEXTS_PER_RESOLUTION, LOWEST_RESOLUTION),
        random_state=settings.random_state,
        n_jobs=settings.n_jobs,
    )


def halve(sample: Sample, labels: Labels, rank: int) -> tuple[Labels, Labels]:
    """Cut each group of several texts in two; return the new labels and the pairs of halves.

    The cut runs across the group's principal axis of that `rank`, from 0, which shows what the
    neighbors of single texts are too noisy to. Then texts move to the half that predicts them
    better.
    """
    halves, count = labels.copy(), int(labels.max()) + 1
    pairs: list[tuple[int, int]] = []
    for group, texts in enumerate(members(labels)):
        if len(texts) > 1 + rank:
            rows = sample.profiles[texts]
            rows -= rows.mean(axis=0)
            products = rows @ rows[:AXIS_TEXTS].T
            axis = np.linalg.eigh(products[:AXIS_TEXTS])[1][:, -1 - rank]
            along = products @ axis * np.copysign(1, axis[0])
            beyond = np.clip(np.count_nonzero(along > 0), 1, len(texts) - 1)
            halves[texts[np.argsort(-along, kind="stable")[:beyond]]] = count + len(pairs)
            pairs.append((group, count + len(pairs)))
    others = np.arange(count + len(pairs))
    for first, second in pairs:
        others[first], others[second] = second, first
    everyone = np.arange(len(sample))
    for _ in range(HALVING_MOVES):
        scores = sample.score(sample.learn(halves), halves)
        leaves = scores[everyone, others[halves]] > scores[everyone, halves]
        leaves &= (np.bincount(halves, ~leaves) > 0)[halves]  # No half may be left empty.
        if not leaves.any():
            break
        halves = np.where(leaves, others[halves], halves)
    return halves, np.array(pairs, np.intp).reshape(-1, 2)
