"""Runs compiled code on columns, step by step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.language.code import Callee, Code
from semdb.language.columns.aggregates import AGGREGATES, aggregated
from semdb.language.columns.arithmetic import Partial, on_arrays
from semdb.language.columns.column import Column, Superpositions, as_column, of_values, repeated
from semdb.language.compiled import Compiled
from semdb.language.engine import Engine
from semdb.language.precedence import LOGIC
from semdb.store.adjacency import Pairs
from semdb.store.arrays import numbered
from semdb.store.matrix import RuleMatrix
from semdb.store.rules import StoredRule
from semdb.store.table import ArrayOwner, RuleTable
from semdb.values.sequence import EMPTY, fresh
from semdb.values.superposition import Superposition
from semdb.values.unboxed import boxed
from semdb.values.vectors import Ints

_ROWS_A_STEP, _ROW = 32, 8  # of the budget: by arrays, and one by one
_FEW_KETS = 5000  # in one row alone, fewer are quicker by the evaluator than by arrays
Many = Column | Superpositions


class _KetByKet(Exception):
    """The code has effects, or its path depends on the row."""


def column_of(engine: Engine, op: str, element: Superposition, weighted: bool) -> Column | None:
    """What `op` gives for each ket, at its own coefficient if `weighted`. None if it must be asked ket by ket."""
    vocabulary = engine.context.vocabulary
    ids, coefficients = vocabulary.arrays(element)
    heavy = np.flatnonzero(coefficients != 1) if weighted else ids[:0]
    kets = map(fresh, vocabulary.labels(ids[heavy]), coefficients[heavy].tolist())
    column = Column(ids, dict(zip(heavy.tolist(), kets, strict=True)))
    result = _attempt(engine, lambda: _applied(engine, op, column), len(ids)) if engine.table(op) else None
    return None if result is None else as_column(vocabulary, result)


def for_each_row(engine: Engine, body: Compiled, arguments: list[Any], size: int, keep_faults: bool = False) -> Many:
    """What `body` gives for each row of its arguments, which are columns or plain values.

    With `keep_faults`, a row that fails has its error for a value.
    """
    vocabulary = engine.context.vocabulary
    is_small = size == 1 and all(x.pairs.size < _FEW_KETS for x in arguments if isinstance(x, Superpositions))
    if not is_small and (result := _attempt(engine, lambda: body.variant(_on_columns)(*arguments), size)) is not None:
        return result

    def run(*values: Any) -> Any:
        try:
            return body.run(*values)
        except SemdbError as error:
            if not keep_faults or engine.steps_left < 0:
                raise
            return error

    with engine.running(None):
        if size == 1:
            return of_values(
                vocabulary, [run(*(x.only_value(vocabulary) if isinstance(x, Many) else x for x in arguments))]
            )
        columns = [as_column(vocabulary, argument) for argument in arguments]
        return _completed(engine, None, run, columns, size)


def _attempt(engine: Engine, run: Callable[[], Any], size: int) -> Many | None:
    """The result of running code on columns. None, and no hint left behind, if each row must be run by itself."""
    notes, unknown = engine.notes.copy(), engine.unknown.copy()
    try:
        with engine.running(_on_columns), np.errstate(all="ignore"):
            result = run()
    except (_KetByKet, SemdbError):  # only asking in turn shows whether `&&` avoids the fault, or which ket has it
        engine.notes, engine.unknown = notes, unknown
        engine.spend(0)
        return None
    return result if isinstance(result, Many) else repeated(engine.context.vocabulary, result, size)


def _on_columns(engine: Engine, code: Code) -> Callable[..., Any]:
    hints: list[int] = []
    return code.function(lambda callee: _step(engine, callee, hints))


def _applied(engine: Engine, op: str, column: Column) -> Any:
    return _step(engine, Callee(engine.applied, "learned"), [])(op, column, True)


def _step(engine: Engine, callee: Callee, hints: list[int]) -> Callable[..., Any]:
    """`hints` has their number before each open `&&` or `||`. One from its right side may be about a skipped row."""
    closes = callee.kind == "infix" and callee.detail[0] in LOGIC and callee.detail[1].ranks_infix

    def step(*arguments: Any) -> Any:
        varying = [argument for argument in arguments if isinstance(argument, Many)]
        if callee.kind == "effect" or (varying and callee.kind == "control"):
            raise _KetByKet
        if not varying:
            return callee.run(*arguments)
        if callee.kind == "open":
            hints.append(len(engine.notes) + len(engine.unknown))
            return True
        if closes and arguments[0] is varying[0] and hints.pop() != len(engine.notes) + len(engine.unknown):
            raise _KetByKet
        vocabulary, size = engine.context.vocabulary, varying[0].size
        engine.spend(size // _ROWS_A_STEP)
        if callee.kind == "learned" and (result := _learned(engine, callee, *arguments)) is not None:
            return result
        partial = (
            _aggregate(engine, callee, arguments[0]) if callee.kind == "built-in" and len(arguments) == 1 else None
        )
        if partial is not None and partial.is_done.all():
            return partial.column
        columns = [as_column(vocabulary, argument) for argument in arguments]
        return _completed(engine, partial or on_arrays(engine, callee, columns), callee.run, columns, size)

    return step


def _completed(engine: Engine, partial: Partial | None, run: Callable[..., Any], arguments: Any, size: int) -> Column:
    """Fill in the rows that arrays could not do, by calling `run` once for each distinct set of arguments."""
    vocabulary = engine.context.vocabulary
    columns = [argument for argument in arguments if type(argument) is Column]
    if partial is not None and partial.is_done.all():
        return partial.column
    rows = np.arange(size) if partial is None else (~partial.is_done).nonzero()[0]
    numbers, examples = numbered([column.codes(rows) for column in columns] or [np.zeros_like(rows)])
    in_turn = np.argsort(examples)  # so that hints and errors are about the first row that has them
    engine.spend(_ROW * len(examples))
    chosen = rows[examples[in_turn]]
    each = [x.values(vocabulary, chosen) if type(x) is Column else [x] * len(chosen) for x in arguments]
    results = of_values(vocabulary, list(map(run, *each)) if each else [run() for _ in chosen])
    numbers = np.argsort(in_turn)[numbers]
    array = np.zeros(size, np.int64) if partial is None else partial.column.with_ids(vocabulary).array
    array[rows] = results.array[numbers]
    odd = np.isin(numbers, list(results.odd)).nonzero()[0] if results.odd else rows[:0]
    return Column(
        array, dict(zip(rows[odd].tolist(), map(results.odd.__getitem__, numbers[odd].tolist()), strict=True))
    )


def _learned(engine: Engine, callee: Callee, op: str, given: Many, aligned: bool) -> Any:
    """A learned operator on each row, or None if arrays are of no use."""
    table, vocabulary = engine.table(op), engine.context.vocabulary
    if table is None or table.functions:
        return None
    if rule := _only_rule(table):
        return _run_once(engine, rule, as_column(vocabulary, given))
    if table.context is not engine.context:
        return None
    if isinstance(given, Superpositions):
        return _on_superpositions(engine, table, given)
    if not given.has_ids or (matrix := _matrix_of(table)) is None:
        return None
    lone = matrix.lone_kets(given.array)
    if lone is not None:
        is_done = lone >= 0
        is_done[list(given.odd)] = False
        if is_done.all():
            return Column(lone, {})
    if not given.odd and (rows := matrix.linear_rows(given.array)) is not None:
        return Superpositions(given.size, rows, are_distinct=True, charge=engine.spend)
    if lone is None:
        return None
    return _completed(engine, Partial(Column(lone, {}), is_done), callee.run, (op, given, aligned), given.size)


def _matrix_of(table: RuleTable) -> RuleMatrix | ArrayOwner | None:
    """What has the rows of a table's answers, as arrays."""
    if table.computed:
        return owner if isinstance(owner := table.owner, ArrayOwner) and not table.slots else None
    return table.index(RuleMatrix)


