import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastclust._engine import scales, screening
from fastclust._engine.metrics import Rows
from fastclust._engine.search import search_own
from fastclust.kernels import knn, neighbor_graph
from tests.kernels.hard_tables import CASES, KINDS, METRICS, PARALLEL, hard_table
from tests.twins import distances as twin


def assert_same(found, expected):
    assert_array_equal(found.indices, expected[0])
    assert_allclose(found.distances, expected[1], rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_hard_tables_agree_with_brute_force(instruction_set, kind, metric):
    X, matrix = hard_table(kind, metric, 650, 19)
    assert_same(knn(X, 7, metric=metric), twin.knn(matrix, 7))
    found = knn(X[:500], 7, metric=metric, queries=X[450:])
    assert_same(found, twin.knn(matrix[450:, :500], 7, own=False))


@pytest.mark.parametrize(("kind", "metric"), [case for case in CASES if case[1] != "cosine"])
def test_few_columns_agree_with_brute_force(instruction_set, kind, metric):
    X, matrix = hard_table(kind, metric, 333, 3)
    assert_same(knn(X, 40, metric=metric), twin.knn(matrix, 40))
    found = knn(X[:170], 1, metric=metric, queries=X[150:])
    assert_same(found, twin.knn(matrix[150:, :170], 1, own=False))


@pytest.mark.parametrize("kind", PARALLEL)
def test_nearly_parallel_rows_are_as_near_as_float64_can_tell(instruction_set, kind):
    X, matrix = hard_table(kind, "cosine", 300, 19)
    indices, distances = knn(X, 5, metric="cosine")
    assert_allclose(distances, twin.knn(matrix, 5)[1], atol=2e-15)
    assert_allclose(distances, np.take_along_axis(matrix, indices, 1), atol=2e-15)
    assert (indices != np.arange(300)[:, None]).all()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("rows", "columns", "count"),
    [(2, 1, 1), (9, 5, 8), (65, 4, 1), (129, 1001, 15), (260, 8, 100), (260, 8, 259)],
)
def test_any_shape(instruction_set, metric, rows, columns, count):
    X, matrix = hard_table("noise", metric, rows, columns)
    assert_same(knn(X, count, metric=metric), twin.knn(matrix, count))
    assert_same(knn(matrix, count, metric="precomputed"), twin.knn(matrix, count))


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
@pytest.mark.parametrize("block", [64, 128, 192])
def test_division_of_the_work_changes_nothing(monkeypatch, block, n_jobs):
    monkeypatch.setattr(screening, "BLOCK_ROWS", block)
    monkeypatch.setattr(screening, "WORK_PER_THREAD", 1)
    X, matrix = hard_table("ties", "euclidean", 650, 19)
    assert_same(knn(X, 7, n_jobs=n_jobs), twin.knn(matrix, 7))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("power", [-900, 900])
def test_extreme_magnitudes(metric, power):
    X, matrix = hard_table("blobs", metric, 100, 6)
    indices, distances = twin.knn(matrix, 3)
    found = knn(np.ldexp(X, power), 3, metric=metric)
    assert_array_equal(found.indices, indices)
    assert_allclose(np.ldexp(found.distances, 0 if metric == "cosine" else -power), distances)


@pytest.mark.parametrize("dtype", ["i1", "u8", "f2", ">f4", "f8", np.longdouble])
def test_any_dtype_and_layout(rng, dtype):
    X = rng.integers(100, size=(12, 200)).astype(dtype).T[::-2]
    assert_same(knn(X, 4), twin.knn(twin.distances(X, X, "euclidean"), 4))


def test_queries_keep_their_precision():
    X = np.array([[0], [1]], np.float32)
    assert knn(X, 1, queries=[[0.5 + 1e-12]]).indices.tolist() == [[1]]
    assert knn(X, 2, queries=np.empty((0, 1))).indices.shape == (0, 2)
    found = knn(np.zeros((3, 3)), 2, metric="precomputed", queries=[[5, 1, 1]])
    assert found.indices.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [2, np.nan]], {}, r"X contains NaN at \[1, 1\]"),
        ([[0, np.inf], [2, 1]], {"metric": "cosine"}, r"infinity at \[0, 1\]"),
        ([[0], [1]], {"queries": [[np.nan]]}, "queries contains NaN"),
        ([[0], [1]], {"queries": [[0, 1]]}, "must have 1 columns"),
        ([[0]], {}, "at most 0 for 1 rows; got 1"),
        ([0, 1], {}, "2 dimensions"),
        (np.empty((3, 0)), {}, r"shape \(3, 0\)"),
        ([[0], [1]], {"metric": "l7"}, "'l7'"),
        ([[0], [1]], {"metric": "precomputed"}, "square"),
        ([[0, -2], [1, 0]], {"metric": "precomputed"}, r"negative distance -2.0 at \[0, 1\]"),
        ([[0, 1], [np.nan, 0]], {"metric": "precomputed"}, r"NaN at \[1, 0\]"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        knn(X, 1, **options)


def test_an_answer_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"needs [\d,.]+ GB"):
        knn(np.broadcast_to(0.0, (10**7, 2)), 10**7 - 1)


