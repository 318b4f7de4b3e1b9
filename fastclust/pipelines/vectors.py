"""Group the rows of a table."""

from typing import Literal, Unpack

from fastclust._checks import choice
from fastclust.errors import UsageError
from fastclust.features.projection import unit_rows
from fastclust.io.finding import PathLike, natural_key
from fastclust.io.outcome import Outcome, Row
from fastclust.io.tables import read_vectors
from fastclust.pipelines.grouping import Grouping, typicality
from fastclust.pipelines.result import Result
from fastclust.pipelines.run import Run, RunOptions


def cluster_vectors(
    path: PathLike,
    n_clusters: int | None = None,
    *,
    metric: str = "euclidean",
    header: bool | None = None,
    id_column: str | None = None,
    decimal: Literal[".", ","] | None = None,
    n_neighbors: int | Literal["auto"] = "auto",
    resolution: float | Literal["auto"] = "auto",
    bandwidth: int | None = None,
    order: Literal["rows", "name"] = "rows",
    **options: Unpack[RunOptions],
) -> Result:
    """Group the rows of a ``.npy`` file or of a table. For an array in memory, use `GAIC`.

    Parameters
    ----------
    path
        The file.
    n_clusters, metric, n_neighbors, resolution, bandwidth
        As in `GAIC`.
    order
        What `bandwidth` counts places in: the order of the rows, or natural order of their ids.
    header, id_column, decimal
        Settle what a table leaves open: whether it has a header, the heading or number of its
        column of ids (or ``"none"``), and its decimal mark.
    **options
        ``output``, ``n_jobs``, ``seed`` and ``progress``; see `fastclust.pipelines.run.RunOptions`.
    """
    run = Run("vectors", [path], options)
    if options.get("sort_into") is not None:
        raise UsageError("the rows of a table are not files, so they cannot be sorted into folders")
    grouping = Grouping(n_clusters, n_neighbors, resolution, bandwidth)
    by_name = choice(order, "order", ("rows", "name")) == "name"
    ids, vectors, reading = read_vectors(path, header=header, id_column=id_column, decimal=decimal)
    with run:
        sequence = sorted(range(len(ids)), key=lambda at: natural_key(ids[at])) if by_name else None
        found = grouping.cluster(run, vectors, metric=metric, order=sequence)
        points = unit_rows(vectors) if metric == "cosine" else vectors
        typical = typicality(points, found.labels, found.confidence)
        columns = (found.labels.tolist(), found.confidence.tolist(), typical.tolist())
        rows = [
            Row(name, cluster, "ok", confidence=confidence, typicality=rank)
            for name, cluster, confidence, rank in zip(ids, *columns, strict=True)
        ]
        return run.finish(Outcome("vectors", rows, [reading], vectors=points))
