"""The compiled loops of the default method, against slow and obvious twins."""

from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from fastclust._engine.search_checks import checked_graph
from fastclust.gaic import graph, linkage
from fastclust.gaic.distinct import distinct_rows
from fastclust.kernels import knn


def random_forest(rng, nodes, apart):
    weights = np.triu(rng.random((nodes, nodes)) * (rng.random((nodes, nodes)) < 0.25))
    weights, sizes = weights + weights.T, rng.uniform(1, 5, nodes)
    return weights, sizes, linkage.average_linkage(checked_graph(weights), sizes, apart)


def members(parents, leaves):
    sets = [{node} if node < leaves else set() for node in range(len(parents))]
    for node, parent in enumerate(parents):
        if parent >= 0:
            sets[parent] |= sets[node]
    return [frozenset(each) for each in sets]


@pytest.mark.parametrize("seed", range(10))
def test_linkage_always_unites_the_pair_of_greatest_height(seed):
    rng = np.random.default_rng(seed)
    apart = rng.random(14) < 0.3 * (seed % 2)
    weights, sizes, forest = random_forest(rng, 14, apart)

    def height(pair):
        a, b = map(list, pair)
        cut = weights[np.ix_(a, b)].sum() * (not (apart[a].any() and apart[b].any()))
        return cut / sizes[a].sum() / sizes[b].sum()

    groups, expected = {frozenset([node]) for node in range(14)}, {}
    while len(groups) > 1 and height(pair := max(combinations(groups, 2), key=height)):
        groups = groups - set(pair) | {pair[0] | pair[1]}
        expected[pair[0] | pair[1]] = height(pair)
    sets = members(forest.parents, 14)
    assert dict(zip(sets[14:], forest.heights[14:], strict=True)) == pytest.approx(expected)
    assert linkage.sums(forest.parents, sizes) == pytest.approx([sizes[[*s]].sum() for s in sets])


@pytest.mark.parametrize("seed", range(10))
def test_the_chosen_nodes_are_the_best_of_all_disjoint_sets(seed):
    rng = np.random.default_rng(seed)
    parents = random_forest(rng, 6, np.zeros(6, bool))[2].parents
    sets = members(parents, 6)
    worths = rng.random(len(parents)) * [len(each) for each in sets]
    best = {}
    for count in range(1, 7):
        disjoint = [
            nodes
            for nodes in combinations(range(len(sets)), count)
            if not any(sets[a] & sets[b] for a, b in combinations(nodes, 2))
        ]
        best[count] = set(max(disjoint, key=lambda nodes: worths[list(nodes)].sum()))
        assert set(linkage.best_count(parents, worths, count)) - {-1} == best[count]
    overall = max(best.values(), key=lambda nodes: worths[list(nodes)].sum())
    assert set(linkage.best_nodes(parents, worths)) - {-1} == overall


def test_the_graph_weighs_neighbors_by_rank(rng):
    X, masses = rng.random((60, 3)), rng.integers(1, 4, 60).astype(float)
    ranks = cdist(X, X).argsort().argsort()
    forth = np.where((ranks > 0) & (ranks <= 8), 1 / (ranks + 1), 0)
    expected = 0.2 * (forth + forth.T) + 1.6 * np.minimum(forth, forth.T)
    indices, distances = knn(X, 8)
    near = graph.neighborhoods(indices.astype(np.uint32), distances, masses, np.ones((60, 8), bool))
    starts, targets, weights, strengths = near.graph
    found = csr_array((weights, targets, starts)).toarray()
    np.testing.assert_allclose(found, expected * np.sqrt(np.outer(masses, masses)), rtol=1e-6)
    np.testing.assert_allclose(strengths, found.sum(axis=1))


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.float64])
def test_distinct_rows_are_those_of_numpy(rng, dtype):
    X = (rng.integers(-1, 2, (500, 4)) * rng.choice([-1.0, 1.0], (500, 4))).astype(dtype)
    firsts, places, counts = distinct_rows(X, "euclidean", 1)
    assert sorted(firsts) == sorted(np.unique(X + 0, axis=0, return_index=True)[1])
    assert (X[firsts][places] == X).all()
    assert counts.tolist() == [(row == X).all(axis=1).sum() for row in X[firsts]]
