"""Choose and call operators by name"""

from itertools import product
from math import prod

from semdb.language.dialects import SW, Dialect
from semdb.language.dispatch import plain_name
from semdb.language.engine import Engine
from semdb.language.registry import function, operator
from semdb.operators.common import operator_kets
from semdb.operators.logic import if_
from semdb.values import EMPTY, Sequence, Superposition, fresh
from semdb.values.joiner import Joiner
from semdb.values.labels import is_true
from semdb.values.limits import check_size
from semdb.values.sequence import AlignedSum, single
from semdb.values.unboxed import boxed

ANY = "*"


def names_in(label: str) -> list[str]:
    """The operators that `op: f` or the chain `ops: f g` names, as written. Any other label names none."""
    kind, _, names = label.partition(": ")
    return names.split() if kind == "ops" else [names] if label.startswith("op: ") else []


def apply_named(engine: Engine, label: str, value: Sequence, dialect: Dialect = SW) -> Sequence:
    """Apply what an `op: f` or `ops: f g` label names. A chain runs from the right, as it does when typed."""
    if not (names := names_in(label)):
        return EMPTY
    for name in reversed(names):
        link = plain_name(engine, name, dialect, prefer_builtin=False)
        value = engine.paid(boxed(link.run(value) if link else engine.applied(name, value, dialect.aligns_sums)))
    return value


def named_for(engine: Engine, ops: Superposition, subject: str) -> list[str]:
    """The labels of `ops`, with `*` standing for each operator that `subject` has."""
    if ANY not in ops:
        return list(ops)
    own = engine.supported_ops(fresh(subject).flatten())
    return list(dict.fromkeys(label for written in ops for label in (own if written == ANY else [written])))


def call_named(engine: Engine, name: str, arguments: list[Sequence], given: Sequence) -> Sequence:
    """`name(arguments) given`. Empty if no function of that name takes so many, which programs use as a test."""
    table = engine.context.tables.get(name)
    if table and len(arguments) in table.functions:
        return boxed(engine.call(table, given, *arguments))
    builtin = engine.builtins.load(name).functions.get(name)
    if builtin and builtin.accepts(len(arguments)):
        return boxed(builtin.bind(engine, len(arguments))(given, tuple(arguments)))
    return EMPTY


@function("value-if")
def value_if(test: str, then: Sequence, otherwise: Sequence) -> Sequence:
    """Give `then` if the test is `|yes>` or `|true>`, and `otherwise` if it is anything else.

    Unlike `if`, it evaluates both branches before it chooses.

    sa: value-if(is-prime |9>, |prime>, |composite>)
    |composite>
    """
    return if_(test, then, otherwise)


@function("op-if")
def op_if(engine: Engine, test: str, then: Superposition, otherwise: Superposition, *, given: Sequence) -> Sequence:
    """Choose between two operators by a test, and apply the chosen one to the input.

    `then` is chosen if the test is `|yes>` or `|true>`, and `otherwise` if not. Each is a ket:
    `|op: f>` names an operator, and `|ops: f g>` names a chain.

    sa: owner |rex> => |Ann>
    sa: town |Ann> => |Leeds>
    sa: op-if(|no>, |op: owner>, |ops: town owner>) |rex>
    |Leeds>
    """
    total = AlignedSum()
    for label in then if is_true(test) else otherwise:
        total.add(apply_named(engine, label, given))
    return total.result()


@function("op-for")
def op_for(engine: Engine, ops: Superposition, first: Superposition, *more: Superposition) -> Sequence:
    """Call a function with every combination of arguments, and add up the results.

    `ops` names the function, as `|op: name>`. Each call takes one ket from `first`, and one from each
    further value.

    sa: card (*,*) #=> |_self1> __ |of> __ |_self2>
    sa: op-for(|op: card>, |ace> + |two>, |cups> + |wands>)
    |ace of cups> + |ace of wands> + |two of cups> + |two of wands>
    """
    check_size(len(ops) * prod(map(len, (first, *more))))
    choices = [[fresh(label, c) for label, c in sp.items()] for sp in (first, *more)]
    total = Joiner()
    for name, _ in operator_kets(ops):
        for arguments in product(*choices):
            total.join("+", call_named(engine, name, list(arguments), EMPTY))
    return total.result()


@operator("compile")
def compile_call(engine: Engine, value: Sequence) -> Sequence:
    """Call a function that is described by the input sequence.

    The first element names the function, as `|op: name>`. The second is the function's input, and the
    rest are its arguments. If no such function takes that many arguments, the result is empty.

    sa: compile (|op: range> . |> . |4> . |6>)
    |4> + |5> + |6>
    """
    if len(value) < 2 or not (names := operator_kets(value[0])):
        return EMPTY
    given, *arguments = map(single, value.elements[1:])
    return call_named(engine, names[0][0], arguments, given)
