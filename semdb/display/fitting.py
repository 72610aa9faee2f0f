"""Lays a table's cells out within a width."""

from itertools import zip_longest

from wcwidth import wcswidth, wrap

Cells = list[list[str]]
_PADDING = 3  # "| " before a cell and " " after it
_NARROW, _WIDE = 12, 22  # bounds on how tightly a column is wrapped before it moves to the next panel
_MORE = "..."


def panels(cells: Cells, width: int, cell_lines: int | None) -> tuple[list[tuple[Cells, Cells]], bool]:
    """Split the columns into panels, each led by the first column, and give each panel's heading and body lines.

    Also tell whether a cell was cut to `cell_lines`.
    """
    needs = [max(map(wcswidth, column)) for column in zip(*cells, strict=True)]
    least = list(map(min, needs, map(_narrowest, zip(*cells, strict=True))))
    parts, is_cut = [], False
    for columns in _groups(least, width):
        room = width - 1 - _PADDING * len(columns)
        widths = _shares([least[column] for column in columns], [needs[column] for column in columns], room)
        lines: list[Cells] = []
        for row in cells:
            wrapped = [_wrapped(row[column], share, cell_lines) for column, share in zip(columns, widths, strict=True)]
            if cell_lines and any(len(cell) > cell_lines for cell in wrapped):
                wrapped, is_cut = [_cut(cell, cell_lines) for cell in wrapped], True
            lines.append(list(map(list, zip_longest(*wrapped, fillvalue=""))))
        parts.append((lines[0], [line for row in lines[1:] for line in row]))
    return parts, is_cut


def _narrowest(column: tuple[str, ...]) -> int:
    """Wide enough for each ket to stay on one line, within reason."""
    return min(max(_NARROW, *(wcswidth(piece) + 1 for cell in column for piece in cell[:200].split(", "))), _WIDE)


def _groups(least: list[int], width: int) -> list[list[int]]:
    groups = [[0]]
    for column in range(1, len(least)):
        if len(groups[-1]) > 1 and sum(least[other] + _PADDING for other in [*groups[-1], column]) >= width:
            groups.append([0])
        groups[-1].append(column)
    return groups


def _shares(least: list[int], needs: list[int], room: int) -> list[int]:
    """Columns that lack little get all that they need, and the others share what is left."""
    widths = least.copy() if sum(least) <= room else [min(need, len(_MORE)) for need in needs]
    for done, column in enumerate(sorted(range(len(needs)), key=lambda column: needs[column] - widths[column])):
        spare = max(0, room - sum(widths))
        widths[column] = min(needs[column], widths[column] + spare // (len(needs) - done))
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
