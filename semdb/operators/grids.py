"""Grids"""

from itertools import product

from semdb.language.engine import Engine
from semdb.language.parameters import Count
from semdb.language.registry import operator
from semdb.values import Sequence, fresh
from semdb.values.limits import check_size
from semdb.values.numbers import short_form

_DIRECTIONS = {
    "N": (-1, 0), "NE": (-1, 1), "E": (0, 1), "SE": (1, 1), "S": (1, 0), "SW": (1, -1), "W": (0, -1), "NW": (-1, -1),
}  # fmt: skip


def _cell(row: int, column: int) -> str:
    return f"grid: {row}: {column}"


@operator("learn-map")
def learn_map(engine: Engine, value: Sequence, height: Count, width: Count, op: str = "value") -> Sequence:
    """Learn a grid: for each `|grid: row: column>`, `value` (or `op`) as 0, and its neighbours `N`, `NE`, ... `NW`.

    sa: learn-map[2,2]
    |learn-map>
    sa: SE |grid: 1: 1>
    |grid: 2: 2>
    """
    check_size(9 * max(height, 1) * max(width, 1))
    cells = {place: fresh(_cell(*place)) for place in product(range(1, height + 1), range(1, width + 1))}
    for row, column in cells:
        label = _cell(row, column)
        engine.learn(op, label, fresh("0"))
        for direction, (down, right) in _DIRECTIONS.items():
            if neighbour := cells.get((row + down, column + right)):
                engine.learn(direction, label, neighbour)
    return fresh("learn-map")


@operator("display-map")
def display_map(engine: Engine, value: Sequence, height: Count, width: Count, op: str = "value") -> Sequence:
    """Print each cell's `value` (or `op`). 0 is blank, and `current |cell>` is `###`.

    sa: value |grid: 1: 2> => |7>
    sa: current |cell> => |grid: 1: 1>
    sa: display-map[1,2]
    h: 1
    w: 2
    1   ###  7

    |display-map>
    """
    check_size(max(height, 1) * max(width, 1))
    current = engine.value_of("current", "cell").first()[0]

    def shown(cell: str) -> str:
        label, c = engine.ask(op, cell).first()
        text = "###" if cell == current else short_form(c) if label == " " else label
        return f"{'' if text == '0' else text:>3}"

    rows = [f"{row:<4}" + "".join([shown(_cell(row, n + 1)) for n in range(width)]) for row in range(1, height + 1)]
    engine.output.line("\n".join([f"h: {height}", f"w: {width}", *rows, ""]))
    return fresh("display-map")
