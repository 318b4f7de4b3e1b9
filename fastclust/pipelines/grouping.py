"""Fill in described rows from a method's groups, which it finds or takes from an earlier result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust import gaic
from fastclust._checks import choice, integer
from fastclust.errors import UsageError
from fastclust.io.finding import PathLike, natural_key
from fastclust.io.outcome import Row
from fastclust.io.state import Records
from fastclust.piles.method import Groups, Labels, Method, Settings
from fastclust.pipelines.earlier import Earlier, remember
from fastclust.pipelines.run import Run
from fastclust.pipelines.tasks import look_at

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Order = Literal["name", "time"]


@dataclass(frozen=True)
class Grouping:
    """The settings of GAIC that a job passes on; see `fastclust.GAIC`."""

    n_clusters: int | None = None
    n_neighbors: int | Literal["auto"] = "auto"
    resolution: float | Literal["auto"] = "auto"
    bandwidth: int | None = None

    def __post_init__(self) -> None:
        # GAIC checks these too, but only once every file has been described.
        for name in ("n_clusters", "n_neighbors", "bandwidth"):
            if getattr(self, name) != getattr(Grouping, name):
                integer(getattr(self, name), name, 1)
        if self.resolution != "auto":
            from fastclust._engine.search_checks import checked_resolution  # Loads Numba.

            checked_resolution(self.resolution)

    def check(self, order: Order, like: PathLike | None) -> None:
        """Refuse the options of a job on files that do not go with these settings."""
        choice(order, "order", ("name", "time"))
        if like is not None and self != Grouping():
            raise UsageError(
                "--like uses the earlier groups, so -k, --resolution, --neighbors and --bandwidth "
                "do not apply"
            )

    def require(self, count: int, things: str) -> None:
        """Refuse to make more groups than there are `things`."""
        if self.n_clusters is not None and self.n_clusters > count:
            raise UsageError(
                f"{self.n_clusters} groups were asked for, but there are only {count} {things}"
            )

    def cluster(self, run: Run, vectors: NDArray[Any], **more: Any) -> gaic.Clustering:
        """Run GAIC on the vectors of a run's distinct inputs."""
        self.require(len(vectors), "different inputs that can be grouped")
        run.progress("Grouping", 0, 1)
        try:
            return gaic.cluster(
                vectors, **vars(self), **more, random_state=run.seed, n_jobs=run.threads
            )
        finally:
            run.progress("Grouping", 1, 1)


class Pile(NamedTuple):
    """Rows that can be compared with one another, and the method that described them."""

    rows: list[Row]
    method: Method


def group(
    run: Run,
    rows: list[Row],
    piles: Mapping[str, Pile],
    grouping: Grouping,
    order: Order,
    choices: dict[str, Any],
    earlier: Earlier | None,
) -> list[str]:
    """Give `rows` their groups, store what ``like=`` will need, and return notes for the user.

    Each kind of input is a pile with groups of its own. `choices` are the options that a later
    run must share with this one.
    """
    answers: list[_Answer] = []
    descriptors = {}
    first = 0  # The number of a pile's first group.
    for kind, pile in piles.items():
        if not (usable := run.stage.usable(pile.rows)):
            continue
        run.progress("Grouping", 0, 1)
        records = Records(run.state, usable)
        sequence = None if grouping.bandwidth is None else _sequence(pile.rows, usable, order)
        settings = Settings(
            **vars(grouping), order=sequence, random_state=run.seed, n_jobs=run.threads
        )
        if not earlier:
            grouping.require(len(usable), "different inputs that can be grouped")
            found = pile.method.group(records, settings)
        elif known := earlier.members(kind, pile.method):
            found = pile.method.place(*known, records, settings)
        else:
            for row in pile.rows:
                row.reason = row.reason or f"the earlier result has no {kind}"
            continue
        answers.append(_Answer(_places(usable), found))
        _fill(pile.rows, answers[-1], first)
        first += 0 if earlier else int(found.labels.max()) + 1
        descriptors[kind] = pile.method.descriptor.name
        run.progress("Grouping", 1, 1)

    with run.state.transaction():
        run.settle(rows, partial(_similarities, rows, answers), like=earlier and earlier.folder)
        remember(run.state, choices, descriptors, earlier)
    notes = [note for _, found in answers for note in found.notes]
    return earlier.notes + notes if earlier else notes


class _Answer(NamedTuple):
    """What a method found, and the place in it of each record."""

    place: dict[int, int]
    found: Groups


def _similarities(rows: list[Row], answers: list[_Answer], indices: Labels) -> "csr_array":
    """Return the graph among some rows. A name can put rows of several piles in one group."""
    from scipy.sparse import block_diag, csr_array

    blocks, order = [], []
    for place, found in answers:
        places = np.array([place.get(rows[index].record or 0, -1) for index in indices])
        if len(members := np.flatnonzero(places >= 0)):
            blocks.append(found.similarities(places[members]))
            order.append(members)
    back = np.argsort(np.concatenate(order))
    return csr_array(block_diag(blocks))[back][:, back]


def _fill(rows: Sequence[Row], answer: _Answer, first: int) -> None:
    """Fill in the rows of a pile whose groups are numbered from `first`."""
    place, found = answer
    labels, confidence, typicality = (column.tolist() for column in found[:3])
    for row in rows:
        if (at := place.get(row.record or 0)) is None:
            continue
        if labels[at] < 0:
            row.reason = "unlike every earlier group"
        else:
            row.cluster, row.status = first + labels[at], "ok"
            row.confidence, row.typicality = confidence[at], typicality[at]


def _places(records: Sequence[int]) -> dict[int, int]:
    return {record: at for at, record in enumerate(records)}


def _sequence(rows: Sequence[Row], records: Sequence[int], order: Order) -> NDArray[np.intp]:
    """Return the places of the records by name or time, then page. A copy counts once."""

    def key(row: Row) -> tuple[Any, ...]:
        time = look_at(row.name).stamp.modified if order == "time" else 0
        return time, natural_key(row.name), row.page or 0

    place = _places(records)
    ordered = sorted((row for row in rows if row.record in place), key=key)
    return np.array(list(dict.fromkeys(place[row.record or 0] for row in ordered)))
