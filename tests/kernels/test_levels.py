import numpy as np
import pytest

from fastclust.errors import UsageError
from fastclust.kernels import quantize
from tests.twins import texture as twin


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", ">i2", "i4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("levels", [1, 7, 256, 1000])
def test_equals_exact_arithmetic(instruction_set, rng, dtype, levels):
    image = rng.integers(0 if "u" in dtype else -100, 120, (9, 13)).astype(dtype)
    expected = twin.quantize(image, levels, image.min().item(), image.max().item())
    assert quantize(image, levels).dtype == (np.uint8 if levels <= 256 else np.uint16)
    np.testing.assert_array_equal(quantize(image, levels), expected)
    np.testing.assert_array_equal(quantize(image.T, levels), expected.T)
    np.testing.assert_array_equal(
        quantize(image[::2, ::-3], levels, range=(10, 59)),
        twin.quantize(image[::2, ::-3], levels, 10, 59),
    )


@pytest.mark.parametrize("levels", [2, 32, 256])
def test_the_full_range_of_bytes_drops_the_low_bits(levels):
    image = np.arange(256, dtype=np.uint8).reshape(4, 8, 8)
    np.testing.assert_array_equal(quantize(image, levels, range=(0, 255)), image // (256 // levels))


def test_large_images_are_cut_into_blocks(rng):
    image = rng.integers(0, 1 << 16, (1100, 1000), dtype=np.uint16)
    np.testing.assert_array_equal(quantize(image, 16, range=(0, 1 << 16), n_jobs=2), image >> 12)


def test_extreme_flat_and_empty_images(instruction_set):
    assert quantize([[-1.7e308, -1e307, 1e307, 1.7e308]], 4).tolist() == [[0, 1, 2, 3]]
    assert quantize([[0, 5e-324]], 4).tolist() == [[0, 3]]
    assert quantize([[7.5, 7.5]], 4).tolist() == [[0, 0]]
    assert quantize([[False, True]], 4).tolist() == [[0, 3]]
    assert quantize(np.empty((0, 3)), 4).shape == (0, 3)


def test_pixels_outside_the_mask_neither_set_the_range_nor_need_to_be_finite(instruction_set):
    image = [[np.nan, 1, 2, 3, 900]]
    assert quantize(image, 3, mask=[[0, 1, 1, 1, 0]]).tolist() == [[0, 0, 1, 2, 0]]
    assert not quantize(image, 3, mask=np.zeros((1, 5), bool)).any()


@pytest.mark.parametrize("dtype", ["i2", "i8", "f4"])
@pytest.mark.parametrize("width", [0.5, 3, 25, 5000])
def test_a_fixed_bin_width_counts_whole_widths_from_the_low_end(instruction_set, rng, dtype, width):
    image = rng.integers(-1100, 500, (40, 50)).astype(dtype)
    np.testing.assert_array_equal(quantize(image, bin_width=width), (image - image.min()) // width)
    np.testing.assert_array_equal(
        quantize(image, bin_width=width, range=(-1000, 400)),
        (image.clip(-1000, 400) + 1000) // width,
    )


def test_a_fixed_bin_width_on_extreme_flat_and_empty_images():
    assert quantize([[-1.7e308, 0, 1.7e308]], bin_width=1e308).tolist() == [[0, 1, 3]]
    assert quantize([[7.5, 7.5]], bin_width=2).tolist() == [[0, 0]]
    assert quantize(np.empty((0, 3)), bin_width=2).shape == (0, 3)
    assert quantize([[0, 255]], bin_width=1).dtype == np.uint8
    assert quantize([[0, 256, 4095]], bin_width=1).tolist() == [[0, 256, 4095]]


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_small_mask_in_a_large_volume(rng, order):
    volume = np.asarray(rng.integers(-50, 50, (140, 40, 50)), order=order)
    mask = np.zeros(volume.shape, bool)
    assert not quantize(volume, 8, mask=mask).any()
    mask[3:8, 20:, 7:19] = rng.random((5, 20, 12)) < 0.6
    expected = (volume - volume[mask].min()) // 7 * mask
    np.testing.assert_array_equal(quantize(volume, bin_width=7, mask=mask), expected)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        ([[0, np.nan]], {}, r"NaN at \[0, 1\]"),
        ([[np.inf, 0]], {"range": (0, 1)}, r"infinity at \[0, 0\]"),
        ([[0, 1]], {"range": (3, 3)}, r"range .* got \(3, 3\)"),
        ([[0, 1]], {"range": 255}, "range .* got 255"),
        ([[0, 1]], {"mask": [[True]]}, r"shape \(1, 2\); got \(1, 1\)"),
        ([[0, 1]], {"levels": None}, "either levels or bin_width; got None and None"),
        ([[0, 1]], {"bin_width": 2}, "either levels or bin_width; got 8 and 2"),
        ([[0, 1]], {"levels": None, "bin_width": 0}, "above 0; got 0"),
        ([[0, 1]], {"levels": None, "bin_width": "2"}, "above 0; got '2'"),
        ([[0, 4096]], {"levels": None, "bin_width": 1}, "0 to 4096 into over 4,096"),
    ],
)
def test_bad_input_is_named(image, options, message):
    with pytest.raises(UsageError, match=message):
        quantize(image, **{"levels": 8} | options)
