"""Find where a table starts, below any titles, and whether its first row holds headings."""

import itertools
import statistics
from typing import NamedTuple

from fastclust.io.tables.columns import COUNTING_ROWS, DISTINCT_ROWS, Column, kind_of, names_ids
from fastclust.io.tables.numbers import BOOLEANS, any_number, is_integer, is_value, share_of_values
from fastclust.io.tables.sheets import Cells, TableError, body

MOSTLY = 0.75


class TableLayout(NamedTuple):
    """The rows above a table, its headings if any, its first row of data, and its columns."""

    titles: list[Cells]
    header: Cells | None
    first: Cells
    columns: list[Column]


def find_layout(rows: list[Cells], header: bool | None) -> TableLayout:
    """Work out the layout from the first rows, as far as `header` leaves it open."""
    width = max(
        statistics.mode(len(row.cells) for row in part) for part in (rows[::-1], body(rows))
    )
    later = _by_column(body(rows))
    used = [c for c in range(width) if c < len(later) and any(later[c])]
    numeric = [c for c in used if share_of_values(later[c]) >= 0.5]
    if not numeric:
        numeric = used[1:] or used  # The first bad cell will be named.

    if header is None and all(c.strip().lower() in BOOLEANS for row in rows[:2] for c in row.cells):
        header = False
    start, has_header = _find_top(rows, used, numeric, header)
    headings, data = (rows[start], rows[start + 1 :]) if has_header else (None, rows[start:])
    if not data:
        raise TableError("the table has headings but no rows")
    if headings and len(headings.cells) == width - 1 and _lacks_first_heading(headings, data):
        headings = Cells(headings.number, ["", *headings.cells])
    columns: list[Column] = []
    for at, (top, *cells) in enumerate(_by_column([headings or data[0], *data])):
        heading = top if headings else None
        if heading or (any(cells) and (at < width or not any(map(is_value, cells)))):
            columns.append(Column(at, heading, kind_of(cells, is_first=not columns), cells))
    return TableLayout(rows[:start], headings, data[0], columns)


def _by_column(rows: list[Cells]) -> list[list[str]]:
    stripped = (map(str.strip, row.cells) for row in rows)
    return list(map(list, itertools.zip_longest(*stripped, fillvalue="")))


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
            header = not values_in(rows[top]) or names_ids(rows[top].at(used[0]))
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
    if names_ids(corner) and not names_ids(rest[0].at(used[0])):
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
    return _are_ids([row.at(0) for row in data]) and not names_ids(headings.at(0))
