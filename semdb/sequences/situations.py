"""Where a case stands after an event, and a tree of rules that sorts such situations by what came of them.

The first condition is the last event. A further one, on earlier events, time or an attribute, is added only where
it makes a clear difference, as in a conditional inference tree (Hothorn, Hornik and Zeileis 2006).
"""

import calendar
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from semdb.sequences.cases import Cases
from semdb.sequences.lines import Lexicon
from semdb.tabular.durations import duration_text, rounded_up
from semdb.values.vectors import Floats, Ints

LAST, EARLIER, LENGTH, ELAPSED, WAIT, HOUR, WEEKDAY, COUNT, ATTRIBUTE = range(9)
_COUNTED = 32  # of the commonest events
_VALUES_TRIED, _CUTS = 16, np.arange(1, 8) / 8
_SEARCHED = 4000  # situations, in choosing a condition
_FEWEST_AFTER = 10  # for an event to have a rule; at 5, a log of many rare events did 5% worse
_DAY = 86_400


class Feature(NamedTuple):
    kind: int
    about: Any = None  # how many events back; an event's token; an attribute's name


class Features:
    """A column for each thing that a condition can ask. What is not known is NaN."""

    def __init__(self, past: Cases) -> None:
        self.words = Lexicon(past.batch.words)
        self._values = {name: Lexicon(values) for name, (values, _) in past.attributes.items()}
        commonest = np.argsort(-np.bincount(past.batch.lines.tokens)[1:], kind="stable")[:_COUNTED] + 1
        self.all = [Feature(LAST), Feature(EARLIER, 1), Feature(EARLIER, 2), Feature(LENGTH)]
        self.all += [Feature(kind) for kind in (ELAPSED, WAIT, HOUR, WEEKDAY) if not np.isnan(past.times).all()]
        self.all += [Feature(COUNT, token) for token in commonest.tolist()]
        self.all += [Feature(ATTRIBUTE, name) for name in past.attributes]

    def at(self, cases: Cases, places: Ints) -> Any:
        """A row for each of these events."""
        tokens = np.append(0, self.words.find(cases.batch.words[1:]))[cases.batch.lines.tokens]
        firsts = cases.batch.lines.starts[cases.batch.lines.starts.searchsorted(places, "right") - 1]
        now = cases.times[places]

        def column(kind: int, about: Any) -> Any:
            if kind == COUNT:
                return (passed := (tokens == about).cumsum())[places] - passed[firsts - 1]
            if kind == ATTRIBUTE:
                values, codes = cases.attributes.get(about, ([""], np.zeros_like(tokens)))
                # A value holds until another is given.
                latest = np.maximum.accumulate(np.arange(len(codes)) * (codes > 0))[places]
                return np.where(latest >= firsts, self._values[about].find(values)[codes[latest]], np.nan)
            if kind in (LAST, EARLIER):
                return tokens[np.maximum(places - (about or 0), firsts - 1)]
            if kind in (ELAPSED, WAIT):
                return now - cases.times[firsts if kind == ELAPSED else np.maximum(places - 1, firsts)]
            return (
                places - firsts + 1 if kind == LENGTH else now % _DAY // 3600 if kind == HOUR else (now // _DAY + 3) % 7
            )

        return np.array([column(*feature) for feature in self.all], np.float32).T

    def is_category(self, column: int) -> bool:
        return self.all[column].kind in (LAST, EARLIER, ATTRIBUTE)

    def cuts(self, column: int, values: Floats) -> Floats:
        """The values that a condition could name: those to equal, or to be above."""
        values = values[values == values]
        if self.is_category(column):
            distinct, counts = np.unique(values, return_counts=True)
            return distinct[np.argsort(-counts, kind="stable")[:_VALUES_TRIED]]
        cuts = np.unique(np.sort(values)[(_CUTS * len(values)).astype(int)]) if len(values) else values
        is_time = self.all[column].kind in (ELAPSED, WAIT)
        return np.unique([rounded_up(cut) for cut in cuts.tolist()]) if is_time else cuts

    def wording(self, column: int, cut: float, holds: bool) -> str:
        (kind, about), number = self.all[column], int(cut)
        if kind in (LAST, EARLIER, ATTRIBUTE):
            value = (self._values[about] if kind == ATTRIBUTE else self.words).words[number] or "the start"
            if kind == ATTRIBUTE:
                return f"{about} is {'not ' * (not holds)}{value}"
            return (
                f"after {value}"
                if kind == LAST
                else f"{'not ' * (not holds)}{value} {('before that', 'two before')[about - 1]}"
            )
        if kind == COUNT:
            event = self.words.words[about]
            return (
                f"{event} {'over' if holds else 'at most'} {number} times"
                if number
                else f"{'with' if holds else 'no'} {event} so far"
            )
        if kind == WEEKDAY:
            return f"on {calendar.day_name[number + holds]} or {'later' if holds else 'earlier'} in the week"
        if kind == HOUR:
            return f"{'from' if holds else 'before'} {number + 1}:00"
        amount = f"{'over' if holds else 'at most'} {number if kind == LENGTH else duration_text(cut)}"
        return {LENGTH: f"{amount} events in", ELAPSED: f"running for {amount}", WAIT: f"reached in {amount}"}[kind]


