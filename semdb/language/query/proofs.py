"""Why a ket is in an answer, as one shortest proof; or why it is not, as the attempt that came nearest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from semdb.errors import counted
from semdb.language.engine import Engine
from semdb.language.query.bodies import Body, body_of
from semdb.language.query.combining import EXISTS, LEAST, SUM
from semdb.language.query.conditions import Condition, Link
from semdb.language.query.joins import solve
from semdb.language.query.ordering import matrices_behind, ranks
from semdb.language.query.planner import planned
from semdb.language.query.recursion import clause_body, combine_of, own_rules
from semdb.language.query.relations import Side
from semdb.language.query.resolving import Resolver, conditions_of
from semdb.language.query.solutions import End, Solutions, solutions_of
from semdb.language.query.source import Setting
from semdb.language.query.strata import circle_of, reachable
from semdb.language.query.weights import Ways, Weighing
from semdb.language.syntax import Expression, Factor, Ket, Name, Query, walk
from semdb.language.trace import Explainer
from semdb.store.adjacency import Pairs
from semdb.values.excerpts import cut_value
from semdb.values.labels import KET
from semdb.values.numbers import short_form
from semdb.values.sequence import Sequence, fresh
from semdb.values.vectors import YES

_SOLUTIONS_SHOWN = 3  # of those behind an aggregate
_DEEPEST_INDENT = 20
_WIDTH = 60  # of a value in a line
_QUERY = ""  # in place of an operator, for the answer of a query
Binding = dict[str, int]


class _Goal(NamedTuple):
    """A pair of a derived relation, to be proved."""

    op: str
    subject: int
    target: int


class _Clause(NamedTuple):
    body: Body
    origin: str

    @property
    def is_weighted(self) -> bool:
        """Does its left side begin with a number, as in `0.3 normalize |?c>`?"""
        operators = self.body.head.expression.terms[0][1].operators if self.body.head else ()
        return self.body.factor is not None or any(isinstance(operator, Factor) for operator in operators[:1])


class _Way(NamedTuple):
    """One way to a goal: by a clause, with the solutions that meet it, or with none by the operator's own rules."""

    goal: _Goal
    clause: _Clause | None = None
    solutions: tuple[Binding, ...] = ()
    unshown: int = 0  # further solutions, which an aggregate also takes


