"""Grids"""

from itertools import product

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Count, Op, Positive
from semdb.language.registry import operator
from semdb.values import Sequence, fresh
from semdb.values.limits import check_label_length, check_size
from semdb.values.numbers import short_form
from semdb.values.sequence import sequence_of, single
from semdb.values.superposition import adopt

_DIRECTIONS = {
    "N": (-1, 0), "NE": (-1, 1), "E": (0, 1), "SE": (1, 1), "S": (1, 0), "SW": (1, -1), "W": (0, -1), "NW": (-1, -1),
}  # fmt: skip


def _cell(row: int, column: int, prefix: str = "grid: ") -> str:
    return f"{prefix}{row}: {column}"


def _learn_cells(engine: Engine, rows: range, columns: range, op: str) -> None:
    check_size(9 * max(rows.stop - rows.start, 1) * max(columns.stop - columns.start, 1))
    cells = {place: fresh(_cell(*place)) for place in product(rows, columns)}
    for row, column in cells:
        label = _cell(row, column)
        engine.learn(op, label, fresh("0"))
        for direction, (down, right) in _DIRECTIONS.items():
            if neighbour := cells.get((row + down, column + right)):
                engine.learn(direction, label, neighbour)


@operator("learn-map")
def learn_map(engine: Engine, value: Sequence, height: Count, width: Count, op: str = "value") -> Sequence:
    """Store a grid of `height` rows and `width` columns as rules about the kets `|grid: row: column>`.

    Rows and columns count from 1. Each cell gets the value `|0>` under `op`, which is `value` by
    default. The operators `N`, `NE`, `E` and so on round the compass lead from a cell to its
    neighbours.

    sa: learn-map[2,2]
    |learn-map>
    sa: SE |grid: 1: 1>
    |grid: 2: 2>
    """
    _learn_cells(engine, range(1, height + 1), range(1, width + 1), op)
    return fresh("learn-map")


@operator("display-map")
def display_map(engine: Engine, value: Sequence, height: Count, width: Count, op: Op = "value") -> Sequence:
    """Print a grid that `learn-map` stored, showing what `op` gives for each cell.

    `op` is `value` by default. A 0 is left blank, and the cell that `current |cell>` names is shown as
    `###`.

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


@operator("learn-grid")
def learn_grid(engine: Engine, value: Sequence, width: Count, height: Count, op: str = "value") -> Sequence:
    """Store a grid as `learn-map` does, but with the width given first, and rows and columns counted from 0.

    sa: learn-grid[3,2]
    |learn-grid>
    sa: NE |grid: 1: 1>
    |grid: 0: 2>
    """
    _learn_cells(engine, range(height), range(width), op)
    return fresh("learn-grid")


@operator("display-grid")
def display_grid(
    engine: Engine,
    value: Sequence,
    width: Count,
    height: Count,
    op: str = "value",
    zero: str = ".",
    prefix: str = "grid: ",
) -> Sequence:
    """Print a grid that `learn-grid` stored, showing what `op` gives for each cell.

    `op` is `value` by default. `zero` is the text to show for 0, and `prefix` is how the cells' labels
    begin. The cell that `location |ant>` names shows the value of `the |ant>` instead of its own.

    sa: learn-grid[3,2]
    |learn-grid>
    sa: value |grid: 1: 2> => |7>
    sa: display-grid[3,2]
    width:  3
    height: 2

          0   1   2

    0     .   .   .
    1     .   .   7
    |display-grid>
    """
    check_size(max(height, 1) * max(width, 1))
    location, marker = (engine.value_of(name, "ant").first()[0] for name in ("location", "the"))

    def shown(cell: str) -> str:
        text = marker if cell == location else engine.ask(op, cell).first()[0]
        return f"{zero if text == '0' else text:>4}"

    rows = [f"{row:<3}" + "".join([shown(_cell(row, n, prefix)) for n in range(width)]) for row in range(height)]
    columns = "   " + "".join(f"{n:>4}" for n in range(width))
    engine.output.line("\n".join([f"width:  {width}", f"height: {height}", "", columns, "", *rows]))
    return fresh("display-grid")


@operator("display-patch")
def display_patch(engine: Engine, value: Sequence, width: Positive, height: Positive | None = None) -> Sequence:
    """Print the coefficients of kets of the form `|row: column>` as a grid.

    Rows and columns count from 0, and a coefficient of 0 is left blank. Without `height`, the input is
    a sequence, and its labels are printed with `width` of them to a row.

    sa: display-patch[2,2] (5|0: 0> + 12|0: 1> + 3|1: 1>)
    5  12
       3
    |patch>
    """
    if height is None:
        texts = [sp.first()[0] for sp in value]
    else:
        check_size(width * height)
        sp = value.flatten()
        sizes = [sp.get(_cell(row, column, "")) for row, column in product(range(height), range(width))]
        texts = [short_form(size) if size else "" for size in sizes]
    room = max(map(len, texts), default=0)
    check_label_length(room * len(texts))
    for start in range(0, len(texts), width):
        engine.output.line(" ".join(text.ljust(room) for text in texts[start : start + width]).rstrip())
    return fresh("patch")


@operator("patch-map")
def patch_map(engine: Engine, value: Sequence, width: Positive, *sizes_then_op: Positive | str) -> Sequence:
    """Slide a window over a grid, apply an operator to each window, and give the number of windows.

    In `patch-map[width, height, w, h, op]`, the input holds kets of the form `|row: column>`. Each
    window is w cells wide and h high, and `op` receives it with its cells renumbered from `|0: 0>`. An
    extra number after `height` says how far the window moves each time.

    Without `height`, the grid is a sequence with `width` elements to a row, and each window is a
    sequence too.

    sa: show (*) #=> sprint |_self>
    sa: patch-map[3,1,2,1,show] (4|0: 0> + 5|0: 1> + 6|0: 2>)
    4|0: 0> + 5|0: 1>
    5|0: 0> + 6|0: 1>
    2|patches>
    """
    match sizes_then_op:
        case (int(across), int(down), str(op)):
            height, step = len(value) // width, 1
        case (int(height), int(across), int(down), str(op)):
            step = 1
        case (int(height), int(step), int(across), int(down), str(op)):
            pass
        case _:
            raise SemdbError("patch-map needs three to five sizes of 1 or more, and then an operator's name")
    check_size(max(width * height, across * down))
    sp, inside = value.flatten(), list(product(range(down), range(across)))

    def window(top: int, left: int) -> Sequence:
        if len(sizes_then_op) == 3:
            return sequence_of(value[(top + y) * width + left + x] for y, x in inside)
        return single(adopt({_cell(y, x, ""): sp.get(_cell(top + y, left + x, ""), 0.0) for y, x in inside}))

    tops, lefts = range(0, height - down + 1, step), range(0, width - across + 1, step)
    for top in tops:
        for left in lefts:
            engine.apply(op, window(top, left))
    return fresh("patches", float(len(tops) * len(lefts)))
