"""The stage that every job on files shares: hash, cache, skip, and describe in parallel."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import cache, partial
from itertools import groupby
from typing import Any, TypeAlias, get_args

from fastclust.errors import FastclustError
from fastclust.io.formats import Kind
from fastclust.io.outcome import Row
from fastclust.io.state import Record, State
from fastclust.pipelines import tasks
from fastclust.pipelines.decodings import retire_old_decodings
from fastclust.pipelines.tasks import WHOLE, Failure, File, Reader
from fastclust.pipelines.workers import (
    REMOTE_TASKS,
    can_start_processes,
    local_processes,
    map_tasks,
)
from fastclust.threads import spans

Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told the name of a step, how much of it is done, and how much there is."""

Batch: TypeAlias = list[tuple[File, list[int]]]
Index: TypeAlias = dict[tuple[bytes, int], tuple[int, str, str]]

KINDS = {kind: kind for kind in get_args(Kind)}  # So that a million files share four strings.
# Larger tasks cost less to send; smaller ones share out better and stop sooner.
FILES_PER_TASK, SMALL_FILES_PER_TASK = 16, 2048
# A transaction rewrites the state's index all over, so it waits for records that are this share of
# those stored. An interrupted run loses what was waiting.
STORED_SHARE, MOST_SECONDS_UNSTORED = 1 / 16, 10
# Opening a file takes time in proportion to its pages, so it must not be opened ever more often.
MOST_TASKS_PER_FILE = 48
SMALL_FILE_BYTES = 2**16  # Threads that hash smaller files only fight over the GIL.
MOST_BYTES_HELD = 2**27  # Of small texts, from hashing until describing. The rest are read twice.
# Decoding text holds the GIL and PDFium takes one call at a time, so threads cannot share this
# much of the work on each input. Processes can, once there is enough to pay for starting them.
SERIAL_SECONDS: dict[Kind | None, float] = {"text": 0.0002, "pdf": 0.01}
PROCESS_START_SECONDS = 1.5
# Some file systems keep times to two seconds, so a younger file may change and keep its stamp.
SETTLING_NS = 2 * 10**9


