"""Applying names and lasting numbers to groups."""

import numpy as np
from scipy.sparse import csr_array

from fastclust.piles.naming import UNNAMED, follow_names
from fastclust.piles.numbering import lasting_numbers

NEIGHBORS = 8


class Settling:
    """One group of two halves, which one edge in a hundred ties together."""

    params = [1_000, 100_000]
    param_names = ["items"]

    def setup(self, items: int) -> None:
        rng = np.random.default_rng(0)
        self.halves = np.arange(items) % 2
        sources = np.arange(items).repeat(NEIGHBORS)
        sides = self.halves[sources] ^ (rng.random(len(sources)) < 0.01)
        targets = 2 * rng.integers(items // 2, size=len(sources)) + sides
        graph = csr_array((np.ones(len(sources)), (sources, targets)), (items, items))
        self.graph = graph + graph.T
        self.given = np.full(items, UNNAMED)
        self.given[:2] = 0, 1

    def time_numbers(self, items: int) -> None:
        lasting_numbers(self.halves, 1 - self.halves, 2)

    def track_share_named_right(self, items: int) -> float:
        return float(np.mean(self._part() == self.halves))

    def time_parting(self, items: int) -> None:
        self._part()

    def _part(self) -> np.ndarray:
        return follow_names(0 * self.halves, self.given, lambda members: self.graph)
