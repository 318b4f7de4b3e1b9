"""Tell which columns of a table hold ids, which hold measurements, and which neither."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import UsageError
from fastclust.io.tables.numbers import TRUTHS, any_number, are_plain, is_integer, is_missing
from fastclust.io.tables.sheets import TableError

Kind = Literal["number", "boolean", "text", "date", "list", "other"]

NO_IDS = "none"
# So many rows of whole numbers that count up, or that never repeat, look like ids.
COUNTING_ROWS = 4
DISTINCT_ROWS = 8
# Measurements repeat by chance. Where so many repeats are due, none comes once in a thousand times.
DUE_REPEATS = 7

_ID_HEADING = re.compile(r"(?i:ids?|name|path|file|file_?name|.*[ _.-]id|id[ _.-].*)|.*[a-z]I[dD]")
# These name ids only above the first column. Elsewhere, an "index" may well be a measurement.
_FIRST_ID_HEADING = re.compile(r"(?i)index|idx|key|row|sample|item|label|no\.|nr\.?|#")
_ID_HINT = re.compile(r"(?i).*(id|key|code|nr|num|number|nummer|[ _.-]no|#)\.?")
_ROW_INDEX_HEADING = re.compile(r"Unnamed: 0(\.\d)?|__index_level_0__")  # As pandas writes it.
_WHOLE = re.compile(r"\d+(\.0)?")
_DATE_HEADING = re.compile(r"(?i)(.*[ _.-])?(date|datum|datetime|timestamp)")
_DATE = re.compile(r"\d{1,4}[-/. ](\d\d?|[^\W\d]{3,9})[-/. ]\d{1,4}([T ,].*)?|\d\d?:\d\d.*")
# Numbers such as "(5)", "<0.1", "5%" and "12 kg". To leave them out would lose a measurement.
_MARKS = "-()<>~%$€£¥ "
_LIST = re.compile(r"\[[-+\d.eE,\s]+\d\s*\]")
_WITH_UNIT = re.compile(r"[-+]?[\d.,]*\d\s*([°µa-zA-Z/]{1,5})")


class Column(NamedTuple):
    """A column's place from 0, its heading if the table has any, its kind and its first cells."""

    at: int
    heading: str | None
    kind: Kind
    cells: list[str]

    def __str__(self) -> str:
        return f"column {self.at + 1}" + f" ({self.heading!r})" * bool(self.heading)


class Roles(NamedTuple):
    """The columns to read.

    Attributes
    ----------
    values
        Those that make up the vectors.
    names
        Those that may hold the ids, the likeliest first.
    sure
        Whether `names` is one column that holds the ids, whatever its cells are.
    """

    values: list[Column]
    names: list[Column]
    sure: bool


def names_ids(heading: str) -> bool:
    """Tell whether the heading of a first column speaks of ids."""
    heading = heading.strip()
    return bool(_ID_HEADING.fullmatch(heading) or _FIRST_ID_HEADING.fullmatch(heading))


def is_series(headings: Iterable[str | None]) -> bool:
    """Tell headings that differ only in a number, such as V1, V2, V3."""
    stems = {None if each is None else re.sub(r"\d+", "", each) for each in headings}
    return len(stems) == 1 and None not in stems


def kind_of(cells: list[str], *, is_first: bool = False) -> Kind:
    """Tell what a column of text holds. Stray cells among numbers are for the parser to name."""
    if are_plain(cells):
        return "number"
    words = [c for c in cells if any_number(c.strip(_MARKS)) is None and not _LIST.fullmatch(c)]
    numbers = len(cells) - len(words)
    words = [cell for cell in words if cell and not is_missing(cell)]
    if numbers >= len(words):
        return "number"
    found = {word.lower() for word in words}  # One letter alone may be the F of a sorted F and M.
    if len("".join(found)) > 1 and any(found <= set(pair) for pair in TRUTHS.items()):
        return "boolean"
    if all(map(_DATE.fullmatch, words)):
        return "date"
    units = {unit and unit[1] for unit in map(_WITH_UNIT.fullmatch, words)}
    return "number" if len(units) == 1 and None not in units and not is_first else "text"


def find_roles(
    columns: list[Column], id_column: str | None, drop: Sequence[str], id_heading: str
) -> Roles:
    """Give the columns their roles. Of several headings of ids, `id_heading` is preferred."""
    dropped = {_find(columns, choice, "to drop").at for choice in drop}
    kept = [column for column in columns if column.at not in dropped]
    if id_column == NO_IDS and all(column.heading != NO_IDS for column in columns):
        return Roles(_values(kept), [], sure=False)

    headed = [c for c in kept if c.kind in ("number", "text", "date") and _is_headed_id(c)]
    headed.sort(key=lambda column: (column.heading or "").lower() != id_heading)
    keys = [c for c in kept if _is_key(c, is_first=c is columns[0])]
    index = [c for c in kept if _is_row_index(c, is_first=c is columns[0])]
    not_values = {column.at for column in headed + keys + index}
    if id_column is not None:
        headed = [_find(columns, id_column, "for the ids")]
        not_values.add(headed[0].at)
    values = _values([column for column in kept if column.at not in not_values])
    if headed:
        return Roles(values, headed[:1], sure=True)
    texts, dates = ([c for c in kept if c.kind == kind] for kind in ("text", "date"))
    return Roles(values, list({c.at: c for c in keys + texts + dates + index}.values()), sure=False)


