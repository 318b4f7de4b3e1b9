"""Exact nearest neighbours, and the graph of similarities that they span."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, integer, real_array, require_memory
from fastclust._engine.metrics import METRICS as METRICS
from fastclust._engine.metrics import (
    Rows,
    as_rows,
    require_distances,
    require_square,
    rows_per_item,
    table,
)
from fastclust._engine.screening import Answer, encode, fit_grid, search, search_mutually
from fastclust._ext import load
from fastclust.threads import map_threads, spans, thread_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Codes repay their making only beyond this many queries and pairs.
FEW_QUERIES = 8
FEW_PAIRS = 64 * 64
TINY_WORK = 1 << 13  # Columns times pairs that take less time than planning a search.
STORED_BLOCK = 1 << 17  # Precomputed distances that are converted and searched at a time.

# A k-d tree always wins on narrow tables. On others it is tried on a few queries, and used if they
# visit a small share of the rows, besides those that any search must rank.
NARROW = 3
NARROW_TREE_ROWS = 128
TREE_ROWS = 2048
TREE_TRIALS = 32
TREE_SHARE = 1 / 24
TREE_ROWS_PER_NEIGHBOR = 16

SEARCH_BYTES = 26  # For each neighbour of each row.
GRAPH_BYTES = 52

SCALE_NEIGHBOR = 5  # The neighbour whose distance is a row's own scale, σ.
LARGEST_EXPONENT = 30.0  # Keeps the edges of an outlier from vanishing.


class Neighbors(NamedTuple):
    """The neighbours of each row, nearest first."""

    indices: NDArray[np.intp]
    distances: NDArray[np.float64]


def knn(
    X: ArrayLike,
    n_neighbors: int,
    *,
    metric: str = "euclidean",
    queries: ArrayLike | None = None,
    n_jobs: int | None = -1,
) -> Neighbors:
    """Find the nearest other rows of each row, exactly.

    The answer is that of comparing all pairs in float64. Ties go to the lower index.

    Parameters
    ----------
    X : array of shape (n, d)
        One item a row, or with ``metric="precomputed"`` their (n, n) distances.
    n_neighbors : int
        How many to find: less than n, or up to n with `queries`.
    metric : {"euclidean", "manhattan", "cosine", "precomputed"}
        Cosine distance is ``1 - cos``; a row of zeros is at distance 1 from every row.
    queries : array of shape (m, d), optional
        Find the rows of `X` nearest to each of these instead. With ``metric="precomputed"``,
        their (m, n) distances to the items of `X`.
    n_jobs : int
        Threads to use; -1 is every core.

    Returns
    -------
    Neighbors
        `indices` and float64 `distances`, each with `n_neighbors` columns.

    Examples
    --------
    >>> indices, distances = knn([[0], [1], [2], [6]], 2)
    >>> indices.tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    >>> distances[3]
    array([4., 5.])
    """
    choice(metric, "metric", METRICS)
    threads = thread_count(n_jobs)
    items = table(X, "X")
    tables, name, asked = {"X": items}, "X", items
    if queries is not None:
        name = "queries"
        tables[name] = asked = real_array(queries, name, 2)
        width = len(items) if metric == "precomputed" else items.shape[1]
        if asked.shape[1] != width:
            raise ValueError(f"queries must have {width} columns; got shape {asked.shape}")
    size = neighbor_count(n_neighbors, len(items), len(asked), own=queries is None)
    if not len(asked):
        return Neighbors(np.empty((0, size), np.intp), np.empty((0, size)))

    loops = load("distances")
    answer = loops.Answer(len(asked), size, queries is None)
    if metric == "precomputed":
        if queries is None:
            require_square(items)
        _search_stored(asked, name, answer, threads)
        return Neighbors(answer.indices, answer.distances)
    rows, unit = as_rows(metric, **tables)
    if len(asked) * items.size <= TINY_WORK:
        loops.search_directly(rows[-1], rows[0], answer, 0, len(asked))
    elif not search_tree(rows[-1], rows[0], answer, len(items), threads):
        _search_all(rows[-1], rows[0], answer, threads)
    return in_units(answer, unit)


def neighbor_count(n_neighbors: int, rows: int, queries: int, *, own: bool) -> int:
    """Check that there are so many neighbours to find, and that they fit in memory."""
    size = integer(n_neighbors, "n_neighbors", 1)
    if size > rows - own:
        raise ValueError(f"n_neighbors must be at most {rows - own} for {rows} rows; got {size}")
    require_memory(
        queries * size * SEARCH_BYTES, f"finding {size:,} neighbours of {queries:,} rows"
    )
    return size


def in_units(answer: Answer, unit: float) -> Neighbors:
    """Return a filled answer, with its distances in the caller's units."""
    return Neighbors(answer.indices, answer.distances if unit == 1 else answer.distances * unit)


