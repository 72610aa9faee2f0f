"""Tables with ruled borders, for terminals and pipes. tabulate draws them."""

from collections.abc import Container

from semdb.errors import printable

Cells = list[list[str]]  # the headings, and then the rows

_LINES_ABOVE_ROWS = 3  # the headings, between two borders


def ruled(cells: Cells, hidden: Container[int] = ()) -> str:
    """Draw a table with a line for each row. The `hidden` rows count for the widths, but are not shown."""
    lines = _drawn(_printable(cells)).split("\n")
    return "\n".join(line for row, line in enumerate(lines, -_LINES_ABOVE_ROWS) if row not in hidden)


def within(cells: Cells, width: int, cell_lines: int | None) -> tuple[str, bool]:
    """Draw a table within `width`, and tell whether a cell was cut to `cell_lines`.

    Cells are wrapped, and columns that still have no room go on below.
    """
    from semdb.display.fitting import panels

    parts, is_cut = panels(_printable(cells), width, cell_lines)
    return "\n\n".join(map(_drawn, parts)), is_cut


def _printable(cells: Cells) -> Cells:
    """Escape control characters, some of which tabulate would take for colours, line breaks or borders."""
    return [list(map(printable, row)) for row in cells]


def _drawn(cells: Cells) -> str:
    from tabulate import tabulate

    headings, *rows = cells
    return tabulate(rows, headings, tablefmt="pretty", stralign="left", disable_numparse=True, preserve_whitespace=True)
