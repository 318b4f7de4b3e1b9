"""One folder per group, of links to the user's files or of copies.

Entries are matched to files by fingerprint, so an entry keeps its name while it applies, and a
run that changes nothing reads no file.
"""

import errno
import os
import posixpath
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from fastclust.errors import FastclustError, UsageError
from fastclust.io.filenames import RESULT_FOLDERS, folded, folder_names, numbered
from fastclust.io.outcome import Outcome
from fastclust.io.owned import (
    OwnedFolder,
    file_fingerprint,
    fingerprint_of,
    hard_link,
    link_fingerprint,
)
from fastclust.io.permissions import OPEN, PRIVATE, Readers


def sort_into(outcome: Outcome, folder: str | os.PathLike[str], copy: bool = False) -> list[str]:
    """Make a subfolder of `folder` for each group, and return any notes for the user.

    Files in no group are left out, and a file whose pages fall into several groups appears in
    each. Entries of an earlier run that no longer apply are removed, unless the user changed or
    moved them, or they are copies whose original is no longer among the inputs.

    Parameters
    ----------
    copy
        Whether to copy the files, rather than make symbolic links to them.
    """
    if outcome.job == "vectors":
        raise UsageError("only files can be sorted into folders, not the rows of a table")
    with OwnedFolder(folder) as owned:
        return _Sorter(outcome, owned, copy).sort()


def is_entry(name: str) -> bool:
    """Tell whether a name in a ledger is that of a group's entry."""
    return "/" in name and name.partition("/")[0] not in RESULT_FOLDERS


