"""List the input files under the paths that the user named."""

import os
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from fastclust.io.owned import LEDGER, OwnedFolder
from fastclust.io.state import STATE_NAME

PathLike: TypeAlias = str | os.PathLike[str]

LITTER = re.compile(
    rf"\..*|~\$.*|(eh)?thumbs\.db|desktop\.ini|icon\r|__macosx|@eadir|\$recycle\.bin|lost\+found"
    rf"|system volume information|{re.escape(STATE_NAME)}.*",
    re.IGNORECASE | re.DOTALL,
)


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort names as people do.

    >>> sorted(["p10", "P9", "p9a"], key=natural_key)
    ['P9', 'p9a', 'p10']
    """
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def absolute(path: PathLike) -> str:
    """Return an absolute path as typed, resolving links only where ``..`` demands it."""
    path = Path(path).absolute()
    if ".." not in path.parts:
        return str(path)
    return str(path.resolve() if path.name == ".." else path.parent.resolve() / path.name)


def find_files(paths: Iterable[PathLike], outputs: Collection[PathLike] = ()) -> list[str]:
    """Return the absolute path of each named file, and of each file below each named folder.

    The order is that of `paths`, then natural order. A file reached twice is listed once. Hidden
    files, system litter and what fastclust wrote are passed over, unless named (a sorted
    folder can be named, if it is not one of this run's `outputs`). A folder that cannot be listed
    stands for itself, so that it gets a row that says so.
    """
    found: dict[tuple[str, str], str] = {}
    walked: set[str] = set()
    real_folders: dict[str, str] = {}
    # Linked folders wait until the end, so that a file goes by its real name if it has one.
    waiting = deque(map(absolute, paths))
    named = {os.path.realpath(path) for path in waiting if os.path.isdir(path)}
    named -= set(map(os.path.realpath, outputs))
    while waiting:
        top = waiting.popleft()
        for path in _walk(top, walked, waiting, named, None) if os.path.isdir(top) else [top]:
            folder, name = os.path.split(path)
            if folder not in real_folders:
                real_folders[folder] = os.path.realpath(folder)
            found.setdefault((real_folders[folder], name), path)
    return list(found.values())


def _walk(
    folder: str, walked: set[str], linked: deque[str], named: set[str], owner: OwnedFolder | None
) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in walked:
        return
    walked.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: natural_key(entry.name))
    except OSError:
        yield folder
        return
    names = {entry.name for entry in entries}
    if LEDGER in names and (real not in named or STATE_NAME in names):
        owner = OwnedFolder(folder)
    for entry in entries:
        if LITTER.fullmatch(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, walked, linked, named, owner)
        elif owner and owner.owns(Path(entry.path).relative_to(owner.folder).as_posix()):
            continue
        elif entry.is_symlink() and os.path.isdir(entry.path):
            linked.append(entry.path)
        else:
            yield entry.path
