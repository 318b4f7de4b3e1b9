"""Who may read a set of inputs, so that what quotes or shows them is no more readable."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

OWNER, GROUP, EVERYONE = 0o700, 0o770, 0o777


class Permissions(NamedTuple):
    """The mode bits that an output may have, and the group that its group bits are meant for."""

    bits: int = EVERYONE
    group: int = -1

    def narrowed(self, other: "Permissions") -> "Permissions":
        """Return what both allow."""
        if self.bits == other.bits == GROUP and self.group != other.group:
            return PRIVATE
        return min(self, other)

    def bits_for(self, group: int) -> int:
        """Return the mode bits that a file of `group` may have."""
        return OWNER if self.bits == GROUP and group != self.group else self.bits

    def create(self, path: Path) -> None:
        """Make an empty file that nobody else can have opened, unless anyone may read it."""
        if self.bits == EVERYONE:
            return
        if self.bits == GROUP and self.group == _group_of_new_files(path.parent):
            path.touch(0o660)
        else:
            path.touch(0o600)

    def restrict(self, path: Path) -> None:
        """Take from a file or folder the rights that are too many."""
        if self.bits == EVERYONE:
            return
        # Not there, another user's, or on a file system whose modes are fixed when it is mounted.
        with suppress(OSError):
            found = path.stat()
            allowed = self.bits_for(found.st_gid) | stat.S_ISGID
            if stat.S_IMODE(found.st_mode) & ~allowed:
                path.chmod(found.st_mode & allowed)


OPEN, PRIVATE = Permissions(), Permissions(OWNER)


class Readers:
    """Finds who may read files, for output that goes into `folder`.

    A file is as private as the folders above it, but those that are also above the output guard
    both alike, and do not count. Access control lists, as on Windows, are not read.
    """

    def __init__(self, folder: Path | None) -> None:
        real = folder and folder.resolve()
        self._shared = {real, *real.parents} if real else set()
        self._reach = cache(self._who_reaches)

    def of(self, paths: Iterable[str]) -> Permissions:
        """Return who may read every one of `paths`. A file that cannot be seen is private."""
        allowed = OPEN
        for path in paths if os.name != "nt" else ():
            try:
                found = os.lstat(path)
                if stat.S_ISLNK(found.st_mode):
                    found = os.lstat(path := os.path.realpath(path))
                allowed = allowed.narrowed(self._reach(path.rpartition(os.sep)[0]))
            except OSError:
                return PRIVATE
            if not found.st_mode & stat.S_IROTH:
                allowed = allowed.narrowed(_given(found, stat.S_IRGRP))
            if allowed == PRIVATE:
                break
        return allowed

    def _who_reaches(self, folder: str) -> Permissions:
        real, allowed = Path(folder or os.sep).resolve(), OPEN
        for above in {real, *real.parents} - self._shared:
            if not (found := above.stat()).st_mode & stat.S_IXOTH:
                allowed = allowed.narrowed(_given(found, stat.S_IXGRP))
        return allowed


def _given(found: os.stat_result, group_bit: int) -> Permissions:
    return Permissions(GROUP, found.st_gid) if found.st_mode & group_bit else PRIVATE


def _group_of_new_files(folder: Path) -> int | None:
    """Return the group, where systems agree: Linux takes the process's, macOS the folder's."""
    found = folder.stat()
    return found.st_gid if found.st_mode & stat.S_ISGID or found.st_gid == os.getegid() else None
