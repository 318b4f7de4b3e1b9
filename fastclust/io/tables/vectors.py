"""Read vectors and their ids from a table or a NumPy file."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import UsageError
from fastclust.io.tables.arrays import holds_arrays, read_arrays
from fastclust.io.tables.columns import Column, choose_ids, find_roles, refuse_doubtful_ids
from fastclust.io.tables.numbers import MARKS
from fastclust.io.tables.sheets import PARQUET, open_parquet, open_table, starts_with

if TYPE_CHECKING:
    from fastclust.io.tables.delimited import Delimited
    from fastclust.io.tables.parquet import Parquet

Choices: TypeAlias = str | int | Iterable[str | int]
"""One column or several, each by its heading or its number from 1."""

MOST_NAMED = 12  # Of the rows and columns left out.


class VectorTable(NamedTuple):
    """Vectors, an id for each, and a sentence that says how their file was read."""

    ids: list[str]
    vectors: NDArray[np.floating]
    reading: str


class Hints(NamedTuple):
    """What is known of a table; see `read_vectors`. Of several ids, `id_heading` is preferred."""

    header: bool | None = None
    id_column: str | int | None = None
    decimal: str | None = None
    drop: Choices = ()
    encoding: str | None = None
    id_heading: str = "id"


def read_vectors(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    id_column: str | int | None = None,
    decimal: str | None = None,
    drop: Choices = (),
    encoding: str | None = None,
    n_jobs: int | None = -1,
) -> VectorTable:
    """Read one vector a row from a delimited table, a workbook, a Parquet or a NumPy file.

    Rows without ids are numbered from 0. Each option is worked out from the table unless given.
    Nothing is scaled.

    Parameters
    ----------
    header
        Whether the table's first row holds headings.
    id_column
        The heading of the ids, their column's number from 1, or ``"none"``.
    decimal
        The decimal mark, ``"."`` or ``","``.
    drop
        The headings or numbers of columns to leave out.
    encoding
        The encoding of a text file.
    n_jobs
        Threads; by default every core.

    Raises
    ------
    FastclustError
        If a cell is empty or not a finite number, or the table can be read in two ways.
    """
    return read_table(Path(path), Hints(header, id_column, decimal, drop, encoding), n_jobs)[0]


def read_table(path: Path, settings: Hints, n_jobs: int | None) -> tuple[VectorTable, list[Column]]:
    """Return what `read_vectors` does, and the columns of a table that the vectors came from."""
    if settings.decimal is not None and settings.decimal not in MARKS:
        raise UsageError(f"the decimal mark must be '.' or ','; got {settings.decimal!r}")
    drop = [settings.drop] if isinstance(settings.drop, str | int) else list(settings.drop)
    columns: list[Column] = []
    with open_table(path) as file, ExitStack() as stack:
        if not holds_arrays(path, file):
            source = _open_source(file, settings, stack)
            (ids, vectors, how), columns = _read(source, settings, list(map(str, drop)), n_jobs)
        elif drop:
            raise UsageError("--drop is for tables; an array is read whole")
        else:
            (ids, vectors), how = read_arrays(file), "from a NumPy array"
    rows, width = vectors.shape
    sentence = f"Read {_count(rows, 'row')} of {_count(width, 'number')} {how}."
    if not ids:
        ids = list(map(str, range(rows)))
        sentence += " The ids are row numbers, from 0."
    elif repeats := rows - len(set(ids)):
        sentence += f" An earlier id is used again in {_count(repeats, 'row')}."
    return VectorTable(ids, vectors, sentence), columns


def _open_source(file: BinaryIO, settings: Hints, stack: ExitStack) -> "Delimited | Parquet":
    # Imported here, so that a NumPy file does not wait for Arrow.
    from fastclust.io.tables.delimited import Delimited
    from fastclust.io.tables.parquet import Parquet

    if starts_with(file, PARQUET):
        return Parquet(stack.enter_context(open_parquet(file)))
    return Delimited(file, settings.header, settings.decimal, settings.encoding)


def _read(
    source: "Delimited | Parquet", settings: Hints, drop: list[str], n_jobs: int | None
) -> tuple[VectorTable, list[Column]]:
    id_column = None if settings.id_column is None else str(settings.id_column)
    roles = find_roles(source.columns, id_column, drop, settings.id_heading)
    names, vectors = source.read(roles, n_jobs)
    chosen = choose_ids(roles, names)
    ids, column = ([], None) if chosen is None else (names[chosen], roles.names[chosen])
    if id_column is None:
        refuse_doubtful_ids(roles.values, vectors, column)

    how = source.describe() + (f", ids in {column}" if column else "")
    read = {each.at for each in (*roles.values, column) if each}
    left_out = source.left_out + [str(each) for each in source.columns if each.at not in read]
    if len(left_out) > MOST_NAMED:
        left_out[MOST_NAMED - 1 :] = [f"and {len(left_out) - MOST_NAMED + 1:,} more"]
    if left_out:
        how += f"; left out {', '.join(left_out)}"
    return VectorTable(ids, vectors, how), roles.values


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
