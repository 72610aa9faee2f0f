"""Chooses the order of a query's conditions, and the way to run each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from semdb.language.query.conditions import Computed, Condition, Link, Test, Way

_MOST_TRIED = 12  # conditions; for more, trying each as the first would take longer than a poor start does


class Step(NamedTuple):
    """A condition in its turn."""

    condition: Condition
    way: Way
    rows: float  # that are expected to come out


class Plan(NamedTuple):
    """The conditions in the order in which they run."""

    steps: tuple[Step, ...]
    cost: float
    bound: frozenset[str]  # afterwards
    stuck: tuple[Condition, ...]  # those that could not run, since nothing binds a variable that they need

    def unbound(self, wanted: Collection[str] = ()) -> list[str]:
        """The variables that are needed, by a condition or by the caller, and have no value."""
        needed = [*(name for condition in self.stuck for name in sorted(condition.needs)), *wanted]
        return [name for name in needed if name not in self.bound]


def planned(conditions: Sequence[Condition], bound: Collection[str], wanted: Collection[str], rows: float = 1) -> Plan:
    """The cheapest plan found, for `rows` solutions that already have the `bound` variables.

    After its first step a plan is greedy: filters come first, and then the link that multiplies the rows least.
    With nothing bound, each condition is tried as that first step.
    """
    uses = Counter(name for condition in conditions for name in condition.variables)
    unused = {name for name, count in uses.items() if count == 1 and name not in wanted and name not in bound}
    planner = _Planner(conditions, unused)
    firsts = [] if bound or len(conditions) > _MOST_TRIED else [x for x in conditions if planner.ways(x, frozenset())]
    plans = [planner.greedy(frozenset(bound), rows, first) for first in (firsts if len(firsts) > 1 else [None])]
    return min(plans, key=lambda plan: plan.cost)


class _Planner:
    def __init__(self, conditions: Sequence[Condition], unused: set[str]) -> None:
        self._conditions, self._unused = conditions, unused
        self._ways: dict[tuple[Condition, frozenset[str]], list[Way]] = {}

    def ways(self, condition: Condition, bound: frozenset[str]) -> list[Way]:
        if (key := (condition, bound & condition.variables)) not in self._ways:
            self._ways[key] = condition.ways(bound, self._unused)
        return self._ways[key]

    def greedy(self, bound: frozenset[str], rows: float, first: Condition | None) -> Plan:
        left, steps, cost = list(self._conditions), list[Step](), 0.0
        while left:
            candidates = [first] if first and not steps else [*left, *(x for each in left for x in each.lookups)]
            choices = [(x, way) for x in candidates for way in self.ways(x, bound)]
            choices = choices or [
                (link, way) for link in _domains(left, bound) for way in link.ways(bound, self._unused)
            ]
            if not choices:
                break
            condition, way = min(choices, key=lambda choice: _rank(choice[1], rows))
            cost += way.setup + rows * way.cost
            rows = max(rows * way.fanout, min(rows, 1.0))
            steps.append(Step(condition, way, rows))
            bound |= condition.variables
            left = [other for other in left if other is not condition]
        return Plan(tuple(steps), cost, bound, tuple(left))


def _rank(way: Way, rows: float) -> tuple[int, float]:
    """Lowest for the way that should come next. Among filters, that is the one that drops most for its cost."""
    cost = way.cost + way.setup / max(rows, 1.0)
    if way.fanout < 1 and way.is_connected:
        return 0, (way.fanout - 1) / cost
    return (1 if way.is_connected or way.fanout <= 1 else 2), way.fanout + cost / 4


def _domains(left: list[Condition], bound: frozenset[str]) -> list[Link]:
    """Where nothing else binds a variable, `size |?a> > |10>` can hold only for the labels that have a `size`."""
    holders = [condition for condition in left if isinstance(condition, Test | Computed)]
    return [link for condition in holders for link in condition.domains if link.subject not in bound]
