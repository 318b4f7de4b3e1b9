import json
import os
import subprocess
import sys

import numpy as np
import pytest

from fastclust.io.results import read_clusters
from tests.samples import prose, run, write_texts, write_weaves


def test_the_demo_sorts_its_photos(tmp_path):
    done = run("demo", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert "Found 6 scenes" in done.stderr
    scored = run("score", "fastclust-demo", "--truth", "fastclust-demo/truth.csv", cwd=tmp_path)
    assert "B-cubed F               1.000" in scored.stdout


def test_images_are_scored_by_their_folders(tmp_path):
    write_weaves(tmp_path / "in", [8, 7, 6])
    done = run("images", "in", "-k", 3, "--json", "--quiet", "--sort-into", "sorted", cwd=tmp_path)
    assert done.stderr == "" or "Compiling" in done.stderr
    assert [group["size"] for group in json.loads(done.stdout)["groups"]] == [8, 7, 6]
    assert len(list((tmp_path / "sorted").glob("*/*.png"))) == 21
    assert json.loads(run("score", "fastclust-images", "--json", cwd=tmp_path).stdout)["nmi"] == 1


def test_vectors_keep_their_ids(tmp_path, rng):
    ids = [f"{at:03}" for at in range(39)] + ["=1+1"]
    points = rng.normal(size=(40, 3)) + 20 * (np.arange(40) >= 25)[:, None]
    lines = [";".join([name, *map(str, point)]) for name, point in zip(ids, points, strict=True)]
    (tmp_path / "table.csv").write_text("\n".join(["id;x;y;z", *lines]).replace(".", ","))
    assert run("vectors", "table.csv", "-o", "out", cwd=tmp_path).returncode == 0
    rows = read_clusters(tmp_path / "out")
    assert [(row.name, row.cluster) for row in rows] == list(
        zip(ids, [0] * 25 + [1] * 15, strict=True)
    )


def test_the_summary_says_why_rows_are_in_no_group(tmp_path):
    (write_texts(tmp_path / "in", [2]) / "figures.txt").write_text("1 2 3")
    done = run("documents", "in", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["unmatched_because"] == {"no text": 1}
    assert "Unmatched 1: no text" in done.stderr


def test_odd_names_come_through_a_list_and_never_reach_the_terminal_raw(tmp_path):
    names = ["a b,\"c'.TXT", "\x1b[31mred", os.fsdecode(b"caf\xe9")]
    for seed, name in enumerate(names):
        (tmp_path / name).write_text(prose(0, seed))
    (tmp_path / "new\nline").write_text(prose(0, 9))
    options = ["--files-from", "-", "-o", "out", "--descriptor", "published", "-k", 4]
    done = run(
        "documents",
        "new\nline",
        os.fsdecode(b"caf\xe9"),
        *options,
        input="\n".join([*names[:2], "gone"]),
        cwd=tmp_path,
    )
    assert "\x1b" not in done.stderr
    statuses = {
        os.path.relpath(row.name, tmp_path): row.status for row in read_clusters(tmp_path / "out")
    }
    assert statuses == dict.fromkeys([*names, "new\nline"], "ok") | {"gone": "skipped"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("documents", 2, "name at least one"),
        ("documents texts typo", 2, "no such file or folder: typo"),
        ("documents texts -k 9", 2, "only 3 different"),
        ("documents texts --copy", 2, "needs --sort-into"),
        ("documents texts -o texts/language0/0.txt", 1, "cannot make the folder"),
        ("documents texts -k 0", 2, "'-k'"),
        ("documents texts --by color", 2, "'color'"),
        ("documents texts --files-from typo", 2, "no such file or folder: typo"),
        ("documents texts --names typo", 2, "no such file or folder: typo"),
        ("names nothing", 2, "holds no result"),
        ("images nothing", 1, "no files in nothing"),
        ("vectors texts", 1, "texts"),
        ("score nothing", 1, "clusters.csv"),
    ],
)
def test_an_expected_failure_is_one_line(tmp_path, arguments, status, message):
    write_texts(tmp_path / "texts", [3])
    (tmp_path / "nothing").mkdir()
    done = run(*arguments.split(), cwd=tmp_path)
    assert done.returncode == status
    (line,) = done.stderr.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import fastclust.cli", {"numpy", "rich"}),
        ("from fastclust.kernels import glcm, knn, complete_linkage", {"numba", "cv2"}),
        ("import fastclust; fastclust.cluster_documents('.')", {"sklearn", "cv2", "PIL"}),
        ("from fastclust import cluster_scenes, cluster_images, cluster_vectors", {"sklearn"}),
    ],
)
def test_nothing_slow_is_imported_without_need(tmp_path, code, unwanted):
    write_texts(tmp_path, [3, 3])
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert not unwanted & set(loaded.stdout.split())


def test_names_are_given_shown_listed_and_dropped(tmp_path):
    write_texts(tmp_path / "in", [3, 2])
    (tmp_path / "names.csv").write_text("path,name\nin/language1/0.txt,=é\x1b[31m\n", "utf-8")
    done = run(
        "documents", "in", "-k", 2, "-o", "out", "--names", "names.csv", "--json", cwd=tmp_path
    )
    assert [group["name"] for group in json.loads(done.stdout)["groups"]] == ["", "=é\x1b[31m"]
    assert "=é\\x1b[31m" in done.stderr
    listed = run("names", "out", cwd=tmp_path, encoding="utf-8").stdout.splitlines()
    assert listed == ["path,page,name", f"{tmp_path / 'in/language1/0.txt'},,'=é\x1b[31m"]
    assert "names of 1 input." in run("names", "out", "--drop-all", cwd=tmp_path).stderr
