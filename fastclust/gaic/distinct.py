"""The distinct rows of a table, in an order that depends on their values alone."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.jit import jit
from fastclust._engine.metrics import as_floats
from fastclust._engine.vectors import readable
from fastclust.threads import map_threads, spans

Indices = NDArray[np.intp]

CELLS_PER_TASK = 1 << 22


class Distinct(NamedTuple):
    """Which rows of a table differ."""

    firsts: Indices
    """The first copy of each distinct row. Their order is as good as random."""
    places: Indices
    """For each row of the table, its place among the distinct ones."""
    counts: Indices
    """The copies of each distinct row."""

    def in_table_order(self) -> "Distinct":
        """Return the same rows in the order in which the table first has them."""
        order = self.firsts.argsort()
        return Distinct(self.firsts[order], order.argsort()[self.places], self.counts[order])


def distinct_rows(rows: NDArray[Any], metric: str, threads: int) -> Distinct:
    """Sort rows by a 64-bit hash.

    It ignores the length of a row under cosine distance, and the order of a row of distances.
    """
    values = readable(as_floats(rows, "X"))
    salt = np.uint64(metric != "precomputed")
    pieces = spans(len(rows), 1 + CELLS_PER_TASK // rows.shape[1])
    keys = np.concatenate(
        map_threads(
            lambda at: _hashes(values[slice(*at)], salt, metric == "cosine"), pieces, threads
        )
    )
    order = keys.argsort()
    keys = keys[order]
    fresh = np.ones(len(rows), bool)
    fresh[1:] = keys[1:] != keys[:-1]
    if metric == "precomputed":  # Items that mirror each other have the same distances.
        fresh[1:] |= rows[order[1:], order[:-1]] > 0
    places = np.empty(len(rows), np.intp)
    places[order] = fresh.cumsum() - 1
    return Distinct(np.minimum.reduceat(order, np.flatnonzero(fresh)), places, np.bincount(places))


@jit
def _hashes(rows: NDArray[Any], salt: np.uint64, scaled: bool) -> NDArray[np.uint64]:
    keys = np.empty(len(rows), np.uint64)
    for row in range(len(rows)):
        key, unit = np.uint64(0), 0.0
        for column in range(rows.shape[1] if scaled else 0):
            unit = max(unit, abs(rows[row, column]))
        for column in range(rows.shape[1]):
            value = rows[row, column] / unit if unit else np.float64(rows[row, column])
            bits = np.float64(value + 0.0).view(np.uint64)  # The sum turns -0 into 0.
            bits = (bits ^ bits >> np.uint64(32)) + salt * np.uint64(column)
            bits *= np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
            key += bits ^ bits >> np.uint64(32)
        keys[row] = key
    return keys
