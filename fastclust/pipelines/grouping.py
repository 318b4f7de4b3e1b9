"""Group described rows with GAIC, or place them in the groups of an earlier result."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust import gaic
from fastclust._checks import choice, integer
from fastclust.errors import UsageError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import fit_space
from fastclust.features.reference import Reference
from fastclust.io.finding import PathLike, natural_key
from fastclust.io.outcome import Row
from fastclust.io.state import Records
from fastclust.pipelines.earlier import Earlier, Groups, remember
from fastclust.pipelines.run import Run

Order = Literal["name", "time"]
Join = Callable[[Sequence[Sequence[Arrays]], NDArray[np.intp], int | None], NDArray[np.intp]]

MEMBERS_COMPARED = 60
MOST_GROUPS_JOINED = 300  # Comparing them takes quadratic time.


@dataclass(frozen=True)
class Grouping:
    """The settings of GAIC that a job passes on; see `fastclust.GAIC`."""

    n_clusters: int | None = None
    n_neighbors: int | Literal["auto"] = "auto"
    resolution: float | Literal["auto"] = "auto"
    bandwidth: int | None = None

    def __post_init__(self) -> None:
        # GAIC checks these too, but only once every file has been described.
        try:
            for name in ("n_clusters", "n_neighbors", "bandwidth"):
                if getattr(self, name) != getattr(Grouping, name):
                    integer(getattr(self, name), name, 1)
            if self.resolution != "auto":
                from fastclust.kernels.genetic import checked_resolution  # Loads Numba.

                checked_resolution(self.resolution)
        except ValueError as error:
            raise UsageError(str(error)) from None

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
        except ValueError as error:
            raise UsageError(str(error)) from error
        finally:
            run.progress("Grouping", 1, 1)


class Pile(NamedTuple):
    """Rows that can be compared with one another, and the descriptor that made their records.

    `find_originals` gives, for each record, the index of the one that it is a mere copy of.
    `join` knows which of the groups that GAIC finds are of one kind, as `join_genres` does.
    """

    rows: list[Row]
    descriptor: Descriptor[Any]
    find_originals: Callable[[Records, int], NDArray[np.intp]] | None = None
    join: Join | None = None


def group(
    run: Run,
    piles: Mapping[str, Pile],
    grouping: Grouping,
    order: Order,
    choices: dict[str, Any],
    earlier: Earlier | None,
) -> None:
    """Give every usable row its group, and leave in the state what ``like=`` will need.

    Each kind of input is a pile with groups of its own. `choices` are the options that a later
    run must share with this one.
    """
    if earlier:
        for kind, pile in piles.items():
            _place(run, pile, earlier.groups(kind, pile.descriptor), kind)
        earlier.copy_to(run.state)
        return

    usable = {kind: pile for kind, pile in piles.items() if run.stage.usable(pile.rows)}
    references = {kind: _discover(run, pile, grouping, order) for kind, pile in usable.items()}
    sizes = Counter(
        (kind, row.cluster) for kind in usable for row in usable[kind].rows if row.status == "ok"
    )
    number = {key: at for at, key in enumerate(sorted(sizes, key=lambda key: (-sizes[key], key)))}
    found = {}
    for kind, reference in references.items():
        numbers = np.array([number[kind, label] for label in range(len(reference.centers))])
        found[kind] = Groups(reference, numbers)
        for row in usable[kind].rows:
            row.cluster = number.get((kind, row.cluster), -1)
    remember(run.state, choices, found)


def typicality(
    vectors: NDArray[Any], labels: NDArray[np.intp], confidence: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Rank rows within groups: near the center and sure first, far out and contested last."""
    distances = np.zeros(len(labels))
    for members in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))):
        if len(members):
            offsets = vectors[members] - vectors[members].mean(axis=0)
            offsets = offsets / (np.abs(offsets).max() or 1)  # So that squares cannot overflow.
            lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
            distances[members] = lengths / (lengths.mean() or 1)
    return confidence / (1 + distances)


