"""Where a run's results go: to one stream, or to a file for each input."""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from semdb.errors import SemdbError
from semdb.files import file_errors
from semdb.streams.run.results import ResultFormat, ResultLines
from semdb.streams.run.results_file import ResultsFile
from semdb.streams.run.rows import Row
from semdb.streams.run.source import Source

_PLAIN = (".csv", ".tsv", ".tab", ".txt", "")  # results cannot keep a name such as x.xlsx
_JSON_LINES = (".jsonl", ".ndjson")


class OneStream:
    """Writes the sources one after another, with a `file` column if there are several."""

    def __init__(
        self, stream: IO[str], several: bool, on_end: Callable[[Source], None], format: ResultFormat | None = None
    ) -> None:
        self._format = format or ResultFormat()
        self._lines: dict[Source, ResultLines] = {}
        self._stream = stream
        self._several = several
        self._on_end = on_end
        self._first: Source | None = None
        self._unwritten_header = ""
        self._queue: dict[Source, IO[str] | None] = {}  # the first writes straight through; the rest wait
        self._ended: set[Source] = set()

    def accept(self, source: Source) -> None:
        lines = ResultLines(source, self._format, self._several)
        if self._first is None:
            self._first, self._unwritten_header = source, lines.header
        elif lines.header != self._lines[self._first].header:
            raise SemdbError(
                f"{source.name} has other columns than {self._first.name}; give each its own file with -o FOLDER"
            )
        self._lines[source] = lines

    def write(self, source: Source, rows: list[Row]) -> None:
        if source not in self._queue:
            spool = tempfile.TemporaryFile("w+", encoding="utf-8", newline="") if self._queue else None  # noqa: SIM115
            self._queue[source] = spool
        if source not in self._lines or (source.error and not rows):
            return
        with file_errors("write", "the results"):
            self._stream.write(self._unwritten_header)
            self._unwritten_header = ""
            (self._queue[source] or self._stream).write(self._lines[source].of(rows))
            self._stream.flush()

    def end(self, source: Source) -> None:
        self._ended.add(source)
        self._queue.setdefault(source, None)
        for first, spool in list(self._queue.items()):
            with file_errors("write", "the results"):
                if spool:
                    with spool:
                        spool.seek(0)
                        shutil.copyfileobj(spool, self._stream)
                    self._queue[first] = None
                self._stream.flush()
            if first not in self._ended:
                break
            del self._queue[first]
            self._on_end(first)

    def is_flushed(self) -> bool:
        return not any(self._queue.values())


class OwnFiles:
    """Writes each source to its own file, and adds to that file when the source resumes from a state."""

    def __init__(
        self, targets: dict[str, Path], on_end: Callable[[Source], None], format: ResultFormat | None = None
    ) -> None:
        self._targets, self._on_end, self._format = targets, on_end, format or ResultFormat()
        self._files: dict[Source, tuple[ResultLines, ResultsFile]] = {}

    def accept(self, source: Source) -> None:
        lines = ResultLines(source, self._format)
        self._files[source] = lines, ResultsFile(self._targets[source.name], lines, source.resumed, source.written)

    def write(self, source: Source, rows: list[Row]) -> None:
        """Earlier results are left alone until there is a row, or a clean end."""
        if source in self._files and (rows or source.alarms or (source.ended and not source.error)):
            lines, file = self._files[source]
            source.written = file.write(lines.of(rows))

    def end(self, source: Source) -> None:
        if source in self._files:
            self._files.pop(source)[1].close(sync=source.goes_on)
        self._on_end(source)

    def is_flushed(self) -> bool:
        for _, file in self._files.values():
            file.sync()
        return True


def targets_in(folder: Path, names: Sequence[str], roots: Sequence[str], is_json: bool = False) -> dict[str, Path]:
    """Place each input in `folder` as it lies below the folder that all of `roots` share."""
    kept = _JSON_LINES if is_json else _PLAIN
    root = os.path.commonpath([_absolute(name) if Path(name).is_dir() else _absolute(name).parent for name in roots])
    targets = {name: folder / _absolute(name).relative_to(root) for name in names}
    return {
        name: path if path.suffix.lower() in kept else path.with_name(path.name + kept[0])
        for name, path in targets.items()
    }


def _absolute(name: str) -> Path:
    return Path(os.path.normpath(Path(name).absolute()))
