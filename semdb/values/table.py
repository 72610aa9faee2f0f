"""A table as data."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from semdb.display import notebook, terminal
from semdb.values.excerpts import KET_HEADINGS, each_ket, ket_row
from semdb.values.labels import unescape
from semdb.values.records import Source, column_data, distinct_names, exact_text, typed_column
from semdb.values.sequence import Sequence


class Table(NamedTuple):
    """Headings and rows of text. Rows listed in `hidden` count for the widths, but are not shown.

    `sources` holds what each cell was made from, where the text alone would lose something.
    """

    headings: list[str]
    rows: list[list[str]]
    hidden: frozenset[int] = frozenset()
    sources: list[list[Source]] | None = None

    def __repr__(self) -> str:
        return terminal.ruled([self.headings, *self.rows], self.hidden)

    def _repr_html_(self) -> str:
        return notebook.html_table(self.headings, self.head(notebook.ROWS).rows, len(self.rows) - len(self.hidden))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        first = self.head(notebook.ROWS)
        note = notebook.rows_note(len(first.rows), len(self.rows) - len(self.hidden))
        printer.text(f"{first.fitted()}\n{note}".rstrip())

    def fitted(self, width: int | None = None) -> str:
        """The whole table, within `width` or else within the terminal. For a pipe or a file it stays as it is."""
        if width is None and not sys.stdout.isatty():
            return repr(self)
        import shutil

        return self.within(width or shutil.get_terminal_size().columns)[0]

    def within(self, width: int, cell_lines: int | None = None) -> tuple[str, bool]:
        """Wrap the cells, and go on below with columns that have no room. Tell whether `cell_lines` cut a cell."""
        return terminal.within(self.cells(), width, cell_lines)

    def cells(self) -> list[list[str]]:
        """The headings, and then the shown rows."""
        return [self.headings, *self.shown().rows]

    def shown(self) -> Table:
        """Without the hidden rows."""
        return self._only(row for row in range(len(self.rows)) if row not in self.hidden) if self.hidden else self

    def head(self, rows: int | None) -> Table:
        shown = self.shown()
        return shown._only(range(len(shown.rows))[:rows])

    def records(self) -> list[dict[str, Any]]:
        """A dict for each row, as `pandas.DataFrame` takes them. Blank cells are None.

        A column holds numbers if all its labels are numbers, seconds if all are durations, text if they are other
        single labels, and otherwise dicts from label to unrounded weight, or lists of those for sequences.
        """
        shown = self.shown()
        columns = [column_data(cells) for cells in zip(*(shown.sources or shown.rows), strict=True)]
        names = distinct_names(self.headings)
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def to_frame(self, library: str = "pandas") -> Any:
        """A data frame of "pandas", "polars" or "pyarrow", in which numbers, times and durations have their types."""
        from semdb.values.frames import data_frame

        shown, names = self.shown(), distinct_names(self.headings)
        rows = shown.sources or shown.rows
        return data_frame({name: typed_column(row[at] for row in rows) for at, name in enumerate(names)}, library)

    def exact_rows(self) -> list[list[str]]:
        """The shown rows as text, with no weight rounded."""
        shown = self.shown()
        return [list(map(exact_text, row)) for row in shown.sources or shown.rows]

    def _only(self, rows: Iterable[int]) -> Table:
        kept = list(rows)
        sources = self.sources and [self.sources[row] for row in kept]
        return Table(self.headings, [self.rows[row] for row in kept], sources=sources)


def value_table(value: Sequence, positions: bool = False) -> Table:
    """A row for each ket. Its element's position is given if there are several, or if asked for."""
    first, kets = int(not positions and len(value) <= 1), list(each_ket(value.elements))
    rows = [ket_row(*ket)[first:] for ket in kets]
    sources: list[list[Source]] = [[position, unescape(label), c if label else ""] for position, label, c in kets]
    return Table(KET_HEADINGS[first:], rows, sources=[row[first:] for row in sources])
