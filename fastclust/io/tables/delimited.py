"""Read the columns of a delimited table, with Arrow's parser."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from fastclust.io.tables.columns import Column, Roles
from fastclust.io.tables.layout import find_layout
from fastclust.io.tables.numbers import (
    BOOLEANS,
    MARKS,
    Notation,
    any_number,
    find_notation,
    is_value,
    share_of_values,
)
from fastclust.io.tables.sheets import DELIMITERS, Cells, TableError, body, open_sheet
from fastclust.threads import map_threads

# A block should fit the cache, yet hold rows enough to repay the cost of each column.
BLOCK_BYTES = 1 << 20
BLOCK_BYTES_A_COLUMN = 1 << 13

_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_OTHER_DELIMITER = re.compile(r"[\t;|,]")
_TOTALS = re.compile(r"(?i)(?:(?:grand )?totals?|sum|summe|gesamt|mean|average):?")

Block = tuple[list[list[str]], NDArray[np.floating]]
"""The cells of each column of names, and the vectors."""


class Delimited:
    """A table of text whose layout is known."""

    def __init__(
        self, file: BinaryIO, header: bool | None, decimal: str | None, encoding: str | None
    ) -> None:
        self.sheet = open_sheet(file, encoding, _share_of_numbers, "".join(DELIMITERS))
        if not (rows := self.sheet.sample()):
            raise TableError("the table is empty")
        if self.sheet.delimiter == "," and _is_one_column(rows, decimal):
            self.sheet = self.sheet._replace(delimiter=";")
            rows = self.sheet.sample()
        self.layout = find_layout(rows, header)
        self.columns = self.layout.columns
        self.left_out = [f"row {row.number} ({_quote(*row.cells)})" for row in self.layout.titles]
        self._decimal = decimal

    def read(self, roles: Roles, n_jobs: int | None) -> Block:
        """Read all rows of the columns that have a role."""
        self._roles = roles
        cells = [cell for column in roles.values for cell in column.cells]
        self._notation = (
            Notation(self._decimal) if self._decimal else find_notation(cells, self.sheet.delimiter)
        )
        self._conversion = self._arrow_conversion()
        spans = list(self._spans())
        blocks = map_threads(self._parse, spans, n_jobs)
        line, counted = 1, 0
        for at, (start, stop) in enumerate(spans):
            if blocks[at] is None:
                line += _count_lines(self.sheet.data, counted, start)
                counted = start
                part = self.sheet._replace(data=self.sheet.data[start:stop])
                blocks[at] = self._parse_by_cell(part.rows(line))
        self.sheet = self.sheet._replace(data=b"")  # Makes room for joining the blocks.
        texts, parts = zip(*filter(None, blocks), strict=True)
        names = [list(itertools.chain(*column)) for column in zip(*texts, strict=True)]
        vectors = np.concatenate(parts)
        if label := _totals_label(names, vectors):
            self.left_out.append(f"the last row ({label!r}), which sums up the others")
            return [column[:-1] for column in names], vectors[:-1]
        return names, vectors

    def describe(self) -> str:
        """Say how the table was read."""
        sheet, header = self.sheet, self.layout.header
        headings = f"headings in row {header.number}" if header else "no headings"
        if sheet.origin:
            return f"from {sheet.origin}, with {headings}"
        parts = [f"{DELIMITERS[sheet.delimiter]} between cells"] * (len(self.columns) > 1)
        source = f"from {sheet.encoding} text " * (sheet.encoding not in ("utf-8", "ascii"))
        return f"{source}with {', '.join([*parts, MARKS[self._notation.decimal], headings])}"

    def _spans(self) -> Iterator[tuple[int, int]]:
        """Cut the rows of data into blocks, at line ends outside quotation marks."""
        data = self.sheet.data
        above = itertools.islice(self.sheet.lines(), self.layout.first.number - 1)
        start = sum(len(line.encode()) for line in above)
        size = max(BLOCK_BYTES, BLOCK_BYTES_A_COLUMN * len(self.columns))
        while start < len(data):
            stop = _line_end(data, start + size)
            quoted = _ends_quoted(data, start, stop)
            while quoted and (quote := data.find(b'"', stop)) >= 0:
                checked, stop = stop, _line_end(data, quote)
                quoted = not _ends_quoted(data, checked, stop)
            yield start, stop
            start = stop

    def _arrow_conversion(self) -> Any:
        types = {f"f{column.at}": pa.string() for column in self.columns}
        for column in self._roles.values:
            types[f"f{column.at}"] = pa.bool_() if column.kind == "boolean" else pa.float64()
        spellings: tuple[list[str], list[str]] = [], []
        for word, truth in BOOLEANS.items():
            spellings[int(truth)].extend([word, word.title(), word.upper()])
        return csv.ConvertOptions(
            check_utf8=False,
            column_types=types,
            null_values=[""],
            false_values=spellings[0],
            true_values=spellings[1],
            decimal_point=self._notation.decimal,
        )

    def _parse(self, span: tuple[int, int]) -> Block | None:
        """Parse a block with Arrow, or return None if anything in it is unusual."""
        sheet, roles = self.sheet, self._roles
        text: Any = memoryview(sheet.data)[slice(*span)]
        if sheet.delimiter == " " and sheet.data.find(b'"', *span) < 0:
            text = _single_spaced(text)
        if _ends_quoted(sheet.data, *span):
            return None
        try:
            table = csv.read_csv(
                pa.BufferReader(pa.py_buffer(text)),
                csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, autogenerate_column_names=True
                ),
                csv.ParseOptions(delimiter=sheet.delimiter, newlines_in_values=True),
                self._conversion,
            )
            values = table.select([column.at for column in roles.values])
            if any(column.kind == "boolean" for column in roles.values):
                values = values.cast(pa.schema(dict.fromkeys(values.column_names, pa.float64())))
            vectors = np.asarray(values.combine_chunks().to_batches()[0].to_tensor(True))
            names = [table[column.at].to_pylist() for column in roles.names]
        except (pa.ArrowInvalid, IndexError):
            return None
        if sheet.padded:
            names = [[cell.lstrip(" ") for cell in column] for column in names]
        outside = set(range(table.num_columns)).difference(column.at for column in self.columns)
        is_usual = (
            np.isfinite(vectors).all()
            and all(table[at].null_count == len(table) for at in outside)
            and not (roles.sure and not all(map(str.strip, names[0])))
            and not (sheet.padded and any('"' in cell for column in names for cell in column))
        )
        return (names, vectors) if is_usual else None

    def _parse_by_cell(self, rows: Iterator[Cells]) -> Block:
        """Read what Arrow will not, such as grouped thousands, or name the cell at fault."""
        roles, known = self._roles, {column.at for column in self.columns}
        names: list[list[str]] = [[] for _ in roles.names]
        values = []
        for row in rows:
            for at, cell in enumerate(row.cells):
                if at not in known and cell.strip():
                    problem = f"holds {cell!r}, outside the table's columns"
                    raise self._error(row, f"column {at + 1}", problem)
            for cells, column in zip(names, roles.names, strict=True):
                cells.append(row.at(column.at))
                if roles.sure and not cells[-1].strip():
                    raise self._error(row, column, "is empty")
            values.append([self._number(row, column) for column in roles.values])
        return names, np.array(values, np.float64).reshape(-1, len(roles.values))

    def _number(self, row: Cells, column: Column) -> float:
        cell = row.at(column.at).strip()
        is_boolean = column.kind == "boolean"
        number = BOOLEANS.get(cell.lower()) if is_boolean else self._notation.parse(cell)
        if number is not None and math.isfinite(number):
            return number
        problem = f"holds {_quote(cell)}, which is not a finite number" if cell else "is empty"
        if is_boolean and cell:
            problem = f"holds {cell!r} among booleans"
        elif number is None and any_number(cell) is not None:
            marks = MARKS[self._notation.decimal]
            problem = f"holds {cell!r} among {marks}; --decimal names the mark"
        elif cell.startswith("["):
            problem += "; lists of numbers are read from Parquet"
        elif column.at == 0 and cell and not is_value(cell):
            problem += "; if this column holds ids, pass --id-column 1"
        raise self._error(row, column, f"{problem}; --drop {column.at + 1} leaves the column out")

    def _error(self, row: Cells, column: Column | str, problem: str) -> TableError:
        if not self.layout.header and row.number == self.layout.first.number:
            problem += "; if this row holds headings, pass --header"
        return TableError(f"row {row.number}, {column} {problem}")


def _line_end(data: bytes, start: int) -> int:
    found = _LINE_END.search(data, start)
    return found.end() if found else len(data)


def _ends_quoted(data: bytes, start: int, stop: int) -> bool:
    first = data.find(b'"', start, stop)  # Far quicker than counting, and most tables have none.
    return first >= 0 and data.count(b'"', first, stop) % 2 == 1


def _count_lines(data: bytes, start: int, stop: int) -> int:
    feeds, returns, both = (data.count(end, start, stop) for end in (b"\n", b"\r", b"\r\n"))
    return feeds + returns - both


def _single_spaced(text: memoryview) -> NDArray[np.uint8]:
    """Drop the spaces that only align columns: those that follow a space or start a line."""
    codes = np.frombuffer(text, np.uint8)
    aligning = codes == ord(" ")
    aligning[1:] &= codes[:-1] <= ord(" ")
    return codes[~aligning] if aligning.any() else codes


def _share_of_numbers(rows: list[Cells]) -> float:
    """Rate a delimiter: it should cut rows apart, into numbers, and leave no other behind."""
    rows = body(rows)
    if 2 * sum(len(row.cells) > 1 for row in rows) < len(rows):
        return -0.5
    share = sum(share_of_values(row.cells) for row in rows) / len(rows)
    uncut = (cell for cell in rows[-1].cells if _OTHER_DELIMITER.search(cell))
    return share if all(map(is_value, uncut)) else share / 2


def _is_one_column(rows: list[Cells], decimal: str | None) -> bool:
    """Tell whether rows cut at commas are single numbers with decimal commas."""
    if any(Notation(",", grouped=False).parse(",".join(row.cells)) is None for row in body(rows)):
        return False
    # A lone heading hints at it, or a row such as "-0,5" or "3,05", which is odd as two numbers.
    hints = (
        len(row.cells) == 1 or row.at(0) == "-0" or re.match(r"0\d", row.at(1)) for row in rows
    )
    if decimal is None and any(hints):
        raise TableError(
            f"{','.join(rows[-1].cells)!r} may be one number or two: "
            "name the decimal mark with --decimal , or --decimal ."
        )
    return decimal == ","


def _totals_label(names: list[list[str]], vectors: NDArray[np.floating]) -> str | None:
    """Return the last row's name, if that speaks of sums or means and the row holds them."""
    label = next((cells[-1] for cells in names if _TOTALS.fullmatch(cells[-1].strip())), None)
    if label is None or len(vectors) < 3:
        return None
    summaries = (vectors[:-1].sum(axis=0), vectors[:-1].mean(axis=0))
    holds = any(np.allclose(vectors[-1], each, rtol=0.01, atol=0.005) for each in summaries)
    return label if holds else None


def _quote(*cells: str) -> str:
    text = " ".join(filter(None, cells))
    return repr(text if len(text) <= 40 else f"{text[:39]}…")
