"""The wording of facts and conditions in a proof."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from semdb.language.engine import Engine
from semdb.language.query.conditions import Condition
from semdb.language.query.source import Setting
from semdb.language.query.why.derivations import (
    Binding,
)
from semdb.language.syntax import Expression, Ket, Name, walk
from semdb.values.excerpts import cut_value
from semdb.values.labels import KET
from semdb.values.sequence import Sequence, fresh

_WIDTH = 60  # of a value in a line


class Lines:
    """Puts ids and solutions into words."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._vocabulary = engine, engine.context.vocabulary

    def looked_up(self, setting: Setting, expression: Expression, solution: Binding) -> Iterator[str]:
        """The rules that an expression applies directly to its variables."""
        engine = self._engine
        terms = (
            term
            for node in walk(expression, into_queries=False)
            if isinstance(node, Expression)
            for _, term in node.terms
        )
        for operators, operand, _ in terms:
            if operators and isinstance(first := operators[-1], Name) and isinstance(operand, Ket):
                name, table = setting.variable(operand.label), engine.table(first.name)
                label = self.label(solution[name]) if name in solution else operand.label
                if table and (subject := table.match(label)):
                    yield f"{first.name} |{label}> => {_brief(engine.ask(first.name, label))}  {table.origin(subject)}"

    def pair(self, op: str, subject: int, target: int, coefficient: float = 1.0) -> str:
        return f"{op} |{self.label(subject)}> => {fresh(self.label(target), coefficient)}"

    def fact(self, op: str, subject: int, target: int) -> str:
        """A pair that a rule gives, with that rule's file and line."""
        table, label = self._engine.context.table(op), self.label(subject)
        coefficient = self._engine.answer(table, label).flatten().get(self.label(target), 1.0)
        return f"{self.pair(op, subject, target, coefficient)}  {table.origin(table.match(label) or label)}"

    def label(self, number: int) -> str:
        return self._vocabulary.labels(np.array([number]))[0]

    def filled(self, setting: Setting, condition: Condition, solution: Binding) -> str:
        """A condition as it was written, with the labels of a solution in place of its variables."""

        def filled(ket: re.Match[str]) -> str:
            name = setting.variable(ket[0][1:-1])
            return f"|{self.label(solution[name])}>" if name in solution else ket[0]

        return re.sub(KET, filled, setting.source.text(condition.written))


def _brief(value: Sequence) -> str:
    return cut_value(value.elements, _WIDTH)[0]
