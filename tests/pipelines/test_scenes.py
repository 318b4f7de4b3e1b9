import itertools
import shutil
import signal
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest

from fastclust import OSOM, FastclustError, cluster_scenes
from fastclust.io.state import State
from fastclust.osom import response
from fastclust.osom.settings import Settings
from fastclust.pipelines import scenes
from tests.osom.pictures import screenshot, views, write

KILLED_IN_A_TRANSACTION = """
import os, signal, sys
from functools import partial
from fastclust.io.state import State
from fastclust.pipelines import scenes

def set_setting(state, name, value, write=State.set_setting):
    if name == "network" and value["entered"] > 4:
        os.kill(os.getpid(), signal.SIGKILL)
    write(state, name, value)

State.set_setting, scenes.Settings = set_setting, partial(scenes.Settings, batch_size=3)
scenes.cluster_scenes(sys.argv[1], output=sys.argv[2])
"""


@pytest.fixture
def pile(tmp_path):
    """Scenes a and b, with three views and two, and c and d alone."""
    for scene, (name, count) in enumerate({"a": 3, "b": 2, "c": 1, "d": 1}.items()):
        for index, view in enumerate(views(scene)[:count]):
            write(tmp_path / "pile", f"{name}{index}", view)
    return tmp_path / "pile"


def groups(result):
    return {
        number: " ".join(sorted(Path(row.name).stem for row in rows))
        for number, rows in result.groups.items()
    }


def run(pile, **options):
    """Return the groups, and how many photos each step worked on."""
    work = Counter()
    result = cluster_scenes(
        pile,
        output=pile.parent / "out",
        progress=lambda step, done, total: work.__setitem__(step, total),
        **options,
    )
    return groups(result), (work["Describing"], work["Matching"])


def files(folder):
    return [(folder / name).read_bytes() for name in ("clusters.csv", "links.csv")]


USUAL = {0: "a0 a1 a2", 1: "b0 b1"}


def test_rows_links_and_reasons(pile):
    write(pile, "blank", np.full((300, 400), 90, np.uint8))
    write(pile, "blurred", cv2.GaussianBlur(views(0)[0], (0, 0), 25))
    shutil.copy(pile / "c0.png", pile / "copy.png")
    result = cluster_scenes(pile)
    assert sorted(groups(result).values()) == ["a0 a1 a2", "b0 b1", "c0 copy"]
    reasons = {Path(row.name).stem: row.reason for row in result.rows if row.status == "unmatched"}
    assert reasons.keys() == {"blank", "blurred", "d0"}
    assert "blank" in reasons["blank"]
    assert "no match" in reasons["d0"]
    assert all(0.5 < row.confidence <= 1 for rows in result.groups.values() for row in rows)
    assert len(result.links) == 5
    for first, second, matches, points in result.links:
        assert result.labels[first] == result.labels[second]
        assert 0 < len(points) <= matches
        assert 0 <= points.min() <= points.max() <= 1


@pytest.mark.parametrize("names", [["a0"], ["a0", "b0"], []])
def test_too_few_photos_for_a_scene(pile, names):
    write(pile, "blank", np.zeros((50, 50), np.uint8))
    result = cluster_scenes([pile / f"{name}.png" for name in [*names, "blank"]])
    assert {row.status for row in result.rows} == {"unmatched"}


def test_names_and_threads_change_nothing(pile):
    def found(**options):
        result = cluster_scenes(pile, **options)
        return {Path(row.name).stem[-2:]: (row.cluster, row.confidence) for row in result.rows}

    before = found(n_jobs=1)
    for index, path in enumerate(sorted(pile.iterdir(), reverse=True)):
        path.rename(pile / f"{index}{path.name}")
    assert found(n_jobs=3) == before


def test_changed_settings_are_noticed_and_redo_no_more_than_they_must(pile):
    assert run(pile) == (USUAL, (7, 7))
    assert run(pile) == (USUAL, (0, 0))
    assert run(pile, min_size=3) == ({0: "a0 a1 a2"}, (0, 0))
    assert run(pile, strictness=1000) == ({}, (0, 7))
    assert run(pile, size=300) == ({2: "a0 a1 a2", 3: "b0 b1"}, (7, 7))  # No number is used twice.


