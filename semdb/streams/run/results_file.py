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
from semdb.streams.run.results import ResultTable
from semdb.streams.run.rows import Row
from semdb.streams.upgrades import upgraded_headings
from semdb.tabular.guarding import unguard

_LONGEST_HEADER = 1 << 24  # bytes


class ResultsFile:
    """The file that takes one source's results. It is not changed before the first `write`.

    A run that crashed may have written lines after its last checkpoint. The resumed run scores those rows again, and
    must not repeat their lines. `saved_size`, the file's size at that checkpoint, says where they begin.
    """

    def __init__(self, path: Path, table: ResultTable, resumed: bool, saved_size: int | None) -> None:
        self._path = path
        self._table = table
        self._saved_size = saved_size
        self._file: io.FileIO | None = None
        self._old_content: mmap.mmap | None = None  # while the lines to write may be there already
        self._size = 0  # up to the end of the latest line that this run has written, or found written
        with file_errors("write", path):
            self._old_headings = self._read_headings() if resumed and path.is_file() else None

    def write(self, rows: list[Row]) -> int:
        """Add the lines for these rows, and return the size to save with a checkpoint."""
        data = _encoded(self._table.lines(rows))
        with file_errors("write", self._path):
            if self._file is None:
                self._file = self._create() if self._old_headings is None else self._reopen(self._old_headings)
            try:
                self._append(self._file, self._unwritten(data))
            except OSError:
                self._file.close()
                raise
        return self._size

    def sync(self) -> None:
        """Put what has been written on the disk."""
        if self._file and not self._file.closed and self._path.is_file():
            with file_errors("write", self._path):
                os.fsync(self._file.fileno())

    def close(self, sync: bool) -> None:
        """Close the file, having put it on the disk if `sync` says so."""
        if sync:
            self.sync()
        if self._old_content:
            self._old_content.close()
        if self._file:
            self._file.close()

    def _read_headings(self) -> list[str] | None:
        """The columns of the results that are there, by today's headings. None if no line is whole."""
        table = self._table
        headings = []
        with self._path.open("rb") as file:
            first_line = file.readline(_LONGEST_HEADER).decode("utf-8-sig", "replace")
            start = '{"timestamp"' if table.is_json else table.format.header
            if not first_line.endswith("\n") and start.startswith(first_line[: len(start)]):
                return None
            file.seek(0)
            with contextlib.suppress(ValueError, TypeError, csv.Error):
                if table.is_json:
                    headings = list(map(str, json.loads(first_line)))
                else:
                    rows = csv.reader(line.decode("utf-8-sig") for line in file)
                    headings = list(map(unguard, next(rows)))
        if headings != table.headings:
            headings = table.current_headings(upgraded_headings(headings, table.headings))
        if "anomaly_score" not in headings or not set(headings) <= set(table.headings):
            raise SemdbError(f"cannot add to {self._path}: it has other columns than {','.join(table.headings)}")
        return headings

    def _create(self) -> io.FileIO:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        file = io.FileIO(self._path, "w")
        self._append(file, _encoded(self._table.format.header))
        return file

    def _reopen(self, old_headings: list[str]) -> io.FileIO:
        with self._mapped() as content:
            self._size = content.rfind(b"\n") + 1
        os.truncate(self._path, self._size)  # a torn last line
        if old_headings != self._table.headings and not self._table.is_json:
            self._widen(old_headings)
            self._size = self._path.stat().st_size
        elif self._saved_size is not None and self._saved_size < self._size:
            self._old_content = self._mapped()
            self._size = self._saved_size
        return io.FileIO(self._path, "a")

    def _mapped(self) -> mmap.mmap:
        with self._path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _widen(self, old_headings: list[str]) -> None:
        """Give the old rows empty cells in the new columns."""
        format = self._table.format
        with replacing(self._path) as new, self._path.open(encoding="utf-8-sig", errors="replace", newline="") as old:
            rows = csv.reader(old)
            next(rows)
            new.write(format.header)
            for row in rows:
                cells = dict(zip(old_headings, map(unguard, row), strict=False))
                new.write(format.line(map(cells.get, self._table.headings)))

    def _unwritten(self, data: bytes) -> bytes:
        """Leave out the first lines, as long as they are among those written after the last checkpoint."""
        start = 0
        while self._old_content and start < len(data):
            line = data[start : data.index(b"\n", start) + 1]
            found = self._old_content.find(line, self._size)
            is_whole_line = found == 0 or (found > 0 and self._old_content[found - 1 : found] == b"\n")
            if is_whole_line:
                self._size = found + len(line)
                start += len(line)
            else:
                self._size = len(self._old_content)
                self._old_content.close()
                self._old_content = None
        return data[start:]

    def _append(self, file: io.FileIO, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[file.write(rest) :]
        self._size += len(data)


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
