import cv2
import imagecodecs
import numpy as np
import pytest

from fastclust.io.pictures.depth import eight_bits
from tests.io.pictures.files import GRAY, RGB, deep, error, read

RANGES = [(255, "u2"), (4095, "u2"), (65535, "u2"), (4095, "i2"), (1, "f4"), (255, "f8"), (1, "f2")]


@pytest.mark.parametrize(("white", "dtype"), RANGES)
@pytest.mark.parametrize("exposure", [1, 0.45])
def test_a_usual_range_gives_the_8_bit_picture(white, dtype, exposure):
    pixels = (RGB * exposure).astype(np.uint8)
    assert error(eight_bits(deep(pixels, white, dtype)), pixels) < 0.01


@pytest.mark.parametrize(
    ("white", "dtype", "stray"),
    [(4095, "u2", 5000), (255, "u2", 65535), (4095, "i2", -30_000)]
    + [(1, "f4", stray) for stray in (1.02, -0.01, 1e30, np.nan, -np.inf)],
)
def test_a_few_pixels_do_not_matter(rng, white, dtype, stray):
    samples = deep(GRAY, white, dtype)
    places = rng.choice(samples.size, 50, replace=False)
    samples.flat[places] = stray * np.linspace(0.99, 1, 50)
    assert (eight_bits(samples) != GRAY).sum() <= 50


def test_like_pictures_get_like_values_in_any_range():
    tops = np.geomspace(1e-3, 1e6, 426)  # Each is 5% above the last.
    means = np.array([eight_bits(GRAY[::4, ::4] * (top / 255)).mean() for top in tops])
    assert np.abs(np.diff(np.log(means))).max() < 0.06
    assert means.min() > GRAY.mean() / 4


@pytest.mark.parametrize(
    ("white", "dtype", "code", "declared"),
    [
        (4095, "f4", -9999, None),
        (1, "f4", -3.4e38, None),
        (1, "f8", -1.7e308, None),
        (1, "f4", 9.97e36, None),
        (1, "f4", np.nan, None),
        (4095, "i2", -32768, None),
        (4095, "u2", 65535, None),
        (4095, "u2", 9999, 9999),
    ],
)
def test_no_data_changes_no_other_pixel_and_looks_like_them(white, dtype, code, declared):
    samples = deep(GRAY, white, dtype)
    missing = np.tri(*GRAY.shape, dtype=bool)
    samples[missing] = code
    pixels = eight_bits(samples, declared)
    np.testing.assert_array_equal(pixels[~missing], GRAY[~missing])
    assert pixels[missing].std() == pytest.approx(GRAY[~missing].std(), rel=0.3)


def test_a_gap_is_filled_with_a_mirror_image():
    samples = deep(RGB, 1, "f4")
    samples[:, :20] = np.nan
    np.testing.assert_array_equal(eight_bits(samples)[:, :20], RGB[:, 40:20:-1])


def test_a_plain_ground_is_not_taken_for_no_data():
    for card in (np.pad(GRAY // 2, 99, constant_values=255), np.pad(GRAY | 192, 99), GRAY // 128):
        card = card * 255 if card.max() == 1 else card
        np.testing.assert_array_equal(eight_bits(deep(card, 65535, "u2")), card)


@pytest.mark.parametrize("value", [0, np.nan, -9999, 1e300])
def test_a_flat_picture_stays_flat(value):
    assert np.ptp(eight_bits(np.full((9, 9), value, float))) == 0


@pytest.mark.parametrize(
    "encode",
    [
        imagecodecs.png_encode,
        lambda samples: imagecodecs.jpeg2k_encode(samples, reversible=True),
        lambda samples: imagecodecs.jpegxl_encode(samples, lossless=True, effort=1),
        lambda samples: cv2.imencode(".pnm", samples[..., ::-1] if samples.ndim > 2 else samples)[
            1
        ],
    ],
    ids=["PNG", "JPEG 2000", "JPEG XL", "PNM"],
)
@pytest.mark.parametrize("pixels", [GRAY, RGB], ids=["gray", "color"])
def test_every_format_keeps_12_bits_in_16(tmp_path, encode, pixels):
    (tmp_path / "deep").write_bytes(encode(deep(pixels, 4095, "u2")))
    np.testing.assert_array_equal(read(tmp_path / "deep"), pixels)
