"""Group text files, scans and PDFs by language or script."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

from fastclust._checks import choice
from fastclust.errors import UsageError
from fastclust.features import text
from fastclust.features.multipage import across_pages
from fastclust.features.text.captions import caption_groups
from fastclust.features.text.kinship import join_genres
from fastclust.io.finding import PathLike
from fastclust.io.outcome import Caption, Outcome, Row
from fastclust.pipelines.document_readers import SURVEY, scan_reader, text_reader
from fastclust.pipelines.earlier import Earlier
from fastclust.pipelines.grouping import Grouping, Order, Pile, group
from fastclust.pipelines.result import Result
from fastclust.pipelines.run import Paths, Run, RunOptions
from fastclust.pipelines.tasks import WHOLE, File
from fastclust.threads import libraries_on_one_thread

TEXTS_FOR_CAPTION = 30
SCANS_PROBED = 8

Inputs = list[tuple[File, int]]


def cluster_documents(
    paths: Paths,
    n_clusters: int | None = None,
    *,
    by: Literal["language", "script"] | None = None,
    per_page: bool = False,
    render: bool = False,
    descriptor: Literal["default", "published"] | None = None,
    like: PathLike | None = None,
    n_neighbors: int | Literal["auto"] = "auto",
    resolution: float | Literal["auto"] = "auto",
    bandwidth: int | None = None,
    order: Order = "name",
    **options: Unpack[RunOptions],
) -> Result:
    """Group text files, scans and PDFs by language or script, without OCR.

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
        Whether to compare PDFs as page images even if they all have a text layer.
    descriptor
        ``"published"`` uses the paper's co-occurrence of letter classes.
    like, n_neighbors, resolution, bandwidth, order, **options
        As in `cluster_images`.
    """
    run = Run("documents", paths, options)
    earlier = None if like is None else Earlier.read(like, run)
    if earlier:
        by, descriptor = earlier.choice("by", by), earlier.choice("descriptor", descriptor)
    choices: dict[str, Any] = {
        "by": by and choice(by, "by", ("language", "script")),
        "descriptor": choice(descriptor or "default", "descriptor", ("default", "published")),
    }
    grouping = Grouping(n_clusters, n_neighbors, resolution, bandwidth)
    grouping.check(order, like)
    with run:
        files = run.files()
        inputs, scanned = _survey(run, files, per_page)
        rendered, notes = _to_render(files, scanned, earlier, asked=render or by == "script")
        choices["rendered"] = bool(rendered)
        as_scan = {*rendered, *(file for file in files if file.kind == "picture")}
        piles = {"texts": _texts(run, [each for each in inputs if each[0] not in as_scan], choices)}
        if scans := [each for each in inputs if each[0] in as_scan]:
            if n_clusters and run.stage.usable(piles["texts"].rows):
                # A few scans nearly always show a mix, which spares the wait for all of them.
                _refuse_mix(piles["texts"], _scans(run, scans[:SCANS_PROBED], choices))
            piles["scans"] = _scans(run, scans, choices)
        if scans and all(run.stage.usable(pile.rows) for pile in piles.values()):
            if n_clusters:
                _refuse_mix(*piles.values())
            notes.append("Texts and scans cannot be compared, so each kind was grouped apart.")
        group(run, piles, grouping, order, choices, earlier)

        place = {file.path: at for at, file in enumerate(files)}
        rows = sorted(
            (row for pile in piles.values() for row in pile.rows), key=lambda row: place[row.name]
        )
        has_words = choices["descriptor"] == "default"
        captions = _captions(run, piles["texts"].rows) if has_words else {}
        return run.finish(Outcome("documents", rows, notes, captions))


def _survey(run: Run, files: Sequence[File], per_page: bool) -> tuple[Inputs, list[File]]:
    """Return the file and page of every row, and the PDFs that have no text layer."""
    paged = [file for file in files if file.kind == "pdf" or (per_page and file.kind == "picture")]
    surveys = dict(zip(paged, run.stage.describe(paged, SURVEY), strict=True))
    inputs: Inputs = []
    scanned = []
    for file in files:
        row = surveys.get(file)
        if row is None:
            inputs.append((file, WHOLE))
        elif row.record is None:
            inputs.append((File(file.path, problem=row.reason), WHOLE))
        else:
            survey = run.state.record(row.record)
            pages = range(1, int(survey["pages"]) + 1) if per_page else [WHOLE]
            inputs += [(file, page) for page in pages]
            if survey["scanned"]:
                scanned.append(file)
    return inputs, scanned


def _to_render(
    files: Sequence[File], scanned: list[File], earlier: Earlier | None, *, asked: bool
) -> tuple[list[File], list[str]]:
    """Return the PDFs to compare as page images, and any note that tells the user why."""
    kinds, pdfs = {file.kind for file in files}, [file for file in files if file.kind == "pdf"]
    if asked or not pdfs:
        return pdfs, []
    if earlier:  # Each PDF must be read as those that formed the groups were.
        as_pages = earlier.choices.get("rendered") or "texts" not in earlier.descriptors
        return pdfs if as_pages else scanned, []
    if scanned:
        others = f" and {len(scanned) - 1} more have" if len(scanned) > 1 else " has"
        return pdfs, [
            f"{scanned[0].path}{others} no text layer, so all PDFs were compared as page images."
        ]
    if "picture" in kinds and "text" not in kinds:
        return pdfs, [
            "PDFs were compared as page images, so that they can share groups with the scans."
        ]
    return [], []


def _texts(run: Run, inputs: Inputs, choices: dict[str, str | None]) -> Pile:
    chosen = text.SCRIPT if choices["by"] == "script" else text.LANGUAGE
    if choices["descriptor"] == "published":
        chosen = text.PUBLISHED
    rows = run.stage.describe_pages(inputs, text_reader(chosen))
    return Pile(rows, chosen, join=join_genres if chosen is text.LANGUAGE else None)


def _scans(run: Run, inputs: Inputs, choices: dict[str, str | None]) -> Pile:
    from fastclust.features import pages  # Loads OpenCV, which texts do not need.

    chosen = pages.LANGUAGE if choices["by"] == "language" else pages.SCRIPT
    chosen = across_pages(pages.PUBLISHED if choices["descriptor"] == "published" else chosen)
    with libraries_on_one_thread():
        rows = run.stage.describe_pages(inputs, scan_reader(chosen, pages.WORKING_SIZE))
    return Pile(rows, chosen)


def _refuse_mix(*piles: Pile) -> None:
    """Refuse a number of groups if both the texts and the scans have a usable row."""
    texts, scans = (next((row.name for row in pile.rows if not row.reason), "") for pile in piles)
    if texts and scans:
        raise UsageError(
            f"-k cannot be used on a mix of texts (such as {texts}) and scans (such as {scans}), "
            "which are grouped apart: run each kind alone, or leave -k out"
        )


def _captions(run: Run, rows: list[Row]) -> dict[int, Caption]:
    samples = {}
    for cluster, members in Outcome("documents", rows).groups().items():
        records = run.stage.usable(rows[index] for index in members)[:TEXTS_FOR_CAPTION]
        samples[cluster] = [run.state.record(record) for record in records]
    return {cluster: Caption(*found) for cluster, found in caption_groups(samples).items()}
