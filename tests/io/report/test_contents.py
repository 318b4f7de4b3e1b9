import numpy as np
import pytest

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
    rows[7].given = "named"
    assert Contents(Outcome("vectors", rows)).items[:9] == [0, 1, 2, 7, 12, 22, 32, 42, 43]


def test_members_fall_by_confidence_before_typicality():
    ranks = [(0.77, 9), (1, 1), (0.999, 2), (0.9, 0)]
    rows = [Row("v", 0, "ok", confidence=sure, typicality=rank) for sure, rank in ranks]
    assert Contents(Outcome("vectors", rows)).items == [2, 1, 3, 0]


def test_a_link_between_groups_is_no_tie():
    rows = [Row(str(i), cluster, "ok") for i, cluster in enumerate([0, 0, 1, -1, -1])]
    links = [Link(i, i + 1, 10 + i, np.zeros((0, 4), np.float16)) for i in range(4)]
    assert Contents(Outcome("scenes", rows, links=links)).ties.keys() == {0, 1}


def places(labels, vectors):
    rows = [Row(str(i), int(label), "ok") for i, label in enumerate(labels)]
    listed = Contents(Outcome("vectors", rows, vectors=vectors))
    drawn = listed.data()["map"]
    return np.c_[drawn["x"], drawn["y"]][np.argsort(listed.items)] / drawn["steps"]


@pytest.mark.parametrize(("columns", "scale"), [(3, 1), (10, 1e-30), (60, 1e100)])
def test_no_group_lies_on_another(columns, scale):
    rng = np.random.default_rng(columns)
    labels = np.repeat(np.arange(-1, 29), [1, 2, 900, *rng.integers(1, 60, 27)])
    vectors = rng.normal(size=(30, columns))[labels] + rng.standard_t(2, (len(labels), columns))
    drawn = places(labels, vectors * scale)
    assert 0 <= drawn.min() < drawn.max() <= 1
    for label in range(-1, 29):
        own = drawn[labels == label]
        inside = ((drawn >= own.min(axis=0)) & (drawn <= own.max(axis=0))).all(axis=1)
        assert set(labels[inside]) == {label}


def test_alike_groups_are_neighbors_and_a_group_shows_its_parts():
    centers = np.array([[0, 0, 0], [99, 0, 0], [0, 9, 0], [99, 9, 0]])
    labels = np.repeat(range(4), 20)
    vectors = centers[labels] + np.tile([[0.0, 0, -1], [0, 0, 1]], (40, 1))
    drawn = places(labels, vectors).reshape(4, 10, 2, 2)
    assert (drawn[..., 0].mean(axis=(1, 2)) < 0.5).tolist() in ([1, 0, 1, 0], [0, 1, 0, 1])
    assert np.abs(drawn[:, :, 0] - drawn[:, :, 1]).max(axis=2).min() > 0.1


@pytest.mark.parametrize("columns", [2, 3, 40])
def test_equal_vectors_have_a_place(columns):
    assert places([0, 0, 0], np.ones((3, columns))).tolist() == [[0.5, 0.5]] * 3


def test_one_column_is_mapped_along_a_line():
    assert places([0, 0, 0], np.c_[[1.0, 2, 5]]).tolist() == [[0, 0.5], [0.25, 0.5], [1, 0.5]]


def test_previews_beside_the_page_go_when_no_longer_needed(scenes, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(previews, "PAGE_BYTES", 0)
        assert "/9j/" not in write_report(scenes, tmp_path).read_text("utf-8")
    assert len(list((tmp_path / previews.FOLDER).iterdir())) == 1
    assert write_report(scenes, tmp_path).read_text("utf-8").count('"/9j/') == 15
    assert not (tmp_path / previews.FOLDER).exists()
