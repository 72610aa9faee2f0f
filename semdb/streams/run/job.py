"""Runs `semdb watch`: takes batches of rows from each source, has them scored, and gives the results to a sink."""

import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from semdb.archive import State
from semdb.errors import SemdbError, counted
from semdb.files import PathLike, note
from semdb.streams.run.checkpoint import Checkpoint, used_alone
from semdb.streams.run.detectors import TimedObservation, run_task
from semdb.streams.run.results import notices_of
from semdb.streams.run.rows import Row
from semdb.streams.run.signals import StopSignals
from semdb.streams.run.source import RowBatch, Source
from semdb.streams.settings import Settings
from semdb.workers import Executor, workers

_BATCHES_A_WORKER = 2  # that are under way, so that none stands idle while results are written
_PATIENCE = 10  # seconds, for which a run that has ended retries the alarms that its state can keep for the next


class Sink(Protocol):
    """Takes the results. Each source's rows come in order, but several sources may take turns."""

    def accept(self, source: Source) -> None:
        """Prepare for a source, once its columns are known. A SemdbError refuses this source alone."""

    def write(self, source: Source, rows: list[Row]) -> None:
        """Take some rows. `source.alarms` holds the changes of incidents that go with them.

        A silence comes with no rows, and may come before `accept`.
        """

    def end(self, source: Source) -> None:
        """Finish with a source. It is called once for each, even after a fault (`source.error`) or a signal."""

    def is_flushed(self) -> bool:
        """Whether every row has left the process, so that a checkpoint may count it as done."""


def watch(path: PathLike, **settings: Any) -> Iterator[Row]:
    """Give each row of a table with its reading. The keywords are those of `Settings`."""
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
    notify: str | None = None,
) -> list[Source]:
    """Watch files on `jobs` cores (default: all) or a Dask cluster, resuming from the file `state` if there is one.

    Return a source for each file. A bad file's fault is its source's `error`, and stops no other. Each alarm is given
    to the shell command `notify`. It is an error if some are left in the state because that keeps failing.
    """
    if notify is not None and not notify.strip():
        raise SemdbError("--notify needs a command")
    with used_alone(state):
        checkpoint = Checkpoint(state, [os.fspath(path) for path in paths], settings, notify)
        signals = StopSignals()
        is_one_stream = len(paths) == 1 and settings.key is None
        pool = workers(1 if is_one_stream else jobs, scheduler, prepare=_load_kernels)
        with signals.caught(), pool as executor:
            _Job(checkpoint, sink, executor, signals).run()
    if undelivered := checkpoint.notifier.undelivered:
        waiting = f"{state} keeps {counted(len(undelivered), 'undelivered alarm')} for the next run with --notify"
        if notify:
            raise SemdbError(waiting)
        note(waiting)
    return checkpoint.sources


def _load_kernels(state: State, rows: list[TimedObservation]) -> None:
    """Run the start of a task here, so that forked workers inherit its compiled code."""
    run_task(state, rows[:2])


class _Job:
    """One run over a checkpoint's sources. Each has at most one batch under way, and batches finish in turn."""

    def __init__(self, checkpoint: Checkpoint, sink: Sink, executor: Executor | None, signals: StopSignals) -> None:
        self._checkpoint = checkpoint
        self._notifier = checkpoint.notifier
        self._sink = sink
        self._executor = executor
        self._signals = signals
        self._unstarted = deque(checkpoint.sources)
        self._open: list[Source] = []
        self._under_way: deque[tuple[Source, RowBatch]] = deque()

    def run(self) -> None:
        """Go on until every source has ended. However the run stops, save its state if that matches the output."""
        most_under_way = _BATCHES_A_WORKER * self._executor.count if self._executor else 1
        try:
            while self._unstarted or self._under_way:
                while self._unstarted and len(self._under_way) < most_under_way:
                    source = self._unstarted.popleft()
                    self._open.append(source)
                    self._start_batch(source)
                self._finish_batch(*self._under_way.popleft())
            self._deliver_the_rest()
        finally:
            with self._signals.held():
                self._notifier.stop()
                if not self._checkpoint.is_kept:
                    for notice in self._notifier.undelivered:
                        note(f"not delivered: {notice.json}")
                if self._checkpoint.matches_output:
                    for source in list(self._open):
                        self._end(source)
                    self._checkpoint.save()

    def _start_batch(self, source: Source) -> None:
        batch = source.read(self._executor, self._sink.accept, on_idle=lambda: self._while_idle(source))
        self._under_way.append((source, batch))

    def _finish_batch(self, source: Source, batch: RowBatch) -> None:
        batch.wait()
        with self._signals.held(), self._checkpoint.changing():
            self._write(source, source.finish(batch))
            if source.ended:
                self._end(source)
        self._save_and_deliver()
        if not source.ended:
            self._start_batch(source)

    def _while_idle(self, source: Source) -> None:
        with self._signals.held(), self._checkpoint.changing():
            if source.notice_silence():
                self._write(source, [])
        self._save_and_deliver()

    def _write(self, source: Source, rows: list[Row]) -> None:
        if self._notifier.command and source.alarms:
            self._notifier.add(notices_of(source))
        self._sink.write(source, rows)

    def _save_and_deliver(self) -> None:
        if self._checkpoint.is_due() and self._sink.is_flushed():
            self._checkpoint.save()
        if self._notifier.undelivered:
            with self._signals.held():
                self._notifier.deliver_briefly()

    def _deliver_the_rest(self) -> None:
        """With no state to keep the alarms, the run cannot end before they are delivered."""
        if self._notifier.command and self._notifier.undelivered:
            self._checkpoint.save()
            self._notifier.deliver_all(_PATIENCE if self._checkpoint.is_kept else math.inf)

    def _end(self, source: Source) -> None:
        self._open.remove(source)
        source.close(keep_state=source.is_resumable)
        self._sink.end(source)