class Rule:
    """Some conditions, and the past situations that met them. It is divided only when a case comes to it."""

    def __init__(
        self, rows: Ints, parent: "Rule | None" = None, condition: tuple[int, float, bool] | None = None
    ) -> None:
        self.rows, self.parent, self.condition = rows, parent, condition
        self.parts: tuple[Rule, ...] | None = None
        self.kept: dict[Any, Any] = {}  # answers that were worked out from it

    def conditions(self) -> list[tuple[int, float, bool]]:
        return [*(self.parent.conditions() if self.parent else ()), *([self.condition] if self.condition else ())]


class Tree:
    def __init__(
        self, features: Features, past: Floats, outcome: Callable[[Ints], Floats], fewest: int, evidence: float
    ) -> None:
        """`outcome` gives columns of what came of some situations. A condition must leave the `fewest` on each side,
        and move some column's mean by so many squared standard errors of `evidence`."""
        self._features, self._past, self._outcome = features, past, outcome
        self._fewest, self._evidence = fewest, evidence
        self.root, order = Rule(np.arange(len(past))), past[:, LAST].argsort(kind="stable")
        self.root.parts = ()  # after a rare or new event, the other conditions mislead
        lasts, starts = np.unique(past[order, LAST], return_index=True)
        groups = zip(lasts.tolist(), np.split(order, starts[1:]), strict=False)
        self._after = {
            last: Rule(rows, self.root, (LAST, last, True)) for last, rows in groups if len(rows) >= _FEWEST_AFTER
        }

    def sort(self, situations: Floats) -> Iterator[tuple[Rule, Ints]]:
        """Each rule that is the narrowest for some of these, with their rows."""
        waiting = [
            (self._after.get(last, self.root), np.flatnonzero(situations[:, LAST] == last))
            for last in set(situations[:, LAST].tolist())
        ]
        while waiting:
            rule, rows = waiting.pop()
            if rule.parts is None:
                rule.parts = self._divided(rule)
            if rule.parts:
                assert rule.parts[0].condition
                column, cut, _ = rule.parts[0].condition
                holds, known = self._meets(column, values := situations[rows, column], cut), values == values
                waiting += [
                    (part, rows[side])
                    for part, side in zip(rule.parts, (holds, known & ~holds), strict=True)
                    if side.any()
                ]
                rows = rows[~known]
            if len(rows):
                yield rule, rows

    def wording(self, rule: Rule) -> str:
        """A later condition on one side of a column makes an earlier one needless, as does a value that is equal."""
        said: dict[Any, str] = {}
        for column, cut, holds in (conditions := rule.conditions()):
            if not self._features.is_category(column):
                said[column, holds] = self._features.wording(column, cut, holds)
            elif holds or not any(other == column and is_equal for other, _, is_equal in conditions):
                said[column, cut, holds] = self._features.wording(column, cut, holds)
        return ", ".join(said.values()) or "after any event"

    def _meets(self, column: int, values: Any, cut: Any) -> Any:
        return values == cut if self._features.is_category(column) else values > cut

    def _divided(self, rule: Rule) -> tuple[Rule, ...]:
        rows = rule.rows[:: len(rule.rows) // _SEARCHED + 1]
        if len(rows) < 2 * self._fewest:
            return ()
        past, outcome = self._past[rows], self._outcome(rows)
        varied = np.flatnonzero(np.fmin.reduce(past) < np.fmax.reduce(past)).tolist()
        cuts = {column: self._features.cuts(column, past[:, column]) for column in varied}
        tried = [(column, cut) for column in varied for cut in cuts[column].tolist()]
        if not tried:
            return ()
        meets = np.hstack([self._meets(column, past[:, [column]], cuts[column]) for column in varied]).astype(
            np.float32
        )
        inside, outcome = meets.sum(axis=0), (outcome - outcome.mean(axis=0)) / (outcome.std(axis=0) + 1e-9)
        evidence = ((meets.T @ outcome.astype(np.float32)) ** 2).max(axis=1) / np.maximum(
            inside * (1 - inside / len(rows)), 1
        )
        evidence *= np.minimum(inside, len(rows) - inside) >= self._fewest
        if evidence.max() < self._evidence:
            return ()
        column, cut = tried[evidence.argmax()]
        holds = self._meets(column, values := self._past[rule.rows, column], cut)
        fails = ~holds & (values == values)
        sides = (holds, True), (fails, False)
        return (
            tuple(Rule(rule.rows[side], rule, (column, cut, is_met)) for side, is_met in sides)
            if fails.sum() >= self._fewest
            else ()
        )
