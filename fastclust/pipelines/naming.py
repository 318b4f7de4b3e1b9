"""Take the names that a person gives, and keep them by the content of what they name."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from fastclust.io.finding import PathLike, absolute
from fastclust.io.roster import Given, Roster, read_given, write_given
from fastclust.io.state import State
from fastclust.pipelines.settling import Members
from fastclust.pipelines.tasks import File

NameSource: TypeAlias = PathLike | Mapping[Any, str]


class Wish(NamedTuple):
    """One line of a source of names. Where it is not `firm`, it only repeats an earlier result."""

    item: str
    page: int | None
    name: str
    cluster: int | None = None
    firm: bool = True


class Naming:
    """The source of names of one run, if any. It is read at once, so that mistakes show early."""

    def __init__(self, source: NameSource | None, *, of_files: bool) -> None:
        self.notes: list[str] = []
        self._of_files = of_files
        self._title = "names" if isinstance(source, Mapping) else str(source)
        self._wishes = [] if source is None else _read(source, of_files)

    def update(
        self, state: State, members: Members, last: Roster, files: Sequence[File]
    ) -> dict[int, Given]:
        """Add the source's names to those in `state`, and return them all."""
        given = read_given(state)
        if self._wishes:
            found = self._find(members, files)
            given |= self._agreed(found, members)
            write_given(state, given)
        return given

    def _find(self, members: Members, files: Sequence[File]) -> list[tuple[Wish, int]]:
        places = defaultdict(list)
        for at, row in enumerate(members.rows):
            places[row.name].append(at)
        return [
            (wish, at)
            for wish in self._wishes
            for at in places.get(wish.item, ())
            if wish.page in (None, members.rows[at].page)
        ]

    def _agreed(self, found: Iterable[tuple[Wish, int]], members: Members) -> dict[int, Given]:
        return {int(members.keys[at]): Given(*wish[:3]) for wish, at in found}


def _read(source: NameSource, of_files: bool) -> list[Wish]:
    if isinstance(source, Mapping):
        return [Wish(absolute(k) if of_files else str(k), None, v) for k, v in source.items()]
    from fastclust.io.tables import read_names

    return [Wish(*row) for row in read_names(source, paths=of_files)]
