"""A record of each step of an evaluation, for `why`. Its size is bounded, however long the evaluation."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from semdb.store.rules import Rule, StoredRule, signature
from semdb.store.table import ArrayOwner, RuleTable
from semdb.values.sequence import EMPTY, Sequence, fresh
from semdb.values.superposition import NOTHING, Superposition
from semdb.values.unboxed import Unboxed, boxed


class Bounds(NamedTuple):
    kept: int  # of one step's rules, of its misses, and of the steps in one rule
    at_a_depth: int
    deepest: int


class Span(NamedTuple):
    """Where a step is written, and where its operands are."""

    line: int = 0
    start: int = 0
    first: int = 0
    last: int = 0

    def is_fed_by(self, other: Span) -> bool:
        return other.line == self.line and self.first <= other.start < self.last and other != self


KEPT, DEEPEST = 50, 40
OUTLINE = Bounds(KEPT, 500, DEEPEST)
EVERYTHING = Bounds(1_000_000, 1_000_000, 200)  # to follow one ket back


class Explainer:
    """Whatever answers without steps of its own, such as a query or a derived relation, explains itself."""

    hint = "`why |KET> in` proves one of its kets, and `plan` shows how it ran"

    def stands_for(self, label: str) -> bool:
        """Whether its answer holds a label in some code, as a memory's columns do, and it can explain that label."""
        return False

    def why(self, subject: str, label: str) -> list[str]:
        """The lines of a proof that asking about `subject` gives `label`."""
        raise NotImplementedError

    def why_not(self, subject: str, label: str) -> list[str]:
        """The lines that say why it does not."""
        raise NotImplementedError


def explainer_of(table: RuleTable) -> Explainer | None:
    explainer: Explainer | None = owner.explainer() if isinstance(owner := table.owner, ArrayOwner) else None
    return explainer


@dataclass(slots=True)
class Steps:
    """The first steps of a run of them, and how many there were."""

    kept: list[Step] = field(default_factory=list)
    count: int = 0


@dataclass(slots=True)
class Fired:
    """A rule that answered: `subject` is its label or its signature, and `asked` is None for a function rule."""

    table: RuleTable
    subject: str
    asked: str | None
    weight: float
    origin: str
    rule: Rule
    result: Sequence = EMPTY
    body: Steps = field(default_factory=Steps)

    @property
    def is_formula(self) -> bool:
        return not self.table.context.name


@dataclass(slots=True)
class Step:
    """One operator applied to one value, or an infix sign to two. It has no result if it failed."""

    text: str
    given: Sequence = EMPTY
    result: Sequence | None = None
    span: Span = field(default_factory=Span)
    left: Sequence | None = None  # of an infix sign
    parts: Steps = field(default_factory=Steps)  # arguments, branches and repeats
    rules: list[Fired] = field(default_factory=list)  # the heaviest, in the order that they fired
    fired: int = 0
    misses: list[tuple[str, str]] = field(default_factory=list)  # look-ups that found no rule
    missed: int = 0
    dropped: Superposition = field(default_factory=lambda: NOTHING)  # what it left out that was not in `given`
    notes: list[str] = field(default_factory=list)  # a built-in's own account of its result
    tests: dict[bool, Steps] | None = None  # a filter's, by whether the ket passed; each is named by its label
    explainer: Explainer | None = None  # of a query, or of the derived relation that it applied


class Tracer:
    def __init__(self, bounds: Bounds = OUTLINE) -> None:
        self.whole = Step("")  # the statement, which also gathers the misses of all its steps
        self.is_cut = False
        self._bounds = bounds
        self._step: Step | None = self.whole  # None inside a step that is not kept
        self._steps: Steps | None = self.whole.parts
        self._outer: list[tuple[Step | None, Steps | None]] = []
        self._kept: Counter[int] = Counter()

    def enter(self, text: str, span: Span, given: Unboxed, left: Unboxed | None = None) -> None:
        steps, depth, step = self._steps, len(self._outer), None
        self._outer.append((self._step, steps))
        if steps is not None:
            steps.count += 1
            kept, at_a_depth, deepest = self._bounds
            if len(steps.kept) < kept and self._kept[depth] < at_a_depth and depth < deepest:
                steps.kept.append(step := Step(text, boxed(given), None, span, None if left is None else boxed(left)))
                self._kept[depth] += 1
        self.is_cut |= step is None
        self._step, self._steps = step, step.parts if step else None

    def leave(self, result: Unboxed) -> None:
        if self._step:
            self._step.result = boxed(result)
        self._step, self._steps = self._outer.pop()

    def fired(self, table: RuleTable, subject: str | int, rule: Rule, asked: str | None, weight: float) -> Fired | None:
        """The steps that follow are the rule's body."""
        if (step := self._step) is None:
            return None
        step.fired += 1
        step.explainer = step.explainer or explainer_of(table)
        self._steps = None
        if len(step.rules) == self._bounds.kept:
            self.is_cut = True
            weights = [abs(other.weight) for other in step.rules[-KEPT:]]
            if abs(weight) <= (least := min(weights)):
                return None
            del step.rules[-1 - weights[::-1].index(least)]
        head = signature(subject, rule) if isinstance(subject, int) else subject
        step.rules.append(fired := Fired(table, head, asked, weight, table.origin(subject), rule))
        if isinstance(rule, StoredRule):
            self._steps = fired.body
        else:
            fired.result, self._steps = rule, step.parts
        return fired

    def tested(
        self, tracing: Callable[[Tracer], AbstractContextManager[None]], label: str, test: Callable[[], bool]
    ) -> bool:
        """A filter's test of one ket. Those that pass are kept apart, so the many that fail cannot crowd them out."""
        if (step := self._step) is None:
            return test()
        with tracing(trial := Tracer(self._bounds)):
            passed = test()
        step.tests = step.tests or {True: Steps(), False: Steps()}
        (tests := step.tests[passed]).count += 1
        if len(tests.kept) < (self._bounds.kept if passed else KEPT):
            trial.whole.text = label
            tests.kept.append(trial.whole)
        for missed in trial.whole.misses:
            self._note_miss(self.whole, missed)
        return passed

    def matched(self, table: RuleTable, scores: Superposition, dropped: Superposition = NOTHING) -> None:
        """Note the rules that an index found, since they answer without being looked up."""
        if (step := self._step) is None:
            return
        best = heapq.nlargest(self._bounds.kept, scores, key=scores.__getitem__)
        for label in best:
            if fired := self.fired(table, label, table.rule(label), label, scores[label]):
                fired.result = fresh(label)
        step.fired += len(scores) - len(best)
        step.dropped += dropped

    def explained(self, lines: Iterable[str]) -> None:
        if self._step is not None:
            self._step.notes += lines

    def explained_by(self, explainer: Explainer) -> None:
        if self._step is not None:
            self._step.explainer = explainer

    def missed(self, table: RuleTable, label: str) -> None:
        op = table.name
        if self._step is not None:
            self._step.explainer = self._step.explainer or explainer_of(table)
        for step in (self.whole,) if self._step is None or self._step is self.whole else (self._step, self.whole):
            self._note_miss(step, (op, label))

    def _note_miss(self, step: Step, miss: tuple[str, str]) -> None:
        step.missed += 1
        if len(step.misses) < KEPT and miss not in step.misses:
            step.misses.append(miss)
