import numpy as np
from numpy.typing import NDArray

def changes(
    text: bytes, ours: NDArray[np.int32], theirs: NDArray[np.int32]
) -> NDArray[np.uint64]: ...
