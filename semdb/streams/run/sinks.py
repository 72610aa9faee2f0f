"""Where a run's results go: to one stream, or to a file for each input. Both classes are a `job.Sink`."""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from semdb.errors import SemdbError
from semdb.files import file_errors
from semdb.streams.run.results import ResultFormat, ResultTable
from semdb.streams.run.results_file import ResultsFile
from semdb.streams.run.rows import Row
from semdb.streams.run.source import Source
from semdb.tabular.writing import JSON_LINES_SUFFIXES

_CSV_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", "")  # results cannot keep a name such as x.xlsx


class OneStream:
    """Writes the sources to one stream, one after another, with a `file` column if there are `several`.

    The source whose turn it is writes straight through. The rows of the others wait in temporary files.
    `on_end` is called for each source once all its rows are out.
    """

    def __init__(
        self, stream: IO[str], several: bool, on_end: Callable[[Source], None], format: ResultFormat | None = None
    ) -> None:
        self._stream = stream
        self._several = several
        self._on_end = on_end
        self._format = format or ResultFormat()
        self._tables: dict[Source, ResultTable] = {}
        self._first: Source | None = None
        self._unwritten_header = ""
        self._spools: dict[Source, IO[str] | None] = {}  # in the order of their turns; None if no row is waiting
        self._ended: set[Source] = set()

    def accept(self, source: Source) -> None:
        """Refuse a source whose results do not fit under the header of the first."""
        table = self._format.table_of(source, with_file=self._several)
        if self._first is None:
            self._first = source
            self._unwritten_header = table.format.header
        elif table.format.header != self._tables[self._first].format.header:
            raise SemdbError(
                f"{source.name} has other columns than {self._first.name}; give each its own file with -o FOLDER"
            )
        self._tables[source] = table

    def write(self, source: Source, rows: list[Row]) -> None:
        """Write the rows, or spool them if it is another source's turn."""
        if source not in self._spools:
            self._spools[source] = _new_spool() if self._spools else None
        if _has_only_silences(source, self._format) and source not in self._tables:
            self.accept(source)
        if source not in self._tables or (source.error and not rows and not source.alarms):
            return
        with file_errors("write", "the results"):
            self._stream.write(self._unwritten_header)
            self._unwritten_header = ""
            target = self._spools[source] or self._stream
            target.write(self._tables[source].lines(rows))
            self._stream.flush()

    def end(self, source: Source) -> None:
        """Pass the turn on, as far as the first source that is still running."""
        self._ended.add(source)
        self._spools.setdefault(source, None)
        for next_source in list(self._spools):
            self._empty_spool(next_source)
            if next_source not in self._ended:
                break
            del self._spools[next_source]
            self._on_end(next_source)

    def is_flushed(self) -> bool:
        """Whether no row is waiting for its turn."""
        return not any(self._spools.values())

    def _empty_spool(self, source: Source) -> None:
        with file_errors("write", "the results"):
            if spool := self._spools[source]:
                with spool:
                    spool.seek(0)
                    shutil.copyfileobj(spool, self._stream)
                self._spools[source] = None
            self._stream.flush()


def _has_only_silences(source: Source, format: ResultFormat) -> bool:
    """Whether there are lines to write for a source that has had no row in this run, and so was not yet accepted."""
    return format.alarms_only and bool(source.alarms) and not source.opened


def _new_spool() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", newline="")


class OwnFiles:
    """Writes each source to its own file, and adds to that file when the source resumes from a state.

    `targets` gives the file for each source's name. `on_end` is called for each source once its file is closed.
    """

    def __init__(
        self, targets: dict[str, Path], on_end: Callable[[Source], None], format: ResultFormat | None = None
    ) -> None:
        self._targets = targets
        self._on_end = on_end
        self._format = format or ResultFormat()
        self._files: dict[Source, ResultsFile] = {}

    def accept(self, source: Source) -> None:
        """Refuse a resumed source whose file holds other results."""
        if source not in self._files:
            table = self._format.table_of(source)
            self._files[source] = ResultsFile(self._targets[source.name], table, source.resumed, source.results_size)

    def write(self, source: Source, rows: list[Row]) -> None:
        """Write the rows. Earlier results are left alone until there is a row, or a clean end."""
        if _has_only_silences(source, self._format):
            self.accept(source)
        ended_cleanly = source.ended and not source.error
        if source in self._files and (rows or source.alarms or ended_cleanly):
            source.results_size = self._files[source].write(rows)

    def end(self, source: Source) -> None:
        """Close the source's file."""
        if source in self._files:
            self._files.pop(source).close(sync=source.is_resumable)
        self._on_end(source)

    def is_flushed(self) -> bool:
        """Put every file on the disk, after which all rows have left the process."""
        for file in self._files.values():
            file.sync()
        return True


def targets_in(folder: Path, names: Sequence[str], roots: Sequence[str], is_json: bool = False) -> dict[str, Path]:
    """Name a file of results in `folder` for each input, as that lies below the folder that all of `roots` share."""
    suffixes = JSON_LINES_SUFFIXES if is_json else _CSV_SUFFIXES
    folders = [_absolute(root) if Path(root).is_dir() else _absolute(root).parent for root in roots]
    try:
        shared = os.path.commonpath(folders)
    except ValueError:
        raise SemdbError("the inputs are on several drives, so share no folder; watch each drive's apart") from None
    targets = {}
    for name in names:
        target = folder / _absolute(name).relative_to(shared)
        if target.suffix.lower() not in suffixes:
            target = target.with_name(target.name + suffixes[0])
        targets[name] = target
    return targets


def _absolute(name: str) -> Path:
    return Path(os.path.normpath(Path(name).absolute()))
