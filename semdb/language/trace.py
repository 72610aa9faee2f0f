"""A record of each step of an evaluation, for `why`. Its size is bounded, however long the evaluation."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from semdb.store.rules import Frame, Rule, RuleTable, StoredRule, signature
from semdb.values.sequence import EMPTY, Sequence
from semdb.values.superposition import NOTHING, Superposition

if TYPE_CHECKING:
    from semdb.language.engine import Engine

KEPT = 50  # of one step's rules, of its misses, and of the steps in one rule
KEPT_AT_A_DEPTH, DEEPEST = 500, 40


@dataclass
class Steps:
    """The first steps of a run of them, and how many there were."""

    kept: list[Step] = field(default_factory=list)
    count: int = 0


@dataclass
class Fired:
    """A rule that answered: `subject` is its label or its signature, and `asked` is None for a function rule."""

    op: str
    subject: str
    asked: str | None
    weight: float
    origin: str
    rule: Rule
    body: Steps = field(default_factory=Steps)


@dataclass
class Step:
    """One operator applied to one value. It has no result if it failed."""

    text: str
    given: Sequence = EMPTY
    result: Sequence | None = None
    parts: Steps = field(default_factory=Steps)  # arguments, branches and repeats
    rules: list[Fired] = field(default_factory=list)  # the heaviest, in the order that they fired
    fired: int = 0
    misses: list[tuple[str, str]] = field(default_factory=list)  # look-ups that found no rule
    missed: int = 0
    dropped: Superposition = field(default_factory=lambda: NOTHING)  # what it left out that was not in `given`
    notes: list[str] = field(default_factory=list)  # a built-in's own account of its result


class Tracer:
    def __init__(self) -> None:
        self.whole = Step("")  # the statement, which also gathers the misses of all its steps
        self._step: Step | None = self.whole  # None inside a step that is not kept
        self._steps: Steps | None = self.whole.parts
        self._depth = 0
        self._kept: Counter[int] = Counter()

    @contextmanager
    def watching(self, engine: Engine) -> Iterator[None]:
        usual, engine.tracer = engine.tracer, self
        try:
            yield
        finally:
            engine.tracer = usual

    def step(self, text: str, run: Callable[[Sequence, Frame], Sequence], given: Sequence, frame: Frame) -> Sequence:
        outer, steps, depth = self._step, self._steps, self._depth
        if steps is None:
            return run(given, frame)
        steps.count += 1
        step = None
        if len(steps.kept) < KEPT and self._kept[depth] < KEPT_AT_A_DEPTH and depth < DEEPEST:
            steps.kept.append(step := Step(text, given))
            self._kept[depth] += 1
        self._step, self._steps, self._depth = step, step.parts if step else None, depth + 1
        try:
            result = run(given, frame)
        finally:
            self._step, self._steps, self._depth = outer, steps, depth
        if step:
            step.result = result
        return result

    def fired(self, table: RuleTable, subject: str | int, rule: Rule, asked: str | None, weight: float) -> None:
        if (step := self._step) is None:
            return
        step.fired += 1
        self._steps = None
        if len(step.rules) == KEPT:
            weights = [abs(other.weight) for other in step.rules]
            if abs(weight) <= (least := min(weights)):
                return
            del step.rules[KEPT - 1 - weights[::-1].index(least)]
        head = signature(subject) if isinstance(subject, int) else subject
        step.rules.append(fired := Fired(table.name, head, asked, weight, table.origin(subject), rule))
        self._steps = fired.body if isinstance(fired.rule, StoredRule) else step.parts

    def matched(self, table: RuleTable, scores: Superposition, dropped: Superposition = NOTHING) -> None:
        """Note the rules that an index found, since they answer without being looked up."""
        if (step := self._step) is None:
            return
        best = heapq.nlargest(KEPT, scores, key=scores.__getitem__)
        for label in best:
            self.fired(table, label, table.rule(label), label, scores[label])
        step.fired += len(scores) - len(best)
        step.dropped += dropped

    def explained(self, lines: Iterable[str]) -> None:
        if self._step is not None:
            self._step.notes += lines

    def missed(self, op: str, label: str) -> None:
        for step in (self.whole,) if self._step is None or self._step is self.whole else (self._step, self.whole):
            step.missed += 1
            if len(step.misses) < KEPT and (op, label) not in step.misses:
                step.misses.append((op, label))
