from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

from fastclust._engine import linkage
from fastclust.kernels import complete_linkage
from tests.kernels.hard_tables import CASES, METRICS, hard_table
from tests.twins import distances as twin


@pytest.fixture(params=["table", "graph"])
def route(request, monkeypatch):
    """Run small inputs as they are, and as large ones would be."""
    if request.param == "graph":
        monkeypatch.setattr(linkage, "GRAPH_FROM", 20)
        monkeypatch.setattr(linkage, "CLOSE_SHARE", 1 / 16)


@cache
def expected_tree(*table):
    return twin.complete_linkage(hard_table(*table)[1])


def assert_same(tree, expected):
    assert_array_equal(tree[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(tree[:, 2], expected[:, 2], rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_hard_tables_agree_with_brute_force(instruction_set, route, kind, metric):
    X, matrix = hard_table(kind, metric, 210, 11)
    expected = expected_tree(kind, metric, 210, 11)
    assert_same(complete_linkage(X, metric=metric), expected)
    assert_same(complete_linkage(matrix[np.triu_indices(210, 1)]), expected)
    assert_same(complete_linkage(matrix, metric="precomputed"), expected)


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("metric", METRICS)
def test_a_larger_tree_equals_scipys(rng, metric, n_jobs):
    X = rng.normal(size=(1500, 6))
    expected = hierarchy.linkage(X, "complete", metric.replace("manhattan", "cityblock"))
    assert_same(complete_linkage(X, metric=metric, n_jobs=n_jobs), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_condensed_input_of_other_types_is_left_alone(rng, route, dtype):
    matrix = np.triu(rng.integers(1, 900, size=(70, 70)), 1).astype(dtype)
    condensed = matrix[np.triu_indices(70, 1)]
    condensed.flags.writeable = False
    assert_same(complete_linkage(condensed), twin.complete_linkage(matrix + matrix.T))


def test_two_items():
    assert complete_linkage([3]).tolist() == [[0, 1, 3, 2]]
    assert complete_linkage([[0, 0], [3e200, 4e200]])[0, 2] == pytest.approx(5e200)


def test_copies_and_their_multiples_give_a_valid_tree(rng, route):
    X = np.eye(3)[rng.integers(3, size=90)] * rng.integers(3, size=(90, 1))
    tree = complete_linkage(X, metric="cosine")
    assert hierarchy.is_valid_linkage(tree)
    assert_array_equal(tree[:, 2], twin.complete_linkage(twin.distances(X, X, "cosine"))[:, 2])


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "infinity"), (-1, "-1.0")])
def test_any_bad_distance_is_found(instruction_set, rng, route, value, name):
    for place in [0, 70, *rng.integers(4950, size=5), 4949]:
        condensed = rng.random(4950)
        condensed[place] = value
        with pytest.raises(ValueError, match=rf"{name} at \[{place}\]"):
            complete_linkage(condensed)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([1, 2], "got 2"),
        ([], "at least 2 items"),
        ([[1, 2]], "at least 2"),
        ([[0], [np.nan]], "NaN"),
    ],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        complete_linkage(X)


def test_a_tree_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"10,000,000 items needs 50,000.0 GB"):
        complete_linkage(np.broadcast_to(0.0, (10**7, 2)))