class _Prover:
    def __init__(self, engine: Engine, query: _Clause | None = None) -> None:
        self._engine, self._vocabulary = engine, engine.context.vocabulary
        self._clauses: dict[str, list[_Clause]] = {_QUERY: [query]} if query else {}

    def goal(self, op: str, subject: str, target: str) -> _Goal:
        return _Goal(op, *self._vocabulary.intern([subject, target]).tolist())

    def clauses(self, op: str) -> list[_Clause]:
        if op not in self._clauses:
            context = self._engine.context
            table, circle = context.tables[op], circle_of(reachable(context, op), op)
            self._clauses[op] = []
            for key in table.clauses:
                clause = table.clause(key).body
                body = clause_body(clause, lambda _: None, any(use.op in circle for use in clause.uses))
                self._clauses[op].append(_Clause(body, table.clause_origin(key)))
        return self._clauses[op]

    def proof(self, goal: _Goal) -> list[str]:
        """Goals are opened level by level, until the shortest proof so far is too short for a deeper one to beat it."""
        numbers, ways, level, depth = {goal: 0}, list[_Way](), [goal], 0
        while True:
            new = [
                way for op in dict.fromkeys(x.op for x in level) for way in self._ways([x for x in level if x.op == op])
            ]
            self._engine.spend(1000 + 20 * len(new))
            ways, depth = ways + new, depth + 1
            level = [x for x in dict.fromkeys(x for way in new for x in self._premises(way)) if x not in numbers]
            numbers.update((x, number) for number, x in enumerate(level, len(numbers)))
            if not ways:
                return []
            if not level or depth.bit_count() == 1:
                lengths, best = self._shortest(ways, numbers)
                if not level or lengths[0] <= depth + 1:
                    return list(self._lines(goal, {x: ways[best[number]] for x, number in numbers.items()}))

    def shares(self, goal: _Goal) -> list[str]:
        """What each clause adds to an answer, largest first. Empty unless they are a sum with written weights."""
        engine, op, subject = self._engine, goal.op, np.array([goal.subject])
        is_sum = not circle_of(reachable(engine.context, op), op) and combine_of(engine, [op]) in (None, SUM)
        if not is_sum or not any(clause.is_weighted for clause in self.clauses(op)):
            return []
        found: list[tuple[float, list[str]]] = []
        own = own_rules(engine, engine.context.tables[op])
        if own and (share := _share(own.pairs(Side.FORWARD, subject), goal.target)) is not None:
            found.append((share, [self._fact(*goal)]))
        for clause in self.clauses(op):
            if (share := _share(clause.body.ways(Side.FORWARD, subject, SUM), goal.target)) is not None:
                lines = [f"by {clause.origin}: {clause.body.title}", *self._met_by(clause.body, goal)]
                found.append((share, lines))
        shown = [self._pair(*goal, sum(share for share, _ in found))]
        for share, (first, *rest) in sorted(found, key=lambda each: -abs(each[0])):
            shown += [f"  {'+' * (share >= 0)}{short_form(share)}  {first}", *(f"    {line}" for line in rest)]
        return shown

    def _met_by(self, body: Body, goal: _Goal) -> Iterator[str]:
        """The facts of a clause's first solutions: those in which its one variable is the answer, if there are such."""
        start = body.start(Side.FORWARD, np.array([goal.subject]))
        others = body.used[len(body.keys) :]
        narrowed = start.matching(others[0], np.array([goal.target])) if len(others) == 1 else start
        solutions = self._solutions(body, narrowed) or self._solutions(body, start)
        for solution in solutions[:_SOLUTIONS_SHOWN]:
            for depth, part in self._parts(body, solution):
                yield from ("  " * depth + line for line in ([part] if isinstance(part, str) else self.proof(part)))
        if len(solutions) > _SOLUTIONS_SHOWN:
            yield f"... and {counted(len(solutions) - _SOLUTIONS_SHOWN, 'more solution')}"

    def _shortest(self, ways: list[_Way], numbers: dict[_Goal, int]) -> tuple[np.ndarray, np.ndarray]:
        """For each goal, the lines of its shortest proof, and the way that this begins with."""
        rows = [[numbers[goal] for goal in self._premises(way)] for way in ways]
        premises = np.full((len(ways), max(1, *map(len, rows))), -1)
        for row, found in zip(premises, rows, strict=True):
            row[: len(found)] = found
        sizes = [1 + len(way.solutions) * len(way.clause.body.conditions) if way.clause else 1 for way in ways]
        costs = np.array(sizes, np.float64) - list(map(len, rows))
        answers = np.array([numbers[way.goal] for way in ways])
        weighing = Weighing(self._engine, Ways(answers, costs, premises), len(numbers), LEAST, str)
        return weighing.settled(), weighing.order[weighing.best]

    def _premises(self, way: _Way) -> list[_Goal]:
        conditions = way.clause.body.conditions if way.clause else []
        return [goal for solution in way.solutions for x in conditions if (goal := self._goal_of(x, solution))]

    def _goal_of(self, condition: Condition, solution: Binding) -> _Goal | None:
        if not (isinstance(condition, Link) and condition.op in self._engine.context.tables):
            return None
        is_derived = self._engine.context.tables[condition.op].clauses
        return (
            _Goal(condition.op, _id(condition.subject, solution), _id(condition.target, solution))
            if is_derived
            else None
        )

    def _ways(self, goals: list[_Goal]) -> Iterator[_Way]:
        """Every way to these goals, which are of one operator."""
        op, engine = goals[0].op, self._engine
        subjects, targets = np.array([goal[1:] for goal in goals]).T
        if op != _QUERY and (own := own_rules(engine, engine.context.tables[op])):
            held = set(zip(*(ids.tolist() for ids in own.pairs(Side.FORWARD, np.unique(subjects))[:2]), strict=True))
            yield from (_Way(goal) for goal in goals if goal[1:] in held)
        for clause in self.clauses(op):
            body = clause.body
            if body.target is not None:
                start = solutions_of([(body.subject, subjects), (body.target, targets)], len(goals))
                for solution in self._solutions(body, start):
                    yield _Way(_Goal(op, _id(body.subject, solution), solution[body.target]), clause, (solution,))
                continue
            given = set(
                zip(*(ids.tolist() for ids in body.ways(Side.FORWARD, np.unique(subjects), SUM)[:2]), strict=True)
            )
            for goal in (goal for goal in goals if goal[1:] in given):
                solutions = self._solutions(body, body.start(Side.FORWARD, np.array([goal.subject])))
                if body.used == body.keys:  # any one solution is enough
                    yield from (_Way(goal, clause, (solution,)) for solution in solutions)
                else:
                    yield _Way(
                        goal, clause, tuple(solutions[:_SOLUTIONS_SHOWN]), max(len(solutions) - _SOLUTIONS_SHOWN, 0)
                    )

    def _solutions(self, body: Body, start: Solutions) -> list[Binding]:
        """With every variable, in the order of their labels, so that the same proof is chosen at each run."""
        wanted = {*start.columns, *(name for condition in body.conditions for name in condition.variables)}
        found = solve(
            self._engine, planned(body.conditions, start.columns, wanted, start.size).steps, start, wanted, EXISTS
        )
        self._engine.spend(10 * found.size)
        return _in_order(self._engine, body, found)

    def _lines(self, goal: _Goal, best: dict[_Goal, _Way]) -> Iterator[str]:
        waiting: list[tuple[int, _Goal | str]] = [(0, goal)]
        proved: set[_Goal] = set()
        while waiting:
            depth, item = waiting.pop()
            indent = "  " * min(depth, _DEEPEST_INDENT)
            if isinstance(item, str):
                yield indent + item
                continue
            way = best[item]
            if way.clause is None:
                yield indent + self._fact(*item)
            elif item in proved:
                yield f"{indent}{self._pair(*item)}  as above"
            else:
                proved.add(item)
                if item.op != _QUERY:
                    yield f"{indent}{self._pair(*item)}  by {way.clause.origin}: {way.clause.body.title}"
                below = [part for solution in way.solutions for part in self._parts(way.clause.body, solution)]
                below += [(0, f"... and {counted(way.unshown, 'more solution')}")] * bool(way.unshown)
                waiting += [(depth + (item.op != _QUERY) + more, part) for more, part in reversed(below)]

    def _parts(self, body: Body, solution: Binding) -> Iterator[tuple[int, _Goal | str]]:
        """What each condition rests on, with how much deeper it is indented."""
        for condition in body.conditions:
            if isinstance(condition, Link):
                ends = _id(condition.subject, solution), _id(condition.target, solution)
                if condition.op:
                    yield 0, self._goal_of(condition, solution) or self._fact(condition.op, *ends)
            elif condition.written:
                yield 0, f"{self._filled(body.setting, condition, solution)}  holds"
                if not (condition.written.is_negated and condition.written.target):
                    yield from ((1, line) for line in self._looked_up(body.setting, condition.written.left, solution))

    def _looked_up(self, setting: Setting, expression: Expression, solution: Binding) -> Iterator[str]:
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
                label = self._label(solution[name]) if name in solution else operand.label
                if table and (subject := table.match(label)):
                    yield f"{first.name} |{label}> => {_brief(engine.ask(first.name, label))}  {table.origin(subject)}"

    def _pair(self, op: str, subject: int, target: int, coefficient: float = 1.0) -> str:
        return f"{op} |{self._label(subject)}> => {fresh(self._label(target), coefficient)}"

    def _fact(self, op: str, subject: int, target: int) -> str:
        table, label = self._engine.context.table(op), self._label(subject)
        coefficient = self._engine.answer(table, label).flatten().get(self._label(target), 1.0)
        return f"{self._pair(op, subject, target, coefficient)}  {table.origin(table.match(label) or label)}"

    def _label(self, number: int) -> str:
        return self._vocabulary.labels(np.array([number]))[0]

    def _filled(self, setting: Setting, condition: Condition, solution: Binding) -> str:
        """A condition as it was written, with the labels of a solution in place of its variables."""

        def filled(ket: re.Match[str]) -> str:
            name = setting.variable(ket[0][1:-1])
            return f"|{self._label(solution[name])}>" if name in solution else ket[0]

        return re.sub(KET, filled, setting.source.text(condition.written))

    def failure(self, goal: _Goal) -> list[str]:
        """The clause in which most conditions hold, taken in their written order, and the condition that then fails."""
        attempts = [self._attempt(clause, goal) for clause in self.clauses(goal.op)]
        return max(attempts, key=lambda attempt: attempt[0])[1]

    def _attempt(self, clause: _Clause, goal: _Goal) -> tuple[int, list[str]]:
        body, title = clause.body, [f"{clause.origin}: {clause.body.title}"] * (goal.op != _QUERY)
        ends = [(body.subject, goal.subject), *([(body.target, goal.target)] if body.target else [])]
        solutions = solutions_of([(end, np.array([label])) for end, label in ends], 1)
        if not solutions.size:
            return -1, [f"no clause of {goal.op} is about |{self._label(goal.subject)}>"]
        left, met = list(body.conditions), list[Condition]()
        while left:
            plans = (planned([condition], solutions.columns, condition.variables) for condition in left)
            plan = next(plan for plan in plans if not plan.stuck)
            left.remove(condition := plan.steps[-1].condition)
            extended = solve(self._engine, plan.steps, solutions, plan.bound, EXISTS)
            if not extended.size:
                break
            solutions, met = extended, [*met, condition]
        solution, indent = _in_order(self._engine, body, solutions.taken(slice(0, 1000)))[0], "  " * len(title)
        held = dict.fromkeys(
            self._filled(body.setting, x, solution) for x in met if x.written and x.written != condition.written
        )
        lines = [*title, *(f"{indent}{text}  holds" for text in held)]
        if condition in met or not condition.written:
            last = [f"{indent}{self._filled(body.setting, condition, solution)}  holds"] if condition.written else []
            return len(met), [*lines, *last, f"{indent}but the left side does not give |{self._label(goal.target)}>"]
        others = f", as it does in {counted(solutions.size - 1, 'other attempt')}" * (solutions.size > 1)
        lines.append(f"{indent}{self._filled(body.setting, condition, solution)}  fails{others}")
        lines += [f"{indent}  {line}" for line in self._looked_up(body.setting, condition.written.left, solution)]
        return len(met), [*lines, f"the condition that fails is {body.setting.source.text(condition.written)}"]


