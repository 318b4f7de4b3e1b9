"""The co-occurrence kernels against scikit-image and mahotas."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from mahotas.features import texture as mahotas
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import graycomatrix, graycoprops

from asv_benchmarks.racing import Cells, best_time, duration, race
from asv_benchmarks.suite import real_data
from asv_benchmarks.suite.pictures import NEIGHBORS
from fastclust.kernels import glcm, haralick, quantize, texture_map

Gray = NDArray[Any]

ANGLES = np.arange(4) * np.pi / 4  # The same four offsets, for scikit-image.
PROPERTIES = ["contrast", "dissimilarity", "homogeneity", "energy", "correlation"]
WINDOW = 15
SAMPLED_WINDOWS = 512  # The peer would take minutes over all, so its time is scaled up from these.


def photo() -> Gray:
    """Return 2048 × 2048 pixels of a camera's photo."""
    with Image.open(real_data.folder("camera") / "sceaux_7103.jpg") as image:
        return np.array(image.convert("L").crop((0, 0, 2048, 2048)))


def skimage_counts(image: Gray, levels: int) -> Gray:
    """Count with scikit-image, in our layout."""
    return graycomatrix(image, [1], ANGLES, levels)[:, :, 0].transpose(2, 0, 1)


def mahotas_counts(image: Gray, levels: int) -> Gray:
    """Count with mahotas."""
    counts = np.zeros((4, levels, levels), np.int32)
    for direction, matrix in enumerate(counts):
        mahotas.cooccurence(image, direction, matrix, symmetric=False)
    return counts


def skimage_properties(image: Gray, levels: int, names: list[str]) -> Gray:
    """Measure with scikit-image, in our layout."""
    counts = graycomatrix(image, [1], ANGLES, levels, symmetric=True)
    return np.concatenate([graycoprops(counts, name) for name in names]).T


def same_features(ours: Gray, theirs: Gray) -> bool:
    """Compare the features that Haralick lists first, which every peer defines alike."""
    return np.allclose(ours[..., :5], theirs[..., :5])


def race_glcm(case: str, image: Gray, levels: int) -> Cells:
    """Race the counts of four offsets."""
    return race(
        f"`glcm`, {case}, {levels} levels",
        partial(glcm, image, NEIGHBORS, levels, n_jobs=1),
        {
            "scikit-image": partial(skimage_counts, image, levels),
            "mahotas": partial(mahotas_counts, image, levels),
        },
        agree=np.array_equal,
    )


def race_haralick(case: str, image: Gray) -> Cells:
    """Race our 13 features against those of mahotas, and the five of them in scikit-image."""
    shared = ["ASM", "contrast", "correlation", "variance", "homogeneity"]
    return race(
        f"`haralick`, {case}, 32 levels",
        partial(haralick, image, NEIGHBORS, 32, n_jobs=1),
        {
            "scikit-image, 5 features": partial(skimage_properties, image, 32, shared),
            "mahotas": partial(mahotas.haralick, image),
        },
        agree=same_features,
    )


def race_map(image: Gray, names: list[str]) -> Cells:
    """Race a whole map against scikit-image on a sample of its windows."""
    corners = np.random.default_rng(0).integers(0, len(image) - WINDOW, (SAMPLED_WINDOWS, 2))
    squares = [image[top : top + WINDOW, left : left + WINDOW].copy() for top, left in corners]
    our_time, ours = best_time(
        partial(texture_map, image, NEIGHBORS, 32, window=WINDOW, features=names, n_jobs=1)
    )
    their_time, theirs = best_time(lambda: [skimage_properties(s, 32, names) for s in squares])
    np.testing.assert_allclose(ours[*(corners + WINDOW // 2).T], np.mean(theirs, 1), atol=1e-9)
    their_time *= image.size / SAMPLED_WINDOWS
    return {
        "Case": f"`texture_map`, 512², window {WINDOW}, {', '.join(names)}",
        "fastclust": duration(our_time),
        "Fastest peer": f"{duration(their_time)} (scikit-image, from {SAMPLED_WINDOWS} windows)",
        "Ratio": f"{their_time / our_time:,.1f}×",
    }


def rows() -> Iterator[Cells]:
    """Yield the cases that the kernels are tuned for."""
    image = photo()
    for levels in (256, 32, 8):
        yield race_glcm("2048² photo", quantize(image, levels, range=(0, 256)), levels)
    gray = image // 8
    yield race_haralick("128²", gray[960:1088, 960:1088].copy())
    yield race_haralick("2048²", gray)
    for names in (PROPERTIES, ["contrast"], ["entropy"]):
        yield race_map(gray[768:1280, 768:1280].copy(), names)
