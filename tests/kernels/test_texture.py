from functools import cache, partial

import numpy as np
import pytest

from fastclust._engine import regions, texture_checks
from fastclust.errors import UsageError
from fastclust.kernels import (
    HARALICK_FEATURES,
    IBSI_FEATURES,
    TEXTURE_FEATURES,
    haralick,
    texture,
    texture_map,
)
from tests.twins import texture as twin

NEIGHBORS = [(0, 1), (1, 1), (1, 0), (1, -1)]
ALL = (*TEXTURE_FEATURES, *IBSI_FEATURES)
AGGREGATES = [None, "average", "merge", "slice-average", "slice-merge"]
# The second information measure is a square root, which magnifies rounding near zero.
TOLERANCE = np.array([1e-5 if name.endswith("2") else 1e-9 for name in ALL])


def assert_features_equal(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))
    wrong = abs(actual - expected) > TOLERANCE[: actual.shape[-1]] * (1 + abs(expected))
    assert not wrong.any(), (np.argwhere(wrong), actual[wrong], expected[wrong])


@pytest.mark.parametrize(("shape", "levels"), [((1, 9), 2), ((150, 90), 3), ((5, 6, 7), 300)])
def test_features_equal_the_published_formulas(instruction_set, rng, shape, levels):
    image = np.sort(rng.integers(0, levels, shape))
    offsets = rng.integers(-2, 3, (4, len(shape)))
    for mask in (None, rng.random(shape) < 0.6):
        assert_features_equal(
            haralick(image, offsets, levels, mask=mask, features=ALL),
            twin.haralick(image, offsets, levels, ALL, mask),
        )


@pytest.mark.parametrize("aggregate", AGGREGATES)
@pytest.mark.parametrize("shape", [(9, 11), (3, 10, 12)])
def test_aggregates_of_masks_and_regions_equal_the_twin(
    instruction_set, rng, monkeypatch, shape, aggregate
):
    monkeypatch.setattr(texture_checks, "WORTH_CROPPING", 0)
    image, labels = rng.integers(0, 9, shape), np.zeros(shape, np.uint8)
    labels[..., 2:7, 1:6], labels[..., 8, 3:10], labels[..., 7, 7], labels[..., 1, 1] = 2, 3, 5, 6
    image[labels == 3] //= 2
    mask = (rng.random(shape) < 0.9) & (labels != 6)
    mask[0] = False
    offsets = [(0, *step)[-len(shape) :] for step in NEIGHBORS]
    measure = partial(haralick, image, offsets, 12, features=ALL, aggregate=aggregate)
    masks = [mask & (labels == name) for name in (2, 3, 5, 6)]
    expected = np.array([twin.haralick(image, offsets, 12, ALL, m, aggregate) for m in masks])
    assert_features_equal(measure(labels=labels, mask=mask), expected)
    assert_features_equal(np.array([measure(mask=m) for m in masks]), expected)
    assert_features_equal(measure(), twin.haralick(image, offsets, 12, ALL, None, aggregate))


