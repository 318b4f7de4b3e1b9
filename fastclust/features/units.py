"""Put columns that were measured in different units on one scale."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_ROWS = 20_000
# A column with a tenth of another's spread has a hundredth of its say in a distance.
UNLIKE = 10
# Pixels and principal components share a unit, yet differ that much. They stay under this.
UNLIKE_IN_A_SERIES = 100


def dominant_column(vectors: NDArray[np.floating], *, series: bool) -> int | None:
    """Return the widest column, if it is so much wider than others that their units must differ.

    It is held against the narrowest quarter of the columns, or in a `series` against the
    narrower half. A spread ignores outliers, and columns of 0 and 1 have no unit.

    >>> people = np.array([[1.62, 58_000.0], [1.75, 72_500.0], [1.81, 90_250.0]])
    >>> dominant_column(people, series=False), dominant_column(people / [1, 1e5], series=False)
    (1, None)
    """
    sample = vectors[:: -(-len(vectors) // SAMPLE_ROWS)]
    low, high = np.quantile(sample / 2, [0.05, 0.95], axis=0)  # Halves cannot overflow.
    spreads = np.where(_is_binary(sample), 0, high - low)
    if not spreads.any():
        return None
    share, ratio = (0.5, UNLIKE_IN_A_SERIES) if series else (0.25, UNLIKE)
    narrow = np.quantile(spreads[spreads > 0], share, method="lower")
    return int(spreads.argmax()) if spreads.max() / ratio > narrow else None


def standardize(vectors: NDArray[np.floating], *, center: bool) -> None:
    """Give each column, in place, a standard deviation of 1. Columns of 0 and 1 stay as they are.

    Scaling a rare 1 would make it outweigh every measurement.
    """
    is_kept = _is_binary(vectors)
    low, high = vectors.min(axis=0), vectors.max(axis=0)
    if center:
        vectors -= np.where(is_kept, 0, low / 2 + high / 2)
    vectors /= np.where(is_kept | (low == high), 1, high / 2 - low / 2)
    # Rounding hides the last bits of the sums, which depend on the order of the rows.
    deviations = vectors.std(axis=0, dtype=np.float64).astype(np.float32)
    if center:
        vectors -= np.where(is_kept, 0, vectors.mean(axis=0, dtype=np.float64).round(7))
    vectors /= np.where(is_kept | (low == high), 1, deviations)


def _is_binary(vectors: NDArray[np.floating]) -> NDArray[np.bool_]:
    return np.asarray(((vectors == 0) | (vectors == 1)).all(axis=0))