@pytest.mark.parametrize("count", [2, 9])
@pytest.mark.parametrize("bandwidth", [None, 1, 25])
def test_graph_agrees_with_its_twin(instruction_set, rng, count, bandwidth):
    X, matrix = hard_table("outliers", "euclidean", 120, 4)
    for order in (None, rng.permutation(120)):
        graph = neighbor_graph(X, count, bandwidth=bandwidth, order=order)
        expected = twin.neighbor_graph(matrix, count, bandwidth, order)
        assert_allclose(graph.toarray(), expected, rtol=1e-12)
        assert graph.has_canonical_format
        assert graph.nnz == np.count_nonzero(expected)
        assert (graph != graph.T).nnz == 0


def test_graph_of_lopsided_distances_takes_the_larger_weight():
    graph = neighbor_graph([[0, 1], [4, 0]], 1, metric="precomputed")
    assert_allclose(graph.data, np.exp(-1 / 4))


@pytest.mark.parametrize("kind", ["duplicates", "all the same", "some zeros"])
def test_duplicates_get_positive_weights(kind):
    graph = neighbor_graph(hard_table(kind, "euclidean", 120, 4)[0], 11)
    assert graph.data.min() > 0
    assert graph.data.max() == 1
    assert np.diff(graph.indptr).min() >= 11


def test_a_band_may_leave_no_edges():
    assert neighbor_graph([[0], [9], [1], [8]], 1, bandwidth=1).nnz == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bandwidth": 0}, "at least 1; got 0"),
        ({"bandwidth": 1, "order": [0, 1]}, "all 3 rows; got 2"),
        ({"bandwidth": 1, "order": [0, 2, 2]}, "row 1 is missing"),
    ],
)
def test_a_bad_band_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        neighbor_graph(np.eye(3), 1, **options)


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_splitting_by_scale_changes_nothing(monkeypatch, kind, metric):
    monkeypatch.setattr(scales, "CLUMP_ROWS", 4)
    X, matrix = hard_table(kind, metric, 650, 19)
    assert_same(knn(X, 7, metric=metric, n_jobs=3), twin.knn(matrix, 7))


@pytest.mark.parametrize("kind", ["missing values", "outliers", "far apart", "heavy tails"])
def test_most_rows_get_a_grid_that_tells_them_apart(rng, kind):
    blurred = []

    def search(codes, answer, threads):
        blurred.append(len(codes) - len(np.unique(codes.values >> 2, axis=0)))
        screening.search_within(codes, answer, threads)

    search_own(Rows(KINDS[kind](rng.normal(size=(3000, 20)), rng), "euclidean"), 5, 1, search)
    assert sum(blurred) < 1000


@pytest.mark.parametrize("count", [1, 15, 126, 127])
@pytest.mark.parametrize("step", [1, 0.1])
def test_a_lattice_ties_by_index(instruction_set, rng, step, count):
    X = rng.permutation(np.indices((20, 20)).reshape(2, -1).T)
    found = knn(X * step, count)
    assert_allclose(found.distances, twin.knn(twin.distances(X, X, "euclidean"), count)[1] * step)
    tied = np.diff(found.distances) == 0
    assert (np.diff(found.indices)[tied] > 0).all()
    if step == 1:
        assert_same(found, twin.knn(twin.distances(X, X, "euclidean"), count))


@pytest.mark.parametrize("rank", [2, 12])
def test_a_tree_is_tried_on_a_dozen_columns(rng, rank):
    X = rng.normal(size=(2100, rank)) @ rng.normal(size=(rank, 12))
    matrix = twin.distances(X[:100], X, "euclidean")
    found = knn(X, 9)
    assert_array_equal(found.indices[:100], twin.knn(matrix, 9)[0])