def _search_stored(matrix: NDArray[Any], name: str, answer: Answer, threads: int) -> None:
    loops = load("distances")

    def find(span: tuple[int, int]) -> bool:
        block = np.ascontiguousarray(matrix[slice(*span)], np.float64)
        return loops.search_stored(block, answer, span[0])

    if not all(map_threads(find, spans(len(matrix), 1 + STORED_BLOCK // matrix.shape[1]), threads)):
        require_distances(matrix.astype(np.float64, copy=False), name)


def search_tree(queries: Rows, rows: Rows, answer: Answer, rival: int, threads: int) -> bool:
    """Fill `answer` from a k-d tree, if that beats screening `rival` rows a query, and say so."""
    loops = load("distances")
    if rows.metric_name == "cosine" or rows.width > loops.TREE_WIDTH:
        return False
    narrow = rows.width <= NARROW
    if min(len(rows), len(queries)) < (NARROW_TREE_ROWS if narrow else TREE_ROWS):
        return False
    tree = loops.Tree(rows)
    trial = tree.search(queries, answer, 0, len(queries), len(queries) // TREE_TRIALS)
    visited = trial / TREE_TRIALS
    if not narrow and visited > TREE_SHARE * rival + TREE_ROWS_PER_NEIGHBOR * answer.size:
        return False
    pieces = spans(len(queries), rows_per_item(visited * rows.width / TREE_SHARE))
    map_threads(lambda span: tree.search(queries, answer, *span), pieces, threads)
    return True


def _search_all(queries: Rows, rows: Rows, answer: Answer, threads: int) -> None:
    """Fill `answer` by looking at every pair."""
    few = len(queries) <= FEW_QUERIES or len(queries) * len(rows) <= FEW_PAIRS
    if few or 2 * answer.size > len(rows):
        pieces = spans(len(queries), rows_per_item(len(rows) * (rows.width + answer.size)))
        find = load("distances").search_directly
        map_threads(lambda span: find(queries, rows, answer, *span), pieces, threads)
        return
    grid = fit_grid(rows)
    codes = encode(rows, grid, threads)
    if answer.own:
        search_mutually(codes, answer, threads)
    else:
        search(encode(queries, grid, threads), codes, answer, threads)


def neighbor_graph(
    X: ArrayLike,
    n_neighbors: int,
    *,
    bandwidth: int | None = None,
    order: ArrayLike | None = None,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> "csr_array":
    """Join each row to its nearest rows, with edges weighted by similarity.

    Two rows at distance d are joined if either is among the other's neighbours, with the weight
    ``exp(-d² / (σ₁ σ₂))``, but at least ``exp(-30)``. A row's σ is the distance to its fifth
    neighbour, or its last if it has fewer. Where duplicates make that 0, it is the distance to the
    nearest listed neighbour that differs, and failing that the median σ of the other rows.

    Parameters
    ----------
    X, n_neighbors, metric, n_jobs
        As for `knn`. The paper's symbol for `n_neighbors` is h.
    bandwidth : int, optional
        Keep only the neighbours whose place in the order differs by at most this, the paper's T.
        That can leave a row with no edge.
    order : array of shape (n,), optional
        The rows from first to last, as ``np.argsort`` gives them. By default, their own order.

    Returns
    -------
    scipy.sparse.csr_array
        Symmetric, of shape (n, n), with an empty diagonal and sorted indices.

    Examples
    --------
    >>> neighbor_graph([[0], [1], [3]], 1).toarray().round(3)
    array([[0.   , 0.368, 0.   ],
           [0.368, 0.   , 0.135],
           [0.   , 0.135, 0.   ]])
    """
    items = table(X, "X")
    _band(bandwidth, order, len(items))  # A mistake here should not wait for the search.
    found = knn(items, n_neighbors, metric=metric, n_jobs=n_jobs)
    return graph_from_neighbors(*found, bandwidth=bandwidth, order=order)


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
    if distances.shape != indices.shape or indices.min() < 0 or indices.max() >= count:
        raise ValueError(f"indices must name rows below {count}, and each have a distance")
    require_memory(indices.size * GRAPH_BYTES, f"a graph of {size:,} neighbours of {count:,} rows")
    places = _band(bandwidth, order, count)
    weights = _similarities(indices, distances)
    if bandwidth is None:
        starts = np.arange(0, indices.size + 1, size)
    else:
        kept = abs(places[indices] - places[:, None]) <= bandwidth
        indices, weights = indices[kept], weights[kept]
        starts = np.concatenate([[0], kept.sum(axis=1).cumsum()])
    starts, columns, weights = load("distances").symmetrize(
        starts, indices.ravel().astype(np.int32), weights.ravel()
    )
    if starts[-1] <= np.iinfo(np.int32).max:
        starts = starts.astype(np.int32)
    return csr_array((weights, columns, starts), shape=(count, count))


def _band(bandwidth: int | None, order: ArrayLike | None, count: int) -> NDArray[np.intp]:
    """Check the band, and return each row's place in the order."""
    places = np.arange(count)
    if order is not None:
        rows = real_array(order, "order", 1)
        if len(rows) != count:
            raise ValueError(f"order must list all {count} rows; got {len(rows)}")
        missing = np.setdiff1d(places, rows)
        if len(missing):
            raise ValueError(f"order must list each row once; row {missing[0]} is missing")
        places = np.argsort(rows)
    if bandwidth is not None:
        integer(bandwidth, "bandwidth", 1)
    return places


def _similarities(indices: NDArray[np.intp], distances: NDArray[np.float64]) -> NDArray[np.float64]:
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
