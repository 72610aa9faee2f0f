"""A table as data, and the one place that draws it."""

from typing import NamedTuple

from semdb.values.labels import printable


class Table(NamedTuple):
    """Headings and rows of text. Rows listed in `hidden` count for the widths, but are not shown."""

    headings: list[str]
    rows: list[list[str]]
    hidden: frozenset[int] = frozenset()

    def __repr__(self) -> str:
        from tabulate import tabulate

        cells = [list(map(printable, row)) for row in [self.headings, *self.rows]]
        # The headings go in as a row: as headers, tabulate measures every cell a second time.
        drawn = tabulate(cells, tablefmt="pretty", stralign="left", preserve_whitespace=True)
        border, headings, *lines, _ = drawn.split("\n")
        shown = [line for row, line in enumerate(lines) if row not in self.hidden]
        return "\n".join([border, headings, border, *shown, border])
