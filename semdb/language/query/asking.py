"""A query as an expression: it is resolved, planned and run each time that it is asked."""

from collections.abc import Mapping, Sequence
from functools import partial

from semdb.language.query.groups import Groups, needs_of
from semdb.language.query.joins import solve
from semdb.language.query.planner import planned
from semdb.language.query.resolving import Resolver, conditions_of, unbound_error
from semdb.language.query.solutions import START
from semdb.language.query.source import Calculation, Setting, Source
from semdb.language.query.tables import QueryTable
from semdb.language.query.why.explainers import QueryExplainer
from semdb.language.query.wording import check_wording
from semdb.language.stack import is_deep, on_new_stack
from semdb.language.syntax import Expression, Query
from semdb.values.sequence import EMPTY
from semdb.values.unboxed import Unboxed, unboxed


class Asking:
    """A query that gives a value or prints a table."""

    def __init__(self, source: Source, query: Query) -> None:
        self._source, self._query = source, query
        self._table = QueryTable.written_as(source, query.head)
        check_wording(source, query)

    def value(self, outer: dict[str, Unboxed]) -> Unboxed:
        """`outer` has the values of the kets that it takes from around it."""
        if is_deep():
            return on_new_stack(partial(self.value, outer), self._source.engine.stop)
        setting, engine = setting_of(self._source, outer), self._source.engine
        if engine.tracer and not self._table:
            engine.tracer.explained_by(QueryExplainer(setting, self._query))
        with engine.plainly():
            if self._table:
                setting = self._table.with_self(setting)
                keys, columns = self._table.columns(setting)
                return self._table.show(setting, grouped(setting, self._query, keys, columns), columns)
            groups, head = grouped(setting, self._query, [], [self._query.head]), Calculation(setting, self._query.head)
            if groups.is_empty and not head.variables:
                return EMPTY
            return groups.evaluate(head).only_value(engine.context.vocabulary)


def setting_of(source: Source, outer: Mapping[str, Unboxed], aliases: Mapping[str, str] = {}) -> Setting:
    """A variable to which Python has given one label stands for that, as `|_self>` stands for a rule's subject."""
    lone = {name: unboxed(given.value) for name, given in source.given.items() if not given.is_choice}
    return Setting(source, {**lone, **outer}, aliases)


def grouped(setting: Setting, query: Query, keys: Sequence[str], expressions: Sequence[Expression]) -> Groups:
    """The query's solutions in groups, with as much of them as these expressions need."""
    used = {*keys, *(name for expression in expressions for name in Calculation(setting, expression).variables)}
    conditions = conditions_of(setting, Resolver(setting), query, used)
    needs = needs_of(setting, keys, expressions)
    plan = planned(conditions, (), needs.variables)
    if names := plan.unbound(sorted(used)):
        raise unbound_error(setting, names[0], conditions)
    solutions = solve(setting.engine, plan.steps, START, needs.variables, needs.combine, setting.source.text(query))
    return Groups(setting, solutions, keys, conditions)