def choose_ids(roles: Roles, names: list[list[str]]) -> int | None:
    """Return which of the columns of `names` tells most rows apart. A category tells few."""
    if roles.sure:
        return 0
    shares = [len(set(cells)) / len(cells) * all(map(str.strip, cells)) for cells in names]
    best = max(range(len(names)), key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] > 0.5 else None


def refuse_doubtful_ids(
    columns: list[Column], vectors: NDArray[np.floating], ids: Column | None
) -> None:
    """Stop at a column of `vectors` that could as well hold ids, since it would decide groups."""
    if len(columns) < 2 or is_series(column.heading for column in columns):
        return
    rows = len(vectors)
    whole = [at for at, column in enumerate(columns) if all(map(_WHOLE.fullmatch, column.cells))]
    hinted = {at for at in whole if _ID_HINT.fullmatch(columns[at].heading or "")}
    suspects = {
        at: np.unique(vectors[:, at])
        for at in whole
        if at in hinted or len(set(columns[at].cells)) == len(columns[at].cells)
    }
    distinct = [at for at, numbers in suspects.items() if len(numbers) == rows > 1]
    stands_out = 2 * (len(distinct) - 1) < len(columns) - 1  # Else it is the table's nature.
    for at, numbers in suspects.items():
        doubtful = at in hinted and rows >= DISTINCT_ROWS and 2 * len(numbers) > rows
        if at in distinct:
            due = rows / 2 / np.median(np.diff(numbers))  # The birthday problem.
            doubtful |= stands_out and due > DUE_REPEATS
        if at in distinct and at == 0 and ids is None:
            counts = (np.diff(vectors[:, at]) == 1).all()
            doubtful |= counts and (rows >= COUNTING_ROWS or len(whole) == 1)
            doubtful |= stands_out and rows >= DISTINCT_ROWS
        if doubtful and not (numbers % 1).any():
            place = columns[at].at + 1
            raise TableError(
                f"{columns[at]} may hold ids or values: take it as the ids with --id-column "
                f"{place}, leave it out with --drop {place}, or keep it as values with "
                f"--id-column {NO_IDS if ids is None else ids.at + 1}"
            )


def _values(columns: list[Column]) -> list[Column]:
    """Return the column of lists, beside which numbers are mere notes, or else the numbers."""
    lists = [column for column in columns if column.kind == "list"]
    if len(lists) > 1:
        raise TableError(f"both {lists[0]} and {lists[1]} hold vectors: leave one out with --drop")
    values = lists or [
        column
        for column in columns
        if column.kind in ("number", "boolean")
        and not _DATE_HEADING.fullmatch(column.heading or "")
    ]
    if not values:
        seen = "".join(f"; {c} starts with {c.cells[0][:40]!r}" for c in columns[:3] if c.cells)
        raise TableError(f"found no column of numbers{seen}")
    return values


def _is_headed_id(column: Column) -> bool:
    return bool(_ID_HEADING.fullmatch(column.heading or ""))


def _is_key(column: Column, *, is_first: bool) -> bool:
    """Tell a first column of whole numbers with leading zeros, or that is headed as ids."""
    if not is_first or column.kind != "number" or not all(map(is_integer, column.cells)):
        return False
    if any(re.match(r"0\d", cell) for cell in column.cells):
        return True
    if (column.heading or "").lower() == "no":  # It may be nitric oxide.
        return all(int(a) + 1 == int(b) for a, b in itertools.pairwise(column.cells))
    return names_ids(column.heading or "")


def _is_row_index(column: Column, *, is_first: bool) -> bool:
    is_blank = is_first and column.heading == ""
    return is_blank or bool(_ROW_INDEX_HEADING.fullmatch(column.heading or ""))


def _find(columns: list[Column], choice: str, purpose: str) -> Column:
    """Return the column with that number from 1, or else that heading."""
    found = [column for column in columns if str(column.at + 1) == choice]
    found += [column for column in columns if column.heading == choice.strip()]
    found += [c for c in columns if (c.heading or "").casefold() == choice.strip().casefold()]
    if not found:
        raise UsageError(
            f"there is no column {choice!r} {purpose}: give a heading, "
            f"or a number from {columns[0].at + 1} to {columns[-1].at + 1}"
        )
    return found[0]
