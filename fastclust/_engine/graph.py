"""The graph of similarities that the neighbors of each row span."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import band_places, require_memory
from fastclust._ext import graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array

GRAPH_BYTES = 52  # For each neighbor of each row.

# The neighbor whose distance is a row's own scale, σ. A nearer one follows the density more
# closely, and more noisily.
SCALE_NEIGHBOR = 5
LARGEST_EXPONENT = 30.0  # Keeps the edges of an outlier from vanishing.


def graph_from_neighbors(
    indices: NDArray[np.intp],
    distances: NDArray[np.float64],
    *,
    bandwidth: int | None = None,
    order: ArrayLike | None = None,
) -> "csr_array":
    """Build the graph that `neighbor_graph` describes from the answer of a search."""
    from scipy.sparse import csr_array

    count, size = indices.shape
    require_memory(indices.size * GRAPH_BYTES, f"a graph of {size:,} neighbors of {count:,} rows")
    places = band_places(bandwidth, order, count)
    weights = _similarities(indices, distances)
    if bandwidth is None:
        starts = np.arange(0, indices.size + 1, size)
    else:
        kept = abs(places[indices] - places[:, None]) <= bandwidth
        indices, weights = indices[kept], weights[kept]
        starts = np.concatenate([[0], kept.sum(axis=1).cumsum()])
    starts, columns, weights = graph.symmetrize(
        starts, indices.ravel().astype(np.int32), weights.ravel()
    )
    if starts[-1] <= np.iinfo(np.int32).max:
        starts = starts.astype(np.int32)
    return csr_array((weights, columns, starts), shape=(count, count))


def _similarities(indices: NDArray[np.intp], distances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Weigh by local scaling.

    L. Zelnik-Manor and P. Perona (2004). Self-tuning spectral clustering. NIPS 17.
    """
    scales = distances[:, :SCALE_NEIGHBOR][:, -1].copy()
    if not scales.all():
        flat = np.flatnonzero(scales == 0)
        scales[flat] = distances[flat, (distances[flat] > 0).argmax(axis=1)]
        scales[scales == 0] = np.median(scales[scales > 0]) if scales.any() else 1
    roots = np.sqrt(scales)  # Their products cannot overflow.
    weights = roots[indices]
    weights *= roots[:, None]
    with np.errstate(over="ignore"):
        np.divide(distances, weights, out=weights)
        weights *= weights
    np.minimum(weights, LARGEST_EXPONENT, out=weights)
    return np.exp(np.negative(weights, out=weights), out=weights)
