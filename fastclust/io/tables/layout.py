"""Find a table's title, header, ids and values from its first rows."""

import itertools
import re
import statistics
from typing import NamedTuple

from fastclust.errors import UsageError
from fastclust.io.tables.cells import Cells, TableError, body
from fastclust.io.tables.numbers import any_number, is_integer, is_value

NO_IDS = "none"

# So many rows of whole numbers that count up, or that never repeat, look like ids.
COUNTING_ROWS = 4
DISTINCT_ROWS = 8
MOSTLY = 0.75

_ID_HEADING = re.compile(r"(?i:ids?|name|path|file|file_?name|.*[ _.-]id|id[ _.-].*)|.*[a-z]I[dD]")
# These name ids only above the first column. Elsewhere, an "index" may well be a measurement.
_FIRST_ID_HEADING = re.compile(r"(?i)index|idx|key|row|sample|item|label|n[or]\.?|#")
_ROW_INDEX_HEADING = re.compile(r"|Unnamed: 0")  # As pandas and R write it, and pandas again.
_QUANTITY = re.compile(r"[-+(]*[$€£¥]\s*[-\d.].*|[-+\d.,\s]+[%$€£¥]")


class Layout(NamedTuple):
    """Where things are in a table. Columns count from 0.

    Attributes
    ----------
    titles
        The rows above the table.
    header
        The row of headings, if there is one.
    data
        The first rows of data.
    id_column
        The column of ids, if there is one.
    values
        The columns of numbers.
    left_out
        Columns that hold neither. All columns not named here must be blank.
    """

    titles: list[Cells]
    header: Cells | None
    data: list[Cells]
    id_column: int | None
    values: list[int]
    left_out: list[int]


def name_column(header: Cells | None, column: int) -> str:
    """Name a column for a message: by its number from 1, and its heading."""
    heading = header.at(column).strip() if header else ""
    return f"column {column + 1} ({heading!r})" if heading else f"column {column + 1}"


def find_layout(rows: list[Cells], header: bool | None, id_column: str | None) -> Layout:
    """Work out the layout, as far as `header` and `id_column` leave it open."""
    width = max(
        statistics.mode(len(row.cells) for row in part) for part in (rows[::-1], body(rows))
    )
    used = [c for c in range(width) if any(row.at(c).strip() for row in body(rows))]
    numeric = [c for c in used if _share_of_values(body(rows), c) >= 0.5]
    if not numeric:
        numeric = used[1:] or used  # The first bad cell will be named.

    start, has_header = _find_top(rows, used, numeric, header)
    headings, data = (rows[start], rows[start + 1 :]) if has_header else (None, rows[start:])
    if not data:
        raise TableError("the table has headings but no rows")
    if headings and len(headings.cells) == width - 1 and _lacks_first_heading(headings, data):
        headings = Cells(headings.number, ["", *headings.cells])
    if headings:
        width = max(width, len(headings.cells))
    shown = [headings, *data] if headings else data
    used = [c for c in range(width) if any(row.at(c).strip() for row in shown)]

    ids, left_out = _find_ids(headings, data, used, id_column)
    values = [c for c in used if c != ids and c not in left_out]
    if not values:
        raise TableError(f"found no column of numbers; row {data[0].number} is {data[0].cells}")
    return Layout(rows[:start], headings, data, ids, values, left_out)


def _share_of_values(rows: list[Cells], column: int) -> float:
    cells = [cell for row in rows if (cell := row.at(column).strip())]
    return sum(map(is_value, cells)) / len(cells) if cells else 1.0


def _find_top(
    rows: list[Cells], used: list[int], numeric: list[int], header: bool | None
) -> tuple[int, bool]:
    """Return the index of the table's first row, and whether that holds headings."""

    def values_in(row: Cells) -> int:
        return sum(is_value(row.at(column)) for column in numeric)

    def misfit(index: int) -> int:
        """Count the cells by which a row differs from a full row of headings."""
        filled = {column for column, cell in enumerate(rows[index].cells) if cell.strip()}
        return len(filled.symmetric_difference(used))

    def may_be_header(index: int) -> bool:
        row = rows[index]
        if row.cells[0].startswith("# ") or (row.cells[0] == "#" and len(row.cells) > used[-1] + 1):
            return misfit(index) == 0  # A comment.
        return 2 * misfit(index) < len(used) or (misfit(index) == 1 and not row.at(used[0]))

    first = next((i for i, row in enumerate(rows) if 2 * values_in(row) > len(numeric)), len(rows))
    candidates = [index for index in range(first) if may_be_header(index)]
    gaps = [
        i for i in range(1, min(first + 1, len(rows))) if rows[i].number > rows[i - 1].number + 1
    ]
    if candidates and not (first in gaps and _numbers_are_headings(rows[first:], used, numeric)):
        # Of rows that fit equally well, take the first of those next to the data: the others
        # are then read as data and named as bad, rather than dropped.
        block = max(set(gaps).intersection(candidates), default=0)
        top = min(candidates, key=lambda i: (misfit(i), i < block))
        if header is None:
            header = not values_in(rows[top]) or _names_ids(rows[top].at(used[0]))
        return top, header

    top = next((i for i in range(first) if values_in(rows[i])), min(first, len(rows) - 1))
    if header is None:
        header = _numbers_are_headings(rows[top:], used, numeric)
    if header is None:
        number, cells = rows[top]
        raise TableError(
            f"row {number} ({', '.join(cells[:4])}{', …' * (len(cells) > 4)}) "
            "may hold headings or values: say which with --header or --no-header"
        )
    return top, header


def _names_ids(heading: str) -> bool:
    heading = heading.strip()
    return bool(_ID_HEADING.fullmatch(heading) or _FIRST_ID_HEADING.fullmatch(heading))


