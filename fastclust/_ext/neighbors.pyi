import numpy as np
from numpy.typing import NDArray

from fastclust._engine.metrics import Rows
from fastclust._engine.ranking import Ranked, Rankings

def new_rankings(count: int, size: int) -> Ranked: ...
def search_directly(
    queries: Rows,
    rows: Rows,
    answer: Rankings,
    asked: NDArray[np.intp] | None = None,
    among: NDArray[np.intp] | None = None,
    precise: bool = False,
) -> bool: ...
def search_stored(distances: NDArray[np.float64], answer: Rankings, start: int) -> bool: ...
