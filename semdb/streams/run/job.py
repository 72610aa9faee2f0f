"""Watching many files at once, with checkpoints."""

import contextlib
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FrameType
from typing import Any, Protocol

from semdb.archive import State, read_archive, write_archive
from semdb.errors import SemdbError
from semdb.files import PathLike
from semdb.streams.run.detectors import run_task
from semdb.streams.run.rows import Row
from semdb.streams.run.source import RowBatch, Source
from semdb.streams.settings import Settings
from semdb.workers import Executor, workers

_KIND, _VERSION = "watch state", 2
_CHECKPOINT_SECONDS = 60
_WORK_FOR_EACH_SAVE = 10  # times as long as a save took, so that a large state leaves time for rows


class Sink(Protocol):
    """Takes the results. Each source's rows come in order, but several sources may take turns."""

    def accept(self, source: Source) -> None:
        """Called once the columns are known. A SemdbError refuses this source alone."""

    def write(self, source: Source, rows: list[Row]) -> None:
        """`source.alarms` holds the starts and ends that go with these rows. A silence may come with no rows."""

    def end(self, source: Source) -> None:
        """Called once for each source that was started, even after a fault (`source.error`) or a signal."""

    def is_flushed(self) -> bool:
        """Whether every row has left the process, so that a checkpoint may count it as done."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended the run, and its state has been saved."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def watch(path: PathLike, **settings: Any) -> Iterator[Row]:
    """Give each row of a CSV file with its reading. The keywords are those of `Settings`."""
    source = Source(os.fspath(path), Settings(**settings))
    try:
        while not source.ended:
            yield from source.finish(source.read())
    finally:
        source.close(keep_state=False)
    if source.error:
        raise source.error


def watch_files(
    paths: Sequence[PathLike],
    sink: Sink,
    settings: Settings,
    state: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Source]:
    """Watch files on `jobs` cores (default: all) or a Dask cluster. A bad file's fault is its `error`."""
    checkpoint = _Checkpoint(state, [os.fspath(path) for path in paths], settings)
    waiting = deque(checkpoint.sources)
    running: deque[tuple[Source, RowBatch]] = deque()
    started: list[Source] = []
    signals = _Signals()

    def start(source: Source, executor: Executor | None) -> None:
        running.append((source, source.read(executor, sink.accept, lambda: idle(source))))

    def idle(source: Source) -> None:
        with signals.held(), checkpoint.changing():
            if source.notice_silence():
                sink.write(source, [])
        save_if_due()

    def save_if_due() -> None:
        if checkpoint.is_due() and sink.is_flushed():
            checkpoint.save()

    def end(source: Source) -> None:
        started.remove(source)
        source.close(keep_state=state is not None)
        sink.end(source)

    one_stream = len(paths) == 1 and settings.key is None
    pool = workers(1 if one_stream else jobs, scheduler, prepare=lambda state, rows: run_task(state, rows[:2]))
    with signals.caught(), pool as executor:
        try:
            while waiting or running:
                while waiting and len(running) < (2 * executor.count if executor else 1):
                    started.append(waiting.popleft())
                    start(started[-1], executor)
                source, batch = running.popleft()
                batch.wait()
                with signals.held(), checkpoint.changing():
                    sink.write(source, source.finish(batch))
                    if source.ended:
                        end(source)
                save_if_due()
                if not source.ended:
                    start(source, executor)
        finally:
            with signals.held():
                if checkpoint.matches_output:
                    for source in list(started):
                        end(source)
                    checkpoint.save()
    return checkpoint.sources


class _Checkpoint:
    """The state file, and the sources made from it. With no file, it saves nothing."""

    def __init__(self, path: PathLike | None, names: list[str], settings: Settings) -> None:
        self._path = path
        self.matches_output = True
        exists = path is not None and Path(path).exists()
        try:
            files = read_archive(path, _KIND, _VERSION)["files"] if path and exists else []
            self._others: dict[str, State] = {os.path.normpath(saved["name"]): saved for saved in files}
            if len(names) == len(files) == 1:  # one stream may go on in a file of another name
                self._others = {os.path.normpath(names[0]): files[0]}
            self.sources = [
                Source(name, settings, self._others.pop(os.path.normpath(name), None), is_resumable=path is not None)
                for name in names
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise SemdbError(f"{path} is incomplete or altered ({error!r})") from error
        self._due_at = time.monotonic() + _CHECKPOINT_SECONDS
        if not exists:
            self.save()  # a place that cannot be written is better found now

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """If writing fails, the detectors are ahead of the output, and their state must not be saved."""
        matched, self.matches_output = self.matches_output, False
        yield
        self.matches_output = matched

    def is_due(self) -> bool:
        return self._path is not None and self.matches_output and time.monotonic() >= self._due_at

    def save(self) -> None:
        began = time.monotonic()
        if self._path is not None:
            files = [*self._others.values(), *filter(None, (source.to_state() for source in self.sources))]
            write_archive(self._path, _KIND, _VERSION, {"files": files})
        self._due_at = began + max(_CHECKPOINT_SECONDS, _WORK_FOR_EACH_SAVE * (time.monotonic() - began))


class _Signals:
    """Turns Ctrl-C and SIGTERM into `Stopped`, but never between a row's learning and its writing."""

    def __init__(self) -> None:
        self._holding = False
        self._pending: int | None = None

    @contextlib.contextmanager
    def caught(self) -> Iterator[None]:
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        before = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        self._holding = True
        try:
            yield
        finally:
            self._holding = False
        if self._pending:
            raise Stopped(self._pending)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if not self._holding or self._pending:  # a second signal insists
            raise Stopped(number)
        self._pending = number
