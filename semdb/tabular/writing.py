"""Writes rows as CSV or as JSON lines. Every command, the console and the export of tables write their rows here.

A `RowFormat` spells rows as text. A `RowWriter` puts a command's rows in a file or on standard output.
"""

import csv
import json
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self

from semdb.errors import CONTROL
from semdb.files import STANDARD_INPUT, file_errors, replacing
from semdb.tabular.guarding import guard

Cell = str | int | float | None

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

_CONTROL = re.compile(f"[{CONTROL}]")
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


def is_jsonl(output: str | None, format: str | None) -> bool:
    """Whether rows are wanted as JSON lines: as `format` says, or else as the name of the output does."""
    return format == "jsonl" if format else str(output).lower().endswith(JSON_LINES_SUFFIXES)


def json_line(data: Any) -> str:
    """Spell data as JSON on one line, with no line end.

    Control characters are escaped even where JSON allows them, since some readers end a line at U+2028 or U+0085.
    """
    text = _encode_json(data)
    return text if text.isprintable() else _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class RowFormat(ABC):
    """Spells rows that have fixed headings as lines of text.

    `line` spells one row. For many rows it is quicker to spell each column with `spell`, and then to `join` them.
    """

    header: str  # what stands above the first row, with its line end
    _missing: str
    _true: str
    _false: str
    _text: Callable[[str], str]

    def line(self, row: Iterable[Cell]) -> str:
        """Spell one row, with its line end."""
        return self._joined(tuple(self.spell(row)))

    def spell(self, cells: Iterable[Cell], number: Callable[[Any], str] = str) -> list[str]:
        """Spell cells of any kind. None is a missing cell, and `number` spells those that are numbers."""
        spelled = []
        for cell in cells:
            if type(cell) is float:  # by far the commonest, in the results of a stream
                spelled.append(number(cell))
            elif cell is None:
                spelled.append(self._missing)
            elif isinstance(cell, str):
                spelled.append(self._text(cell))
            elif cell is True or cell is False:
                spelled.append(self._true if cell else self._false)
            else:
                spelled.append(number(cell))
        return spelled

    def join(self, columns: Iterable[list[str]]) -> str:
        """Join spelled columns, one for each heading, into lines."""
        return "".join(map(self._joined, zip(*columns, strict=True)))

    @abstractmethod
    def _joined(self, spelled: tuple[str, ...]) -> str: ...


class CsvFormat(RowFormat):
    """CSV whose text stays text in a spreadsheet, and which semdb reads back unchanged."""

    _missing, _true, _false = "", "yes", "no"

    def __init__(self, headings: Sequence[Cell], separator: str = ",") -> None:
        self._text = guard
        # The csv module quotes only the line ends that it writes itself, so it is told of both.
        self._writer = csv.writer(_UnixLine, delimiter=separator, lineterminator="\r\n")
        self.header = self.line(headings)

    def _joined(self, spelled: tuple[str, ...]) -> str:
        line: str = self._writer.writerow(spelled)
        return line


class _UnixLine:
    """Stands in for a file, so that `writerow` returns its line, with a plain line end."""

    @staticmethod
    def write(line: str) -> str:
        return line[:-2] + "\n"


class JsonLinesFormat(RowFormat):
    """A JSON object on each line, whose keys are the headings."""

    header = ""
    _missing, _true, _false = "null", "true", "false"

    def __init__(self, headings: Sequence[str]) -> None:
        self._text = json_line
        fields = [json_line(heading).replace("%", "%%") + ": %s" for heading in headings]
        self._template = "{" + ", ".join(fields) + "}\n"

    def _joined(self, spelled: tuple[str, ...]) -> str:
        return self._template % spelled


def csv_lines(rows: Iterable[Sequence[Cell]], separator: str = ",") -> Iterable[str]:
    """Spell a whole table as lines of CSV. Its first row is the headings."""
    rest = iter(rows)
    if (headings := next(rest, None)) is not None:
        format = CsvFormat(headings, separator)
        yield format.header
        yield from map(format.line, rest)


class RowWriter(ExitStack):
    """Writes a command's answers to a file or to standard output, within a `with` block.

    Numbers are rounded for reading. A file is replaced only when all is written, unless the rows are live, and so
    wanted at once.
    """

    def __init__(self, output: str | None, format: str | None, is_live: bool = False) -> None:
        super().__init__()
        self._output = output
        self._is_json = is_jsonl(output, format)
        self._is_live = is_live
        self._file: IO[str] = sys.stdout
        self._csv: CsvFormat | None = None  # once the header is written

    def __enter__(self) -> Self:
        if self._output and self._output != STANDARD_INPUT:
            if self._is_live:
                self.enter_context(file_errors("write", self._output))
                self._file = self.enter_context(Path(self._output).open("w", encoding="utf-8", newline=""))
            else:
                self._file = self.enter_context(replacing(self._output))
        return self

    def write(self, row: dict[str, Any]) -> None:
        """Write a row, given by heading. A cell may also be a list of tokens, or a dict from label to probability."""
        if self._is_json:
            self.write_text(json_line(_rounded(row)))
        else:
            format = self._csv or self._begin_csv(list(row))
            self._file.write(format.line([_flattened(heading, cell) for heading, cell in row.items()]))

    def write_text(self, line: str) -> None:
        """Write a line of plain text, for output that is no table."""
        self._file.write(f"{line}\n")

    def flush(self, headings: list[str] | None = None) -> None:
        """Send on what has been written. If no row has come, CSV gets these `headings` as its header."""
        if headings and not self._is_json and not self._csv:
            self._begin_csv(headings)
        self._file.flush()

    def _begin_csv(self, headings: list[str]) -> CsvFormat:
        self._csv = CsvFormat(headings)
        self._file.write(self._csv.header)
        return self._csv


_DECIMALS = 4
_FAINT = 0.005  # a probability that would be written as 0.00


def _rounded(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {name: _rounded(value) for name, value in cell.items()}
    return round(cell, _DECIMALS) if isinstance(cell, float) else cell


def _flattened(heading: str, cell: Any) -> Any:
    """An answer as one cell of CSV."""
    if heading == "score":
        return f"{cell:.3f}"
    if isinstance(cell, dict):
        likely = {label: probability for label, probability in cell.items() if probability >= _FAINT}
        return ", ".join(f"{probability:.2f} {label}" for label, probability in (likely or cell).items())
    if isinstance(cell, list):
        return " . ".join(cell)
    return _rounded(cell)
