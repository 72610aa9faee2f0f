"""Where tasks run: on this machine's other cores, or on a Dask cluster.

A task is a function and its arguments. It touches no file and changes nothing, so it gives the same result
anywhere, and can be run again if its worker dies.
"""

import contextlib
import os
import signal
import sys
import threading
import time
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Self

from semdb.errors import SemdbError

Wait = Callable[[], Any]  # gives a task's result

_MOST_ON_WINDOWS = 61  # workers; ProcessPoolExecutor refuses more there, as Windows waits on only so many handles
_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 60  # time for a cluster to start or replace them


class Executor(ABC):
    """Runs tasks within a `with` block, `count` at once. The loss of its workers is a SemdbError."""

    count: int

    @abstractmethod
    def submit(self, task: Callable[..., Any], *arguments: Any) -> Wait:
        """Start a task, and return a function that waits for its result."""

    @abstractmethod
    def close(self) -> None:
        """Let the workers go. Tasks that have not started are dropped."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def workers(
    jobs: int | None, scheduler: str | None, prepare: Callable[..., object] | None = None
) -> contextlib.AbstractContextManager[Executor | None]:
    """Open an executor: on the Dask cluster with this `scheduler`, or else on `jobs` cores (default: all).

    With one job there is no executor, and the caller does the work itself.
    `prepare` gets the first task's arguments before local workers start, to load what they should inherit.
    """
    if scheduler:
        return _Cluster(scheduler)
    count = jobs or core_count()
    if sys.platform == "win32":
        count = min(count, _MOST_ON_WINDOWS)
    return _Processes(count, prepare) if count > 1 else contextlib.nullcontext()


def core_count() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Processes(Executor):
    """A pool of processes on this machine, which start with the first task."""

    def __init__(self, count: int, prepare: Callable[..., object] | None) -> None:
        self.count, self._prepare = count, prepare
        self._pool: Any = None

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Wait:
        if self._pool is None:
            from concurrent.futures import ProcessPoolExecutor  # slow to import, and one file needs none
            from multiprocessing import get_context

            if self._prepare:
                self._prepare(*arguments)
            context = get_context("fork" if sys.platform == "linux" else "spawn")  # forks inherit compiled code
            self._pool = ProcessPoolExecutor(self.count, context, _follow_parent)
        with _reporting_a_kill(), _main_hidden():
            wait: Wait = self._pool.submit(task, *arguments).result
        return _reporting_a_kill()(wait)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _reporting_a_kill() -> Iterator[None]:
    from concurrent.futures import BrokenExecutor

    try:
        yield
    except BrokenExecutor as error:
        raise SemdbError("a worker process was killed; if memory is short, try fewer with --jobs") from error


@contextlib.contextmanager
def _main_hidden() -> Iterator[None]:
    """A spawned process would run the user's script again, and no task needs it."""
    main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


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


class _Cluster(Executor):
    """The workers of a Dask scheduler, which must have the same semdb as this process."""

    def __init__(self, address: str) -> None:
        import logging

        try:
            import distributed
        except ImportError as error:
            raise SemdbError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
        dask: Any = distributed
        self._address, self._version = address, _version()
        with contextlib.ExitStack() as stack:
            for log in map(logging.getLogger, ("distributed", "distributed.client")):
                stack.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL + 1)  # it prints a traceback for each lost connection
            try:
                self._client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise SemdbError(f"cannot reach a Dask scheduler at {address}: {error}") from error
            stack.callback(self._disconnect)
            with self._reporting():
                self.count = self._threads()
                self._check_workers()
            self._stack = stack.pop_all()

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Wait:
        with self._reporting():
            call = _VersionedCall(self._version, task, arguments)
            future = self._client.submit(call, key=f"semdb-{os.urandom(12).hex()}")

        @self._reporting()
        def wait() -> Any:
            while not future.done():
                try:
                    return future.result(timeout=1)
                except TimeoutError:
                    self._threads()
            return future.result()

        return wait

    def close(self) -> None:
        self._stack.close()

    def _check_workers(self) -> None:
        try:
            versions = self._client.run(_version)
        except OSError:
            raise
        except Exception as error:  # a worker cannot even unpickle the question, and Dask keeps only the error's text
            raise SemdbError(
                f"a worker of {self._address} has no semdb, or an older one; install the same as here ({error})"
            ) from error
        for worker, found in versions.items():
            _check_version(f"the worker at {worker}", found, self._version)

    def _disconnect(self) -> None:
        with contextlib.suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def _threads(self) -> int:
        """Wait, for a time, until there are some."""
        deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise SemdbError(
                    f"the Dask scheduler at {self._address} has had no workers for {_SECONDS_WITHOUT_WORKERS} seconds"
                )
            time.sleep(0.2)
        return int(threads)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except SemdbError:
            raise
        except Exception as error:  # whatever the cluster raises: a lost scheduler, a task that kills its workers
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise SemdbError(f"the cluster at {self._address} failed: {cause}") from error


def _version() -> str:
    from importlib.metadata import version

    return version("semdb")


def _check_version(worker: str, found: str, wanted: str) -> None:
    if found != wanted:
        raise SemdbError(f"{worker} has semdb {found}; install semdb {wanted} there, as it is here")


class _VersionedCall:
    """Checks workers that join later, and hides the arguments from Dask, which would search every row for tasks."""

    def __init__(self, version: str, task: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._version, self._task, self._arguments = version, task, arguments

    def __call__(self) -> Any:
        _check_version("a worker", _version(), self._version)
        return self._task(*self._arguments)
