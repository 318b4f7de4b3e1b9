"""Group the rows of a table."""

from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import choice
from fastclust.errors import UsageError
from fastclust.features.projection import unit_rows
from fastclust.features.units import dominant_column, standardize
from fastclust.gaic import Clustering
from fastclust.io.finding import PathLike, natural_key
from fastclust.io.outcome import Outcome, Row
from fastclust.io.roster import row_keys
from fastclust.io.tables.columns import Column, is_series
from fastclust.io.tables.vectors import Choices, Hints, read_table
from fastclust.pipelines.grouping import Grouping
from fastclust.pipelines.result import Result
from fastclust.pipelines.run import Run, RunOptions

NO_DIRECTION = "all zeros, so it has no direction to compare"


def cluster_vectors(
    path: PathLike,
    n_clusters: int | None = None,
    *,
    metric: str = "euclidean",
    scale: Literal["auto", "none", "standard"] = "auto",
    drop: Choices = (),
    header: bool | None = None,
    id_column: str | int | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    n_neighbors: int | Literal["auto"] = "auto",
    resolution: float | Literal["auto"] = "auto",
    bandwidth: int | None = None,
    order: Literal["rows", "name"] = "rows",
    **options: Unpack[RunOptions],
) -> Result:
    """Group the rows of a table or a NumPy file. For an array in memory, use `GAIC`.

    Parameters
    ----------
    path
        The file.
    n_clusters, metric, n_neighbors, resolution, bandwidth
        As in `GAIC`.
    scale
        Whether each column gets a standard deviation of 1. ``"auto"`` does that for a table with
        headings whose columns are plainly in different units.
    drop
        The headings, or numbers from 1, of columns to leave out.
    header, id_column, decimal, encoding
        Settle what a table leaves open: whether it has a header, the heading or number of its
        column of ids (or ``"none"``), its decimal mark, and its encoding.
    order
        What `bandwidth` counts places in: the order of the rows, or natural order of their ids.
    **options
        ``output``, ``names``, ``n_jobs``, ``seed`` and ``progress``; see
        `fastclust.pipelines.run.RunOptions`.
    """
    run = Run("vectors", [path], options)
    if options.get("sort_into") is not None:
        raise UsageError("the rows of a table are not files, so they cannot be sorted into folders")
    grouping = Grouping(n_clusters, n_neighbors, resolution, bandwidth)
    choice(order, "order", ("rows", "name"))
    if (
        choice(scale, "scale", ("auto", "none", "standard")) == "standard"
        and metric == "precomputed"
    ):
        raise UsageError("precomputed distances cannot be standardized")
    settings = Hints(header, id_column, decimal, drop, encoding)
    (ids, vectors, reading), columns = read_table(Path(path), settings, run.threads)
    keys = row_keys(ids, vectors)  # Before scaling, by which one new row would change them all.
    notes = [reading, *_rescale(vectors, columns, scale, metric)]

    rows = [Row(name, reason=NO_DIRECTION) for name in ids]
    usable = np.flatnonzero(vectors.any(axis=1)) if metric == "cosine" else np.arange(len(rows))
    points = unit_rows(vectors) if metric == "cosine" else vectors
    with run:
        if len(usable):
            part = slice(None) if len(usable) == len(rows) else usable  # A slice copies nothing.
            members = [rows[at] for at in usable.tolist()]
            sequence = _by_name(members) if order == "name" else None
            found = grouping.cluster(run, vectors[part], metric=metric, order=sequence)
            _fill(members, points[part], found.labels, found.confidence)
            notes += _other_levels(found)

        def similarities(indices: NDArray[np.intp]) -> Any:
            places = usable.searchsorted(indices)
            return found.graph[places][:, places]

        run.settle(rows, similarities, keys=keys)
        return run.finish(Outcome("vectors", rows, notes, vectors=points))


def _rescale(
    vectors: NDArray[np.floating], columns: list[Column], scale: str, metric: str
) -> list[str]:
    """Standardize `vectors` in place if that is called for, and say so."""
    headings = [column.heading for column in columns]
    note = "Standardized the columns."
    if scale == "auto" and metric != "precomputed" and len(columns) > 1 and any(headings):
        if (widest := dominant_column(vectors, series=is_series(headings))) is None:
            return []
        note = (
            f"Standardized the columns, since their units differ and {columns[widest]} would "
            "outweigh the others; --scale none keeps them as they are."
        )
    elif scale != "standard":
        return []
    standardize(vectors, center=metric != "cosine")  # Cosine measures angles about the origin.
    return [note]


def _other_levels(found: Clustering) -> list[str]:
    counts = sorted({int(level.max()) + 1 for level in found.levels} - {found.labels.max() + 1})
    listed = ", ".join(map(str, counts))
    return [f"Other good numbers of groups, to try with -k: {listed}."] if counts else []


def _by_name(rows: list[Row]) -> list[int]:
    return sorted(range(len(rows)), key=lambda at: natural_key(rows[at].name))


def _fill(
    rows: list[Row], points: NDArray[Any], labels: NDArray[np.intp], confidence: NDArray[np.float64]
) -> None:
    """Give the rows their groups, and rank them: near the center and sure first."""
    distances = np.zeros(len(labels))
    for members in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))):
        if len(members) > 1:
            offsets = points[members]
            offsets -= offsets.mean(axis=0)
            offsets /= max(offsets.max(), -offsets.min()) or 1  # So that squares cannot overflow.
            lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
            distances[members] = lengths / (lengths.mean() or 1)
    found = labels.tolist(), confidence.tolist(), (confidence / (1 + distances)).tolist()
    for row, cluster, sureness, typicality in zip(rows, *found, strict=True):
        row.cluster, row.status, row.reason = cluster, "ok", ""
        row.confidence, row.typicality = sureness, typicality
