"""The state file of `semdb watch --state`: locking it, opening it, and saving to it from time to time."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from semdb.archive import State, read_archive, write_archive
from semdb.errors import SemdbError
from semdb.files import PathLike, file_errors
from semdb.streams.run.notifier import Notice, Notifier
from semdb.streams.run.source import Source
from semdb.streams.settings import Settings
from semdb.streams.upgrades import VERSION, upgraded_checkpoint

_FILE_KIND = "watch state"
_EMPTY: State = {"sources": [], "undelivered": []}
_SECONDS_BETWEEN_SAVES = 60
_WORK_FOR_EACH_SAVE = 10  # times as long as a save took, so that a large state leaves time for rows


@contextlib.contextmanager
def used_alone(path: PathLike | None) -> Iterator[None]:
    """Keep other runs from a state file. The lock is on a file beside it, since each save replaces the state."""
    with contextlib.ExitStack() as stack:
        if path is not None:
            state = Path(path).resolve()
            with file_errors("write", path):
                state.parent.stat()  # or the lock would make a folder that was misspelt
                try:
                    stack.enter_context(FileLock(state.with_name(f".{state.name}.lock"), timeout=0))
                except Timeout:
                    raise SemdbError(f"{path} is in use by another run of semdb watch") from None
        yield


class Checkpoint:
    """A run's state file, and a source for each of its inputs, resumed from that file. With no file, it saves nothing.

    `matches_output` says that every row which the sources have learned has also been written. The `notifier` has
    the alarms that are still to be given to the command `notify`, and they are saved too.
    """

    def __init__(self, path: PathLike | None, names: list[str], settings: Settings, notify: str | None) -> None:
        self._path = path
        self.matches_output = True
        exists = path is not None and Path(path).exists()
        try:
            state = upgraded_checkpoint(read_archive(path, _FILE_KIND, VERSION)) if path and exists else _EMPTY
            self.notifier = Notifier(notify, [Notice(*fields) for fields in state["undelivered"]])
            saved = state["sources"]
            by_name: dict[str, State] = {os.path.normpath(each["name"]): each for each in saved}
            if len(names) == len(saved) == 1:  # one stream may go on in a file of another name
                by_name = {os.path.normpath(names[0]): saved[0]}
            self.sources = [
                Source(name, settings, by_name.pop(os.path.normpath(name), None), is_resumable=path is not None)
                for name in names
            ]
            for source in self.sources:
                if not source.resumed and (len(names) > 1 or by_name):
                    source.origin = source.name
        except (KeyError, TypeError, ValueError) as error:
            raise SemdbError(f"{path} is incomplete or altered ({error!r})") from error
        self._not_in_this_run = list(by_name.values())
        self._due_at = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self._affordable_at = 0.0
        if not exists:
            self.save()  # a place that cannot be written is better found now

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Surround the learning and writing of rows. If that fails, the detectors are ahead of the output for good."""
        matched = self.matches_output
        self.matches_output = False
        yield
        self.matches_output = matched

    @property
    def is_kept(self) -> bool:
        """Whether there is a state file."""
        return self._path is not None

    def is_due(self) -> bool:
        """Whether it is time to save, and safe to. An alarm that has come or been delivered is saved without delay."""
        now = time.monotonic()
        is_wanted = now >= self._due_at or self.notifier.has_changed
        return self.is_kept and self.matches_output and is_wanted and now >= self._affordable_at

    def save(self) -> None:
        """Replace the state file, atomically."""
        began = time.monotonic()
        if self._path is not None:
            sources = [*self._not_in_this_run, *filter(None, (source.to_state() for source in self.sources))]
            state = {"version": VERSION, "sources": sources, "undelivered": self.notifier.undelivered}
            write_archive(self._path, _FILE_KIND, VERSION, state)
        self.notifier.has_changed = False
        self._due_at = began + _SECONDS_BETWEEN_SAVES
        self._affordable_at = began + _WORK_FOR_EACH_SAVE * (time.monotonic() - began)
