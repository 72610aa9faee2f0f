"""Tables with ruled borders."""

from collections.abc import Callable, Container

from semdb.errors import printable

Cells = list[list[str]]


def ruled(cells: Cells, hidden: Container[int] = ()) -> str:
    """The first row is the headings. The `hidden` rows below it count for the widths, but are not shown."""
    return _drawn(_printable(cells), hidden)


def within(cells: Cells, width: int, cell_lines: int | None) -> tuple[str, bool]:
    """Wrap the cells, and go on below with columns that have no room. Tell whether `cell_lines` cut a cell."""
    from semdb.display.fitting import panels

    parts, is_cut = panels(_printable(cells), width, cell_lines)
    return "\n\n".join(_drawn(headings + lines, (), len(headings)) for headings, lines in parts), is_cut


def _printable(cells: Cells) -> Cells:
    return [list(map(printable, row)) for row in cells]


def _drawn(cells: Cells, hidden: Container[int], heading_lines: int = 1) -> str:
    columns = list(map(_padded, zip(*cells, strict=True)))
    border = "+" + "".join("-" * (width + 2) + "+" for width, _ in columns)
    lines = [f"| {' | '.join(row)} |" for row in zip(*(texts for _, texts in columns), strict=True)]
    shown = [line for row, line in enumerate(lines[heading_lines:]) if row not in hidden]
    return "\n".join([border, *lines[:heading_lines], border, *shown, border])


def _padded(column: tuple[str, ...]) -> tuple[int, list[str]]:
    """Its width, and its cells. Drawn by tabulate, a table takes half as long again."""
    measure: Callable[[str], int] = len
    if not "".join(column).isascii():
        from wcwidth import wcswidth as measure
    widths = list(map(measure, column))
    most = max(widths)
    return most, [cell + " " * (most - width) for cell, width in zip(column, widths, strict=True)]
