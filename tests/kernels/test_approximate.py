import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastclust._engine import cells
from fastclust.kernels import approximate_knn, knn
from tests.kernels.hard_tables import CASES, KINDS, hard_table
from tests.twins import distances as twin


@pytest.fixture
def small_cells(monkeypatch):
    """Treat small tables as large ones are treated, with cells that must be cut."""
    monkeypatch.setattr(cells, "EXACT_ROWS", 0)
    monkeypatch.setattr(cells, "BLOCK_ROWS", 100)


def recall(found, exact):
    """Count a neighbour as right if it is as near as the last true one, which allows for ties."""
    return (found <= exact[:, -1:] * (1 + 1e-12) + 1e-14).mean()


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_hard_tables_get_true_distances_to_distinct_rows(
    instruction_set, small_cells, kind, metric
):
    X, matrix = hard_table(kind, metric, 650, 19)
    indices, distances = approximate_knn(X, 7, metric=metric)
    assert_allclose(distances, np.take_along_axis(matrix, indices, 1), rtol=1e-12, atol=1e-14)
    assert (np.diff(distances) >= 0).all()
    assert np.diff(np.sort(np.column_stack([indices, np.arange(650)]))).all()
    assert recall(distances, twin.knn(matrix, 7)[1]) >= 0.95


@pytest.mark.parametrize("kind", ["noise", "blobs", "heavy tails", "ties"])
def test_recall_holds_with_and_without_groups(rng, kind):
    X = KINDS[kind](rng.normal(size=(21_000, 24)), rng)
    found = approximate_knn(X, 10).distances[::10]
    assert 0.95 <= recall(found, knn(X, 11, queries=X[::10]).distances) < 1


def test_no_set_of_rows_is_cut_off_from_its_neighbors(rng):
    X = rng.normal(size=(60_000, 32)) + 1.5 * rng.normal(size=(15, 32))[np.arange(60_000) % 15]
    distances = approximate_knn(X, 5).distances
    farthest = distances[:, -1].argsort()[-300:]
    exact = knn(X, 6, queries=X[farthest]).distances[:, -1:]
    assert ((distances[farthest] <= exact).sum(axis=1) == 0).sum() <= 5


def test_small_groups_beside_large_ones_keep_their_neighbors(rng):
    groups = np.r_[np.arange(1500) % 60, 60 + np.arange(40_000) % 5]
    X = rng.normal(size=(len(groups), 32)) + 3 * rng.normal(size=(65, 32))[groups]
    found = approximate_knn(X, 5).distances[:1500]
    assert recall(found, knn(X, 6, queries=X[:1500]).distances) >= 0.95


def test_threads_change_nothing(small_cells, rng):
    X = rng.normal(size=(4000, 20))
    one, three = (approximate_knn(X, 5, random_state=7, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one.indices, three.indices)
    assert_array_equal(one.distances, three.distances)


def test_small_narrow_and_precomputed_tables_are_exact(rng):
    for X in (rng.normal(size=(3000, 20)), rng.normal(size=(21_000, 2))):
        assert_array_equal(approximate_knn(X, 3).indices, knn(X, 3).indices)
    _, matrix = hard_table("noise", "euclidean", 650, 19)
    assert_array_equal(
        approximate_knn(matrix, 3, metric="precomputed").indices, twin.knn(matrix, 3)[0]
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
@pytest.mark.parametrize("kind", ["noise", "ties", "missing values"])
def test_a_selection_gives_the_answer_of_its_copy(small_cells, rng, kind, metric):
    X, matrix = hard_table(kind, "euclidean", 650, 19)
    among = rng.permutation(650)[:600]
    whole, copy = (matrix, matrix[among][:, among]) if metric == "precomputed" else (X, X[among])
    found = approximate_knn(whole, 7, metric=metric, among=among)
    assert_array_equal(found, approximate_knn(copy, 7, metric=metric))


def test_bad_input_is_named(small_cells):
    with pytest.raises(ValueError, match=r"NaN at \[0, 0\]"):
        approximate_knn(np.full((9, 2), np.nan), 1)
    with pytest.raises(ValueError, match="among must be from 0 to 2; got 3"):
        approximate_knn(np.eye(3), 1, among=[0, 3])
    with pytest.raises(ValueError, match="random_state must be at least 0; got -1"):
        approximate_knn(np.eye(3), 1, random_state=-1)