def test_added_removed_and_changed_photos(pile):
    run(pile)
    for index, view in enumerate(views(2, 4)[1:], 1):
        write(pile, f"c{index}", view)
    assert run(pile) == (USUAL | {2: "c0 c1 c2 c3"}, (3, 3))
    (pile / "b0.png").unlink()
    write(pile, "a0", views(3)[1])
    assert run(pile)[0] == {0: "a1 a2", 2: "c0 c1 c2 c3", 3: "a0 d0"}


def test_removing_a_bridge_parts_its_scene_and_restoring_it_takes_the_lower_number(tmp_path):
    wide, pile = np.hstack([views(scene)[0] for scene in range(3)]), tmp_path / "pile"
    for left in (0, 10, 20, 300, 600, 610):
        write(pile, left, wide[:, left : left + 420])
    assert run(pile)[0] == {0: "0 10 20 300 600 610"}
    (pile / "300.png").rename(tmp_path / "300.png")
    assert run(pile)[0] == {0: "0 10 20", 1: "600 610"}
    (tmp_path / "300.png").rename(pile / "300.png")
    assert run(pile)[0] == {0: "0 10 20 300 600 610"}


@pytest.mark.parametrize("removed", range(3))
def test_a_neuron_outlives_any_of_its_photos(tmp_path, removed):
    for left in range(3):
        write(tmp_path / "pile", left, views(1)[0][:, left:])
    run(tmp_path / "pile")
    (tmp_path / f"pile/{removed}.png").unlink()
    assert run(tmp_path / "pile") == ({0: " ".join("012".replace(str(removed), ""))}, (0, 2))


def test_the_vocabulary_is_refitted_when_the_collection_has_doubled(pile):
    paths = sorted(pile.iterdir())
    counts = []
    for count in (3, 5, 6, 7):
        steps = {}
        result = cluster_scenes(
            paths[:count],
            output=pile.parent / "out",
            progress=lambda step, done, total, steps=steps: steps.update({step: total}),
        )
        counts.append(steps["Matching"])
    assert (counts, groups(result)) == ([3, 2, 6, 1], USUAL)


def test_a_run_stopped_at_any_write_goes_on_to_the_same_result(pile, tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "Settings", partial(Settings, batch_size=3))
    write(pile, "twin", views(0)[0][1:])
    cluster_scenes(pile, output=tmp_path / "unbroken", size=256)
    real_write = State.set_setting
    for last in itertools.count():
        writes, output = itertools.count(), tmp_path / f"out{last}"

        def failing(state, name, value, last=last, writes=writes):
            if next(writes) == last:
                raise KeyboardInterrupt
            real_write(state, name, value)

        monkeypatch.setattr(State, "set_setting", failing)
        try:
            cluster_scenes(pile, output=output, size=256)
            break
        except KeyboardInterrupt:
            cluster_scenes(pile, output=output, size=256)
        assert files(output) == files(tmp_path / "unbroken")
    assert last > 5


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_run_goes_on_from_its_last_batch(pile, tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "Settings", partial(Settings, batch_size=3))
    command = [sys.executable, "-c", KILLED_IN_A_TRANSACTION, pile, tmp_path / "out"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert run(pile) == (USUAL, (0, 4))
    cluster_scenes(pile, output=tmp_path / "unbroken")
    assert files(tmp_path / "out") == files(tmp_path / "unbroken")


def test_embeddings_choose_the_candidates(pile, monkeypatch):
    monkeypatch.setattr(scenes, "Settings", partial(Settings, n_candidates=1))
    vectors = {path: np.eye(4)["abcd".index(path.name[0])] for path in pile.iterdir()}
    assert run(pile, embeddings=vectors) == (USUAL, (7, 7))
    assert run(pile, embeddings=vectors) == (USUAL, (0, 0))
    vectors[pile / "b1.png"] = vectors[pile / "c0.png"]
    assert run(pile, embeddings=vectors) == ({0: "a0 a1 a2"}, (0, 1))
    del vectors[pile / "d0.png"]
    with pytest.raises(FastclustError, match=r"lack 1 of 7 photos, such as .*d0\.png"):
        run(pile, embeddings=vectors)
    assert run(pile)[1] == (0, 7)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"strictness": 0}, "strictness"),
        ({"min_size": 0}, "min_size"),
        ({"size": 20}, "size must be from 128"),
        ({"colmap": True}, "output folder"),
        ({"embeddings": np.eye(3)}, "a mapping"),
        ({"embeddings": {"a": [1], "b": [1, 2]}}, r"lengths \[1, 2\]"),
        ({"embeddings": {"a": [np.nan]}}, "embedding of a contains NaN"),
    ],
)
def test_a_bad_option_is_named(tmp_path, bad, message):
    with pytest.raises(ValueError, match=message):
        cluster_scenes(tmp_path, **bad)


