from typing import Any

import numpy as np
from numpy.typing import NDArray

def of_matrices(
    counts: NDArray[Any],
    features: bytes,
    present: int,
    zeros: NDArray[np.int64],
    out: NDArray[np.float64],
) -> None: ...
def of_regions(
    image: NDArray[Any],
    regions: NDArray[np.uint32],
    shape: tuple[int, ...],
    offsets: NDArray[np.int64],
    runs: NDArray[np.int64],
    first_runs: NDArray[np.int64],
    features: bytes,
    present: NDArray[np.int64],
    zeros: NDArray[np.int64],
    table: NDArray[np.uint64],
    met: NDArray[np.uint32],
    out: NDArray[np.float64],
) -> None: ...
