import cv2
import numpy as np
import pytest
from scipy.linalg import logm

from fastclust.errors import FeaturelessError
from fastclust.features.embedding import fit_space
from fastclust.features.texture import DEFAULT, PUBLISHED, color, structure
from fastclust.kernels.texture import HARALICK_FEATURES
from tests.twins import patterns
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
    _, vectors = fit_space(descriptor, [descriptor.describe(image) for image in images])
    return kinds[np.argmax(vectors @ vectors.T - 9 * np.eye(len(kinds)), axis=1)]


@pytest.mark.parametrize("shape", [(3, 3), (14, 75)])
def test_patterns_equal_the_twin(instruction_set, rng, shape):
    gray = (rng.integers(0, 12, shape) + 244 * (rng.random(shape) < 0.05)).astype(np.uint8)
    ternary, completed = structure.pattern_shares(gray, 1)
    expected = twin.pattern_shares(gray, structure.TERNARY_MARGIN)
    np.testing.assert_allclose(ternary[0], expected[0])
    np.testing.assert_allclose(completed[0], expected[1])


@pytest.mark.parametrize("shape", [(1, 1), (9, 16), (23, 37)])
def test_log_covariance_equals_the_twin(instruction_set, rng, shape):
    gray = rng.normal(200, 9, shape).astype(np.float32)
    colors = rng.normal(0.5, 0.1, (2, *shape)).astype(np.float32)
    blurs = [np.pad(gray, 1, "reflect")]
    for more in np.sqrt(np.diff(structure.SIGMAS**2)):
        blurs.append(cv2.GaussianBlur(blurs[-1], (0, 0), float(more)))
    measures = patterns.measures(blurs, structure.SIGMAS, colors) * structure.GAINS
    floor = structure.LEAST_VARIANCE * np.eye(len(structure.GAINS))
    expected = logm(np.cov(measures.T, bias=True) + floor)
    found = structure.log_covariance(gray, colors)
    np.testing.assert_allclose(found[: len(expected)], expected.diagonal(), atol=0.01)
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected), rel=1e-3)


def test_colors_equal_the_twin(instruction_set, rng, monkeypatch):
    monkeypatch.setattr(color, "_blur", lambda bins, sigma: np.eye(bins))
    image, gray = rng.integers(0, 256, (11, 19, 3), np.uint8), rng.uniform(0, 255, (11, 19))
    planes = color.chroma(image)
    expected = patterns.chroma(image, color.DARK_OFFSET, color.HALF_SATURATION)
    np.testing.assert_allclose(planes, expected, atol=1e-5)
    shares = color.color_histogram(planes, gray.astype(np.float32))
    points = np.c_[gray.ravel(), planes.reshape(2, -1).T]
    counts, _ = np.histogramdd(points, shares.shape, [(0, 256), (-1, 1), (-1, 1)])
    np.testing.assert_allclose(shares, counts / gray.size)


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
        assert np.isfinite(fit_space(descriptor, collection)[1]).all()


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
