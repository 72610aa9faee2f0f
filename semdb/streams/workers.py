"""Where detectors run: in this process, on this machine's other cores, or on a Dask cluster.

A task takes a detector's state and some rows, and returns a new state and readings. It touches no file and
changes nothing, so it gives the same result anywhere, and can be run again if its worker dies.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from semdb.archive import State
from semdb.errors import SemdbError
from semdb.streams.detector import Detector, Observation

Timed = tuple[Observation, float | None]
Outcome = tuple[State, list[tuple[Any, ...]]]  # the readings as plain tuples, which pickle far faster
Submit = Callable[[State, list[Timed]], Callable[[], Outcome]]  # gives a function that waits for the outcome

_CONNECT_SECONDS = 10


def run_task(state: State, rows: list[Timed]) -> Outcome:
    detector = Detector.from_state(state)
    readings = [tuple(detector.step(value, time)) for value, time in rows]
    return detector.to_state(), readings


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def local_workers(count: int) -> Iterator[tuple[Submit, int]]:
    """Give a way to submit tasks to `count` processes, which start with the first task."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # slow to import, and one stream needs none

    pool: ProcessPoolExecutor | None = None

    def submit(state: State, rows: list[Timed]) -> Callable[[], Outcome]:
        nonlocal pool
        if pool is None:
            run_task(state, rows[:2])  # loads the kernels once, for forked workers to inherit
            pool = ProcessPoolExecutor(count, initializer=_follow_parent)
        return pool.submit(run_task, state, rows).result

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
def cluster_workers(address: str) -> Iterator[tuple[Submit, int]]:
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

    def submit(state: State, rows: list[Timed]) -> Callable[[], Outcome]:
        future = client.submit(_Task(state, rows), key=f"semdb-watch-{os.urandom(12).hex()}")

        def wait() -> Outcome:
            try:
                outcome: Outcome = future.result()
            except Exception as error:  # whatever the cluster raises: lost workers, semdb missing there
                raise SemdbError(f"the cluster at {address} failed: {error!r}") from error
            return outcome

        return wait

    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError as error:
            raise SemdbError(f"the Dask scheduler at {address} has no workers") from error
        yield submit, sum(client.nthreads().values())


class _Task:
    """Hides the rows from Dask, which would search every one of them for tasks."""

    def __init__(self, state: State, rows: list[Timed]) -> None:
        self._arguments = state, rows

    def __call__(self) -> Outcome:
        return run_task(*self._arguments)
