"""The ways in which clauses derive a pair, one step at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from semdb.language.engine import Engine
from semdb.language.query.bodies import Body
from semdb.language.query.combining import EXISTS, LEAST, MAX, SUM, Combine
from semdb.language.query.conditions import Condition, Link
from semdb.language.query.joins import solve
from semdb.language.query.ordering import matrices_behind, ranks
from semdb.language.query.planner import planned
from semdb.language.query.recursion import clause_body, combine_of, own_rules
from semdb.language.query.relations import Side
from semdb.language.query.solutions import End, Solutions, solutions_of
from semdb.language.query.strata import circle_of, reachable
from semdb.language.syntax import Factor
from semdb.store.adjacency import Pairs

SOLUTIONS_SHOWN = 3  # of those behind an aggregate
QUERY = ""  # in place of an operator, for the answer of a query
Binding = dict[str, int]  # one solution: the id of each variable's label


class Goal(NamedTuple):
    """A pair of a derived relation, to be proved."""

    op: str
    subject: int
    target: int


class ResolvedClause(NamedTuple):
    """A clause that is ready to run, with the place where it was given."""

    body: Body
    origin: str

    @property
    def is_weighted(self) -> bool:
        """Does its left side begin with a number, as in `0.3 normalize |?c>`?"""
        operators = self.body.head.expression.terms[0][1].operators if self.body.head else ()
        return self.body.factor is not None or any(isinstance(operator, Factor) for operator in operators[:1])


class Derivation(NamedTuple):
    """One way to a goal: by a clause, with the solutions that meet it, or with none by the operator's own rules."""

    goal: Goal
    weight: float  # that it gives the goal, if the relation takes the best of its ways; otherwise 1
    clause: ResolvedClause | None = None
    solutions: tuple[Binding, ...] = ()
    unshown: int = 0  # further solutions, which an aggregate also takes


