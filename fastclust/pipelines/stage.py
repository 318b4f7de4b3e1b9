"""The stage that every job on files shares: hash, cache, skip, and describe in parallel."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeAlias

from fastclust.errors import FastclustError
from fastclust.io.formats import Kind
from fastclust.io.outcome import Row
from fastclust.io.state import Record, State
from fastclust.pipelines import tasks
from fastclust.pipelines.tasks import WHOLE, Failure, File, Reader
from fastclust.pipelines.workers import local_processes, map_tasks
from fastclust.threads import spans

Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told the name of a step, how much of it is done, and how much there is."""

FILES_PER_HASH_TASK = 32
MOST_PAGES_PER_TASK = 16
SMALL_FILE_BYTES = 2**16  # Threads that hash smaller files only fight over the GIL.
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
        known = {row[0]: row[1:] for row in self.state.execute("SELECT * FROM files")}
        settled = time.time_ns() - SETTLING_NS
        files, fresh = {}, []
        for file in map(tasks.look_at, paths):
            stamp, digest, kind = known.pop(os.fsencode(file.path), ("", b"", None))
            if stamp and stamp == json.dumps(file.stamp):
                file = File(file.path, file.stamp, digest, kind)
            elif not file.problem:
                fresh.append(file)
            files[file.path] = file
        self.state.execute_many("DELETE FROM files WHERE path = ?", [(path,) for path in known])

        batches = [fresh[start:stop] for start, stop in spans(len(fresh), FILES_PER_HASH_TASK)]
        is_large = sum(file.stamp.size for file in fresh) > SMALL_FILE_BYTES * len(fresh)
        hashed = map_tasks(tasks.identify, batches, self.threads if is_large else 1, self.executor)
        for batch, answers in self._counting("Reading", batches, hashed, len(fresh)):
            for file, found in zip(batch, answers, strict=True):
                failed = isinstance(found, Failure)
                files[file.path] = (
                    File(file.path, problem=self._why(file, found)) if failed else found
                )
            self.state.execute_many(
                "REPLACE INTO files VALUES (?, ?, ?, ?)",
                [
                    (os.fsencode(file.path), json.dumps(file.stamp), file.digest, file.kind)
                    for file in answers
                    if isinstance(file, File) and not settled < file.stamp.modified < time.time_ns()
                ],
            )
        return list(files.values())

    def describe(self, files: Sequence[File], reader: Reader) -> list[Row]:
        """Return a row for each file, as `describe_pages` does."""
        return self.describe_pages([(file, WHOLE) for file in files], reader)

    def describe_pages(self, inputs: Sequence[tuple[File, int]], reader: Reader) -> list[Row]:
        """Return a row for each page of a file, describing only what the state lacks.

        A row is ``skipped`` if it cannot be read, and otherwise ``unmatched``: with a reason if
        it shows too little, and without one if it is ready to be grouped.
        """
        index = self.state.index(reader.recipe)
        missing = {
            (file.digest, page): (file, page)
            for file, page in inputs
            if not file.problem and (file.digest, page) not in index
        }
        size = min(1 + len(missing) // (8 * self.threads), MOST_PAGES_PER_TASK)
        waiting = list(missing.values())
        batches = [_by_file(waiting[start:stop]) for start, stop in spans(len(waiting), size)]
        problems = {}
        described = self._describing(reader, batches, Counter(file.kind for file, _ in waiting))
        for batch, answers in self._counting("Describing", batches, described, len(waiting)):
            pages = [(file, page) for file, pages in batch for page in pages]
            with self.state.transaction():
                for (file, page), found in zip(pages, answers, strict=True):
                    if isinstance(found, Failure):
                        problems[file.digest, page] = self._why(file, found)
                    else:
                        record = self.state.add(reader.recipe, file.digest, page, found)
                        index[file.digest, page] = record, found.reason, found.facts

        rows = []
        for file, page in inputs:
            row = Row(file.path, page=page or None)
            if problem := file.problem or problems.get((file.digest, page)):
                row.status, row.reason = "skipped", problem
            else:
                row.record, row.reason, _ = index[file.digest, page]
                self._contents[row.record] = file.digest, page
            rows.append(row)
        return rows

    def usable(self, rows: Iterable[Row]) -> list[int]:
        """Return the distinct records of the rows that can be grouped, in order of content hash."""
        records = {row.record for row in rows if row.record is not None and not row.reason}
        return sorted(records, key=self._contents.__getitem__)

    def forget_unused(self) -> None:
        """Drop from the state every record that this run had no row for."""
        self.state.keep_only(set(self._contents))

    def _describing(
        self, reader: Reader, batches: list[Any], kinds: Counter[Kind | None]
    ) -> Iterator[list[Record | Failure]]:
        """Yield the answer to each batch, from threads or from processes as the input needs."""
        serial = sum(SERIAL_SECONDS.get(kind, 0) * count for kind, count in kinds.items())
        threads = 1 if kinds.keys() == {"text"} else self.threads
        with ExitStack() as stack:
            executor = self.executor
            if not executor and self.threads > 1 and serial > PROCESS_START_SECONDS:
                executor = stack.enter_context(local_processes(self.threads))
            yield from map_tasks(partial(tasks.describe, reader), batches, threads, executor)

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


def _by_file(inputs: Iterable[tuple[File, int]]) -> list[tuple[File, list[int]]]:
    pages: dict[File, list[int]] = {}
    for file, page in inputs:
        pages.setdefault(file, []).append(page)
    return list(pages.items())
