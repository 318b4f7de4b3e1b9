"""Read lists and tables of items: inputs, labels, names, texts and embeddings."""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FastclustError
from fastclust.io.results import unescape
from fastclust.io.tables.sheets import Cells, Sheet, TableError, open_sheet, open_table, reading
from fastclust.io.tables.vectors import Hints, read_table
from fastclust.io.text import decode_text

# The headings that each column may have, in order of preference.
_ITEM_HEADINGS = ("path", "id", "file", "filename", "name", "image")
_LABEL_HEADINGS = ("label", "class", "truth", "group", "scene")
_NAME_HEADINGS = ("name", "label", "cluster")

_WIDE_TEXT = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)|\0\n\0")  # UTF-16: its NULs part no names.
_WHOLE_NUMBER = re.compile(
    r"(-?\d{1,18})(?:[.,]0*)?(?:[eE]\+?0+)?"
)  # pandas writes 2.0 beside blanks.


class NameRow(NamedTuple):
    """A path or id, its page if any, the name given to it, and its group in an edited result."""

    item: str
    page: int | None
    name: str
    cluster: int | None = None


class Listing(NamedTuple):
    """A table's headings, the place of the one asked for, its later rows, and its encoding."""

    headings: list[str]
    column: int
    rows: list[Cells]
    encoding: str


class _Entry(NamedTuple):
    """A row that names an item, and its cells by heading, in lower case."""

    row: Cells
    item: str
    page: int | None
    cells: dict[str, str]


def read_file_list(path: str | os.PathLike[str]) -> list[str]:
    """Return the paths in a list with one a line, or with NUL between them. ``-`` is stdin.

    Relative paths start from the working folder, as in the output of ``find``.
    """
    with reading(Path(path)):
        data = sys.stdin.buffer.read() if os.fspath(path) == "-" else Path(path).read_bytes()
        if _WIDE_TEXT.search(data):
            return _split_list(decode_text(data).text)
    # A shell writes the very bytes of each name, which need not be text in any one encoding.
    # An editor writes text. The reading that names more files is the right one.
    names = _split_list(os.fsdecode(data))
    if all(map(os.path.lexists, names)):
        return names
    with suppress(FastclustError):
        typed = _split_list(decode_text(data).text)
        return max(typed, names, key=lambda n: sum(map(os.path.lexists, n)))
    return names


def read_truth(
    path: str | os.PathLike[str], *, paths: bool = True
) -> dict[tuple[str, int | None], str]:
    """Return the label of each ``(path, page)`` in a table. An empty label marks a distractor.

    Columns are found by the headings ``path``, ``label`` and optionally ``page``. A table of two
    columns needs no headings. The page is None where none is given.

    Parameters
    ----------
    paths
        Whether the names are paths, which are made absolute from the table's folder, or ids.
    """
    labels: dict[tuple[str, int | None], str] = {}
    entries = list(_entries(Path(path), _LABEL_HEADINGS, paths, None))
    with reading(Path(path)):
        for row, item, page, cells in entries:
            label = next(cells[heading] for heading in _LABEL_HEADINGS if heading in cells)
            if labels.setdefault((item, page), label) != label:
                raise TableError(
                    f"row {row.number} labels {item!r} as {label!r}, "
                    f"but an earlier row as {labels[item, page]!r}"
                )
        if not any(labels.values()):
            raise TableError("found no labels: expected the columns 'path' and 'label'")
    return labels


def read_names(
    path: str | os.PathLike[str], *, paths: bool = True, encoding: str | None = None
) -> list[NameRow]:
    """Return the rows of a table like that of `read_truth`, with a ``name`` for its ``label``.

    In an edited ``clusters.csv``, the name may be missing, and each row keeps its group.
    """
    names = []
    entries = list(_entries(Path(path), _NAME_HEADINGS, paths, encoding))
    with reading(Path(path)):
        for row, item, page, cells in entries:
            name = unescape(cells.get("name", cells.get("label", "")))
            if "cluster" in cells and "status" in cells:
                names.append(NameRow(item, page, name, _whole_number(row, cells, "cluster")))
            elif "name" in cells or "label" in cells:
                names.append(NameRow(item, page, name))
            else:
                raise TableError("expected the columns 'path' (or 'id') and 'name'")
    return names


def read_records(
    path: str | os.PathLike[str], field: str, *, encoding: str | None = None
) -> Listing:
    """Return the rows of a table below the heading `field`, in any case and with any padding."""
    wanted = field.strip().casefold()
    with open_table(Path(path)) as file:
        sheet, header = _open_headed(file, encoding, lambda headings: wanted in headings)
        if header is None:
            first = ", ".join(repr(cell[:40]) for row in sheet.sample()[:1] for cell in row.cells)
            raise TableError(f"no column is headed {field!r}; the first row is {first or 'empty'}")
        column = _headings(header).index(wanted)
        rows = list(_rows_below(sheet, header, len(header.cells)))
    return Listing([cell.strip() for cell in header.cells], column, rows, sheet.encoding)


