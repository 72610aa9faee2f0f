"""Fits a table within a width: it chooses each column's width, and wraps the cells between their kets.

tabulate can wrap a column to a given width, but cannot choose the widths, or move columns that have no room.
"""

from wcwidth import wcswidth, wrap

Cells = list[list[str]]  # the headings, and then the rows

_PADDING = 3  # "| " before a cell and " " after it
_NARROW, _WIDE = 12, 22  # bounds on how tightly a column is wrapped before it moves to the next panel
_MORE = "..."


def panels(cells: Cells, width: int, cell_lines: int | None) -> tuple[list[Cells], bool]:
    """Split a table into panels that fit, each led by the first column, with line breaks in their cells.

    Also tell whether a cell was cut to `cell_lines`.
    """
    columns = list(zip(*cells, strict=True))
    full = [max(map(wcswidth, column)) for column in columns]
    least = list(map(min, full, map(_narrowest, columns)))
    parts = []
    is_cut = False
    for group in _groups(least, width):
        room = width - 1 - _PADDING * len(group)
        widths = _shares([least[column] for column in group], [full[column] for column in group], room)
        panel = []
        for row in cells:
            wrapped = [_wrapped(row[column], share, cell_lines) for column, share in zip(group, widths, strict=True)]
            if cell_lines and any(len(lines) > cell_lines for lines in wrapped):
                wrapped = [_cut(lines, cell_lines) for lines in wrapped]
                is_cut = True
            texts = ["\n".join(lines) for lines in wrapped]
            if not any(texts):  # among wrapped rows, tabulate would leave out one that has no character
                texts = [" " if share else "" for share in widths]
            panel.append(texts)
        parts.append(panel)
    return parts, is_cut


def _narrowest(column: tuple[str, ...]) -> int:
    """A width at which each ket stays on one line, within reason."""
    kets = [wcswidth(ket) + len(",") for cell in column for ket in cell[:200].split(", ")]
    return min(max(_NARROW, *kets), _WIDE)


def _groups(least: list[int], width: int) -> list[list[int]]:
    """The columns of each panel, given the least width of each."""
    groups = [[0]]
    for column in range(1, len(least)):
        if len(groups[-1]) > 1 and sum(least[other] + _PADDING for other in [*groups[-1], column]) >= width:
            groups.append([0])
        groups[-1].append(column)
    return groups


def _shares(least: list[int], full: list[int], room: int) -> list[int]:
    """The columns' widths. Those that lack little get their full width, and the others share what is left."""
    widths = least.copy() if sum(least) <= room else [min(each, len(_MORE)) for each in full]
    by_lack = sorted(range(len(full)), key=lambda column: full[column] - widths[column])
    for done, column in enumerate(by_lack):
        spare = max(0, room - sum(widths))
        widths[column] = min(full[column], widths[column] + spare // (len(full) - done))
    return widths


def _wrapped(text: str, width: int, most: int | None) -> list[str]:
    """A cell's lines, broken between kets where those are short enough. With `most`, stop one line past it."""
    if wcswidth(text) <= width:
        return [text]
    *pieces, last = text.split(", ")
    lines: list[str] = []
    for piece in [*(f"{piece}," for piece in pieces), last]:
        if lines and wcswidth(joined := f"{lines[-1]} {piece}") <= width:
            lines[-1] = joined
        else:
            lines += [piece] if wcswidth(piece) <= width else wrap(piece, width)
        if most and len(lines) > most:
            break
    return lines or [""]


def _cut(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], _MORE]
