import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastclust.errors import FeaturelessError
from fastclust.features.photo import describe_photo


def tiles(rng, height=384, width=512):
    grays = rng.integers(0, 256, (height // 4, width // 4), dtype=np.uint8)
    return cv2.resize(grays, (width, height), interpolation=cv2.INTER_NEAREST)


def compressed(gray):
    _, data = cv2.imencode(".jpg", gray, [cv2.IMWRITE_JPEG_QUALITY, 75])
    return cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize(("shape", "count"), [((384, 512), 1000), ((1024, 400), 2000)])
def test_a_larger_photo_gets_more_keypoints(rng, shape, count):
    record = describe_photo(tiles(rng, *shape))
    assert record["keypoints"].shape == (count, 4)
    assert record["descriptors"].shape == (count, 128)
    assert tuple(record["shape"]) == shape


def test_a_thumbnail_is_described_in_its_own_pixels(rng):
    y, x = np.mgrid[:100, :120]
    spot = 200 * np.exp(-((x - 70) ** 2 + (y - 40) ** 2) / (2 * 3**2))
    record = describe_photo((spot + tiles(rng, 100, 120) // 8 * (x < 40)).astype(np.uint8))
    assert_allclose(record["keypoints"][0, :3], [70, 40, 3], atol=0.15)
    assert tuple(record["shape"]) == (100, 120)


def test_a_dark_photo_keeps_its_keypoints(rng):
    assert len(describe_photo(compressed(tiles(rng) // 10))["keypoints"]) == 1000


def test_blank_and_blurred_photos_are_featureless(rng):
    blurred = compressed(cv2.GaussianBlur(tiles(rng), (0, 0), 10))
    for gray in (np.full((384, 512), 200, np.uint8), blurred):
        with pytest.raises(FeaturelessError, match="blank or too blurred"):
            describe_photo(gray)


@pytest.mark.parametrize("shape", [(1, 1), (8, 512)])
def test_tiny_photos_are_featureless(rng, shape):
    with pytest.raises(FeaturelessError, match=f"too small to match: {shape[1]} by {shape[0]}"):
        describe_photo(rng.integers(0, 256, shape, dtype=np.uint8))
