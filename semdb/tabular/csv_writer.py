"""Writing CSV whose text stays text in a spreadsheet, and which the reader gives back unchanged."""

import csv
import re
from collections.abc import Iterable
from typing import IO

Cell = str | int | float | None

_FORMULA_OR_SPACE = re.compile(r"'*(?:[=+\-@\s]|```)")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


class CsvWriter:
    """Writes rows to a text file opened with newline="". None is an empty cell."""

    def __init__(self, file: IO[str], separator: str = ",") -> None:
        # The csv module quotes only the line ends that it writes itself, so it is told of both.
        self._writer = csv.writer(_UnixLines(file), delimiter=separator, lineterminator="\r\n")

    def write(self, row: Iterable[Cell]) -> None:
        self._writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in row])

    def write_all(self, rows: Iterable[Iterable[Cell]]) -> None:
        for row in rows:
            self.write(row)


class _UnixLines:
    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, line: str) -> None:
        self._file.write(line[:-2] + "\n")


def spelled(text: str) -> str:
    """One cell as `CsvWriter` writes it, for those who join many lines by hand."""
    text = guard(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def guard(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, and around spaces that a reader would trim."""
    if text[:1].isalnum() and text[-1].isalnum():
        return text
    if _ends_in_space(text):
        return f"'{text}'"
    if _FORMULA_OR_SPACE.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unguard(cell: str) -> str:
    """Undo `guard`. Other apostrophes, as in 'tis, stay."""
    if not cell.startswith("'"):
        return cell
    if cell.endswith("'") and _ends_in_space(cell[1:-1]):
        return cell[1:-1]
    return cell[1:] if _FORMULA_OR_SPACE.match(cell, 1) else cell


def _ends_in_space(text: str) -> bool:
    return text.rstrip("'")[-1:].isspace()
