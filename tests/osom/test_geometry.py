import numpy as np
import pytest

from fastclust.features.aggregation import count_bits
from fastclust.osom.geometry import find_consensus, to_full_side
from fastclust.osom.screening import promise
from fastclust.osom.store import View
from tests.osom.photos import moved, noisy, random_keypoints
from tests.twins import geometry as twin


def two_views(rng, count, true):
    """Return keypoints of which the first `true` follow one slanted map, and their pairs."""
    first, second = random_keypoints(rng, count), random_keypoints(rng, count)
    slanted = first[:true].copy()
    slanted[:, :2] = slanted[:, :2] @ (np.eye(2) + rng.uniform(-0.08, 0.08, (2, 2)))
    second[:true] = moved(slanted, rng.uniform(0, 6), rng.uniform(0.7, 1.4), 30 - 20j)
    second[:, :2] += rng.normal(0, 0.5, (count, 2))
    return first, second, np.tile(np.arange(count, dtype=np.int32)[:, None], 2)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 33, 120])
def test_support_and_patches_are_the_twins(rng, count):
    first, second, pairs = two_views(rng, count, count // 2)
    expected = twin.neighbor_support(first, second, pairs)
    weights = rng.random(count, np.float32)
    found = find_consensus(first, second, pairs, weights)
    np.testing.assert_array_equal(found.support, expected)
    np.testing.assert_array_equal(found.repeats, twin.patch_sizes(found.motions))
    credit = np.interp(found.errors, (2, 10, 35), (0.7, 0.33, 0)) + 0.3 * (expected >= 3)
    assert found.evidence == pytest.approx(weights @ (credit / np.sqrt(found.repeats)))


@pytest.mark.parametrize("seed", range(8))
def test_the_affine_map_is_found_among_five_times_as_many_false_matches(seed):
    first, second, pairs = two_views(np.random.default_rng(seed), 240, 40)
    errors = find_consensus(first, second, pairs, np.ones(240, np.float32)).errors
    expected = twin.affine_errors(first[:, :2], second[:, :2], slice(40))
    np.testing.assert_allclose(errors[:40], expected[:40], atol=0.1)
    assert errors[40:].min() > 8


@pytest.mark.parametrize("count", [0, 1, 30])
def test_matches_without_support_fit_no_map(rng, count):
    found = find_consensus(*two_views(rng, count, 0), np.ones(count, np.float32))
    assert found.errors.tolist() == [np.inf] * count


def test_only_large_photos_are_rescaled():
    point = np.float32([[800, 400, 4, 1]])
    points, size = to_full_side(point, np.array([1024, 768]))
    assert (points.tolist(), size.tolist()) == ([[400, 200, 2, 1]], [512, 384])
    assert to_full_side(point, np.array([300, 200]))[0].tolist() == point.tolist()


@pytest.mark.parametrize("count", [1, 60, 300])
def test_the_screen_is_the_twins(rng, count):
    first, second, _ = two_views(rng, count, count)
    codes = rng.integers(256, size=(count, 32), dtype=np.uint8)
    others = [noisy(codes, rng, 0.2), codes[:0], noisy(codes, rng, 0.5), noisy(codes, rng)[:50]]
    sources = [View(other, second[: len(other)], None) for other in others]
    found = promise(sources, View(codes, first, None), 16)
    np.testing.assert_allclose(found, twin.promise(codes, first, others, second), rtol=1e-5)
    assert count == 1 or found[0] > 10 * found[2]


def test_bit_counts_are_the_twins(rng):
    codes, groups = rng.integers(256, size=(500, 32), dtype=np.uint8), rng.integers(6, size=500)
    np.testing.assert_array_equal(count_bits(codes, groups, 7), twin.count_bits(codes, groups, 7))
