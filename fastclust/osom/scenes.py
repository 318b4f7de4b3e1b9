"""From neurons and links to scenes, and the numbers that scenes go by."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from fastclust.osom.network import Network

Pair: TypeAlias = tuple[int, int]

# One link between two large, well-knit groups is more likely a poster or a passing bus than an
# overlap, unless it is about as strong as the links that hold its photos in their own groups.
LARGE = 4
WELL_KNIT = 2
COMPARABLE = 0.5


class _Groups:
    """Disjoint sets of photos, and the links that have been accepted within them."""

    def __init__(self, homes: Mapping[int, int]) -> None:
        self.parents, self.sizes = dict(homes), Counter(homes.values())
        self.held_by: dict[int, list[float]] = defaultdict(list)

    def find(self, photo: int) -> int:
        while (parent := self.parents[photo]) != photo:
            self.parents[photo] = self.parents[parent]
            photo = parent
        return photo

    def join(self, pair: Pair) -> None:
        small, large = sorted(map(self.find, pair), key=self.sizes.__getitem__)
        if small != large:
            self.parents[small] = large
            self.sizes[large] += self.sizes.pop(small)

    def doubts(self, pair: Pair, evidence: float) -> bool:
        first, second = map(self.find, pair)
        if first == second or min(self.sizes[first], self.sizes[second]) < LARGE:
            return False
        held = [self.held_by[photo] for photo in pair]
        return all(len(own) >= WELL_KNIT and evidence < COMPARABLE * own[0] for own in held)


def find_scenes(network: Network, photos: Sequence[int]) -> list[list[int]]:
    """Return the scenes of all `photos`, which are the network's; a photo alone is one too.

    Scenes, their members and ties follow the order of `photos`.
    """
    groups, place = _Groups(network.homes), {photo: index for index, photo in enumerate(photos)}
    links = {pair: response.evidence for pair, response in network.links.items()}
    doubted = []
    for pair in sorted(links, key=lambda pair: (-links[pair], place[pair[0]], place[pair[1]])):
        if not network.settings.link:
            break
        if groups.doubts(pair, links[pair]):
            doubted.append(pair)
            continue
        groups.join(pair)
        for photo in pair:
            groups.held_by[photo].append(links[pair])
    while True:
        between = Counter(tuple(sorted(map(groups.find, pair))) for pair in doubted)
        confirmed = [(a, b) for (a, b), count in between.items() if a != b and count > 1]
        if not confirmed:
            break
        for pair in confirmed:
            groups.join(pair)

    scenes = defaultdict(list)
    for photo in photos:
        scenes[groups.find(photo)].append(photo)
    return list(scenes.values())


def number_scenes(
    scenes: Sequence[Sequence[int]], earlier: Mapping[int, int], unused: int
) -> list[int]:
    """Return a number for each scene: one that its photos had `earlier`, or one from `unused` on.

    Scenes that merged take the lower number. Of a scene that split, the larger part keeps it.
    """
    claims = Counter(
        (earlier[photo], index)
        for index, scene in enumerate(scenes)
        for photo in scene
        if photo in earlier
    )
    heirs: dict[int, int] = {}
    for (number, index), _ in claims.most_common():
        heirs.setdefault(number, index)
    kept = {heirs[number]: number for number in sorted(heirs, reverse=True)}
    fresh = iter(range(unused, unused + len(scenes)))
    return [kept[index] if index in kept else next(fresh) for index in range(len(scenes))]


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
