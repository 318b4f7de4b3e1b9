"""Tell the earlier inputs that were deleted from those that a run is about to lose by a slip."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastclust.errors import FastclustError
from fastclust.io.finding import LITTER, PathLike, find_files
from fastclust.io.inputs import Inputs
from fastclust.io.permissions import Readers
from fastclust.io.state import State
from fastclust.pipelines.stage import Stage
from fastclust.pipelines.tasks import File


class InputRequest(NamedTuple):
    """What a run was asked to read, and what to do with the earlier inputs that this lacks."""

    sources: list[str]
    exclude: list[str]
    add: bool
    forget: bool


def gather(
    stage: Stage, request: InputRequest, outputs: Sequence[PathLike]
) -> tuple[list[File], Inputs]:
    """Find and identify a run's files, and list them for storing; or refuse, changing nothing."""
    state, (sources, exclude, add, forget) = stage.state, request
    earlier = Inputs() if forget else Inputs.read(state)
    if add:
        sources = list(dict.fromkeys([*filter(os.path.exists, earlier.sources), *sources]))
        exclude = list(dict.fromkeys([*earlier.exclude, *exclude]))
    paths = find_files(sources, outputs, exclude)
    # Only their digests tell whether files have merely moved, so a refusal must undo the hashing.
    with nullcontext() if add or not earlier.paths else state.transaction():
        state.upgrade()
        files = stage.identify(paths)
        read = [file for file in files if not file.problem]
        away = missed(state, earlier, sources, [file.digest for file in read])
        if away and not add:
            raise FastclustError(
                f"{loss(state, earlier, away)}: pass --add to keep them in, or --forget to drop "
                "them, or choose another folder with -o"
            )
    permissions = Readers(state.path and state.path.parent).of(file.path for file in read)
    mounts = set(filter(os.path.ismount, _folders_above(file.path for file in read)))
    if away:
        kept = {file.path for file in away}
        files, read = [*away, *(file for file in files if file.path not in kept)], away + read
        kept |= _folders_above(kept)
        sources = list(dict.fromkeys([*filter(kept.__contains__, earlier.sources), *sources]))
        mounts |= kept.intersection(earlier.mounts)
        permissions = permissions.narrowed(earlier.permissions)
    return files, Inputs(
        [file.path for file in read],
        [file.digest for file in read],
        [file.kind for file in read],
        sources,
        exclude,
        sorted(mounts),
        permissions,
    )


def missed(state: State, earlier: Inputs, sources: list[str], digests: list[bytes]) -> list[File]:
    """Return the earlier inputs with work in `state` that are neither in `digests` nor deleted."""
    if not (lacking := set(earlier.digests).difference(digests)):
        return []
    lacking &= {digest for (digest,) in state.scan("SELECT digest FROM records")}
    disks = _Disks(earlier, sources, any_read=bool(digests))
    return [
        File(path, digest=digest, kind=kind)
        for path, digest, kind in zip(earlier.paths, earlier.digests, earlier.kinds, strict=True)
        if digest in lacking and not disks.is_dropped(path)
    ]


def loss(state: State, earlier: Inputs, away: list[File]) -> str:
    """Say what would be lost."""
    example = away[0].path
    return (
        f"this would drop {len(away):,} of the {len(earlier.paths):,} files in "
        f"{state.path and state.path.parent}, such as {example}, which "
        + ("is not among the inputs" if os.access(example, os.R_OK) else "cannot be reached")
    )


class _Disks:
    """Looks at where the earlier inputs were."""

    def __init__(self, earlier: Inputs, sources: list[str], *, any_read: bool) -> None:
        self._named, self._mounts = set(sources), set(earlier.mounts)
        self._sources = self._named.union(earlier.sources)
        self._any_read = any_read
        self._is_searched, self._is_there = cache(self._searched), cache(self._there)
        self._has_files = cache(_has_files)

    def is_dropped(self, path: str) -> bool:
        """Tell whether a file was deleted, changed or excluded, which is no slip."""
        folder = str(Path(path).parent)
        try:
            Path(path).stat()
        except (FileNotFoundError, NotADirectoryError):
            if Path(path).is_symlink():
                return self._has_files(Path(os.path.realpath(path)).parent)
            return self._is_there(folder)
        except OSError:
            return False
        is_named = path in self._named or self._is_searched(folder)
        return is_named and (self._any_read or os.access(path, os.R_OK))

    def _searched(self, folder: str) -> bool:
        for above in (Path(folder), *Path(folder).parents):
            if not self._has_files(above):
                return False
            if str(above) in self._named:
                return True
        return False

    def _there(self, folder: str) -> bool:
        """Tell whether the source that held `folder` is still there, with all its disks."""
        upward = [Path(folder), *Path(folder).parents]
        for above in upward:
            is_dead_link = above.is_symlink() and not self._has_files(above)
            if is_dead_link or (str(above) in self._mounts and not os.path.ismount(above)):
                return False
        sources = (above for above in upward if str(above) in self._sources)
        return self._has_files(next(sources, upward[0]))


def _has_files(folder: Path) -> bool:
    """A folder that is missing, unreadable or empty may be where a disk should be mounted."""
    try:
        with os.scandir(folder) as entries:
            return not all(LITTER.fullmatch(entry.name) for entry in entries)
    except OSError:
        return False


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders = [Path(name + os.sep) for name in {path.rpartition(os.sep)[0] for path in paths}]
    return {str(above) for folder in folders for above in (folder, *folder.parents)}
