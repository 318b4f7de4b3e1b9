"""Statistics of an image's local structure: binary patterns, and Gaussian derivatives."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fastclust.features.texture._loops import DERIVATIVES, SCALES, loops

TERNARY_MARGIN = 3  # Gray levels by which a neighbor must differ, to stand clear of noise.
IRREGULAR = 9  # The arc length given to a pattern that is not one arc.
SIGMAS = np.array([0.6, 1, 2], np.float32)  # The first is the blur that a halved image has already.
# These bring place, gray and chroma to the size of the derivatives.
GAINS = np.array([8, 8, 1 / 8, 16, 16, *[1] * DERIVATIVES])
LEAST_VARIANCE = 0.02  # Added before the logarithm, so that noise in a flat image counts little.

_MORE_BLUR = np.sqrt(np.diff(SIGMAS**2)).tolist()
_PAIR_GAINS = np.outer(GAINS, GAINS)
_BELOW_DIAGONAL = np.tri(len(GAINS), k=-1, dtype=bool)


def pattern_shares(
    gray: NDArray[np.uint8], octaves: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the shares of local ternary and of completed local binary patterns, a row an octave.

    Ternary patterns (Tan and Triggs, 2010) keep their direction and depend on contrast. Completed
    ones (Guo, Zhang and Zhang, 2010), which pair signs with magnitudes, depend on neither.
    An octave with no 3 × 3 block has a row of zeros.
    """
    arcs, count = _arc_lengths(), loops.count_patterns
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


def log_covariance(gray: NDArray[np.float32], colors: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return how place, gray, the two planes of `colors` and Gaussian derivatives vary together.

    This is the region covariance of Tuzel, Porikli and Meer (2006). Euclidean distance suits not
    such matrices but their logarithms (Arsigny et al., 2006), so that is returned, as a vector of
    the same norm.
    """
    blurs = np.empty((SCALES, gray.shape[0] + 2, gray.shape[1] + 2), np.float32)
    cv2.copyMakeBorder(gray, 1, 1, 1, 1, cv2.BORDER_REFLECT_101, blurs[0])
    for scale in range(1, SCALES):
        cv2.GaussianBlur(blurs[scale - 1], (0, 0), _MORE_BLUR[scale - 1], blurs[scale])
    variances, axes = np.linalg.eigh(loops.covariance(blurs, SIGMAS, colors) * _PAIR_GAINS)
    logarithm = (axes * np.log(np.maximum(variances, 0) + LEAST_VARIANCE)) @ axes.T
    return np.concatenate([logarithm.diagonal(), 2**0.5 * logarithm[_BELOW_DIAGONAL]])


@cache
def _arc_lengths() -> NDArray[np.uint8]:
    """Return for each pattern of eight neighbors the number set, if they lie side by side."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, np.newaxis], axis=1)
    changes = np.count_nonzero(bits != np.roll(bits, 1, axis=1), axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), IRREGULAR).astype(np.uint8)
