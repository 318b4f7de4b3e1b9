"""Write files whole or not at all, and never touch one that fastclust did not write.

Each folder that fastclust writes to has a hidden ledger of names and fingerprints: a hash of a
file's content, or a link's target. An entry goes into the ledger before it goes into the folder,
so a kill at any moment leaves nothing unaccounted for. Whatever does not match its fingerprint
is the user's. Fingerprints hold no times or inodes, so the folder can be moved or copied.
"""

import hashlib
import json
import os
import posixpath
from collections.abc import Iterator, KeysView
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Self

from fastclust.errors import FastclustError
from fastclust.io.permissions import OPEN, Permissions

LEDGER = ".fastclust-files"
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

    def owns(self, name: str) -> bool:
        """Tell whether `name` is there just as fastclust left it."""
        return (
            name in self._fingerprints
            and self.can_hold(posixpath.dirname(name))
            and fingerprint_of(self.folder / name) in self._fingerprints[name]
        )

    def is_free(self, name: str) -> bool:
        """Tell whether `name` can be written without harm to anything of the user's."""
        if os.path.lexists(self.folder / name):
            return self.owns(name)
        return self.can_hold(posixpath.dirname(name))

    def can_hold(self, subfolder: str) -> bool:
        """Tell whether `subfolder` is or can become a real folder, with no link or file above."""
        name = PurePosixPath(subfolder)
        paths = (self.folder / part for part in (name, *name.parents) if part.name)
        return not any(path.is_symlink() or path.is_file() for path in paths)

    def check(self, name: str) -> None:
        """Raise `FastclustError` unless `name` is free."""
        if not self.is_free(name):
            raise FastclustError(
                f"will not overwrite {self.folder / name}, which fastclust did not write or which "
                "was edited since: move it away, or choose another folder"
            )

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a temporary path for a file or link, which becomes `name` if all goes well."""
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

    def keep(self, name: str) -> None:
        """Spare `name` from `prune`, as if it had been written again."""
        self._current.add(name)

    def prune(self, pattern: str = "*") -> None:
        """Remove what earlier runs wrote at or below `pattern`, unless written or kept since."""
        # In reverse order a folder comes after its content.
        for name in sorted(self._fingerprints.keys() - self._current, reverse=True):
            if not fnmatchcase(f"{name}/", f"{pattern}/*"):
                continue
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


def _remove(path: Path) -> bool:
    """Remove a file, a link or an empty folder, and tell whether it is gone."""
    if path.is_symlink() or path.is_file():
        path.unlink()
    elif not any(path.iterdir()):
        path.rmdir()
    return not os.path.lexists(path)


def fingerprint_of(path: Path) -> str:
    """Return the fingerprint of a file, link or folder."""
    if path.is_symlink():
        return f"link {path.readlink()}"
    if path.is_file():
        with suppress(PermissionError), path.open("rb") as file:
            return f"file {hashlib.file_digest(file, 'sha256').hexdigest()}"
    return _FOLDER if path.is_dir() else "unknown"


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
            if not Path(name).anchor and ".." not in Path(name).parts:
                fingerprints.setdefault(name, set()).add(fingerprint)
    return fingerprints
