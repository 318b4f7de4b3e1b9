"""The answer to a neighbor search, and how one is put together from pieces of the work."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._ext import neighbors
from fastclust.threads import map_threads, spans

Ranked = tuple[NDArray[np.intp], NDArray[np.float64]]
"""Indices and distances, with a row for each query, nearest first."""

# A piece's queries share each read of a row, and their rankings have to stay in the cache.
PIECE_QUERIES = 1024
PIECE_NEIGHBORS = 2**19
THREAD_QUERIES = 128  # With as many each, threads share out the queries rather than the rows.
QUERY_STEP = 64  # Pieces are whole tiles of queries.

# Work is counted in products of codes.
THREAD_WORK = 2**25  # The least that pays for a thread.
PIECE_WORK = 2**33  # The most between two chances for Ctrl-C.


class Rankings(NamedTuple):
    """Each query's nearest rows so far (``_ext/ranking.pxd``). With `own`, query i is row i."""

    indices: NDArray[np.intp]
    distances: NDArray[np.float64]
    own: bool

    @classmethod
    def empty(cls, queries: int, size: int, *, own: bool) -> "Rankings":
        """Return rankings whose places are all free, and infinitely far."""
        return cls(*neighbors.new_rankings(queries, size), own)

    @property
    def size(self) -> int:
        """The number of neighbors for each query."""
        return self.indices.shape[1]


def in_pieces(
    search: Callable[[slice, slice], Ranked],
    shape: tuple[int, int, int],
    work: int,
    threads: int,
    cuts: int = 1,
) -> Ranked:
    """Divide ``search(queries, rows)``, whose `shape` counts the queries, rows and neighbors.

    The rows are cut as little as possible, since each cut restarts the rankings, but into at least
    `cuts` pieces.
    """
    queries, rows, size = shape
    if work < THREAD_WORK and cuts == 1:
        return search(slice(0, queries), slice(0, rows))
    threads = max(min(threads, work // THREAD_WORK), 1)
    step = min(PIECE_QUERIES, PIECE_NEIGHBORS // size + 1)
    if queries >= min(rows, THREAD_QUERIES * threads):
        step = min(step, -(-queries // threads))
    by_query = spans(queries, step + -step % QUERY_STEP)
    cuts = max(cuts, -(-work // (PIECE_WORK * len(by_query))))
    while len(by_query) < 4 * threads and len(by_query) * cuts % threads:
        cuts += 1
    by_row = spans(rows, -(-rows // cuts))

    pieces = [(slice(*asked), slice(*among)) for asked in by_query for among in by_row]
    found = map_threads(lambda piece: search(*piece), pieces, threads)
    merged = [_merge(found[a:b], by_row, size) for a, b in spans(len(found), len(by_row))]
    if len(merged) == 1:
        return merged[0]
    indices, distances = map(np.concatenate, zip(*merged, strict=True))
    return indices, distances


def _merge(found: list[Ranked], by_row: list[tuple[int, int]], size: int) -> Ranked:
    if len(found) == 1:
        return found[0]
    indices = np.hstack([piece[0] + span[0] for piece, span in zip(found, by_row, strict=True)])
    distances = np.hstack([piece[1] for piece in found])
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :size]
    return np.take_along_axis(indices, nearest, 1), np.take_along_axis(distances, nearest, 1)
