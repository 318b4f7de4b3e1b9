from typing import Any

import numpy as np
from numpy.typing import NDArray

def quantize(
    values: NDArray[Any],
    scale: float,
    low: float,
    width: float,
    bins: int,
    levels: int,
    out: NDArray[Any],
) -> None: ...
def count(
    image: NDArray[Any],
    shape: tuple[int, ...],
    offsets: NDArray[np.int64],
    first_line: int,
    last_line: int,
    counts: NDArray[np.uint32],
) -> None: ...
