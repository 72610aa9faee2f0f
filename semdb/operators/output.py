"""Print"""

import time
from collections.abc import Callable

from semdb.language.engine import Engine
from semdb.language.imported_text import ImportedText
from semdb.language.parameters import Count, Op
from semdb.language.registry import operator
from semdb.operators.common import fresh_kets, kets_or_empty, operator_kets
from semdb.values import Sequence, Superposition, Table, fresh
from semdb.values.limits import check_label_length
from semdb.values.numbers import short_form, truncated
from semdb.values.printing import cell_text
from semdb.values.records import Source

_PATIENCE = 2.0  # seconds spent on a table whose further rows a terminal would not show


def with_star_expanded(engine: Engine, sp: Superposition, ops: list[str]) -> list[str]:
    """A table's operators, with `*` replaced by all the others that the kets have."""
    if "*" not in ops:
        return ops
    others = [op for op, _ in operator_kets(engine.supported_ops(sp)) if op not in ops]
    return [name for op in ops for name in (others if op == "*" else [op])]


def print_table(
    engine: Engine,
    sp: Superposition,
    headings: list[str],
    ranked: bool = False,
    strict: bool = False,
    text: Callable[[Sequence], str] = cell_text,
    weighted: bool = False,
) -> Sequence:
    """`weighted`: the columns are asked about each ket with its coefficient."""
    if headings[0] == "rank" and len(headings) > 1:
        headings, ranked = headings[1:], True
    headings = [headings[0], *with_star_expanded(engine, sp, headings[1:])]
    rows: list[list[str]] = []
    sources: list[list[Source]] = []
    whole = ImportedText(engine.context).kept_whole
    shown, patience = engine.output.limit or len(sp), time.monotonic() + _PATIENCE
    for label, c in sp.items():
        if len(rows) >= shown and not strict and time.monotonic() > patience:
            engine.output.hint(f"stopped after {len(rows):,} of {len(sp):,} rows; `limit off` works them all out")
            break
        weight = c if weighted else 1.0
        cells: list[Sequence | float] = [whole(fresh(label))]
        cells += [c if op == "coeff" else whole(engine.ask(op, label, weight)) for op in headings[1:]]
        rows.append([text(cell) if isinstance(cell, Sequence) else short_form(c) for cell in cells])
        sources.append([*cells])
    if ranked:
        headings, rows = ["rank", *headings], [[str(rank), *row] for rank, row in enumerate(rows, 1)]
        sources = [[rank, *row] for rank, row in enumerate(sources, 1)]
    hidden = frozenset(number for number, row in enumerate(rows) if strict and not all(row))
    engine.output.table(Table(headings, rows, hidden, sources))
    return fresh("table")


@operator("table")
def table(engine: Engine, sp: Superposition, heading: str, *ops: Op) -> Sequence:
    """Print a table with a row for each input ket and a column for each operator in `ops`.

    The first column shows the kets themselves, and `heading` is only its title. Any other column can be
    an operator, a chain such as `how-many friends`, or an expression such as `age |_self> ++ |1>`.
    Cells leave out categories, so `|kg: 4>` is shown as 4.

    Three names are special. The column `coeff` shows each ket's coefficient. `*` adds a column for
    every other operator that the kets have. `rank`, written before the heading, numbers the rows.

    sa: legs |cat> => |4>
    sa: table[pet,legs,coeff] (2|cat> + |fish>)
    +------+------+-------+
    | pet  | legs | coeff |
    +------+------+-------+
    | cat  | 4    | 2     |
    | fish |      | 1     |
    +------+------+-------+

    |table>
    """
    return print_table(engine, sp, [heading, *ops], ranked=False, strict=False)


@operator("rank-table")
def rank_table(engine: Engine, sp: Superposition, heading: str, *ops: Op) -> Sequence:
    """Print a table as `table` does, with a first column that numbers the rows.

    sa: rank-table[pet] (|cat> + |fish>)
    +------+------+
    | rank | pet  |
    +------+------+
    | 1    | cat  |
    | 2    | fish |
    +------+------+

    |table>
    """
    return print_table(engine, sp, [heading, *ops], ranked=True, strict=False)


@operator("strict-table")
def strict_table(engine: Engine, sp: Superposition, heading: str, *ops: Op) -> Sequence:
    """Print a table as `table` does, but leave out the rows that have a blank cell.

    sa: legs |cat> => |4>
    sa: strict-table[pet,legs] (|cat> + |eel>)
    +-----+------+
    | pet | legs |
    +-----+------+
    | cat | 4    |
    +-----+------+

    |table>
    """
    return print_table(engine, sp, [heading, *ops], ranked=False, strict=True)


@operator("strict-rank-table")
def strict_rank_table(engine: Engine, sp: Superposition, heading: str, *ops: Op) -> Sequence:
    """Print a table with numbered rows, but leave out the rows that have a blank cell.

    The rows are numbered before any is left out. The parameters are those of `table`.

    sa: legs |cat> => |4>
    sa: strict-rank-table[pet,legs] (|eel> + |cat>)
    +------+-----+------+
    | rank | pet | legs |
    +------+-----+------+
    | 2    | cat | 4    |
    +------+-----+------+

    |table>
    """
    return print_table(engine, sp, [heading, *ops], ranked=True, strict=True)


@operator("print")
def print_labels(engine: Engine, sp: Superposition) -> Superposition:
    """Print each ket's label on a line of its own.

    The result is the same kets, each with the coefficient 1. To print coefficients too, use `sprint`.

    sa: print |hello>
    hello
    |hello>
    """
    for label, _ in kets_or_empty(sp):
        engine.output.line(label)
    return fresh_kets(sp)


@operator("shout")
def shout(engine: Engine, sp: Superposition) -> Superposition:
    """Print each label in upper case.

    sa: shout |hello>
    HELLO
    |HELLO>
    """
    for label, _ in kets_or_empty(sp):
        engine.output.line(label.upper())
    return fresh_kets(label.upper() for label in sp)


@operator("long-display")
def long_display(engine: Engine, value: Sequence) -> Sequence:
    """Print each element of a sequence on a line of its own, numbered from 0.

    sa: long-display (|a> . 2|b>)
    seq |0> => |a>
    seq |1> => 2|b>
    |a> . 2|b>
    """
    for position, element in enumerate(value):
        engine.output.line(f"seq |{position}> => {element}")
    return value


@operator("bar-chart")
def bar_chart(engine: Engine, sp: Superposition, width: Count) -> Sequence:
    """Print a bar chart of the kets' coefficients.

    `width` is the length of the longest bar, in characters. A coefficient of 0 or less gets no bar.

    sa: bar-chart[6] (|ant> + 3|wasp>)
    ----------
    ant  : ||
    wasp : ||||||
    ----------
    |bar chart>
    """
    if sp:
        check_label_length(width * len(sp))
        longest, largest = max(map(len, sp)), max(sp.values())
        lengths = {label: truncated(c / largest * width) if c > 0 else 0 for label, c in sp.items()}
        bars = [f"{label:{longest}} : {'|' * length}" for label, length in lengths.items()]
        engine.output.line("\n".join(["-" * 10, *bars, "-" * 10]))
    return fresh("bar chart")
