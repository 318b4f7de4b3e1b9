"""`nearest_neurons` and `ending_response` beside faiss, NumKong and OpenCV's brute-force matcher.

The peers' indexes are built, and their input converted, before the clock starts.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numkong
import numpy as np
from numpy.typing import NDArray

from asv_benchmarks.faiss_peer import faiss
from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite.responses import ENDING_KINDS, WEIGHT_COLUMNS, WINNERS, random_rows
from fastclust import kernels

Table = NDArray[Any]

BYTE_QUANTIZERS = {
    "int8": faiss.ScalarQuantizer.QT_8bit_direct_signed,
    "uint8": faiss.ScalarQuantizer.QT_8bit_direct,
}


def faiss_searches(rows: Table, queries: Table, n: int) -> dict[str, Any]:
    """Return faiss's exact Euclidean searches, each giving squared distances."""
    indexes = {"faiss flat": faiss.IndexFlatL2(rows.shape[1])}
    if rows.dtype.name in BYTE_QUANTIZERS:
        quantizer = BYTE_QUANTIZERS[rows.dtype.name]
        indexes["faiss 8-bit"] = faiss.IndexScalarQuantizer(rows.shape[1], quantizer)
    for index in indexes.values():
        index.add(rows.astype(np.float32))
    asked = queries.astype(np.float32)
    searches = {name: lambda i=index: i.search(asked, n)[0] for name, index in indexes.items()}

    def with_blas() -> Table:
        default = faiss.cvar.distance_compute_blas_threshold
        faiss.cvar.distance_compute_blas_threshold = 1
        squares = searches["faiss flat"]()
        faiss.cvar.distance_compute_blas_threshold = default
        return squares

    return searches | {"faiss flat, BLAS": with_blas}


def numkong_search(rows: Table, queries: Table, n: int) -> Callable[[], Table]:
    """Return NumKong's distances to a packed table, of which NumPy keeps the lowest, squared."""
    packed = numkong.dots_pack(rows)

    def search() -> Table:
        distances = np.asarray(numkong.euclideans_packed(queries, packed))
        nearest = np.take_along_axis(distances, distances.argpartition(n - 1)[:, :n], 1)
        return np.sort(nearest) ** 2

    return search


def same(ours: Table, theirs: Table) -> bool:
    """Compare distances to the precision of the peers' float32."""
    return np.allclose(ours.ravel(), theirs.ravel(), rtol=1e-3, atol=1e-3)


def race_neurons(case: str, weights: Table, x: Table, n: int = WINNERS) -> Cells:
    """Race `nearest_neurons`."""
    return race(
        f"`nearest_neurons`, {case}",
        partial(kernels.nearest_neurons, weights, x, n, n_jobs=1),
        faiss_searches(weights, x, n) | {"NumKong": numkong_search(weights, x, n)},
        agree=lambda ours, theirs: same(ours.distances**2, theirs),
    )


def race_endings(case: str, endings: Table, descriptors: Table, metric: str) -> Cells:
    """Race `ending_response`. OpenCV's matcher is called without its list of Python objects."""
    if metric == "hamming":
        index = faiss.IndexBinaryFlat(8 * descriptors.shape[1])
        index.add(descriptors)
        peers = {"faiss": lambda: index.search(endings, 1)[0]}
        inputs, kind, norm, power = (endings, descriptors), cv2.CV_32S, cv2.NORM_HAMMING, 1
    else:
        peers = faiss_searches(descriptors, endings, 1)
        inputs = endings.astype(np.float32), descriptors.astype(np.float32)
        kind, norm, power = cv2.CV_32F, cv2.NORM_L2SQR, 2
    peers["OpenCV"] = lambda: cv2.batchDistance(*inputs, kind, normType=norm, K=1)[0]
    return race(
        f"`ending_response`, {case}",
        partial(kernels.ending_response, endings, descriptors, 80, metric=metric, n_jobs=1),
        peers,
        agree=lambda ours, theirs: same(ours.distance**power, theirs),
    )


def rows() -> Iterator[Cells]:
    """Measure the sizes that OSOM uses."""
    weights = random_rows(20_000, WEIGHT_COLUMNS, "int8")
    for queries in (1, 64):
        x = random_rows(queries, WEIGHT_COLUMNS, "int8", seed=1)
        case = f"20,000 × {WEIGHT_COLUMNS:,} int8, batch of {queries}"
        yield race_neurons(case, weights, x)
    yield race(
        "`nearest_neurons`, the same, batch of 1, beside only reading the table",
        partial(kernels.nearest_neurons, weights, x[0], WINNERS, n_jobs=1),
        {"NumPy's `max`": weights.view(np.uint8).max},
    )
    for name, (metric, columns, dtype) in ENDING_KINDS.items():
        descriptors = random_rows(1_000, columns, dtype, seed=1)
        for count in (1_000, 10_000):
            endings = random_rows(count, columns, dtype)
            yield race_endings(f"1,000 against {count:,} of {name}", endings, descriptors, metric)
