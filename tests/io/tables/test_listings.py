import io
import os

import numpy as np
import pytest

from fastclust.errors import FastclustError
from fastclust.io.tables import (
    read_embeddings,
    read_file_list,
    read_names,
    read_records,
    read_truth,
)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("é, 1.jpg", "b.jpg"):
        (tmp_path / "in" / name).touch()
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    "content",
    [
        'path,label\n"in/é, 1.jpg",01\nin/b.jpg,\n'.encode(),
        'file,kind\n"in/e\u0301, 1.jpg",01\nin/b.jpg,'.encode(),
        '"in/é, 1.jpg",01\n./in/../in/b.jpg'.encode(),
        "Title;;\n\nLabel;Note;Path\n01 ;;in\\é, 1.jpg\n;;\n;x;in\\b.jpg ".encode("utf-8-sig"),
        "in/é, 1.jpg\t01\r\nin/b.jpg\t\r\n".encode("utf-16"),
    ],
)
def test_truth_is_keyed_by_paths_from_the_tables_folder(table, content):
    table.write_bytes(content)
    assert read_truth(table) == {
        (str(table.parent / "in/é, 1.jpg"), None): "01",
        (str(table.parent / "in/b.jpg"), None): "",
    }


def test_truth_may_name_pages_and_ids(table):
    table.write_text("id,page,label\n007,2.0,a\n'=1,,b")
    assert read_truth(table, paths=False) == {("007", 2): "a", ("=1", None): "b"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found no labels"),
        ("a.jpg\nb.jpg", "found no labels"),
        ("path,label\na,x\na,y", "row 3 labels '.*a' as 'y', but an earlier row as 'x'"),
        ("path,label\na,b.jpg,x", "row 2 has 3 cells, not 2"),
        ("path,page\na,1", "no column is headed 'label'"),
        ("path,label\n,x", "row 2, column 1 is empty"),
        ("path,label,page\na,x,0", "pages count from 1"),
    ],
)
def test_a_faulty_truth_is_refused(table, content, message):
    table.write_text(content)
    with pytest.raises(FastclustError, match=message):
        read_truth(table)


def test_names_stay_text(table):
    table.write_text("Name;ID;page\nNA;007;\n1.0;008;2\n;009;\n'=x;007;")
    assert read_names(table, paths=False) == [
        ("007", None, "NA", None),
        ("008", 2, "1.0", None),
        ("009", None, "", None),
        ("007", None, "=x", None),
    ]


def test_an_edited_result_gives_its_groups_with_or_without_names(table):
    photo = str(table.parent / "in/b.jpg")
    table.write_text("path,cluster,status,name\nin/b.jpg,-1,ok,Tower")
    assert read_names(table) == [(photo, None, "Tower", -1)]
    table.write_text("path;cluster;status\nin/b.jpg;3;ok")
    assert read_names(table) == [(photo, None, "", 3)]
    table.write_text("path,cluster\nin/b.jpg,3")
    with pytest.raises(FastclustError, match="and 'name'"):
        read_names(table)


def test_records_are_found_by_a_heading_and_may_be_long(table):
    long = "word, " * 30_000
    table.write_text(f'Export\n\nid,Text \n1,"two\nlines; here"\n2,"{long}"\n')
    records = read_records(table, "text")
    assert records.headings == ["id", "Text"]
    assert [row.at(records.column) for row in records.rows] == ["two\nlines; here", long]
    with pytest.raises(FastclustError, match="no column is headed 'body'"):
        read_records(table, "body")


def test_embeddings_prefer_paths_to_other_ids(table):
    table.write_text("id,path,x\n7,in/b.jpg,1.5")
    assert read_embeddings(table)[0] == [str(table.parent / "in/b.jpg")]


def test_embeddings_come_from_a_table_or_an_archive(table):
    table.write_text("path,0,1\nin/b.jpg,1,2\n/c.jpg,3,4")
    np.savez(table.with_suffix(".npz"), paths=["in/b.jpg", "/c.jpg"], vectors=[[1, 2], [3, 4]])
    for path in (table, table.with_suffix(".npz")):
        paths, vectors = read_embeddings(path)
        assert paths == [str(table.parent / "in/b.jpg"), "/c.jpg"]
        assert vectors.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "message"), [("1.5,2\n3.5,4", "no paths"), ("a,1\n./a,2", "two different vectors")]
)
def test_embeddings_need_one_vector_a_path(table, content, message):
    table.write_text(content)
    with pytest.raises(FastclustError, match=message):
        read_embeddings(table)


@pytest.mark.parametrize(
    "content",
    [
        "in/é, 1.jpg\n\nin/b.jpg\ngone\n".encode(),
        "./in/é, 1.jpg\0./in/b.jpg\0gone\0".encode(),
        '"in\\é, 1.jpg"\r\nin/b.jpg \r\ngone'.encode("utf-16"),
        "in/é, 1.jpg\r\nin/b.jpg\r\ngone".encode("utf-8-sig"),
    ],
)
def test_a_file_list_starts_from_the_working_folder(table, monkeypatch, content):
    monkeypatch.chdir(table.parent)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    (table.parent / "in/list").write_bytes(content)
    expected = [str(table.parent / name) for name in ("in/é, 1.jpg", "in/b.jpg", "gone")]
    assert read_file_list("in/list") == read_file_list("-") == expected


def test_a_file_list_keeps_the_bytes_of_names(table):
    paths = [table.parent / name for name in ("caf\udce9", "café ", "a\nb")]
    try:
        for path in paths:
            path.touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    table.write_bytes(b"\0".join(map(os.fsencode, paths)))
    assert read_file_list(table) == list(map(str, paths))
