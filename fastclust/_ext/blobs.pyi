import numpy as np
from numpy.typing import NDArray

def find(
    octave: NDArray[np.int16], gains: NDArray[np.float32], floor: float
) -> NDArray[np.float32]: ...
