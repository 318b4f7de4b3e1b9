"""Send tasks to local threads or to any executor, a bounded number at a time."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from fastclust.errors import FastclustError

Task = TypeVar("Task")
Answer = TypeVar("Answer")

TASKS_PER_THREAD = 4
REMOTE_TASKS = 256  # Keeps a hundred remote cores busy, and bounds the answers held in memory.
CONNECT_SECONDS = 10
WORKER_SECONDS = 120
IDLE_SECONDS = 20


def map_tasks(
    function: Callable[[Task], Answer],
    tasks: Iterable[Task],
    threads: int,
    executor: Executor | None = None,
    *,
    is_local: bool = False,
) -> Iterator[Answer]:
    """Yield the answer to each task in order, while later tasks are under way.

    An `executor` may have any number of workers, unless it `is_local` and has `threads` of them.
    """
    if executor is None and threads == 1:
        yield from map(function, tasks)
        return
    most = REMOTE_TASKS if executor and not is_local else TASKS_PER_THREAD * threads
    under_way: deque[Future[Answer]] = deque()
    with ExitStack() as stack:
        executor = executor or stack.enter_context(ThreadPoolExecutor(threads))
        try:
            for task in tasks:
                under_way.append(executor.submit(function, task))
                if len(under_way) == most:
                    yield under_way.popleft().result()
            while under_way:
                yield under_way.popleft().result()
        finally:
            for future in under_way:
                future.cancel()


def can_start_processes() -> bool:
    """Say whether this process may have children, as a worker of a pool or of Celery may not."""
    import multiprocessing

    return not multiprocessing.current_process().daemon


@contextmanager
def local_processes(count: int) -> Iterator[Executor]:
    """Start processes for work that threads cannot share. They end by themselves if orphaned.

    Unlike the standard library's, these neither fork nor run the user's script again.
    """
    import loky

    with loky.ProcessPoolExecutor(count, timeout=IDLE_SECONDS) as executor:
        try:
            yield executor
        except loky.BrokenProcessPool as error:
            raise FastclustError("a worker process died; run the same command again") from error


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """For the command: connect to a Dask scheduler, and wait until it has a worker."""
    try:
        import distributed
        from distributed.client import ClosedClientError
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise FastclustError("--scheduler needs Dask: install fastclust's 'dask' extra") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FastclustError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    # A task that Dask loses is cancelled; a scheduler that stops closes the connection or client.
    lost = (distributed.KilledWorker, CancelledError, CommClosedError, ClosedClientError)
    with _unlogged(), client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
            yield _DaskExecutor(client)
        except lost as error:
            raise FastclustError(
                f"the Dask scheduler at {address} stopped or lost a task ({type(error).__name__}); "
                "run the same command again to go on"
            ) from error
        except distributed.exceptions.WorkerStartTimeoutError:
            raise FastclustError(f"the Dask scheduler at {address} has no workers") from None


class _DaskExecutor(Executor):
    """Hands out Dask's own futures. Those of its executor never end if the scheduler stops."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        return self._client.submit(function, *arguments, pure=False, **keywords)


@contextmanager
def _unlogged() -> Iterator[None]:
    """Keep Dask's many loggers from printing the tracebacks of errors that are explained here."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(before)
