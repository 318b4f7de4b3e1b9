import numpy as np
from numpy.typing import NDArray

def average_areas(image: NDArray[np.uint8], height: int, width: int) -> NDArray[np.uint8]: ...
