"""What a name means when it is applied: a learned rule, a built-in, or an error.

This is decided at each use, since rules come and go. A built-in's parameters are checked once.
"""

from collections.abc import Callable, Iterable
from typing import Any

from semdb.errors import SemdbError, did_you_mean
from semdb.language.engine import Engine
from semdb.language.syntax import Bracket
from semdb.store.rules import Frame
from semdb.values.sequence import Sequence

Evaluate = Callable[[Frame], Sequence]
Transform = Callable[[Sequence, Frame], Sequence]
_LEFT_OUT = {"process", "q-learn", "q-walk", "smap-window", "subseqn-extract", "find-steps-between"}


def plain_name(engine: Engine, name: str, prefer_builtin: bool) -> Transform:
    store, operators = engine.store, engine.builtins.operators
    bound_for: Any = None
    bound: Callable[[Sequence], Sequence]

    def apply(value: Sequence, frame: Frame) -> Sequence:
        nonlocal bound_for, bound
        builtin = operators.get(name)
        if builtin is None or not builtin.accepts(0):
            return engine.apply(name, value)
        table = store.context.tables.get(name)
        if table and (table.has_labels() or table.functions) and not prefer_builtin:
            return engine.apply(name, value)
        if builtin is not bound_for:
            bound, bound_for = builtin.bind(engine, ()), builtin
        return bound(value)

    return apply


def bracketed_name(engine: Engine, node: Bracket) -> Transform:
    name, operators = node.name, engine.builtins.operators
    bound_for: Any = object()
    bound: Callable[[Sequence], Sequence]

    def apply(value: Sequence, frame: Frame) -> Sequence:
        nonlocal bound_for, bound
        builtin = operators.get(name)
        if builtin is not bound_for:
            if builtin is None:
                raise _unknown_operator(engine, name)
            bound, bound_for = builtin.bind(engine, node.parameters), builtin
        return bound(value)

    return apply


def called_name(
    engine: Engine, name: str, arguments: list[Evaluate], plain: Transform, prefer_builtin: bool
) -> Transform:
    store, functions, count = engine.store, engine.builtins.functions, len(arguments)
    bound_for: Any = None
    bound: Callable[[list[Sequence], Sequence], Sequence] | None = None

    def call(given: Sequence, frame: Frame) -> Sequence:
        nonlocal bound_for, bound
        values = [argument(frame) for argument in arguments]
        builtin = functions.get(name)
        if builtin is not bound_for:
            bound = builtin.bind(engine, count) if builtin and builtin.accepts(count) else None
            bound_for = builtin
        table = store.context.tables.get(name)
        if table and count in table.functions:
            if not prefer_builtin or not (bound or (count == 1 and _is_plain_builtin(engine, name))):
                return engine.call(table, values, given)
            if not bound:
                return plain(values[0], frame)
        if bound:
            return bound(values, given)
        if count == 1 and ((table and table.has_labels()) or not (builtin or (table and table.functions))):
            return plain(values[0], frame)
        raise _unknown_function(engine, name, count)

    return call


def _is_plain_builtin(engine: Engine, name: str) -> bool:
    return name in engine.builtins.operators and engine.builtins.operators[name].accepts(0)


def _unknown_operator(engine: Engine, name: str) -> SemdbError:
    engine.builtins.load()
    if name in engine.builtins.functions:
        return SemdbError(f"{name} takes parentheses; write {' or '.join(engine.builtins.functions[name].usage)}")
    if name in engine.context.operators():
        return SemdbError(f"{name} is a learned operator, and only built-ins take [parameters]")
    return SemdbError(f"unknown operator '{name}'{_advice(name, engine.builtins.operators)}")


def _unknown_function(engine: Engine, name: str, count: int) -> SemdbError:
    engine.builtins.load()
    rules = engine.context.functions()
    if counts := [str(arguments) for op, arguments, _ in rules if op == name]:
        return SemdbError(f"the number of arguments that {name} takes is {' or '.join(counts)}, not {count}")
    if name in engine.builtins.functions:
        return engine.builtins.functions[name].wrong_count(count)
    if name in engine.builtins.operators:
        return SemdbError(f"{name} is not a function; write {' or '.join(engine.builtins.operators[name].usage)}")
    known = [*engine.builtins.functions, *(op for op, _, _ in rules)]
    return SemdbError(f"unknown function '{name}' of {count} arguments{_advice(name, known)}")


def _advice(name: str, known: Iterable[str]) -> str:
    return "; the Semantic DB has it, but semdb leaves it out" if name in _LEFT_OUT else did_you_mean(name, known)
