"""One folder per group, of links to the user's files or of copies."""

import errno
import filecmp
import itertools
import os
import shutil
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from fastclust.errors import FastclustError, UsageError
from fastclust.io.outcome import Outcome
from fastclust.io.owned import OwnedFolder, fingerprint_of

GROUP_PREFIX = "group-"
TRASH = ".fastclust-trash"
NAME_BYTES = 255  # The longest file name that common file systems take.
SUFFIX_BYTES = 16  # A longer ending is not an extension.

_NO_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL)


def sort_into(outcome: Outcome, folder: str | os.PathLike[str], copy: bool = False) -> int:
    """Make a subfolder ``group-N`` of `folder` for each group, and return how many were set aside.

    Files in no group are left out, and a file whose pages fall into several groups appears in
    each. Entries of an earlier run that no longer apply are removed, unless the user changed them.
    A copy whose original is no longer among the inputs may be the last one, so it is set aside
    in `TRASH` instead.

    Parameters
    ----------
    copy
        Whether to copy the files, rather than make symbolic links to them.
    """
    if outcome.job == "vectors":
        raise UsageError("only files can be sorted into folders, not the rows of a table")
    members = sorted({(row.cluster, row.name) for row in outcome.rows if row.cluster >= 0})
    with OwnedFolder(folder) as owned:
        _spare_inputs(outcome, owned)
        set_aside = _spare_last_copies(outcome, owned)
        for cluster, group in itertools.groupby(members, key=lambda member: member[0]):
            _fill(owned, f"{GROUP_PREFIX}{cluster}", [Path(name) for _, name in group], copy)
        owned.prune(f"{GROUP_PREFIX}*")
    return set_aside


def _spare_inputs(outcome: Outcome, owned: OwnedFolder) -> None:
    """Refuse to sort an earlier run's entries, since pruning would remove the inputs."""
    if not owned.names():
        return
    root = os.path.realpath(owned.folder) + os.sep
    for name in {row.name for row in outcome.rows}:
        path = Path(name)
        for place in (str(path.parent.resolve() / path.name), os.path.realpath(path)):
            if place.startswith(root) and owned.owns(Path(place[len(root) :]).as_posix()):
                raise FastclustError(
                    f"the input {name} is an entry of {owned.folder}: sort into another folder"
                )


def _spare_last_copies(outcome: Outcome, owned: OwnedFolder) -> int:
    entries = (owned.folder / name for name in owned.names() if name.startswith(GROUP_PREFIX))
    copies = [entry for entry in entries if entry.is_file() and not entry.is_symlink()]
    if not copies:
        return 0
    inputs = {
        fingerprint_of(Path(os.path.realpath(name))) for name in {row.name for row in outcome.rows}
    }
    last = [
        entry
        for entry in copies
        if fingerprint_of(entry) not in inputs
        and owned.owns(entry.relative_to(owned.folder).as_posix())
    ]
    for entry in last:
        (owned.folder / TRASH).mkdir(exist_ok=True)
        places = (owned.folder / TRASH / name for name in _numbered(entry.name))
        entry.rename(next(place for place in places if not os.path.lexists(place)))
    return len(last)


def _fill(owned: OwnedFolder, subfolder: str, sources: list[Path], copy: bool) -> None:
    if not owned.can_hold(subfolder):
        subfolder = next(filter(owned.can_hold, _numbered(subfolder)))
    # Some file systems ignore case and how accents are composed, so names must differ in more.
    taken: set[str] = set()
    spellings: dict[str, Iterator[str]] = {}
    for source in sources:
        for name in spellings.setdefault(source.name, _numbered(source.name)):
            key = unicodedata.normalize("NFC", name).casefold()
            if key not in taken and _place(owned, f"{subfolder}/{name}", source, copy):
                taken.add(key)
                break


def _numbered(name: str) -> Iterator[str]:
    """Yield ``a.jpg``, ``a (2).jpg``, ``a (3).jpg`` and so on, shortened where need be."""
    yield name
    suffix = Path(name).suffix
    if len(os.fsencode(suffix)) > SUFFIX_BYTES:
        suffix = ""
    stem = name.removesuffix(suffix)
    for number in itertools.count(2):
        while len(os.fsencode(numbered := f"{stem} ({number}){suffix}")) > NAME_BYTES:
            stem = stem[:-1]
        yield numbered


def _place(owned: OwnedFolder, name: str, source: Path, copy: bool) -> bool:
    """Put `source` at `name`, and tell whether that name could be used."""
    if _is_up_to_date(owned.folder / name, source, copy) and name in owned.names():
        owned.keep(name)
        return True
    if not owned.is_free(name):
        return False
    with owned.writing(name) as partial:
        if copy:
            _copy(source, partial)
        else:
            _link(source, partial)
    return True


def _is_up_to_date(entry: Path, source: Path, copy: bool) -> bool:
    if entry.is_symlink():
        return not copy and entry.readlink() == source
    return (
        copy and entry.is_file() and source.is_file() and filecmp.cmp(entry, source, shallow=False)
    )


def _copy(source: Path, entry: Path) -> None:
    try:
        times = source.stat()
    except OSError as error:
        raise FastclustError(f"cannot copy {source}: {error.strerror}") from error
    shutil.copyfile(source, entry)
    os.utime(entry, ns=(times.st_atime_ns, times.st_mtime_ns))


def _link(source: Path, entry: Path) -> None:
    try:
        entry.symlink_to(source)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        raise FastclustError(
            f"cannot make links in {entry.parent} ({error.strerror}): pass --copy for copies"
        ) from error