def _discover(run: Run, pile: Pile, grouping: Grouping, order: Order) -> Reference:
    run.progress("Comparing", 0, 1)
    usable = run.stage.usable(pile.rows)
    originals = np.arange(len(usable))
    if pile.find_originals:
        originals = pile.find_originals(Records(run.state, usable), run.threads)
    distinct, places = np.unique(originals, return_inverse=True)
    place = dict(zip(usable, places.tolist(), strict=True))
    records = Records(run.state, [usable[index] for index in distinct])
    space, vectors = fit_space(pile.descriptor, records, run.seed, run.threads)
    run.progress("Comparing", 1, 1)
    if pile.descriptor.categorical:
        labels, confidence = _categories(grouping, vectors), np.ones(len(vectors))
    elif pile.join and (joined := _joined(run, pile.join, grouping, records, vectors)):
        labels, confidence = joined
    else:
        sequence = None if grouping.bandwidth is None else _sequence(pile.rows, place, order)
        labels, confidence, _ = grouping.cluster(run, vectors, order=sequence)
    _assign(pile.rows, place, labels, confidence, typicality(vectors, labels, confidence))
    return Reference.measure(space, records, vectors, labels, run.threads)


def _joined(
    run: Run, join: Join, grouping: Grouping, records: Records, vectors: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[np.float64]] | None:
    """Find groups and join those of one kind; return labels and confidence, if that can serve.

    It cannot if the user has set GAIC's own steps, or if it misses the number of groups asked for.
    """
    wanted, free = grouping.n_clusters, replace(grouping, n_clusters=None)
    if free.resolution != "auto" or free.bandwidth is not None:
        return None
    labels, _, graph = free.cluster(run, vectors)
    sizes = np.bincount(labels)
    if (wanted or 1) < len(sizes) <= MOST_GROUPS_JOINED:
        members = (np.flatnonzero(labels == at)[:MEMBERS_COMPARED] for at in range(len(sizes)))
        labels = join([[records[at] for at in each] for each in members], sizes, wanted)[labels]
    if wanted not in (None, labels.max() + 1):
        return None
    return labels, gaic.agreement(graph, labels)


def _categories(grouping: Grouping, vectors: NDArray[Any]) -> NDArray[np.intp]:
    """Give equal vectors one group. Where fewer groups are asked for, the rarest share the last."""
    labels = np.unique(vectors.round(2), axis=0, return_inverse=True)[1].ravel()
    sizes = np.bincount(labels)
    grouping.require(len(sizes), "different scripts; --by language tells more apart")
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.minimum(ranks[labels], (grouping.n_clusters or len(sizes)) - 1)


def _place(run: Run, pile: Pile, groups: Groups | None, kind: str) -> None:
    numbers = run.stage.usable(pile.rows)
    if numbers and groups:
        reference = groups.reference
        vectors, familiar = reference.embed(Records(run.state, numbers), run.threads)
        labels, confidence = gaic.predict(
            reference.vectors, reference.labels, vectors, n_jobs=run.threads
        )
        belongs = familiar[np.arange(len(labels)), labels]
        clusters = np.where(belongs, groups.numbers[labels], -1)
        place = {record: at for at, record in enumerate(numbers)}
        _assign(pile.rows, place, clusters, confidence, typicality(vectors, labels, confidence))
    why = "unlike every earlier group" if groups else f"the earlier result has no {kind}"
    for row in pile.rows:
        if row.status == "unmatched":
            row.reason = row.reason or why


def _assign(
    rows: Sequence[Row],
    place: dict[int, int],
    clusters: NDArray[np.intp],
    confidence: NDArray[np.float64],
    typical: NDArray[np.float64],
) -> None:
    """Fill in the rows, given the place of each record in the three arrays."""
    found = list(zip(clusters.tolist(), confidence.tolist(), typical.tolist(), strict=True))
    for row in rows:
        if row.record in place and clusters[place[row.record]] >= 0:
            row.cluster, row.confidence, row.typicality = found[place[row.record]]
            row.status = "ok"


def _sequence(rows: Sequence[Row], place: dict[int, int], order: Order) -> NDArray[np.intp]:
    """Return the places of the records by name or time, then page. A copy counts once."""

    def key(row: Row) -> tuple[Any, ...]:
        time = Path(row.name).stat().st_mtime_ns if order == "time" else 0
        return time, natural_key(row.name), row.page or 0

    ordered = sorted((row for row in rows if row.record in place), key=key)
    return np.array(list(dict.fromkeys(place[row.record or 0] for row in ordered)))
