import threading

import cv2
import pytest
from threadpoolctl import threadpool_info

from fastclust.threads import (
    MAX_THREADS,
    cpu_quota,
    libraries_on_one_thread,
    map_threads,
    thread_count,
)


@pytest.mark.parametrize("n_jobs", [1, 2, 7, -1])
def test_answers_come_in_order_and_calls_may_nest(n_jobs):
    def total(count):
        return sum(map_threads(abs, range(count), n_jobs))

    assert map_threads(total, range(30), n_jobs) == [sum(range(count)) for count in range(30)]


def test_an_error_on_another_thread_reaches_the_caller():
    both = threading.Barrier(2, timeout=30)

    def fail_elsewhere(item):
        both.wait()
        if threading.current_thread() is not threading.main_thread():
            raise KeyError(item)

    with pytest.raises(KeyError):
        map_threads(fail_elsewhere, range(2), 2)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_senseless_thread_count_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        thread_count(n_jobs)


def test_overlapping_jobs_give_the_libraries_their_threads_back():
    before = threadpool_info(), cv2.getNumThreads()
    first, second = libraries_on_one_thread(), libraries_on_one_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert cv2.getNumThreads() == 1
    second.__exit__(None, None, None)
    assert (threadpool_info(), cv2.getNumThreads()) == before


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, MAX_THREADS),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "5", "cpu/cpu.cfs_period_us": "9"}, 1),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "9"}, MAX_THREADS),
        ("", {}, MAX_THREADS),
    ],
)
def test_the_quota_of_a_container_is_read(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cpu_quota(str(tmp_path)) == cores


def test_every_core_means_no_more_than_the_quota(monkeypatch):
    monkeypatch.setattr("fastclust.threads.cpu_quota", lambda: 1)
    assert (thread_count(-1), thread_count(3)) == (1, 3)
