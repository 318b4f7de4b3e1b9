"""The outcome of a job on scenes: each row's scene, and the links that put it there."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fastclust.io.network import SavedNetwork
from fastclust.io.outcome import Link, Outcome, Row
from fastclust.osom.network import Network
from fastclust.osom.response import identical_response
from fastclust.osom.scenes import find_scenes, near_pairs

NEAR_PAIRS = 10  # For each photo.


def scenes_outcome(
    rows: list[Row], photos: list[int], network: Network, store: SavedNetwork, min_size: int
) -> Outcome:
    """Fill in `rows`, whose usable records are `photos`, and save the numbers of their scenes."""
    copies: dict[int, list[int]] = {photo: [] for photo in photos}
    for index, row in enumerate(rows):
        if row.record in copies:
            copies[row.record].append(index)
    sized = [(sum(len(copies[p]) for p in scene), scene) for scene in find_scenes(network, photos)]
    sized.sort(key=lambda item: -item[0])
    scenes = [scene for size, scene in sized if size >= min_size]
    numbers = store.numbers().renewed(scenes)
    store.set_numbers(numbers)
    scene_of = numbers.of_photo

    links = {
        pair: network.links[pair]
        for pair in sorted(network.links, key=lambda p: (copies[p[0]][0], copies[p[1]][0]))
        if scene_of.get(pair[0], -1) == scene_of.get(pair[1])
    }
    neighbors, evidence = defaultdict(list), defaultdict(list)
    for pair in sorted(links, key=lambda pair: -links[pair].evidence):
        for photo, other in (pair, pair[::-1]):
            neighbors[photo].append(other)
            evidence[photo].append(links[pair].evidence / network.settings.least_evidence)

    for size, scene in sized:
        for photo in scene:
            for row in map(rows.__getitem__, copies[photo]):
                if photo not in scene_of:
                    row.reason = _why_unmatched(size, min_size)
                    continue
                row.cluster, row.status = scene_of[photo], "ok"
                # A link that only just holds gives one half.
                row.confidence = 1 - 0.5 ** sum(evidence[photo]) if evidence[photo] else 1.0
                row.typicality = sum(share**0.5 for share in evidence[photo])

    shown = [Link(copies[a][0], copies[b][0], x.matches, x.points) for (a, b), x in links.items()]
    shown += _links_to_copies({photo: copies[photo] for photo in scene_of}, network)
    by_row = {copies[photo][0]: [copies[p][0] for p in neighbors[photo]] for photo in scene_of}
    near = sorted(near_pairs(by_row, NEAR_PAIRS))
    return Outcome("scenes", rows, links=shown, near_pairs=np.array(near, np.intp).reshape(-1, 2))


def _why_unmatched(size: int, min_size: int) -> str:
    if size == 1:
        return "no other photo shows this scene"
    return f"its scene has {size} photos, fewer than the {min_size} asked for"


def _links_to_copies(copies: dict[int, list[int]], network: Network) -> Iterator[Link]:
    """Link each copy of a file to the first, by all its keypoints."""
    for photo, (first, *others) in copies.items():
        if others:
            whole = identical_response(network.store.view(photo))
            yield from (Link(other, first, whole.matches, whole.points) for other in others)
