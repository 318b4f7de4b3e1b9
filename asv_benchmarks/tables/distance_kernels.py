"""The neighbour search, complete linkage and the merge, beside their peers.

faiss takes float32 only, and gets it, normalised for cosine, before the clock starts. Peers that
are several times slower than another on a large case are left out of it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import fastcluster
import numpy as np
import quitefastmst
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import NearestNeighbors

from asv_benchmarks.faiss_peer import faiss
from asv_benchmarks.processes import memory, run_python
from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite.vectors import blobs, gaussian
from fastclust import kernels

Table = NDArray[Any]

NEIGHBORS = 15
SMALL = 2000  # Rows, up to which every peer runs.
TREE_COLUMNS = 8  # Up to here a k-d tree beats all other peers on a large table.

# Prints how much the call adds to the peak memory of its process.
LINKAGE_MEMORY = """
import resource, numpy, {module}
link = {call}
X = numpy.random.default_rng(0).normal(size=(10_000, 32))
link(X[:1000])
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before = peak()
link(X)
print(1 - before / peak())
"""


def shape(X: Table) -> str:
    """Write a table's size."""
    return f"{X.shape[0]:,} × {X.shape[1]:,}"


def searches(X: Table, count: int, metric: str) -> dict[str, Callable[[], tuple[Table, Table]]]:
    """Return the peers' exact searches, each giving distances and indices."""
    flat = np.ascontiguousarray(X, np.float32)
    if metric == "cosine":
        flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
    kind, to_distance = {
        "euclidean": (faiss.METRIC_L2, np.sqrt),
        "manhattan": (faiss.METRIC_L1, np.asarray),
        "cosine": (faiss.METRIC_INNER_PRODUCT, lambda cosines: 1 - cosines),
    }[metric]

    def with_faiss() -> tuple[Table, Table]:
        scores, indices = faiss.knn(flat, flat, count + 1, kind)
        return to_distance(scores[:, 1:]), indices[:, 1:]

    peers = {"faiss": with_faiss}
    if metric == "euclidean" or len(X) <= SMALL:
        search = NearestNeighbors(n_neighbors=count, metric=metric)
        peers["scikit-learn"] = lambda: search.fit(X).kneighbors()
    if metric == "euclidean" and X.shape[1] <= TREE_COLUMNS:
        if len(X) > SMALL:
            peers.clear()
        peers["quitefastmst"] = partial(quitefastmst.knn_euclid, X, count)
    return peers


def race_knn(X: Table, note: str = "", count: int = NEIGHBORS, metric: str = "euclidean") -> Cells:
    """Race `knn`. The peers' distances are only as precise as float32 products."""
    return race(
        f"`knn`, {shape(X)}, {note or metric}",
        partial(kernels.knn, X, count, metric=metric, n_jobs=1),
        searches(X, count, metric),
        agree=lambda ours, theirs: np.allclose(ours.distances, theirs[0], rtol=1e-3, atol=1e-2),
    )


def race_graph(X: Table, metric: str) -> Cells:
    """Race `neighbor_graph` against a peer's search and SciPy's sparse matrices."""

    def graph(search: Callable[[], tuple[Table, Table]]) -> csr_array:
        distances, indices = search()
        scales = distances[:, 4]
        weights = np.exp(-(distances**2) / (scales[:, None] * scales[indices]))
        starts = np.arange(0, indices.size + 1, NEIGHBORS)
        directed = csr_array((weights.ravel(), indices.ravel(), starts), shape=(len(X), len(X)))
        return directed.maximum(directed.T)

    return race(
        f"`neighbor_graph`, {shape(X)}, {metric}",
        partial(kernels.neighbor_graph, X, NEIGHBORS, metric=metric, n_jobs=1),
        {name: partial(graph, search) for name, search in searches(X, NEIGHBORS, metric).items()},
        agree=lambda ours, theirs: abs(ours - theirs).sum() < 1e-3 * ours.sum(),
    )


def race_linkage(X: Table, case: str, *, tied: bool = False) -> Cells:
    """Race `complete_linkage`. Of a `tied` tree, only the height of the root must agree."""
    compared = np.s_[-1, 2] if tied else np.s_[:]
    return race(
        f"`complete_linkage`, {case}",
        partial(kernels.complete_linkage, X, n_jobs=1),
        {
            "fastcluster": partial(fastcluster.linkage, X, "complete"),
            "SciPy": partial(hierarchy.linkage, X, "complete"),
        },
        agree=lambda ours, theirs: np.allclose(ours[compared], theirs[compared]),
    )


def linkage_memory() -> Cells:
    """Compare what one call adds to the peak memory of a fresh process."""
    calls = {
        "fastclust": "lambda X: fastclust.kernels.complete_linkage(X, n_jobs=1)",
        "fastcluster": "lambda X: fastcluster.linkage(X, 'complete')",
    }
    usages = [run_python(LINKAGE_MEMORY.format(module=m, call=call)) for m, call in calls.items()]
    ours, theirs = (usage.peak_bytes * float(usage.output) for usage in usages)
    return {
        "Case": "`complete_linkage`, 10,000 × 32, memory",
        "fastclust": memory(ours),
        "Fastest peer": f"{memory(theirs)} (fastcluster)",
        "Ratio": f"{theirs / ours:.1f}×",
    }


def merge_by_blas(X: Table, labels: Table, count: int) -> Table:
    """Find each group's farthest distances to the later groups by one matrix product."""
    order = labels.argsort()
    rows, starts = X[order], np.unique(labels[order], return_index=True)[1]
    squares, ones = (rows * rows).sum(axis=1), np.ones(len(rows), X.dtype)
    left, right = (
        np.column_stack([rows, squares, ones]),
        np.column_stack([-2 * rows, ones, squares]),
    )
    farthest = np.zeros((len(starts), len(starts)))
    for group, (start, stop) in enumerate(pairwise(starts)):
        by_row = (left[start:stop] @ right[stop:].T).max(axis=0)
        farthest[group, group + 1 :] = np.maximum.reduceat(by_row, starts[group + 1 :] - stop)
    tree = hierarchy.linkage(squareform(farthest, checks=False), "complete")
    return hierarchy.fcluster(tree, count, "maxclust")[labels]


def race_merge(X: Table, labels: Table, count: int, note: str = "") -> Cells:
    """Race `merge_clusters`."""
    labels = np.unique(labels, return_inverse=True)[1]
    return race(
        f"`merge_clusters`, {shape(X)}, {labels.max() + 1:,} groups{note} to {count}",
        partial(kernels.merge_clusters, X, labels, count, n_jobs=1),
        {"BLAS": partial(merge_by_blas, X, labels, count)},
        agree=lambda ours, theirs: len(set(zip(ours, theirs, strict=True))) == count,
    )


def rows() -> Iterator[Cells]:
    """Measure the table."""
    for X in (gaussian(20_000, 32), gaussian(20_000, 128)):
        yield race_knn(X)
        yield race_knn(X, metric="cosine")
        yield race_knn(X, metric="manhattan")
        yield race_graph(X, "euclidean")
        yield race_graph(X, "cosine")
    for columns in (2, 3):
        yield race_knn(gaussian(200_000, columns).astype(float))
    X = gaussian(10_000, 32).astype(float)
    yield race_linkage(X, shape(X))
    yield linkage_memory()
    yield race_linkage(pdist(X), "condensed, 10,000 items")
    yield race_merge(*blobs(20_000, 32, 60), 10)
