"""Writing a run's rows as CSV: to one stream, or to a file for each input."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

from semdb.errors import SemdbError
from semdb.files import file_errors
from semdb.streams.source import Row, Source
from semdb.tabular.csv_writer import Cell, CsvWriter

_OWN_NAMES = ("file", "timestamp", "anomaly_score", "alarm", "reason", "forecast")
_PLAIN = (".csv", ".tsv", ".tab", ".txt", "")  # results are CSV, so they cannot keep a name such as x.xlsx


def header_of(source: Source) -> list[str]:
    columns = source.columns
    several = len(columns.values) > 1
    given = [*([] if columns.key is None else [columns.key]), *(columns.values if several else ["value"])]
    forecasts = [
        "forecast" + (f"_{name}" if several else "") + (f"_{step}" if step > 1 else "")
        for name in columns.values
        for step in range(1, source.settings.steps + 1)
    ]
    given = [f"input_{name}" if name in (*_OWN_NAMES, *forecasts) else name for name in given]
    return ["timestamp", *given, "anomaly_score", "alarm", "reason", *forecasts]


def _csv(rows: list[Row], header: list[str] | None, file_name: str | None = None) -> str:
    text = io.StringIO()
    writer = CsvWriter(text)
    if header:
        writer.write(header)
    for timestamp, _, key, values, (score, alarm, reason, _, forecasts, _) in rows:
        cells: list[Cell] = [timestamp] if key is None else [timestamp, key]
        for value in values:
            cells.append(f"{value:.17g}" if type(value) is float and value.is_integer() else value)
        cells += (score, "yes", reason) if alarm else (score, "no", None)
        for value in chain(*forecasts.values()) if type(forecasts) is dict else forecasts:
            cells.append(f"{value:.10g}" if type(value) is float else value)
        writer.write(cells if file_name is None else [file_name, *cells])
    return text.getvalue()


class OneStream:
    """Writes the sources one after another, with a `file` column if there are several."""

    def __init__(self, stream: IO[str], several: bool, on_end: Callable[[Source], None]) -> None:
        self._stream = stream
        self._several = several
        self._on_end = on_end
        self._first: Source | None = None
        self._unwritten_header = ""
        self._queue: dict[Source, IO[str] | None] = {}  # the first writes straight through; the rest wait
        self._ended: set[Source] = set()

    def accept(self, source: Source) -> None:
        if self._first is None:
            self._first = source
            self._unwritten_header = _csv([], ["file"] * self._several + header_of(source))
        elif header_of(source) != header_of(self._first):
            raise SemdbError(
                f"{source.name} has other columns than {self._first.name}; give each its own file with -o FOLDER"
            )

    def write(self, source: Source, rows: list[Row]) -> None:
        if source not in self._queue:
            spool = tempfile.TemporaryFile("w+", encoding="utf-8", newline="") if self._queue else None  # noqa: SIM115
            self._queue[source] = spool
        with file_errors("write", "the results"):
            self._stream.write(self._unwritten_header)
            self._unwritten_header = ""
            (self._queue[source] or self._stream).write(_csv(rows, None, source.name if self._several else None))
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

    def __init__(self, targets: dict[str, Path], on_end: Callable[[Source], None]) -> None:
        self._targets = targets
        self._on_end = on_end
        self._files: dict[Source, IO[str]] = {}

    def accept(self, source: Source) -> None:
        target, header = self._targets[source.name], _csv([], header_of(source))
        with file_errors("write", target):
            target.parent.mkdir(parents=True, exist_ok=True)
            adding = source.resumed and target.is_file() and target.stat().st_size > 0
            if adding:
                with target.open("rb") as old:
                    if old.read(len(header.encode())) != header.encode():
                        raise SemdbError(f"cannot add to {target}: it has other columns than {header.strip()}")
            self._files[source] = target.open("a" if adding else "w", encoding="utf-8", newline="")
            self._files[source].write("" if adding else header)

    def write(self, source: Source, rows: list[Row]) -> None:
        if file := self._files.get(source):
            with file_errors("write", self._targets[source.name]):
                file.write(_csv(rows, None))
                file.flush()

    def end(self, source: Source) -> None:
        if file := self._files.pop(source, None):
            file.close()
        self._on_end(source)

    def is_flushed(self) -> bool:
        return True


def targets_in(folder: Path, names: Sequence[str], roots: Sequence[str]) -> dict[str, Path]:
    """Place each input in `folder` as it lies below the folder that all of `roots` share."""
    root = os.path.commonpath([_absolute(name) if Path(name).is_dir() else _absolute(name).parent for name in roots])
    targets = {name: folder / _absolute(name).relative_to(root) for name in names}
    return {
        name: path if path.suffix.lower() in _PLAIN else path.with_name(f"{path.name}.csv")
        for name, path in targets.items()
    }


def _absolute(name: str) -> Path:
    return Path(os.path.normpath(Path(name).absolute()))
