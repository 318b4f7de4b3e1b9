"""What the defaults must find when they are not told the number of groups."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_circles, make_moons

from fastclust import score
from fastclust.gaic import cluster
from tests.gaic.tables import blobs, same_groups


@pytest.mark.parametrize("draw", ["normal", "uniform"])
@pytest.mark.parametrize(
    ("rows", "columns"),
    [*((n, d) for n in (50, 400, 3000) for d in (1, 2, 8, 768)), (50_000, 1), (50_000, 2)],
)
def test_a_featureless_cloud_is_one_group(rng, draw, rows, columns):
    found = cluster(getattr(rng, draw)(size=(rows, columns)))
    assert not found.labels.any()
    assert len(found.levels) == 1


@pytest.mark.parametrize("columns", [1, 2, 8])
@pytest.mark.parametrize("rows", [100, 1000, 30_000])
def test_two_clouds_six_deviations_apart_are_two_at_any_size(rng, rows, columns):
    X, truth = blobs(rng, [rows // 2] * 2, columns, spacing=6)
    labels = cluster(X).labels
    assert labels.max() == 1
    assert score(truth, labels).ari > 0.95


def spirals(rng):
    turn, truth = np.sqrt(rng.random(1500)) * 8 + 1.5, rng.integers(2, size=1500)
    places = turn * np.exp(1j * (turn + np.pi * truth))
    return np.column_stack([places.real, places.imag]) + rng.normal(0, 0.15, (1500, 2)), truth


def ball_in_shell(rng):
    X, truth = rng.normal(size=(800, 3)), np.arange(800) % 2
    X[1::2] *= 10 / np.linalg.norm(X[1::2], axis=1, keepdims=True)
    return X, truth


@pytest.mark.parametrize(
    "draw",
    [
        spirals,
        ball_in_shell,
        lambda rng: make_moons(600, noise=0.06, random_state=0),
        lambda rng: make_circles(600, noise=0.05, factor=0.4, random_state=0),
    ],
)
def test_curved_groups_are_found_whole(rng, draw):
    X, truth = draw(rng)
    assert same_groups(cluster(X).labels, truth)


@pytest.mark.parametrize(
    ("columns", "spread"), [(2, 2000), (8, 20), (64, 3), (768, 1.5), (768, 0.7)]
)
def test_hundreds_of_tiny_groups_are_found(rng, columns, spread):
    truth = np.arange(300).repeat(rng.integers(2, 5, 300))
    X = rng.normal(0, spread, (300, columns))[truth] + rng.normal(size=(len(truth), columns))
    assert score(truth, cluster(X).labels).ari > 0.97


@pytest.mark.parametrize("questions", [2, 3, 6])
@pytest.mark.parametrize("rows", [500, 20_000])
def test_whole_number_answers_show_their_camps(rng, rows, questions):
    truth, noise = np.arange(rows) % 2, rng.normal(0, 0.7, (rows, questions))
    labels = cluster((noise + np.where(truth[:, None], 4.5, 1.5)).round().clip(1, 5)).labels
    assert labels.max() == 1
    assert score(truth, labels).ari > 0.8
    assert not cluster((1.5 * noise + 3).round().clip(1, 5)).labels.any()


@pytest.mark.parametrize("columns", [1, 2, 40])
@pytest.mark.parametrize("copies", [1, 3, 50, 5000])
def test_a_far_row_or_heap_is_a_group_of_its_own(rng, columns, copies):
    X, truth = blobs(rng, [200, 200], columns)
    X, truth = np.vstack([X, np.full((copies, columns), -40.0)]), np.append(truth, [2] * copies)
    assert same_groups(cluster(X).labels, truth)


def test_a_stray_row_neither_cuts_up_a_cloud_nor_takes_one_of_k_groups(rng):
    X, truth = blobs(rng, [300, 300], 3, spacing=10)
    X = np.vstack([X, [0, 1e6, 0]])
    assert np.bincount(cluster(X[np.append(truth == 0, True)]).labels).tolist() == [300, 1]
    assert same_groups(cluster(X, 2).labels[:-1], truth)


def test_repeating_a_table_changes_nothing(rng):
    X, _ = blobs(rng, [60, 40], 3, spacing=6)
    for count in (None, 7):
        repeated = cluster(X.repeat(20, axis=0), count).labels
        assert (repeated == cluster(X, count).labels.repeat(20)).all()


@pytest.mark.parametrize("heaps", [np.eye(3), [[0, 0], [9, 9]], np.arange(24).reshape(8, 3) ** 2])
def test_a_few_heaps_are_a_group_each(heaps):
    assert np.bincount(cluster(np.repeat(heaps, 100, axis=0)).labels).tolist() == [100] * len(heaps)


@pytest.mark.parametrize("count", [None, 6])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_the_order_of_rows_does_not_matter_even_with_ties(rng, metric, count):
    X, order = load_digits().data[:600], rng.permutation(600)
    if metric == "precomputed":
        X = abs(X[:, None] - X).sum(axis=2)
    shuffled = X[np.ix_(order, order)] if metric == "precomputed" else X[order]
    first, second = (cluster(table, count, metric=metric) for table in (X, shuffled))
    assert same_groups(first.labels[order], second.labels)
    assert (first.confidence[order] == second.confidence).all()


def test_the_order_of_rows_does_not_matter_to_the_approximate_search(rng):
    X, order = rng.normal(size=(21_000, 12)), rng.permutation(21_000)
    assert same_groups(cluster(X, 5).labels[order], cluster(X[order], 5).labels)


def test_another_seed_changes_little():
    X = load_digits().data
    assert score(cluster(X).labels, cluster(X, random_state=1).labels).ari > 0.9


def test_levels_hold_the_families_and_their_members(rng):
    truth = np.arange(12).repeat(100)
    centers = rng.normal(0, 20, (3, 8))[truth // 4] + 4.5 * np.eye(8)[truth % 4]
    found = cluster(centers + rng.normal(size=(1200, 8)))
    counts = (found.levels.max(axis=1) + 1).tolist()
    assert counts == sorted(set(counts))
    assert any((level == found.labels).all() for level in found.levels)
    assert same_groups(found.levels[counts.index(3)], truth // 4)
    assert score(truth, found.levels[counts.index(12)]).ari > 0.95


def test_multiples_of_a_row_are_copies_under_cosine(rng):
    X = rng.integers(1, 9, (60, 6)) + 40 * np.eye(6, dtype=int)[np.arange(60) % 2]
    multiples = np.vstack([X * factor for factor in range(1, 21)])
    assert same_groups(cluster(multiples, metric="cosine").labels, np.arange(1200) % 2)
