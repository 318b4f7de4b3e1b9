"""Check the arguments of the genetic search, and put them in the form that its loops take."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import integer, real_array
from fastclust._engine import partition as loops
from fastclust.errors import UsageError

MAX_EDGES = 2**32 - 2
MAX_SEED = 2**32 - 1


def checked_graph(graph: Any) -> loops.Graph:
    """Return a matrix in the form that the loops take, if it is a valid graph."""
    if getattr(graph, "format", None) != "csr":
        from scipy.sparse import csr_array, issparse

        graph = csr_array(graph if issparse(graph) else real_array(graph, "graph", 2).astype(float))
    shape = graph.shape
    if len(shape) != 2 or shape[0] != shape[1]:
        raise UsageError(f"graph must be a square matrix; got shape {shape}")
    if len(graph.indices) > MAX_EDGES:
        raise UsageError(f"graph may have {MAX_EDGES:,} entries; got {len(graph.indices):,}")
    weights = _plain(real_array(graph.data, "graph", 1), np.float64)
    starts, targets = (
        _plain(part, np.int32).view(np.uint32) for part in (graph.indptr, graph.indices)
    )
    checked = loops.Graph(starts, targets, weights, np.empty(shape[0]))
    node = loops.survey(checked)
    if node >= 0:
        row = weights[starts[node] : starts[node + 1]]
        for weight in row[~np.isfinite(row) | (row < 0)]:
            kind = "NaN" if np.isnan(weight) else "infinity" if np.isinf(weight) else weight
            raise UsageError(f"weights must be finite and not negative; row {node} has {kind}")
        raise UsageError(f"graph must be symmetric; row {node} differs from column {node}")
    return checked


def checked_resolution(resolution: Any) -> float:
    """Return `resolution` as a float, if it is finite and not negative."""
    if not isinstance(resolution, float | Real) or not 0 <= float(resolution) < np.inf:
        raise UsageError(f"resolution must be a finite number, at least 0; got {resolution!r}")
    return float(resolution)


def checked_seed(random_state: Any) -> int:
    """Return `random_state` as an int, if it is a valid seed."""
    return integer(random_state, "random_state", 0, MAX_SEED)


def _plain(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """Copy `array` if it is read-only or strided, or Numba would compile every loop again."""
    return array.astype(dtype, copy=not array.flags.carray)
