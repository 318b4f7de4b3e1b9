"""Join the patches that modularity cuts out of one cloud.

Modularity divides even a featureless cloud, and the more finely the larger it is. So its groups
are taken as patches, and two that touch are joined unless a valley of density lies between them.
"""

import heapq
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.partition import Graph, Nodes, contract
from fastclust.gaic.points import Locator
from fastclust.gaic.valleys import Cloud, cloud, separation
from fastclust.kernels.neighbors import knn

Group = frozenset[int]
"""The numbers of some patches."""

SAMPLE = 256  # Rows that stand for a group.
CACHED_CLOUDS = 64
LINKED_BORDERS = 4  # Each patch is compared with those that the graph joins to it most tightly,
NEAR_BORDERS = 2  # and with those whose centers are nearest.
BORDER_ROWS = 60  # The least that each side of a border brings to a local comparison.
SLACK = 0.6  # How far the score of two entire groups may lower the score at their border.
# A whole is cut at its widest gap, and with few columns chance leaves wide ones. So this much, over
# the number of columns (two at least), is taken off the score of a border within a whole.
DOUBT = 0.6


class Patches:
    """The patches of a graph, and the groups that they have been joined into so far.

    `labels` gives each row's patch, and `wholes` the group of modularity that it was cut from.
    """

    def __init__(
        self,
        points: Locator,
        graph: Graph,
        labels: Nodes,
        wholes: Nodes,
        *,
        only_linked: bool,
        seed: int,
    ) -> None:
        self.points, self.labels = points, labels
        self.sizes = np.bincount(labels).tolist()
        count = len(self.sizes)
        self.group_of = [frozenset([patch]) for patch in range(count)]
        self.whole_of = np.empty(count, np.uint32)
        self.whole_of[labels] = wholes

        # A group's sample is its first rows in one shuffle of all, so it is even over its patches.
        self.shuffle = np.random.default_rng(seed).permutation(len(labels))
        places = np.argsort(labels[self.shuffle], kind="stable")
        self.places = [part[:SAMPLE] for part in np.split(places, np.cumsum(self.sizes[:-1]))]

        starts, targets, weights, strengths = contract(graph, labels, count)
        self.strengths = strengths.tolist()
        self.links = [
            dict(zip(targets[start:stop].tolist(), weights[start:stop].tolist(), strict=True))
            for start, stop in pairwise(starts)
        ]
        self.cloud = lru_cache(CACHED_CLOUDS)(self._cloud)
        self.scores: dict[frozenset[Group], float] = {}
        self.centers = np.array([self.cloud(group).center for group in self.group_of])
        self.borders = self._borders(only_linked)

    def join(self, fewest: int, limit: float) -> NDArray[np.intp]:
        """Join the least separated groups until `fewest` remain or all are separated by `limit`.

        Return each row's group. A join changes the scores around it, which are renewed only as
        they come up; so rounds follow each other until one joins nothing.
        """
        count, before = len(set(self.group_of)), 0
        while fewest < count != before:
            before = count
            queue = [(self._score(*border), border) for border in self._open_borders()]
            heapq.heapify(queue)
            while queue and queue[0][0] <= limit and count > fewest:
                queued, border = heapq.heappop(queue)
                first, second = (self.group_of[patch] for patch in border)
                if first is second:
                    continue
                if (score := self._score(*border)) > queued:
                    heapq.heappush(queue, (score, border))
                    continue
                joined = first | second
                for patch in joined:
                    self.group_of[patch] = joined
                count -= 1
        numbers = {group: number for number, group in enumerate(dict.fromkeys(self.group_of))}
        return np.array([numbers[group] for group in self.group_of], np.intp)[self.labels]

    def _borders(self, only_linked: bool) -> list[tuple[int, int]]:
        """List the pairs of patches worth comparing, those most tightly linked first."""
        pairs = set()
        for patch, links in enumerate(self.links):
            others = sorted(links.keys() - {patch}, key=lambda other: -links[other])
            pairs |= {(patch, other) for other in others[:LINKED_BORDERS]}
        if not only_linked and len(self.centers) > 1:
            nearest = knn(self.centers, min(NEAR_BORDERS, len(self.centers) - 1), n_jobs=1)[0]
            pairs |= {(patch, other) for patch, row in enumerate(nearest.tolist()) for other in row}
        return sorted(
            {(min(pair), max(pair)) for pair in pairs},
            key=lambda pair: (-self.links[pair[0]].get(pair[1], 0), pair),
        )

    def _open_borders(self) -> list[tuple[int, int]]:
        return [(a, b) for a, b in self.borders if self.group_of[a] is not self.group_of[b]]

    def _score(self, first: int, second: int) -> float:
        """Score the separation of two patches' groups at their border, and entire.

        Entire groups have the rows to show that a gap at the border is chance. But a projection
        misleads when they are curved, so it can only lower the score, and not by much.
        """
        local = self._separation(self._around(first), self._around(second))
        entire = self._separation(self.group_of[first], self.group_of[second])
        score = min(max(entire, local - SLACK), local)
        if self.whole_of[first] == self.whole_of[second]:
            score -= DOUBT / max(self.centers.shape[1], 2)
        return score

    def _around(self, patch: int) -> Group:
        """Return `patch` with the nearest in its group, up to `BORDER_ROWS` rows."""
        group = self.group_of[patch]
        if len(group) == 1 or self.sizes[patch] >= BORDER_ROWS:
            return frozenset([patch])
        members = sorted(group)
        distances = ((self.centers[members] - self.centers[patch]) ** 2).sum(axis=1)
        chosen, rows = [], 0
        for index in distances.argsort(kind="stable").tolist():
            chosen.append(members[index])
            rows += self.sizes[members[index]]
            if rows >= BORDER_ROWS:
                break
        return frozenset(chosen)

    def _separation(self, first: Group, second: Group) -> float:
        pair = frozenset([first, second])
        if pair not in self.scores:
            few, many = sorted(pair, key=lambda group: (len(group), min(group)))
            cut = sum(w for patch in few for other, w in self.links[patch].items() if other in many)
            strength = min(sum(self.strengths[patch] for patch in group) for group in pair)
            leak = (cut + 1) / (strength or 1)
            self.scores[pair] = separation(self.cloud(few), self.cloud(many), leak)
        return self.scores[pair]

    def _cloud(self, group: Group) -> Cloud:
        places = np.sort(np.concatenate([self.places[patch] for patch in group]))[:SAMPLE]
        size = sum(self.sizes[patch] for patch in group)
        return cloud(self.points(self.shuffle[places]), size)
