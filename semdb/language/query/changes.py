"""A change to many facts at once: `=>`, `+=>` or `-=>` with a query."""

import numpy as np

from semdb.language.columns.column import as_column
from semdb.language.query.asking import grouped, setting_of
from semdb.language.query.source import Calculation, Source
from semdb.language.query.wording import check_right_side
from semdb.language.syntax import QueryRule, lone_ket, variables
from semdb.values.sequence import EMPTY
from semdb.values.unboxed import Unboxed, boxed

_LEARNING = 30  # steps of the budget for one rule


class Change:
    """The variables of the rule's subject are the keys. Every solution is found before any fact changes."""

    def __init__(self, source: Source, rule: QueryRule) -> None:
        self._source, self._rule = source, rule
        check_right_side(source, rule.query)

    def make(self, outer: dict[str, Unboxed]) -> Unboxed:
        """Change the facts, and give the last value that was learned, as any rule does."""
        rule, engine = self._rule, self._source.engine
        vocabulary, subject = engine.context.vocabulary, lone_ket(rule.subject)
        setting = setting_of(self._source, outer, {"_self": subject.label} if subject and "_self" not in outer else {})
        written = (setting.variable(ket.label) for ket in variables(rule.subject, into_queries=False))
        keys, sides = list(dict.fromkeys(filter(None, written))), (rule.subject, rule.query.head)
        with engine.plainly():
            groups = grouped(setting, rule.query, keys, sides)
            left, right = (Calculation(setting, side) for side in sides)
            order = np.arange(0) if groups.is_empty and not right.variables else groups.order()
            subjects, values = (
                as_column(vocabulary, groups.evaluate(x)).values(vocabulary, order) for x in (left, right)
            )
        engine.spend(_LEARNING * len(values))
        for subject_value, value in zip(subjects, values, strict=True):
            for label in boxed(subject_value).flatten():
                engine.learn(rule.op, label, value, rule.arrow.removeprefix("_"), self._source.line)
        return values[-1] if values else EMPTY
