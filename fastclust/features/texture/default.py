"""The default image descriptor: color, local patterns, and how derivatives vary together.

One material looks different from near and far. So each image's texture is also measured at half
size, and the directions in which that moves the collection's descriptors count for less.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.projection import damping
from fastclust.features.texture import structure
from fastclust.features.texture.color import chroma, color_histogram, require_detail

OCTAVES = 3  # Sizes of the image, each half the last, whose patterns are pooled.

# Each block is divided by about the distance of an image from the mean of a varied collection.
# Fixed weights keep a block quiet where it says nothing, as color does among gray images.
COLOR_SPREAD = 0.75
TERNARY_SPREAD = 0.35
COMPLETED_SPREAD = 0.3
COVARIANCE_SPREAD = 3.0

ZOOM_DAMPING = 15  # A direction in which zooming has variance v shrinks by sqrt(1 + this * v).


def describe(image: NDArray[np.uint8]) -> Arrays:
    """Return the image's colors, its texture, and how the texture changes at half size."""
    require_detail(image)
    gray: NDArray[Any] = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    smooth, colors = _halve(gray.astype(np.float32)), chroma(_halve(image))
    ternary, completed = structure.pattern_shares(gray, OCTAVES + 1)
    near = _texture(ternary[:-1], completed[:-1], smooth, colors)
    far = _texture(ternary[1:], completed[1:], _halve(smooth), np.stack([*map(_halve, colors)]))
    shares = color_histogram(colors, smooth)
    color = np.sqrt(np.append(shares, shares.sum(axis=0))) / COLOR_SPREAD
    blocks = {"color": color, "texture": near, "zoom": far - near}
    return {name: block.astype(np.float16) for name, block in blocks.items()}


def fit(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    """Return the linear map of textures that damps the effects of zooming."""
    return {"damping": damping(_stack(records, "zoom"), ZOOM_DAMPING)}


def profile(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Return each record's colors beside its damped texture."""
    return np.hstack([_stack(records, "color"), _stack(records, "texture") @ model["damping"]])


def _halve(image: NDArray[Any]) -> NDArray[Any]:
    return cv2.pyrDown(image)


def _stack(records: Sequence[Arrays], name: str) -> NDArray[np.float32]:
    return np.stack([record[name] for record in records], dtype=np.float32)


def _texture(
    ternary: NDArray[np.float64],
    completed: NDArray[np.float64],
    smooth: NDArray[np.float32],
    colors: NDArray[np.float32],
) -> NDArray[np.float64]:
    """Join the patterns of all octaves with the covariance of place, color and derivatives."""
    return np.concatenate(
        [
            np.sqrt(ternary.sum(axis=0) / OCTAVES) / TERNARY_SPREAD,
            np.sqrt(completed.sum(axis=0) / OCTAVES) / COMPLETED_SPREAD,
            structure.log_covariance(smooth, colors) / COVARIANCE_SPREAD,
        ]
    )


DEFAULT = Descriptor(
    "color-texture-2", describe, fit, profile, dimensions=48, whitening=0.7, denoise=True
)
