"""Open a table, whatever holds it, as delimited UTF-8 text, and cut that into rows."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from fastclust._checks import require_memory
from fastclust.errors import FastclustError, UsageError
from fastclust.io.text import checked_encoding, decode_text

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
"""In order of preference: the earlier, the less likely to be part of a cell."""

GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SAMPLE_CHARACTERS = 100_000  # A table's layout is judged from this much of its beginning,
SAMPLE_ROWS = range(16, 200)  # but from no fewer and no more rows than these.
MAX_CELL_CHARACTERS = 2**31 - 1
_DECLARATION = re.compile(rb'"?sep=([\t;|, ])"?[\t;,]*(?=[\r\n])')  # Excel names the delimiter so.


class TableError(ValueError):
    """What is wrong with a table. `reading` puts the file's name in front."""


class Cells(NamedTuple):
    """One row's cells up to the last that is not blank, with the number of its line, from 1."""

    number: int
    cells: list[str]

    def at(self, column: int) -> str:
        """Return a cell as typed, or an empty one past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


class Sheet(NamedTuple):
    """A table as UTF-8 text.

    Attributes
    ----------
    padded
        Whether a space follows each delimiter, and so is no part of the next cell.
    encoding, origin
        The encoding of a text file; or else which part of what kind of file this is.
    """

    data: bytes
    delimiter: str
    padded: bool = False
    encoding: str = "utf-8"
    origin: str = ""

    def lines(self) -> Iterator[str]:
        """Return the lines, with their endings."""
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")

    def rows(self, first: int = 1) -> Iterator[Cells]:
        """Yield the rows that are not blank, numbering the lines from `first`."""
        number = first

        def lines() -> Iterator[str]:
            yield from self.lines()
            if number < first + reader.line_num:  # The reader wants more of a row.
                raise TableError(f"row {number} opens a quotation mark that is never closed")

        reader = csv.reader(lines(), delimiter=self.delimiter, skipinitialspace=self.padded)
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield Cells(number, cells)
            number = first + reader.line_num

    def sample(self) -> list[Cells]:
        """Return the first rows."""
        rows: list[Cells] = []
        size = 0
        for row in itertools.islice(self.rows(), SAMPLE_ROWS.stop):
            rows.append(row)
            size += len(",".join(row.cells))
            if size > SAMPLE_CHARACTERS and len(rows) >= SAMPLE_ROWS.start:
                break
        return rows


def body(rows: list[Cells]) -> list[Cells]:
    """Return the later half of a sample, where titles and headings are unlikely."""
    return rows[len(rows) // 2 :]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what goes wrong with a table into a `FastclustError` that names the file."""
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise FastclustError(f"cannot read {path}: {reason}") from error
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    except (TableError, FastclustError) as error:
        raise FastclustError(f"{path}: {error}") from error


@contextmanager
def open_table(path: Path) -> Iterator[BinaryIO]:
    """Open a file or a pipe so that it can be read more than once, and undo any gzip."""
    with reading(path), path.open("rb", buffering=0) as opened:
        file: BinaryIO = opened if opened.seekable() else io.BytesIO(opened.read())
        if starts_with(file, GZIP):
            packed, file = gzip.GzipFile(fileobj=file), io.BytesIO()
            while file.write(packed.read(1 << 24)):
                require_memory(2 * file.tell(), f"unpacking {path}")
            file.seek(0)
        yield file


def starts_with(file: BinaryIO, *signatures: bytes) -> bool:
    """Tell a format by its first bytes, and leave them to be read."""
    head = file.read(max(map(len, signatures)))
    file.seek(0)
    return head.startswith(signatures)


@contextmanager
def open_parquet(file: BinaryIO) -> Iterator[Any]:
    """Open a Parquet file with Arrow."""
    from pyarrow import ArrowException, parquet

    try:
        yield parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except ArrowException as error:
        raise TableError(f"cannot read this Parquet file: {error}") from error


def open_sheet(
    file: BinaryIO, encoding: str | None, merit: Callable[[list[Cells]], float], delimiters: str
) -> Sheet:
    """Read a table, and choose the delimiter under which its first rows have most `merit`."""
    encoding = checked_encoding(encoding)
    csv.field_size_limit(MAX_CELL_CHARACTERS)  # A cell may hold a whole document.
    if starts_with(file, PARQUET):
        return _from_parquet(file)
    if starts_with(file, *WORKBOOKS):
        return _from_workbook(file, merit)
    data = file.read()
    if (
        encoding or not data.isascii() or b"\0" in data[:SAMPLE_CHARACTERS]
    ):  # Else it is UTF-8 as it stands.
        text, encoding = decode_text(data, encoding)
        data = text.encode(errors="replace")
    if declared := _DECLARATION.match(data):
        data, delimiters = data[declared.end() :], declared[1].decode()

    def cut_at(delimiter: str) -> tuple[float, Sheet]:
        sheet = Sheet(data, delimiter, delimiter == " ", encoding or "utf-8")
        with suppress(TableError):
            if rows := sheet.sample():
                later = [row.cells[-1] for row in body(rows) if row.cells[1:]]
                if later and all(cell[0] == " " for cell in later):
                    rows = (sheet := sheet._replace(padded=True)).sample()
            return merit(rows) if rows else float("inf"), sheet
        return -1, sheet

    return max(map(cut_at, delimiters), key=lambda rated: rated[0])[1]


def _from_workbook(file: BinaryIO, merit: Callable[[list[Cells]], float]) -> Sheet:
    """Take the first visible sheet with any merit, which a cover has not; or else the first."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    covers = []
    try:
        book = CalamineWorkbook.from_filelike(file)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        for name in names:
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            text = io.StringIO()
            csv.writer(text, delimiter="\t").writerows(
                [int(c) if isinstance(c, float) and c.is_integer() else c for c in row]
                for row in cells.to_python(skip_empty_area=False)
            )
            origin = f"sheet {name!r}" + f" of {len(names)}" * (len(names) > 1)
            sheet = Sheet(text.getvalue().encode(), "\t", origin=origin)
            if rows := sheet.sample():
                if merit(rows) > 0:
                    return sheet
                covers.append(sheet)
    except CalamineError as error:
        raise TableError(f"this is an archive, or a damaged or locked workbook: {error}") from error
    return covers[0] if covers else Sheet(b"", "\t")


def _from_parquet(file: BinaryIO) -> Sheet:
    """Take the columns that hold one number or text a row."""
    from pyarrow import csv as arrow_csv
    from pyarrow import types

    text = io.BytesIO()
    with open_parquet(file) as table:
        flat = [
            field.name
            for field in table.schema_arrow
            if not (types.is_nested(field.type) or types.is_binary(field.type))
        ]
        arrow_csv.write_csv(table.read(flat, use_threads=False), text)
    return Sheet(text.getvalue(), ",", origin="Parquet")