def read_embeddings(path: str | os.PathLike[str]) -> tuple[list[str], NDArray[np.floating]]:
    """Return the absolute paths and the vectors in a table keyed by path, or a ``.npz`` file.

    The archive holds `paths` and `vectors`. Relative paths start from the file's folder.
    """
    path = Path(path)
    (names, vectors, _), _ = read_table(path, Hints(id_heading="path"), n_jobs=1)
    with reading(path):
        if names == list(map(str, range(len(names)))):
            raise TableError(
                "the vectors have no paths: give a table whose first column holds them, "
                "or a .npz file with 'paths' and 'vectors'"
            )
        paths = [_locate(unescape(name), path.parent) for name in names]
        first_rows: dict[str, int] = {}
        for row, name in enumerate(paths):
            first = first_rows.setdefault(name, row)
            if first != row and not np.array_equal(vectors[first], vectors[row]):
                raise TableError(f"{names[row]!r} has two different vectors")
    return paths, vectors


def _split_list(text: str) -> list[str]:
    lines = text.split("\0") if "\0" in text else re.split(r"\r\n?|\n", text)
    return [_locate(line, Path()) for line in lines if line.strip()]


def _locate(name: str, folder: Path) -> str:
    """Make a path absolute, forgiving padding, quotes, backslashes and accents typed apart."""
    tidy = name.strip().strip('"')
    spellings = [name, tidy, tidy.replace("\\", "/"), os.path.expanduser(tidy)]  # noqa: PTH111
    spellings += [unicodedata.normalize("NFC", tidy), unicodedata.normalize("NFD", tidy)]
    found = next((each for each in spellings if os.path.lexists(folder / each)), tidy)
    return os.path.abspath(folder / found)  # noqa: PTH100 (Path.resolve would follow links)


def _headings(row: Cells) -> list[str]:
    return [cell.strip().casefold() for cell in row.cells]


def _open_headed(
    file: BinaryIO, encoding: str | None, is_header: Callable[[list[str]], bool]
) -> tuple[Sheet, Cells | None]:
    """Open a table with the delimiter that reveals its headings, or else cuts its rows in two."""

    def find_header(rows: list[Cells]) -> Cells | None:
        return next((row for row in rows if is_header(_headings(row))), None)

    def merit(rows: list[Cells]) -> float:
        if header := find_header(rows):
            return 1 + sum(len(row.cells) <= len(header.cells) for row in rows) / len(rows)
        return sum(len(row.cells) == 2 for row in rows) / len(rows)

    sheet = open_sheet(file, encoding, merit, "\t;|,")
    return sheet, find_header(sheet.sample())


def _rows_below(sheet: Sheet, header: Cells, width: int) -> Iterator[Cells]:
    for row in sheet.rows():
        if row.number > header.number:
            if len(row.cells) > width:
                raise TableError(
                    f"row {row.number} has {len(row.cells)} cells, not {width}: "
                    "give each column a heading, and quote a cell that holds the delimiter"
                )
            yield row


def _entries(
    path: Path, labels: Sequence[str], paths: bool, encoding: str | None
) -> Iterator[_Entry]:
    """Yield the rows of a table that has a column of items, and one headed as in `labels`."""
    items = [heading for heading in _ITEM_HEADINGS if heading not in labels]
    if not paths:
        items.insert(0, "id")

    def is_header(headings: list[str]) -> bool:
        return all(any(each in headings for each in wanted) for wanted in (items, labels))

    with open_table(path) as file:
        sheet, header = _open_headed(file, encoding, is_header)
        if header is None:
            top = next(sheet.rows(), Cells(0, [""]))
            first, *others = _headings(top)
            if first in items and others in ([], ["page"]):
                raise TableError(f"no column is headed {labels[0]!r}")
            header = Cells(top.number if first in items else 0, [items[0], labels[0]])
        headings = _headings(header)
        column = next(headings.index(heading) for heading in items if heading in headings)
        places = {heading: headings.index(heading) for heading in headings}
        for row in _rows_below(sheet, header, len(headings)):
            if not row.at(column).strip():
                raise TableError(f"row {row.number}, column {column + 1} is empty")
            cells = {heading: _tidy(row.at(at)) for heading, at in places.items()}
            page = _whole_number(row, cells, "page")
            if page is not None and page < 1:
                raise TableError(f"row {row.number} has the page {page}; pages count from 1")
            item = unescape(row.at(column))
            yield _Entry(row, _locate(item, path.parent) if paths else item, page, cells)


def _tidy(cell: str) -> str:
    """Make labels that look the same be the same."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _whole_number(row: Cells, cells: dict[str, str], heading: str) -> int | None:
    if not (cell := cells.get(heading)):
        return None
    if not (found := _WHOLE_NUMBER.fullmatch(cell)):
        raise TableError(f"row {row.number} has the {heading} {cell!r}, which is no whole number")
    return int(found[1])
