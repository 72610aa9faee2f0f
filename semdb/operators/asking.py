"""Asking a filter's test, or a sort's key, about kets whose weights must not change the answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from semdb.language.compiled import Closure
from semdb.language.engine import LARGE, Engine
from semdb.language.parameters import Formula
from semdb.store.context import Context
from semdb.store.log import RuleLog
from semdb.store.rules import Named, StoredRule
from semdb.values import Sequence, Superposition, fresh
from semdb.values.hidden_weights import HiddenWeight
from semdb.values.unboxed import Unboxed

if TYPE_CHECKING:
    from semdb.language.columns import Column


class Question:
    """An operator or a formula, as .sw4 asks it: with each ket's weight, but for an expression, which gets 1."""

    def __init__(self, engine: Engine, op: str) -> None:
        self.engine, self.op = engine, op
        self._is_weighted = not isinstance(op, Formula) or op.is_chain

    def ask(self, label: str, weight: float) -> Sequence:
        return self.engine.ask(self.op, label, weight if self._is_weighted else 1.0)

    def column(self, sp: Superposition) -> "Column | None":
        """The answers for many kets at once. None if they must be asked one by one."""
        if len(sp) < LARGE or self.engine.tracer:
            return None
        from semdb.language.columns import column_of

        return column_of(self.engine, self.op, sp, self._is_weighted)


class _Unweighted(Question):
    """The same, with the weight hidden: that of each ket, and that of `|__self>`."""

    def __init__(self, engine: Engine, op: str) -> None:
        self.hidden: list[HiddenWeight] = []
        super().__init__(engine, self._passing_on(op) if isinstance(op, Formula) else op)
        self._is_weighted = False

    def ask(self, label: str, weight: float) -> Sequence:
        if weight == 1:
            return self.engine.ask(self.op, label)
        return self.engine.apply(self.op, self._ket(label, weight))

    def column(self, sp: Superposition) -> "Column | None":
        looks = HiddenWeight.looks
        column = super().column(sp)
        return None if HiddenWeight.looks != looks and sp.where(lambda c: c != 1) else column

    def _ket(self, label: str, weight: float) -> Sequence:
        self.hidden.append(HiddenWeight(weight))
        return fresh(label, self.hidden[-1])

    def _outer(self, value: Unboxed) -> Unboxed:
        if type(value) is Sequence and len(value) == 1 == len(value[0]) and value.first()[1] != 1:
            return self._ket(*value.first())
        return value

    def _passing_on(self, formula: Formula) -> Formula:
        """The formula as a `#=>` rule, which gives its body the ket as it comes."""
        rule, name = formula.table.get("*"), formula.table.name
        assert isinstance(rule, StoredRule)
        body = rule.body
        if isinstance(body, Closure):
            body = Closure(body._body, tuple(map(self._outer, body._values)))
        context, twin = Context("", RuleLog()), Formula(formula)
        context.learn(name, "*", rule._replace(arrow="#=>", body=body), Named(formula.table.origin("*")))
        twin.table, twin.is_chain = context.table(name), formula.is_chain
        return twin


@contextmanager
def unweighted(engine: Engine, op: str) -> Iterator[Question]:
    """`op`, to be asked so that only a built-in that is about the coefficient sees a ket's weight."""
    question = _Unweighted(engine, op)
    try:
        yield question
    finally:
        for hidden in question.hidden:  # a rule that the test learned may hold it
            hidden.weight = 1.0
