"""A file of results, which a resumed run adds to, whatever state a crash or a full disk left it in."""

import contextlib
import csv
import io
import json
import mmap
import os
from pathlib import Path

from semdb.errors import SemdbError
from semdb.files import file_errors, replacing
from semdb.streams.run.results import ResultLines
from semdb.tabular.csv_writer import CsvWriter, unguard

_LONGEST_HEADER = 1 << 24  # bytes


class ResultsFile:
    """Nothing changes before the first `write`. `saved_size` is the file's size at the last checkpoint."""

    def __init__(self, path: Path, lines: ResultLines, resumed: bool, saved_size: int | None) -> None:
        self._path, self._lines, self._saved_size = path, lines, saved_size
        self._file: io.FileIO | None = None
        self._old: mmap.mmap | None = None  # while the lines to write may be there already
        self._size = 0  # up to the end of the latest line that this run has written, or found written
        with file_errors("write", path):
            self._old_names = self._read_names() if resumed and path.is_file() else None

    def write(self, text: str) -> int:
        """Give the size to save with a checkpoint."""
        data = text.encode(errors="backslashreplace")
        with file_errors("write", self._path):
            file = self._file = self._file or self._open()
            try:
                self._append(file, self._unwritten(data))
            except OSError:
                file.close()
                raise
        return self._size

    def sync(self) -> None:
        if self._file and not self._file.closed and self._path.is_file():
            with file_errors("write", self._path):
                os.fsync(self._file.fileno())

    def close(self, sync: bool) -> None:
        if sync:
            self.sync()
        if self._old:
            self._old.close()
        if self._file:
            self._file.close()

    def _read_names(self) -> list[str] | None:
        """The columns of the results that are there, by today's names. None if no line is whole."""
        lines, names = self._lines, []
        with self._path.open("rb") as file:
            first = file.readline(_LONGEST_HEADER).decode("utf-8-sig", "replace")
            start = '{"timestamp"' if lines.format.is_json else lines.header
            if not first.endswith("\n") and start.startswith(first[: len(start)]):
                return None
            file.seek(0)
            with contextlib.suppress(ValueError, TypeError, csv.Error):
                if lines.format.is_json:
                    names = list(map(str, json.loads(first)))
                else:
                    rows = csv.reader(line.decode("utf-8-sig") for line in file)
                    names = list(map(unguard, next(rows)))
        names = names if names == lines.names else lines.renamed(names)
        if "anomaly_score" not in names or not set(names) <= set(lines.names):
            raise SemdbError(f"cannot add to {self._path}: it has other columns than {','.join(lines.names)}")
        return names

    def _open(self) -> io.FileIO:
        if self._old_names is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._append(file := io.FileIO(self._path, "w"), self._lines.header.encode(errors="backslashreplace"))
            return file
        with self._mapped() as old:
            self._size = old.rfind(b"\n") + 1
        os.truncate(self._path, self._size)  # a torn last line
        if self._old_names != self._lines.names and not self._lines.format.is_json:
            self._widen(self._old_names)
            self._size = self._path.stat().st_size
        elif self._saved_size is not None and self._saved_size < self._size:
            self._old, self._size = self._mapped(), self._saved_size
        return io.FileIO(self._path, "a")

    def _mapped(self) -> mmap.mmap:
        with self._path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _widen(self, old_names: list[str]) -> None:
        """Give the old rows empty cells in the new columns."""
        with replacing(self._path) as new, self._path.open(encoding="utf-8-sig", errors="replace", newline="") as old:
            writer, rows = CsvWriter(new), csv.reader(old)
            next(rows)
            new.write(self._lines.header)
            for row in rows:
                cells = dict(zip(old_names, map(unguard, row), strict=False))
                writer.write(map(cells.get, self._lines.names))

    def _unwritten(self, data: bytes) -> bytes:
        """Leave out the lines that were written after the last checkpoint."""
        start = 0
        while self._old and start < len(data):
            end = data.index(b"\n", start) + 1
            found = self._old.find(data[start:end], self._size)
            if found < 0 or (found and self._old[found - 1 : found] != b"\n"):
                self._size = len(self._old)
                self._old.close()
                self._old = None
            else:
                self._size, start = found + end - start, end
        return data[start:]

    def _append(self, file: io.FileIO, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[file.write(rest) :]
        self._size += len(data)
