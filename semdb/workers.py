"""Where tasks run: on this machine's other cores, or on a Dask cluster.

A task is a function and its arguments. It touches no file and changes nothing, so it gives the same result
anywhere, and can be run again if its worker dies.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from semdb.errors import SemdbError

Submit = Callable[..., Callable[[], Any]]  # takes a task, and gives a function that waits for its result

_CONNECT_SECONDS = 10


def workers(
    jobs: int | None, scheduler: str | None, prepare: Callable[..., object] | None = None
) -> contextlib.AbstractContextManager[tuple[Submit | None, int]]:
    """Give a way to submit tasks, and how many can run at once. With one job there is none: do the work here.

    `prepare` gets the first task's arguments before local workers start, to load what they should inherit.
    """
    if scheduler:
        return _cluster_workers(scheduler)
    count = jobs or core_count()
    return _local_workers(count, prepare) if count > 1 else contextlib.nullcontext((None, 1))


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def _local_workers(count: int, prepare: Callable[..., object] | None) -> Iterator[tuple[Submit, int]]:
    """Give a way to submit tasks to `count` processes, which start with the first task."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # slow to import, and one file needs none

    pool: ProcessPoolExecutor | None = None

    def submit(task: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        nonlocal pool
        if pool is None:
            if prepare:
                prepare(*arguments)
            pool = ProcessPoolExecutor(count, initializer=_follow_parent)
        return pool.submit(task, *arguments).result

    try:
        yield submit, count
    except BrokenExecutor as error:
        raise SemdbError("a worker process was killed; if memory is short, try fewer with --jobs") from error
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, which saves the state, and do not outlive it."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parent = multiprocessing.parent_process()

    def exit_with_parent() -> None:
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextlib.contextmanager
def _cluster_workers(address: str) -> Iterator[tuple[Submit, int]]:
    """Give a way to submit tasks to the Dask scheduler at `address`, and its count of threads."""
    try:
        import distributed
    except ImportError as error:
        raise SemdbError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SemdbError(f"cannot reach a Dask scheduler at {address}: {error}") from error

    def submit(task: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        future = client.submit(_Task(task, arguments), key=f"semdb-{os.urandom(12).hex()}")

        def wait() -> Any:
            try:
                return future.result()
            except SemdbError:
                raise
            except Exception as error:  # whatever the cluster raises: lost workers, semdb missing there
                raise SemdbError(f"the cluster at {address} failed: {error!r}") from error

        return wait

    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError as error:
            raise SemdbError(f"the Dask scheduler at {address} has no workers") from error
        yield submit, sum(client.nthreads().values())


class _Task:
    """Hides the arguments from Dask, which would search every row in them for tasks."""

    def __init__(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._task, self._arguments = task, arguments

    def __call__(self) -> Any:
        return self._task(*self._arguments)
