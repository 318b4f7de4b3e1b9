import _thread
import threading

import numpy as np
import pytest
from scipy import sparse

from fastclust._engine import evolution, partition
from fastclust._engine.search_checks import checked_graph
from fastclust.kernels import (
    crossover,
    evolve,
    modularity,
    mutate,
    neighbor_graph,
)
from tests.twins import genetic as twin

PAIR = [[0, 1], [1, 0]]


def random_graph(rng, nodes, density=0.3):
    upper = np.triu(rng.random((nodes, nodes)) * (rng.random((nodes, nodes)) < density))
    return upper + np.triu(upper, 1).T


def ring_of_cliques(cliques, size):
    labels = np.arange(cliques).repeat(size)
    matrix = (labels[:, None] == labels) - np.eye(len(labels))
    firsts = np.arange(0, len(labels), size)
    matrix[firsts, firsts - 1] = matrix[firsts - 1, firsts] = 1
    return matrix, labels


@pytest.mark.parametrize("resolution", [0, 1, 2.5])
def test_modularity_follows_its_definition(rng, resolution):
    for nodes in (1, 2, 9, 40):
        matrix, labels = random_graph(rng, nodes), rng.integers(-2, 3, nodes) * 1000
        expected = twin.modularity(matrix, labels, resolution)
        assert modularity(matrix, labels, resolution=resolution) == pytest.approx(expected)


def test_any_form_of_a_graph_gives_one_answer():
    matrix, labels = ring_of_cliques(4, 5)
    frozen, wide = sparse.csr_array(matrix), sparse.csr_array(matrix)
    for part in (frozen.data, frozen.indices, frozen.indptr):
        part.flags.writeable = False
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    forms = [sparse.coo_array(matrix), sparse.csc_matrix(matrix, dtype=np.float32), frozen, wide]
    for graph in [*forms, matrix.tolist(), matrix > 0, matrix * 1e-200, matrix * 1e200]:
        assert evolve(graph).tolist() == labels.tolist()
        assert modularity(graph, labels) == pytest.approx(twin.modularity(matrix, labels))
    assert len(partition.survey.signatures) == 1


def test_contraction_sums_the_weights_between_pieces(rng):
    matrix, pieces = random_graph(rng, 30), rng.permutation(30).astype(np.uint32) % 7
    starts, targets, weights, strengths = partition.contract(checked_graph(matrix), pieces, 7)
    found = sparse.csr_array((weights[: starts[-1]], targets[: starts[-1]], starts), (7, 7))
    np.testing.assert_allclose(found.toarray(), twin.contract(matrix, pieces))
    np.testing.assert_allclose(strengths, found.sum(axis=1))


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_crossover_keeps_what_parents_share_and_is_no_worse_than_either(rng, resolution):
    for seed in range(20):
        matrix, parents = random_graph(rng, 30, 0.15), rng.integers(4, size=(2, 30))
        child = crossover(matrix, *parents, resolution=resolution, random_state=seed)
        shared = (parents[:, :, None] == parents[:, None]).all(axis=0)
        assert (child[:, None] == child)[shared].all()
        scores = [twin.modularity(matrix, labels, resolution) for labels in (child, *parents)]
        assert scores[0] >= max(scores) - 1e-12


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_mutation_climbs_until_no_move_gains(rng, resolution):
    matrix, labels = random_graph(rng, 25, 0.2), np.zeros(25, int)
    for seed in range(10):
        before = labels.copy()
        mutant = mutate(matrix, labels, resolution=resolution, random_state=seed)
        assert (labels == before).all()
        old, new = (twin.modularity(matrix, each, resolution) for each in (labels, mutant))
        assert new >= old - 1e-12
        labels = mutant
    assert twin.best_move(matrix, labels, resolution) < 1e-9


def test_the_search_comes_close_to_the_best_of_all_partitions(rng):
    graphs = [random_graph(rng, 7, 0.5) for _ in range(20)]
    gaps = [twin.best_modularity(graph) - twin.modularity(graph, evolve(graph)) for graph in graphs]
    assert np.median(gaps) < 1e-12
    assert np.mean(gaps) < 0.003


def test_breeding_improves_on_the_founders(rng):
    search = evolution.Search(checked_graph(neighbor_graph(rng.normal(size=(2000, 8)), 15)), 1)
    founders, bred = (search.rate(search.evolve(0, 1, count)).fitness for count in (0, 8))
    assert bred > founders + 0.003


def test_resolution_sets_the_size_of_groups():
    matrix, labels = ring_of_cliques(40, 4)
    assert evolve(matrix, resolution=0).max() == 0
    assert 0 < evolve(matrix).max() < 39
    assert evolve(matrix, resolution=4).tolist() == labels.tolist()
    assert evolve(matrix, resolution=1000).max() == 159


@pytest.mark.parametrize("nodes", [0, 1, 3])
def test_nodes_without_edges_stay_alone(nodes):
    empty = np.zeros((nodes, nodes))
    assert evolve(empty).tolist() == list(range(nodes))
    assert modularity(empty, [0] * nodes) == 0


def test_only_the_seed_changes_the_answer(rng, monkeypatch):
    graph = neighbor_graph(rng.random((3000, 2)), 10)
    first = evolve(graph, n_jobs=1)
    assert (evolve(graph, random_state=1) != first).any()
    monkeypatch.setattr(evolution, "LONG_EDGES", 0)
    assert (evolve(graph, n_jobs=3) == first).all()


def test_ctrl_c_stops_the_loops(monkeypatch):
    monkeypatch.setattr(evolution, "LONG_EDGES", 0)
    search = evolution.Search(checked_graph(ring_of_cliques(4, 5)[0]), 1)
    ended = threading.Event()

    def work():
        while not search.stop[0]:
            search.grow(1, 0)
        ended.set()

    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        search.run(work)
    assert ended.wait(60)
    assert search.mutate(np.arange(20, dtype=np.uint32), 0).tolist() == list(range(20))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evolve(np.ones((2, 3))), r"square.*\(2, 3\)"),
        (lambda: evolve([[0, 1], [2, 0]]), "symmetric; row 0"),
        (lambda: evolve(np.roll(np.eye(3), 1, axis=1)), "symmetric"),
        (lambda: evolve([[0, -1], [-1, 0]]), "row 0 has -1"),
        (lambda: evolve([[1, 0], [0, np.nan]]), "row 1 has NaN"),
        (lambda: evolve([[np.inf]]), "infinity"),
        (lambda: evolve(sparse.csr_array([[1j]])), "real numbers"),
        (lambda: evolve(PAIR, resolution=-1), "resolution.*-1"),
        (lambda: evolve(PAIR, random_state=-1), "random_state.*-1"),
        (lambda: modularity(PAIR, [0]), "labels must be 2 integers"),
        (lambda: crossover(PAIR, [0, 0], [0.5, 1]), "second must be 2 integers"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
