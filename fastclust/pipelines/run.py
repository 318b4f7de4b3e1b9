"""The frame around every job: its options, its output folder and its threads."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeAlias, TypedDict

from fastclust._checks import integer
from fastclust.errors import FastclustError, UsageError
from fastclust.io.finding import PathLike, absolute
from fastclust.io.inputs import Inputs
from fastclust.io.outcome import Job, Outcome, Row
from fastclust.io.owned import locked
from fastclust.io.permissions import OPEN, Readers
from fastclust.io.roster import Keys, Roster, id_keys, read_given
from fastclust.io.sorting import sort_into
from fastclust.io.state import State
from fastclust.pipelines.collection import InputRequest, gather
from fastclust.pipelines.naming import Naming, state_in
from fastclust.pipelines.result import Result, keep_edited_table, open_state
from fastclust.pipelines.settling import Members, Settler, Similarities
from fastclust.pipelines.stage import Progress, Stage
from fastclust.pipelines.tasks import File
from fastclust.pipelines.wishes import NameSource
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
    names
        Names for some inputs: a table, a folder of named subfolders, or a mapping from path or id
        to name. Inputs with one name share a group, and the others follow their neighbors.
    add, forget
        What becomes of the earlier inputs of `output` that this call lacks: they stay in, or are
        dropped. With neither, such a call is refused.
    exclude
        Glob patterns of files and folders to leave out.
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
    names: NameSource | None
    add: bool
    forget: bool
    exclude: str | Iterable[str]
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
        self.names: dict[int, str] = {}
        self._paths = listed_paths(paths)
        self._options = options
        self._outputs = [each for each in (output, options.get("sort_into")) if each is not None]
        for folder in self._outputs:
            _require_writable(folder)
        _require_sense(job, options)
        if self._paths and not any(map(os.path.lexists, self._paths)):
            raise UsageError(f"no such file or folder: {self._paths[0]}")
        self._naming = Naming(options.get("names"), of_files=job != "vectors")
        self._files: list[File] = []
        self._permissions = OPEN

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(libraries_on_one_thread())
            self.state = open_state(self.output, self.job, self._naming.path)
            if self.output:  # A temporary state lives as long as its result.
                stack.enter_context(self.state)
            if self.job == "vectors":
                self.state.upgrade()
                sources = list(map(absolute, self._paths))
                self._begin(Inputs(sources=sources, permissions=Readers(self.output).of(sources)))
            self._closing = stack.pop_all()
        self.stage = Stage(self.state, self.threads, self._options.get("executor"), self.progress)
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()

    def files(self) -> list[File]:
        """Find and identify the input files, unless that would lose earlier ones by a slip."""
        options = self._options
        exclude = options.get("exclude") or ()
        exclude = [exclude] if isinstance(exclude, str) else list(exclude)
        sources = list(map(absolute, self._paths))
        request = InputRequest(
            sources, exclude, options.get("add", False), options.get("forget", False)
        )
        self._files, inputs = gather(self.stage, request, self._outputs)
        if not self._files:
            raise FastclustError(
                f"there are no files in {', '.join(map(str, self._paths)) or 'the list'}"
            )
        if (folder := options.get("sort_into")) is not None:
            self._closing.enter_context(locked(Path(absolute(folder))))
        self._begin(inputs)
        return self._files

    def settle(
        self,
        rows: Sequence[Row],
        similarities: Similarities,
        *,
        like: PathLike | None = None,
        keys: Keys | None = None,
        min_size: int = 1,
    ) -> None:
        """Apply names and lasting group numbers to all the rows of a job, in place.

        Afterwards `names` holds the name of each group that has one.

        Parameters
        ----------
        similarities
            Gives the weighted graph among some rows of one group, where names contest it.
        like
            The earlier result that the rows were placed in, whose numbers they have.
        keys
            What identifies each row from run to run, if not its record.
        min_size
            Smaller groups are dissolved, unless they have a name.
        """
        members, last = Members.of(rows, self.state, keys), Roster.read(self.state)
        if self.job == "vectors" and last.numbers_of(members.keys).max(initial=-1) < 0:
            last = last.rekeyed(id_keys(row.name for row in members.rows), members.keys)
        if self.output:  # COLMAP's work may be older than the state's memory of it.
            databases = self.output.glob("colmap/*/database.db")
            taken = [int(each.parent.name) for each in databases if each.parent.name.isdecimal()]
            last.unused = max(last.unused, max(taken, default=-1) + 1)
        with self.state.transaction():
            forget = self._options.get("forget", False)
            given = self._naming.update(self.state, members, last, self._files, forget=forget)
            if like is None:
                settler = Settler(members, given, similarities, linked=self.job == "scenes")
                roster = settler.renew(last, min_size)
                if self._options.get("names") is not None:
                    self._naming.notes += settler.joins()
            else:
                path = state_in(like)  # Its words and thumbnails go into this state too.
                self.state.restrict(Readers(self.output).of([str(path)]))
                with State(path, self.job, read_only=True) as earlier:
                    model, given = Roster.read(earlier), read_given(earlier) | given
                settler = Settler(members, given, similarities, linked=False)
                roster = settler.extend(model, last)
            roster.write(self.state)
        present = set(roster.numbers.tolist())
        self.names = {number: name for number, name in roster.names.items() if number in present}

    def finish(self, outcome: Outcome, *, colmap: bool = False) -> Result:
        """Write what the options ask for, and return the result."""
        folder = self._options.get("sort_into")
        if all(row.status == "skipped" for row in outcome.rows):
            first = outcome.rows[0]
            outcome.notes.append(f"No file could be read. {first.name}: {first.reason}.")
            folder = None  # More likely a wrong path than a wish to empty it.
        self.stage.forget_unused()
        outcome.names, outcome.permissions = self.names, self._permissions
        outcome.notes += self._naming.notes
        result = Result(outcome, self.state, self.threads)
        self.progress("Writing", 0, 1)
        if self.output:
            outcome.notes += keep_edited_table(self.output, self._naming.path, self._permissions)
            result.write_files(self.state, self.output, colmap=colmap)
        if folder is not None:
            outcome.digests = {file.path: file.digest for file in self._files if file.digest}
            outcome.notes += sort_into(outcome, absolute(folder), self._options.get("copy", False))
        self.progress("Writing", 1, 1)
        return result

    def _begin(self, inputs: Inputs) -> None:
        """Make the first changes to the state, once nothing speaks against the run."""
        self._permissions = inputs.permissions
        self.state.restrict(inputs.permissions)
        inputs.write(self.state)
        self.state.set_setting("run", os.urandom(8).hex())  # See `Result.write`.


def _require_sense(job: Job, options: RunOptions) -> None:
    if options.get("copy") and options.get("sort_into") is None:
        raise UsageError("--copy needs --sort-into")
    if options.get("add") and options.get("forget"):
        raise UsageError("--add keeps the earlier inputs and --forget drops them: choose one")
    if job == "vectors" and (options.get("add") or options.get("exclude")):
        raise UsageError("add and exclude are for files, not for the rows of a table")
    if options.get("add") and options.get("output") is None:
        raise UsageError("add=True needs the output folder to add to")


def listed_paths(paths: Any) -> list[PathLike]:
    """Return one path, or several, as a list."""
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
