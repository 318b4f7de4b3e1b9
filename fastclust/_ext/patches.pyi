import numpy as np
from numpy.typing import NDArray

def orient(
    pixels: NDArray[np.int16],
    planes: NDArray[np.intp],
    points: NDArray[np.float32],
    chosen: NDArray[np.intp],
) -> NDArray[np.float32]: ...
def describe(
    pixels: NDArray[np.int16],
    planes: NDArray[np.intp],
    points: NDArray[np.float32],
    chosen: NDArray[np.intp],
) -> NDArray[np.uint8]: ...
