"""Print values and rules"""

import time
from collections.abc import Callable

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.imported_text import ImportedText
from semdb.language.parameters import Op
from semdb.language.registry import function, operator
from semdb.language.writing import rule_text
from semdb.operators.common import operator_kets
from semdb.operators.named import apply_named, named_for, names_in
from semdb.operators.output import print_table
from semdb.store.rules import Rule
from semdb.values import EMPTY, Sequence, Superposition, Table, fresh
from semdb.values.printing import cell_text
from semdb.values.records import Source

_LONGEST_SLEEP = 3_600_000  # milliseconds
_NAP = 0.05  # seconds; a Ctrl-C that the console held back and sends again does not wake a sleep


@operator("sprint")
def sprint(engine: Engine, value: Sequence, prefix: str = "", suffix: str = "") -> Sequence:
    """Print the input as kets, between `prefix` and `suffix`, and pass it on.

    sa: sprint["so far: "] (2|a> . |b>)
    so far: 2|a> . |b>
    2|a> . |b>
    """
    engine.output.line(f"{prefix}{value}{suffix}")
    return value


@function("sprint")
def sprint_between(engine: Engine, prefix: str, suffix: str = "", *, given: Sequence) -> Sequence:
    """`sprint[prefix, suffix]` on the input, with the texts worked out from values.

    sa: sprint(|step> __ plus[1] |2> _ |: >) |a>
    step 3: |a>
    |a>
    """
    return sprint(engine, given, prefix, suffix)


@operator("sleep")
def sleep(value: Sequence, milliseconds: float) -> Sequence:
    """Wait, for at most an hour, and pass the input on. It slows a display enough to be watched.

    sa: sleep[5] |a>
    |a>
    """
    if not 0 <= milliseconds <= _LONGEST_SLEEP:
        raise SemdbError(f"sleep needs from 0 to {_LONGEST_SLEEP:,} milliseconds, which is an hour")
    end = time.monotonic() + milliseconds / 1000
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, _NAP))
    return value


@function("dump")
def dump(engine: Engine, ops: Superposition, *, given: Sequence) -> Sequence:
    """Print each input ket's rules for the `|op: name>` kets, or all of them for `|*>`.

    For a chain `|ops: f g>` it prints what the chain gives.

    sa: owner |rex> => |Ann>
    sa: town |Ann> => |Leeds>
    sa: dump(|*> + |ops: town owner>) |rex>
    owner |rex> => |Ann>
    town owner |rex> => |Leeds>

    |dump>
    """

    def rule_of(named: str, label: str) -> Rule | None:
        if named.startswith("op: "):
            return engine.context.get(named.removeprefix("op: "), label)
        return answer if any(answer := apply_named(engine, named, fresh(label))) else None

    for label in given.flatten():
        rules = [(" ".join(names_in(named)), rule_of(named, label)) for named in named_for(engine, ops, label)]
        if lines := [rule_text(op, f"|{label}>", rule, exact=False) for op, rule in rules if rule]:
            engine.output.line("\n".join([*lines, ""]))
    return fresh("dump")


@operator("tidy-table")
def tidy_table(engine: Engine, sp: Superposition, heading: str, *ops: Op) -> Sequence:
    """`table`, under the name that .sw4 files use for one whose cells lack their first category.

    sa: weight |pet: cat> => |kg: 4>
    sa: tidy-table[pet,weight] |pet: cat>
    +-----+--------+
    | pet | weight |
    +-----+--------+
    | cat | 4      |
    +-----+--------+

    |tidy table>
    """
    print_table(engine, sp, [heading, *ops], ranked=False, strict=False)
    return fresh("tidy table")


@operator("transpose-table")
def transpose_table(engine: Engine, sp: Superposition, heading: str, *ops: Op) -> Sequence:
    """Print a column for each ket and a row for each learned operator. `*` means all that the kets have.

    sa: legs |cat> => |4>
    sa: says |cat> => |miaow>
    sa: legs |hen> => |2>
    sa: transpose-table[pet,*] (|cat> + |hen>)
    +------+-------+-----+
    | pet  | cat   | hen |
    +------+-------+-----+
    | legs | 4     | 2   |
    | says | miaow |     |
    +------+-------+-----+

    |table>
    """
    return print_transposed(engine, sp, heading, ops, cell_text)


def print_transposed(
    engine: Engine, sp: Superposition, heading: str, ops: tuple[str, ...], text: Callable[[Sequence], str]
) -> Sequence:
    names = [op for op, _ in operator_kets(engine.supported_ops(sp))] if ops == ("*",) else ops
    whole = ImportedText(engine.context).kept_whole
    cells = [(op, [whole(engine.ask(op, label, c)) for label, c in sp.items()]) for op in names]
    rows = [[op, *map(text, row)] for op, row in cells]
    sources: list[list[Source]] = [[op, *row] for op, row in cells]
    engine.output.table(Table([heading, *[text(whole(fresh(label))) for label in sp]], rows, sources=sources))
    return fresh("table")


def _point_to_view(engine: Engine) -> None:
    engine.output.hint("operators draw nothing here; use `semdb view FILE` to see rules as a graph")


@function("ggraph", "gdump")
def ggraph(engine: Engine, ops: Sequence) -> Sequence:
    """Draw nothing, so that a file written for the Semantic DB's window still runs. `semdb view` draws rules.

    sa: ggraph(|*>) rel-kets[*]
    ...
    """
    _point_to_view(engine)
    return EMPTY


@function("print-dot")
def print_dot(engine: Engine, ops: Sequence) -> Sequence:
    """Print no graph, as `ggraph`. `semdb convert` writes .dot files.

    sa: print-dot(|*>) rel-kets[*]
    ...
    """
    _point_to_view(engine)
    return fresh("dot file")


@operator("save-as-dot")
def save_as_dot(engine: Engine, value: Sequence, file: str, *ops: str) -> Sequence:
    """Write no file, as `ggraph`. `semdb convert` writes .dot files.

    sa: save-as-dot["pets.dot",*] rel-kets[*]
    ...
    """
    _point_to_view(engine)
    return fresh("saved dot file")
