import numpy as np
import pytest

from fastclust._ext import glyphs
from tests.twins import glyphs as twin


@pytest.fixture
def kernels(instruction_set):
    return glyphs


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (33, 131)])
@pytest.mark.parametrize("density", [0, 0.2, 0.45, 1])
def test_runs_cover_the_blobs(kernels, rng, shape, density):
    ink = (rng.random(shape) < density).astype(np.uint8)
    runs, count = kernels.find_runs(ink)
    painted = np.full(shape, -1)
    for row, start, stop, blob in runs:
        painted[row, start:stop] = blob
    np.testing.assert_array_equal(painted, twin.blobs(ink))
    assert count == painted.max() + 1


def test_measures_and_squares_match_the_pixels(kernels, rng):
    ink = (rng.random((40, 50)) < 0.35).astype(np.uint8)
    runs, count = kernels.find_runs(ink)
    masks = [twin.blobs(ink) == blob for blob in range(count)]
    measures = kernels.measure_blobs(runs, count, 0)
    np.testing.assert_allclose(measures, [twin.measures(mask) for mask in masks], rtol=1e-5)

    # Every other blob, in frames that cut some of it off and leave some room.
    frames = measures[::2, :4] + rng.uniform(-0.4, 0.4, (len(masks[::2]), 4)).astype(np.float32)
    glyph_of_blob = np.where(np.arange(count) % 2, -1, np.arange(count) // 2).astype(np.int32)
    expected = [twin.square(mask, frame) for mask, frame in zip(masks[::2], frames, strict=True)]
    squares = kernels.draw_glyphs(runs, glyph_of_blob, frames, 0)
    np.testing.assert_allclose(squares, expected, atol=1e-3)


def test_a_sloping_row_of_dots_is_levelled(kernels):
    ink = np.zeros((12, 100), np.uint8)
    ink[np.arange(10), 10 * np.arange(10)] = 1
    heights = kernels.measure_blobs(*kernels.find_runs(ink), 0.1)[:, 6]
    np.testing.assert_allclose(heights, 0.45, atol=1e-5)


@pytest.mark.parametrize("count", [0, 1, 300])
def test_lines_match_a_search_of_all_pairs(kernels, rng, count):
    corners = rng.integers(0, 200, (count, 2))
    boxes = np.hstack([corners, corners + rng.integers(2, 12, (count, 2))]).astype(np.float32)
    boxes = boxes[np.argsort(boxes[:, 1] + boxes[:, 3])]
    np.testing.assert_array_equal(kernels.link_lines(boxes, 4, 9), twin.lines(boxes, 4, 9))


def test_edge_histograms_split_each_gradient_between_two_directions(kernels, rng):
    squares, zones = rng.random((3, 16, 16), np.float32), rng.random((4, 16), np.float32)
    expected = [twin.edge_histogram(square, zones) for square in squares]
    np.testing.assert_allclose(kernels.edge_histograms(squares, zones), expected, rtol=1e-4)


def test_stacks_equal_the_twin(kernels, rng):
    corners = rng.uniform(0, 100, (120, 2))
    boxes = np.hstack([corners, corners + rng.uniform(1, 9, (120, 2))], dtype=np.float32)
    boxes = boxes[np.argsort(boxes[:, 0])]
    expected = np.unique(twin.join_stacked(boxes, 3, 14), return_inverse=True)[1]
    assert 20 < expected.max() < 100
    np.testing.assert_array_equal(kernels.join_stacked(boxes, 3, 14), expected)


def test_rows_are_summed_by_group(kernels, rng):
    rows, groups = rng.normal(size=(50, 19)).astype(np.float32), rng.integers(4, size=50)
    expected = [rows[groups == group].sum(axis=0) for group in range(6)]
    np.testing.assert_allclose(kernels.sum_by_group(rows, groups, 6), expected, atol=1e-5)