class Stage:
    """Turns paths into rows, whose records are in `state`."""

    def __init__(
        self, state: State, threads: int, executor: Executor | None, progress: Progress
    ) -> None:
        self.state = state
        self.threads = threads
        self.executor = executor
        self.progress = progress
        self._contents: dict[int, tuple[bytes, int]] = {}  # Digest and page of each record used.

    def identify(self, paths: Sequence[str]) -> list[File]:
        """Return each file with its digest and kind, reading only those that have changed."""
        settled = time.time_ns() - SETTLING_NS
        files = self._recall(paths)
        fresh = [at for at, file in enumerate(files) if not (file.digest or file.problem)]
        size = sum(files[at].stamp.size for at in fresh)
        is_small = size <= SMALL_FILE_BYTES * len(fresh)
        pieces = spans(len(fresh), self._task_size(len(fresh), is_small))
        hashed = map_tasks(
            partial(tasks.identify, hold=size <= MOST_BYTES_HELD and not self.executor),
            ([files[at] for at in fresh[start:stop]] for start, stop in pieces),
            1 if is_small else self.threads,
            self.executor,
        )
        for (start, stop), answers in self._counting("Reading", pieces, hashed, len(fresh)):
            stored, now = [], time.time_ns()
            for at, found in zip(fresh[start:stop], answers, strict=True):
                if isinstance(found, Failure):
                    found = File(files[at].path, problem=self._why(files[at], found))
                elif not settled < found.stamp.modified < now:
                    stored.append(
                        (os.fsencode(found.path), _stamp(found), found.digest, found.kind)
                    )
                files[at] = found
            self.state.execute_many("REPLACE INTO files VALUES (?, ?, ?, ?)", stored)
        retire_old_decodings(self.state, files)
        return files

    def describe(self, files: Sequence[File], reader: Reader) -> list[Row]:
        """Return a row for each file, as `describe_pages` does."""
        return self.describe_pages([(file, WHOLE) for file in files], reader)

    def describe_pages(self, inputs: Sequence[tuple[File, int]], reader: Reader) -> list[Row]:
        """Return a row for each page of a file, describing only what the state lacks.

        A row is ``skipped`` if it cannot be read, and otherwise ``unmatched``: with a reason if
        it shows too little, and without one if it is ready to be grouped.
        """
        index = self.state.index(reader.recipe)
        problems = self._add_missing(inputs, reader, index)
        rows = []
        for file, page in inputs:
            key = file.digest, page
            if problem := file.problem or problems.get(key):
                rows.append(Row(file.path, -1, "skipped", problem, page or None))
            else:
                record, reason, facts = index[key]
                row = Row(
                    file.path, reason=reason, page=page or None, record=record, **_read(facts)
                )
                self._contents[record] = key
                rows.append(row)
        return rows

    def usable(self, rows: Iterable[Row]) -> list[int]:
        """Return the distinct records of the rows that can be grouped, in order of content hash."""
        records = {row.record for row in rows if row.record is not None and not row.reason}
        return sorted(records, key=self._contents.__getitem__)

    def forget_unused(self) -> None:
        """Drop from the state every record that this run had no row for."""
        self.state.keep_only(self._contents)

    def _recall(self, paths: Sequence[str]) -> list[File]:
        """Look at each file, and add what the state knows of it. Forget the other paths."""
        files = list(map(tasks.look_at, paths))
        places, gone = {path: at for at, path in enumerate(paths)}, []
        for path, stamp, digest, kind in self.state.scan("SELECT * FROM files"):
            if (at := places.get(os.fsdecode(path))) is None:
                gone.append((path,))
            elif stamp == _stamp(file := files[at]):
                files[at] = File(file.path, file.stamp, digest, KINDS[kind])
        self.state.execute_many("DELETE FROM files WHERE path = ?", gone)
        return files

    def _add_missing(
        self, inputs: Sequence[tuple[File, int]], reader: Reader, index: Index
    ) -> dict[tuple[bytes, int], str]:
        """Describe and store what `index` lacks, and add it there. Return why any part failed."""
        missing: dict[tuple[bytes, int], File] = {}
        for file, page in inputs:
            if not file.problem and (key := (file.digest, page)) not in index:
                missing.setdefault(key, file)
        batches = self._batches(missing)
        described = self._describing(
            reader, batches, Counter(file.kind for file in missing.values())
        )
        total, problems = len(missing), {}
        missing.clear()
        made: list[tuple[bytes, int, Record]] = []
        due = time.monotonic() + MOST_SECONDS_UNSTORED
        for batch, answers in self._counting("Describing", batches, described, total):
            pages = ((file, page) for file, pages in batch for page in pages)
            for (file, page), found in zip(pages, answers, strict=True):
                if isinstance(found, Failure):
                    problems[file.digest, page] = self._why(file, found)
                else:
                    made.append((file.digest, page, found))
            if len(made) >= STORED_SHARE * len(index) or time.monotonic() > due:
                self._store(made, reader.recipe, index)
                made, due = [], time.monotonic() + MOST_SECONDS_UNSTORED
        self._store(made, reader.recipe, index)
        return problems

    def _store(self, made: list[tuple[bytes, int, Record]], recipe: str, index: Index) -> None:
        made.sort()  # So that each page of the state's index is visited once.
        numbers = self.state.add_many(recipe, made)
        for number, (digest, page, found) in zip(numbers, made, strict=True):
            index[digest, page] = number, found.reason, found.facts

    def _task_size(self, count: int, is_small: bool) -> int:
        """Return how many of `count` inputs go in a task, so that each thread gets several."""
        most = SMALL_FILES_PER_TASK if is_small else FILES_PER_TASK
        tasks_wanted = REMOTE_TASKS if self.executor and is_small else 8 * self.threads
        return min(1 + count // tasks_wanted, most)

    def _batches(self, missing: dict[tuple[bytes, int], File]) -> list[Batch]:
        """Cut the work into tasks, which keep the pages of a file together as far as they can."""
        usual, small = (self._task_size(len(missing), is_small) for is_small in (False, True))
        batches: list[Batch] = []
        room = 0.0  # The share of the last task that is still free.
        for file, keys in groupby(missing, missing.__getitem__):
            pages = [page for _, page in keys]
            is_small = file.kind == "text" and file.stamp.size <= SMALL_FILE_BYTES
            size = small if is_small else max(usual, len(pages) // MOST_TASKS_PER_FILE)
            for start in range(0, len(pages), size):
                if room <= 0:
                    batches.append([])
                    room = 1.0
                batches[-1].append((file, part := pages[start : start + size]))
                room -= len(part) / size
        return batches

    def _describing(
        self, reader: Reader, batches: list[Batch], kinds: Counter[Kind | None]
    ) -> Iterator[list[Record | Failure]]:
        """Yield the answer to each batch, from threads or from processes as the input needs."""
        serial = sum(SERIAL_SECONDS.get(kind, 0) * count for kind, count in kinds.items())
        wants_processes = self.threads > 1 and serial > PROCESS_START_SECONDS
        threads = self.threads if kinds.keys() & {"picture", "pdf"} else 1
        with ExitStack() as stack:
            executor = self.executor
            if not executor and wants_processes and can_start_processes():
                executor, threads = stack.enter_context(local_processes(self.threads)), self.threads
            describe = partial(tasks.describe, reader)
            yield from map_tasks(describe, batches, threads, executor, is_local=not self.executor)

    def _counting(
        self, step: str, batches: list[Any], answers: Iterator[list[Any]], total: int
    ) -> Iterator[tuple[Any, list[Any]]]:
        done = 0
        if total:
            self.progress(step, done, total)
        for batch, found in zip(batches, answers, strict=True):
            yield batch, found
            done += len(found)
            self.progress(step, done, total)

    def _why(self, file: File, failure: Failure) -> str:
        """Return the reason to skip a file, unless the fault lies with the worker."""
        if self.executor and failure.unseen:
            (here,) = tasks.identify([file])
            if not (isinstance(here, Failure) and here.unseen) and (
                tasks.look_at(file.path).stamp == file.stamp
            ):
                raise FastclustError(
                    f"a worker cannot see {file.path} as this machine does ({failure.reason}); "
                    "workers must share the input's file system, under the same paths"
                )
        return failure.reason


def _stamp(file: File) -> str:
    return str(list(file.stamp))


@cache
def _read(facts: str) -> dict[str, Any]:
    return json.loads(facts or "{}")
