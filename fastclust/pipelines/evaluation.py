"""Score the result in an output folder."""

from pathlib import Path
from typing import NamedTuple

from fastclust.errors import FastclustError, UsageError
from fastclust.io.finding import PathLike
from fastclust.io.outcome import Row
from fastclust.io.results import read_clusters
from fastclust.io.tables import read_truth
from fastclust.scoring import Scores, score

DISTRACTORS = "distractors"


class Evaluation(NamedTuple):
    """The scores, how many rows they cover, and what they do not.

    Attributes
    ----------
    left_out
        The number of skipped rows that have no label.
    absent
        What the truth labels and the result has no row for.
    """

    scores: Scores
    rows: int
    left_out: int
    absent: list[str]

    def coverage(self) -> str:
        """Say what was scored and what was not."""
        skipped = f", without {self.left_out:,} skipped" if self.left_out else ""
        said = f"Scored {self.rows:,} rows{skipped}."
        if absent := self.absent:
            said += f" The result lacks {len(absent):,} of the truth's, such as {absent[0]!r}."
        return said


def evaluate(folder: PathLike, truth: PathLike | None = None) -> Evaluation:
    """Score the result in `folder`.

    Without a `truth` table, a file's label is its folder, and the files of a folder called
    ``distractors`` have none. A skipped file that the table names counts as joining nothing.
    """
    rows = read_clusters(folder)
    are_files = all(Path(row.name).is_absolute() for row in rows)
    absent = []
    if truth is not None:
        table = read_truth(truth, paths=are_files)
        labels = [_look_up(table, row) for row in rows]
        present = {(row.name, page) for row in rows for page in (row.page, None)}
        absent = [name for name, page in table if (name, page) not in present]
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
    return Evaluation(scores, len(scored), len(unknown), absent)


def _look_up(table: dict[tuple[str, int | None], str], row: Row) -> str | None:
    return table.get((row.name, row.page), table.get((row.name, None)))


def _folder_label(row: Row) -> str:
    folder = Path(row.name).parent
    return "" if folder.name == DISTRACTORS else str(folder)
