import numpy as np

from fastclust.io.outcome import Link, Outcome, Row
from fastclust.io.report import contents, previews, write_report
from fastclust.io.report.contents import Contents


def test_the_weak_link_between_two_halves_is_a_tie():
    rows = [Row(str(i), 0, "ok", typicality=-i) for i in range(4)]
    pairs = [(0, 1, 90), (2, 3, 80), (1, 2, 7), (0, 3, 6)]
    links = [Link(*pair, np.zeros((0, 4), np.float16)) for pair in pairs]
    ties = Contents(Outcome("scenes", rows, links=links)).data()["ties"]
    assert ties == {0: (1, 90), 1: (0, 90), 2: (1, 7), 3: (2, 80)}


def test_thinning_spares_small_groups_and_both_ends_of_large_ones(monkeypatch):
    monkeypatch.setattr(contents, "MAX_ITEMS", 12)
    monkeypatch.setattr(contents, "ENDS", 2)
    rows = [Row(str(i), int(i >= 44), "ok", typicality=-i) for i in range(47)]
    listed = Contents(Outcome("vectors", [*rows, Row("x", status="skipped")]))
    assert listed.items == [0, 1, 2, 12, 22, 32, 42, 43, 44, 45, 46, 47]
    assert [section.size for section in listed.sections] == [44, 3, 0, 1]


def test_one_column_is_mapped_along_a_line():
    outcome = Outcome("vectors", [Row(n, 0, "ok") for n in "abc"], vectors=np.c_[[1.0, 2, 5]])
    assert Contents(outcome).data()["map"] == {"x": [0, 500, 2000], "y": [1000] * 3, "steps": 2000}


def test_previews_beside_the_page_go_when_no_longer_needed(scenes, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(previews, "PAGE_BYTES", 0)
        assert "/9j/" not in write_report(scenes, tmp_path).read_text("utf-8")
    assert len(list((tmp_path / previews.FOLDER).iterdir())) == 1
    assert write_report(scenes, tmp_path).read_text("utf-8").count('"/9j/') == 15
    assert not (tmp_path / previews.FOLDER).exists()
