"""The work done on each file. It needs only the file system, so it can run on any worker."""

import hashlib
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fastclust.errors import FeaturelessError, UnreadableError
from fastclust.features.descriptor import Arrays
from fastclust.io.formats import HEAD_BYTES, Kind, kind_of
from fastclust.io.state import Record, pack

MAX_FILE_BYTES = 16 * 2**30
CHUNK_BYTES = 2**18
WHOLE = 0  # The page number that stands for a whole file. Real pages count from 1.


class Stamp(NamedTuple):
    """What the file system says of a file. Any write changes it."""

    size: int
    modified: int
    changed: int
    inode: int


class File(NamedTuple):
    """An input file. One that cannot be read has a `problem`, and nothing else is known of it."""

    path: str
    stamp: Stamp = Stamp(0, 0, 0, 0)
    digest: bytes = b""
    kind: Kind | None = None
    problem: str = ""


class Failure(NamedTuple):
    """Why a file or page could not be read; `unseen` if the file is not there as expected."""

    reason: str
    unseen: bool = False


@dataclass(frozen=True)
class Reader:
    """How to make the record of a file or page. Its functions must be picklable.

    Attributes
    ----------
    recipe
        Names the cached records, so it must change with anything that changes them.
    open
        A file to a context manager of its source.
    decode
        The source and a page number to the decoded input and its preview.
    describe
        The decoded input to its arrays.
    """

    recipe: str
    open: Callable[[File], AbstractContextManager[Any]]
    decode: Callable[[Any, int], tuple[Any, bytes | str | None]]
    describe: Callable[[Any], Arrays]


def look_at(path: str) -> File:
    """Return a file with its stamp, without reading it."""
    try:
        found = os.stat(path)  # noqa: PTH116 (a Path takes longer to make than this call)
    except OSError as error:
        return File(path, problem=_failure(error).reason)
    except ValueError:
        return File(path, problem="not a valid file name")
    if stat.S_ISDIR(found.st_mode):
        return File(path, problem="cannot list this folder")
    if not stat.S_ISREG(found.st_mode):
        return File(path, problem="not a regular file")
    return File(path, Stamp(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino))


def identify(files: Sequence[File]) -> list[File | Failure]:
    """Add its digest and kind to each file."""
    return [_attempt(_identify, file) for file in files]


def describe(reader: Reader, parts: Sequence[tuple[File, Sequence[int]]]) -> list[Record | Failure]:
    """Describe the given pages of each file, opening it once."""
    answers: list[Record | Failure] = []
    for file, pages in parts:
        found = _attempt(_describe_pages, reader, file, pages)
        # Inodes and times of change may differ from one machine's view of a file to another's.
        if look_at(file.path).stamp[:2] != file.stamp[:2]:
            found = Failure("changed or removed while it was being read", unseen=True)
        answers += [found] * len(pages) if isinstance(found, Failure) else found
    return answers


def _identify(file: File) -> File:
    with Path(file.path).open("rb", buffering=0) as stream:
        chunk = stream.read(CHUNK_BYTES)
        kind = kind_of(chunk[:HEAD_BYTES])
        if file.stamp.size > MAX_FILE_BYTES:
            raise UnreadableError(f"over the limit of {MAX_FILE_BYTES >> 30} GiB for a file")
        digest = hashlib.sha256()
        while chunk:
            digest.update(chunk)
            chunk = stream.read(CHUNK_BYTES)
    return File(file.path, file.stamp, digest.digest(), kind)


def _describe_pages(reader: Reader, file: File, pages: Sequence[int]) -> list[Record | Failure]:
    with reader.open(file) as source:
        return [_attempt(_describe_page, reader, source, page) for page in pages]


def _describe_page(reader: Reader, source: Any, page: int) -> Record:
    decoded, preview = reader.decode(source, page)
    try:
        return Record(pack(reader.describe(decoded)), preview=preview)
    except FeaturelessError as error:
        return Record(None, str(error), preview)


def _attempt(action: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return action(*arguments)
    except (UnreadableError, OSError, MemoryError) as error:
        return _failure(error)


def _failure(error: Exception) -> Failure:
    if isinstance(error, OSError):
        return Failure(f"cannot read: {(error.strerror or str(error)).lower()}", unseen=True)
    return Failure(
        "too large for the memory left" if isinstance(error, MemoryError) else str(error)
    )