def test_an_offset_that_pairs_nothing_is_nan_and_left_out_of_averages(instruction_set):
    strip = np.tile([0, 7], (1, 16))
    contrast = partial(haralick, strip, NEIGHBORS, 8, features="contrast")
    np.testing.assert_array_equal(contrast().ravel(), [49, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(contrast(labels=strip >= 0), [contrast()])
    assert contrast(aggregate="average") == contrast(aggregate="merge") == 49
    np.testing.assert_allclose(texture_map(strip, NEIGHBORS, 8, window=5, features="contrast"), 49)
    assert np.isnan(texture_map([[5]], NEIGHBORS, 8, window=3)).all()
    for aggregate in AGGREGATES:
        assert np.isnan(haralick([[5]], NEIGHBORS, 8, features=ALL, aggregate=aggregate)).all()


def test_conventions_on_stripes():
    row = dict(zip(HARALICK_FEATURES, haralick([[0, 3, 0]], [(0, 1)], 4)[0], strict=True))
    assert row["entropy"] == pytest.approx(np.log(2))
    assert row["sum_average"] == 3
    assert row["sum_variance"] == row["difference_variance"] == 0


def test_flat_images_have_finite_features(instruction_set):
    flat = [1, 0, 1, 0, 1, 400, 0, 0, 0, 0, 0, 0, 0]
    image = np.full((70, 90), 200)
    assert haralick(image, NEIGHBORS, 256).tolist() == [flat] * 4
    np.testing.assert_allclose(texture_map(image, NEIGHBORS, 256, window=7), [[flat] * 90] * 70)


def test_a_nearly_flat_bright_image_keeps_its_small_variance():
    image = np.full((1, 1_000_001), 4000, np.uint16)
    image[0, 500] = 4001
    variance = haralick(image, [(0, 1)], 4002, features="variance")
    assert variance.item() == pytest.approx(1e-6 * (1 - 1e-6), rel=1e-9)


@pytest.mark.parametrize(("shape", "levels"), [((17, 23), 6), ((4, 5, 9), 260)])
def test_each_region_is_measured_as_if_it_were_the_mask(
    instruction_set, rng, monkeypatch, shape, levels
):
    monkeypatch.setattr(regions, "REGION_STEPS", 300)
    image = rng.integers(0, levels, shape)
    labels = np.sort(rng.choice([0, 3, 4, 10**12], shape))
    labels.flat[0], labels.flat[7] = 1, 2
    offsets = [*rng.integers(-1, 2, (3, len(shape))), [30] * len(shape)]
    for mask in (None, (rng.random(shape) < 0.8) & (labels != 3)):
        masks = [(labels == name) & (mask is None or mask) for name in (1, 2, 3, 4, 10**12)]
        assert_features_equal(
            haralick(image, offsets, levels, labels=labels, mask=mask, features=TEXTURE_FEATURES),
            np.array([twin.haralick(image, offsets, levels, TEXTURE_FEATURES, m) for m in masks]),
        )


def test_label_images_with_no_region_or_no_background(rng):
    image = rng.integers(0, 4, (6, 5))
    assert haralick(image, NEIGHBORS, 4, labels=0 * image).shape == (0, 4, 13)
    assert haralick(image[:0], NEIGHBORS, 4, labels=image[:0]).shape == (0, 4, 13)
    for empty in (image[:0], image[:, :0], np.zeros((600, 600), int)):
        rows = haralick(empty, NEIGHBORS, 4, labels=empty, features=ALL, aggregate="slice-merge")
        assert rows.shape == (0, len(ALL))
    np.testing.assert_allclose(
        haralick(image.T, NEIGHBORS, 4, labels=image.T >= 0), [haralick(image.T, NEIGHBORS, 4)]
    )


@cache
def worked_map(shape, levels, window):
    image = np.random.default_rng(0).integers(0, levels, shape)
    image[:4, :5] = 1
    offsets = [(0, 1), (-1, 2), (2, -1)]
    return image, offsets, twin.texture_map(image, offsets, levels, window, TEXTURE_FEATURES)


@pytest.mark.parametrize(
    "case", [((11, 14), 5, 5), ((7, 9), 40, 3), ((4, 6), 3, 31), ((1, 5), 2, 3), ((3, 1), 260, 3)]
)
def test_map_equals_the_twin_on_every_window(instruction_set, monkeypatch, case):
    monkeypatch.setattr(texture, "BAND_ROWS", 4)
    _, levels, window = case
    image, offsets, expected = worked_map(*case)
    actual = texture_map(image, offsets, levels, window=window, features=TEXTURE_FEATURES)
    assert_features_equal(actual, expected)


def test_a_mapped_feature_depends_neither_on_the_others_nor_on_threads(rng):
    image = rng.integers(0, 8, (20, 150)).T
    together = texture_map(image, NEIGHBORS, 8, window=5, features=TEXTURE_FEATURES, n_jobs=1)
    for index, name in enumerate(TEXTURE_FEATURES):
        alone = texture_map(image, NEIGHBORS, 8, window=5, features=name, n_jobs=3)
        np.testing.assert_array_equal(alone[..., 0], together[..., index])


@pytest.mark.parametrize(
    ("kernel", "options", "message"),
    [
        (haralick, {"features": ["asm"]}, "one of ASM, .* got 'asm'"),
        (haralick, {"features": []}, "at least one"),
        (haralick, {"labels": [[1, -2]]}, "label .* got -2"),
        (haralick, {"labels": [[1.0, 2.0]]}, "float64"),
        (haralick, {"labels": [[1]]}, r"labels .* got \(1, 1\)"),
        (haralick, {"aggregate": "mean"}, "one of average, .* got 'mean'"),
        (texture_map, {"window": 3, "features": "cm_corr"}, "std; got 'cm_corr'"),
        (texture_map, {"window": 4}, "odd.* got 4"),
        (texture_map, {"window": 1}, r"offset \(0, 1\) does not fit"),
    ],
)
def test_bad_input_is_named(kernel, options, message):
    with pytest.raises(UsageError, match=message):
        kernel([[0, 1]], NEIGHBORS, 2, **options)
