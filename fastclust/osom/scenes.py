"""From neurons and links to scenes, and the numbers that scenes go by."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from fastclust.osom.network import Network

Pair: TypeAlias = tuple[int, int]

# Weak links between two large, well-knit groups are more likely a poster, a passing bus or a row
# of like windows than an overlap. Together they must be worth a typical link of the weaker group.
LARGE = 4
WELL_KNIT = 1.25  # Links for each photo. A chain, such as a walk along a street, has fewer.
HIGHEST_STANDARD = 60.0  # A burst of like shots must not demand that the next view be as alike.


class _Groups:
    """Disjoint sets of photos, with the number and the log evidence of the links in each."""

    def __init__(self, homes: Mapping[int, int]) -> None:
        self._parents, self._sizes = dict(homes), Counter(homes.values())
        self._links: Counter[int] = Counter()
        self._logs: dict[int, float] = defaultdict(float)

    def find(self, photo: int) -> int:
        while (parent := self._parents[photo]) != photo:
            self._parents[photo] = self._parents[parent]
            photo = parent
        return photo

    def ends(self, pair: Pair) -> Pair:
        first, second = self.find(pair[0]), self.find(pair[1])
        return min(first, second), max(first, second)

    def join(self, pair: Pair, evidence: float) -> None:
        kept, gone = self.ends(pair)
        if kept != gone:
            self._parents[gone] = kept
            self._sizes[kept] += self._sizes[gone]
            self._links[kept] += self._links[gone]
            self._logs[kept] += self._logs[gone]
        self._links[kept] += 1
        self._logs[kept] += math.log(evidence)

    def standard(self, pair: Pair) -> float:
        """Return the evidence that links like `pair` are judged by; 0 if they raise no doubt."""
        first, second = self.ends(pair)
        return 0.0 if first == second else min(self._typical(first), self._typical(second))

    def _typical(self, group: int) -> float:
        size, links = self._sizes[group], self._links[group]
        if size < LARGE or links < WELL_KNIT * size:
            return 0.0
        return min(math.exp(self._logs[group] / links), HIGHEST_STANDARD)


def find_scenes(network: Network, photos: Sequence[int]) -> list[list[int]]:
    """Return the scenes of all `photos`, which are the network's; a photo alone is one too.

    Links are taken from the strongest down. Scenes, members and ties follow the order of `photos`.
    """
    groups, place = _Groups(network.homes), {photo: index for index, photo in enumerate(photos)}
    links = {pair: link.evidence for pair, link in network.links.items() if network.settings.link}
    doubted = []
    for pair in sorted(links, key=lambda pair: (-links[pair], place[pair[0]], place[pair[1]])):
        if links[pair] < groups.standard(pair):
            doubted.append(pair)
        else:
            groups.join(pair, links[pair])
    while doubted:
        between = defaultdict(list)
        for pair in doubted:
            between[groups.ends(pair)].append(pair)
        confirmed = [
            pairs
            for ends, pairs in between.items()
            if sum(map(links.__getitem__, pairs)) >= groups.standard(ends)
        ]
        for pair in itertools.chain(*confirmed):
            groups.join(pair, links[pair])
        if not confirmed:
            break
        doubted = [pair for pair in doubted if groups.find(pair[0]) != groups.find(pair[1])]

    scenes = defaultdict(list)
    for photo in photos:
        scenes[groups.find(photo)].append(photo)
    return list(scenes.values())


class SceneNumbers(NamedTuple):
    """The number of each photo's scene, and the first number that has never been used."""

    of_photo: dict[int, int]
    unused: int

    def renewed(self, scenes: Sequence[Sequence[int]]) -> "SceneNumbers":
        """Number `scenes`, keeping the numbers that their photos have.

        Scenes that merged take the lower number. Of one that split, the larger part keeps it.

        >>> SceneNumbers({10: 0, 11: 0, 20: 1}, 2).renewed([[30, 31], [20, 10, 11]])
        SceneNumbers(of_photo={30: 2, 31: 2, 20: 0, 10: 0, 11: 0}, unused=3)
        """
        claims = Counter(
            (self.of_photo[photo], index)
            for index, scene in enumerate(scenes)
            for photo in scene
            if photo in self.of_photo
        )
        heirs: dict[int, int] = {}
        for (number, index), _ in claims.most_common():
            heirs.setdefault(number, index)
        kept = {heirs[number]: number for number in sorted(heirs, reverse=True)}
        fresh = itertools.count(self.unused if kept else 0)
        numbers = [kept[index] if index in kept else next(fresh) for index in range(len(scenes))]
        of_photo = {photo: n for n, scene in zip(numbers, scenes, strict=True) for photo in scene}
        return SceneNumbers(of_photo, next(fresh))


def near_pairs(neighbors: Mapping[int, list[int]], count: int) -> set[Pair]:
    """Pair each photo with the `count` that the fewest links lead to.

    `neighbors` lists the photos that each is linked to, the strongest link first.
    """
    pairs = set()
    for photo in neighbors:
        reached = [photo]
        for known in reached:
            reached += [other for other in neighbors[known][:count] if other not in reached]
            if len(reached) > count:
                break
        pairs |= {(min(photo, other), max(photo, other)) for other in reached[1 : count + 1]}
    return pairs
