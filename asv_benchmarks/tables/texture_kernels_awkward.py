"""The texture kernels on input that they are not tuned for."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from mahotas.features import texture as mahotas

from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite.pictures import NEIGHBORS, VOLUME_NEIGHBORS, clouds, tiles
from asv_benchmarks.tables.texture_kernels import (
    photo,
    race_glcm,
    race_haralick,
    same_features,
    skimage_counts,
)
from fastclust.kernels import glcm, haralick


def rows() -> Iterator[Cells]:
    """Measure the table."""
    image = photo()
    gray = image // 8
    yield race_glcm("8²", gray[:8, :8].copy(), 32)
    yield race_glcm("8²", image[:8, :8].copy(), 256)
    yield race_haralick("8²", gray[960:968, 960:968].copy())
    yield race_glcm("flat 2048²", np.full_like(image, 9), 256)
    noise = np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)
    yield race_glcm("uniform noise 2048²", noise, 256)
    yield race_glcm("uniform noise 2048²", noise // 8, 32)
    yield race_glcm("strided view 1024²", gray[::2, ::2], 32)
    yield race_glcm("two columns", gray.reshape(-1, 2), 32)

    disk = np.hypot(*np.ogrid[-1024:1024, -1024:1024]) < 900
    yield race(
        "`glcm`, 2048² with a mask, 32 levels",
        partial(glcm, gray, NEIGHBORS, 32, mask=disk, n_jobs=1),
        {"scikit-image": lambda: skimage_counts(np.where(disk, gray, 32), 33)[:, :32, :32]},
        agree=np.array_equal,
    )
    volume = clouds(128, 32, axes=3)
    yield race(
        "`haralick`, 128³, 13 offsets",
        partial(haralick, volume, VOLUME_NEIGHBORS, 32, n_jobs=1),
        {"mahotas": partial(mahotas.haralick, volume)},
        agree=lambda ours, theirs: same_features(np.sort(ours, 0), np.sort(theirs, 0)),
    )
    squares = gray[:512, :512].reshape(16, 32, 16, 32).swapaxes(1, 2).reshape(-1, 32, 32)
    yield race(
        "`haralick`, 256 regions of 32²",
        partial(haralick, gray[:512, :512], NEIGHBORS, 32, labels=tiles(512, 32), n_jobs=1),
        {"mahotas": lambda: np.array([mahotas.haralick(square) for square in squares])},
        agree=same_features,
    )
