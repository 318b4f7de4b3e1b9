"""The work done on each file. It needs only the file system, so it can run on any worker."""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from fastclust.errors import FeaturelessError, UnreadableError
from fastclust.features.descriptor import Arrays
from fastclust.io.formats import HEAD_BYTES, Kind, kind_of
from fastclust.io.state import Record, pack

MAX_FILE_BYTES = 16 * 2**30
CHUNK_BYTES = 2**18
READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
WHOLE = 0  # The page number that stands for a whole file. Real pages count from 1.


class Stamp(NamedTuple):
    """What the file system says of a file. Any write changes it."""

    size: int
    modified: int
    changed: int
    inode: int


class File(NamedTuple):
    """An input file. One that cannot be read has a `problem`, and nothing else is known of it.

    `content` is what a small text holds, if that is at hand, so that it is not read again.
    """

    path: str
    stamp: Stamp = Stamp(0, 0, 0, 0)
    digest: bytes = b""
    kind: Kind | None = None
    problem: str = ""
    content: bytes | None = None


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
    facts
        The decoded input and its arrays, if any, to further fields of its row, from `as_facts`.
    """

    recipe: str
    open: Callable[[File], AbstractContextManager[Any]]
    decode: Callable[[Any, int], tuple[Any, bytes | str | None]]
    describe: Callable[[Any], Arrays]
    facts: Callable[[Any, Arrays | None], str] | None = None


@cache
def as_facts(**fields: str | int | None) -> str:
    """Return fields of a row in the form in which a record keeps them."""
    return json.dumps({name: value for name, value in fields.items() if value not in ("", None)})


def look_at(path: str) -> File:
    """Return a file with its stamp, without reading it."""
    try:
        found = os.stat(path)  # noqa: PTH116 (a Path takes longer to make than this call)
    except OSError as error:
        return File(path, problem=_failure(error).reason)
    except ValueError:
        return File(path, problem="not a valid file name")
    if not stat.S_ISREG(found.st_mode):
        is_folder = stat.S_ISDIR(found.st_mode)
        return File(path, problem="cannot list this folder" if is_folder else "not a regular file")
    return File(path, Stamp(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino))


def identify(files: Sequence[File], *, hold: bool = False) -> list[File | Failure]:
    """Add its digest and kind to each file, and to `hold` it, the content of a small text."""
    return [_attempt(_identify, file, hold) for file in files]


def describe(reader: Reader, parts: Sequence[tuple[File, Sequence[int]]]) -> list[Record | Failure]:
    """Describe the given pages of each file, opening it once."""
    answers: list[Record | Failure] = []
    for file, pages in parts:
        found = _attempt(_describe_pages, reader, file, pages)
        # Inodes and times of change may differ from one machine's view of a file to another's.
        if file.content is None and look_at(file.path).stamp[:2] != file.stamp[:2]:
            found = Failure("changed or removed while it was being read", unseen=True)
        answers += [found] * len(pages) if isinstance(found, Failure) else found
    return answers


def _identify(file: File, hold: bool) -> File:
    descriptor = os.open(file.path, READING)  # A file object would cost more than the reading.
    try:
        head = os.read(descriptor, min(max(file.stamp.size, HEAD_BYTES) + 1, CHUNK_BYTES))
        kind = kind_of(head[:HEAD_BYTES], file.path)
        if file.stamp.size > MAX_FILE_BYTES:
            raise UnreadableError(f"over the limit of {MAX_FILE_BYTES >> 30} GiB for a file")
        digest, is_whole = hashlib.sha256(head), len(head) == file.stamp.size
        while not is_whole and (chunk := os.read(descriptor, CHUNK_BYTES)):
            digest.update(chunk)
    finally:
        os.close(descriptor)
    content = head if hold and is_whole and kind == "text" else None
    return File(file.path, file.stamp, digest.digest(), kind, "", content)


def _describe_pages(reader: Reader, file: File, pages: Sequence[int]) -> list[Record | Failure]:
    with reader.open(file) as source:
        return [_attempt(_describe_page, reader, source, page) for page in pages]


def _describe_page(reader: Reader, source: Any, page: int) -> Record:
    decoded, preview = reader.decode(source, page)
    try:
        arrays, reason = reader.describe(decoded), ""
    except FeaturelessError as error:
        arrays, reason = None, str(error)
    facts = reader.facts(decoded, arrays) if reader.facts else ""
    return Record(None if arrays is None else pack(arrays), reason, preview, facts)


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
