"""A clause that is ready to run, and the relation that several such give together."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from semdb.caching import cached_property
from semdb.language.columns import Superpositions
from semdb.language.engine import Engine
from semdb.language.query.combining import SUM, Combine
from semdb.language.query.conditions import Condition, Link
from semdb.language.query.groups import Groups, Needs, needs_of
from semdb.language.query.joins import solve
from semdb.language.query.ordering import matrices_behind
from semdb.language.query.planner import Plan, Step, planned
from semdb.language.query.relations import Estimate, OnDemand, Relation, Side
from semdb.language.query.resolving import Resolver, unbound_error
from semdb.language.query.solutions import START, End, Solutions, solutions_of
from semdb.language.query.source import Calculation, Setting
from semdb.language.syntax import Factor, Ket, Query, chain, lone_term
from semdb.store.adjacency import NO_PAIRS, Pairs, joined_pairs
from semdb.store.matrix import RuleMatrix
from semdb.values.vectors import Ints


@dataclass(eq=False)
class Body:
    """A clause with its conditions resolved.

    Either each solution gives one pair, which ends in `target`; or the solutions are grouped by the subject, and
    `head` is worked out for each group.
    """

    setting: Setting
    title: str  # the clause as it was written
    subject: End
    conditions: list[Condition]
    target: str | None = None
    factor: float | None = None  # written before the target
    head: Calculation | None = None
    _plans: dict[tuple[Side | None, int], Plan] = field(default_factory=dict, init=False)

    @cached_property
    def keys(self) -> list[str]:
        return [self.subject] if isinstance(self.subject, str) else []

    @cached_property
    def used(self) -> list[str]:
        """The variables of its left side."""
        others = [str(self.target)] if self.head is None else sorted(self.head.variables)
        return list(dict.fromkeys([*self.keys, *others]))

    def needs(self, combine: Combine) -> tuple[frozenset[str], Combine]:
        """The variables that its solutions must have, and how their weights are put together."""
        return (frozenset(self.used), combine) if self.head is None else self._needs_of_head

    @cached_property
    def _needs_of_head(self) -> Needs:
        return needs_of(self.setting, self.keys, [self.head.expression] if self.head else [])

    def plan(self, side: Side | None, rows: int = 1) -> Plan:
        """For a question about so many labels on that side or, with no side, about all."""
        if (key := (side, rows.bit_length() // 4)) not in self._plans:
            bound = [] if side is None else self.keys if side == Side.FORWARD else [str(self.target)]
            self._plans[key] = planned(self.conditions, bound, self.needs(SUM)[0], rows)
        return self._plans[key]

    def forget_plans(self) -> None:
        self._plans.clear()

    def can_run(self, side: Side | None) -> bool:
        return not (side == Side.BACKWARD and self.target is None) and not self.plan(side).unbound(self.used)

    def check(self, side: Side | None) -> None:
        """Raise the error that says why it cannot run from that side, if it cannot."""
        if names := self.plan(side).unbound(self.used):
            raise unbound_error(self.setting, names[0], self.conditions)

    def start(self, side: Side | None, ids: Ints) -> Solutions:
        """The solutions to begin with, for a question about these labels."""
        if side is None:
            return START
        return solutions_of([(self.subject if side == Side.FORWARD else str(self.target), ids)], len(ids))

    def ways(self, side: Side | None, ids: Ints, combine: Combine) -> Pairs:
        """The pairs that it derives about these labels, once for each way or with some ways combined."""
        if (plan := self.plan(side, len(ids))).stuck or not plan.bound.issuperset(self.used):
            self.check(side)
        if len(ids) == 1 and self.keys and side == Side.FORWARD and self._ends_at_once(plan, ids):
            return NO_PAIRS
        return self.run(plan.steps, self.start(side, ids), combine)

    def _ends_at_once(self, plan: Plan, ids: Ints) -> bool:
        """Has the first link nothing for this subject? Of the many clauses that a learner writes, most have not."""
        if not plan.steps:
            return False
        link, way, _ = plan.steps[0]
        if not isinstance(link, Link) or (link.subject, link.target)[way.side] != self.subject:
            return False
        return not len(link.relation.adjacency(way.side, ids).row(ids[0]))

    def run(self, steps: Sequence[Step], start: Solutions, combine: Combine) -> Pairs:
        engine, (wanted, weighing) = self.setting.engine, self.needs(combine)
        if not start.size:
            return NO_PAIRS
        solutions = solve(engine, steps, self.weighted(start, weighing), wanted, weighing, self.title)
        if self.head is None:
            coefficients = combine.coefficients(solutions.weights, solutions.size)
            return Pairs(solutions.column(self.subject), solutions.columns[str(self.target)], coefficients)
        if not solutions.size and (self.keys or not self.head.variables):
            return NO_PAIRS
        groups = Groups(self.setting, solutions, self.keys, self.conditions)
        values = groups.evaluate(self.head)
        rows, targets, coefficients = (
            values.kets if isinstance(values, Superpositions) else values.pairs(engine.context.vocabulary)
        )
        return Pairs(
            groups.keys[self.keys[0]][rows] if self.keys else np.full(len(rows), self.subject), targets, coefficients
        )

    def weighted(self, start: Solutions, combine: Combine) -> Solutions:
        """The factor comes first, as one more coefficient of every way."""
        if self.factor is None:
            return start
        return start._replace(weights=combine.along(start.weights, np.full(start.size, self.factor), start.size))


def body_of(
    setting: Setting,
    title: str,
    subject: End,
    query: Query,
    conditions_for: Callable[[set[str]], list[Condition]],
    resolver: Resolver,
    is_recursive: bool = False,
) -> Body:
    """`conditions_for` resolves the query's conditions, given the variables of its left side.

    A left side such as `0.5 size |?b>` becomes a factor and further links. In a recursive clause so does any other
    that has a variable of its own, since it has no aggregate.
    """
    head, used = query.head, Calculation(setting, query.head).variables
    conditions = conditions_for({*used, *([subject] if isinstance(subject, str) else [])})
    term, factors = lone_term(head), list[float]()
    operators = term.operators if term else ()
    while operators and isinstance(first := operators[0], Factor):
        factors, operators = [*factors, first.factor], operators[1:]
    factor = math.prod(factors) if factors else None
    name = setting.variable(term.operand.label) if term and isinstance(term.operand, Ket) else None
    if name and name != subject and not operators:
        return Body(setting, title, subject, conditions, name, factor)
    if used - {subject} and (is_recursive or (name and resolver.is_chain_of_relations(operators))):
        left, target = chain(operators, term.operand, head) if term else head, resolver.hidden_variable()
        return Body(setting, title, subject, [*conditions, *resolver.link(None, left, target)], target, factor)
    return Body(setting, title, subject, conditions, head=Calculation(setting, head))


def combined(pairs: Pairs, combine: Combine) -> Pairs:
    """Each distinct pair once, with its ways put together, in rising order of their ids."""
    weights = combine.weights(pairs.weights, pairs.size)
    merged = Solutions(pairs.size, {"subject": pairs.subjects, "target": pairs.targets}, weights).merged(combine)
    return Pairs(merged.columns["subject"], merged.columns["target"], combine.coefficients(merged.weights, merged.size))


class Union(OnDemand):
    """What clauses without recursion derive together, with the operator's `own` rules."""

    def __init__(self, engine: Engine, bodies: list[Body], own: Relation | None, combine: Combine) -> None:
        super().__init__(engine)
        self._bodies, self._own, self._combine = bodies, own, combine

    @cached_property
    def is_listable(self) -> bool:
        return all(body.can_run(None) for body in self._bodies) and (self._own is None or self._own.is_listable)

    @cached_property
    def runs_backwards(self) -> bool:
        return self.is_listable and all(body.can_run(Side.BACKWARD) for body in self._bodies)

    @property
    def method(self) -> str:
        return "its clauses"

    def simplified(self) -> Relation:
        """The one relation that it only renames, or else itself."""
        match self._bodies, self._own:
            case [], Relation() as own:
                return own
            case [Body(conditions=[Link(has_coefficients=True, coefficient=None) as link], factor=None) as body], None:
                if (
                    body.keys
                    and (link.subject, link.target) == (body.subject, body.target)
                    and link.subject != link.target
                ):
                    return link.relation
        return self

    def derive(self, side: Side | None, ids: Ints) -> Pairs:
        parts = [body.ways(side, ids, self._combine) for body in self._bodies]
        if self._own:
            parts.append(self._own.pairs(side, ids))
        return combined(joined_pairs(parts), self._combine)

    def estimate(self) -> Estimate:
        return self._estimate

    @cached_property
    def _estimate(self) -> Estimate:
        own = self._own.estimate() if self._own else Estimate(0.0, (0.0, 0.0))
        rows, costs = {None: own.size, Side.FORWARD: own.fanouts[0], Side.BACKWARD: own.fanouts[1]}, 0.0
        for body in self._bodies:
            for side in filter(body.can_run, rows):
                rows[side] += body.plan(side).steps[-1].rows if body.plan(side).steps else 1.0
            costs += body.plan(Side.FORWARD).cost
        size = max(rows.values())
        setup = 0.0 if self.runs_backwards else size
        return Estimate(
            size,
            (rows[Side.FORWARD], rows[Side.BACKWARD] or size**0.5),
            (0.0, setup),
            2 + costs / max(rows[Side.FORWARD], 1),
        )

    def matrices(self) -> set[RuleMatrix]:
        behind = (
            matrices_behind(name, body.conditions)
            for body in self._bodies
            for name in body.used
            if name != body.subject
        )
        return set().union(self._own.matrices() if self._own else (), *behind)
