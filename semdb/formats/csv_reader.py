"""The one CSV reader: tables as people and spreadsheets save them, read a row at a time."""

import codecs
import contextlib
import csv
import functools
import io
import itertools
import re
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from semdb.errors import SemdbError, did_you_mean
from semdb.files import STANDARD_INPUT, PathLike, decode, file_errors, shown_name
from semdb.formats.cell_numbers import NumberReader
from semdb.formats.cell_times import TimeReader
from semdb.formats.csv_layout import Layout, find_layout, fold, holds_data
from semdb.formats.csv_writer import unguard

LONGEST_LINE = 1 << 24
_BLOCK_BYTES = 1 << 18
_SAMPLE_LINES = 100
_BLANK = re.compile(r'[\s,;|"]*')


@contextlib.contextmanager
def open_csv(
    path: PathLike,
    expect: Collection[str] = (),
    header_optional: bool = False,
    live: bool = False,
    content: bytes | None = None,
) -> Iterator["CsvTable"]:
    """Open a file, or standard input for "-".

        with open_csv("edges.csv") as table:
            source, weight = table.column("from"), table.column("weight")
            number = table.numbers(weight)
            edges = [(row[source], number(row[weight])) for row in table]

    `expect` holds column names that the user gave, which mark the header among other rows. With
    `header_optional`, a first row that holds a number or a time is data. With `live`, a pipe's rows are given
    as they arrive; without it a pipe is read whole, so that later rows can settle an ambiguous cell.
    If the file's `content` is given, it is not opened.
    """
    name = shown_name(path)
    with contextlib.ExitStack() as stack:
        reopen: Callable[[], Any] | None = None
        is_file = path != STANDARD_INPUT and content is None
        with file_errors("read", name):
            file: Any = (
                stack.enter_context(Path(path).open("rb"))
                if is_file
                else sys.stdin.buffer
                if content is None
                else io.BytesIO(content)
            )
            if is_file and Path(path).is_file():
                reopen = functools.partial(Path(path).open, "rb")
            elif not live:
                reopen = functools.partial(io.BytesIO, file.read())
                file = reopen()
        yield CsvTable(file, name, expect, header_optional, reopen)


