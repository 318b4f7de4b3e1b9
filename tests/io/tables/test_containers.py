import datetime
import decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from fastclust.errors import FastclustError
from fastclust.io.tables import read_records, read_truth, read_vectors

VALUES = [[0.5, 1], [2.5, 0], [3.5, 1]]
DAYS = [datetime.date(2024, 1, day) for day in (1, 2, 3)]


@pytest.fixture
def saved(tmp_path):
    def saved(**columns):
        parquet.write_table(pa.table(columns), tmp_path / "table", row_group_size=2)
        return tmp_path / "table"

    return saved


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        (pa.list_(pa.float32()), "f4"),
        (pa.large_list(pa.float64()), "f8"),
        (pa.list_(pa.float16(), 2), "f4"),
        (pa.fixed_shape_tensor(pa.float32(), [2]), "f4"),
    ],
)
def test_a_column_of_lists_is_the_vectors(saved, kind, dtype):
    lists = pa.array(list(np.array(VALUES, "f2" if "half" in str(kind) else "f4")))
    lists = lists.cast(getattr(kind, "storage_type", kind)).cast(kind)
    table = read_vectors(saved(year=[1999] * 3, id=[7, 8, 9], tags=[["a"]] * 3, embedding=lists))
    assert (table.ids, table.vectors.tolist()) == (["7", "8", "9"], VALUES)
    assert table.vectors.dtype == dtype
    assert "left out column 1 ('year'), column 3 ('tags')" in table.reading


@pytest.mark.parametrize("flags", [[True, False, True], ["yes", "no", "yes"], [1, 0, 1]])
def test_parquet_columns_have_the_roles_that_they_have_in_text(saved, flags):
    path = saved(
        day=DAYS,
        who=pa.array(["a", "b", "c"]).dictionary_encode(),
        x=[decimal.Decimal(text) for text in ("0.5", "2.5", "3.5")],
        ill=flags,
        photo=[b"\xff"] * 3,
        __index_level_0__=[4, 7, 9],
    )
    table = read_vectors(path)
    assert (table.ids, table.vectors.tolist()) == (["a", "b", "c"], VALUES)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"v": [[1.0, 2.0], [3.0, 4.0], [5.0]]}, "row 3, column 1 .* not 2 numbers long"),
        ({"v": [None, [3.0, 4.0]]}, "row 1, column 1 .* is empty"),
        ({"v": [[1.0, 2.0], [3.0, None]]}, "row 2, column 1 .* not a finite number"),
        ({"x": [True, None]}, "row 2, column 1 .* is empty"),
        ({"id": ["a", None], "x": [1, 2]}, "row 2, column 1 .* is empty"),
        ({"v": [[1.0]], "w": [[2.0]]}, "both column 1 .* and column 2 .*--drop"),
        ({"x": pa.array([], "float32")}, "the table is empty"),
    ],
)
def test_a_faulty_parquet_table_is_refused(saved, columns, message):
    with pytest.raises(FastclustError, match=message):
        read_vectors(saved(**columns))


def test_a_cut_parquet_file_is_refused(saved):
    path = saved(x=[1.5])
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(FastclustError, match="cannot read this Parquet file"):
        read_vectors(path)


def test_labels_and_texts_come_from_parquet_too(saved):
    path = saved(id=[7, 8], label=["a", None], v=[[1], [2]])
    assert read_truth(path, paths=False) == {("7", None): "a", ("8", None): ""}
    assert [row.cells for row in read_records(path, "label").rows] == [["7", "a"], ["8"]]


def test_a_workbook_gives_its_first_visible_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["hidden", 1])
    book.active.sheet_state = "hidden"
    book.create_sheet("Empty")
    book.create_sheet("Cover").append(["Exported in March"])
    sheet = book.create_sheet("Patients")
    rows = [[7 + at, DAYS[at], x, bool(ill)] for at, (x, ill) in enumerate(VALUES)]
    for row in [["Study, 2024"], [], ["id", "seen", "x", "ill"], *rows]:
        sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    table = read_vectors(tmp_path / "table.xlsx")
    assert (table.ids, table.vectors.tolist()) == (["7", "8", "9"], VALUES)
    assert "from sheet 'Patients' of 3, with headings in row 3" in table.reading
