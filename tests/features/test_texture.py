import cv2
import numpy as np
import pytest

from fastclust.errors import FeaturelessError
from fastclust.features.embedding import embed
from fastclust.features.texture import DEFAULT, PUBLISHED, color, structure
from fastclust.kernels.texture import HARALICK_FEATURES
from tests.twins import texture as twin

both = pytest.mark.parametrize("descriptor", [DEFAULT, PUBLISHED], ids=["default", "published"])


def material(rng, grain, tint=(1, 1, 1), zoom=1.0):
    """Noise that is blurred by `grain` across and down, under a light of random strength."""
    noise = cv2.GaussianBlur(
        rng.normal(size=(96, 96)), (0, 0), zoom * grain[0], None, zoom * grain[1]
    )
    gray = (120 + 30 * noise / noise.std()) * rng.uniform(0.9, 1.1)
    return np.clip(gray[..., np.newaxis] * tint, 0, 255).astype(np.uint8)


def nearest_kinds(descriptor, images, kinds):
    vectors = embed(descriptor, [descriptor.describe(image) for image in images])
    return kinds[np.argmax(vectors @ vectors.T - 9 * np.eye(len(kinds)), axis=1)]


@pytest.mark.parametrize("shape", [(3, 3), (14, 75)])
def test_patterns_equal_the_twin(instruction_set, rng, shape):
    gray = (rng.integers(0, 12, shape) + 244 * (rng.random(shape) < 0.05)).astype(np.uint8)
    ternary, completed = structure.pattern_shares(gray, 1)
    expected = twin.pattern_shares(gray, structure.TERNARY_MARGIN)
    np.testing.assert_allclose(ternary[0], expected[0])
    np.testing.assert_allclose(completed[0], expected[1])


def test_derivatives_of_a_quadratic(instruction_set):
    y, x = np.mgrid[-20:21, -30:31].astype(np.float32)
    out = np.empty((structure.DERIVATIVES, *x.shape), np.float32)
    structure.write_derivatives(2 * x - 5 * y + 2 * x * x + y * y / 2 + 2 * x * y, out)
    expected = [[2 * s, 5 * s, 5 * s * s, 5 * s * s] for s in structure.SIGMAS]
    np.testing.assert_allclose(out[:, 20, 30], np.ravel(expected), rtol=1e-4)


def test_log_covariance_keeps_the_norm_of_the_matrix_logarithm(rng):
    planes = rng.normal(50, 3, (4, 9, 11)).cumsum(axis=0).astype(np.float32)
    covariance = np.cov(planes.reshape(4, -1), bias=True) + structure.LEAST_VARIANCE * np.eye(4)
    norm = np.linalg.norm(structure.log_covariance(planes))
    assert norm == pytest.approx(np.linalg.norm(np.log(np.linalg.eigvalsh(covariance))), rel=1e-4)


def test_the_most_extreme_colors_fall_within_the_histogram():
    corners = 255 * np.array([list(np.ndindex(2, 2, 2))], np.uint8)
    shares = color.color_histogram(color.chroma(corners), corners.max(axis=2).astype(np.float32))
    assert shares.sum() == pytest.approx(1)


def test_the_published_features_are_haralicks_and_the_centiles(rng):
    image = material(rng, (1, 2), (1, 0.8, 0.5))
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) // 8
    texture = twin.haralick(gray, [(0, 1), (1, 1), (1, 0), (1, -1)], 32, HARALICK_FEATURES)
    centiles = np.percentile(image, [5, 25, 50, 75, 95], axis=(0, 1), method="inverted_cdf")
    np.testing.assert_allclose(
        PUBLISHED.describe(image)["features"],
        np.append(texture.mean(axis=0), centiles.T),
        rtol=1e-6,
    )


@both
def test_images_of_any_size_give_finite_vectors(descriptor, rng):
    shapes = [(1, 2), (1, 256), (256, 1), (2, 2), (5, 7), (13, 256)]
    images = [rng.integers(0, 256, (*shape, 3), np.uint8) for shape in shapes]
    records = [descriptor.describe(image) for image in images]
    for collection in (records, records[:1], records[-1:] * 3):
        assert np.isfinite(embed(descriptor, collection)).all()


@both
@pytest.mark.parametrize("color", [(0, 0, 0), (250, 250, 250), (200, 30, 90)])
def test_a_flat_picture_is_refused(descriptor, color, rng):
    with pytest.raises(FeaturelessError, match="flat"):
        descriptor.describe(np.uint8(color) + rng.integers(0, 4, (64, 64, 3), np.uint8))


def test_the_published_features_of_one_row_come_from_its_one_direction(rng):
    row = rng.integers(0, 256, (1, 200, 1), np.uint8)
    texture = twin.haralick(row[..., 0] // 8, [(0, 1)], 32, HARALICK_FEATURES)[0]
    features = PUBLISHED.describe(row.repeat(3, axis=2))["features"]
    np.testing.assert_allclose(features[: len(texture)], texture, rtol=1e-5)


@both
def test_materials_are_told_apart_by_grain_and_by_tint(descriptor, rng):
    looks = [((0.6, 0.6), (1, 1, 1)), ((3, 3), (1, 1, 1)), ((3, 3), (1, 0.7, 0.4))]
    kinds = np.arange(24) % 3
    images = [material(rng, *looks[kind]) for kind in kinds]
    np.testing.assert_array_equal(nearest_kinds(descriptor, images, kinds), kinds)


def test_damping_brings_near_and_far_views_of_a_material_together(rng):
    grains = [(1, 1), (0.7, 1.4)]
    records = [DEFAULT.describe(material(rng, g, zoom=z)) for g in grains for z in (1, 1.4, 2)]

    def zoom_against_kind(rows):
        return np.linalg.norm(rows[0] - rows[2]) / np.linalg.norm(rows[0] - rows[3])

    plain = np.array([record["texture"] for record in records], float)
    damped = plain @ DEFAULT.fit(records, rng)["damping"]
    assert zoom_against_kind(damped) < 0.7 * zoom_against_kind(plain)
