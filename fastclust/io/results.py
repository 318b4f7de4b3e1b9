r"""The result tables, ``clusters.csv`` and ``links.csv``.

Both are UTF-8, with a byte order mark unless they are plain ASCII: without one Excel garbles
accents. Names and reasons are written as they are, but for two escapes, which
`read_clusters` undoes:

- A byte of a file name that is not UTF-8 is written as Python prints it: ``\udce9`` for 0xE9.
- Text that a spreadsheet would run as a formula gets an apostrophe in front.
"""

import codecs
import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast, get_args

from fastclust.errors import FastclustError
from fastclust.io.outcome import Outcome, Row, Status
from fastclust.io.owned import OwnedFolder

CLUSTERS = "clusters.csv"
EDITED = "clusters-edited.csv"
LINKS = "links.csv"
COLUMNS = (
    *("cluster", "status", "reason", "page", "confidence", "name"),
    *("read_as", "script", "rotation", "encoding"),
)

# Text that only looks like an escape is escaped as well, so that reading is exact.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(?:\.\d+)?")
_TO_ESCAPE = re.compile(r"[\ud800-\udfff]|\\(?=ud[89a-f][0-9a-f]{2}|u005c)")
_ESCAPED = re.compile(r"\\u(d[89a-f][0-9a-f]{2}|005c)")


def escape(text: str) -> str:
    r"""Make text safe for a cell.

    >>> print(escape("=1+1"), escape("-7"), escape("caf\udce9.jpg"))
    '=1+1 -7 caf\udce9.jpg
    """
    if not text.isascii() or "\\" in text:
        text = _TO_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unescape(cell: str) -> str:
    """Undo `escape`."""
    if cell.startswith("'") and _FORMULA.match(cell):
        cell = cell[1:]
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), cell) if "\\" in cell else cell


def write_clusters(outcome: Outcome, folder: str | os.PathLike[str]) -> Path:
    """Write ``clusters.csv``, with a row for every input, and return its path."""
    names = {number: escape(name) for number, name in outcome.names.items()}
    rows = (
        (
            escape(row.name),
            row.cluster,
            row.status,
            row.reason and escape(row.reason),
            row.page,
            None if row.confidence is None else f"{row.confidence:.3f}",
            names.get(row.cluster),
            row.read_as,
            row.script,
            row.rotation,
            row.encoding,
        )
        for row in outcome.rows
    )
    return _write_table(outcome, Path(folder, CLUSTERS), (_key(outcome.job), *COLUMNS), rows)


def write_links(outcome: Outcome, folder: str | os.PathLike[str]) -> Path:
    """Write ``links.csv``, with a row for every verified pair of photos, and return its path."""
    names = [escape(row.name) for row in outcome.rows]
    scenes = [row.cluster for row in outcome.rows]
    rows = (
        (names[a], names[b], matches, scenes[a] if scenes[a] == scenes[b] else -1)
        for a, b, matches, *_ in outcome.links
    )
    header = ("first", "second", "matches", "cluster")
    return _write_table(outcome, Path(folder, LINKS), header, rows)


def names_table(given: Iterable[tuple[str, int | None, str]], job: str) -> str:
    """Return a table for ``--names``, from the path or id, the page and the name of each input."""
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow((_key(job), "page", "name"))
    writer.writerows((escape(item), page, escape(name)) for item, page, name in given)
    return text.getvalue()


def read_clusters(folder: str | os.PathLike[str]) -> list[Row]:
    """Read back the rows of the ``clusters.csv`` in `folder`."""
    path = Path(folder) / CLUSTERS
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            try:
                return [_parse_row(cells) for cells in reader]
            except (KeyError, ValueError, csv.Error) as error:
                message = f"{path}, line {reader.line_num}: not as fastclust writes it ({error})"
                raise FastclustError(message) from error
    except OSError as error:
        raise FastclustError(f"cannot read {path}: {error.strerror}") from error


def _key(job: str) -> str:
    return "id" if job == "vectors" else "path"


def _parse_row(cells: dict[str, str]) -> Row:
    if cells["status"] not in get_args(Status):
        raise ValueError(f"unknown status {cells['status']!r}")
    return Row(
        unescape(cells["id" if "id" in cells else "path"]),
        int(cells["cluster"]),
        cast(Status, cells["status"]),
        unescape(cells.get("reason", "")),
        int(cells["page"]) if cells.get("page") else None,
        float(cells["confidence"]) if cells.get("confidence") else None,
        read_as=cells.get("read_as", ""),
        script=cells.get("script", ""),
        rotation=int(cells["rotation"]) if cells.get("rotation") else None,
        encoding=cells.get("encoding", ""),
    )


def _write_table(
    outcome: Outcome, path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> Path:
    is_ascii = all(map(str.isascii, outcome.names.values())) and all(
        row.name.isascii() and row.reason.isascii() for row in outcome.rows
    )
    with (
        OwnedFolder(path.parent, outcome.permissions) as owned,
        owned.writing(path.name) as partial,
        partial.open("wb") as file,
        io.TextIOWrapper(file, "utf-8", newline="") as text,
    ):
        file.write(b"" if is_ascii else codecs.BOM_UTF8)
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows(rows)
    return path