def _numbers_are_headings(rows: list[Cells], used: list[int], numeric: list[int]) -> bool | None:
    """Tell whether a first row of numbers is a header, such as pandas's 0, 1, 2. None is maybe."""
    top, *rest = rows
    found = {c: number for c in numeric if (number := any_number(top.at(c))) is not None}
    if not rest or not found:
        return False
    columns, numbers = list(found), list(found.values())
    whole = all(is_integer(top.at(column)) for column in columns)
    steps = [after - before for before, after in itertools.pairwise(numbers)]
    ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    corner = top.at(used[0]).strip()
    if _names_ids(corner) and not _names_ids(rest[0].at(used[0])):
        return whole or ordered or None
    if not ordered:
        return False

    counting = whole and numbers == list(range(len(numbers)))
    fractions = _share_of_fractions(rest, columns)
    if whole and not corner and _are_ids([row.at(used[0]) for row in rest]):
        return counting or fractions == 1 or len(numbers) > 1 or None
    if counting and fractions == 1:
        return len(numbers) > 1 or None
    if whole and fractions > MOSTLY and len(numbers) > 1:
        return None
    if len(numbers) > 2 and counting:
        return None
    if len(numbers) > 2 or (whole and len(rest) >= DISTINCT_ROWS):
        return None if all(_is_outlier(top, rest, column) for column in columns) else False
    return False


def _share_of_fractions(rows: list[Cells], columns: list[int]) -> float:
    cells = [row.at(column) for row in rows for column in columns]
    return 1 - sum(map(is_integer, cells)) / len(cells) if cells else 0.0


def _is_outlier(top: Cells, rest: list[Cells], column: int) -> bool:
    """Tell whether the top number lies farther from the others than they spread."""
    number, *others = (any_number(row.at(column)) or 0.0 for row in (top, *rest))
    low, high = min(others), max(others)
    return len(others) >= COUNTING_ROWS and not 2 * low - high <= number <= 2 * high - low


def _are_ids(cells: list[str]) -> bool:
    """Tell whether cells could be ids: words or whole numbers, and all different."""
    plausible = all(is_integer(cell) or not is_value(cell) for cell in cells)
    return plausible and len(set(cells)) == len(cells)


def _lacks_first_heading(headings: Cells, data: list[Cells]) -> bool:
    """Tell whether a header that is one cell short is R's, with nothing above the row names."""
    return _are_ids([row.at(0) for row in data]) and not _names_ids(headings.at(0))


def _find_ids(
    headings: Cells | None, data: list[Cells], used: list[int], choice: str | None
) -> tuple[int | None, list[int]]:
    """Return the column of ids, and the other columns that do not hold values."""
    first = used[0]
    titled = {c: headings.at(c).strip() for c in used} if headings else {}
    if choice == NO_IDS and choice not in titled.values():
        return None, []
    index = [first] if titled and _ROW_INDEX_HEADING.fullmatch(titled[first]) else []
    named = [
        column
        for column, heading in titled.items()
        if (_names_ids(heading) if column == first else _ID_HEADING.fullmatch(heading))
    ]
    texts = [c for c in used if c not in named and _holds_names(data, c, c == first)]
    if choice is not None:
        chosen = _chosen_column(choice, titled, used)
        return chosen, sorted({*index, *named, *texts} - {chosen})

    candidates = sorted({*named, *texts}) or index
    if len(candidates) > 1:
        one, other = (name_column(headings, column) for column in candidates[:2])
        raise TableError(
            f"both {one} and {other} hold names, such as {data[0].at(candidates[1])!r} in row "
            f"{data[0].number}: choose the ids with --id-column, and the other is left out"
        )
    if candidates:
        return candidates[0], [column for column in index if column not in candidates]
    if len(used) > 1 and _may_be_numeric_ids(titled, data, used):
        raise TableError(
            f"{name_column(headings, first)} may hold ids or values: "
            f"say which with --id-column {first + 1} or --id-column {NO_IDS}"
        )
    return None, []


def _holds_names(data: list[Cells], column: int, is_first: bool) -> bool:
    cells = [row.at(column).strip() for row in data]
    if any(_QUANTITY.fullmatch(cell) for cell in cells):
        return False
    if is_first:
        padded = all(map(str.isdigit, cells)) and any(c[0] == "0" and len(c) > 1 for c in cells)
        return padded or _share_of_values(data, column) < 0.5
    return _share_of_values(data, column) == 0 and not all(cell[:1].isdigit() for cell in cells)


def _chosen_column(choice: str, titled: dict[int, str], used: list[int]) -> int:
    for column, heading in titled.items():
        if heading == choice and not (choice.isdecimal() and int(choice) - 1 in used):
            return column
    if choice.isdecimal() and int(choice) - 1 in used:
        return int(choice) - 1
    raise UsageError(
        f"there is no column {choice!r} for the ids: give a heading, "
        f"a number from {used[0] + 1} to {used[-1] + 1}, or {NO_IDS}"
    )


def _may_be_numeric_ids(titled: dict[int, str], data: list[Cells], used: list[int]) -> bool:
    if len({heading.rstrip("0123456789") for heading in titled.values()}) == 1:
        return False  # Headings such as V1, V2, V3.
    cells = [row.at(used[0]).strip() for row in data]
    if not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    counting = all(int(b) - int(a) == 1 for a, b in itertools.pairwise(cells))
    if _share_of_fractions(data, used[1:]) > MOSTLY:
        return len(cells) >= DISTINCT_ROWS or (counting and len(cells) > 1)
    if counting:
        return len(cells) >= COUNTING_ROWS
    others_repeat = all(len({row.at(c) for row in data}) < MOSTLY * len(data) for c in used[1:])
    return not titled and len(cells) >= DISTINCT_ROWS and others_repeat
