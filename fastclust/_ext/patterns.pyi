import numpy as np
from numpy.typing import NDArray

def count_patterns(
    image: NDArray[np.uint8],
    margin: int,
    arcs: NDArray[np.uint8],
    ternary: NDArray[np.int64],
    completed: NDArray[np.int64],
) -> None: ...
def chroma(
    image: NDArray[np.uint8], logarithms: NDArray[np.float32], half_saturation: float
) -> NDArray[np.float32]: ...
def count_colors(
    chroma: NDArray[np.float32], gray: NDArray[np.float32], counts: NDArray[np.int32]
) -> None: ...
def covariance(
    blurs: NDArray[np.float32], sigmas: NDArray[np.float32], chroma: NDArray[np.float32]
) -> NDArray[np.float64]: ...
