import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastclust._engine import ranking, search
from fastclust.kernels import knn, nearest_neurons
from tests.twins import responses as twin

# One query and three are measured directly, and many are screened first. From 128 on, the
# table is checked beforehand.
each_path = pytest.mark.parametrize("queries", [1, 3, 100, 130])


def draw(rng, rows, columns, dtype):
    if np.dtype(dtype).kind == "f":
        return rng.normal(size=(rows, columns)).astype(dtype)
    return rng.integers(256, size=(rows, columns), dtype=np.uint8).view(dtype)


def check(weights, x, n, n_jobs=1):
    indices, distances = nearest_neurons(weights, x, n, n_jobs=n_jobs)
    expected_indices, expected_distances = twin.nearest_neurons(weights, x, n)
    assert_array_equal(indices, expected_indices)
    assert_allclose(distances, expected_distances, rtol=1e-12)


@each_path
@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32", "float64"])
@pytest.mark.parametrize("columns", [1, 2, 31, 64, 601])
def test_agrees_with_brute_force(rng, queries, dtype, columns):
    weights, x = draw(rng, 301, columns, dtype), draw(rng, queries, columns, dtype)
    for n in (1, 16, 301):
        check(weights, x, n)


@each_path
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_ties_go_to_the_lower_index(rng, queries, dtype):
    weights = draw(rng, 4, 40, dtype)[rng.integers(4, size=301)]
    check(weights, weights[:queries], 100)
    check(weights, draw(rng, queries, 40, dtype), 5)
    check(np.ones_like(weights), np.ones((queries, 40), dtype), 5)


@each_path
@pytest.mark.parametrize(
    ("dtype", "distort"),
    [
        pytest.param("float64", lambda X: X + 1e9, id="far from the origin"),
        pytest.param("float32", lambda X: X * np.r_[1e5, np.ones(39)], id="one large column"),
        pytest.param("float32", lambda X: X * np.exp(3 * X[:, :1]), id="outliers"),
        pytest.param("float32", lambda X: X * 1e-23, id="squares underflow float32"),
        pytest.param("float32", lambda X: X * 1e19, id="squares overflow float32"),
        pytest.param("float64", lambda X: np.sign(X[:, :1]) + X * 1e-7, id="two tight groups"),
    ],
)
def test_odd_data_do_not_change_the_answer(rng, queries, dtype, distort):
    X = distort(rng.normal(size=(400 + queries, 40))).astype(dtype)
    for n in (1, 5):
        check(X[:400], X[400:], n)


@pytest.mark.parametrize("columns", [search.BYTE_COLUMNS, search.BYTE_COLUMNS + 1])
@pytest.mark.parametrize("queries", [1, 6])
def test_the_farthest_bytes_do_not_overflow(columns, queries):
    weights = np.full((6, columns), -128, np.int8)
    check(weights, np.full((queries, columns), 127, np.int8), 6)


@pytest.mark.parametrize("dtype", [bool, np.int16, np.int64, np.float16, ">f4"])
def test_other_types_and_layouts_are_converted(rng, dtype):
    X = rng.integers(3, size=(60, 20)).astype(dtype)
    X.setflags(write=False)
    check(np.asfortranarray(X)[::-1, ::2], X[:3, 1::2], 4)


def test_signed_and_unsigned_bytes_are_compared_by_value():
    assert nearest_neurons(np.int8([[-128]]), np.uint8([255]), 1).distances == [383]


@each_path
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_pieces_give_the_same_answer(rng, monkeypatch, queries, n_jobs):
    for name, size in {"THREAD_WORK": 100, "PIECE_WORK": 10_000, "PIECE_QUERIES": 1}.items():
        monkeypatch.setattr(ranking, name, size)
    check(draw(rng, 301, 3, "int8") >> 6, draw(rng, queries, 3, "int8") >> 6, 90, n_jobs)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("n", [1, 2, 40])
def test_ties_among_distinct_rows_of_several_blocks(rng, dtype, n):
    X = rng.integers(2, size=(2500, 33)).astype(dtype)
    check(X[:2460], X[2460:], n)


@each_path
@pytest.mark.parametrize("unit", [1e-170, 1e200])
def test_extreme_magnitudes_give_the_answer_of_knn(rng, queries, unit):
    weights, x = rng.normal(size=(301, 9)), rng.normal(size=(queries, 9))
    indices, distances = twin.nearest_neurons(weights, x, 4)
    scaled = weights * unit, x * unit
    for found in (nearest_neurons(*scaled, 4), knn(scaled[0], 4, queries=scaled[1])):
        assert_array_equal(found.indices, indices)
        assert_allclose(found.distances / unit, distances, rtol=1e-12)


@each_path
@pytest.mark.parametrize("types", ["f4 f8", "f8 f4", "i1 f4", "f4 u1"])
def test_weights_and_queries_may_differ_in_type(instruction_set, monkeypatch, rng, queries, types):
    monkeypatch.setattr(search, "BLOCK_VALUES", 4000)
    first, second = types.split()
    check(draw(rng, 701, 21, first), draw(rng, queries, 21, second), 5)


def test_shapes_follow_the_queries():
    assert nearest_neurons(np.eye(3), np.ones(3), 2).indices.shape == (2,)
    assert nearest_neurons(np.eye(3), np.ones((1, 3)), 2).indices.shape == (1, 2)
    assert nearest_neurons(np.eye(3), np.ones((0, 3)), 2).distances.shape == (0, 2)


@each_path
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_numbers_must_be_finite(rng, queries, value, word):
    weights, x = draw(rng, 301, 35, "float32"), draw(rng, queries, 35, "float32")
    spoilt = weights.copy()
    spoilt[299, 34] = value
    with pytest.raises(ValueError, match=rf"weights contains {word} at \[299, 34\]"):
        nearest_neurons(spoilt, x, 1)
    x[0, 7] = value
    with pytest.raises(ValueError, match=rf"x contains {word} at \[0, 7\]"):
        nearest_neurons(weights, x, 1)


@pytest.mark.parametrize(
    ("weights", "x", "n", "message"),
    [
        (np.eye(3), np.ones(2), 1, "x has 2 columns, but weights has 3"),
        (np.eye(3), np.ones(3), 4, "n must be from 1 to 3; got 4"),
        (np.ones((0, 3)), np.ones(3), 1, r"weights must not be empty; got shape \(0, 3\)"),
        (np.ones(3), np.ones(3), 1, "weights must have 2 dimensions"),
    ],
)
def test_bad_arguments_are_named(weights, x, n, message):
    with pytest.raises(ValueError, match=message):
        nearest_neurons(weights, x, n)


def test_a_result_that_cannot_fit_is_refused():
    many = np.broadcast_to(0.0, (10**7, 1))
    with pytest.raises(MemoryError, match="GB"):
        nearest_neurons(many, many, 10**7)
