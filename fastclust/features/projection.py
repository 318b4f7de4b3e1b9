"""Principal axes of a sample, by a randomized SVD (Halko, Martinsson and Tropp, 2011)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SPARE_AXES = 16
POWER_ITERATIONS = 3
NOISE_FLOOR = 1e-8  # Axes with less than this share of the first's variance are rounding error.
FEWEST_AXES_FOR_NOISE = 12  # With fewer, the middle axis may well be signal.
ROWS_FOR_WHITENING = 150  # Fewer span little but their own noise, and end up all equally far apart.


class Projection(NamedTuple):
    """An affine map onto principal axes."""

    mean: NDArray[np.float32]
    axes: NDArray[np.float32]

    def __call__(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the coordinates of `rows`."""
        return (rows - self.mean) @ self.axes


def fit_projection(
    rows: NDArray[np.float32],
    dimensions: int,
    whitening: float,
    rng: np.random.Generator,
    *,
    denoise: bool = False,
) -> Projection:
    """Find the strongest axes of `rows`, each divided by its deviation to the power `whitening`.

    There are fewer than `dimensions` when the rows span fewer, but always at least one. With
    `denoise`, at most half of the axes that the rows could span are kept. The first one left out
    measures the noise, and each is weighted by the share of its variance that lies above it, and
    a small sample is whitened less.
    """
    mean = rows.mean(axis=0)
    centered = spanning = rows - mean
    width = dimensions + SPARE_AXES
    if min(rows.shape) > 2 * width:
        sketch = centered @ rng.standard_normal((rows.shape[1], width), dtype=np.float32)
        for _ in range(POWER_ITERATIONS):
            sketch = centered @ (centered.T @ np.linalg.qr(sketch)[0])
        spanning = np.linalg.qr(sketch)[0].T @ centered
    variances, axes = principal_axes(spanning)
    spanned = int(np.count_nonzero(variances > NOISE_FLOOR * variances[0]))
    if not spanned:
        return Projection(mean, np.zeros((rows.shape[1], 1), np.float32))
    if denoise:
        whitening *= min(len(rows) / ROWS_FOR_WHITENING, 1) ** 0.5
    denoise = denoise and spanned >= FEWEST_AXES_FOR_NOISE
    kept = (
        min(dimensions, spanned - 1, min(rows.shape) // 2) if denoise else min(dimensions, spanned)
    )
    weights = (variances[:kept] / len(rows)) ** (-whitening / 2)
    if denoise:
        weights *= 1 - variances[kept] / variances[:kept]
    return Projection(mean, (axes[:, :kept] * weights).astype(np.float32))


def principal_axes(rows: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the sum of squares of `rows` along each principal axis, falling, and those axes.

    The axes are columns, and the rows are not centered first. There are as many as the shorter
    side of `rows`: the smaller Gram matrix gives them many times sooner than an SVD.
    """
    exact, wide = rows.astype(np.float64), len(rows) < rows.shape[1]
    variances, axes = np.linalg.eigh(exact @ exact.T if wide else exact.T @ exact)
    if wide:
        axes = exact.T @ axes / np.sqrt(np.maximum(variances, np.finfo(np.float32).tiny))
    return variances[::-1], axes[:, ::-1]


def damping(nuisances: NDArray[Any], strength: float) -> NDArray[np.float32]:
    """Return the linear map that shrinks the directions in which rows change for no good reason.

    A direction in which the `nuisances` have the mean square v shrinks by √(1 + strength · v).
    """
    squares, axes = principal_axes(nuisances)
    lost = 1 - 1 / np.sqrt(1 + strength * squares.clip(0) / len(nuisances))
    return (np.eye(len(axes)) - axes * lost @ axes.T).astype(np.float32)


def unit_rows(rows: NDArray[np.float32], power: float = 1) -> NDArray[np.float32]:
    """Divide each row by its length, or by a `power` of that; a row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., np.newaxis]
    divisors: NDArray[np.float32] = np.where(lengths > 0, lengths**power, 1)
    return rows / divisors
