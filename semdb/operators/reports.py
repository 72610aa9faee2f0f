"""Print values and rules"""

import time
from collections.abc import Callable

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.imported_text import ImportedText
from semdb.language.parameters import Op
from semdb.language.registry import function, operator
from semdb.language.writing import rule_text
from semdb.operators.named import apply_named, named_for, names_in
from semdb.operators.output import print_table, with_star_expanded
from semdb.store.rules import Rule
from semdb.values import EMPTY, Sequence, Superposition, Table, fresh
from semdb.values.printing import cell_text
from semdb.values.records import Source

_LONGEST_SLEEP = 3_600_000  # milliseconds
_NAP = 0.05  # seconds; a Ctrl-C that the console held back and sends again does not wake a sleep


@operator("sprint")
def sprint(engine: Engine, value: Sequence, prefix: str = "", suffix: str = "") -> Sequence:
    """Print the input as the console would show it, and give it back unchanged.

    Put it in the middle of a chain to see what passes through. `prefix` and `suffix` are texts to print
    before and after the value.

    sa: sprint["so far: "] (2|a> . |b>)
    so far: 2|a> . |b>
    2|a> . |b>
    """
    engine.output.line(f"{prefix}{value}{suffix}")
    return value


@function("sprint")
def sprint_between(engine: Engine, prefix: str, suffix: str = "", *, given: Sequence) -> Sequence:
    """Print the input between `prefix` and `suffix`, which can be computed, and give it back unchanged.

    It does the same as `sprint[prefix, suffix]`, but each text is the label of a ket.

    sa: sprint(|step> __ plus[1] |2> _ |: >) |a>
    step 3: |a>
    |a>
    """
    return sprint(engine, given, prefix, suffix)


@operator("sleep")
def sleep(value: Sequence, milliseconds: float) -> Sequence:
    """Wait for this many milliseconds, and then give the input back unchanged.

    Use it to slow a program's output enough to watch it. The longest wait is an hour.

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
    """Print the rules that each input ket has for the operators named in `ops`.

    `|op: name>` names one operator, and `|*>` stands for all of the ket's operators. `|ops: f g>` names
    the chain `f g`, and what the chain gives is printed as if it were a rule.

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
    """Print a table, exactly as `table` does.

    The name exists for .sw4 files, in which `table` shows categories such as `kg: ` and this one hides
    them.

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
    """Print a table on its side, with a column for each ket and a row for each operator in `ops`.

    `heading` is the text for the top left corner. `*` stands for all other operators that the kets have.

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
    names = with_star_expanded(engine, sp, list(ops))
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
    """Do nothing but print a hint, so that a file that drew a graph in the Semantic DB still runs.

    To see rules as a graph, use `semdb view`.

    sa: ggraph(|*>) rel-kets[*]
    ...
    """
    _point_to_view(engine)
    return EMPTY


@function("print-dot")
def print_dot(engine: Engine, ops: Sequence) -> Sequence:
    """Do nothing but print a hint, so that a file that printed a graph in the Semantic DB still runs.

    To write a .dot file, use `semdb convert`.

    sa: print-dot(|*>) rel-kets[*]
    ...
    """
    _point_to_view(engine)
    return fresh("dot file")


@operator("save-as-dot")
def save_as_dot(engine: Engine, value: Sequence, file: str, *ops: str) -> Sequence:
    """Do nothing but print a hint, so that a file that saved a graph in the Semantic DB still runs.

    To write a .dot file, use `semdb convert`.

    sa: save-as-dot["pets.dot",*] rel-kets[*]
    ...
    """
    _point_to_view(engine)
    return fresh("saved dot file")
