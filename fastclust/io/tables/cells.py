"""Cut a delimited text file into rows and cells."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from fastclust.errors import FastclustError, UsageError
from fastclust.io.text import decode

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
"""In order of preference: the earlier, the less likely to be part of a cell."""

SAMPLE_CHARACTERS = 200_000  # A table's layout is judged from this much of its beginning,
SAMPLE_ROWS = range(16, 200)  # but from no fewer and no more rows than these.
_CHUNK_CHARACTERS = 1 << 18
_DECLARATION = re.compile(r'"?sep=([\t;|, ])"?[\t;,]*[\r\n]')  # Excel's way to name the delimiter.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Line = tuple[int, str]
"""The number, counted from 1, of the line on which a row starts, and the row's text."""


class TableError(ValueError):
    """What is wrong with a table. `reading` puts the file's name in front."""


class Cells(NamedTuple):
    """One row's cells up to the last that is not blank, with the number of its line."""

    number: int
    cells: list[str]

    def at(self, column: int) -> str:
        """Return a cell as typed, or an empty one past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


class Sheet(NamedTuple):
    """A table's text and the character between its cells."""

    text: str
    delimiter: str

    def lines(self) -> Iterator[Line]:
        """Return each row's text, which spans lines where a quoted cell holds a line break."""
        source: Iterator[Line] = enumerate(itertools.chain.from_iterable(_chunks(self.text)), 1)
        if _DECLARATION.match(self.text):
            next(source)
        return self._join_quoted(source) if '"' in self.text else source

    def rows(self, lines: Iterable[Line] | None = None) -> Iterator[Cells]:
        """Yield the cells of the rows that are not blank, among `lines` or in the whole table."""
        for number, text in self.lines() if lines is None else lines:
            spaced = self.delimiter == " "
            padded = spaced or f'{self.delimiter} "' in text
            cells = self._split(number, [text.strip() if spaced else text], padded)
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield Cells(number, cells)

    def sample(self) -> list[Cells]:
        """Return the first rows."""
        rows: list[Cells] = []
        size = 0
        for row in itertools.islice(self.rows(), SAMPLE_ROWS.stop):
            rows.append(row)
            size += sum(map(len, row.cells))
            if size > SAMPLE_CHARACTERS and len(rows) >= SAMPLE_ROWS.start:
                break
        return rows

    def _join_quoted(self, source: Iterator[Line]) -> Iterator[Line]:
        for number, text in source:
            yield number, self._whole_row(number, text, source) if text.count('"') % 2 else text

    def _whole_row(self, number: int, start: str, source: Iterator[Line]) -> str:
        """Add to `start` as many lines as the csv module needs for one row."""
        parts = [start]

        def taken() -> Iterator[str]:
            yield start
            for _, text in source:
                parts.append(text)
                yield text
            raise TableError(f"row {number} opens a quotation mark that is never closed")

        self._split(number, taken())
        return "".join(parts)

    def _split(self, number: int, texts: Iterable[str], padded: bool = True) -> list[str]:
        try:
            reader = csv.reader(texts, delimiter=self.delimiter, skipinitialspace=padded)
            return next(reader, [])
        except csv.Error as error:
            raise TableError(f"row {number} cannot be cut into cells: {error}") from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what goes wrong with a table into a `FastclustError` that names the file."""
    try:
        yield
    except OSError as error:
        raise FastclustError(f"cannot read {path}: {error.strerror or error}") from error
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    except (TableError, FastclustError) as error:
        raise FastclustError(f"{path}: {error}") from error


def open_sheet(data: bytes, merit: Callable[[list[Cells]], float], delimiters: str) -> Sheet:
    """Decode a table, and choose the delimiter under which its first rows have most `merit`."""
    if data.startswith(_WORKBOOKS):
        raise TableError("this is a workbook or an archive: save the table as CSV")
    text = decode(data) if data and not data.isspace() else ""
    if declared := _DECLARATION.match(text):
        return Sheet(text, declared[1])
    merits = dict.fromkeys(delimiters, -1.0)
    for delimiter in delimiters:
        with suppress(TableError):
            rows = Sheet(text, delimiter).sample()
            if not rows:
                return Sheet(text, delimiter)
            merits[delimiter] = merit(rows)
    return Sheet(text, max(merits, key=merits.__getitem__))


def body(rows: list[Cells]) -> list[Cells]:
    """Return the later half of a sample, where titles and headings are unlikely."""
    return rows[len(rows) // 2 :]


def _chunks(text: str) -> Iterator[list[str]]:
    """Yield the lines of a text some at a time, with their endings."""
    start = 0
    while start < len(text):
        stop = text.find("\n", start + _CHUNK_CHARACTERS) + 1 or len(text)
        chunk = text[start:stop]
        # splitlines is the quicker, but it also breaks at these.
        is_plain = not any(each in chunk for each in "\v\f\x1c\x1d\x1e\x85\u2028\u2029")
        yield chunk.splitlines(keepends=True) if is_plain else list(io.StringIO(chunk, newline=""))
        start = stop
