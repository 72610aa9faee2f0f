"""A record of each step of an evaluation, for `why`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from semdb.store.rules import Frame, RuleTable
from semdb.values.sequence import EMPTY, Sequence


class Fired(NamedTuple):
    """A rule that answered: `subject` is its label or its signature, and `asked` is None for a function rule."""

    op: str
    subject: str
    asked: str | None
    weight: float
    origin: str


class Missed(NamedTuple):
    """A look-up that found no rule."""

    op: str
    label: str


@dataclass
class Step:
    """One operator applied to one value, with what happened inside it, in order."""

    text: str
    given: Sequence = EMPTY
    result: Sequence = EMPTY
    events: list[Step | Fired | Missed] = field(default_factory=list)


class Tracer:
    def __init__(self) -> None:
        self.root = self._current = Step("")

    def step(self, text: str, run: Callable[[Sequence, Frame], Sequence], given: Sequence, frame: Frame) -> Sequence:
        outer, step = self._current, Step(text, given)
        outer.events.append(step)
        self._current = step
        try:
            step.result = run(given, frame)
        finally:
            self._current = outer
        return step.result

    def fired(self, table: RuleTable, slot: int, subject: str, asked: str | None, weight: float) -> None:
        origin = table.context.log.origins[slot].locate(table.name, subject)
        self._current.events.append(Fired(table.name, subject, asked, weight, origin))

    def missed(self, op: str, label: str) -> None:
        self._current.events.append(Missed(op, label))
