"""Whether some rows can be one featureless cloud.

Take that to mean a log-concave density, such as a normal or an even one. Then every projection has
a single peak (Prékopa, 1973), and no place is emptier than both of two places on either side of
it, whatever the size and the dimension. A valley or a void refutes it.
"""

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.metrics import spread
from fastclust.gaic.linkage import Floats, Indices
from fastclust.gaic.task import Task

Mask = NDArray[np.bool_]

# The rows that are projected, by their cells and within a range. More show shallower valleys.
SAMPLE_CELLS, SAMPLE_RANGE = 1 << 21, (2048, 32768)
STATIONS = np.linspace(0, 1, 9)[:, np.newaxis]  # Where density is read, from side to side.
SMOOTHING = 0.15  # A narrower kernel sees narrower valleys, and more noise.
# How many standard errors deep a valley must be. The search seeks out gaps, so an even cloud shows
# up to 2.5; a higher bar misses small groups and shallow valleys.
DEPTH = 2.8
# The middle of two rows is void if no row is as near to it as either one's third neighbor. In an
# even cloud that holds for one pair in twenty; a higher bar misses closely wound curves.
VOID_SHARE = 0.16
VOID_PAIRS, VOID_ROWS, VOID_NEIGHBOR = 64, 1024, 3


class Points:
    """Some distinct rows of a table, as points of a Euclidean space."""

    def __init__(self, task: Task, masses: Floats, grain: float, rows: Indices) -> None:
        """Sample `rows`. Between repeated values, a gap of the `grain` or less means nothing."""
        size = int(np.clip(SAMPLE_CELLS // task.table.shape[1], *SAMPLE_RANGE))
        self.rows = rows[spread(len(rows), size)]
        self.masses, metric = masses[self.rows], task.metric
        self.is_stored = metric == "precomputed"
        values = task.rows(task.distinct.firsts[self.rows]).astype(float)
        if metric == "cosine":
            values /= np.maximum(abs(values).max(axis=1, keepdims=True), 1e-300)
            values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1)
            grain = (2 * grain) ** 0.5
        if not self.is_stored:
            values -= values[0].copy()
        unit = abs(values).max() or 1  # In which no square overflows.
        values /= unit
        self.values, self.grain = values**2 if self.is_stored else values, grain / unit
        self.squares = np.einsum("ij,ij->i", values, values)

    def has_valley(self, group: Mask) -> bool:
        """Project on the line from the center of `group` to that of the rest, and look along it."""
        if not 1 < group.sum() < len(group) - 1:
            return False
        places = self._mean_squares(group) - self._mean_squares(~group)
        start, end = (np.average(places[at], weights=self.masses[at]) for at in (group, ~group))
        if not start < end:
            return False
        width = max(SMOOTHING, self.grain / (2 * (end - start)) ** 0.5)
        offsets = ((places - start) / (end - start) - STATIONS) / width
        # The root of a count has the same standard error whatever the count.
        roots = np.sqrt(np.exp(-0.5 * offsets**2) @ self.masses)
        rims = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
        return (rims - roots).max() * 2**0.75 > DEPTH

    def has_voids(self, among: Mask) -> bool:
        """Look at the middles of pairs of rows, whose distances follow from Apollonius' theorem."""
        rows = np.flatnonzero(among)[:VOID_ROWS]
        if len(rows) <= 2 * VOID_NEIGHBOR:
            return False
        ends = np.arange(min(len(rows), 2 * VOID_PAIRS))
        if self.is_stored:
            squares = self.values[np.ix_(rows[ends], rows)]
        else:
            products = self.values[rows[ends]] @ self.values[rows].T
            squares = self.squares[rows[ends], np.newaxis] + self.squares[rows] - 2 * products
        radii, others = np.partition(squares, VOID_NEIGHBOR)[:, VOID_NEIGHBOR], np.roll(ends, 1)
        nearest = (squares + squares[others]).min(axis=1) / 2 - squares[ends, others] / 4
        return (nearest > np.maximum(radii, radii[others])).mean() > VOID_SHARE

    def _mean_squares(self, members: Mask) -> Floats:
        """Return each row's mean squared distance to the `members` other than itself.

        Were it counted too, any group of a few rows in many columns would seem to stand apart.
        """
        weights = members / members.sum()
        if self.is_stored:
            return self.values @ weights / (1 - weights)
        products = self.values @ (weights @ self.values)
        return (self.squares + self.squares @ weights - 2 * products) / (1 - weights)
