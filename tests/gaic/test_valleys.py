import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fastclust.gaic.points import locator
from fastclust.gaic.valleys import _heights, cloud, separation


def score(first, second):
    return separation(cloud(first, len(first)), cloud(second, len(second)), 0.1)


def test_each_row_is_left_out_of_its_own_center(rng):
    own, other = rng.normal(size=(9, 5)), rng.normal(size=5)
    expected = []
    for index, row in enumerate(own):
        center = np.delete(own, index, axis=0).mean(axis=0)
        expected.append(
            (row - (center + other) / 2) @ (center - other) / np.linalg.norm(center - other)
        )
    axis = own.mean(axis=0) - other
    np.testing.assert_allclose(_heights(cloud(own, 9), axis, axis @ axis), expected)


@pytest.mark.parametrize("columns", [1, 3, 300])
def test_halves_of_one_cloud_have_no_valley_until_they_move_apart(rng, columns):
    X = rng.normal(size=(80, columns))
    left, right = X[X[:, 0] < 0], X[X[:, 0] >= 0]
    assert score(left, right) < 0 < score(left, right + 8 * np.eye(columns)[0])
    assert score(left, left) < 0


def test_distances_are_turned_back_into_points(rng):
    X = rng.normal(size=(300, 4))
    points = locator(cdist(X, X), "precomputed", 1, 0)(np.arange(300))
    found, expected = cdist(points, points), cdist(X, X)
    np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-6)
