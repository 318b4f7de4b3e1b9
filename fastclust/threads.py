"""The one thread pool that divides all work."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

from fastclust.errors import UsageError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MAX_THREADS = 256

_holding = threading.Lock()
_holders: list[None] = []
_restoring = ExitStack()


def thread_count(n_jobs: int | None) -> int:
    """Turn `n_jobs` into a number of threads: -1 is every usable core, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, int | Integral) or n_jobs == 0:
        raise UsageError(f"n_jobs must be a positive integer, or -1 for every core; got {n_jobs!r}")
    if n_jobs < 0:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        n_jobs += min(cores or 1, cpu_quota()) + 1
    return min(max(int(n_jobs), 1), MAX_THREADS)


@cache
def cpu_quota(root: str = "/") -> int:
    """Return the cores' worth of time that Linux grants this process, as a container may limit it.

    Every control group from its own up to the top may set a quota, in version 2's files or 1's.
    """
    quotas = [MAX_THREADS]
    for line in _words(Path(root, "proc/self/cgroup")):
        controllers, _, group = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        top, own = Path(root, "sys/fs/cgroup", controllers and "cpu"), Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            numbers = [word for name in files for word in _words(top / folder / name)]
            if len(numbers) == 2 and all(map(str.isdigit, numbers)):  # No limit is "max" or -1.
                quotas.append(math.ceil(int(numbers[0]) / int(numbers[1])))
    return min(quotas)


def _words(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).split()
    except OSError:
        return []


def pool() -> ThreadPoolExecutor:
    """Return this process's pool. It starts threads only as they are needed."""
    return _pool(os.getpid())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    # Threads do not survive a fork, so a child must not use its parent's pool.
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix=f"fastclust-{process}")


def map_threads(
    function: Callable[[Item], Answer], items: Iterable[Item], n_jobs: int | None
) -> list[Answer]:
    """Return ``[function(item) for item in items]``, worked out by up to `n_jobs` threads.

    The calling thread takes items too, so calls may nest, and Ctrl-C or an error ends the work
    as soon as the items under way are done. Keep each item well under a second.
    """
    work = list(items)
    threads = min(thread_count(n_jobs), len(work))
    if threads <= 1:
        return [function(item) for item in work]

    answers: list[Any] = [None] * len(work)
    waiting = list(reversed(range(len(work))))

    def drain() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                answers[index] = function(work[index])
        finally:
            waiting.clear()

    others: list[Future[None]] = []
    try:
        others.extend(pool().submit(drain) for _ in range(threads - 1))
        drain()
    finally:
        waiting.clear()  # Ctrl-C may come while the others are still being started.
        errors = [other.exception() for other in others if not other.cancel()]
    for error in filter(None, errors):
        raise error
    return answers


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """Cut ``range(length)`` into ``(start, stop)`` pieces of `size`.

    >>> spans(5, 2)
    [(0, 2), (2, 4), (4, 5)]
    """
    return [(start, min(start + size, length)) for start in range(0, length, size)]


@contextmanager
def libraries_on_one_thread() -> Iterator[None]:
    """Hold BLAS and OpenCV, if loaded, to one thread: theirs change rounding and fight ours.

    The settings come back when the last of any overlapping blocks ends.
    """
    from threadpoolctl import threadpool_limits

    with _holding:
        _holders.append(None)
        _restoring.enter_context(threadpool_limits(1, "blas"))
        if cv2 := sys.modules.get("cv2"):
            _restoring.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
    try:
        yield
    finally:
        with _holding:
            _holders.pop()
            if not _holders:
                _restoring.close()
