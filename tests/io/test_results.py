import csv

import numpy as np
import pytest

from fastclust.errors import FastclustError
from fastclust.io.outcome import Link, Outcome, Row
from fastclust.io.results import escape, read_clusters, unescape, write_clusters, write_links


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_rows_come_back_as_they_were(tmp_path):
    rows = [
        Row('/a, "b"/é🙂\n\r.jpg', 0, "ok", confidence=0.5),
        Row("/caf\udce9.pdf", 1, "ok", page=2, confidence=0.0),
        Row("/caf\\udce9.pdf", status="skipped", reason="-the file is empty"),
    ]
    table = cells(write_clusters(Outcome("documents", rows), tmp_path))
    assert table[0][:6] == ["path", "cluster", "status", "reason", "page", "confidence"]
    assert table[1][:6] == [rows[0].name, "0", "ok", "", "", "0.500"]
    assert table[2][0] == "/caf\\udce9.pdf"
    assert read_clusters(tmp_path) == rows


def test_ids_stay_as_typed_unless_they_would_run(tmp_path):
    plain = ["007", "1e5", "-3", "+1.5", " a ", "'quoted'", "a=b", "C:\\users"]
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1", "'=1"]
    outcome = Outcome("vectors", [Row(name) for name in plain + formulas])
    written = [row[0] for row in cells(write_clusters(outcome, tmp_path))]
    assert written == ["id", *plain, *(f"'{name}" for name in formulas)]
    assert read_clusters(tmp_path) == outcome.rows


def test_any_text_survives_the_escape(rng):
    pieces = ["\\", "u", "dce9", "005c", "\udce9", "'", "=", "-", "1", " "]
    for _ in range(5000):
        text = "".join(pieces[i] for i in rng.integers(len(pieces), size=rng.integers(7)))
        assert unescape(escape(text).encode().decode()) == text


def test_links_name_both_photos(tmp_path):
    rows = [Row("/a", 3, "ok"), Row("/b", 3, "ok")]
    outcome = Outcome("scenes", rows, links=[Link(1, 0, 17, np.zeros((0, 4), np.float16))])
    assert cells(write_links(outcome, tmp_path))[1:] == [["/b", "/a", "17", "3"]]


def test_a_missing_or_foreign_table_is_explained(tmp_path):
    with pytest.raises(FastclustError, match="No such file"):
        read_clusters(tmp_path)
    (tmp_path / "clusters.csv").write_text("path,cluster,status\n/a,one,ok\n")
    with pytest.raises(FastclustError, match=r"line 2.*'one'"):
        read_clusters(tmp_path)
    with pytest.raises(FastclustError, match="will not overwrite"):
        write_clusters(Outcome("images", []), tmp_path)
