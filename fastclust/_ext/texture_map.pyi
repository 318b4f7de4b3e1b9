from typing import Any

import numpy as np
from numpy.typing import NDArray

def tabulate_gains(most: int) -> NDArray[np.int64]: ...
def add_offset(
    image: NDArray[Any],
    levels: int,
    down: int,
    right: int,
    reach: int,
    gains: NDArray[np.int64],
    wanted: bytes,
    first_row: int,
    out: NDArray[np.float64],
    terms: NDArray[np.uint32],
) -> None: ...
def average(sums: NDArray[np.float64], terms: NDArray[np.uint32]) -> None: ...
