"""The distance kernels on input that they are not tuned for."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import pdist

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite.vectors import blobs, gaussian
from asv_benchmarks.tables.distance_kernels import race_knn, race_linkage, race_merge, shape


def rows() -> Iterator[Cells]:
    """Measure the table."""
    rng, X = np.random.default_rng(1), gaussian(6000, 32)
    yield race_knn(X[:20, :4], "h = 3", 3)
    yield race_knn(X[:200], "h = 15")
    for count, columns in ((200, 2), (20_000, 2), (20_000, 6)):
        yield race_knn(gaussian(count, columns), "h = 15")
    yield race_knn(gaussian(3000, 1000), "h = 15")
    yield race_knn(X, "h = 1", 1)
    yield race_knn(X, "h = 100", 100)
    yield race_knn(gaussian(12_000, 64).astype(float)[::2, ::2], "float64, strided")
    yield race_knn(X[rng.integers(100, size=len(X))], "100 distinct rows")
    yield race_knn((X > 0).astype(np.float32), "zeros and ones")

    yield race_linkage(X[:20], shape(X[:20]))
    yield race_linkage(gaussian(3000, 2), "3,000 × 2")
    yield race_linkage(gaussian(1500, 1000), "1,500 × 1,000")
    copies = X[rng.integers(10, size=3000)]
    yield race_linkage(copies, f"{shape(copies)}, 10 distinct rows", tied=True)
    yield race_linkage(pdist(copies), "the same, condensed", tied=True)

    yield race_merge(X[:200], np.arange(200) % 10, 3)
    yield race_merge(X, rng.integers(60, size=len(X)), 10, " drawn at random")
    yield race_merge(*blobs(20_000, 32, 2000), 10)
    yield race_merge(*blobs(6000, 1000, 30), 10)
