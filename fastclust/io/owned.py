"""Write files whole or not at all, and never touch one that fastclust did not write.

Each folder that fastclust writes to has a hidden ledger of names and fingerprints: a hash of a
file's content, or a link's target. An entry goes into the ledger before it goes into the folder,
so a kill at any moment leaves nothing unaccounted for. Whatever does not match its fingerprint
is the user's. Fingerprints hold no times or inodes, so the folder can be moved or copied.
"""

import errno
import hashlib
import json
import os
import posixpath
import stat
import sys
from collections.abc import Iterable, Iterator, KeysView
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Self

from fastclust.errors import FastclustError
from fastclust.io.permissions import OPEN, Permissions

LEDGER = ".fastclust-files"
LOCK = ".fastclust-lock"
_PARTIAL = ".fastclust-{}.partial"
_FOLDER = "folder"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to, which becomes `path` if the block ends well.

    The temporary name depends on `path` alone, so the next attempt clears what a kill left.
    """
    path = Path(path)
    with _partial(path.parent, path) as partial:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder, which is made if need be. A kill ends the lock too."""
    path = folder / LOCK
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
    with file:
        if not _lock(file.fileno(), path):
            raise FastclustError(f"another run is using {folder}; wait for it to end")
        try:
            yield
        finally:
            if sys.platform == "win32":  # It removes no open file, so none that is locked.
                file.close()
            with suppress(OSError):
                path.unlink()


def _lock(descriptor: int, path: Path) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The run before may have removed the file between our opening and our locking it.
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError as error:
        return error.errno in (errno.ENOLCK, errno.ENOTSUP, errno.ENOSYS)  # A share without locks.


