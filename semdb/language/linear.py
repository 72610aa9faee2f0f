"""A learned operator on many kets at once, as a matrix. A stored rule has rows too, if it is linear.

It is if it only adds up what linear operators make of `|_self>`. Each row is then kept until a rule changes.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from semdb.language.code import Callee, Code
from semdb.language.registry import NumberOperator
from semdb.store.context import Context
from semdb.store.matrix import LazyMatrix, RuleMatrix
from semdb.store.rows import Rows, rows_of
from semdb.store.table import ArrayOwner, RuleTable
from semdb.values.sequence import EMPTY, Sequence
from semdb.values.superposition import Superposition


class _Evaluator(Protocol):
    """What is needed here of the engine, which calls this module."""

    mode: Any

    @property
    def context(self) -> Context: ...
    def table(self, op: str) -> RuleTable | None: ...
    def answer(self, table: RuleTable, label: str) -> Sequence: ...
    def running(self, mode: Any) -> AbstractContextManager[None]: ...


class _NotLinear(Exception):
    pass


def applied_at_once(engine: _Evaluator, table: RuleTable, element: Superposition) -> Superposition | None:
    """None if some ket has to be handled by itself."""
    context = engine.context
    if table.computed:
        return owner.apply(element) if isinstance(owner := table.owner, ArrayOwner) and not table.slots else None
    if table.context is context and (result := table.index(RuleMatrix).apply(element)) is not None:
        return result
    if engine.mode is not None:
        return None
    rows = context.derived(_Rows, list(context.tables), dict[RuleTable, _Rows])
    if table not in rows:
        rows[table] = _Rows(engine, table)
    try:
        return rows[table].apply(element) if rows[table].is_linear else None
    except _NotLinear:
        rows[table].is_linear = False
        return None


class _Rows(LazyMatrix):
    def __init__(self, engine: _Evaluator, table: RuleTable) -> None:
        super().__init__(engine.context.vocabulary)
        self._engine, self._table, self.is_linear = engine, table, True

    def _rows_for(self, labels: list[str]) -> tuple[Rows, list[int]]:
        with self._engine.running(_only_if_linear):
            values = [self._engine.answer(self._table, label) for label in labels]
        if any(len(value) > 1 for value in values):
            raise _NotLinear
        return rows_of(list(range(len(labels))), [value.flatten() for value in values], self._vocabulary), []


def _only_if_linear(engine: _Evaluator, code: Code) -> Callable[..., Any]:
    def refuse(*arguments: Any) -> None:
        raise _NotLinear

    def adapt(callee: Callee) -> Any:
        def learned(name: str, value: Any, aligned: bool) -> Any:
            if (table := engine.table(name)) and table.functions:
                refuse()
            result = callee.run(name, value, aligned)
            return refuse() if value == EMPTY != result else result  # a `*` rule has answered for no ket

        is_calculation = callee.kind == "built-in" and isinstance(callee.detail[0], NumberOperator)
        if callee.kind in ("sum", "spend") or (is_calculation and callee.detail[1] and not callee.detail[0].is_test):
            return callee.run
        return learned if callee.kind == "learned" else refuse

    return refuse if code.has_kets else code.function(adapt)
