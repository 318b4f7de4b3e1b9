from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.codes import Codes
from fastclust._engine.metrics import Rows

_Reals = NDArray[np.float64]

class RowGroups:
    def __init__(
        self,
        rows: Rows,
        centers: Rows,
        codes: Codes | None,
        members: NDArray[np.intp],
        starts: NDArray[np.intp],
        radii: _Reals,
    ) -> None: ...

class BoundedTable:
    def __init__(
        self,
        table: _Reals,
        groups: RowGroups,
        whole: NDArray[np.uint8],
        divide: Callable[..., list[Any]],
        threads: int,
    ) -> None: ...
    def link(self, remaining: int) -> _Reals: ...
