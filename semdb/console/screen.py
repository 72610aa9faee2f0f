"""Prints for a terminal: tables fit its width, and what is huge is cut, with the whole a `more` away."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import click

from semdb.console.printer import TEXT, Printer
from semdb.errors import counted, harmless
from semdb.values import Sequence, Table
from semdb.values.excerpts import cut_value

ROWS = 40  # of a table
_LINES_A_ROW = 3  # text may run to this many lines for each row of the limit
_CELL_LINES = 4
_HANG = 6  # the extra indent of a wrapped line, which must not look like a deeper one


class Screen(Printer):
    def __init__(self, format: str = TEXT, limit: int | None = ROWS) -> None:
        super().__init__(format)
        self.limit = limit
        self._whole: list[Iterable[str]] = []  # the last entry's output, worked out only if it is asked for
        self._cut = False
        self._lines = 0

    def begin(self) -> None:
        super().begin()
        self._whole, self._cut, self._lines = [], False, 0

    def more(self) -> None:
        if not self._cut:
            return super().more()
        self._whole = [list(chain.from_iterable(self._whole))]
        return click.echo_via_pager(f"{harmless(text)}\n" for text in self._whole[0])

    def line(self, text: str) -> None:
        if self.format == TEXT:
            self.listing(text.split("\n"))
        else:
            super().line(text)

    def listing(self, lines: Iterable[str]) -> None:
        if self.limit is None:
            return super().listing(lines)
        rest, most = iter(lines), self.limit * _LINES_A_ROW
        first = list(islice(rest, max(0, most + 1 - self._lines)))
        self._whole.append(chain(first, rest))
        for line in first:
            self._lines += 1
            if self._lines > most:
                self._report_cut(f"after {counted(most, 'line')}")
            elif len(line) > self._characters:
                self.write(f"{line[: self._characters]} ...")
                self._report_cut(f"to {self._characters:,} of {len(line):,} characters")
            else:
                self.write(line)
        return None

    def outline(self, lines: Iterable[str]) -> None:
        self.listing(chain.from_iterable(map(_hanging, lines)))

    def table(self, table: Table) -> None:
        if self.format != TEXT:
            return super().table(table)
        self._whole.append(_drawn_lazily(table))
        whole = table.shown()
        first = whole.head(self.limit)
        text, cells_cut = first.within(shutil.get_terminal_size().columns, self.limit and _CELL_LINES)
        self.write(text)
        cuts = [f"{len(first.rows):,} of {len(whole.rows):,} rows"] * (len(first.rows) < len(whole.rows))
        if cuts := cuts + [f"{_CELL_LINES} lines a cell"] * cells_cut:
            self._report_cut(f"to {' and '.join(cuts)}")
        return self.write("")

    def value(self, value: Sequence) -> None:
        if self.format != TEXT or self.limit is None:
            return super().value(value)
        self._whole.append(map(str, [value]))
        text, shown, total = cut_value(value.elements, self._characters)
        self.write(text)
        if text.endswith("..."):
            self._report_cut(f"to {shown:,} of {counted(total, 'ket')}")
        return None

    def hint(self, text: str) -> None:
        self._write_stderr(_coloured(text, "yellow"))

    def note(self, text: str) -> None:
        self._write_stderr(harmless(text))

    def error(self, text: str) -> None:
        self._write_stderr(_coloured(text, "red"))

    def write(self, text: str) -> None:
        super().write(harmless(text))

    @property
    def _characters(self) -> int:
        return (self.limit or ROWS) * shutil.get_terminal_size().columns // 2

    def _report_cut(self, how: str) -> None:
        self._cut = True
        self.hint(f"cut {how}; `more` shows it all")


def _hanging(line: str) -> list[str]:
    width = shutil.get_terminal_size().columns
    indent = min(len(line) - len(line.lstrip()) + _HANG, width // 2)
    return textwrap.wrap(line, width, subsequent_indent=" " * indent, break_on_hyphens=False)


def _drawn_lazily(table: Table) -> Iterator[str]:
    yield f"{table.fitted()}\n"


def _coloured(text: str, colour: str) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stderr.isatty()
    return harmless(text) if plain else click.style(harmless(text), fg=colour)