def _on_superpositions(engine: Engine, table: RuleTable, given: Superpositions) -> Superpositions | None:
    matrix = None if "*" in table.slots else _matrix_of(table)  # that rule answers for an empty row too

    def onward(pairs: Pairs) -> Any:
        if matrix is None or (rows := matrix.linear_rows(pairs.targets)) is None:
            return None
        engine.spend(int(rows.lengths.sum()))
        sources, targets, weights = rows.pairs(np.arange(pairs.size))
        if pairs.weights is not None:
            weights = pairs.weights[sources] * (1.0 if weights is None else weights)
        return Pairs(pairs.subjects[sources], targets, weights)

    result = onward(given.pairs)
    return None if result is None else Superpositions(given.size, result, False, lambda: onward(given.kets))


def _aggregate(engine: Engine, callee: Callee, given: Many) -> Partial | None:
    builtin, parameters, *name = callee.detail
    if (builtin.family, builtin.name) not in AGGREGATES or (name and engine.table(name[0])):
        return None
    if isinstance(given, Column):
        if given.odd or not given.has_ids or builtin.name == "measure-currency":  # which may see a hidden weight
            return None
        given = Superpositions(given.size, given.pairs(engine.context.vocabulary), are_distinct=True)

    def amounts(ids: Ints) -> Column:
        result = _applied(engine, parameters[0], Column(ids, {})) if parameters else Column(ids, {})
        vocabulary = engine.context.vocabulary
        return as_column(vocabulary, result) if isinstance(result, Many) else repeated(vocabulary, result, len(ids))

    return aggregated(engine, builtin.name, given, amounts, has_operator=bool(parameters))


def _only_rule(table: RuleTable) -> StoredRule | None:
    if table.computed or table.slots.keys() != {"*"}:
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
