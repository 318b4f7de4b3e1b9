"""The kernels of OSOM: nearest neurons and ending responses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust import kernels

WEIGHT_COLUMNS = 4096
WINNERS = 16
ENDING_KINDS = {
    "256 bits": ("hamming", 32, "uint8"),
    "128 uint8": ("euclidean", 128, "uint8"),
    "128 float32": ("euclidean", 128, "float32"),
}


def random_rows(rows: int, columns: int, dtype: str, seed: int = 0) -> NDArray[Any]:
    """Draw uniform noise: over every value of a byte, or from 0 to 1."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return rng.random((rows, columns), np.dtype(dtype))
    return rng.integers(256, size=(rows, columns), dtype=np.uint8).view(dtype)


class NearestNeurons:
    params = [[1_000, 20_000, 100_000], [1, 64]]
    param_names = ["neurons", "queries"]

    def setup(self, neurons: int, queries: int) -> None:
        self.weights = random_rows(neurons, WEIGHT_COLUMNS, "int8")
        self.x = random_rows(queries, WEIGHT_COLUMNS, "int8", seed=1)
        kernels.nearest_neurons(self.weights[:WINNERS], self.x, WINNERS)

    def time_nearest_neurons(self, neurons: int, queries: int) -> None:
        kernels.nearest_neurons(self.weights, self.x, WINNERS, n_jobs=1)

    def peakmem_nearest_neurons(self, neurons: int, queries: int) -> None:
        self.time_nearest_neurons(neurons, queries)


class EndingResponse:
    params = [[100, 1_000, 10_000], list(ENDING_KINDS)]
    param_names = ["endings", "kind"]

    def setup(self, endings: int, kind: str) -> None:
        self.metric, columns, dtype = ENDING_KINDS[kind]
        self.endings = random_rows(endings, columns, dtype)
        self.descriptors = random_rows(1_000, columns, dtype, seed=1)
        self.time_ending_response(endings, kind)

    def time_ending_response(self, endings: int, kind: str) -> None:
        kernels.ending_response(self.endings, self.descriptors, 80, metric=self.metric, n_jobs=1)

    def peakmem_ending_response(self, endings: int, kind: str) -> None:
        self.time_ending_response(endings, kind)
