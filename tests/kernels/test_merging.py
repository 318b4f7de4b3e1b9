import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastclust._engine import linkage
from fastclust.kernels import merge_clusters
from tests.kernels.hard_tables import CASES, METRICS, hard_table
from tests.twins import distances as twin


@pytest.fixture
def weak_bounds(monkeypatch):
    """Leave nearly all the work to the search for farthest pairs."""
    monkeypatch.setattr(linkage, "ALL_PAIRS_UP_TO", 0)
    monkeypatch.setattr(linkage, "SEED_PAIRS", 0)
    monkeypatch.setattr(linkage, "SEED_ROWS", 1)


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_hard_tables_agree_with_brute_force(instruction_set, weak_bounds, rng, kind, metric):
    X, matrix = hard_table(kind, metric, 650, 19)
    for labels in (matrix[:25].argmin(axis=0), rng.geometric(0.2, 650)):
        groups = len(set(labels))
        for count in {min(2, groups), groups // 2 + 1}:
            expected = twin.merge_clusters(matrix, labels, count)
            assert_array_equal(merge_clusters(X, labels, count, metric=metric), expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("groups", [5, 100, 600])
def test_few_and_many_groups(rng, metric, groups):
    X, matrix = hard_table("blobs", metric, 1500, 5)
    labels = 3 * rng.integers(groups, size=1500) - 1
    expected = twin.merge_clusters(matrix, labels, 3)
    for n_jobs in (1, 3):
        assert_array_equal(merge_clusters(X, labels, 3, metric=metric, n_jobs=n_jobs), expected)
    assert_array_equal(merge_clusters(matrix, labels, 3, metric="precomputed"), expected)


@pytest.mark.parametrize("metric", METRICS)
def test_threads_share_large_groups(weak_bounds, rng, metric):
    X = rng.normal(size=(2400, 520)).astype(np.float32)
    labels = np.arange(2400) % 8
    for count in (2, 7):
        expected = merge_clusters(X, labels, count, metric=metric, n_jobs=1)
        for n_jobs in (2, 5):
            found = merge_clusters(X, labels, count, metric=metric, n_jobs=n_jobs)
            assert_array_equal(found, expected)


def test_ties_go_to_the_lower_labels():
    assert merge_clusters([[0], [1], [2]], [2, 1, 0], 2).tolist() == [1, 0, 0]


def test_nothing_or_everything_to_merge():
    assert merge_clusters([[0], [1], [2]], [9, -1, 9], 2).tolist() == [1, 0, 1]
    assert merge_clusters([[0], [1], [2]], [9, -1, 9], 1).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("X", "labels", "count", "message"),
    [
        ([[0], [1]], [0, 0], 2, "at most the 1 groups given; got 2"),
        ([[0], [1]], [0, 1], 0, "at least 1; got 0"),
        ([[0], [1]], [0], 1, "2 rows; got 1"),
        ([[0], [1]], [0, np.nan], 1, "labels contains NaN"),
        ([[0], [np.inf]], [0, 1], 2, "X contains infinity"),
    ],
)
def test_bad_input_is_named(X, labels, count, message):
    with pytest.raises(ValueError, match=message):
        merge_clusters(X, labels, count)
