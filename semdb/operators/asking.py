"""Asking a filter's test, or a sort's key, about kets whose weights must not change the answer."""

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
    """An operator or a formula, asked with each ket's weight. An expression gets 1."""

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


class Unweighted(Question):
    """An operator or a formula, asked with the weights hidden: that of each ket, and that of `|__self>`.

    Call `finish` after the last question.
    """

    def __init__(self, engine: Engine, op: str) -> None:
        self.engine, self.op, self._is_weighted = engine, op, False
        self._hidden: list[HiddenWeight] = []
        self._passes_kets_on = not isinstance(op, Formula) or op.is_chain
        if isinstance(op, Formula) and isinstance(body := _rule_of(op).body, Closure):
            outer = tuple(map(self._outer, body.values))
            if self._hidden:
                self._pass_kets_on(op, Closure(body.body, outer))

    def ask(self, label: str, weight: float) -> Sequence:
        if weight == 1:
            return self.engine.ask(self.op, label)
        if not self._passes_kets_on and isinstance(self.op, Formula):
            self._pass_kets_on(self.op, _rule_of(self.op).body)
        return self.engine.apply(self.op, self._ket(label, weight))

    def column(self, sp: Superposition) -> "Column | None":
        looks = HiddenWeight.looks
        column = super().column(sp)
        return None if HiddenWeight.looks != looks and sp.where(lambda c: c != 1) else column

    def finish(self) -> None:
        """A rule that the test has learned may hold a ket, which must be a plain one from now on."""
        for hidden in self._hidden:
            hidden.weight = 1.0

    def _ket(self, label: str, weight: float) -> Sequence:
        self._hidden.append(HiddenWeight(weight))
        return fresh(label, self._hidden[-1])

    def _outer(self, value: Unboxed) -> Unboxed:
        if type(value) is Sequence and len(value) == 1 == len(value[0]) and value.first()[1] != 1:
            return self._ket(*value.first())
        return value

    def _pass_kets_on(self, formula: Formula, body: object) -> None:
        """Make the formula a `#=>` rule, which gives its body the ket as it comes."""
        context, twin, name = Context("", RuleLog()), Formula(formula), formula.table.name
        context.learn(name, "*", _rule_of(formula)._replace(arrow="#=>", body=body), Named(formula.table.origin("*")))
        twin.table, twin.is_chain = context.table(name), formula.is_chain
        self.op, self._passes_kets_on = twin, True


def _rule_of(formula: Formula) -> StoredRule:
    rule = formula.table.get("*")
    assert isinstance(rule, StoredRule)
    return rule
