from fastclust._engine.metrics import Rows
from fastclust._engine.ranking import Answer

GROUP: int
WIDEST: int

class Tree:
    def __init__(self, rows: Rows) -> None: ...
    def search(
        self, queries: Tree, answer: Answer, start: int, stop: int, step: int = ...
    ) -> int: ...
