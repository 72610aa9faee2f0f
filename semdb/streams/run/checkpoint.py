"""The state file of `semdb watch --state`: opening it, and saving to it from time to time."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from semdb.archive import State, read_archive, write_archive
from semdb.errors import SemdbError
from semdb.files import PathLike
from semdb.streams.run.source import Source
from semdb.streams.settings import Settings
from semdb.streams.upgrades import VERSION, upgraded_checkpoint

_FILE_KIND = "watch state"
_SECONDS_BETWEEN_SAVES = 60
_WORK_FOR_EACH_SAVE = 10  # times as long as a save took, so that a large state leaves time for rows


class Checkpoint:
    """A run's state file, and a source for each of its inputs, resumed from that file. With no file, it saves nothing.

    `matches_output` says that every row which the sources have learned has also been written.
    """

    def __init__(self, path: PathLike | None, names: list[str], settings: Settings) -> None:
        self._path = path
        self.matches_output = True
        exists = path is not None and Path(path).exists()
        try:
            saved = upgraded_checkpoint(read_archive(path, _FILE_KIND, VERSION))["sources"] if path and exists else []
            by_name: dict[str, State] = {os.path.normpath(each["name"]): each for each in saved}
            if len(names) == len(saved) == 1:  # one stream may go on in a file of another name
                by_name = {os.path.normpath(names[0]): saved[0]}
            self.sources = [
                Source(name, settings, by_name.pop(os.path.normpath(name), None), is_resumable=path is not None)
                for name in names
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise SemdbError(f"{path} is incomplete or altered ({error!r})") from error
        self._not_in_this_run = list(by_name.values())
        self._due_at = time.monotonic() + _SECONDS_BETWEEN_SAVES
        if not exists:
            self.save()  # a place that cannot be written is better found now

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Surround the learning and writing of rows. If that fails, the detectors are ahead of the output for good."""
        matched = self.matches_output
        self.matches_output = False
        yield
        self.matches_output = matched

    def is_due(self) -> bool:
        """Whether it is time to save, and safe to."""
        return self._path is not None and self.matches_output and time.monotonic() >= self._due_at

    def save(self) -> None:
        """Replace the state file, atomically."""
        began = time.monotonic()
        if self._path is not None:
            states = [*self._not_in_this_run, *filter(None, (source.to_state() for source in self.sources))]
            write_archive(self._path, _FILE_KIND, VERSION, {"version": VERSION, "sources": states})
        self._due_at = began + max(_SECONDS_BETWEEN_SAVES, _WORK_FOR_EACH_SAVE * (time.monotonic() - began))
