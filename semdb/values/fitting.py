"""Lays a table's cells out within a width."""

from itertools import zip_longest

from wcwidth import wcswidth, wrap

Cells = list[list[str]]
_PADDING = 3  # "| " before a cell and " " after it
_NARROWEST = 22  # a column is wrapped no tighter than this while it could move to the next panel
_MORE = "..."


def panels(cells: Cells, width: int, cell_lines: int | None) -> tuple[list[tuple[Cells, Cells]], bool]:
    """Split the columns into panels, each led by the first column, and give each panel's heading and body lines.

    Also tell whether a cell was cut to `cell_lines`.
    """
    needs = [max(map(wcswidth, column)) for column in zip(*cells, strict=True)]
    parts, is_cut = [], False
    for columns in _groups(needs, width):
        widths = _shares([needs[column] for column in columns], width - 1 - _PADDING * len(columns))
        lines: list[Cells] = []
        for row in cells:
            wrapped = [_wrapped(row[column], room, cell_lines) for column, room in zip(columns, widths, strict=True)]
            if cell_lines and any(len(cell) > cell_lines for cell in wrapped):
                wrapped, is_cut = [_cut(cell, cell_lines) for cell in wrapped], True
            lines.append(list(map(list, zip_longest(*wrapped, fillvalue=""))))
        parts.append((lines[0], [line for row in lines[1:] for line in row]))
    return parts, is_cut


def _groups(needs: list[int], width: int) -> list[list[int]]:
    least = [min(need, _NARROWEST) + _PADDING for need in needs]
    groups = [[0]]
    for column in range(1, len(needs)):
        if len(groups[-1]) > 1 and sum(least[other] for other in groups[-1]) + least[column] >= width:
            groups.append([0])
        groups[-1].append(column)
    return groups


def _shares(needs: list[int], room: int) -> list[int]:
    """Narrow columns get what they need, and the others share the rest."""
    widths = needs.copy()
    for done, column in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        widths[column] = min(needs[column], max(room // (len(needs) - done), len(_MORE)))
        room -= widths[column]
    return widths


def _wrapped(text: str, width: int, most: int | None) -> list[str]:
    """Break between kets, where they are short enough. With `most`, stop one line past it."""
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
