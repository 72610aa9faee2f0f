"""A derived relation as an operator like any other: a table whose rules are the relation's rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.language.engine import SUPPORTED_OPS, Engine
from semdb.language.errors import LanguageError
from semdb.language.query.clauses import ClauseSource, check_variables, key_of, uses
from semdb.language.query.dependencies import Dependencies
from semdb.language.query.ordering import order_of
from semdb.language.query.recursion import COMBINE, derived_relations
from semdb.language.query.relations import Estimate, Relation, RelationOwner, Side
from semdb.language.query.source import Source
from semdb.language.query.strata import check_circles, circle_error, circle_of, reachable
from semdb.language.query.why.explainers import ClauseExplainer
from semdb.language.query.wording import check_right_side
from semdb.language.stack import is_deep, on_new_stack
from semdb.language.syntax import QueryRule
from semdb.store.adjacency import Adjacency, Slices
from semdb.store.arrays import distinct
from semdb.store.context import Context
from semdb.store.matrix import RuleMatrix, linear_sum
from semdb.store.owned import Owned, Spelling
from semdb.store.rules import Clause, Origin
from semdb.store.table import ArrayOwner, RuleTable
from semdb.values.sequence import EMPTY, Sequence, single
from semdb.values.superposition import Superposition
from semdb.values.vectors import Ints

_FIRST_TRY = 128  # questions about one label; fewer take no time that a user would notice
_LONE_QUESTION = 1000  # steps of the budget that take about as long as one such question, as timed on a two-link clause


def define(source: Source, rule: QueryRule, origin: Origin) -> None:
    """Add a clause to its operator, unless it has no meaning."""
    engine, context = source.engine, source.engine.context
    if not rule.op or rule.op in (SUPPORTED_OPS, COMBINE):
        raise source.error("a clause needs an operator of your own, as in rests-on |?a> #=> ...", rule.subject)
    if given := [ket for name, ket in source.variables.items() if name in engine.given]:
        raise source.error(
            "a clause outlives this call, so it takes no values from Python; keep them in facts", given[0]
        )
    check_right_side(source, rule.query)
    check_variables(source, rule)
    body = ClauseSource(source, rule, uses(source, rule), partial(_view, engine))
    context.learn_clause(rule.op, key_of(source, rule), Clause(rule.text, body), origin)
    check_circles(reachable(context, rule.op), rule.op)


class _Views:
    """The derived relations of one context that have been asked."""

    def __init__(self) -> None:
        self.by_op: dict[str, _Derived] = {}
        self.at_work: list[str] = []  # those that are being worked out, the innermost last


def forget_derived(context: Context) -> None:
    context.derived(_Views, (), _Views).by_op.clear()


def _view(engine: Engine, table: RuleTable) -> RuleTable:
    """The table that answers for an operator with clauses. It is made anew once a rule that it rests on has changed."""
    context: Context = table.context  # type: ignore[assignment]
    views = context.derived(_Views, (), _Views)
    derived = views.by_op.get(table.name)
    if derived is None or derived.stratum.dependencies.have_changed():
        stratum = _Stratum(engine, context, table.name, views)
        views.by_op.update((op, _Derived(stratum, op)) for op in stratum.ops)
    return views.by_op[table.name].table


class _Stratum:
    """One derived relation, or all those of one recursion. They are resolved when first asked."""

    def __init__(self, engine: Engine, context: Context, op: str, views: _Views) -> None:
        self.engine, self.context, self._views = engine, context, views
        self.circle = circle_of(reachable(context, op), op)
        self.ops = self.circle or [op]
        self.dependencies = Dependencies(engine, context, [*self.ops, COMBINE])
        self._relations: dict[str, Relation] | None = None

    def ask(self, op: str, question: Any) -> Any:
        """Put a question to one of the relations: in its own context, with no tracer, and not within itself."""
        if is_deep():
            return on_new_stack(partial(self.ask, op, question), self.engine.stop)
        with self._at_work(op), self.engine.plainly():
            if self._relations is None:
                self._relations = derived_relations(self.engine, self.ops, bool(self.circle))
            return question(self._relations[op])

    @contextmanager
    def _at_work(self, op: str) -> Iterator[None]:
        at_work, store = self._views.at_work, self.engine.store
        if again := [name for name in at_work if name in self.ops]:
            raise circle_error([*at_work[at_work.index(again[0]) :], op], "a stored rule or a built-in")
        usual = store.context, self.engine.given
        store.context, self.engine.given = self.context, {}  # its answers outlive the values of one call from Python
        at_work.append(op)
        try:
            yield
        except LanguageError as error:
            error.rules.append((f"the clauses of {op}", ""))
            raise
        finally:
            at_work.pop()
            store.context, self.engine.given = usual


class _Guarded(Relation):
    """A derived relation, with every question put through its stratum."""

    def __init__(self, stratum: _Stratum, op: str) -> None:
        self._stratum, self._ask = stratum, partial(stratum.ask, op)
        self.op = op
        self._complete: dict[Side, Adjacency] = {}  # the sides that have all their rows, and so need no more work
        self._statement: object = None
        self._lone_questions = 0  # about one label each, in that statement

    @property
    def is_listable(self) -> bool:
        return bool(self._ask(lambda relation: relation.is_listable))

    @property
    def method(self) -> str:
        return str(self._ask(lambda relation: relation.method))

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        if side in self._complete:
            return self._complete[side]
        if len(ids) == 1:
            self._count_lone_question()
        rows: Adjacency = self._ask(lambda relation: relation.adjacency(side, ids))
        if rows.is_complete:
            self._complete[side] = rows
        return rows

    def _count_lone_question(self) -> None:
        """Where a statement asks about label after label, as a `table` does, try to work out all the rows at once.

        Each try gets as many steps as the questions so far have cost, so one that fails loses little.
        """
        engine = self._stratum.engine
        if self._statement is not engine.store.change:
            self._statement, self._lone_questions = engine.store.change, 0
        self._lone_questions += 1
        is_due = self._lone_questions >= _FIRST_TRY and self._lone_questions.bit_count() == 1
        if not is_due or engine.plans or self._stratum.dependencies.may_have_effects:
            return
        usual = engine.steps_left, engine.notes.copy(), engine.unknown.copy()
        engine.steps_left = _LONE_QUESTION * self._lone_questions
        try:
            with suppress(SemdbError):  # it is too large or cannot be listed, or its fault is about other labels
                self.subjects()
        finally:
            engine.steps_left, engine.notes, engine.unknown = usual

    def subjects(self) -> Ints:
        subjects: Ints = self._ask(lambda relation: relation.subjects())
        return subjects

    def estimate(self) -> Estimate:
        estimate: Estimate = self._ask(lambda relation: relation.estimate())
        return estimate

    def better_side(self, subjects: Ints, targets: Ints) -> Side:
        return Side(self._ask(lambda relation: relation.better_side(subjects, targets)))

    def matrices(self) -> set[RuleMatrix]:
        return set(self._ask(lambda relation: relation.matrices()))


class _Rows(ArrayOwner):
    """The rows of one side of a derived relation, as computed rules. Backwards, each coefficient is 1."""

    def __init__(self, engine: Engine, context: Context, relation: _Guarded, side: Side) -> None:
        self._engine, self._context, self._relation, self._side = engine, context, relation, side
        self._last: tuple[Any, Sequence] = None, EMPTY

    def linear_rows(self, ids: Ints) -> Slices:
        rows = self._relation.rows(self._side, ids)
        return rows if self._side == Side.FORWARD else rows._replace(weights=None)

    def apply(self, element: Superposition) -> Superposition:
        vocabulary = self._context.vocabulary
        ids, coefficients = vocabulary.arrays(element)
        targets, weights = vocabulary.arrays(linear_sum(vocabulary, self.linear_rows(ids), coefficients))
        order = self._order(targets)
        return vocabulary.superposition(targets[order], weights[order])

    def holds(self, context: Any, op: str, label: str) -> bool:
        return bool(label and self.compute(context, op, label))

    def compute(self, context: Any, op: str, label: str) -> Sequence:
        """The last answer is kept, for as long as no label has come or gone that could change its order."""
        state = label, len(self._context.known), self._context.log.removals
        if self._last[0] != state:
            vocabulary = self._context.vocabulary
            pairs = self.linear_rows(ids := vocabulary.intern([label])).pairs(ids)
            order = self._order(pairs.targets)
            self._last = state, single(vocabulary.superposition(pairs.targets[order], pairs.all_weights()[order]))
        return self._last[1]

    def labels(self, context: Any, op: str, spelling: Spelling = "both") -> list[str]:
        ids = self._relation.subjects()
        if self._side == Side.BACKWARD:
            ids = distinct(self._relation.pairs(None, ids).targets)
        return self._context.vocabulary.labels(ids[self._order(ids)])

    def unlearn(self, context: Any, op: str, label: str) -> None:
        """There is nothing to forget: a pair goes when the facts or the clause that it follows from do."""

    def explainer(self) -> ClauseExplainer:
        return ClauseExplainer(self._engine, self._relation.op, self._side == Side.BACKWARD)

    def _order(self, ids: Ints) -> Ints:
        return order_of(self._context, ids, self._relation.matrices) if len(ids) > 1 else np.arange(len(ids))


class _Derived(_Rows, RelationOwner):
    """A derived relation, as the owner of the table that answers for its operator."""

    def __init__(self, stratum: _Stratum, op: str) -> None:
        super().__init__(stratum.engine, stratum.context, _Guarded(stratum, op), Side.FORWARD)
        self.stratum, self.table = stratum, _DerivedTable(op, stratum.context, self)
        self._inverse = _Rows(stratum.engine, stratum.context, self._relation, Side.BACKWARD)

    @property
    def relation(self) -> Relation:
        return self._relation

    def lone_kets(self, ids: Ints) -> Ints:
        return self._relation.adjacency(Side.FORWARD, ids).lone(ids)

    def inverse(self) -> Owned:
        return self._inverse


class _DerivedTable(RuleTable):
    """It has no rules of its own, and never changes: another takes its place."""

    def __init__(self, op: str, context: Context, owner: _Derived) -> None:
        super().__init__(op, context)
        self.computed, self._owner = True, owner

    @property
    def owner(self) -> Owned:
        return self._owner

    @property
    def is_listed(self) -> bool:
        return True

    def match(self, label: str) -> str | None:
        return label if label in self else None

    def origin(self, subject: str | int) -> str:
        return "derived"
