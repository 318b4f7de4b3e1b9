from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fastclust._engine import cooccurrence
from fastclust.errors import UsageError
from fastclust.kernels import glcm
from tests.twins import texture as twin

NEIGHBORS = [(0, 1), (1, 1), (1, 0), (1, -1)]


def test_an_offset_leads_from_the_row_level_to_the_column_level():
    down, left = glcm([[0, 1], [2, 3]], [(1, 0), (0, -1)], 4)
    assert np.argwhere(down).tolist() == [[0, 2], [1, 3]]
    assert np.argwhere(left).tolist() == [[1, 0], [3, 2]]


@pytest.mark.parametrize("axes", [2, 3])
def test_any_shape_offset_and_mask_equals_the_twin(instruction_set, rng, axes):
    for trial in range(80):
        levels = rng.choice([1, 2, 3, 5, 8, 17, 256, 257])
        image = rng.integers(0, levels, rng.integers(1, 60 if axes == 2 else 18, axes))
        reach = rng.choice([1, 3, 20])
        offsets = rng.integers(-reach, reach + 1, (rng.integers(1, 7), axes))
        mask = rng.random(image.shape) < 0.7 if trial % 3 == 0 else None
        np.testing.assert_array_equal(
            glcm(image, offsets, levels, mask=mask), twin.glcm(image, offsets, levels, mask)
        )


@pytest.mark.parametrize("levels", [4, 12, 32, 200, 256, 300])
def test_large_images_with_flat_parts_equal_the_twin(instruction_set, rng, levels):
    image = rng.integers(0, levels, (520, 530))
    image[100:300] = levels - 1
    offsets = [(0, 1), (-2, 3), (1, -1)]
    np.testing.assert_array_equal(glcm(image, offsets, levels), twin.glcm(image, offsets, levels))


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_blocks_of_any_size_add_up(rng, monkeypatch, n_jobs):
    monkeypatch.setattr(cooccurrence, "MIN_BLOCK", 100)
    monkeypatch.setattr(cooccurrence, "MAX_BLOCK", 700)
    volume = rng.integers(0, 3, (11, 13, 17))
    offsets = [(0, 0, 1), (-1, 1, 0), (1, 0, -1), (7, 0, 0)]
    np.testing.assert_array_equal(
        glcm(volume, offsets, 3, n_jobs=n_jobs), twin.glcm(volume, offsets, 3)
    )


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "i8", "f4"])
def test_any_layout_and_type_from_several_threads(rng, dtype):
    image = rng.integers(0, 6, (20, 31)).astype(dtype)
    image.flags.writeable = False
    views = [image, image.T, image[::-2, 1::3], image[:, :1], np.broadcast_to(image[0], (5, 31))]
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda view: glcm(view, NEIGHBORS, 6, symmetric=True), views)
    for view, answer in zip(views, answers, strict=True):
        counts = twin.glcm(view.astype(int), NEIGHBORS, 6)
        np.testing.assert_array_equal(answer, counts + counts.transpose(0, 2, 1))


def test_nothing_to_pair_counts_nothing():
    assert not glcm(np.empty((3, 0), int), NEIGHBORS, 2).any()
    assert not glcm([[1, 1]], [(2**62, -(2**63))], 2).any()


def test_pixels_outside_the_mask_may_hold_anything():
    for other in (np.nan, -5, 1000):
        assert glcm([[1, 0, other]], [(0, 1)], 2, mask=[[1, 1, 0]]).tolist() == [[[0, 0], [1, 0]]]


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_small_mask_in_a_large_volume(rng, order):
    volume = np.asarray(rng.integers(0, 5, (140, 40, 50)), order=order)
    mask, offsets = np.zeros_like(volume, bool), [(0, 0, 1), (1, -1, 0), (9, 0, 0)]
    assert not glcm(volume, offsets, 5, mask=mask).any()
    mask[3:8, 20:, 7:19] = rng.random((5, 20, 12)) < 0.6
    np.testing.assert_array_equal(
        glcm(volume, offsets, 5, mask=mask), twin.glcm(volume, offsets, 5, mask)
    )
    volume[0, 0, 0], volume[4, 21, 9], mask[4, 21, 9] = 6, 7, True
    with pytest.raises(UsageError, match=r"got 7 at \[4, 21, 9\]"):
        glcm(volume, offsets, 5, mask=mask)


@pytest.mark.parametrize(
    ("image", "offsets", "levels", "message"),
    [
        ([[0, 8]], NEIGHBORS, 8, r"0 to 7; got 8 at \[0, 1\]. Use quantize"),
        ([[-1, 0]], NEIGHBORS, 8, r"got -1 at \[0, 0\]"),
        ([[0, 0.5]], NEIGHBORS, 8, "got 0.5"),
        ([[0, np.nan]], NEIGHBORS, 8, "NaN"),
        ([[0, 1]], NEIGHBORS, 65536, "levels .* got 65536"),
        ([0, 1], NEIGHBORS, 2, r"got shape \(2,\)"),
        ([[0, 1]], (0, 1), 2, r"list of integer \(row, column\)"),
        ([[0, 1]], [(0, 0.5)], 2, "0.5"),
        ([[0, 1]], [(0, 1), (1,)], 2, "offsets"),
        ([[[0, 1]]], NEIGHBORS, 2, r"\(plane, row, column\)"),
    ],
)
def test_bad_input_is_named(image, offsets, levels, message):
    with pytest.raises(UsageError, match=message):
        glcm(image, offsets, levels)


def test_tables_that_cannot_fit_are_refused():
    with pytest.raises(MemoryError, match=r"needs .* GB"):
        glcm([[0]], [(0, 1)] * 100_000, 4096)
