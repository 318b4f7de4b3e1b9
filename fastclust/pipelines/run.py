"""The frame around every job: its options, its output folder and its threads."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeAlias, TypedDict

from fastclust._checks import integer
from fastclust.errors import FastclustError, UsageError
from fastclust.io.finding import PathLike, absolute, find_files
from fastclust.io.outcome import Job, Outcome
from fastclust.pipelines.result import Result, open_state
from fastclust.pipelines.stage import Progress, Stage
from fastclust.pipelines.tasks import File
from fastclust.threads import libraries_on_one_thread, thread_count

Paths: TypeAlias = PathLike | Iterable[PathLike]

MAX_SEED = 2**32 - 1


class RunOptions(TypedDict, total=False):
    """The keyword arguments that every ``cluster_*`` function takes.

    Attributes
    ----------
    output
        The folder for the result files and the state, from which a later call goes on. By
        default nothing is kept.
    sort_into, copy
        A folder to fill with one folder of links, or of copies, for each group.
    n_jobs
        Threads; by default every core.
    seed
        Seeds every random choice; by default 0.
    executor
        Runs the work on each file in place of local threads.
    progress
        Is called with the name of a step, how much of it is done, and how much there is.
    """

    output: PathLike | None
    sort_into: PathLike | None
    copy: bool
    n_jobs: int
    seed: int
    executor: Executor | None
    progress: Progress | None


class Run:
    """One run of a job. Inside the ``with`` block it has the output folder to itself."""

    def __init__(self, job: Job, paths: Paths, options: RunOptions) -> None:
        if unknown := options.keys() - RunOptions.__optional_keys__:
            raise TypeError(f"cluster_{job}() got an unexpected keyword argument {min(unknown)!r}")
        self.job = job
        self.threads = thread_count(options.get("n_jobs", -1))
        self.seed = integer(options.get("seed", 0), "seed", 0, MAX_SEED)
        self.progress: Progress = options.get("progress") or (lambda step, done, total: None)
        output = options.get("output")
        self.output = None if output is None else Path(absolute(output))
        self._paths = _listed(paths)
        self._options = options
        self._outputs = [each for each in (output, options.get("sort_into")) if each is not None]
        for folder in self._outputs:
            _require_writable(folder)
        if options.get("copy") and options.get("sort_into") is None:
            raise UsageError("--copy needs --sort-into")
        if self._paths and not any(map(os.path.lexists, self._paths)):
            raise UsageError(f"no such file or folder: {self._paths[0]}")

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(libraries_on_one_thread())
            self.state = open_state(self.output, self.job)
            if self.output:  # A temporary state lives as long as its result.
                stack.enter_context(self.state)
            self.state.set_setting("run", os.urandom(8).hex())  # See `Result.write`.
            self._closing = stack.pop_all()
        self.stage = Stage(self.state, self.threads, self._options.get("executor"), self.progress)
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()

    def files(self) -> list[File]:
        """Find and identify the input files."""
        paths = find_files(self._paths, self._outputs)
        if not paths:
            raise FastclustError(
                f"there are no files in {', '.join(map(str, self._paths)) or 'the list'}"
            )
        return self.stage.identify(paths)

    def finish(self, outcome: Outcome, *, colmap: bool = False) -> Result:
        """Write what the options ask for, and return the result."""
        folder = self._options.get("sort_into")
        if all(row.status == "skipped" for row in outcome.rows):
            first = outcome.rows[0]
            outcome.notes.append(f"No file could be read. {first.name}: {first.reason}.")
            folder = None  # More likely a wrong path than a wish to empty it.
        self.stage.forget_unused()
        result = Result(outcome, self.state, self.threads)
        self.progress("Writing", 0, 1)
        if self.output:
            result.write_files(self.state, self.output, colmap=colmap)
        if folder is not None:
            result.sort_into(folder, copy=self._options.get("copy", False))
        self.progress("Writing", 1, 1)
        return result


def _listed(paths: Any) -> list[PathLike]:
    is_many = isinstance(paths, Iterable) and not isinstance(paths, str | bytes | os.PathLike)
    listed = list(paths) if is_many else [paths]
    for path in listed:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(
                f"expected the path of a file or folder; got {type(path).__name__}. "
                "For arrays in memory, use fastclust.GAIC or fastclust.OSOM"
            )
    return listed


def _require_writable(folder: PathLike) -> None:
    """Refuse before the long work a folder that could not be filled after it."""
    path = Path(absolute(folder))
    nearest = next(filter(os.path.lexists, (path, *path.parents)))
    if not os.path.isdir(nearest):
        raise FastclustError(f"cannot make the folder {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise FastclustError(f"cannot write in {nearest}: choose another folder")
