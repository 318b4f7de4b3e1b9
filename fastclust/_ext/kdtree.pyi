from fastclust._engine.metrics import Rows
from fastclust._engine.ranking import Rankings

GROUP: int
WIDEST: int

class KDTree:
    def __init__(self, rows: Rows) -> None: ...
    def search(
        self, queries: KDTree, answer: Rankings, start: int, stop: int, step: int = ...
    ) -> int: ...
