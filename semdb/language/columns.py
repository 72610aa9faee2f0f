"""One operator for each of many kets, for filters, sorts and aggregates.

A rule's compiled code runs once, with a column in place of `|_self>`. Each step does with arrays the rows that it can,
and hands the others to the very function that it calls for one ket.
What does not depend on `|_self>` is worked out once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.language.code import Code, Link
from semdb.language.engine import Engine
from semdb.language.infix import ARITHMETIC, ORDERINGS
from semdb.language.precedence import LOGIC
from semdb.language.registry import NumberOperator
from semdb.store.matrix import RuleMatrix
from semdb.store.rules import StoredRule
from semdb.values.labels import COUNT, WILDCARD
from semdb.values.numbers import whole_if_exact
from semdb.values.sequence import EMPTY, fresh
from semdb.values.superposition import Superposition
from semdb.values.unboxed import Unboxed, boxed, of_label
from semdb.values.vectors import EXACT, Floats, Ints, Vocabulary

_ON_ARRAYS: dict[str, Any] = {
    "++": ARITHMETIC["++"],
    "--": ARITHMETIC["--"],
    "**": ARITHMETIC["**"],
    "//": np.divide,
    "%%": np.fmod,
}
_ROWS_A_STEP, _ROW = 32, 8  # of the budget: by arrays, and one by one


class _KetByKet(Exception):
    """The rule has effects, or its path depends on the ket."""


class Column(NamedTuple):
    """A value for each row. Most are lone kets: by label if the array is of ids, or by number if it is of floats."""

    array: Any
    odd: dict[int, Unboxed]  # all the other rows

    def numbers(self, vocabulary: Vocabulary) -> tuple[Floats, Any]:
        """NaN where there is none, and each one's category."""
        return (self.array, 0) if self.array.dtype.kind == "f" else vocabulary.numbers(self.array)

    def values(self, vocabulary: Vocabulary, rows: Ints) -> list[Unboxed]:
        if self.array.dtype.kind == "f":
            usual: Any = map(whole_if_exact, self.array[rows].tolist())
        else:
            usual = map(of_label, vocabulary.labels(self.array[rows]))
        return list(map(self.odd.get, rows.tolist(), usual))


def column_of(engine: Engine, op: str, element: Superposition, weighted: bool) -> Column | None:
    """What `op` gives for each ket, at its own coefficient if `weighted`. None if it must be asked ket by ket."""
    vocabulary = engine.context.vocabulary
    ids, coefficients = vocabulary.arrays(element)
    heavy = np.flatnonzero(coefficients != 1) if weighted else ids[:0]
    kets = map(fresh, vocabulary.labels(ids[heavy]), coefficients[heavy].tolist())
    column = Column(ids, dict(zip(heavy.tolist(), kets, strict=True)))
    notes, unknown = engine.notes.copy(), engine.unknown.copy()
    try:
        with engine.running(_on_columns), np.errstate(all="ignore"):
            if not engine.table(op):
                return None
            result = _step(engine, Link(engine.applied, "learned"), [])(op, column, True)
    except (_KetByKet, SemdbError):  # only asking in turn shows whether `&&` avoids the fault, or which ket has it
        engine.notes, engine.unknown = notes, unknown
        engine.spend(0)
        return None
    return result if isinstance(result, Column) else _filled(vocabulary, result, len(ids))


def _on_columns(engine: Engine, code: Code) -> Callable[..., Any]:
    hints: list[int] = []
    return code.function(lambda link: _step(engine, link, hints))


