import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.distance import cdist

from fastclust.kernels import keypoint, keypoints
from tests.twins import keypoint as twin


def clouds(rng, shape=(200, 240)):
    """Return a picture from 0 to 255 with blobs of many sizes."""
    image = sum(s * ndimage.gaussian_filter(rng.normal(size=shape), s) for s in (1.5, 3, 6, 12))
    return (image - image.min()) / np.ptp(image) * 255


def assert_same(first, second):
    for ours, theirs in zip(first, second, strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize(("shape", "count"), [((97, 130), 70), ((25, 300), 1000), ((90, 61), 33)])
def test_agrees_with_the_twin(instruction_set, rng, shape, count):
    image = clouds(rng, shape)
    found = keypoints(image, count)
    points, descriptors, contrasts = twin.keypoints(image, count)
    assert abs(len(found.keypoints) - len(points)) <= len(points) // 20

    # Rounding the planes to 16 bits may tip a close choice of blob, plane or second angle.
    apart = cdist(points, found.keypoints, "chebyshev")
    alike = apart.min(axis=1) < 0.05
    partners = apart.argmin(axis=1)[alike]
    assert alike.mean() > 0.9
    assert np.quantile(abs(found.contrasts[partners] / contrasts[alike] - 1), 0.9) < 0.005
    errors = abs(found.descriptors[partners] - descriptors[alike]).max(axis=1)
    assert np.quantile(errors, 0.9) < 2


@pytest.mark.parametrize("scale", [1.8, 3.2, 6, 11])
@pytest.mark.parametrize(("height", "angle"), [(100, 0.4), (-60, 4.0)])
def test_a_spot_gives_its_place_scale_angle_and_height(instruction_set, scale, height, angle):
    y, x = np.mgrid[:150, :170]
    image = height * np.exp(-((x - 80.3) ** 2 + (y - 70.6) ** 2) / (2 * scale**2))
    image += 5 / scale * (x * np.cos(angle) + y * np.sin(angle))
    (point,), _, (contrast,) = keypoints(image, 1)
    assert_allclose(point[:2], [80.3, 70.6], atol=0.06 * scale)
    assert_allclose([point[2], contrast], [scale, abs(height)], rtol=0.1)
    assert point[3] == pytest.approx(angle, abs=0.2)


@pytest.mark.parametrize(("degrees", "zoom"), [(90, 1), (37, 1), (0, 0.6), (200, 1.5)])
def test_keypoints_follow_a_turn_and_a_zoom(instruction_set, rng, degrees, zoom):
    image = clouds(rng)
    motion = cv2.getRotationMatrix2D((120, 100), -degrees, zoom)
    moved = cv2.warpAffine(image, motion, (240, 200), flags=cv2.INTER_CUBIC, borderValue=128)
    before, after = keypoints(image, 400), keypoints(moved, 400)
    apart = cdist(before.descriptors, after.descriptors)
    surest = np.argsort(apart.min(axis=1))[:40]
    start, end = before.keypoints[surest], after.keypoints[apart.argmin(axis=1)[surest]]

    misses = np.linalg.norm(start[:, :2] @ motion[:, :2].T + motion[:, 2] - end[:, :2], axis=1)
    assert np.quantile(misses, 0.9) < 1
    assert np.median(end[:, 2] / start[:, 2]) == pytest.approx(zoom, rel=0.07)
    assert np.median(np.cos(end[:, 3] - start[:, 3] - np.radians(degrees))) > np.cos(0.1)


@pytest.mark.parametrize(("gain", "offset"), [(2**-20, 0), (256, -5000), (1, 2**40)])
def test_brightness_changes_only_the_contrasts(rng, gain, offset):
    image = clouds(rng).round()
    plain, lit = keypoints(image), keypoints(image * gain + offset)
    assert_same(plain[:2], lit[:2])
    assert_allclose(lit.contrasts, plain.contrasts * gain, rtol=1e-6)


def test_the_answer_is_ordered_and_a_smaller_one_is_its_start(instruction_set, rng, monkeypatch):
    image = clouds(rng)
    points, descriptors, contrasts = found = keypoints(image, 300)
    assert (points.shape, points.dtype) == ((300, 4), np.float32)
    assert (descriptors.shape, descriptors.dtype) == ((300, 128), np.uint8)
    assert (np.diff(contrasts) <= 0).all()
    assert ((points[:, 3] >= 0) & (points[:, 3] <= 2 * np.pi)).all()
    assert_allclose(np.linalg.norm(descriptors, axis=1), 512, atol=2)
    monkeypatch.setattr(keypoint, "POINTS_PER_CALL", 7)
    assert_same(keypoints(image, 45), [part[:45] for part in found])


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, ">u2", np.float16])
def test_dtype_and_layout_do_not_matter(rng, dtype):
    image = clouds(rng).astype(np.uint8)
    awkward = np.asfortranarray(image[::-1].astype(dtype))[::-1]
    awkward.flags.writeable = False
    assert_same(keypoints(awkward, 100), keypoints(image, 100))


def test_a_spot_between_pixels_is_one_blob(instruction_set):
    image = np.zeros((40, 40), bool)
    image[17:23, 17:23] = True
    assert_allclose(keypoints(image).keypoints[:, :2], 19.5, atol=0.5)
    assert len(np.unique(keypoints(image).keypoints[:, :3], axis=0)) == 1


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (11, 500), (12, 12), (13, 47), (300, 23)])
def test_keypoints_of_small_images_lie_inside(instruction_set, rng, shape):
    points, descriptors, _ = keypoints(rng.integers(0, 256, shape))
    assert descriptors.shape == (len(points), 128)
    assert min(shape) >= 12 or not len(points)
    assert ((points[:, :2] > 0) & (points[:, 1::-1] < shape)).all()


def test_flat_images_edges_and_rounding_have_no_keypoints(instruction_set, rng):
    columns = np.mgrid[:80, :80][1]
    for image in (0 * columns, columns, columns > 40, rng.integers(100, 102, (80, 80))):
        assert keypoints(image).keypoints.shape == (0, 4)


@pytest.mark.parametrize(
    ("image", "count", "message"),
    [
        (np.zeros((20, 20, 3)), 1, r"\(20, 20, 3\)"),
        ([[0, np.nan]], 1, r"NaN at \[0, 1\]"),
        ([[-1e308, 1e308]], 1, "range of image"),
        (np.broadcast_to(0, (12, 2**25)), 1, "on a side"),
        (np.zeros((20, 20)), 0, "n_keypoints must be at least 1"),
    ],
)
def test_bad_input_is_named(image, count, message):
    with pytest.raises(ValueError, match=message):
        keypoints(image, count)


def test_a_mask_is_applied_before_the_strongest_are_chosen(rng):
    image = rng.normal(size=(90, 120)) * np.linspace(9, 1, 120)
    mask = np.broadcast_to(np.arange(120) >= 60, image.shape)
    every = keypoints(image, 10_000).keypoints
    found = keypoints(image, 20, mask=mask).keypoints
    np.testing.assert_array_equal(found, every[every[:, 0] >= 59.5][:20])
    assert not len(keypoints(image, mask=0 * mask).keypoints)
    with pytest.raises(ValueError, match="mask must have"):
        keypoints(image, mask=mask.T)


def test_upright_keypoints_are_the_same_blobs_once_each(rng):
    image = rng.normal(size=(90, 120))
    upright, turned = keypoints(image, upright=True).keypoints, keypoints(image).keypoints
    assert not upright[:, 3].any()
    assert sorted(map(tuple, upright[:, :3])) == sorted(set(map(tuple, turned[:, :3])))
