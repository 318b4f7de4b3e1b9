from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.metrics import Rows

_Places = NDArray[np.intp]

class Triangle:
    count: int
    partial: bool
    def fill(self, table: NDArray[np.float64], start: int, stop: int) -> None: ...
    def close_pairs(
        self, threshold: float, start: int, stop: int
    ) -> tuple[_Places, NDArray[np.int32], NDArray[np.float64]]: ...

class StoredTriangle(Triangle):
    def __init__(self, array: NDArray[Any], count: int) -> None: ...

class ComputedTriangle(Triangle):
    def __init__(self, rows: Rows, order: _Places) -> None: ...

class FoldedTriangle(Triangle):
    def __init__(
        self, items: Triangle, groups: _Places, members: _Places, bounds: _Places, partial: bool
    ) -> None: ...
