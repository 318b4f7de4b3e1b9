"""Statistics of an image's local structure: binary patterns, and Gaussian derivatives."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._ext import load

OCTAVES = 3  # Sizes of the image, each half the last, whose patterns are pooled.
TERNARY_MARGIN = 3  # Gray levels by which a neighbor must differ, to stand clear of noise.
IRREGULAR = 9  # The arc length given to a pattern that is not one arc.
SIGMAS = (0.6, 1.0, 2.0, 4.0)  # The first is the blur that a halved image has already.
RESPONSES = 4  # Derivatives at each scale.
SHAPES = 6
LEAST_VARIANCE = 0.02  # Added before the logarithm, so that noise in a flat image counts little.


def halve(image: NDArray[Any]) -> NDArray[Any]:
    """Return the mean of each 2 × 2 block. An image that has no such block stays as it is."""
    import cv2

    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    if not rows or not columns:
        return image
    even = image[: 2 * rows, : 2 * columns]
    return cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)


def pattern_shares(gray: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the shares of local ternary and of completed local binary patterns.

    Ternary patterns keep their direction and depend on contrast. Completed ones, which pair signs
    with magnitudes, depend on neither. Each octave weighs the same.
    """
    arcs = _arc_lengths()
    ternary = np.zeros((OCTAVES, 2, 256), np.int64)
    completed = np.zeros((OCTAVES, IRREGULAR + 1, IRREGULAR + 1), np.int64)
    for octave in range(OCTAVES):
        gray = halve(gray) if octave else gray
        load("patterns").count_patterns(
            gray, TERNARY_MARGIN, arcs, ternary[octave], completed[octave]
        )
    weights = 1 / (OCTAVES * np.maximum(completed.sum(axis=(1, 2)), 1))
    pooled = (weights @ ternary.reshape(OCTAVES, -1)).reshape(2, 256)
    irregular = arcs == IRREGULAR
    return (
        np.append(pooled[:, ~irregular], pooled @ irregular),
        weights @ completed.reshape(OCTAVES, -1),
    )


def derivatives(gray: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Return, at each of `SIGMAS`, every pixel's four responses and its shape.

    A shape is a slope, a saddle, a bright or dark blob, or a bright or dark line.
    """
    import cv2

    responses = np.empty((len(SIGMAS), RESPONSES, *gray.shape), np.float32)
    shapes = np.empty((len(SIGMAS), *gray.shape), np.uint8)
    blurred: NDArray[Any] = cv2.copyMakeBorder(gray, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    for scale, sigma in enumerate(SIGMAS):
        if scale:
            blurred = cv2.GaussianBlur(blurred, (0, 0), (sigma**2 - SIGMAS[scale - 1] ** 2) ** 0.5)
        load("patterns").differentiate(blurred, sigma, responses[scale], shapes[scale])
    return responses, shapes


def shape_shares(shapes: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return how often each shape turns into each other at the next scale."""
    changes = (shapes[:-1] * SHAPES + shapes[1:]).ravel()
    return np.bincount(changes, minlength=SHAPES**2) / changes.size


def log_covariance(planes: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return the matrix logarithm of the planes' covariance, as a vector of the same length.

    Euclidean distance suits the logarithms of covariance matrices, and not the matrices.
    """
    rows = planes.reshape(len(planes), -1)
    centered = rows - rows.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh((centered @ centered.T).astype(np.float64) / rows.shape[1])
    logarithm = (axes * np.log(np.maximum(variances, 0) + LEAST_VARIANCE)) @ axes.T
    return np.append(logarithm.diagonal(), 2**0.5 * logarithm[np.tri(len(rows), k=-1, dtype=bool)])


@cache
def _arc_lengths() -> NDArray[np.uint8]:
    """Return for each pattern of eight neighbors the number set, if they lie side by side."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, np.newaxis], axis=1)
    changes = np.count_nonzero(bits != np.roll(bits, 1, axis=1), axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), IRREGULAR).astype(np.uint8)