class CsvTable:
    """An open table. Iterating gives each row once, as a list of trimmed cells as long as `header`.

    `sample` holds the first rows, for choosing columns, and `titles` the lines passed over above the header.
    """

    def __init__(
        self,
        file: io.BufferedIOBase,
        name: str,
        expect: Collection[str],
        header_optional: bool,
        reopen: Callable[[], io.BufferedIOBase] | None,
    ) -> None:
        self.name = name
        self._lines_read = self._last_filled_line = 0
        self._reopen = reopen
        self._settings = name, expect, header_optional
        self._file = file
        self._has_marks = False  # rows are searched for apostrophes and code fences only once one is seen
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))

        blocks = self._line_blocks()
        lines, layout = _read_start(blocks, expect, header_optional)
        if not layout.rows:
            raise SemdbError(f"{name} is empty")
        self.separator = layout.separator
        self.titles = [line.strip() for line in lines[: layout.lines_above] if not _BLANK.fullmatch(line)]
        first = layout.rows[0]
        named = not set(map(fold, expect)).isdisjoint(map(fold, first))
        self.has_header = named or not (header_optional and holds_data(first))
        width = max(i + 1 for row in layout.rows for i, cell in enumerate(row[: len(first)]) if cell)
        if self.has_header:
            self.header = [unguard(cell) for cell in first[:width]]
        else:
            self.header = [f"column {number}" for number in range(1, len(first) + 1)]
        padding = [""] * len(self.header)
        self.sample = [(row + padding)[: len(padding)] for row in layout.rows[self.has_header :]]

        self._lines_above = layout.lines_above
        rest = itertools.chain(lines[layout.lines_above :], itertools.chain.from_iterable(blocks))
        self._reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
        self._rows = self._read_rows()
        if self.has_header:
            next(self._rows, None)

    def __iter__(self) -> Iterator[list[str]]:
        return self._rows

    @property
    def line(self) -> int:
        """The line on which the latest row ended."""
        return self._lines_above + self._reader.line_num

    @property
    def caught_up(self) -> bool:
        """Whether the next row has yet to be read from the source, which in a live pipe may mean a wait."""
        return self.line >= self._last_filled_line

    def error(self, cause: str) -> SemdbError:
        """Make an error that names the file and the latest row's line."""
        return SemdbError(f"{self.name}:{self.line}: {cause}")

    def find(self, *names: str) -> int | None:
        """Give the position of the first of `names` that is a column, in any letter case."""
        for name in names:
            found = [i for i, heading in enumerate(self.header) if heading == name]
            found = found or [i for i, heading in enumerate(self.header) if fold(heading) == fold(name)]
            if len(found) > 1:
                raise SemdbError(f"{self.name} has {len(found)} columns named '{name}'; rename all but one")
            if found:
                return found[0]
        return None

    def column(self, name: str) -> int:
        """Like `find`, but a missing column is an error that names the choices."""
        if (position := self.find(name)) is None:
            hint = did_you_mean(name.casefold(), [heading.casefold() for heading in self.header])
            raise SemdbError(f"{self.name} has no column '{name}' (it has {', '.join(self.header)}){hint}")
        return position

    def numbers(self, column: int, decimal: str | None = None, **options: str) -> Callable[[str], float]:
        """Give a `NumberReader` for the column, whose errors name the file, line and column."""
        others = functools.partial(self._cells, column)
        return self._placed(column, NumberReader(decimal, others, self.separator != ";", **options))

    def times(self, column: int, day_first: bool | None = None, **options: str) -> Callable[[str], float]:
        """Give a `TimeReader` for the column, whose errors name the file, line and column."""
        return self._placed(column, TimeReader(day_first, functools.partial(self._cells, column), **options))

    def _placed(self, column: int, read: Callable[[str], float]) -> Callable[[str], float]:
        def read_cell(cell: str) -> float:
            try:
                return read(cell)
            except SemdbError as error:
                raise self.error(f"in column '{self.header[column]}', {error}") from error

        return read_cell

    def _cells(self, column: int) -> Iterator[str]:
        """Go through the column from the top without moving this reader; in a live pipe, through `sample`."""
        if not self._reopen:
            yield from (row[column] for row in self.sample)
            return
        with self._reopen() as file, contextlib.suppress(SemdbError):  # a bad row is reported when reached
            yield from (row[column] for row in CsvTable(file, *self._settings, None))

    def _read_rows(self) -> Iterator[list[str]]:
        width, strip, reader = len(self.header), str.strip, self._reader
        ended = 0
        try:
            for raw in reader:
                ended = reader.line_num
                row = [*map(strip, raw)]
                if not any(row):
                    continue
                if self._has_marks:
                    if row[0] == "```":
                        continue
                    row = [unguard(cell) if cell[:1] == "'" else cell for cell in row]
                yield row if len(row) == width else self._fitted(row)
        except csv.Error as error:
            raise SemdbError(
                f"{self.name}:{self._lines_above + ended + 1}: a quoted cell does not end with a quote just "
                'before the separator; a quote inside a cell is written twice, as ""'
            ) from error

    def _fitted(self, row: list[str]) -> list[str]:
        width = len(self.header)
        if any(row[width:]):
            raise self.error(
                f"this row has {len(row)} cells but the table has {width} columns; "
                f"a cell that holds {self.separator!r} needs quotes around it"
            )
        return row[:width] + [""] * (width - len(row))

    def _line_blocks(self) -> Iterator[list[str]]:
        """Give the whole lines that have arrived, a block at a time."""
        pending = b""
        for chunk in itertools.chain(self._chunks(), [None]):
            pending += chunk or b""
            # A final CR waits, since an LF may follow it.
            end = len(pending) if chunk is None else pending.rfind(b"\n") + 1 or pending.rfind(b"\r", 0, -1) + 1
            if len(pending) - end > LONGEST_LINE:
                raise SemdbError(f"{self.name} has a line of over {LONGEST_LINE >> 20} MB, so is not a table")
            if end:
                text, pending = decode(pending[:end], self.name), pending[end:]
                if "\0" in text:
                    raise SemdbError(f"{self.name} holds binary data, not a table; save it as CSV")
                self._has_marks |= "'" in text or "```" in text
                lines = io.StringIO(text, newline="").readlines()
                self._lines_read += len(lines)
                for below, line in enumerate(reversed(lines)):
                    if not _BLANK.fullmatch(line):
                        self._last_filled_line = self._lines_read - below
                        break
                yield lines

    def _chunks(self) -> Iterator[bytes]:
        """Give bytes in which line ends can be looked for, which those of UTF-16 are not."""
        first = self._read()
        chunks = itertools.chain([first], iter(self._read, b"") if first else [])
        if first.startswith(b"PK\x03\x04"):
            raise SemdbError(f"{self.name} is a workbook or a zip file, not a table; save it as CSV")
        if not first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield from chunks
            return
        try:
            yield from (text.encode("utf-8") for text in codecs.iterdecode(chunks, "utf-16"))
        except UnicodeError as error:
            raise SemdbError(f"{self.name} begins as UTF-16 but is damaged or cut short") from error

    def _read(self) -> bytes:
        with file_errors("read", self.name):
            return self._file.read1(_BLOCK_BYTES)


def _read_start(
    blocks: Iterator[list[str]], expect: Collection[str], header_optional: bool
) -> tuple[list[str], Layout]:
    """Read no further than it takes to see a row of data, since a live stream's next line may be far off."""
    lines: list[str] = []
    layout = find_layout(lines)
    for block in blocks:
        lines += block
        layout = find_layout(lines[:_SAMPLE_LINES], expect)
        if not layout.rows:
            layout = find_layout(lines, expect)
        rows = layout.rows if header_optional else layout.rows[1:]
        if any(map(holds_data, rows)) or len(layout.rows) > 5:
            break
    return lines, layout
