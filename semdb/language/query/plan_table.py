"""The plans that a statement ran, as a table for its user."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from semdb.language.engine import Engine
from semdb.language.query.conditions import Link
from semdb.language.query.derived import forget_derived
from semdb.language.query.planner import Step
from semdb.values.table import Table

_HOW = {
    "scan": "list all pairs",
    "forward": "follow forwards",
    "backward": "follow backwards",
    "check": "check the pair",
    "compute": "work out",
    "look up": "look up equal values",
    "test": "test",
    "exclude": "rule out",
}


class PlanLog:
    """Gathers each plan once, with the rows that came out of its steps in all its runs."""

    def __init__(self) -> None:
        self._plans: dict[tuple[str, tuple[tuple[str, str], ...]], tuple[Sequence[Step], list[int]]] = {}

    def counts_for(self, title: str, steps: Sequence[Step]) -> list[int]:
        """The counters of a plan for the query or clause `title`."""
        key = title, tuple((step.condition.text, _how(step)) for step in steps)
        return self._plans.setdefault(key, (steps, [0] * len(steps)))[1]

    def table(self) -> Table:
        """The plans of clauses follow that of the query, each under its clause."""
        rows: list[list[str]] = []
        for at, ((title, described), (steps, counts)) in enumerate(self._plans.items()):
            if at or "#=>" in title:
                rows.append(["", title, "", "", ""])
            for number, (words, step, count) in enumerate(zip(described, steps, counts, strict=True), 1):
                rows.append([str(number), *words, str(round(step.rows)), str(count)])
        return Table(["step", "condition", "how", "expected rows", "rows"], rows)


def _how(step: Step) -> str:
    method = step.condition.relation.method if isinstance(step.condition, Link) else ""
    return _HOW[step.way.verb] + f", by {method}" * bool(method)


@contextmanager
def logging_plans(engine: Engine) -> Iterator[PlanLog]:
    """What derived relations have worked out is forgotten first, so that their clauses run and are seen."""
    forget_derived(engine.context)
    engine.plans = plans = PlanLog()
    try:
        yield plans
    finally:
        engine.plans = None
