from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from fastclust import cluster_vectors, gaic
from fastclust.errors import UsageError
from fastclust.features.units import dominant_column, standardize


def save(path, values, headings=()):
    np.savetxt(path, values, "%.6g", ",", header=",".join(headings), comments="")
    return path


def is_scaled(result):
    return any("Standardized" in note for note in result.notes)


def test_columns_in_different_units_are_standardized(tmp_path):
    wine = load_wine()
    path = save(tmp_path / "wine.csv", wine.data, wine.feature_names)
    result = cluster_vectors(path, 3)
    assert adjusted_rand_score(wine.target, result.labels) > 0.65  # Unscaled, it is about 0.4.
    assert "column 13 ('proline') would outweigh" in result.notes[1]
    assert not is_scaled(cluster_vectors(path, 3, scale="none"))


def test_bare_numbers_are_scaled_only_on_request(tmp_path):
    wine = load_wine().data
    np.save(tmp_path / "wine.npy", wine)
    for path in (tmp_path / "wine.npy", save(tmp_path / "wine.csv", wine)):
        assert not is_scaled(cluster_vectors(path, 3))
        assert is_scaled(cluster_vectors(path, 3, scale="standard"))
    with pytest.raises(UsageError, match="cannot be standardized"):
        cluster_vectors(path, scale="standard", metric="precomputed")


def test_only_a_plain_difference_of_units_counts(rng):
    even = rng.normal(size=(200, 50))
    flagged = np.c_[20 * even[:, :2], even[:, 2] > 0, np.full(200, 7)]
    flagged[0, 0] = -999_999
    assert dominant_column(flagged, series=False) is None
    assert dominant_column(load_digits().data, series=True) is None
    assert dominant_column(even / np.arange(1, 51), series=True) is None
    assert dominant_column(load_wine().data, series=True) == 12
    assert dominant_column(even[:, :3] * [1, 3000, 2000], series=False) == 1


def test_standardizing_spares_flags_and_ignores_the_order_of_rows(rng):
    values = np.c_[rng.normal(5e6, 30, 99), rng.random(99) * 1e300, np.full(99, 7), np.eye(99)[0]]
    expected = np.c_[scale(values[:, :3] / [1, 1e300, 1]), values[:, 3]]
    backward = values[::-1].copy()
    standardize(values, center=True)
    standardize(backward, center=True)
    np.testing.assert_allclose(values, expected, atol=1e-6)
    np.testing.assert_array_equal(values, backward[::-1])


@pytest.mark.parametrize("zeros", [[0, 31], range(60)])
def test_zeros_have_no_direction(tmp_path, rng, zeros):
    values = np.eye(3)[np.arange(60) // 30] + rng.normal(0, 0.02, (60, 3))
    values[zeros] = 0
    np.save(tmp_path / "a.npy", values)
    result = cluster_vectors(tmp_path / "a.npy", 2, metric="cosine")
    expected = np.where(values.any(axis=1), np.arange(60) // 30, -1)
    assert adjusted_rand_score(expected, result.labels) == 1
    assert [at for at, row in enumerate(result.rows) if row.status == "unmatched"] == list(zeros)


def test_names_part_a_group_and_numbers_outlast_new_rows(tmp_path, rng):
    angles = np.r_[
        0, np.linspace(0, 0.4, 40), np.linspace(2, 2.4, 30), np.linspace(2, 2.4, 50) + 1e-3
    ]
    values = np.c_[np.cos(angles), np.sin(angles)]
    values[0] = 0
    options = {"metric": "cosine", "output": tmp_path / "out"}
    path = save(tmp_path / "a.csv", values[:71])
    first = cluster_vectors(path, 2, **options).labels
    later = cluster_vectors(save(path, values), 2, **options).labels
    np.testing.assert_array_equal(later[:71], first)
    named = cluster_vectors(path, 2, names={"1": "low", "40": "high"}, **options).labels
    assert named[0] == -1
    assert named[1] == named[5] != named[35] == named[40]


def test_the_summary_names_the_other_levels(tmp_path, rng, monkeypatch):
    values = rng.normal(size=(60, 2))
    levels = np.arange(60) % [[2], [3], [12]]
    found = replace(gaic.cluster(values), labels=levels[1], levels=levels)
    monkeypatch.setattr(gaic, "cluster", lambda *arguments, **options: found)
    np.save(tmp_path / "a.npy", values)
    assert cluster_vectors(tmp_path / "a.npy").notes[-1].endswith("to try with -k: 2, 12.")