class OwnedFolder:
    """A folder in which fastclust replaces and removes its own entries, and only those.

    Use it as a context manager, one at a time for a folder. Names are relative to the folder,
    with forward slashes. Missing folders are made. Nothing written is more readable than
    `permissions` allow.
    """

    def __init__(self, folder: str | os.PathLike[str], permissions: Permissions = OPEN) -> None:
        self.folder = Path(folder)
        self._permissions = permissions
        self._fingerprints = _read_ledger(self.folder / LEDGER)
        self._current: set[str] = set()

    def __enter__(self) -> Self:
        with _explained(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            for litter in self.folder.glob(_PARTIAL.format("*")):
                litter.unlink()
            self._ledger = (self.folder / LEDGER).open("ab", buffering=0)
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self._ledger.close()
        if failure is None:
            with replacing(self.folder / LEDGER) as partial, partial.open("wb") as ledger:
                for name, fingerprints in self._fingerprints.items():
                    ledger.writelines(_entry(name, each) for each in sorted(fingerprints))

    def names(self) -> KeysView[str]:
        """Return the names that fastclust has written, whatever became of them."""
        return self._fingerprints.keys()

    def fingerprints(self, name: str) -> set[str]:
        """Return what fastclust wrote at `name`: one thing, or two if it was killed between."""
        return self._fingerprints.get(name, set())

    def owns(self, name: str) -> bool:
        """Tell whether `name` is there just as fastclust left it."""
        return (
            name in self._fingerprints
            and self.can_hold(posixpath.dirname(name))
            and fingerprint_of(self.folder / name) in self._fingerprints[name]
        )

    def is_folder(self, name: str) -> bool:
        """Tell whether fastclust made a folder at `name`."""
        return _FOLDER in self.fingerprints(name)

    def is_free(self, name: str) -> bool:
        """Tell whether `name` can be written without harm to anything of the user's."""
        if os.path.lexists(self.folder / name):
            return self.owns(name)
        return self.can_hold(posixpath.dirname(name))

    def can_hold(self, subfolder: str) -> bool:
        """Tell whether `subfolder` is or can become a real folder, with no link or file above."""
        while subfolder:
            with suppress(FileNotFoundError, NotADirectoryError):
                if not stat.S_ISDIR(os.lstat(f"{self.folder}/{subfolder}").st_mode):
                    return False
            subfolder = posixpath.dirname(subfolder)
        return True

    def check(self, name: str) -> None:
        """Raise `FastclustError` unless `name` is free."""
        if not self.is_free(name):
            raise FastclustError(
                f"will not overwrite {self.folder / name}, which fastclust did not write or which "
                "was edited since: move it away, or choose another folder"
            )

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a temporary path for a file or link, which becomes `name` if all goes well.

        Unless anyone may read it, an empty file is there already.
        """
        with _partial(self.folder, self.folder / name) as partial:
            self._permissions.create(partial)
            yield partial
            self.check(name)
            for parent in map(str, reversed(PurePosixPath(name).parents[:-1])):
                if not (self.folder / parent).is_dir():
                    self._announce(parent, _FOLDER)
                    (self.folder / parent).mkdir()
                self._permissions.restrict(self.folder / parent)
            fingerprint = fingerprint_of(partial)
            self._announce(name, fingerprint)
            partial.replace(self.folder / name)
        self._fingerprints[name] = {fingerprint}
        self.keep(name)

    def scratch(self) -> AbstractContextManager[Path]:
        """Give a free path in the folder, and clear it afterwards."""
        return _partial(self.folder, self.folder)

    def adopt(self, name: str) -> None:
        """Count an entry as fastclust's own, just as it is now."""
        self._announce(name, fingerprint := fingerprint_of(self.folder / name))
        self._fingerprints[name] = {fingerprint}

    def keep(self, name: str) -> None:
        """Spare `name` from `prune`, as if it had been written again."""
        self._current.add(name)

    def prune(self, folder: str = "") -> None:
        """Remove what earlier runs wrote at or below `folder`, unless written or kept since."""
        below = f"{folder}/" if folder else ""
        self.remove(name for name in self.names() if f"{name}/".startswith(below))

    def remove(self, names: Iterable[str]) -> None:
        """Remove those of `names` that are fastclust's own, unless written or kept since."""
        # In reverse order a folder comes after its content.
        for name in sorted(set(names) - self._current, reverse=True):
            path = self.folder / name
            with _explained(path):
                if self.owns(name) and not _remove(path):
                    continue
            del self._fingerprints[name]

    def _announce(self, name: str, fingerprint: str) -> None:
        entry = _entry(name, fingerprint)
        while entry:  # A disk that is nearly full takes a part, and then raises.
            entry = entry[self._ledger.write(entry) :]
        self._fingerprints.setdefault(name, set()).add(fingerprint)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FastclustError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _partial(folder: Path, destination: Path) -> Iterator[Path]:
    # A hash, since the destination's name may already be as long as a name can be.
    tag = hashlib.sha256(os.fsencode(destination.name)).hexdigest()[:16]
    partial = folder / _PARTIAL.format(tag)
    try:
        with _explained(destination):
            partial.unlink(missing_ok=True)
            yield partial
    finally:
        with suppress(OSError):
            partial.unlink()


def hard_link(path: Path, source: Path) -> bool:
    """Make a hard link to `source`, if that can be made and later removed, and tell whether so."""
    with suppress(OSError):  # Another file system, or another user's file.
        if not _is_protected(source):
            path.hardlink_to(source)
            return True
    return False


def _is_protected(file: Path) -> bool:
    """Windows removes no read-only file, and all hard links to a file share that mark."""
    return sys.platform == "win32" and not file.stat().st_mode & stat.S_IWRITE


def _remove(path: Path) -> bool:
    """Remove a file, a link or an empty folder, and tell whether it is gone."""
    if path.is_symlink() or path.is_file():
        if not path.is_symlink() and _is_protected(path):
            if path.stat().st_nlink > 1:
                return False
            path.chmod(stat.S_IWRITE)
        path.unlink()
    elif not any(path.iterdir()):
        path.rmdir()
    return not os.path.lexists(path)


def fingerprint_of(path: Path) -> str:
    """Return the fingerprint of a file, link or folder."""
    with suppress(OSError):
        return link_fingerprint(os.readlink(path))  # noqa: PTH115 (a Path is slow to make)
    if path.is_file():
        with suppress(PermissionError), path.open("rb") as file:
            return file_fingerprint(hashlib.file_digest(file, "sha256").digest())
    return _FOLDER if path.is_dir() else "unknown"


def file_fingerprint(digest: bytes) -> str:
    """Return the fingerprint of a file with this SHA-256."""
    return f"file {digest.hex()}"


def link_fingerprint(target: str | Path) -> str:
    """Return the fingerprint of a link to `target`, which Windows reads back with a prefix."""
    return "link " + str(target).replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\")


def _entry(name: str, fingerprint: str) -> bytes:
    # The newline comes first, so that an entry cut short does not spoil the next.
    return b"\n" + json.dumps([name, fingerprint]).encode()


def _read_ledger(path: Path) -> dict[str, set[str]]:
    fingerprints: dict[str, set[str]] = {}
    with _explained(path.parent):
        lines = path.read_bytes().splitlines() if path.exists() else []
    for line in lines:
        with suppress(ValueError, TypeError):
            name, fingerprint = json.loads(line)
            if not (relative := Path(name)).anchor and ".." not in relative.parts:
                fingerprints.setdefault(name, set()).add(fingerprint)
    return fingerprints
