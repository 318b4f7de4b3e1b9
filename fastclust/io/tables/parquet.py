"""Read the columns of a Parquet file, whose schema says what each holds."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types

from fastclust._checks import require_memory
from fastclust.io.tables.columns import Column, Kind, Roles, kind_of
from fastclust.io.tables.delimited import Block
from fastclust.io.tables.numbers import BOOLEANS
from fastclust.io.tables.sheets import SAMPLE_ROWS, TableError

BATCH_NUMBERS = 1 << 20  # Arrow holds about this many at a time, beside the result,
MIN_BATCH_ROWS = 4096  # but rows enough to repay the cost of each column.


class Parquet:
    """An open Parquet file."""

    def __init__(self, file: Any) -> None:
        self.file = file
        self.left_out: list[str] = []
        if not file.metadata.num_rows or not file.schema_arrow:
            raise TableError("the table is empty")
        self._first = next(file.iter_batches(SAMPLE_ROWS.start, use_threads=False))
        self.columns = [
            _column(at, name, self._first[at]) for at, name in enumerate(self._first.column_names)
        ]
        if len(set(self._first.column_names)) < len(self.columns):
            raise TableError("two columns have the same heading")

    def read(self, roles: Roles, n_jobs: int | None) -> Block:
        """Read all rows of the columns that have a role."""
        samples = [_numbers(column, self._first[column.at], 0) for column in roles.values]
        widths = [sample.shape[1] for sample in samples]
        dtype = np.result_type(np.float32, *{sample.dtype for sample in samples})
        shape = self.file.metadata.num_rows, sum(widths)
        require_memory(shape[0] * shape[1] * dtype.itemsize, "this table")
        vectors = np.empty(shape, dtype)
        names: list[list[str]] = [[] for _ in roles.names]
        wanted = [column.heading for column in roles.values + roles.names]
        size = max(BATCH_NUMBERS // shape[1], MIN_BATCH_ROWS)
        start = 0
        for batch in self.file.iter_batches(size, columns=wanted, use_threads=False):
            parts = [
                _numbers(column, batch[column.heading], start, width).T
                for column, width in zip(roles.values, widths, strict=True)
            ]
            vectors[start : start + len(batch)] = (np.vstack(parts) if parts[1:] else parts[0]).T
            for cells, column in zip(names, roles.names, strict=True):
                cells += _texts(batch[column.heading])
            start += len(batch)
        if roles.sure:
            _require(np.array([bool(cell.strip()) for cell in names[0]]), roles.names[0], 0)
        return names, vectors

    def describe(self) -> str:
        """Say how the table was read."""
        return "from Parquet"


def _column(at: int, heading: str, array: Any) -> Column:
    kind: Kind = "other"
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if items := _item_type(array):
        return Column(at, heading, "list" if _is_numeric(items) else "other", [])
    cells = [] if types.is_nested(array.type) or types.is_binary(array.type) else _texts(array)
    if _is_numeric(array.type):
        kind = "boolean" if types.is_boolean(array.type) else "number"
    elif types.is_temporal(array.type):
        kind = "date"
    elif cells:
        kind = "boolean" if kind_of(cells) == "boolean" else "text"
    return Column(at, heading, kind, cells)


def _item_type(array: Any) -> Any:
    is_list = types.is_list, types.is_large_list, types.is_fixed_size_list
    storage = getattr(array, "storage", array)  # Tensors are lists under another name.
    return storage.type.value_type if any(test(storage.type) for test in is_list) else None


def _is_numeric(kind: Any) -> bool:
    tests = types.is_floating, types.is_integer, types.is_decimal, types.is_boolean
    return any(test(kind) for test in tests)


def _texts(array: Any) -> list[str]:
    if types.is_temporal(array.type):  # Python's own times cannot hold nanoseconds.
        array = array.cast(pa.string())
    return ["" if cell is None else str(cell) for cell in array.to_pylist()]


def _numbers(column: Column, array: Any, start: int, width: int | None = None) -> NDArray[Any]:
    """Return a part of a column that begins at row `start`, as rows of `width` finite numbers."""
    rows = len(array)
    if column.kind == "list":
        array = getattr(array, "storage", array)
        lengths = np.nan_to_num(array.value_lengths().to_numpy(zero_copy_only=False))
        width = width or int(lengths[0])
        _require(lengths > 0, column, start)
        _require(lengths == width, column, start, f"is not {width:,} numbers long, as row 1 is")
        array = array.flatten()
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if not _is_numeric(array.type):
        array = pa.array([BOOLEANS.get(cell.strip().lower()) for cell in _texts(array)], "float32")
    elif types.is_decimal(array.type) or array.null_count:
        array = array.cast(pa.float64(), safe=False)
    numbers = array.to_numpy(zero_copy_only=False).reshape(rows, -1)
    _require(np.isfinite(numbers).all(axis=1), column, start, "is empty or not a finite number")
    return numbers


def _require(is_sound: Any, column: Column, start: int, problem: str = "is empty") -> None:
    if not is_sound.all():
        raise TableError(
            f"row {start + is_sound.argmin() + 1}, {column} {problem}; "
            f"--drop {column.at + 1} leaves the column out"
        )
