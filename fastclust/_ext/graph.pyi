import numpy as np
from numpy.typing import NDArray

def symmetrize(
    starts: NDArray[np.intp], columns: NDArray[np.int32], values: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.float64]]: ...
