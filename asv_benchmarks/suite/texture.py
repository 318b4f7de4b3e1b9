"""The co-occurrence kernels and the image descriptors."""

import numpy as np

from fastclust.features.texture import DEFAULT, PUBLISHED
from fastclust.kernels import (
    HARALICK_FEATURES,
    IBSI_FEATURES,
    glcm,
    haralick,
    quantize,
    texture_map,
)

from .pictures import NEIGHBORS, VOLUME_NEIGHBORS, ball, clouds, tiles


class Quantize:
    params = ([128, 2048], ["uint16", "float32"])
    param_names = ["side", "dtype"]

    def setup(self, side: int, dtype: str) -> None:
        self.image = clouds(side, 256).astype(dtype)

    def time_quantize(self, *_: object) -> None:
        quantize(self.image, 32, n_jobs=1)

    def peakmem_quantize(self, *_: object) -> None:
        self.time_quantize()


class Cooccurrence:
    params = ([8, 128, 2048], [8, 32, 256])
    param_names = ["side", "levels"]

    def setup(self, side: int, levels: int) -> None:
        self.image = clouds(side, levels)

    def time_glcm(self, side: int, levels: int) -> None:
        glcm(self.image, NEIGHBORS, levels, n_jobs=1)

    def time_haralick(self, side: int, levels: int) -> None:
        haralick(self.image, NEIGHBORS, levels, n_jobs=1)

    def peakmem_glcm(self, side: int, levels: int) -> None:
        self.time_glcm(side, levels)

    def peakmem_haralick(self, side: int, levels: int) -> None:
        self.time_haralick(side, levels)


class Regions:
    params = [8, 128]
    param_names = ["region side"]

    def setup(self, tile: int) -> None:
        self.image, self.labels = clouds(1024, 32), tiles(1024, tile)

    def time_haralick(self, tile: int) -> None:
        haralick(self.image, NEIGHBORS, 32, labels=self.labels, n_jobs=1)

    def peakmem_haralick(self, tile: int) -> None:
        self.time_haralick(tile)


class Radiomics:
    params = ([8, 48], ["average", "merge"])
    param_names = ["radius", "aggregate"]

    def setup(self, radius: int, aggregate: str) -> None:
        self.volume, self.mask = clouds(128, 256, axes=3), ball(128, radius)

    def time_ibsi(self, radius: int, aggregate: str) -> None:
        gray = quantize(self.volume, bin_width=4, mask=self.mask, n_jobs=1)
        haralick(
            gray,
            VOLUME_NEIGHBORS,
            64,
            mask=self.mask,
            features=IBSI_FEATURES,
            aggregate=aggregate,
            n_jobs=1,
        )


class TextureMap:
    params = ([128, 512], [5, 15], ["contrast", "all"])
    param_names = ["side", "window", "features"]

    def setup(self, side: int, window: int, features: str) -> None:
        self.image, self.window = clouds(side, 32), window
        self.features = HARALICK_FEATURES if features == "all" else [features]

    def time_texture_map(self, *_: object) -> None:
        texture_map(self.image, NEIGHBORS, 32, window=self.window, features=self.features, n_jobs=1)

    def peakmem_texture_map(self, *_: object) -> None:
        self.time_texture_map()


class DescribeImage:
    params = ["default", "published"]
    param_names = ["descriptor"]

    def setup(self, name: str) -> None:
        gray = clouds(256, 256)
        self.image = np.dstack([gray, gray.T, gray[::-1]])
        self.describe = {"default": DEFAULT, "published": PUBLISHED}[name].describe

    def time_describe(self, name: str) -> None:
        self.describe(self.image)
