"""From a printed rule to its cases: the queries behind the rule list, a prediction's parts and an outlook's bases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError, printable
from semdb.rules import Condition, HasValue, IfThen, InThisTrace, Rule, Wording
from semdb.sequences.conformance.invariants.constraints import Constraint, Invariant
from semdb.sequences.data.log import Log
from semdb.sequences.interface import query_writing as write
from semdb.sequences.interface.query_writing import CASE, ENDED, EVENT, NoQuery, Queries, duration, ket
from semdb.sequences.interface.report import shown_parts
from semdb.sequences.outlook.features import Silent
from semdb.sequences.outlook.outlook import Outlook
from semdb.sequences.predict.explanation import Contribution, Explanation
from semdb.sequences.predict.history import latest_begun
from semdb.sequences.predict.likeness import Likeness
from semdb.sequences.stored.case_views import case_labels
from semdb.sequences.stored.derived import past_of
from semdb.sequences.stored.edits import learned_of
from semdb.store.context import Context
from semdb.values import Table
from semdb.values.records import Source

HEADINGS = ["rule", "support", "exceptions", "support-query", "exceptions-query"]
_MOST_NAMED = 2000  # cases that a query leaves out by name


class Queried(NamedTuple):
    """A rule with its figures, and the queries that list what they count, or else the `reason` why there are none."""

    rule: str
    support: float
    exceptions: float | str  # how many or, for an outlook, which
    queries: Queries | None
    reason: str = ""

    def lines(self) -> list[str]:
        """The rule as a comment, and each query on a line of its own."""
        rule, support, exceptions, *_ = self.sources()
        colon = ":" if isinstance(exceptions, str) else ""
        comment = f"-- {rule} (support {support}, exceptions{colon} {exceptions})"
        return list(map(printable, [comment, *(self.queries or [f"-- No query: {self.reason}."])]))

    def sources(self) -> list[Source]:
        """Its cells as data."""
        exceptions = self.exceptions if isinstance(self.exceptions, str) else _figure(self.exceptions)
        return [self.rule, _figure(self.support), exceptions, *(self.queries or ("", ""))]


def _figure(count: float) -> float:
    return int(count) if count % 1 == 0 else count


def table_of(rules: Iterable[Queried]) -> Table:
    """The rules as a table, for programs."""
    sources = [rule.sources() for rule in rules]
    return Table(HEADINGS, [[printable(str(cell)) for cell in row] for row in sources], sources=sources)


def lines_of(rules: Iterable[Queried]) -> Iterator[str]:
    """The rules as .sw text, for people. A table would cut the queries short."""
    for number, rule in enumerate(rules):
        yield from ["", *rule.lines()] if number else rule.lines()


class RuleQueries:
    """Gives the queries behind the rules of a context's model."""

    def __init__(self, context: Context) -> None:
        self._context, self._learned = context, learned_of(context)
        self._operators = {name: op for op, name in self._learned.attribute_operators.items()}
        self._cases = self._learned.viewed_cases
        if np.count_nonzero(~self._cases.is_open) != self._learned.corpus.variants.counts.sum():
            raise SemdbError(
                "no query can list what this model counts, since the counts of its lines are not whole, "
                "or are far above the number of its cases"
            )
        if self._learned.learned_as(self._cases.words) != self._cases.words:
            raise SemdbError("no query can list what this model counts, since its encoder takes some events for others")

    def of_listed(self, rule: IfThen | Invariant, wording: Wording) -> Queried:
        """For a learned rule of the rule list, which counts only cases that have ended."""
        if isinstance(rule.consequent, Constraint):
            make = partial(write.of_invariant, rule.consequent, self._operators)
        else:
            commonest = max(rule.consequent.counts, key=rule.consequent.counts.__getitem__)
            make = partial(write.of_next, rule.conditions, commonest, [ENDED], self._operators)
        return _queried(rule.text(wording), rule.support, rule.exceptions, make)

    def of_prediction(self, why: Explanation, every_rule: bool) -> Iterator[Queried]:
        """For the main parts of each guess, or for all. A part's exceptions are where something else came next."""
        for part in shown_parts(why, every_rule):
            yield _queried(part.rule, part.total, part.source.exceptions, partial(self._part, part))

    def of_outlook(self, outlook: Outlook) -> Iterator[Queried]:
        """For the basis of each of an outlook's answers that has one."""
        for answer, basis in outlook.because.items():
            if basis.source:
                known, is_broken, exceptions = self._reading(outlook, answer, basis.source)
                make = partial(self._basis, basis.source, known, is_broken)
                yield _queried(f"{answer}: {basis.rule}", basis.support, exceptions, make)

    def _part(self, part: Contribution) -> Queries:
        rule = part.source
        if rule.name:
            raise NoQuery("you stated it, with its counts")
        if any(isinstance(condition, InThisTrace) for condition in rule.conditions):
            raise NoQuery("it is counted in the sequence that you gave, and not in learned cases")
        if type(self._learned.likeness(self._context)) is not Likeness:
            raise NoQuery("with an encoder, each case counts only as far as its tokens are like yours")
        is_on_attributes = any(isinstance(condition, HasValue) for condition in rule.conditions)
        [follower] = rule.consequent.counts
        return write.of_next(rule.conditions, follower, self._of_history if is_on_attributes else [], self._operators)

    def _basis(self, rule: Rule[Condition, None], known: list[str], is_broken: str) -> Queries:
        return write.of_basis(rule.conditions, known, is_broken, self._of_precedents, self._operators)

    def _reading(self, outlook: Outlook, answer: str, rule: Rule[Condition, None]) -> tuple[list[str], str, str]:
        """Three things that the queries of one of an outlook's answers need.

        They are the conditions under which a past situation's true answer is known, the condition under which it is an
        exception, and those exceptions in words.
        """
        if answer == "rest":
            return (
                [ENDED],
                f"not outcome {CASE} => {ket(outlook.outcome)}",
                f"those that did not end with {outlook.outcome}",
            )
        silence = _silence_of(rule)
        is_timed = [f"wait |?next> >= {duration(0)}"]
        if answer == "next":
            if np.isnan(self._cases.timestamps[self._cases.starts[1:] - 2]).any():
                is_timed.append(f"do-you-know time select[-1,-1] events {CASE}")
            longer = f"wait |?next> > {duration(silence + (outlook.next_seconds or 0))}"
            return is_timed, longer, "those that waited longer than the median"
        left = f"(end-time {CASE} -- time {EVENT})"
        low, high = (duration(silence + (seconds or 0)) for seconds in (outlook.remaining_low, outlook.remaining_high))
        outside = f"({left} < {low}) || ({left} > {high})"
        return [*is_timed, f"end-time {CASE} => |?end>"], outside, "those outside the 80% interval"

    @cached_property
    def _of_history(self) -> list[str]:
        """The conditions on the cases that rules on attributes count."""
        return self._picking(latest_begun(self._cases, np.arange(len(self._cases))))

    @cached_property
    def _of_precedents(self) -> list[str]:
        """The conditions on the cases that outlooks rest on."""
        precedents = past_of(self._context).precedents
        if precedents.is_log:
            return self._picking(precedents.cases)
        if len(precedents.cases) != np.count_nonzero(~self._cases.is_open):
            raise NoQuery("it rests on a sample of the lines")
        return []

    def _picking(self, chosen: Log) -> list[str]:
        """The conditions that just these of the cases meet. They are the latest to begin, or nearly."""
        if len(chosen) == len(self._cases):
            return []
        labels, began = np.array(case_labels(self._cases), object), self._cases.timestamps[self._cases.starts[:-1]]
        earliest, conditions = chosen.timestamps[chosen.starts[:-1]].min(), []
        if not np.isnan(earliest):
            labels = labels[began >= earliest]
            conditions.append(write.began_since(earliest))
        others = sorted(set(labels.tolist()) - set(case_labels(chosen)))
        if len(others) > _MOST_NAMED:
            raise NoQuery("it rests on the latest cases, which have no times to tell them by")
        if others:
            left_out = " + ".join(f"|{label}>" for label in others)
            conditions.append(f"not {left_out} => {CASE}")
        return conditions


def _silence_of(rule: Rule[Condition, None]) -> float:
    return sum(condition.seconds for condition in rule.conditions if isinstance(condition, Silent))


def _queried(text: str, support: float, exceptions: float | str, make: Callable[[], Queries]) -> Queried:
    try:
        return Queried(text, support, exceptions, make())
    except NoQuery as reason:
        return Queried(text, support, exceptions, None, str(reason))
