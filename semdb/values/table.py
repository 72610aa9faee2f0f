"""A table as data, and the one place that draws it."""

from __future__ import annotations

import sys
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from semdb.values.labels import printable
from semdb.values.records import Source, column_data, distinct_names, exact_text


class Table(NamedTuple):
    """Headings and rows of text. Rows listed in `hidden` count for the widths, but are not shown.

    `sources` holds what each cell was made from, where the text alone would lose something.
    """

    headings: list[str]
    rows: list[list[str]]
    hidden: frozenset[int] = frozenset()
    sources: list[list[Source]] | None = None

    def __repr__(self) -> str:
        return _drawn([list(map(printable, row)) for row in [self.headings, *self.rows]], self.hidden)

    def _repr_html_(self) -> str:
        from semdb.values.display import table_html

        return table_html(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        from semdb.values.display import table_plain

        printer.text(table_plain(self))

    def fitted(self, width: int | None = None) -> str:
        """The whole table, within `width` or else within the terminal. For a pipe or a file it stays as it is."""
        if width is None and not sys.stdout.isatty():
            return repr(self)
        import shutil

        return self.within(width or shutil.get_terminal_size().columns)[0]

    def within(self, width: int, cell_lines: int | None = None) -> tuple[str, bool]:
        """Wrap the cells, and go on below with columns that have no room. Tell whether `cell_lines` cut a cell."""
        from semdb.values.fitting import panels

        shown = self.shown()
        parts, is_cut = panels([list(map(printable, row)) for row in [shown.headings, *shown.rows]], width, cell_lines)
        return "\n\n".join(_drawn(headings + lines, (), len(headings)) for headings, lines in parts), is_cut

    def shown(self) -> Table:
        """Without the hidden rows."""
        return self._only(row for row in range(len(self.rows)) if row not in self.hidden) if self.hidden else self

    def head(self, rows: int | None) -> Table:
        shown = self.shown()
        return shown._only(range(len(shown.rows))[:rows])

    def records(self) -> list[dict[str, Any]]:
        """A dict for each row, as `pandas.DataFrame` takes them. Blank cells are None.

        A column holds numbers if all its labels are numbers, text if they are other single labels, and
        otherwise dicts from label to unrounded weight, or lists of those for sequences.
        """
        shown = self.shown()
        columns = [column_data(cells) for cells in zip(*(shown.sources or shown.rows), strict=True)]
        names = distinct_names(self.headings)
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def exact_rows(self) -> list[list[str]]:
        """The shown rows as text, with no weight rounded."""
        shown = self.shown()
        return [list(map(exact_text, row)) for row in shown.sources or shown.rows]

    def _only(self, rows: Iterable[int]) -> Table:
        kept = list(rows)
        sources = self.sources and [self.sources[row] for row in kept]
        return Table(self.headings, [self.rows[row] for row in kept], sources=sources)


def _drawn(cells: list[list[str]], hidden: Container[int], heading_lines: int = 1) -> str:
    from tabulate import tabulate

    # The headings go in as rows: as headers, tabulate measures every cell a second time.
    drawn = tabulate(cells, tablefmt="pretty", stralign="left", preserve_whitespace=True)
    border, *lines, _ = drawn.split("\n")
    shown = [line for row, line in enumerate(lines[heading_lines:]) if row not in hidden]
    return "\n".join([border, *lines[:heading_lines], border, *shown, border])
