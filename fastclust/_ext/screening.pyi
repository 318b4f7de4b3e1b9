import numpy as np
from numpy.typing import NDArray

from fastclust._engine.codes import Codes
from fastclust._engine.screening import Shortlists

_Places = NDArray[np.intp]

def clear(lists: Shortlists, start: int, stop: int, resume: bool = False) -> None: ...
def settle(lists: Shortlists, start: int, stop: int) -> None: ...
def scan_within(lists: Shortlists, members: _Places) -> None: ...
def scan_between(lists: Shortlists, ours: _Places, theirs: _Places) -> None: ...
def scan_rows(lists: Shortlists, start: int, stop: int) -> _Places: ...
def assign(
    codes: Codes, centers: Codes, homes: _Places, gaps: NDArray[np.int32], start: int, stop: int
) -> None: ...

class Borders:
    def __init__(
        self,
        lists: Shortlists,
        centers: Codes,
        bounds: _Places,
        gaps: NDArray[np.int32],
        spans: NDArray[np.float64],
        reaches: NDArray[np.float64],
    ) -> None: ...
    def scan(self, start: int, stop: int, first: int, last: int) -> None: ...
