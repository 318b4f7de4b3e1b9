"""Other executors give what local threads give, with a real Dask cluster on loopback."""

import json
import multiprocessing
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from fastclust import FastclustError, cluster_documents, cluster_scenes
from fastclust.demo import write_collection
from fastclust.io.results import read_clusters
from fastclust.pipelines import stage, workers
from tests.samples import prose, run, text_pdf, write_texts

QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Yield the address of a scheduler, and the processes of its two workers and of itself."""
    folder = tmp_path_factory.mktemp("dask")

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *QUIET]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        card = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", card)
        for _ in range(600):
            if card.exists() and card.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(card.read_text())["address"]
        worker = ["worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", folder]
        processes = [start(*worker) for _ in range(2)]
        with pytest.importorskip("distributed").Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, [*processes, scheduler]


def test_the_command_gives_the_local_groups(cluster, tmp_path):
    photos, _ = write_collection(tmp_path)
    (tmp_path / "empty.jpg").touch()
    photos.append(tmp_path / "empty.jpg")
    done = run("scenes", *photos, "-o", tmp_path / "out", "--scheduler", cluster[0])
    assert done.returncode == 0, done.stderr
    labels = [row.cluster for row in read_clusters(tmp_path / "out")]
    assert labels == cluster_scenes(photos).labels.tolist()


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs Linux's /proc")
def test_a_worker_that_cannot_see_the_files_is_an_error(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(write_texts(tmp_path, [3]))
    with (
        workers.dask_executor(cluster[0]) as executor,
        pytest.raises(FastclustError, match="a worker cannot see"),
    ):
        # This path leads somewhere else in each process.
        cluster_documents("/proc/self/cwd/language0", executor=executor)


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    address, processes = cluster
    texts = write_texts(tmp_path, [150, 100])

    def kill_one(step, done, total):
        if step == "Describing":
            processes[0].kill()

    with workers.dask_executor(address) as executor:
        result = cluster_documents(texts, 6, executor=executor, progress=kill_one)
    assert processes[0].wait() < 0
    assert (result.labels == cluster_documents(texts, 6).labels).all()


def test_a_scheduler_that_stops_is_an_error(cluster, tmp_path, caplog):
    """This is the last test that may use the cluster."""
    address, processes = cluster

    def kill_scheduler(step, done, total):
        processes[-1].kill()

    with (
        pytest.raises(FastclustError, match=r"scheduler at .* stopped"),
        workers.dask_executor(address) as executor,
    ):
        cluster_documents(write_texts(tmp_path, [3]), executor=executor, progress=kill_scheduler)
    assert not caplog.records


def test_an_unreachable_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound but not listening, so it refuses.
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(FastclustError, match="cannot reach"), workers.dask_executor(address):
            pass


def test_local_processes_give_what_one_thread_gives(tmp_path, monkeypatch):
    texts = write_texts(tmp_path, [20, 10])
    (texts / "book.pdf").write_bytes(text_pdf([prose(1, 99)]))
    expected = cluster_documents(texts, 4, n_jobs=1).labels
    monkeypatch.setattr(stage, "PROCESS_START_SECONDS", 0)
    assert (cluster_documents(texts, 4, n_jobs=2).labels == expected).all()


def test_a_daemonic_worker_starts_no_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "PROCESS_START_SECONDS", 0)
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert len(cluster_documents(write_texts(tmp_path, [9, 9]), 2, n_jobs=2).groups) == 2


def test_tasks_in_flight_are_bounded():
    tasks = iter(range(10_000))
    with ThreadPoolExecutor(2) as executor:
        assert next(workers.map_tasks(abs, tasks, 2, executor)) == 0
    assert next(tasks) == workers.REMOTE_TASKS
