import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from fastclust import FastclustError, cluster_scenes
from fastclust.errors import UsageError
from fastclust.pipelines.find import find
from tests.osom.pictures import views, write


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Scene a has three views, and b and c one each. Queries show a, b and something else."""
    root = tmp_path_factory.mktemp("find")
    for scene, (name, count) in enumerate({"a": 3, "b": 1, "c": 1, "z": 0}.items()):
        *kept, query = views(scene, count + 1)
        write(root / "queries", name, query)
        for index, view in enumerate(kept):
            write(root / "pile", f"{name}{index}", view)
    cluster_scenes(root / "pile", output=root / "out", names={root / "pile/a0.png": "=Café"})
    return root


def stems(hits, verified):
    return [Path(hit.path).stem for hit in hits if hit.verified == verified]


def test_verified_hits_come_first_and_the_folder_is_untouched(archive):
    before = {path: path.read_bytes() for path in (archive / "out").glob("*.*")}
    hits = find(archive / "out", archive / "queries/a.png")
    assert sorted(stems(hits[:3], True)) == ["a0", "a1", "a2"]
    assert sorted(stems(hits[3:], False)) == ["b0", "c0"]
    assert [(hit.cluster, hit.name) for hit in hits] == [(0, "=Café")] * 3 + [(-1, "")] * 2
    assert [hit.matches > 10 for hit in hits] == [True] * 3 + [False] * 2
    assert find(archive / "out", archive / "queries/a.png", top=2) == hits[:2]
    assert {path: path.read_bytes() for path in (archive / "out").glob("*.*")} == before


def test_a_photo_that_is_alone_is_found_and_a_stranger_is_not(archive):
    hits = find(archive / "out", archive / "queries", top=1, n_jobs=3)
    assert [(Path(hit.query).stem, hit.verified) for hit in hits] == [
        *((name, True) for name in "abc"),
        ("z", False),
    ]
    assert stems(hits[1:], True) == ["b0", "c0"]


def test_every_copy_and_near_copy_is_listed_without_the_originals(tmp_path):
    for left in range(3):
        write(tmp_path / "pile", left, views(1)[0][:, left:])
    shutil.copy(tmp_path / "pile/0.png", tmp_path / "pile/copy.png")
    cluster_scenes(tmp_path / "pile", output=tmp_path / "out", size=300)
    (tmp_path / "pile").rename(tmp_path / "away")
    found = stems(find(tmp_path / "out", tmp_path / "away/2.png"), True)
    assert (found[0], sorted(found)) == ("2", ["0", "1", "2", "copy"])


def test_embeddings_order_the_unverified_hits(archive, tmp_path):
    vectors = {path: np.eye(3)["abc".index(path.name[0])] for path in (archive / "pile").iterdir()}
    cluster_scenes(archive / "pile", output=tmp_path / "out", embeddings=vectors)
    write(tmp_path, "night", np.zeros((50, 50), np.uint8))
    night = tmp_path / "night.png"
    hits = find(tmp_path / "out", night, embeddings={night: [0, 1, 2]}, top=2)
    assert stems(hits, False) == ["c0", "b0"]
    for output, embeddings, message in [
        (tmp_path, None, "made with embeddings"),
        (archive, {night: [0, 1, 2]}, "made without embeddings"),
        (tmp_path, {night: [0, 1]}, "2 columns"),
        (tmp_path, vectors, r"lack .*night\.png"),
    ]:
        with pytest.raises(UsageError, match=message):
            find(output / "out", night, embeddings=embeddings)


def test_what_cannot_be_searched_for_is_named(archive, tmp_path):
    write(tmp_path, "blank", np.zeros((50, 50), np.uint8))
    (tmp_path / "notes.txt").write_text("no photo")
    assert find(archive / "out", tmp_path) == []
    with pytest.raises(FastclustError, match=r"blank\.png: blank"):
        find(archive / "out", tmp_path / "blank.png")
    with pytest.raises(UsageError, match="no such file"):
        find(archive / "out", tmp_path / "absent.png")
    with pytest.raises(UsageError, match="holds no result"):
        find(tmp_path, tmp_path / "blank.png")
    cluster_scenes(tmp_path / "blank.png", output=tmp_path / "out")
    with pytest.raises(FastclustError, match="holds no photos"):
        find(tmp_path / "out", archive / "queries")


def test_the_command_prints_safe_csv_and_goes_past_a_bad_file(archive, tmp_path):
    (tmp_path / "cut.png").write_bytes(cv2.imencode(".png", views(0)[0])[1][:99])
    photos = tmp_path / "cut.png", archive / "queries/a.png"
    command = [sys.executable, "-m", "fastclust", "find", archive / "out", *photos, "--top", "4"]
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, env=env)
    header, *rows = csv.reader(io.StringIO(done.stdout))
    assert header == ["query", "path", "cluster", "name", "matches", "verified"]
    assert [(row[3], row[5]) for row in rows] == [("'=Café", "true")] * 3 + [("", "false")]
    assert "cut.png" in done.stderr
