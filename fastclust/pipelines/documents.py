"""Group texts, scans and PDFs by language or script."""

from typing import Any, Literal, Unpack

from fastclust._checks import choice
from fastclust.errors import UsageError
from fastclust.features.text.captions import TEXTS_READ, caption_groups
from fastclust.io.finding import PathLike
from fastclust.io.outcome import Caption, Outcome, Row
from fastclust.io.text import checked_encoding
from fastclust.pipelines.document_rows import Reading, read_rows
from fastclust.pipelines.earlier import Earlier
from fastclust.pipelines.grouping import Grouping, Order, Pile, group
from fastclust.pipelines.result import Result
from fastclust.pipelines.run import Paths, Run, RunOptions


def cluster_documents(
    paths: Paths,
    n_clusters: int | None = None,
    *,
    by: Literal["language", "script"] | None = None,
    per_page: bool = False,
    render: bool = False,
    field: str | None = None,
    encoding: str | None = None,
    descriptor: Literal["default", "published"] | None = None,
    like: PathLike | None = None,
    n_neighbors: int | Literal["auto"] = "auto",
    resolution: float | Literal["auto"] = "auto",
    bandwidth: int | None = None,
    order: Order = "name",
    **options: Unpack[RunOptions],
) -> Result:
    """Group texts, scans and PDFs by language or script, without OCR.

    Parameters
    ----------
    paths
        Files, and folders to search.
    n_clusters
        The number of groups. By default it is found.
    by
        By default texts are grouped by language and scans by script.
    per_page
        Whether each page of a PDF or TIFF is a row of its own.
    render
        Whether to compare all PDFs as page images, even those that have a sound text layer.
    field
        The key or column that holds the text in JSON Lines files and tables. Each of their
        records is then a row, whose ``page`` is its number.
    encoding
        The encoding of the text files. By default that of each is detected.
    descriptor
        ``"published"`` uses the paper's co-occurrence of letter classes.
    like, n_neighbors, resolution, bandwidth, order, **options
        As in `cluster_images`.
    """
    run = Run("documents", paths, options)
    earlier = None if like is None else Earlier.read(like, run)
    if earlier:  # Each file must be read as those that formed the groups were.
        by, descriptor = earlier.choice("by", by), earlier.choice("descriptor", descriptor)
        render = render or earlier.choices["rendered"] or not earlier.groups.get("texts")
    choices: dict[str, Any] = {
        "by": by and choice(by, "by", ("language", "script")),
        "descriptor": choice(descriptor or "default", "descriptor", ("default", "published")),
    }
    if field is not None and not (isinstance(field, str) and field):
        raise UsageError(f"field must be the name of a key or column; got {field!r}")
    is_published = descriptor == "published"
    reading = Reading(
        "published" if is_published else by,
        per_page,
        render,
        field,
        checked_encoding(encoding),
        as_one_kind=n_clusters is not None,
        has_earlier_scans=bool(earlier and earlier.groups.get("scans")),
    )
    grouping = Grouping(n_clusters, n_neighbors, resolution, bandwidth)
    grouping.check(order, like)
    with run:
        rows, rendered, notes = read_rows(run, reading)
        choices["rendered"] = rendered
        texts, scans = ([row for row in rows if row.read_as == way] for way in ("text", "image"))
        piles = {"texts": Pile(texts, reading.texts)}
        if scans:
            piles["scans"] = Pile(scans, reading.scans)
        if all(any(not row.reason for row in pile) for pile in (texts, scans)):
            notes.append("Texts and scans cannot be compared, so each kind was grouped apart.")
        with_words = [] if is_published else [row for row in texts if not row.reason]
        notes += group(run, rows, piles, grouping, order, choices, earlier)
        return run.finish(Outcome("documents", rows, notes, _captions(run, with_words)))


def _captions(run: Run, rows: list[Row]) -> dict[int, Caption]:
    """Caption each group from some of its texts."""
    samples = {}
    for cluster, members in Outcome("documents", rows).groups().items():
        records = run.stage.usable(rows[index] for index in members)[:TEXTS_READ]
        samples[cluster] = run.state.records(records)
    return {cluster: Caption(*found) for cluster, found in caption_groups(samples).items()}
