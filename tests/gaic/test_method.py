import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_circles, make_moons

from fastclust import kernels, score
from fastclust.gaic import cluster, predict
from tests.gaic.tables import blobs, same_groups


def test_six_items_by_hand():
    # Item  at   4 nearest    within T = 2   σ (the fourth distance)
    #   0    0   1 2 5 3      1 2            10
    #   1    1   0 2 5 3      0 2 3           9
    #   2    3   5 1 0 3      1 0 3           7
    #   3   10   4 5 2 1      4 5 2 1         9
    #   4   12   3 5 2 1      3 5 2          11
    #   5    4   2 1 0 3      3               6
    # Item 5 lies beside item 2, but the band leaves it only its edges to items 3 and 4.
    at, sigma = np.array([0, 1, 3, 10, 12, 4]), [10, 9, 7, 9, 11, 6]
    edges = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (2, 4), (3, 4), (3, 5), (4, 5)]
    expected = np.zeros((6, 6))
    for i, j in edges:
        expected[i, j] = expected[j, i] = np.exp(-((at[i] - at[j]) ** 2) / (sigma[i] * sigma[j]))

    found = cluster(at[:, None], 2, n_neighbors=4, bandwidth=2, resolution=1)
    np.testing.assert_allclose(found.graph.toarray(), expected)
    assert found.labels.tolist() == [0, 0, 0, 1, 1, 1]
    walk = expected / expected.sum(axis=1, keepdims=True) * (found.labels[:, None] == found.labels)
    np.testing.assert_allclose(found.confidence**3, walk @ walk @ walk.sum(axis=1))
    assert cluster(at[:, None], 2, n_neighbors=4).labels.tolist() == [0, 0, 0, 1, 1, 0]


def test_a_given_resolution_is_the_published_method(rng):
    X = rng.normal(size=(300, 3))
    plain = kernels.evolve(kernels.neighbor_graph(X, 10))
    assert same_groups(cluster(X, n_neighbors=10, resolution=1).labels, plain)
    merged = kernels.merge_clusters(X, plain, 3)
    assert same_groups(cluster(X, 3, n_neighbors=10, resolution=1).labels, merged)


@pytest.mark.parametrize("columns", [1, 2, 5, 40])
@pytest.mark.parametrize(
    "sizes", [[40], [3000], [10] * 3, [1500] * 2, [500, 10], [30] * 8, [900, 90, 9]], ids=str
)
def test_separate_blobs_are_found_with_and_without_their_number(rng, sizes, columns):
    X, truth = blobs(rng, sizes, columns)
    for count in (None, len(sizes)):
        labels = cluster(X, count).labels
        assert same_groups(labels, truth)
        assert np.bincount(labels).tolist() == sizes


@pytest.mark.parametrize("columns", [1, 2, 20])
def test_chance_gaps_seldom_split_one_of_many_blobs(rng, columns):
    X, truth = blobs(rng, [30] * 100, columns)
    labels = cluster(X).labels
    assert len(set(zip(labels, truth, strict=True))) == labels.max() + 1 <= 102


def test_rows_between_overlapping_blobs_do_not_bridge_them(rng):
    truth = rng.integers(30, size=12_000)
    X = rng.normal(0, 0.8, (30, 32))[truth] + rng.normal(size=(12_000, 32))
    assert 25 <= cluster(X).labels.max() + 1 <= 30  # The closest are under four deviations apart.
    assert score(truth, cluster(X, 30).labels).ari > 0.8


@pytest.mark.parametrize("shape", [make_moons, lambda *a, **k: make_circles(*a, **k, factor=0.4)])
def test_curved_groups_stay_whole(shape):
    X, truth = shape(1500, noise=0.05, random_state=0)
    assert same_groups(cluster(X, 2).labels, truth)


def test_islands_that_outnumber_k_merge_by_distance(rng):
    centers = [[0, 0], [40, 0], [200, 0], [200, 8]]
    X = np.vstack([rng.normal(center, 0.3, (30, 2)) for center in centers])
    assert same_groups(cluster(X, 3).labels, np.repeat([0, 1, 2, 2], 30))
    assert same_groups(cluster(X, 2).labels, np.repeat([0, 0, 1, 1], 30))


def test_handwritten_digits():
    X, truth = load_digits(return_X_y=True)
    assert min(score(truth, cluster(X, count).labels).nmi for count in (None, 10)) > 0.85


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "precomputed"])
@pytest.mark.parametrize("unit", [1, 1e-170, 1e170])
def test_every_metric_finds_the_groups_in_any_unit(rng, metric, unit):
    truth = np.arange(3).repeat([400, 100, 30])
    X = 20 * np.eye(3)[truth] + rng.normal(size=(530, 3))
    table = (cdist(X, X) if metric == "precomputed" else X) * unit
    table.flags.writeable = False
    assert cluster(table, metric=metric).labels.tolist() == truth.tolist()


@pytest.mark.parametrize("settings", [{}, {"resolution": 0}, {"bandwidth": 1}, {"n_neighbors": 1}])
@pytest.mark.parametrize("levels", [1, 2, 4, 1000])
def test_there_are_exactly_as_many_groups_as_asked(rng, levels, settings):
    for rows in (1, 2, 3, 17):
        X = rng.integers(levels, size=(rows, 2))
        for count in range(1, rows + 1):
            assert set(cluster(X, count, **settings).labels) == set(range(count))


def test_the_band_follows_the_order(rng):
    X = rng.normal(size=(90, 6)) + np.repeat([0, 20, 0], 30)[:, None]
    places = rng.permutation(90)
    settings = {"n_neighbors": 30, "bandwidth": 15}
    labels = cluster(X[places], order=places.argsort(), **settings).labels
    assert same_groups(labels, places // 30)


def test_threads_do_not_change_the_answer(rng):
    X = rng.normal(size=(2500, 6))
    assert (cluster(X, 9, n_jobs=1).labels == cluster(X, 9, n_jobs=3).labels).all()


def test_confidence_is_lowest_between_groups(rng):
    X, _ = blobs(rng, [300, 300], 2, spacing=5)
    confidence, off_center = cluster(X, 2).confidence, abs(X[:, 0] - 2.5)
    assert confidence[off_center > 2].min() > 0.95 > confidence[off_center < 0.5].mean()


def test_neighbors_outvote_a_stray_row_unless_it_is_the_query():
    X, labels = np.arange(7.0)[:, None], np.array([0, 0, 0, 1, 0, 0, 0])
    found, shares = predict(X, labels, [[3.1], [3]], n_neighbors=5)
    assert found.tolist() == [0, 1]
    assert shares[0] > 0.5 > shares[1]


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 5}, "at most the . rows of X; got 5"),
        ({"n_clusters": 0}, "n_clusters.*0"),
        ({"n_neighbors": "many"}, "n_neighbors.*many"),
        ({"resolution": "high"}, "resolution.*high"),
        ({"metric": "hamming"}, "metric.*hamming"),
    ],
)
def test_bad_settings_are_named(rows, settings, message):
    with pytest.raises(ValueError, match=message):
        cluster(np.eye(rows), **settings)
