"""The output folder remembers, whatever happens to a run."""

import os
import resource
import signal
import subprocess
import sys
from collections import Counter

import pytest

from fastclust import FastclustError, cluster_documents
from fastclust.io.results import read_clusters
from fastclust.pipelines import stage, tasks
from tests.samples import prose, run, write_texts

KILLED_RUN = """
import os, signal, sys, fastclust
def progress(step, done, total):
    if step == sys.argv[3] and 2 * done >= total - 1:
        os.kill(os.getpid(), signal.SIGKILL)
fastclust.cluster_documents(sys.argv[1], 5, output=sys.argv[2], progress=progress)
"""


def work_done(*arguments, **options):
    steps = Counter()

    def progress(step, done, total):
        steps[step] = done

    return cluster_documents(*arguments, progress=progress, **options), steps


@pytest.fixture
def texts(tmp_path):
    folder = write_texts(tmp_path / "texts", [40, 30])
    for path in folder.rglob("*.txt"):
        os.utime(path, (0, 0))
    return folder


def test_only_new_content_is_described(texts, tmp_path):
    out = tmp_path / "out"
    assert work_done(texts, output=out)[1]["Describing"] == 70
    steps = work_done(texts, output=out)[1]
    assert (steps["Reading"], steps["Describing"]) == (0, 0)

    (texts / "language1").rename(texts / "moved")
    (texts / "language0/0.txt").unlink()
    changed = texts / "language0/1.txt"
    changed.write_text(prose(1, 99, words=999)[: changed.stat().st_size])
    os.utime(changed, (0, 0))  # The same size and time as before.
    result, steps = work_done(texts, 2, output=out)
    assert steps["Describing"] == 1
    assert result.labels.tolist() == [1] + [0] * 38 + [1] * 30
    assert [row.name for row in read_clusters(out)] == result.paths
    assert prose(0, 0)[:80].encode() not in (out / "fastclust.sqlite").read_bytes()
    assert work_done(texts, output=out, descriptor="published")[1]["Describing"] == 69


@pytest.mark.parametrize("step", ["Reading", "Describing", "Grouping", "Writing"])
def test_a_killed_run_goes_on_to_the_same_groups(texts, tmp_path, step):
    command = [sys.executable, "-c", KILLED_RUN, texts, tmp_path / "out", step]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    result, steps = work_done(texts, 5, output=tmp_path / "out")
    assert (result.labels == cluster_documents(texts, 5).labels).all()
    assert steps["Describing"] <= {"Reading": 70, "Describing": 35}.get(step, 0)


def test_a_run_out_of_room_says_so_and_goes_on_later(texts, tmp_path):
    def cramp():
        resource.setrlimit(resource.RLIMIT_FSIZE, (800_000, 800_000))

    failed = run("documents", texts, "-k", 5, "-o", tmp_path / "out", preexec_fn=cramp)
    assert failed.returncode == 1
    assert "free some space" in failed.stderr
    assert "Traceback" not in failed.stderr
    result, steps = work_done(texts, 5, output=tmp_path / "out")
    assert steps["Describing"] < 70
    assert (result.labels == cluster_documents(texts, 5).labels).all()


def test_a_second_run_is_turned_away_while_the_first_works(texts, tmp_path):
    second = []

    def intrude(step, done, total):
        if step == "Writing" and not done:
            second.append(run("documents", texts, "-o", tmp_path / "out"))

    cluster_documents(texts, output=tmp_path / "out", progress=intrude)
    assert second[0].returncode == 1
    assert "another run is using" in second[0].stderr


@pytest.mark.parametrize("held", [0, stage.MOST_BYTES_HELD])
def test_a_file_that_changes_under_the_run_is_not_remembered_wrongly(
    texts, tmp_path, monkeypatch, held
):
    monkeypatch.setattr(stage, "MOST_BYTES_HELD", held)
    path, original = texts / "language0/0.txt", prose(0, 0)

    def meddle(step, done, total):
        if step == "Reading" and done == total:
            path.write_text(prose(1, 99))

    first = cluster_documents(texts, 2, output=tmp_path / "out", progress=meddle)
    assert first.labels[0] == 0 if held else "changed" in first.rows[0].reason
    path.write_text(original)
    assert cluster_documents(texts, 2, output=tmp_path / "out").labels[0] == 0


@pytest.mark.parametrize("inside", ["out", "."])
def test_outputs_inside_the_input_are_not_read(texts, inside):
    for _ in range(2):
        result = cluster_documents(texts, output=texts / inside, sort_into=texts / "sorted")
        assert len(result.rows) == 70


def test_a_users_file_stops_the_run_before_any_work(texts, tmp_path, monkeypatch):
    (tmp_path / "clusters.csv").write_text("mine")
    monkeypatch.delattr(tasks, "identify")
    with pytest.raises(FastclustError, match="will not overwrite"):
        cluster_documents(texts, output=tmp_path)
    assert (tmp_path / "clusters.csv").read_text() == "mine"


@pytest.mark.parametrize("first", [None, "first"])
def test_a_result_writes_what_the_command_writes(texts, tmp_path, first):
    cluster_documents(texts, output=first and tmp_path / first).write(tmp_path / "later")
    written = {path.name: path.read_bytes() for path in (tmp_path / "later").iterdir()}
    assert work_done(texts, output=tmp_path / "later")[1]["Describing"] == 0
    for name in ("clusters.csv", "report.html"):
        assert (tmp_path / "later" / name).read_bytes() == written[name]
