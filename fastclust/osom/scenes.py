"""From neurons and links to scenes, and how firmly each photo belongs to its own."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from fastclust.osom.network import Network, Pair
from fastclust.osom.response import geometric_response
from fastclust.threads import map_threads

# Weak links between two large, well-knit groups are more likely a poster, a passing bus or a row
# of like windows than an overlap. Together they must be worth a share of a typical link within
# them. A larger share parts more neighbors in a street, and more sides of one building.
WORTH = 1 / 3
LARGE = 4
WELL_KNIT = 1.25  # Links for each photo. A chain, such as a walk along a street, has fewer.
HIGHEST_STANDARD = 60.0  # A burst of like shots must not demand that the next view be as alike.
TRIES = 2  # Borderline pairs between two groups that get a closer look. Each takes some time.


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
        return (
            0.0
            if first == second
            else WORTH * math.sqrt(self._typical(first) * self._typical(second))
        )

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


def verify_again(network: Network, n_jobs: int | None) -> None:
    """Judge every link anew, and dissolve the neurons that learned a photo by one that fails."""
    view, pairs = network.store.view, list(network.links)
    found = map_threads(
        lambda p: geometric_response(view(p[1]), view(p[0]), network.settings), pairs, n_jobs
    )
    network.decide(dict(zip(pairs, found, strict=True)))
    homes = network.homes
    failed = (pair for pair in pairs if pair not in network.links)
    network.dissolve({homes[a] for a, b in failed if homes.get(a, -1) == homes.get(b)})


def open_questions(network: Network, photos: Sequence[int]) -> list[Pair]:
    """Return the strongest borderline pairs between each two groups that no link joins.

    Ties follow the order of `photos`, which are the network's.
    """
    groups, place = _Groups(network.homes), {photo: index for index, photo in enumerate(photos)}
    for pair, link in network.links.items():
        groups.join(pair, link.evidence)
    between, pairs = defaultdict(list), network.borderline
    for pair in sorted(pairs, key=lambda p: (-pairs[p].evidence, place[p[0]], place[p[1]])):
        between[groups.ends(pair)].append(pair)
    return [pair for (a, b), some in between.items() if a != b for pair in some[:TRIES]]


def weakest_links(links: Mapping[Pair, float]) -> dict[int, float]:
    """Return the weakest link on the strongest path from each photo to the core of its group.

    Links are taken from the strongest down, and ties in the order given. Where one joins two
    groups, the core lies in the larger; of equal ones, neither is the surer.

    >>> weakest_links({(0, 1): 9, (1, 2): 8, (3, 4): 7, (2, 3): 1})
    {0: 9, 1: 9, 2: 8, 3: 1, 4: 1}
    """
    members = {photo: [photo] for pair in links for photo in pair}
    weakest: dict[int, float] = {}
    for pair in sorted(links, key=lambda pair: -links[pair]):
        smaller, larger = sorted((members[photo] for photo in pair), key=len)
        if smaller is not larger:
            outside = smaller + larger if len(smaller) == len(larger) else smaller
            weakest |= dict.fromkeys(outside, links[pair])
            members |= dict.fromkeys(smaller, larger)
            larger += smaller
    return weakest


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
