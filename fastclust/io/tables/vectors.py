"""Read vectors and their ids from a table or a NumPy file."""

import itertools
import math
import os
import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import UsageError
from fastclust.io.tables.arrays import holds_arrays, read_arrays
from fastclust.io.tables.cells import (
    DELIMITERS,
    Cells,
    Line,
    Sheet,
    TableError,
    body,
    open_sheet,
    reading,
)
from fastclust.io.tables.layout import Layout, find_layout, name_column
from fastclust.io.tables.numbers import (
    MARKS,
    Notation,
    any_number,
    find_notation,
    is_value,
    swap_marks,
)

BLOCK_CELLS = 1 << 16  # Cells parsed at a time.
GROWTH = 1.125  # The factor by which the array of values grows when it is full.

_TOTALS = re.compile(r"(?i)(?:(?:grand )?totals?|sum|summe|gesamt|mean|average):?")
_Block = tuple[list[str], NDArray[np.float64]]


class VectorTable(NamedTuple):
    """Vectors, an id for each, and a sentence that says how their file was read."""

    ids: list[str]
    vectors: NDArray[np.floating]
    reading: str


def read_vectors(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    id_column: str | int | None = None,
    decimal: str | None = None,
) -> VectorTable:
    """Read one vector a row from a delimited table, a ``.npy`` or a ``.npz`` file.

    Rows without ids are numbered from 0. Each option is worked out from the table unless given.

    Parameters
    ----------
    header
        Whether the table's first row holds headings.
    id_column
        The heading of the ids, their column's number from 1, or ``"none"``.
    decimal
        The decimal mark, ``"."`` or ``","``.

    Raises
    ------
    FastclustError
        If a cell is empty or not a finite number, or the table can be read in two ways.
    """
    if decimal is not None and decimal not in MARKS:
        raise UsageError(f"the decimal mark must be '.' or ','; got {decimal!r}")
    path = Path(path)
    with reading(path):
        if holds_arrays(path):
            ids, vectors = read_arrays(path)
            how = "from a NumPy array"
        else:
            table = _Table(path, header, None if id_column is None else str(id_column), decimal)
            ids, vectors = table.read()
            how = table.describe()
    rows, columns = vectors.shape
    sentence = f"Read {_count(rows, 'row')} of {_count(columns, 'number')} {how}."
    if not ids:
        ids = list(map(str, range(rows)))
        sentence += " The ids are row numbers, from 0."
    elif repeats := rows - len(set(ids)):
        sentence += f" An earlier id is used again in {_count(repeats, 'row')}."
    return VectorTable(ids, vectors, sentence)


