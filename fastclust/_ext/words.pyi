from collections.abc import Callable

SCRIPTS: int

class Alphabet:
    def __init__(self, classify: Callable[[str], tuple[str, int, int]]) -> None: ...
    def split(self, text: str, wanted: bytes, names: bool) -> tuple[bytes, dict[int, int]]: ...