def _share(pairs: Pairs, target: int) -> float | None:
    weights = pairs.all_weights()[pairs.targets == target]
    return float(weights.sum()) if len(weights) else None


def _id(end: End, solution: Binding) -> int:
    return solution[end] if isinstance(end, str) else end


def _in_order(engine: Engine, body: Body, solutions: Solutions) -> list[Binding]:
    names = sorted(solutions.columns, key=lambda name: (name not in body.used, name))
    keys = [
        ranks(engine.context, solutions.columns[name], partial(matrices_behind, name, body.conditions))
        for name in names
    ]
    ordered = solutions.taken(np.lexsort(keys[::-1])) if keys else solutions
    rows = zip(*(ordered.columns[name].tolist() for name in names), strict=True) if names else [()] * solutions.size
    return [dict(zip(names, row, strict=True)) for row in rows]


def _brief(value: Sequence) -> str:
    return cut_value(value.elements, _WIDTH)[0]


class ClauseExplainer(Explainer):
    """Explains the answers of a derived relation or, if `is_inverse`, of its inverse."""

    def __init__(self, engine: Engine, op: str, is_inverse: bool) -> None:
        self._engine, self._op, self._is_inverse = engine, op, is_inverse

    def why(self, subject: str, label: str) -> list[str]:
        prover = _Prover(self._engine)
        goal = prover.goal(self._op, *((label, subject) if self._is_inverse else (subject, label)))
        return prover.shares(goal) or prover.proof(goal)

    def why_not(self, subject: str, label: str) -> list[str]:
        prover = _Prover(self._engine)
        return prover.failure(prover.goal(self._op, *((label, subject) if self._is_inverse else (subject, label))))


class QueryExplainer(Explainer):
    """Explains the answer of a query, which has no subject."""

    def __init__(self, setting: Setting, query: Query) -> None:
        self._setting, self._query = setting, query

    def why(self, subject: str, label: str) -> list[str]:
        prover = self._prover()
        return prover.proof(prover.goal(_QUERY, "yes", label))

    def why_not(self, subject: str, label: str) -> list[str]:
        prover = self._prover()
        return prover.failure(prover.goal(_QUERY, "yes", label))

    def _prover(self) -> _Prover:
        setting, resolver = self._setting, Resolver(self._setting)
        body = body_of(setting, "", YES, self._query, partial(conditions_of, setting, resolver, self._query), resolver)
        return _Prover(setting.engine, _Clause(body, ""))
