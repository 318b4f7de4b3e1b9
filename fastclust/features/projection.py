"""Principal axes of a sample, by a randomised SVD."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SPARE_AXES = 16
POWER_ITERATIONS = 4
NOISE_FLOOR = 1e-4  # Axes weaker than this share of the first are rounding error.


class Projection(NamedTuple):
    """An affine map onto principal axes."""

    mean: NDArray[np.float32]
    axes: NDArray[np.float32]

    def __call__(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the coordinates of `rows`."""
        return (rows - self.mean) @ self.axes


def fit_projection(
    rows: NDArray[np.float32], dimensions: int, whitening: float, rng: np.random.Generator
) -> Projection:
    """Find the strongest axes of `rows`, each divided by its deviation to the power `whitening`.

    There are fewer than `dimensions` when the rows span fewer, but always at least one.
    """
    mean = rows.mean(axis=0)
    centered = spanning = rows - mean
    width = dimensions + SPARE_AXES
    if min(rows.shape) > 2 * width:
        basis = rng.standard_normal((len(rows), width), dtype=np.float32)
        for _ in range(POWER_ITERATIONS):
            basis = np.linalg.qr(centered @ (centered.T @ basis))[0]
        spanning = basis.T @ centered
    _, strengths, axes = np.linalg.svd(spanning, full_matrices=False)
    kept = np.clip(np.count_nonzero(strengths > NOISE_FLOOR * strengths[0]), 1, dimensions)
    deviations = strengths[:kept] / np.sqrt(len(rows)) if strengths[0] else np.ones(1)
    return Projection(mean, (axes[:kept].T / deviations**whitening).astype(np.float32))


def unit_rows(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scale each row to length one; a row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., np.newaxis]
    return rows / np.where(lengths > 0, lengths, 1)
