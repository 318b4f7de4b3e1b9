"""Read the names that a person wishes for: from a table, a folder or a mapping."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from fastclust.errors import UsageError
from fastclust.io.filenames import RESULT_FOLDERS, unnamed
from fastclust.io.finding import PathLike, absolute, find_files
from fastclust.io.owned import OwnedFolder

NameSource: TypeAlias = PathLike | Mapping[Any, str]


class Wish(NamedTuple):
    """A name for a path or id, or for one page of it.

    Attributes
    ----------
    cluster
        The row's group, where the source is an edited ``clusters.csv``.
    firm
        False where the source only repeats an earlier result, which yields to what a person did.
    """

    item: str
    page: int | None
    name: str
    cluster: int | None = None
    firm: bool = True


def read_wishes(source: NameSource, *, of_files: bool) -> list[Wish]:
    """Return what `source` asks for, about files or else about the ids of a table."""
    if isinstance(source, Mapping):
        wishes = [_from_item(key, name, of_files) for key, name in source.items()]
    elif not isinstance(source, str | os.PathLike):
        raise UsageError(f"names must be a path or a mapping; got {type(source).__name__}")
    elif not os.path.isdir(source):
        from fastclust.io.tables import read_names

        wishes = [Wish(*row) for row in read_names(source, paths=of_files)]
    elif of_files:
        wishes = list(_from_folder(Path(absolute(source))))
    else:
        raise UsageError("the rows of a table are not files, so a folder cannot name them")
    return [wish._replace(name=tidy(wish.name)) for wish in wishes]


def tidy(name: str) -> str:
    """Return a name without padding, and with its accents composed, as macOS's folders are not."""
    return unicodedata.normalize("NFC", name).strip()


def edits(rows: list[Wish], numbers: list[int], names: Mapping[int, str]) -> list[Wish | None]:
    """Turn the rows of an edited ``clusters.csv`` into what each asks for, if anything.

    A row asks for the name that was typed into it, or else for the group that it was moved to. The
    other rows of the groups that this touches stay as the table shows them.

    Parameters
    ----------
    numbers, names
        Each row's group, and each group's name, in the result that was edited.
    """
    typed = [row.name not in ("", names.get(old)) for row, old in zip(rows, numbers, strict=True)]
    votes: dict[int | None, Counter[str]] = defaultdict(Counter)
    moved, renamed = set(), set()
    for row, old, is_typed in zip(rows, numbers, typed, strict=True):
        if row.name and (is_typed or row.cluster == old):
            votes[row.cluster][row.name] += 1
        if is_typed:
            renamed.add(old)
        elif row.cluster != old and row.cluster != -1:
            moved |= {old, row.cluster}
    titles = {cluster: count.most_common(1)[0][0] for cluster, count in votes.items()}

    def wish(row: Wish, old: int, is_typed: bool) -> Wish | None:
        if is_typed:
            return row
        if row.cluster is None or row.cluster < 0:
            return row._replace(name="") if row.cluster is not None and old >= 0 else None
        if row.cluster in moved:
            title = titles.get(row.cluster) or names.get(row.cluster) or unnamed(row.cluster)
            return row._replace(name=title, firm=row.cluster != old)
        return row._replace(firm=False) if row.name and old in renamed else None

    return list(map(wish, rows, numbers, typed))


def _from_item(key: Any, name: Any, of_files: bool) -> Wish:
    item, page = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    if not isinstance(name, str) or (of_files and not isinstance(item, str | os.PathLike)):
        raise UsageError(f"names must map each path or id to text; got {key!r}: {name!r}")
    return Wish(absolute(item) if of_files else str(item), page, name)


def _from_folder(folder: Path) -> Iterator[Wish]:
    """Each subfolder names all that is below it."""
    written = OwnedFolder(folder).names()
    for subfolder in sorted(filter(os.path.isdir, folder.glob("[!.]*"))):
        if not (subfolder.name in RESULT_FOLDERS and subfolder.name in written):
            for path in find_files([subfolder]):
                is_own = Path(path).relative_to(folder).as_posix() in written
                yield Wish(path, None, subfolder.name, firm=not is_own)
