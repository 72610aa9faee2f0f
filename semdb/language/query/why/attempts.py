"""Why a ket is not in an answer: the attempt that came nearest."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from semdb.errors import counted
from semdb.language.query.bodies import Body
from semdb.language.query.combining import EXISTS
from semdb.language.query.conditions import Condition
from semdb.language.query.joins import solve
from semdb.language.query.planner import planned
from semdb.language.query.solutions import Solutions, solutions_of
from semdb.language.query.why.derivations import (
    QUERY,
    Derivations,
    Goal,
    ResolvedClause,
    in_order,
)
from semdb.language.query.why.lines import Lines

_COMPARED = 1000  # attempts that got equally far, of which the first in order is shown


class Attempts:
    """Tries each clause's conditions in their written order, until one fails."""

    def __init__(self, derivations: Derivations) -> None:
        self._derivations, self._engine, self._lines = derivations, derivations.engine, Lines(derivations.engine)

    def nearest(self, goal: Goal) -> list[str]:
        """The clause in which most conditions hold, taken in their written order, and the condition that then fails."""
        attempts = [self._attempt(clause, goal) for clause in self._derivations.clauses(goal.op)]
        return max(attempts, key=lambda attempt: attempt[0])[1]

    def _attempt(self, clause: ResolvedClause, goal: Goal) -> tuple[int, list[str]]:
        """How many of the clause's conditions hold, and the lines that say so."""
        body, title = clause.body, [f"{clause.origin}: {clause.body.title}"] * (goal.op != QUERY)
        ends = [(body.subject, goal.subject), *([(body.target, goal.target)] if body.target else [])]
        solutions = solutions_of([(end, np.array([label])) for end, label in ends], 1)
        if not solutions.size:
            return -1, [f"no clause of {goal.op} is about |{self._lines.label(goal.subject)}>"]
        left, met = list(body.conditions), list[Condition]()
        while left:
            plans = (planned([condition], solutions.columns, condition.variables) for condition in left)
            plan = next(plan for plan in plans if not plan.stuck)
            left.remove(condition := plan.steps[-1].condition)
            extended = solve(self._engine, plan.steps, solutions, plan.bound, EXISTS)
            if not extended.size:
                break
            solutions, met = extended, [*met, condition]
        return len(met), [*title, *self._report(body, goal, solutions, met, condition, indent="  " * len(title))]

    def _report(
        self, body: Body, goal: Goal, solutions: Solutions, met: list[Condition], last: Condition, indent: str
    ) -> Iterator[str]:
        """The lines for the first of the `solutions`. The `last` condition has failed, unless it is `met`."""
        solution = in_order(self._engine, body, solutions.taken(slice(0, _COMPARED)))[0]
        filled = partial(self._lines.filled, body.setting, solution=solution)
        has_failed = last.written is not None and last not in met
        held = [x for x in met if x.written and not (has_failed and x.written == last.written)]
        for text in dict.fromkeys(map(filled, held)):  # a chain is several links, with one text
            yield f"{indent}{text}  holds"
        if not (has_failed and last.written):
            yield f"{indent}but the left side does not give |{self._lines.label(goal.target)}>"
            return
        others = f", as it does in {counted(solutions.size - 1, 'other attempt')}" if solutions.size > 1 else ""
        yield f"{indent}{filled(last)}  fails{others}"
        for line in self._lines.looked_up(body.setting, last.written.left, solution):
            yield f"{indent}  {line}"
        yield f"the condition that fails is {body.setting.source.text(last.written)}"