def test_an_output_folder_loads_as_a_model_and_is_not_overwritten_by_one(pile):
    run(pile)
    model = OSOM.load(pile.parent / "out")
    assert model.predict([views(1)[2], views(5)[0]]).tolist() == [1, -1]
    with pytest.raises(FastclustError, match="state of an output folder"):
        model.save(pile.parent / "out")


@pytest.fixture
def street(tmp_path):
    """Three views at one end and two at the other, which overlap only a little."""
    wide = np.hstack([views(scene)[0] for scene in range(2)])
    for left in (0, 20, 40, 400, 420):
        write(tmp_path / "pile", left, np.rot90(wide[:, left : left + 420], left // 20))
    return tmp_path / "pile"


def test_confidence_shows_the_weak_join_and_two_names_part_it_there(street):
    result = cluster_scenes(street)
    confidence = [row.confidence for row in result.rows]
    assert set(result.labels) == {0}
    assert confidence[3] == confidence[4] < min(confidence[:3])
    result = cluster_scenes(street, names={street / "0.png": "west", street / "420.png": "east"})
    assert groups(result) == {0: "0 20 40", 1: "400 420"}
    assert min(row.confidence for row in result.rows) > confidence[4]
    assert any(result.labels[link.first] != result.labels[link.second] for link in result.links)


def test_an_unmatched_photo_is_offered_the_scene_of_its_nearest_embedding(pile):
    vectors = {path: [1, path.name[0] in "bc"] for path in pile.iterdir()}
    rows = cluster_scenes(pile, embeddings=vectors).rows
    assert [row.likeliest for row in rows] == [-1] * 5 + [1, 0]


def test_a_borderline_pair_is_admitted_by_a_closer_look_once_its_files_can_be_read(
    tmp_path, monkeypatch
):
    slanted = cv2.warpAffine(views(0)[0], np.float32([[0.55, 0.2, 0], [0, 0.9, 0]]), (300, 300))
    for name, pixels in enumerate([views(0)[0], slanted]):
        write(tmp_path / "pile", name, pixels)
    monkeypatch.setattr(response, "CONCLUSIVE", np.inf)
    (link,) = OSOM().fit([views(0)[0], slanted])._network.links.values()
    strictness = 1.1 * link.evidence / Settings().least_evidence
    with monkeypatch.context() as patch:
        patch.setattr(scenes.Originals, "read", lambda self, photo: None)
        assert run(tmp_path / "pile", strictness=strictness)[0] == {}
    assert run(tmp_path / "pile", strictness=strictness) == ({0: "0 1"}, (0, 0))


def test_stored_links_are_judged_again_once(tmp_path, monkeypatch):
    for name, photo in enumerate([*views(0)[:2], views(1)[0], views(2)[0]]):
        write(tmp_path / "pile", name, screenshot(photo, np.random.default_rng(0)))
    with monkeypatch.context() as patch:
        patch.setattr(response, "find_overlay", lambda *arguments: None)
        patch.setattr(scenes, "VERIFICATION", None)
        assert run(tmp_path / "pile")[0] == {0: "0 1 2 3"}
    assert run(tmp_path / "pile", n_jobs=2)[0] == {0: "0 1"}
    assert run(tmp_path / "pile") == ({0: "0 1"}, (0, 0))