def _step(engine: Engine, link: Link, hints: list[int]) -> Callable[..., Any]:
    """`hints` has their number before each open `&&` or `||`. One from its right side may be about a skipped row."""
    closes = link.kind == "infix" and link.detail[0] in LOGIC and link.detail[1].ranks_infix

    def step(*arguments: Any) -> Any:
        columns = [argument for argument in arguments if type(argument) is Column]
        if link.kind == "effect" or (columns and link.kind == "control"):
            raise _KetByKet
        if not columns:
            return link.run(*arguments)
        if link.kind == "open":
            hints.append(len(engine.notes) + len(engine.unknown))
            return True
        if closes and type(arguments[0]) is Column and hints.pop() != len(engine.notes) + len(engine.unknown):
            raise _KetByKet
        vocabulary, size = engine.context.vocabulary, len(columns[0].array)
        if link.kind == "learned" and (rule := _only_rule(engine, arguments[0])):
            return _run_once(engine, rule, arguments[1])
        array, done = _with_arrays(engine, link, arguments) or (np.zeros(size, np.int64), np.zeros(size, bool))
        for column in columns:
            done[list(column.odd)] = False
        rows = np.flatnonzero(~done)
        engine.spend(size // _ROWS_A_STEP + _ROW * len(rows))
        array[rows] = 0
        each = [x.values(vocabulary, rows) if type(x) is Column else [x] * len(rows) for x in arguments]
        return Column(array, dict(zip(rows.tolist(), map(link.run, *each), strict=True)))

    return step


def _only_rule(engine: Engine, op: str) -> StoredRule | None:
    table = engine.table(op)
    if table is None or table.functions or table.computed or table.slots.keys() != {"*"}:
        return None
    return rule if isinstance(rule := table.get("*"), StoredRule) and rule.arrow != "!=>" else None


def _run_once(engine: Engine, rule: StoredRule, column: Column) -> Any:
    """Rows that are no lone kets would each be taken apart first, so a column with any is asked in turn."""
    lone = [x for x in map(boxed, column.odd.values()) if len(x) == len(x[:1].flatten()) == 1]
    if len(lone) < len(column.odd) or (column.odd and rule.arrow != "#=>"):
        raise _KetByKet
    if rule.body in engine.on_columns:  # a recursion would carry every row as deep as the deepest, and beyond
        raise _KetByKet
    try:
        engine.on_columns.add(rule.body)
        return rule.body.variant(_on_columns)(EMPTY, (column,))
    except RecursionError:
        raise _KetByKet from None
    finally:
        engine.on_columns.discard(rule.body)


def _filled(vocabulary: Vocabulary, value: Unboxed, size: int) -> Column:
    kets = boxed(value)
    if len(kets) == len(kets.flatten()) == 1 and kets.first()[1] == 1:
        return Column(np.broadcast_to(vocabulary.intern(kets[0])[0], size), {})
    return Column(np.zeros(size, np.int64), dict.fromkeys(range(size), value))


def _with_arrays(engine: Engine, link: Link, arguments: tuple[Any, ...]) -> tuple[Any, Any] | None:
    """The step's array, and the rows in which it is right."""
    vocabulary = engine.context.vocabulary
    no, yes, wildcard = vocabulary.intern(["no", "yes", WILDCARD]).tolist()

    def answers(truth: Any, done: Any) -> tuple[Any, Any]:
        return truth * (yes - no) + no, done

    if link.kind == "learned":
        table, column = engine.table(arguments[0]), arguments[1]
        if not table or table.functions or table.computed or table.context is not engine.context:
            return None
        lone = table.index(RuleMatrix).lone_kets(column.array) if column.array.dtype.kind != "f" else None
        return None if lone is None else (lone, lone >= 0)
    if link.kind == "built-in":
        builtin, parameters, *name = link.detail
        if name and engine.table(name[0]):
            return None
        if isinstance(builtin, NumberOperator) and builtin.is_test and parameters:
            numbers, _ = arguments[0].numbers(vocabulary)
            is_exact = all(abs(parameter) < EXACT for parameter in parameters)
            return answers(builtin.implementation(numbers, *parameters), numbers == numbers) if is_exact else None
        if name != ["is-equal"] or len(arguments) != 3:
            return None
        arguments = arguments[1:]
    elif link.kind != "infix":
        return None
    # One row stands for all, where a side does not depend on the ket.
    a, b = (x if type(x) is Column else _filled(vocabulary, x, 1) for x in arguments)
    if any(side.odd and side is not given for side, given in zip((a, b), arguments, strict=True)):
        return None
    sign, dialect = link.detail if link.kind == "infix" else ("is-equal", None)
    are_labels = a.array.dtype.kind == b.array.dtype.kind == "i"
    if sign in ("is-equal", "&&", "||") and are_labels:
        x, y = a.array, b.array
        if sign == "is-equal":
            return answers(x == y, (x != wildcard) & (y != wildcard))
        known = ((x == yes) | (x == no)) & ((y == yes) | (y == no))
        return answers((x == yes) & (y == yes) if sign == "&&" else (x == yes) | (y == yes), known)
    if not (dialect and dialect.ranks_infix):
        return None
    (x, p), (y, q) = a.numbers(vocabulary), b.numbers(vocabulary)
    p, q = (np.where(each == vocabulary.categories[COUNT], 0, each) for each in (p, q))
    numeric = (x == x) & (y == y)
    if sign in ORDERINGS:
        return answers(ORDERINGS[sign](x, y), numeric & (p == q))
    if sign in ("==", "!="):
        same = numeric & (x == y) & (p == q)
        if not are_labels:
            return answers(same == (sign == "=="), numeric)
        return answers((same | (a.array == b.array)) == (sign == "=="), (p >= 0) & (q >= 0))
    if sign not in _ON_ARRAYS:
        return None
    result = _ON_ARRAYS[sign](x, y)
    return result, (np.abs(result) < EXACT) & (p == 0) & (q == 0)
