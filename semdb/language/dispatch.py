"""What a name means when it is applied: a learned rule, a built-in, or an error.

Rules come and go, so they are looked for at each use. A built-in is found, and its parameters checked, once.
"""

from collections.abc import Callable
from typing import Any

from semdb.errors import SemdbError, did_you_mean
from semdb.language.code import Callee
from semdb.language.dialects import Dialect
from semdb.language.engine import Engine
from semdb.language.errors import FAULTS
from semdb.language.registry import Builtin
from semdb.store.table import RuleTable
from semdb.values.labels import is_true
from semdb.values.unboxed import Unboxed, first_label

Transform = Callable[[Unboxed], Unboxed]


def _callee(run: Callable[..., Any], builtin: Builtin | None, *detail: Any) -> Callee:
    return Callee(run, "effect" if builtin and not builtin.is_pure else "built-in", (builtin, *detail))


def plain_name(engine: Engine, name: str, dialect: Dialect, prefer_builtin: bool) -> Callee | None:
    """None if it can only be a learned operator."""
    if (builtin := engine.builtins.plain(name, dialect)) is None:
        return None
    bound, aligned = builtin.bind(engine, (), dialect), dialect.aligns_sums

    def apply(value: Unboxed) -> Unboxed:
        if name in engine.store.context.tables and engine.table(name):
            return engine.applied(name, value, aligned)
        return bound(value)

    return _callee(bound if prefer_builtin else apply, builtin, ())


def bracketed_name(engine: Engine, name: str, parameters: tuple[Any, ...], dialect: Dialect) -> Callee:
    """A fault is raised when the operator is applied, which it may never be."""
    builtin = engine.builtins.find(engine.builtins.operators, name, dialect)

    def bind() -> Transform:
        if builtin is None:
            raise unknown_operator(engine, name)
        return builtin.bind(engine, parameters, dialect)

    def skip(value: Unboxed) -> Unboxed:
        engine.note(f"{name}[...] changed nothing: {unknown_operator(engine, name)}")
        return value

    if builtin is None:
        return Callee(skip if dialect.skips_unknown else lambda value: bind()(value), "effect")
    try:
        return _callee(bind(), builtin, parameters)
    except FAULTS:
        return Callee(lambda value: bind()(value), "effect")


def called_name(engine: Engine, name: str, count: int, dialect: Dialect, own: tuple[str, int] | None) -> Callee:
    """It takes the input, and then the arguments. `own` is the rule whose body this is."""
    builtin = engine.builtins.find(engine.builtins.functions, name, dialect)
    bound = builtin.bind(engine, count) if builtin and builtin.accepts(count) else None
    plain = plain_name(engine, name, dialect, own is not None and own[0] == name) if count == 1 else None
    prefer_builtin = own == (name, count) and bool(bound or plain)

    def call(given: Unboxed, *arguments: Unboxed) -> Unboxed:
        table = engine.store.context.tables.get(name)
        is_defined = table is not None and count in table.functions
        if table is not None and is_defined and not prefer_builtin:
            return engine.call(table, given, *arguments)
        if bound:
            return bound(given, arguments)
        if count == 1 and (is_defined or is_operator_call(table, builtin)):
            return plain.run(arguments[0]) if plain else engine.applied(name, arguments[0], dialect.aligns_sums)
        raise unknown_function(engine, name, count)

    return _callee(call, builtin if bound or not plain else plain.detail[0], None)


def is_operator_call(table: RuleTable | None, function: Builtin | None) -> bool:
    """Where no function of one argument fits, does `name(x)` mean `name x`?"""
    return bool(table and table.has_labels()) or not (function or (table and table.functions))


def branches_of_if(engine: Engine, count: int, is_own_body: bool) -> Callee:
    """Which arguments of `if(test, ...)` are needed, and whether a rule of that name must be called with them."""
    builtin = engine.builtins.functions["if"]
    choices = [tuple(taken == n for n in range(count)) for taken in range(count - 1)]

    def choose(test: Unboxed) -> tuple[bool, ...]:
        table = engine.store.context.tables.get("if")
        if not builtin.is_pure or (table and count in table.functions and not is_own_body):
            return (True,) * count
        return choices[branch_for(first_label(test), count == 4)]

    return Callee(choose, "control")


def branch_for(test: str, has_unknown: bool) -> int:
    """`then`, `otherwise` or `unknown`."""
    return 0 if is_true(test) else 2 if has_unknown and test.lower() not in ("no", "false") else 1


def unknown_operator(engine: Engine, name: str) -> SemdbError:
    engine.builtins.load()
    if name in engine.builtins.functions:
        return SemdbError(f"{name} takes parentheses; write {' or '.join(engine.builtins.functions[name].usage)}")
    if name in engine.context.operators():
        return SemdbError(f"{name} is a learned operator, and only built-ins take [parameters]")
    return SemdbError(
        f"unknown operator '{name}'{did_you_mean(name, [x.name for x in engine.builtins.operators.values()])}"
    )


def unknown_function(engine: Engine, name: str, count: int) -> SemdbError:
    engine.builtins.load()
    rules = engine.context.functions()
    if counts := [str(arguments) for op, arguments, _ in rules if op == name]:
        return SemdbError(f"the number of arguments that {name} takes is {' or '.join(counts)}, not {count}")
    if name in engine.builtins.functions:
        return engine.builtins.functions[name].wrong_count(count)
    if name in engine.builtins.operators:
        return SemdbError(f"{name} is not a function; write {' or '.join(engine.builtins.operators[name].usage)}")
    known = [*(x.name for x in engine.builtins.functions.values()), *(op for op, _, _ in rules)]
    return SemdbError(f"unknown function '{name}' of {count} arguments{did_you_mean(name, known)}")
