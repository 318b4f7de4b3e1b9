"""The default image descriptor: color, local patterns, and how derivatives vary together.

One material looks different from near and far. So each image's texture is also measured at half
size, and the directions in which that moves the collection's descriptors count for less.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.texture import structure
from fastclust.features.texture.color import chroma, color_histogram

# Each block is divided by about the distance of an image from the mean of a varied collection.
# Fixed weights keep a block quiet where it says nothing, as color does among gray images.
COLOR_SPREAD = 0.65
TERNARY_SPREAD = 0.35
COMPLETED_SPREAD = 0.3
SHAPE_SPREAD = 0.17
COVARIANCE_SPREAD = 4.0

# These bring the other planes of the covariance to the size of the derivatives.
GRAY_GAIN = 1 / 8
CHROMA_GAIN = 16
PLACE_GAIN = 8

ZOOM_DAMPING = 30  # A direction in which zooming has variance v shrinks by sqrt(1 + this * v).


def describe(image: NDArray[np.uint8]) -> Arrays:
    """Return the image's colors, its texture, and how the texture changes at half size."""
    import cv2

    gray: NDArray[Any] = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    smooth: NDArray[Any] = cv2.pyrDown(gray.astype(np.float32))
    colors = chroma(cv2.pyrDown(image))
    near = _texture(gray, smooth, colors)
    far = _texture(
        structure.halve(gray), cv2.pyrDown(smooth), np.stack([cv2.pyrDown(c) for c in colors])
    )
    shares = color_histogram(colors, smooth)
    color = np.sqrt(np.append(shares, shares.sum(axis=0))) / COLOR_SPREAD
    blocks = {"color": color, "texture": near, "zoom": far - near}
    return {name: block.astype(np.float16) for name, block in blocks.items()}


def fit(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    """Return the linear map of textures that damps the effects of zooming."""
    zooms = _stack(records, "zoom").astype(np.float64)
    variances, axes = np.linalg.eigh(zooms.T @ zooms / len(zooms))
    return {"damping": (axes / np.sqrt(1 + ZOOM_DAMPING * variances) @ axes.T).astype(np.float32)}


def profile(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return each record's colors beside its damped texture."""
    return np.hstack([_stack(records, "color"), _stack(records, "texture") @ model["damping"]])


def _stack(records: Sequence[Arrays], name: str) -> NDArray[np.float32]:
    return np.stack([record[name] for record in records], dtype=np.float32)


def _texture(
    gray: NDArray[np.uint8], smooth: NDArray[np.float32], colors: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Measure texture. `smooth` and `colors` have half the size of `gray`."""
    ternary, completed = structure.pattern_shares(gray)
    responses, shapes = structure.derivatives(smooth)
    down, across = (np.linspace(-PLACE_GAIN, PLACE_GAIN, n, dtype=np.float32) for n in smooth.shape)
    radius = np.sqrt(np.add.outer(down**2, across**2))
    height = np.broadcast_to(down[:, np.newaxis], smooth.shape)
    planes = np.concatenate(
        [[GRAY_GAIN * smooth, height, radius], CHROMA_GAIN * colors, *responses[:-1]]
    )
    return np.concatenate(
        [
            np.sqrt(ternary) / TERNARY_SPREAD,
            np.sqrt(completed) / COMPLETED_SPREAD,
            np.sqrt(structure.shape_shares(shapes)) / SHAPE_SPREAD,
            structure.log_covariance(planes) / COVARIANCE_SPREAD,
        ]
    )


DEFAULT = Descriptor("color-texture-1", describe, fit, profile, dimensions=32, whitening=0.5)
