"""Comparisons, logic and arithmetic on whole columns, in the rows where floats and ids give the exact answer."""

from typing import Any, NamedTuple

import numpy as np

from semdb.language.code import Callee
from semdb.language.columns.column import Column, of_values
from semdb.language.engine import Engine
from semdb.language.infix import ORDERINGS
from semdb.language.precedence import LOGIC
from semdb.language.registry import NumberOperator
from semdb.values.labels import WILDCARD
from semdb.values.vectors import COUNTS, DURATIONS, EXACT, NO, PLAIN, TEXT, TIMES, YES, Vocabulary

_ON_ARRAYS: dict[str, Any] = {"++": np.add, "--": np.subtract, "**": np.multiply, "//": np.divide, "%%": np.fmod}


class Partial(NamedTuple):
    """A step's result, and the rows in which it is right."""

    column: Column
    is_done: Any


def on_arrays(engine: Engine, callee: Callee, arguments: list[Any]) -> Partial | None:
    """As much of a step as arrays can do, or None if that is nothing."""
    if callee.kind == "infix":
        partial = _infix(engine.context.vocabulary, *callee.detail, *arguments)
    elif callee.kind == "built-in":
        partial = _built_in(engine, callee, arguments)
    else:
        return None
    for argument in arguments:
        if partial and type(argument) is Column and argument.odd:
            partial.is_done[list(argument.odd)] = False
    return partial


def _answers(truth: Any, is_done: Any) -> Partial:
    return Partial(Column(np.add(truth, NO, dtype=np.int64), {}), is_done)  # the id of yes follows that of no


def _built_in(engine: Engine, callee: Callee, arguments: list[Any]) -> Partial | None:
    vocabulary = engine.context.vocabulary
    builtin, parameters, *name = callee.detail
    if name and engine.table(name[0]):
        return None
    if isinstance(builtin, NumberOperator) and builtin.is_test and parameters:
        if any(abs(parameter) >= EXACT for parameter in parameters):
            return None
        numbers, categories = arguments[0].numbers(vocabulary)
        is_number = (numbers == numbers) & (categories != TIMES) & (categories != DURATIONS)
        return _answers(builtin.implementation(numbers, *parameters), is_number)
    if name == ["is-equal"] and len(arguments) == 3 and (sides := _sides(vocabulary, *arguments[1:])):
        a, b = sides
        if a.has_ids and b.has_ids:
            wildcard = vocabulary.id_of(WILDCARD)
            is_plain = (a.array != wildcard) & (b.array != wildcard) & (a.array != 0) & (b.array != 0)
            return _answers(a.array == b.array, is_plain)
    return None


def _sides(vocabulary: Vocabulary, left: Any, right: Any) -> tuple[Column, Column] | None:
    """Two operands as columns. One row stands for all where a side does not vary, if it is a lone ket."""
    a, b = (x if type(x) is Column else of_values(vocabulary, [x]) for x in (left, right))
    is_odd = (a.odd and a is not left) or (b.odd and b is not right)
    return None if is_odd or (a is not left and b is not right) else (a, b)


def _infix(
    vocabulary: Vocabulary, sign: str, dialect: Any, needs_values: bool, left: Any, right: Any
) -> Partial | None:
    """`needs_values`: a row with nothing on one side gives nothing, as in a query."""
    if not dialect.ranks_infix or (sides := _sides(vocabulary, left, right)) is None:
        return None
    a, b = sides
    if sign in LOGIC:
        return _logic(sign, a.array, b.array) if a.has_ids and b.has_ids else None
    partial = _calculated(vocabulary, sign, a, b)
    if partial and needs_values and (is_missing := a.is_missing() | b.is_missing()).any():
        if partial.column.has_ids:
            partial.column.array[is_missing] = 0
        partial.is_done[is_missing] = True
    return partial


def _logic(sign: str, x: Any, y: Any) -> Partial:
    """A side with no value makes the answer unknown, unless the other side settles it."""
    is_known = (x <= YES) & (y <= YES)  # the ids of nothing, no and yes are 0, 1 and 2
    if sign == "&&":
        return Partial(Column(np.where(x == YES, y, x), {}), is_known)
    return Partial(Column(np.where((x == YES) | (y == YES), YES, np.minimum(x, y)), {}), is_known)


def _calculated(vocabulary: Vocabulary, sign: str, a: Column, b: Column) -> Partial | None:
    if sign in ("==", "!=") and a.has_ids and b.has_ids:
        shorter = min(a.array, b.array, key=len)
        if (vocabulary.categories_of(shorter) == TEXT).all():  # then no two spellings are equal
            truth = a.array == b.array if sign == "==" else a.array != b.array
            return _answers(truth, np.ones(len(truth), bool))
    (x, p), (y, q) = a.numbers(vocabulary), b.numbers(vocabulary)
    p, q = _plain_if_counts(p), _plain_if_counts(q)
    if sign in ORDERINGS:
        return _answers(ORDERINGS[sign](x, y), (x == x) & (y == y) & (p == q))
    if sign in ("==", "!="):
        is_same = (x == y) & (p == q)
        # A plain 0 equals a duration of no length, and a category below 0 stands for a number that no float holds.
        is_done = (p >= 0) & (q >= 0) & ((p == DURATIONS) == (q == DURATIONS))
        if a.has_ids and b.has_ids:
            is_same |= a.array == b.array
        else:
            is_done = is_done & (x == x) & (y == y)
        return _answers(is_same if sign == "==" else ~is_same, np.broadcast_to(is_done, is_same.shape).copy())
    if sign not in _ON_ARRAYS:
        return None
    result = _ON_ARRAYS[sign](x, y)
    is_exact = np.abs(result) < EXACT
    if sign in ("++", "--") and (p.any() or q.any()):
        is_duration = (p == q) & ((p == DURATIONS) | ((p == TIMES) & (sign == "--")))
        if is_duration.any():
            return Partial(Column(np.where(is_exact, result, np.nan), {}, DURATIONS), is_exact & is_duration)
    if not is_exact.all():
        result[~is_exact] = np.nan
    return Partial(Column(result, {}), is_exact & (p == PLAIN) & (q == PLAIN))


def _plain_if_counts(categories: Any) -> Any:
    """`|number: 2>` is the plain number 2."""
    return categories * (categories != COUNTS) if categories.any() else np.int32(PLAIN)
