"""The rows that a command writes, as CSV or JSON lines."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self

import click

from semdb.cli.table_options import options
from semdb.files import STANDARD_INPUT, file_errors, replacing
from semdb.tabular.csv_writer import CsvWriter

_FAINT = 0.005  # a share that would be written as 0.00
format_option = click.option(
    "-f",
    "--format",
    type=click.Choice(["csv", "jsonl"], case_sensitive=False),
    help="How to write the rows.  [default: csv, or by the name of the output]",
)
row_options = options(
    click.option("-o", "--output", metavar="FILE", help="Write the rows here, not to standard output."), format_option
)


def is_jsonl(output: str | None, format: str | None) -> bool:
    return format == "jsonl" if format else str(output).lower().endswith((".jsonl", ".ndjson"))


class RowWriter(ExitStack):
    """A file is replaced only when all is written, unless the rows are live and so wanted at once."""

    def __init__(self, output: str | None, format: str | None, is_live: bool = False) -> None:
        super().__init__()
        self._output, self._is_json, self._is_live = output, is_jsonl(output, format), is_live
        self._file: IO[str] = sys.stdout
        self._has_header = False

    def __enter__(self) -> Self:
        if self._output and self._output != STANDARD_INPUT:
            if self._is_live:
                self.enter_context(file_errors("write", self._output))
                self._file = self.enter_context(Path(self._output).open("w", encoding="utf-8", newline=""))
            else:
                self._file = self.enter_context(replacing(self._output))
        self._csv = CsvWriter(self._file)
        return self

    def write(self, row: dict[str, Any]) -> None:
        if self._is_json:
            self._file.write(
                json.dumps({name: _rounded(cell) for name, cell in row.items()}, ensure_ascii=False) + "\n"
            )
            return
        self._write_header(list(row))
        self._csv.write([f"{cell:.3f}" if name == "score" else _cell(cell) for name, cell in row.items()])

    def write_text(self, line: str) -> None:
        self._file.write(f"{line}\n")

    def flush(self, headings: list[str] | None = None) -> None:
        """With these `headings` if no row has come."""
        if headings:
            self._write_header(headings)
        self._file.flush()

    def _write_header(self, headings: list[str]) -> None:
        if not (self._has_header or self._is_json):
            self._csv.write(headings)
            self._has_header = True


def _rounded(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {name: _rounded(value) for name, value in cell.items()}
    return round(cell, 4) if isinstance(cell, float) else cell


def _cell(cell: Any) -> Any:
    if isinstance(cell, dict):
        shown = [pair for pair in cell.items() if pair[1] >= _FAINT] or cell.items()
        return ", ".join(f"{share:.2f} {name}" for name, share in shown)
    if isinstance(cell, bool | list):
        return " . ".join(cell) if isinstance(cell, list) else "yes" if cell else "no"
    return _rounded(cell)