class _Sorter:
    def __init__(self, outcome: Outcome, owned: OwnedFolder, copy: bool) -> None:
        self._outcome, self._owned, self._copy = outcome, owned, copy
        self._linking = not copy and _has_links(owned)
        self._readers = Readers(owned.folder)
        self._inputs = list(dict.fromkeys(r.name for r in outcome.rows if r.status != "skipped"))
        self._contents = {path: file_fingerprint(each) for path, each in outcome.digests.items()}
        if not (copy or self._linking):
            self._follow_hard_links()
        self._written: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name in sorted(filter(is_entry, owned.names())):
            for fingerprint in owned.fingerprints(name):
                self._written[posixpath.dirname(name), fingerprint].append(name)
        self._inside = self._inputs_inside()
        self._moved = self._moved_by_hand()
        self._settled: set[str] = set()  # The entries that stand for a member.

    def sort(self) -> list[str]:
        owned, members = self._owned, defaultdict(list)
        for number, path in sorted({(row.cluster, row.name) for row in self._outcome.rows}):
            if number >= 0:
                members[number].append(path)
        last = self._last_copies()
        folders = folder_names(members, self._outcome.names)
        self._avoid_other_groups(folders, members, last)
        lacking = {
            folders[number]: [path for path in paths if not self._is_placed(folders[number], path)]
            for number, paths in members.items()
        }
        last |= self._unconfirmed(set(filter(is_entry, owned.names())) - self._settled - last)
        last -= self._settled
        stale = set(filter(is_entry, owned.names())) - self._settled - last
        owned.remove(stale | {name for name in owned.names() if owned.is_folder(name)})
        for subfolder, paths in lacking.items():
            self._fill(subfolder, paths)
        return list(self._notes(last))

    def _notes(self, last: set[str]) -> Iterator[str]:
        folder = self._owned.folder
        if not (self._copy or self._linking):
            yield (
                f"Symbolic links cannot be made in {folder}, so it holds hard links, or copies of "
                "files on other drives. Editing a hard link edits the original."
            )
        if last:
            yield (
                f"{len(last):,} copies in {folder}, such as {min(last)}, no longer have an "
                "original among the inputs. They may be the only ones, and stay where they are."
            )
        if moved := sum(not os.path.lexists(f"{folder}/{name}") for name in self._settled):
            yield (
                f"{moved:,} entries of {folder} were moved by hand, and stay there. To make the "
                f"groups follow, run again with --names {folder}"
            )

    def _fingerprint(self, path: str) -> str:
        """Return the fingerprint of the entry that should stand for a file."""
        return link_fingerprint(path) if self._linking else self._content(path)

    def _content(self, path: str) -> str:
        if path not in self._contents:
            self._contents[path] = fingerprint_of(Path(os.path.realpath(path)))
        return self._contents[path]

    def _follow_hard_links(self) -> None:
        """Editing a file edits its hard link, which would then pass for the user's own file."""
        owned, files = self._owned, {_identity(Path(path)): path for path in self._inputs}
        for name in list(filter(is_entry, owned.names())):
            path = (identity := _identity(owned.folder / name)) and files.get(identity)
            if path and self._content(path) not in owned.fingerprints(name):
                owned.adopt(name)

    def _inputs_inside(self) -> dict[str, str]:
        """Return the inputs that lie in the folder, by name. None may be an entry, to be pruned."""
        root, inside = os.path.realpath(self._owned.folder) + os.sep, {}
        real_folder = cache(os.path.realpath)
        for path in self._inputs:
            folder, name = os.path.split(path)
            place = f"{real_folder(folder)}{os.sep}{name}"
            for each in (place, os.path.realpath(place)) if os.path.islink(place) else (place,):  # noqa: PTH114
                if each.startswith(root):
                    inside[Path(each[len(root) :]).as_posix()] = path
        for name, source in inside.items():
            if is_entry(name) and self._owned.owns(name):
                raise FastclustError(
                    f"the input {source} is an entry of {self._owned.folder}: sort into another "
                    "folder"
                )
        return inside

    def _moved_by_hand(self) -> dict[str, list[str]]:
        """Return the names, by fingerprint, under which the user has put entries elsewhere."""
        owned, moved = self._owned, defaultdict(list)
        known = {fingerprint for _, fingerprint in self._written}
        basenames = {posixpath.basename(name) for name in owned.names()}
        for path in owned.folder.glob("[!.]*/*") if known else ():
            name = f"{path.parent.name}/{path.name}"
            # Only a file that is named like an entry is worth reading.
            may_be = name not in owned.names() and (path.is_symlink() or path.name in basenames)
            if may_be and name not in self._inside and (found := fingerprint_of(path)) in known:
                moved[found].append(name)
        return moved

    def _last_copies(self) -> set[str]:
        """Return the copies whose content no input has."""
        copies = {key: names for key, names in self._written.items() if key[1].startswith("file")}
        contents = set(map(self._content, self._inputs)) if copies else set()
        last = (
            name for (_, held), names in copies.items() if held not in contents for name in names
        )
        return {name for name in last if (self._owned.folder / name).is_file()}

    def _unconfirmed(self, names: set[str]) -> set[str]:
        """Return the copies among `names` whose original cannot be read, whole, at this moment."""
        owned = self._owned
        copies = [name for name in names if _is_plain_file(owned.folder / name)]
        originals = {self._content(path): path for path in self._inputs} if copies else {}
        return {
            name
            for name in copies
            if not any(
                held in originals and fingerprint_of(Path(originals[held]).resolve()) == held
                for held in owned.fingerprints(name)
            )
        }

    def _avoid_other_groups(
        self, folders: dict[int, str], members: dict[int, list[str]], last: set[str]
    ) -> None:
        """Move a group off a file, a link, or the last copies of a group of another collection."""
        occupied = {posixpath.dirname(name) for name in last}
        taken = set(map(folded, folders.values()))

        def suits(number: int, name: str) -> bool:
            return self._owned.can_hold(name) and (
                name not in occupied
                or number in self._outcome.names
                or any((name, self._content(path)) in self._written for path in members[number])
            )

        for number, wanted in folders.items():
            free = (
                name for name in numbered(wanted) if name == wanted or folded(name) not in taken
            )
            folders[number] = next(name for name in free if suits(number, name))
            taken.add(folded(folders[number]))

    def _is_placed(self, subfolder: str, path: str) -> bool:
        """Look for what already stands for a member, and keep it."""
        if self._inside.get(f"{subfolder}/{path.rpartition(os.sep)[2]}") == path:
            return True
        if not self._written:
            return False
        fingerprint = self._fingerprint(path)
        own = [
            name
            for name in self._written.get((subfolder, fingerprint), ())
            if name not in self._settled
        ]
        gone = [name for name in own if not os.path.lexists(f"{self._owned.folder}/{name}")]
        moved = self._moved.get(fingerprint, [])
        if name := next((n for n in own if n not in gone and self._is_intact(n, path)), None):
            self._settled.add(name)
        elif name := next((n for n in moved if posixpath.dirname(n) == subfolder), None):
            moved.remove(name)
            self._owned.adopt(name)
            self._settled.add(name)
        elif name := gone[0] if gone and moved else None:
            self._settled.add(name)  # It is not put back, and the ledger remembers its place.
        return name is not None

    def _is_intact(self, name: str, path: str) -> bool:
        entry = self._owned.folder / name
        if self._linking or not os.path.exists(path):  # noqa: PTH110
            return self._owned.owns(name)
        found, source = entry.lstat(), Path(path).stat()
        if os.path.samestat(found, source):
            return not self._copy
        is_alike = (found.st_size, found.st_mtime_ns) == (source.st_size, source.st_mtime_ns)
        if is_intact := is_alike or self._owned.owns(name):
            self._match_rights(path, entry)
        return is_intact

    def _fill(self, subfolder: str, paths: list[str]) -> None:
        # Some file systems ignore case and how accents are composed, so names must differ in more.
        folder = self._owned.folder / subfolder
        taken = {folded(each.name) for each in folder.iterdir()} if folder.is_dir() else set()
        spellings: dict[str, Iterator[str]] = {}
        for source in map(Path, paths):
            if self._linking or os.path.exists(source):  # noqa: PTH110 (its disk may be away)
                names = spellings.setdefault(source.name, numbered(source.name))
                name = next(
                    name
                    for name in names
                    if folded(name) not in taken and f"{subfolder}/{name}" not in self._settled
                )
                taken.add(folded(name))
                self._place(f"{subfolder}/{name}", source)

    def _place(self, name: str, source: Path) -> None:
        with self._owned.writing(name) as partial:
            if self._linking:
                partial.symlink_to(source)
                return
            # A hard link has the file's own rights, but not the shelter of the folders above it.
            may_link = not self._copy and self._readers.of([str(source)]) == OPEN
            if may_link and hard_link(partial, source.resolve()):
                return
            times = source.stat()
            PRIVATE.create(partial)
            shutil.copyfile(source, partial)
            os.utime(partial, ns=(times.st_atime_ns, times.st_mtime_ns))
            self._match_rights(str(source), partial)

    def _match_rights(self, path: str, entry: Path) -> None:
        """Give a copy its original's mode, less what would let others read it."""
        source, allowed = Path(path).stat(), self._readers.of([path])
        with suppress(OSError):  # Some file systems have no modes, and the group may not be ours.
            if allowed.group not in (-1, entry.stat().st_gid):
                os.chown(entry, -1, allowed.group)
        with suppress(OSError):
            found = entry.stat()
            mode = source.st_mode & allowed.bits_for(found.st_gid)
            if stat.S_IMODE(found.st_mode) != mode:
                entry.chmod(mode)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _identity(path: Path) -> tuple[int, int] | None:
    """Return the device and inode of a file that has several names."""
    with suppress(OSError):
        if (found := path.stat()).st_nlink > 1:
            return found.st_dev, found.st_ino
    return None


def _has_links(owned: OwnedFolder) -> bool:
    """Tell whether symbolic links can be made: FAT has none, and Windows makes them a privilege."""
    with owned.scratch() as trial:
        try:
            trial.symlink_to("trial")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
        return trial.is_symlink()
