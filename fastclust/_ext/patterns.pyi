import numpy as np
from numpy.typing import NDArray

def count_patterns(
    image: NDArray[np.uint8],
    margin: int,
    arcs: NDArray[np.uint8],
    ternary: NDArray[np.int64],
    completed: NDArray[np.int64],
) -> None: ...
def differentiate(padded: NDArray[np.float32], sigma: float, out: NDArray[np.float32]) -> None: ...
