import csv
import gzip
import io

import numpy as np
import pytest

from fastclust.errors import FastclustError, UsageError
from fastclust.io.tables import delimited

VALUES = [[0.5, -1.25], [2.5, 1500.75], [3.5, 0.125]]
NAMES, NUMBERS = ["a", "b", "c"], ["0", "1", "2"]
ROWS = "a,0.5,-1.25\nb,2.5,1500.75\nc,3.5,0.125\n"
BARE = "0.5,-1.25\n2.5,1500.75\n3.5,0.125\n"
EUROPEAN = ROWS.replace(",", ";").replace(".", ",")


def named(*names):
    return "".join(f"{name},{row}\n" for name, row in zip(names, BARE.split(), strict=True))


SPELLINGS = {
    "plain": ("id,x,y\n" + ROWS, NAMES),
    "no header": (ROWS, NAMES),
    "no ids": ("x,y\n" + BARE, NUMBERS),
    "bare": (BARE.strip(), NUMBERS),
    "decimal commas": ("id;x;y\n" + EUROPEAN, NAMES),
    "decimal commas, bare": (BARE.replace(",", ";").replace(".", ","), NUMBERS),
    "decimal commas, tabs": (EUROPEAN.replace(";", "\t"), NAMES),
    "decimal commas, quoted": ('a,"0,5","-1,25"\nb,"2,5","1500,75"\nc,"3,5","0,125"', NAMES),
    "semicolons, points": (ROWS.replace(",", ";"), NAMES),
    "thousands": (ROWS.replace("1500.75", '"1,500.75"'), NAMES),
    "thousands, points": (EUROPEAN.replace("1500", "1.500"), NAMES),
    "typographic": (EUROPEAN.replace("1500", "1\u202f500").replace("-", "−"), NAMES),
    "byte order mark": ("\ufeff" + BARE, NUMBERS),
    "UTF-16": (ROWS.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"), NAMES),
    "gzip": (gzip.compress(ROWS.encode()), NAMES),
    "aligned": ("   0.5    -1.25\n   2.5  1500.75 \n   3.5    0.125 \n", NUMBERS),
    "padded, ids last": ('x, y, id\n0.5, -1.25, a\n2.5, 1500.75, "b"\n3.5, 0.125, c', NAMES),
    "old Mac": (ROWS.replace("\n", "\r"), NAMES),
    "declared delimiter": ("sep=;\n" + EUROPEAN, NAMES),
    "blank rows": ("\n,,\nid,x,y\n" + ROWS.replace("\n", "\n,,\n  \n"), NAMES),
    "title": ("Results of 2024,,\nRows:,3,\n\nid,x,y\n" + ROWS, NAMES),
    "title with commas": ("Results, March, final\n\nid,x,y\n" + ROWS, NAMES),
    "title, no header": ("Results\n" + BARE, NUMBERS),
    "sums below": (ROWS + "Total,6.5,1499.63", NAMES),
    "an id called total": (named("a", "b", "total"), ["a", "b", "total"]),
    "ids with rare line breaks": (named("a\u2028", "b\x85", "c"), ["a\u2028", "b\x85", "c"]),
    "title above pandas": ("Results, v2\n\n,0,1\n" + ROWS, NAMES),
    "margins": (",id,x,y,\n," + ROWS.replace("\n", ",\n,"), NAMES),
    "padded": ("id, x, y\n" + ROWS.replace(",", ", "), NAMES),
    "ids last": ("x,y,who\n0.5,-1.25,a\n2.5,1500.75,b\n3.5,0.125,c", NAMES),
    "savetxt": ("# x y\n" + BARE.replace(",", "  "), NUMBERS),
    "pandas": (",0,1\n" + named(0, 1, 2), NUMBERS),
    "pandas, named rows": (",0,1\n" + ROWS, NAMES),
    "pandas, no index": ("0,1\n" + BARE, NUMBERS),
    "pandas, index and ids": (",name,x,y\n" + named("4,a", "7,b", "9,c"), NAMES),
    "write.csv": ('"","V1","V2"\n' + named('"1"', '"2"', '"3"'), ["1", "2", "3"]),
    "write.table": (('"V1","V2"\n' + named('"a"', '"b"', '"c"')).replace(",", " "), NAMES),
    "years as headings": ("name,2019,2020\n" + ROWS, NAMES),
    "numeric ids": ("sample_id,x,y\n" + named(10, "1e5", "1.50"), ["10", "1e5", "1.50"]),
    "leading zeros": (named("007", "008", "010"), ["007", "008", "010"]),
    "ids that look missing": ("id,x,y\n" + named("NA", "nan", "#1"), ["NA", "nan", "#1"]),
    "ids with spaces": (named(" a", "b ", "c 1"), [" a", "b ", "c 1"]),
    "ids with delimiters": (named("a;b", "c;d", "e;f"), ["a;b", "c;d", "e;f"]),
    "ids with quotes": (named('"a,""b"""', '5" nail', '"c\r\nd"'), ['a,"b"', '5" nail', "c\r\nd"]),
}


@pytest.mark.parametrize(("content", "ids"), SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_vectors(read, content, ids):
    table = read(content)
    assert table.ids == ids
    assert table.vectors.tolist() == VALUES


FAULTS = {
    "": "the table is empty",
    "id,x,y\n": "no rows",
    "id,x,y\na,1,\nb,3,4\nc,5,6": r"row 2, column 3 \('y'\) is empty",
    "id,x,y\na,,\n" + ROWS: r"row 2, column 2 \('x'\) is empty",
    "id,x,y\nd,one,two\n" + ROWS: "row 2, column 2 .* holds 'one'",
    "id,x,y\n,1,2\n" + ROWS: "row 2, column 1 .* is empty",
    "id,x,y,z\n" + ROWS: r"row 2, column 4 \('z'\) is empty",
    "x,y\n1,2\n3,oops": "row 3, column 2 .* holds 'oops'",
    "x,y\n1,2\noops,3": "row 3, column 1 .* holds 'oops'",
    "x,y\n1.5,5%\n2.5,6%": "row 2, column 2 .* holds '5%'",
    "d,NA,NA\n" + ROWS: "row 1, column 2 holds 'NA'",
    "d,1,oops\n" + ROWS: "row 1, column 3 holds 'oops'.*--header",
    "7\n" + BARE: "row 1, column 2 is empty",
    ROWS + "\nd,1": "row 5, column 3 is empty",
    ROWS + "d,1,inf": "row 4, column 3 holds 'inf'",
    ROWS + "d,1,1e999": "row 4, column 3 holds '1e999'",
    ROWS + "d,1,1_0": "row 4, column 3 holds '1_0'",
    ROWS * 100 + "d,1,2,3": "row 301, column 4 holds '3', outside",
    ROWS * 100 + '"d,1,2\n' + ROWS: "row 301 opens a quotation mark",
    EUROPEAN + "d;1.234;2": "row 4, column 2 holds '1.234' among decimal commas",
    "x,ill\n" + "1.5,yes\n" * 300 + "2.5,maybe": "row 302, column 2 .* 'maybe' among booleans",
    "id,mass,x\na,12 kg,1.5\nb,7 kg,2.5": "row 2, column 2 .* holds '12 kg'.*--drop 2",
    "x,note\n" + "1.5,a\n" * 300 + '2.5,"b\n3.5,c': "row 302 opens a quotation mark",
    "id,x,y\na,1.5,(2.5)\nb,2.5,(1.0)": r"row 2, column 3 .* holds '\(2.5\)'",
    'id,n,v\na,1,"[0.5, 1.5]"\nb,1,"[2.5, 3.5]"': "row 2, column 3 .* read from Parquet",
    "a,b\nsome,words": "found no column of numbers",
    "PK\x03\x04": "damaged or locked workbook",
}


@pytest.mark.parametrize(("content", "message"), FAULTS.items(), ids=range(len(FAULTS)))
def test_a_fault_is_named(read, content, message):
    with pytest.raises(FastclustError, match=rf"table\.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "option", "readings"),
    [
        ("400,410\n" + BARE, "header", {True: VALUES, False: [[400, 410], *VALUES]}),
        ("0,1,2\n7,7,9", "header", {True: [[7, 7, 9]], False: [[0, 1, 2], [7, 7, 9]]}),
        ("0\n0.5\n1.5", "header", {True: [[0.5], [1.5]], False: [[0], [0.5], [1.5]]}),
        ("7,5\n2,05", "decimal", {",": [[7.5], [2.05]], ".": [[7, 5], [2, 5]]}),
        ("1,.5\n2,.25", "id_column", {1: [[0.5], [0.25]], "none": [[1, 0.5], [2, 0.25]]}),
        ("a\t1,250\nb\t7", "decimal", {",": [[1.25], [7]], ".": [[1250], [7]]}),
        ("x\n7,5\n2,5", "decimal", {",": [[7.5], [2.5]], ".": [[7, 5], [2, 5]]}),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(read, content, option, readings):
    with pytest.raises(FastclustError, match=f"--{option.replace('_', '-')}"):
        read(content)
    for choice, values in readings.items():
        assert read(content, **{option: choice}).vectors.tolist() == values


def test_small_whole_numbers_are_values(read):
    assert read("1,2,3\n4,5,6\n7,8,9").vectors.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]


def test_the_reading_tells_what_was_left_out(read):
    table = read("Pets\nid;kind;x\na;cat;1,5\na;dog;2", id_column="id")
    assert table.reading == (
        "Read 2 rows of 1 number with semicolons between cells, decimal commas, headings in row 2, "
        "ids in column 1 ('id'); left out row 1 ('Pets'), column 2 ('kind'). "
        "An earlier id is used again in 1 row."
    )


def test_wrong_options_are_refused(read):
    with pytest.raises(FastclustError, match="no column 'z'"):
        read("id,x,y\n" + ROWS, id_column="z")
    with pytest.raises(UsageError, match="decimal mark"):
        read(ROWS, decimal=";")


@pytest.mark.parametrize(("delimiter", "decimal"), [",.", ";,", "\t,", ",,", " ."])
def test_quick_and_slow_blocks_read_exactly(read, rng, monkeypatch, delimiter, decimal):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 600)
    monkeypatch.setattr(delimited, "BLOCK_BYTES_A_COLUMN", 1)
    values = rng.normal(size=(400, 3)) * 10.0 ** rng.integers(-9, 9, (400, 3))
    ids = ["n" + "".join(rng.choice(list('é.,;\n" x'), 3)) for _ in values]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    for name, row in zip(ids, values.tolist(), strict=True):
        writer.writerow([name, *(repr(value).replace(".", decimal) for value in row)])
        if rng.random() < 0.05:
            writer.writerow([""] * 4)
    table = read(file.getvalue())
    assert table.ids == ids
    np.testing.assert_array_equal(table.vectors, values)


def test_threads_do_not_change_the_table_or_the_fault_named(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    monkeypatch.setattr(delimited, "BLOCK_BYTES_A_COLUMN", 1)
    assert read(BARE * 100, n_jobs=3).vectors.tolist() == VALUES * 100
    with pytest.raises(FastclustError, match="row 301, column 2 is empty"):
        read(((BARE * 100 + "1.5,\n") * 3).replace("\n", "\r\n"), n_jobs=3)


@pytest.mark.parametrize(("content", "_"), SPELLINGS.values(), ids=SPELLINGS)
def test_arrow_and_the_reader_of_single_cells_agree(read, monkeypatch, content, _):
    quick = read(content)
    monkeypatch.setattr(delimited.Delimited, "_parse", lambda self, span: None)
    np.testing.assert_equal(read(content), quick)


def test_the_encoding_can_be_named_and_is_reported(read):
    table = read("id,x\nEspaña,1.5\nPerú,2.5".encode("cp850"), encoding="cp850")
    assert table.ids == ["España", "Perú"]
    assert "from cp850 text" in table.reading
    with pytest.raises(UsageError, match="unknown encoding"):
        read(ROWS, encoding="klingon")


def test_a_cut_gzip_file_is_refused(read):
    with pytest.raises(FastclustError, match=r"cannot read .*table\.csv"):
        read(gzip.compress(ROWS.encode())[:-12])
