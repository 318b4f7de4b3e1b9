"""Statistics of an image's local structure: binary patterns, and Gaussian derivatives."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust._ext import patterns

TERNARY_MARGIN = 3  # Gray levels by which a neighbor must differ, to stand clear of noise.
IRREGULAR = 9  # The arc length given to a pattern that is not one arc.
SIGMAS = (0.6, 1.0, 2.0)  # The first is the blur that a halved image has already.
DERIVATIVES = 4 * len(SIGMAS)
LEAST_VARIANCE = 0.02  # Added before the logarithm, so that noise in a flat image counts little.


def pattern_shares(
    gray: NDArray[np.uint8], octaves: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the shares of local ternary and of completed local binary patterns, a row an octave.

    Ternary patterns keep their direction and depend on contrast. Completed ones, which pair signs
    with magnitudes, depend on neither. An octave with no 3 × 3 block has a row of zeros.
    """
    arcs, count = _arc_lengths(), patterns.count_patterns
    ternary = np.zeros((octaves, 2, 256), np.int64)
    completed = np.zeros((octaves, IRREGULAR + 1, IRREGULAR + 1), np.int64)
    octave: NDArray[Any] = gray
    for index in range(octaves):
        count(octave, TERNARY_MARGIN, arcs, ternary[index], completed[index])
        rows, columns = octave.shape[0] // 2, octave.shape[1] // 2
        if min(rows, columns) < 3:
            break
        even = octave[: 2 * rows, : 2 * columns]
        octave = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
    pixels = np.maximum(completed.sum(axis=(1, 2)), 1)[:, np.newaxis]
    irregular = arcs == IRREGULAR
    uniform = np.hstack([ternary[..., ~irregular].reshape(octaves, -1), ternary @ irregular])
    return uniform / pixels, completed.reshape(octaves, -1) / pixels


def write_derivatives(gray: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Fill the `DERIVATIVES` planes of `out`: two slopes and two curvatures at each of `SIGMAS`."""
    blurred: NDArray[Any] = cv2.copyMakeBorder(gray, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    for scale, sigma in enumerate(SIGMAS):
        if scale:
            blurred = cv2.GaussianBlur(blurred, (0, 0), (sigma**2 - SIGMAS[scale - 1] ** 2) ** 0.5)
        patterns.differentiate(blurred, sigma, out[4 * scale : 4 * scale + 4])


def log_covariance(planes: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return the matrix logarithm of the planes' covariance, as a vector of the same norm.

    Euclidean distance suits the logarithms of covariance matrices, and not the matrices. The
    planes are centered in place: a copy would cost more than the product.
    """
    rows = planes.reshape(len(planes), -1)
    rows -= np.einsum("ij->i", rows)[:, np.newaxis] / rows.shape[1]
    variances, axes = np.linalg.eigh((rows @ rows.T).astype(np.float64) / rows.shape[1])
    logarithm = (axes * np.log(np.maximum(variances, 0) + LEAST_VARIANCE)) @ axes.T
    return np.append(logarithm.diagonal(), 2**0.5 * logarithm[np.tri(len(rows), k=-1, dtype=bool)])


@cache
def _arc_lengths() -> NDArray[np.uint8]:
    """Return for each pattern of eight neighbors the number set, if they lie side by side."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, np.newaxis], axis=1)
    changes = np.count_nonzero(bits != np.roll(bits, 1, axis=1), axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), IRREGULAR).astype(np.uint8)
