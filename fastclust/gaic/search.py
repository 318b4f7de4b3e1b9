"""Steps 3 and 4: search the graph at well-chosen resolutions, and merge what it gives."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.evolution import FOUNDER_LEVELS, MAX_GENERATIONS, Search
from fastclust._engine.partition import (
    Graph,
    Nodes,
    contract,
    inner_strengths,
    move_nodes,
    renumber,
    sever,
)
from fastclust.gaic.joining import Patches
from fastclust.gaic.points import Locator
from fastclust.kernels.merging import merge_clusters

Labels = NDArray[np.intp]

# The last thousandth of modularity moves only borders that are joined or settled later. So it gets
# one generation on more than this many rows, and on far more a single founder has to do.
THOROUGH_ROWS = 20_000
BREEDING_ROWS = 250_000
# In a large graph, modularity lumps small groups together. So each of its groups is searched again
# as a graph of its own, at a resolution low enough to part only what is loosely joined.
INNER_RESOLUTION = 0.33
# Among few rows, one patch astride a valley can join two groups. So finer patches get a try before
# the answer is a single group.
RETRY_ROWS = 150
RETRY_RESOLUTION = 1.6
SETTLING_RESOLUTION = 0.25  # Low, or a large group would lose rows to its small neighbors.
RESOLUTION_STEP = 2.0
LOWEST, HIGHEST = 0.02, 1e9  # The resolutions tried.
BISECTIONS = 3
CUT_TOLERANCE = 1e-3
TIGHTER = 0.9  # The share of the scatter below which merging by distance overrules the graph.


@dataclass(frozen=True)
class Problem:
    """Some rows and their graph."""

    rows: NDArray[Any]
    metric: str
    points: Locator
    graph: Graph
    banded: bool
    seed: int
    n_jobs: int

    def solve(self, n_clusters: int | None, resolution: float | None) -> Labels:
        """Return the groups, choosing whichever of their number and the resolution is not given."""
        if n_clusters == 1:
            return np.zeros(len(self.rows), np.intp)
        if n_clusters == len(self.rows):
            return np.arange(n_clusters)
        labels = self._evolve(1.0 if resolution is None else resolution)
        if resolution is None:
            return self._find(labels) if n_clusters is None else self._fit(labels, n_clusters)
        if n_clusters is None:
            return labels.astype(np.intp)
        if _count(labels) < n_clusters:
            labels = self._fewest_groups(labels, resolution, n_clusters)
        return self._merge(labels, n_clusters)

    def _find(self, plain: Nodes) -> Labels:
        """Return the groups that valleys part, given those of plain modularity."""
        labels = self._patches(self._subdivide(plain), plain).join(1, 0)
        if not labels.any() and len(labels) <= RETRY_ROWS:
            finer = self._evolve(RETRY_RESOLUTION)
            labels = self._patches(finer, finer).join(1, 0)
        return self._settle(labels, SETTLING_RESOLUTION).astype(np.intp)

    def _fit(self, plain: Nodes, n_clusters: int) -> Labels:
        """Return the best of up to three partitions into `n_clusters` groups.

        Tuning the resolution suits groups of like size. Joining patches suits uneven or curved
        groups, which a resolution cuts up sooner than it parts them. And when groups must merge
        across valleys, the graph says little, so the nearest may be the ones to merge.
        """
        tuned = self._merge(self._fewest_groups(plain, 1.0, n_clusters), n_clusters)
        patches = self._patches(self._subdivide(plain), plain)
        if len(patches.sizes) < n_clusters:
            return tuned
        distinct = patches.join(n_clusters, 0)
        crossed = _count(distinct) > n_clusters
        joined = self._merge(patches.join(n_clusters, math.inf), n_clusters)
        # Where the graph falls apart, cuts tie. Then joining wins if it never crossed a valley.
        margin = CUT_TOLERANCE if crossed else -CUT_TOLERANCE
        best = joined if self._cut(joined) + margin < self._cut(tuned) else tuned
        if not crossed or len(self.rows) > THOROUGH_ROWS:
            return best
        nearest = self._merge(distinct, n_clusters)
        return nearest if self._scatter(nearest) < TIGHTER * self._scatter(best) else best

    def _evolve(self, resolution: float, graph: Graph | None = None) -> Nodes:
        search = Search(graph or self.graph, resolution)
        if len(self.rows) > BREEDING_ROWS:
            return search.run(search.found, FOUNDER_LEVELS[-1], self.seed)
        generations = MAX_GENERATIONS if len(self.rows) <= THOROUGH_ROWS else 1
        return search.run(search.evolve, self.seed, self.n_jobs, generations)

    def _subdivide(self, labels: Nodes) -> Nodes:
        """Search within all groups at once.

        Edges between groups are dropped, and each strength is divided by the root of its group's
        total, so that the product of two is weighed against that total and not the graph's.
        """
        starts, targets, weights, strengths = self.graph
        within = np.empty_like(weights)
        sever(self.graph, labels, within)
        totals = np.bincount(labels, strengths)
        scaled = strengths / np.sqrt(np.where(totals > 0, totals, 1))[labels]
        parts = self._evolve(
            INNER_RESOLUTION * scaled.sum(), Graph(starts, targets, within, scaled)
        )
        # Rows between groups come out as crumbs, which would bridge the valleys that they lie in.
        return labels if _count(parts) == _count(labels) else self._settle(parts, 1.0)

    def _patches(self, labels: Nodes, wholes: Nodes) -> Patches:
        return Patches(
            self.points, self.graph, labels, wholes, only_linked=self.banded, seed=self.seed
        )

    def _settle(self, labels: NDArray[Any], resolution: float) -> Nodes:
        """Move each row to the group that it fits best in the whole graph."""
        groups, search = labels.astype(np.uint32), Search(self.graph, resolution)
        search.run(move_nodes, self.graph, groups, search.scale, self.seed, search.stop)
        renumber(groups)
        return groups

    def _fewest_groups(self, labels: Nodes, resolution: float, wanted: int) -> Nodes:
        """From the `labels` of one resolution, seek one with `wanted` groups or a few more."""
        enough = np.arange(len(labels), dtype=np.uint32)
        low, high, bisections = 0.0, math.inf, 0
        while _count(labels) != wanted:
            if _count(labels) < wanted:
                low = max(resolution, LOWEST)
            else:
                high, enough = resolution, min(labels, enough, key=_count)
                if self._cut(labels) < CUT_TOLERANCE:  # No edges are left to join groups by.
                    return enough
            if low and high < math.inf:
                resolution, bisections = math.sqrt(low * high), bisections + 1
            else:
                resolution = high / RESOLUTION_STEP if high < math.inf else low * RESOLUTION_STEP
            if bisections > BISECTIONS or not LOWEST <= resolution <= HIGHEST:
                return enough
            labels = self._evolve(resolution)
        return labels

    def _merge(self, labels: NDArray[Any], n_clusters: int) -> Labels:
        if _count(labels) == n_clusters:
            return labels.astype(np.intp)
        return merge_clusters(self.rows, labels, n_clusters, metric=self.metric, n_jobs=self.n_jobs)

    def _cut(self, labels: NDArray[Any]) -> float:
        """Return the normalised cut: the sum, over groups, of the share of weight that leaves."""
        count = _count(labels)
        starts, targets, weights, strengths = contract(self.graph, labels.astype(np.uint32), count)
        sources = np.arange(count).repeat(np.diff(starts))
        leaving = np.flatnonzero((sources != targets[: starts[-1]]) & (strengths[sources] > 0))
        return float((weights[leaving] / strengths[sources[leaving]]).sum())

    def _scatter(self, labels: Labels) -> float:
        """Return the sum of the squared distances from the rows to the centers of their groups."""
        groups = np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])
        return sum(float(self.points(rows).var(axis=0).sum()) * len(rows) for rows in groups)


def confidence(graph: Graph, labels: Labels) -> NDArray[np.float64]:
    """Return the share of each row's weight that stays in its group, or 0 if it has none."""
    inside = inner_strengths(graph, labels.astype(np.uint32))
    return inside / np.where(graph.strengths > 0, graph.strengths, 1)


def _count(labels: NDArray[Any]) -> int:
    return int(labels.max()) + 1
