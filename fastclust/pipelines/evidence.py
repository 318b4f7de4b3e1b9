"""The outcome of a job on scenes: each row's scene, and the links that put it there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fastclust.io.outcome import Link, Outcome, Row
from fastclust.kernels import nearest_neurons
from fastclust.osom.network import Network, Pair
from fastclust.osom.response import identical_response
from fastclust.osom.scenes import find_scenes, near_pairs, weakest_links
from fastclust.piles.numbering import Labels
from fastclust.pipelines.run import Run
from fastclust.threads import spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NEAR_PAIRS = 10  # For each photo. More give COLMAP more to match.
# The neurons of scenes that an unmatched photo is held against. More find the likeliest scene of a
# large archive more often, and slow every run on it.
REPRESENTATIVES = 8192
PHOTOS_PER_SEARCH = 4096


def scenes_outcome(
    run: Run, rows: list[Row], photos: list[int], network: Network, min_size: int
) -> Outcome:
    """Fill in and settle `rows`, whose usable records are `photos`."""
    copies: dict[int, list[int]] = {photo: [] for photo in photos}
    for index, row in enumerate(rows):
        if row.record in copies:
            copies[row.record].append(index)
    for number, scene in enumerate(find_scenes(network, photos)):
        members = [rows[index] for photo in scene for index in copies[photo]]
        for row in members:
            row.cluster, row.status = number, "ok"
    found = [row.cluster for row in rows]
    run.settle(rows, _Graph(rows, network).among, min_size=min_size)
    sizes = np.bincount(np.add(found, 1))
    for row, number in zip(rows, found, strict=True):
        if row.cluster < 0 <= number and row.given is None and sizes[number + 1] < min_size:
            row.reason = _why_unmatched(sizes[number + 1], min_size)

    scene_of = {photo: rows[places[0]].cluster for photo, places in copies.items()}
    place = {photo: index for index, photo in enumerate(photos)}
    strengths = {
        pair: network.links[pair].evidence / network.settings.least_evidence
        for pair in sorted(network.links, key=lambda pair: (place[pair[0]], place[pair[1]]))
        if scene_of[pair[0]] == scene_of[pair[1]] >= 0
    }
    neighbors, typicality = _neighbors(strengths)
    weakest = weakest_links(strengths)
    likeliest = _likeliest_scenes(network, scene_of, typicality, run.threads)
    for photo, places in copies.items():
        for row in map(rows.__getitem__, places):
            row.typicality, row.likeliest = typicality.get(photo, 0), likeliest.get(photo, -1)
            if row.cluster >= 0 and row.given is None:
                # A link that only just holds gives one half.
                row.confidence = 1 - 0.5 ** weakest.get(photo, np.inf)

    links = [
        Link(copies[a][0], copies[b][0], x.matches, x.points) for (a, b), x in network.links.items()
    ]
    links.sort(key=lambda link: link[:2])
    links += _links_to_copies(copies, network)
    by_row = {copies[p][0]: [copies[other][0] for other in near] for p, near in neighbors.items()}
    near = np.array(sorted(near_pairs(by_row, NEAR_PAIRS)), np.intp).reshape(-1, 2)
    return Outcome("scenes", rows, links=links, near_pairs=near)


class _Graph:
    """The evidence between photos, gathered only if names contest a scene."""

    def __init__(self, rows: Sequence[Row], network: Network) -> None:
        self._rows, self._network = rows, network

    def among(self, places: Labels) -> "csr_array":
        records = np.array([self._rows[place].record for place in places])
        return self._by_record[records][:, records]

    @cached_property
    def _by_record(self) -> "csr_array":
        from scipy.sparse import csr_array

        links, size = self._network.links, max(self._network.homes) + 1
        ends = np.array(list(links), np.intp).reshape(-1, 2).T
        evidence = np.array([link.evidence for link in links.values()])
        graph = csr_array((evidence, tuple(ends)), (size, size))
        return graph + graph.T


def _neighbors(strengths: Mapping[Pair, float]) -> tuple[dict[int, list[int]], dict[int, float]]:
    """Return the photos that each is linked to, the strongest first, and how typical it is."""
    neighbors: dict[int, list[int]] = defaultdict(list)
    typicality: dict[int, float] = defaultdict(float)
    for pair in sorted(strengths, key=lambda pair: -strengths[pair]):
        for photo, other in (pair, pair[::-1]):
            neighbors[photo].append(other)
            typicality[photo] += strengths[pair] ** 0.5
    return neighbors, typicality


def _likeliest_scenes(
    network: Network, scene_of: Mapping[int, int], typicality: Mapping[int, float], threads: int
) -> dict[int, int]:
    """Return for each photo in no scene that of the nearest neuron in one.

    Where those are too many, the scenes take turns to put up their most typical.
    """
    members = defaultdict(list)
    for name in sorted(network.neurons, key=lambda name: -typicality.get(name, 0)):
        members[scene_of[name]].append(name)
    members.pop(-1, None)
    if not members:
        return {}
    turns = [(turn, name) for names in members.values() for turn, name in enumerate(names)]
    chosen = [name for _, name in sorted(turns, key=lambda each: each[0])[:REPRESENTATIVES]]
    weight = network.competition.weight
    weights, alone = (
        np.stack([weight(name) for name in chosen]),
        [p for p, n in scene_of.items() if n < 0],
    )
    likeliest: dict[int, int] = {}
    for start, stop in spans(len(alone), PHOTOS_PER_SEARCH):
        queries = np.stack([weight(network.homes[photo]) for photo in alone[start:stop]])
        nearest = nearest_neurons(weights, queries, 1, n_jobs=threads).indices[:, 0]
        likeliest |= {
            p: scene_of[chosen[n]] for p, n in zip(alone[start:stop], nearest, strict=True)
        }
    return likeliest


def _why_unmatched(size: int, min_size: int) -> str:
    if size == 1:
        return "no match with another photo was found"
    return f"its scene has {size} photos, fewer than the {min_size} asked for"


def _links_to_copies(copies: dict[int, list[int]], network: Network) -> Iterator[Link]:
    """Link each copy of a file to the first, by all its keypoints."""
    for photo, (first, *others) in copies.items():
        if others:
            whole = identical_response(network.store.view(photo))
            yield from (Link(other, first, whole.matches, whole.points) for other in others)