class _Table:
    """A delimited table whose layout and notation are known."""

    def __init__(
        self, path: Path, header: bool | None, id_column: str | None, decimal: str | None
    ) -> None:
        self.sheet = open_sheet(path.read_bytes(), _share_of_numbers, "".join(DELIMITERS))
        if self.sheet.delimiter == "," and _may_be_one_column(rows := self.sheet.sample()):
            if decimal == ",":
                self.sheet = Sheet(self.sheet.text, ";")
            elif decimal is None and any(map(_hints_at_one_column, rows)):
                raise TableError(
                    f"{','.join(rows[-1].cells)!r} may be one number or two: "
                    "name the decimal mark with --decimal , or --decimal ."
                )
        rows = self.sheet.sample()
        if not rows:
            raise TableError("the table is empty")
        self.layout: Layout = find_layout(rows, header, id_column)
        cells = [row.at(column) for row in self.layout.data for column in self.layout.values]
        self.notation = Notation(decimal) if decimal else find_notation(cells, self.sheet.delimiter)
        self._known = {*self.layout.values, *self.layout.left_out, self.layout.id_column}
        self._totals: list[str] = []

    def read(self) -> _Block:
        first = self.layout.data[0].number
        lines = itertools.dropwhile(lambda line: line[0] < first, self.sheet.lines())
        size = max(BLOCK_CELLS // len(self.layout.values), 1)
        ids: list[str] = []
        values = np.empty((0, len(self.layout.values)))
        stop = 0
        while block := list(itertools.islice(lines, size)):
            block_ids, rows = self._read_quickly(block) or self._read_by_cell(block)
            ids += block_ids
            start, stop = stop, stop + len(rows)
            if stop > len(values):  # Growing in place spares the copy that joining blocks needs.
                values.resize((int(stop * GROWTH), rows.shape[1]), refcheck=False)
            values[start:stop] = rows
        values.resize((stop, values.shape[1]), refcheck=False)
        if ids and _ends_in_totals(ids, values):
            self._totals = [f"the last row ({ids.pop()!r}), which sums up the others"]
            values = values[:-1]
        return ids, values

    def describe(self) -> str:
        layout = self.layout
        parts = [
            f"{DELIMITERS[self.sheet.delimiter]} between cells" * (len(layout.data[0].cells) > 1),
            MARKS[self.notation.decimal],
            f"headings in row {layout.header.number}" if layout.header else "no headings",
        ]
        if layout.id_column is not None:
            parts.append(f"ids in {name_column(layout.header, layout.id_column)}")
        left_out = [f"row {row.number} ({_quote_title(row)})" for row in layout.titles]
        left_out += [name_column(layout.header, column) for column in layout.left_out]
        left_out += self._totals
        how = f"with {', '.join(filter(None, parts))}"
        return f"{how}; left out {', '.join(left_out)}" if left_out else how

    def _read_quickly(self, block: list[Line]) -> _Block | None:
        """Read a block with NumPy's parser, or return None if anything in it is unusual."""
        layout, delimiter = self.layout, self.sheet.delimiter
        texts = [text for _, text in block]
        swapped = self.notation.decimal == ","
        if swapped:  # NumPy knows only decimal points. The ids are swapped back below.
            texts = list(map(swap_marks, texts))
            delimiter = swap_marks(delimiter)

        # One field for each run of value columns, and one of text for every other column.
        width = max(len(layout.data[0].cells), layout.values[-1] + 1, (layout.id_column or 0) + 1)
        width += texts[0].rstrip("\r\n").endswith(delimiter) and delimiter != " "
        fields: list[tuple[str, type, tuple[int, ...]]] = []
        for is_number, run in itertools.groupby(range(width), set(layout.values).__contains__):
            names = list(map(str, run))
            if is_number:
                fields.append((names[0], float, (len(names),)))
            else:
                fields += [(name, object, ()) for name in names]
        try:
            with warnings.catch_warnings(action="ignore"):  # About blocks of blank lines.
                separator = None if delimiter == " " else delimiter
                table = np.loadtxt(
                    texts, fields, delimiter=separator, comments=None, quotechar='"', ndmin=1
                )
        except ValueError:
            return None

        values = np.hstack([table[name] for name, kind, _ in fields if kind is float])
        blank = (name for name, _, _ in fields if int(name) not in self._known)
        ids = [] if layout.id_column is None else table[str(layout.id_column)].tolist()
        if (
            not np.isfinite(values).all()
            or any(any(table[name]) for name in blank)
            or not all(name.strip() and not name.startswith(' "') for name in ids)
        ):
            return None
        return list(map(swap_marks, ids)) if swapped else ids, values

    def _read_by_cell(self, block: list[Line]) -> _Block:
        layout = self.layout
        ids, values = [], []
        for row in self.sheet.rows(block):
            for column, cell in enumerate(row.cells):
                if column not in self._known and cell.strip():
                    raise self._error(row, column, f"holds {cell!r}, outside the table's columns")
            if layout.id_column is not None:
                ids.append(row.at(layout.id_column))
                if not ids[-1].strip():
                    raise self._error(row, layout.id_column, "is empty")
            values.append([self._number(row, column) for column in layout.values])
        return ids, np.array(values, np.float64).reshape(-1, len(layout.values))

    def _number(self, row: Cells, column: int) -> float:
        cell = row.at(column).strip()
        number = self.notation.parse(cell)
        if number is not None and math.isfinite(number):
            return number
        if not cell:
            raise self._error(row, column, "is empty")
        problem = f"holds {cell!r}, which is not a finite number"
        if number is None and any_number(cell) is not None:
            marks = MARKS[self.notation.decimal]
            problem = f"holds {cell!r} among {marks}: correct it, or name the mark with --decimal"
        elif column == 0 and not is_value(cell):
            problem += "; if this column holds ids, pass --id-column 1"
        raise self._error(row, column, problem)

    def _error(self, row: Cells, column: int, problem: str) -> TableError:
        if not self.layout.header and row.number == self.layout.data[0].number:
            problem += "; if this row holds headings, pass --header"
        return TableError(f"row {row.number}, {name_column(self.layout.header, column)} {problem}")


def _share_of_numbers(rows: list[Cells]) -> float:
    """Rate a delimiter: it should cut rows apart, and into numbers."""
    rows = body(rows)
    if 2 * sum(len(row.cells) > 1 for row in rows) < len(rows):
        return -0.5
    cells = [cell for row in rows for cell in row.cells if cell.strip()]
    return sum(map(is_value, cells)) / len(cells)


def _may_be_one_column(rows: list[Cells]) -> bool:
    """Tell whether rows cut at commas may be single numbers with decimal commas."""
    joined = [",".join(row.cells) for row in body(rows)]
    return all(Notation(",", grouped=False).parse(text) is not None for text in joined)


def _hints_at_one_column(row: Cells) -> bool:
    """Tell a lone heading, or a row such as ``-0,5`` or ``3,05``, which is odd as two numbers."""
    return len(row.cells) == 1 or row.at(0) == "-0" or bool(re.match(r"0\d", row.at(1)))


def _ends_in_totals(ids: list[str], values: NDArray[np.float64]) -> bool:
    """Tell whether the last row is named like a spreadsheet's sums or means, and holds them."""
    if len(ids) < 3 or not _TOTALS.fullmatch(ids[-1].strip()):
        return False
    summaries = (values[:-1].sum(axis=0), values[:-1].mean(axis=0))
    return any(np.allclose(values[-1], summary, rtol=0.01, atol=0.005) for summary in summaries)


def _quote_title(row: Cells) -> str:
    title = " ".join(filter(None, row.cells))
    return repr(title if len(title) <= 40 else f"{title[:39]}…")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
