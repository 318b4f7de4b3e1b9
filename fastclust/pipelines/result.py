"""What the ``cluster_*`` functions return, and how it is written to a folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FastclustError, UsageError
from fastclust.io.filenames import numbered
from fastclust.io.finding import PathLike, absolute
from fastclust.io.inputs import Inputs
from fastclust.io.outcome import Caption, Job, Link, Outcome, Row
from fastclust.io.owned import OwnedFolder, locked
from fastclust.io.permissions import Permissions, Readers
from fastclust.io.report import write_report
from fastclust.io.results import CLUSTERS, EDITED, LINKS, write_clusters, write_links
from fastclust.io.roster import Given, read_given
from fastclust.io.sorting import sort_into
from fastclust.io.state import STATE_NAME, State
from fastclust.pipelines.collection import loss, missed


class Result:
    """The groups that a job found.

    Attributes
    ----------
    rows
        Every input, read or not, with its ``name``, ``cluster``, ``status``, ``reason``, ``page``
        and ``confidence``: the rows of ``clusters.csv``. A row's ``name`` is its path or id, and
        ``given`` is the name that a person gave to it, if any.
    notes
        Sentences on how the job was done that the user should read.
    colmap_commands, colmap_command
        After writing with ``colmap=True``: the command that reconstructs each scene, and one that
        runs them all.
    """

    def __init__(self, outcome: Outcome, state: State, threads: int) -> None:
        self.rows: list[Row] = outcome.rows
        self.notes: list[str] = outcome.notes
        self.colmap_commands: list[str] = []
        self.colmap_command = ""
        self._outcome = outcome
        self._state = state
        self._run = state.setting("run")
        self._threads = threads

    def __repr__(self) -> str:
        return f"<Result of {self._outcome.job}: {len(self.rows)} rows, {len(self.groups)} groups>"

    @property
    def paths(self) -> list[str]:
        """The absolute path of each row, or its id for vectors."""
        return [row.name for row in self.rows]

    @property
    def labels(self) -> NDArray[np.intp]:
        """The group of each row, or -1."""
        return np.array([row.cluster for row in self.rows], np.intp)

    @property
    def groups(self) -> dict[int, list[Row]]:
        """The rows of each group, from the most typical to the most doubtful."""
        members = self._outcome.groups()
        return {group: [self.rows[index] for index in members[group]] for group in members}

    @property
    def names(self) -> dict[int, str]:
        """The name of each group that has one."""
        return self._outcome.names

    @property
    def captions(self) -> dict[int, Caption]:
        """The ``script`` and most distinctive ``words`` of each group of texts."""
        return self._outcome.captions

    @property
    def links(self) -> list[Link]:
        """For scenes, each pair of linked rows (``first``, ``second``) and its ``matches``."""
        return list(self._outcome.links)

    def write(self, folder: PathLike, *, colmap: bool = False) -> None:
        """Write everything that the command writes, the state included.

        A result's previews and state live in its ``output`` folder, if it had one, so this is
        refused once another run has used that folder. It is also refused if `folder` holds inputs
        or names that this result lacks.
        """
        job, target = self._outcome.job, Path(absolute(folder))
        with self._reopened() as source:
            if source.setting("run") != self._run:
                raise FastclustError(
                    f"another run has used {source.path} since this result was made: run it again"
                )
            inputs, given = Inputs.read(source), read_given(source)
        inputs.permissions = Readers(target).of(inputs.paths or inputs.sources)
        with open_state(target, job) as state:
            if not (self._state.path and self._state.path.parent.samefile(target)):
                _require_no_loss(state, inputs, given)
                state.restrict(inputs.permissions)
                with self._reopened() as source:
                    source.copy_to(state)
                state.version = source.version
                inputs.write(state)
            self._outcome.permissions = inputs.permissions
            self.write_files(state, target, colmap=colmap)

    def write_files(self, state: State, folder: Path, *, colmap: bool) -> None:
        """Write the result files into the folder whose `state` is open."""
        outcome = replace(self._outcome, previews=state.previews)
        if colmap and outcome.job != "scenes":
            raise UsageError(f"only scenes can be written for COLMAP, not {outcome.job}")
        write_clusters(outcome, folder)
        if outcome.job == "scenes":
            write_links(outcome, folder)
        write_report(outcome, folder)
        if colmap:
            from fastclust.io.colmap import write_colmap

            export = write_colmap(outcome, folder, state, self._threads)
            self.colmap_commands, self.colmap_command = export.commands, export.overall
            self.notes += export.notes
        else:
            with OwnedFolder(folder) as owned:
                owned.prune("colmap")  # It would describe an earlier run.

    def sort_into(self, folder: PathLike, *, copy: bool = False) -> None:
        """Make a folder for each group, with links to its files or with copies."""
        target = Path(absolute(folder))
        with locked(target):
            self.notes += sort_into(self._outcome, target, copy=copy)

    @contextmanager
    def _reopened(self) -> Iterator[State]:
        if self._state.path is None:
            yield self._state
        else:
            with State(self._state.path, self._outcome.job, read_only=True) as state:
                yield state


def open_state(folder: Path | None, job: Job, names: Path | None = None) -> State:
    """Claim an output folder, first making sure that the results will harm nothing in it.

    Its ``clusters.csv`` may have been edited only if that is the run's source of `names`.
    """
    if folder is None:
        return State(None, job)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FastclustError(f"cannot make the folder {folder}: {error.strerror}") from None
    owned = OwnedFolder(folder)
    if not _is_table_of(folder, names):
        if CLUSTERS in owned.names() and not owned.is_free(CLUSTERS):
            raise FastclustError(
                f"will not overwrite {folder / CLUSTERS}, which was edited: pass --names "
                f"{folder / CLUSTERS} to apply your changes to its name and cluster columns, or "
                "move it away"
            )
        owned.check(CLUSTERS)
    for name in ("report.html", LINKS) if job == "scenes" else ("report.html",):
        owned.check(name)
    return State(folder / STATE_NAME, job, upgrade=False)  # The run may yet be refused.


def keep_edited_table(folder: Path, names: Path | None, permissions: Permissions) -> list[str]:
    """Copy an edited ``clusters.csv`` that gave the `names`, so that it can be replaced."""
    if not _is_table_of(folder, names):
        return []
    with OwnedFolder(folder, permissions) as owned:
        if owned.owns(CLUSTERS):
            return []
        name = next(name for name in numbered(EDITED) if not os.path.lexists(folder / name))
        with owned.writing(name) as partial:
            shutil.copyfile(folder / CLUSTERS, partial)
        owned.adopt(CLUSTERS)
    return [f"Your edited table is kept as {folder / name}."]


def _is_table_of(folder: Path, names: Path | None) -> bool:
    return names is not None and names.resolve() == (folder / CLUSTERS).resolve()


def _require_no_loss(state: State, inputs: Inputs, given: dict[int, Given]) -> None:
    advice = "go on from it with output=, or choose another folder"
    earlier = Inputs.read(state)
    if away := missed(state, earlier, inputs.sources, inputs.digests):
        raise FastclustError(f"{loss(state, earlier, away)}: {advice}")
    if count := len(read_given(state).keys() - given.keys()):
        raise FastclustError(f"this would drop {count:,} names from {state.path}: {advice}")
