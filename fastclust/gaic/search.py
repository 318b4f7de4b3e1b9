"""Steps 3 and 4: search the graph at well-chosen resolutions, and merge what it gives."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.gaic.joining import Patches
from fastclust.gaic.points import Locator
from fastclust.kernels._evolution import MAX_GENERATIONS, Search
from fastclust.kernels._partition import Graph, Nodes, contract
from fastclust.kernels.merging import merge_clusters

Labels = NDArray[np.intp]

THOROUGH_ROWS = 20_000  # On more rows, generations after the first cost seconds and change little.
# Among g groups, modularity overlooks a split that would pay at resolution g within one of them.
# A second search, at this share of g, uncovers the small groups that hide in this way.
SECOND_LOOK = 0.25
RESOLUTION_STEP = 2.0
LOWEST, HIGHEST = 0.02, 1e9  # The resolutions tried.
BISECTIONS = 3
CUT_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Problem:
    """Some rows and their graph, in which `nodes` gives each row's node: duplicates share one."""

    rows: NDArray[Any]
    metric: str
    points: Locator
    graph: Graph
    nodes: Nodes
    banded: bool
    seed: int
    n_jobs: int

    def solve(self, n_clusters: int | None, resolution: float | None) -> Labels:
        """Return the groups, choosing whichever of their number and the resolution is not given."""
        count = int(self.nodes.max()) + 1
        graph = self.graph if count == len(self.nodes) else contract(self.graph, self.nodes, count)
        if n_clusters is None:
            if resolution is not None:
                return self._evolve(graph, resolution).astype(np.intp)
            return self._patches(graph, self._evolve(graph, 1.0)).join(1, 0)
        if n_clusters == 1:
            return np.zeros(len(self.nodes), np.intp)
        if n_clusters >= count:
            return self._part_duplicates(n_clusters - count)

        first = self._evolve(graph, 1.0 if resolution is None else resolution)
        if resolution is not None:
            if _count(first) < n_clusters:
                first = self._fewest_groups(graph, first, resolution, n_clusters)
            return self._merge(first, n_clusters)

        # Tuning the resolution suits groups of like size. Joining patches suits uneven or curved
        # groups, which a resolution cuts up sooner than it parts them.
        tuned = self._merge(self._fewest_groups(graph, first, 1.0, n_clusters), n_clusters)
        patches = self._patches(graph, first)
        if len(patches.sizes) < n_clusters:
            return tuned
        joined = self._merge(patches.join(n_clusters, math.inf), n_clusters)
        return joined if self._cut(joined) < self._cut(tuned) - CUT_TOLERANCE else tuned

    def _evolve(self, graph: Graph, resolution: float) -> Nodes:
        search = Search(graph, resolution)
        generations = MAX_GENERATIONS if len(self.nodes) <= THOROUGH_ROWS else 1
        return search.run(search.evolve, self.seed, self.n_jobs, generations)[self.nodes]

    def _patches(self, graph: Graph, labels: Nodes) -> Patches:
        """Return the patches to join, given the groups at resolution 1."""
        if (finer := SECOND_LOOK * _count(labels)) > 1:
            labels = self._evolve(graph, finer)
        return Patches(self.points, self.graph, labels, only_linked=self.banded, seed=self.seed)

    def _fewest_groups(self, graph: Graph, labels: Nodes, resolution: float, wanted: int) -> Nodes:
        """From the `labels` of one resolution, seek one with `wanted` groups or a few more."""
        enough, low, high, bisections = self.nodes, 0.0, math.inf, 0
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
            labels = self._evolve(graph, resolution)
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

    def _part_duplicates(self, extra: int) -> Labels:
        """Give each distinct row a group, and `extra` of their copies one each."""
        labels = self.nodes.astype(np.intp)
        copies = np.ones(len(labels), bool)
        copies[np.unique(labels, return_index=True)[1]] = False
        labels[np.flatnonzero(copies)[:extra]] = _count(labels) + np.arange(extra)
        return labels


def _count(labels: NDArray[Any]) -> int:
    return int(labels.max()) + 1
