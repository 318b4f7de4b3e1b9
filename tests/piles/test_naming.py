from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array, diags_array
from sklearn.neighbors import kneighbors_graph

from fastclust.piles.naming import NOWHERE, UNNAMED, follow_names, split_loose
from fastclust.piles.numbering import lasting_numbers


def among(graph):
    return lambda items: csr_array(graph)[items][:, items]


def follow(graph, seeds, labels=None):
    given = np.full(len(labels) if labels is not None else graph.shape[0], UNNAMED)
    given[list(seeds)] = list(seeds.values())
    return follow_names(0 * given if labels is None else labels, given, among(graph))


def chain(weights):
    return diags_array([np.array(weights, float)] * 2, offsets=[1, -1])


def neighbors(points):
    graph = kneighbors_graph(points, 10)
    return graph + graph.T


@pytest.mark.parametrize("weakest", range(9))
def test_two_names_part_a_chain_at_its_weakest_link(weakest):
    weights = np.where(np.arange(9) == weakest, 15, 50)
    assert follow(chain(weights), {0: 0, 9: 1}).tolist() == [int(at > weakest) for at in range(10)]


@pytest.mark.parametrize("seed", range(4))
def test_one_example_each_names_clouds_of_any_size(seed):
    truth = np.repeat(range(3), [600, 150, 40])
    points = np.random.default_rng(seed).normal(size=(len(truth), 8)) + 4.5 * np.eye(8)[truth]
    assert (follow(neighbors(points), {0: 0, 600: 1, 750: 2}) == truth).mean() > 0.97


def test_a_member_moved_to_a_named_group_goes_alone(rng):
    graph = neighbors(rng.normal(size=(400, 8)))
    for moved in range(1, 20):
        assert follow(graph, {0: 0, moved: 1, 200: 1}, np.arange(400) // 200)[:200].sum() <= 2


def test_names_hold_on_any_graph(rng):
    for _ in range(150):
        size = rng.integers(1, 15)
        weights = rng.random((size, size)) * (rng.random((size, size)) < rng.random() / 2)
        labels = rng.integers(-1, 2, size)
        given = rng.choice([NOWHERE, *[UNNAMED] * 5, 0, 1, 2], size)
        taken = follow_names(labels, given, among(weights + weights.T))
        for label, own, name in zip(labels, given, taken, strict=True):
            offered = {each for each in given[labels == label] if each >= 0 and label >= 0}
            assert name in ({own} if own != UNNAMED else offered or {UNNAMED})


def test_a_group_falls_apart_without_its_bridge():
    labels = split_loose(np.zeros(5, int), np.arange(5) == 2, among(chain([1] * 4)))
    assert labels.tolist() == [1, 1, -1, 2, 2]


def slow_numbers(labels, earlier, unused):
    shared = Counter(pair for pair in zip(earlier, labels, strict=True) if min(pair) >= 0)
    numbers, passed = {-1: -1}, set()
    for old, new in sorted(shared, key=lambda pair: (-shared[pair], pair)):
        if old not in passed:
            passed.add(old)
            numbers.setdefault(new, old)
    for label in sorted(set(labels) - set(numbers), key=lambda each: (-labels.count(each), each)):
        numbers[label], unused = unused, unused + 1
    return [numbers[label] for label in labels], unused


def test_lasting_numbers_match_their_slow_twin(rng):
    for _ in range(300):
        labels, earlier = rng.integers(-1, 5, (2, rng.integers(12)))
        numbers, unused = lasting_numbers(labels, earlier, 7)
        assert (numbers.tolist(), unused) == slow_numbers(labels.tolist(), earlier.tolist(), 7)
