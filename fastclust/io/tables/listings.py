"""Read lists and tables that name files: inputs, true labels and embeddings."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FastclustError
from fastclust.io.results import unescape
from fastclust.io.tables.cells import Cells, TableError, open_sheet, reading
from fastclust.io.tables.vectors import read_vectors
from fastclust.io.text import decode

# The headings that each column of a truth table may have, in order of preference.
_NAME_HEADINGS = ("path", "id", "file", "filename", "name", "image")
_LABEL_HEADINGS = ("label", "class", "truth", "group", "scene")

_TRUTH_COLUMNS = _NAME_HEADINGS, _LABEL_HEADINGS
_NAME_COLUMNS = ("path", "id", "file", "filename", "image"), ("name", "label")

_WIDE_TEXT = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)|\0\n\0")  # UTF-16: its NULs part no names.


class _TruthLayout(NamedTuple):
    """Where things are in a truth table. The defaults describe one without headings."""

    header_row: int = 0
    width: int = 2
    name: int = 0
    label: int = 1
    page: int | None = None


def read_file_list(path: str | os.PathLike[str]) -> list[str]:
    """Return the paths in a list with one a line, or with NUL between them. ``-`` is stdin.

    Relative paths start from the working folder, as in the output of ``find``.
    """
    with reading(Path(path)):
        data = sys.stdin.buffer.read() if os.fspath(path) == "-" else Path(path).read_bytes()
        if _WIDE_TEXT.search(data):
            return _split_list(decode(data))
    # A shell writes the very bytes of each name, which need not be text in any one encoding.
    # An editor writes text. The reading that names more files is the right one.
    names = _split_list(os.fsdecode(data))
    if all(map(os.path.lexists, names)):
        return names
    with suppress(FastclustError):
        return max(_split_list(decode(data)), names, key=lambda n: sum(map(os.path.lexists, n)))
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
    labels = _read_labels(Path(path), _TRUTH_COLUMNS, paths)
    if not any(labels.values()):
        raise FastclustError(f"{path}: found no labels: expected the columns 'path' and 'label'")
    return labels


def _read_labels(
    path: Path, columns: tuple[tuple[str, ...], ...], paths: bool
) -> dict[tuple[str, int | None], str]:
    labels: dict[tuple[str, int | None], str] = {}
    with reading(path):
        sheet = open_sheet(path.read_bytes(), lambda rows: _fit_for_truth(rows, columns), "\t;|,")
        layout = _truth_header(sheet.sample(), columns) or _TruthLayout()
        for row in sheet.rows():
            if row.number > layout.header_row:
                name, page, label = _truth_row(row, layout)
                key = (_locate(name, path.parent) if paths else name, page)
                if labels.setdefault(key, label) != label:
                    raise TableError(
                        f"row {row.number} labels {name!r} as {label!r}, "
                        f"but an earlier row as {labels[key]!r}"
                    )
    return labels


def read_names(
    path: str | os.PathLike[str], *, paths: bool = True, encoding: str | None = None
) -> dict[tuple[str, int | None], str]:
    """Return the name given to each ``(path, page)``, as `read_truth` returns labels."""
    return _read_labels(Path(path), _NAME_COLUMNS, paths)


def read_embeddings(path: str | os.PathLike[str]) -> tuple[list[str], NDArray[np.floating]]:
    """Return the absolute paths and the vectors in a table keyed by path, or a ``.npz`` file.

    The archive holds `paths` and `vectors`. Relative paths start from the file's folder.
    """
    path = Path(path)
    names, vectors, _ = read_vectors(path)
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
    """Make a path absolute, forgiving padding, quotes and backslashes if it is not found."""
    tidy = name.strip().strip('"')
    spellings = (name, tidy, tidy.replace("\\", "/"), os.path.expanduser(tidy))  # noqa: PTH111
    found = next((each for each in spellings if os.path.lexists(folder / each)), tidy)
    return os.path.abspath(folder / found)  # noqa: PTH100 (Path.resolve would follow links)


def _find_heading(row: Cells, headings: tuple[str, ...]) -> int | None:
    cells = [cell.strip().casefold() for cell in row.cells]
    return next((cells.index(heading) for heading in headings if heading in cells), None)


def _truth_header(rows: list[Cells], columns: tuple[tuple[str, ...], ...]) -> _TruthLayout | None:
    for row in rows:
        name, label = _find_heading(row, columns[0]), _find_heading(row, columns[1])
        if name is not None and label is not None:
            page = _find_heading(row, ("page",))
            return _TruthLayout(row.number, len(row.cells), name, label, page)
    return None


def _fit_for_truth(rows: list[Cells], columns: tuple[tuple[str, ...], ...]) -> float:
    """Rate a delimiter: it should reveal the headings, or else cut rows in two."""
    return (
        2.0
        if _truth_header(rows, columns)
        else sum(len(row.cells) == 2 for row in rows) / len(rows)
    )


def _truth_row(row: Cells, layout: _TruthLayout) -> tuple[str, int | None, str]:
    if len(row.cells) > layout.width:
        raise TableError(
            f"row {row.number} has {len(row.cells)} cells, not {layout.width}: quote a name that "
            "holds the delimiter, and head the columns 'path' and 'label'"
        )
    if not row.at(layout.name).strip():
        raise TableError(f"row {row.number}, column {layout.name + 1} is empty")
    page = "" if layout.page is None else row.at(layout.page).strip()
    number = re.fullmatch(r"0*([1-9]\d*)(?:[.,]0*)?", page)  # pandas writes 2.0 beside blanks.
    if page and not number:
        raise TableError(f"row {row.number} has the page {page!r}; pages count from 1")
    name = unescape(row.at(layout.name))
    return name, int(number[1]) if number else None, row.at(layout.label).strip()
