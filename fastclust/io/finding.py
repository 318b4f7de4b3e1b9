"""List the input files under the paths that the user named."""

import os
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeAlias

from fastclust.errors import UsageError
from fastclust.io.owned import LEDGER, OwnedFolder
from fastclust.io.state import STATE_NAME

PathLike: TypeAlias = str | os.PathLike[str]

LITTER = re.compile(
    r"\..*|~\$.*|(eh)?thumbs\.db|desktop\.ini|icon\r|__macosx|@eadir|\$recycle\.bin|lost\+found"
    r"|system volume information",
    re.IGNORECASE | re.DOTALL,
)
NUMBER = re.compile(r"([0-9]+)")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort names as people do.

    >>> sorted(["p10", "P9", "p9a"], key=natural_key)
    ['P9', 'p9a', 'p10']
    """
    parts = NUMBER.split(name.casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def absolute(path: PathLike) -> str:
    """Return an absolute path as typed, resolving links only where ``..`` demands it."""
    path = Path(path).absolute()
    if ".." not in path.parts:
        return str(path)
    return str(path.resolve() if path.name == ".." else path.parent.resolve() / path.name)


def excluder(patterns: str | Iterable[str]) -> Callable[[str], bool]:
    """Return a test of whether a path ends in what one of the glob `patterns` describes.

    Case does not matter, ``*`` stays within one name, and ``**`` stands for any folders.

    >>> is_excluded = excluder(["thumbs/", "2019/*.tmp"])
    >>> [bool(is_excluded(path)) for path in ("/a/Thumbs", "/a/nothumbs", "/2019/c.tmp")]
    [True, False, True]
    """
    globs = [patterns] if isinstance(patterns, str) else list(patterns)
    if not all(isinstance(glob, str) and _names(glob) for glob in globs):
        raise UsageError(f"exclude must be patterns such as '*.tmp'; got {patterns!r}")
    tails = [_names(glob) for glob in globs]

    def is_excluded(path: str) -> bool:
        return any(_ends_in(_names(path), tail) for tail in tails) if tails else False

    return is_excluded


def _names(path: str) -> list[str]:
    names = path.lower().replace(os.sep, "/").split("/")
    return [name for name in names if name not in ("", ".")]


def _ends_in(names: list[str], globs: list[str]) -> bool:
    if not globs:
        return True
    if globs[-1] == "**":
        return any(_ends_in(names[:stop], globs[:-1]) for stop in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[-1], globs[-1]) and _ends_in(names[:-1], globs[:-1])


def find_files(
    paths: Iterable[PathLike], outputs: Collection[PathLike] = (), exclude: str | Iterable[str] = ()
) -> list[str]:
    """Return the absolute path of each named file, and of each file below each named folder.

    The order is that of `paths`, then natural order. A file reached twice is listed once. Hidden
    files, system litter and what fastclust wrote are passed over, unless named (a sorted
    folder can be named, if it is not one of this run's `outputs`). A folder that cannot be listed
    stands for itself, so that it gets a row that says so.

    Left out even if named are the files that `exclude` matches, and any state: closing a second
    descriptor of an SQLite file would drop the lock on it.
    """
    return list(_Search(list(map(absolute, paths)), outputs, excluder(exclude)).files())


class _Search:
    def __init__(
        self, tops: list[str], outputs: Collection[PathLike], is_excluded: Callable[[str], bool]
    ) -> None:
        # Linked folders wait until the end, so that a file goes by its real name if it has one.
        self._waiting = deque(tops)
        self._is_excluded = is_excluded
        self._named = {os.path.realpath(top) for top in tops if os.path.isdir(top)}
        self._named -= set(map(os.path.realpath, outputs))
        self._real_paths: dict[str, str] = {}
        self._walked: set[str] = set()
        self._listed: dict[str, set[str]] = {}  # The names found, by real folder.

    def files(self) -> Iterator[str]:
        while self._waiting:
            top = self._waiting.popleft()
            if os.path.isdir(top):
                yield from () if self._is_excluded(top) else self._walk(top, None)
            elif not self._in_excluded(top) and not _is_state(top, os.path.islink(top)):  # noqa: PTH114
                folder, name = os.path.split(top)
                listed = self._listed.setdefault(self._real(folder), set())
                if name not in listed:
                    listed.add(name)
                    yield top

    def _walk(self, folder: str, owner: OwnedFolder | None) -> Iterator[str]:
        real = self._real(folder)
        if real in self._walked:
            return
        self._walked.add(real)
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            yield folder
            return
        if LEDGER in entries and (real not in self._named or STATE_NAME in entries):
            owner = OwnedFolder(folder)
        listed = self._listed.setdefault(real, set())
        for name in sorted(entries, key=natural_key):
            entry = entries[name]
            path, is_link = entry.path, entry.is_symlink()
            if LITTER.fullmatch(name) or self._is_excluded(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(path, owner)
            elif owner and owner.owns(Path(path).relative_to(owner.folder).as_posix()):
                continue
            elif is_link and os.path.isdir(path):
                self._waiting.append(path)
            elif name not in listed and not _is_state(path, is_link):
                listed.add(name)
                yield path

    def _real(self, folder: str) -> str:
        if folder not in self._real_paths:
            self._real_paths[folder] = os.path.realpath(folder)
        return self._real_paths[folder]

    def _in_excluded(self, path: str) -> bool:
        """Say whether a file that was named, or any folder above it, is excluded."""
        while path and not self._is_excluded(path):
            path = path.rpartition(os.sep)[0]
        return bool(path)


def _is_state(path: str, is_link: bool) -> bool:
    target = os.path.realpath(path) if is_link else path
    return target.rpartition(os.sep)[2].lower().startswith(STATE_NAME)
