"""The kernels of OSOM on input that they are not tuned for.

The peers take no float64: they get a float32 copy, half the size, before the clock starts.
"""

from collections.abc import Iterator

import numpy as np

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite.responses import random_rows
from asv_benchmarks.tables.response_kernels import race_endings, race_neurons


def rows() -> Iterator[Cells]:
    """Measure the table."""
    for neurons, columns, dtype, queries, n in [
        (10, 8, "float32", 1, 1),
        (20_000, 2, "float32", 1, 16),
        (20_000, 2, "float32", 64, 16),
        (20_000, 128, "float32", 1, 16),
        (20_000, 128, "float32", 4, 16),
        (20_000, 128, "float64", 1, 16),
        (20_000, 128, "float64", 64, 100),
        (20_000, 128, "int8", 1, 100),
        (20_000, 512, "int8", 1, 16),
        (20_000, 100, "int8", 4, 16),
        (5_000, 1_000, "float32", 1, 1),
        (5_000, 1_000, "float32", 64, 1),
    ]:
        weights, x = random_rows(neurons, columns, dtype), random_rows(queries, columns, dtype, 1)
        case = f"{neurons:,} × {columns:,} {dtype}, batch of {queries}, n = {n}"
        yield race_neurons(case, weights, x, n)
    for count, columns, dtype, metric in [
        (10, 32, "uint8", "hamming"),
        (100, 32, "uint8", "hamming"),
        (1_000, 2, "uint8", "hamming"),
        (1_000, 8, "uint8", "hamming"),
        (1_000, 61, "uint8", "hamming"),
        (1_000, 128, "uint8", "hamming"),
        (300, 1_000, "uint8", "hamming"),
        (10, 128, "float32", "euclidean"),
        (100, 128, "float32", "euclidean"),
        (1_000, 2, "float32", "euclidean"),
        (1_000, 16, "float32", "euclidean"),
        (1_000, 1_000, "float32", "euclidean"),
    ]:
        endings, descriptors = (random_rows(count, columns, dtype, seed) for seed in (0, 1))
        case = f"{count:,} against {count:,} of {columns:,} {dtype}, {metric}"
        yield race_endings(case, endings, descriptors, metric)
    endings = random_rows(1_000, 128, "float32")
    repeated = random_rows(3, 128, "float32", seed=1)[np.arange(1_000) % 3]
    yield race_endings("1,000 against 3 descriptors repeated", endings, repeated, "euclidean")
    yield race_endings(
        "1,000 against 1,000 of 64 float32, strided",
        endings[:, ::2],
        endings[::-1, 1::2],
        "euclidean",
    )
