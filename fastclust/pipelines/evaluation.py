"""Score the result in an output folder."""

from pathlib import Path

from fastclust.errors import FastclustError, UsageError
from fastclust.io.finding import PathLike
from fastclust.io.outcome import Row
from fastclust.io.results import read_clusters
from fastclust.io.tables import read_truth
from fastclust.scoring import Scores, score

DISTRACTORS = "distractors"


def score_folder(folder: PathLike, truth: PathLike | None = None) -> tuple[Scores, int, int]:
    """Return the scores, the number of rows scored, and the number of skipped rows left out.

    Without a `truth` table, a file's label is its folder, and the files of a folder called
    ``distractors`` have none. A skipped file that the table names counts as joining nothing.
    """
    rows = read_clusters(folder)
    are_files = all(Path(row.name).is_absolute() for row in rows)
    if truth is not None:
        table = read_truth(truth, paths=are_files)
        labels = [_look_up(table, row) for row in rows]
    elif are_files:
        labels = [None if row.status == "skipped" else _folder_label(row) for row in rows]
    else:
        raise UsageError("the rows of a table have no folder to take a label from: give --truth")

    scored = [(label, row) for label, row in zip(labels, rows, strict=True) if label is not None]
    unknown = [row for label, row in zip(labels, rows, strict=True) if label is None]
    if missing := [row.name for row in unknown if row.status != "skipped"]:
        raise FastclustError(
            f"{truth} lacks {len(missing)} of the {len(rows)} rows, such as {missing[0]}; "
            "list each one, with an empty label if it is a distractor"
        )
    if not any(label for label, _ in scored):
        raise FastclustError("no row has a label, so there is nothing to score")
    scores = score([label for label, _ in scored], [row.cluster for _, row in scored])
    return scores, len(scored), len(unknown)


def _look_up(table: dict[tuple[str, int | None], str], row: Row) -> str | None:
    return table.get((row.name, row.page), table.get((row.name, None)))


def _folder_label(row: Row) -> str:
    folder = Path(row.name).parent
    return "" if folder.name == DISTRACTORS else str(folder)