class Derivations:
    """Finds the derivations of goals. A `query` counts as the one clause of the operator `QUERY`."""

    def __init__(self, engine: Engine, query: ResolvedClause | None = None) -> None:
        self.engine, self._vocabulary = engine, engine.context.vocabulary
        self._clauses: dict[str, list[ResolvedClause]] = {QUERY: [query]} if query else {}

    def goal(self, op: str, subject: str, target: str) -> Goal:
        return Goal(op, *self._vocabulary.intern([subject, target]).tolist())

    def clauses(self, op: str) -> list[ResolvedClause]:
        if op not in self._clauses:
            context = self.engine.context
            table, circle = context.tables[op], circle_of(reachable(context, op), op)
            self._clauses[op] = []
            for key in table.clauses:
                clause = table.clause(key).body
                body = clause_body(clause, lambda _: None, any(use.op in circle for use in clause.uses))
                self._clauses[op].append(ResolvedClause(body, table.clause_origin(key)))
        return self._clauses[op]

    def premises(self, way: Derivation) -> list[Goal]:
        """The pairs of derived relations that it rests on."""
        conditions = way.clause.body.conditions if way.clause else []
        return [goal for solution in way.solutions for x in conditions if (goal := self.goal_of(x, solution))]

    def goal_of(self, condition: Condition, solution: Binding) -> Goal | None:
        if not (isinstance(condition, Link) and condition.op in self.engine.context.tables):
            return None
        is_derived = self.engine.context.tables[condition.op].clauses
        return (
            Goal(condition.op, label_of(condition.subject, solution), label_of(condition.target, solution))
            if is_derived
            else None
        )

    def of(self, goals: list[Goal]) -> list[Derivation]:
        """For these goals of one operator, every derivation or, under `max` and `least`, those that give the weight."""
        combine = self._choosing(goals[0].op)
        found = list(self._by_own_rules(goals, combine))
        for clause in self.clauses(goals[0].op):
            found += (self._by_group if clause.body.target is None else self._by_solution)(clause, goals, combine)
        best: dict[Goal, float] = {}
        for way in found:
            best[way.goal] = (min if combine is LEAST else max)(best.get(way.goal, way.weight), way.weight)
        return [way for way in found if math.isclose(way.weight, best[way.goal])]

    def _choosing(self, op: str) -> Combine:
        """The relation's `combine` if that chooses one way, and otherwise one that ignores weights."""
        if op == QUERY:
            return EXISTS
        combine = combine_of(self.engine, circle_of(reachable(self.engine.context, op), op) or [op])
        return combine if combine is MAX or combine is LEAST else EXISTS

    def _by_own_rules(self, goals: list[Goal], combine: Combine) -> Iterator[Derivation]:
        op = goals[0].op
        if op != QUERY and (own := own_rules(self.engine, self.engine.context.tables[op])):
            held = _weights_by_pair(own.pairs(Side.FORWARD, _subjects(goals)), combine)
            yield from (Derivation(goal, held[goal[1:]]) for goal in goals if goal[1:] in held)

    def _by_solution(self, clause: ResolvedClause, goals: list[Goal], combine: Combine) -> Iterator[Derivation]:
        """For a clause in which each solution gives one pair."""
        body, target = clause.body, str(clause.body.target)
        subjects, targets = np.array([goal[1:] for goal in goals]).T
        start = solutions_of([(body.subject, subjects), (target, targets)], len(goals))
        found = self._solved(body, body.weighted(start, combine), combine)
        coefficients = combine.coefficients(found.weights, found.size)
        weights = [1.0] * found.size if coefficients is None else coefficients.tolist()
        for solution, weight in zip(_bindings(found), weights, strict=True):
            goal = Goal(goals[0].op, label_of(body.subject, solution), solution[target])
            yield Derivation(goal, weight, clause, (solution,))

    def _by_group(self, clause: ResolvedClause, goals: list[Goal], combine: Combine) -> Iterator[Derivation]:
        """For a clause whose left side is worked out once for each subject."""
        body = clause.body
        given = _weights_by_pair(body.ways(Side.FORWARD, _subjects(goals), SUM), combine)
        for goal in (goal for goal in goals if goal[1:] in given):
            solutions = self.solutions(body, body.start(Side.FORWARD, np.array([goal.subject])))
            if body.used == body.keys:  # any one solution is enough
                yield from (Derivation(goal, given[goal[1:]], clause, (solution,)) for solution in solutions)
            else:
                shown = tuple(solutions[:SOLUTIONS_SHOWN])
                yield Derivation(goal, given[goal[1:]], clause, shown, len(solutions) - len(shown))

    def solutions(self, body: Body, start: Solutions) -> list[Binding]:
        """The clause's solutions that extend `start`, with every variable."""
        return _bindings(self._solved(body, start, EXISTS))

    def _solved(self, body: Body, start: Solutions, combine: Combine) -> Solutions:
        wanted = {*start.columns, *(name for condition in body.conditions for name in condition.variables)}
        steps = planned(body.conditions, start.columns, wanted, start.size).steps
        found = solve(self.engine, steps, start, wanted, combine)
        self.engine.spend(10 * found.size)
        return _sorted(self.engine, body, found)


def label_of(end: End, solution: Binding) -> int:
    """The id of the label at one end of a link."""
    return solution[end] if isinstance(end, str) else end


def in_order(engine: Engine, body: Body, solutions: Solutions) -> list[Binding]:
    return _bindings(_sorted(engine, body, solutions))


def _sorted(engine: Engine, body: Body, solutions: Solutions) -> Solutions:
    """In the order of their labels, so that the same proof is chosen at each run."""
    names = sorted(solutions.columns, key=lambda name: (name not in body.used, name))
    keys = [
        ranks(engine.context, solutions.columns[name], partial(matrices_behind, name, body.conditions))
        for name in names
    ]
    return solutions.taken(np.lexsort(keys[::-1])) if keys else solutions


def _bindings(solutions: Solutions) -> list[Binding]:
    columns = {name: column.tolist() for name, column in solutions.columns.items()}
    return [{name: column[row] for name, column in columns.items()} for row in range(solutions.size)]


def _subjects(goals: list[Goal]) -> np.ndarray:
    return np.unique([goal.subject for goal in goals])


def _weights_by_pair(pairs: Pairs, combine: Combine) -> dict[tuple[int, ...], float]:
    weights = np.ones(pairs.size) if combine is EXISTS else pairs.all_weights()
    return dict(zip(zip(pairs.subjects.tolist(), pairs.targets.tolist(), strict=True), weights.tolist(), strict=True))
