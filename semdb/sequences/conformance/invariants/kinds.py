"""The kinds of invariant. Each is one class, with its operator, its sentence, its test and how it is mined.

The classes have the names of Declare's templates, where Declare has one. To add a kind, write its class and put it in
`KINDS`, at the end of this file. `constraints.py` describes what a class may define; `NotSuccession` is the shortest.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from semdb.rules import Rule, Wording, in_quotes
from semdb.sequences import tuning
from semdb.sequences.conformance.invariants import mining, operands
from semdb.sequences.conformance.invariants.constraints import Constraint, EventKind, Found, Invariant, Kind, TraceKind
from semdb.sequences.conformance.invariants.operands import Values
from semdb.sequences.conformance.invariants.profiles import ANY, Events, Profile
from semdb.sequences.conformance.invariants.summary import Summary
from semdb.sequences.data.log import Flags
from semdb.tabular.durations import duration_text, rounded_up
from semdb.values.vectors import Ints


class _OfEveryTrace(TraceKind):
    """A kind that also applies to the traces without its event."""

    def applies(self, event: Profile, other: Any) -> Flags:
        return np.ones_like(event.occurs)


class _OfEitherEvent(TraceKind):
    """A kind that says the same of its two events, and so applies to the traces with either."""

    operand = operands.EVENT

    def applies(self, event: Profile, other: Profile) -> Flags:
        return event.occurs | other.occurs


class _AtAnEdge(_OfEveryTrace):
    """A kind that puts its event at one end of every trace."""

    operand = operands.NOTHING
    family = "order"

    def candidates(self, learned: Summary) -> Iterable[Invariant]:
        exceptions = learned.weights @ self.is_broken(learned.profile, None)
        return mining.promising(self, learned.events, None, learned.total, exceptions, by_chance=learned.total / 2)


class _Ordering(TraceKind):
    """A kind that puts another event on one side of its own."""

    operand = operands.EVENT
    family = "order"

    def is_minor(self, event: str, other: str, learned: Events) -> bool:
        """Where two events mostly share one time, their order is only that in which they were written down."""
        return learned.share_at_one_time(event, other) > tuning.SIMULTANEOUS_SHARE

    def candidates(self, learned: Summary) -> Iterable[Invariant]:
        support = learned.with_event[:, None]
        keeps_it = learned.with_event / learned.total / 2  # by chance: the other event occurs, and on the right side
        return mining.promising_pairs(
            self, learned, support, learned.sum_by_pair(self.is_broken), by_chance=support * (1 - keeps_it)
        )


class Init(_AtAnEdge):
    """Every trace begins with the event."""

    op = "comes-first"
    wording = "{} always comes first"
    needs_end = False

    def is_broken(self, event: Profile, other: None) -> Flags:
        return event.first > 0


class End(_AtAnEdge):
    """Every trace ends with the event."""

    op = "comes-last"
    wording = "{} always comes last"
    needs_end = True

    def is_broken(self, event: Profile, other: None) -> Flags:
        return event.last < event.length - 1


class Precedence(_Ordering):
    """The event has the other one somewhere before it."""

    op = "comes-after"
    wording = "{} always comes after {}"
    needs_end = False

    def is_broken(self, event: Profile, other: Profile) -> Flags:
        return event.first < other.first


class Response(_Ordering):
    """The event has the other one somewhere after it."""

    op = "leads-to"
    wording = "{} is always followed, sooner or later, by {}"
    needs_end = True

    def is_broken(self, event: Profile, other: Profile) -> Flags:
        return event.last > other.last


class RespondedExistence(TraceKind):
    """A trace with the event has the other one too."""

    op = "comes-with"
    wording = "{} always comes with {}"
    operand = operands.EVENT
    needs_end = True
    family = "presence"

    def is_broken(self, event: Profile, other: Profile) -> Flags:
        return event.occurs & ~other.occurs

    def candidates(self, learned: Summary) -> Iterable[Invariant]:
        support = learned.with_event[:, None]
        by_chance = support * (1 - learned.with_event / learned.total)
        return mining.promising_pairs(self, learned, support, support - learned.with_both, by_chance)


class NotCoExistence(_OfEitherEvent):
    """No trace has both events."""

    op = "never-with"
    wording = "{} never comes with {}"
    quantifier = "any"
    needs_end = False
    family = "presence"

    def is_broken(self, event: Profile, other: Profile) -> Flags:
        return event.occurs & other.occurs

    def candidates(self, learned: Summary) -> Iterable[Invariant]:
        by_chance = np.triu(learned.with_event[:, None] * (learned.with_event / learned.total))  # each pair once
        events = learned.events
        return mining.promising(self, events[:, None], events, learned.with_either, learned.with_both, by_chance)


class NotSuccession(TraceKind):
    """The event does not occur after the other one. This kind is never learned."""

    op = "never-after"
    wording = "{} never comes after {}"
    quantifier = "any"
    operand = operands.EVENT
    needs_end = False

    def is_broken(self, event: Profile, other: Profile) -> Flags:
        return event.last > other.first


class Equivalence(_OfEitherEvent):
    """The two events occur equally often in a trace. The name is that of log skeletons, as Declare lacks it."""

    op = "as-often-as"
    wording = "{} comes as often as {}"
    needs_end = True

    def is_broken(self, event: Profile, other: Profile) -> Flags:
        differs: Flags = event.count != other.count
        return differs

    def candidates(self, learned: Summary) -> Iterable[Invariant]:
        only_the_other = learned.with_event - learned.with_both
        exceptions = learned.sum_by_pair(self.is_broken) + only_the_other
        # Only traces that repeat an event tell this kind from `comes-with`.
        repeating = learned.weights @ (learned.profile.count > 1)
        by_chance = np.triu(np.minimum.outer(repeating, repeating) / 2)  # each pair once
        return mining.promising_pairs(self, learned, learned.with_either, exceptions, by_chance)


class Existence(_OfEveryTrace):
    """Every trace has the event so many times, or more."""

    op = "at-least"
    wording = "{} at least {}"
    operand = operands.COUNT
    needs_end = True
    family = "presence"

    def is_broken(self, event: Profile, other: Ints) -> Flags:
        return event.count < other

    def sentence(self, event: str, other: int, wording: Wording) -> str:
        return f"a sequence has at least {other} events" if event == ANY else super().sentence(event, other, wording)

    def candidates(self, learned: Summary) -> Iterator[Invariant]:
        for event, counts, traces in learned.histograms():
            lowest = mining.first_past_outliers(traces, learned.total)
            bound = counts[lowest]
            if not mining.is_firm(traces[lowest], learned.total):
                bound = (bound + 1) // 2
            if event != ANY and bound:
                exceptions = traces[counts < bound].sum()
                yield from mining.promising(self, event, bound, learned.total, exceptions, by_chance=learned.total / 2)


class Absence(TraceKind):
    """No trace has the event more than so many times."""

    op = "at-most"
    wording = "{} at most {}"
    operand = operands.COUNT
    needs_end = False

    def is_broken(self, event: Profile, other: Ints) -> Flags:
        return event.count > other

    def sentence(self, event: str, other: int, wording: Wording) -> str:
        if event == ANY:
            return f"a sequence has at most {other} events"
        return super().sentence(event, other, wording) if other else f"{wording.quote(event)} never occurs"

    def found(self, trace: list[str], event: str, other: int) -> Found:
        count = len(trace) if event == ANY else trace.count(event)
        return Found(count, f"has {count:,}", count / max(other, 1))

    def is_minor(self, event: str, other: int, learned: Events) -> bool:
        return other >= tuning.LOOSE_COUNT_MARGIN

    def candidates(self, learned: Summary) -> Iterator[Invariant]:
        """A tight bound where the highest count is firm, and in any case a loose one, which only stops storms."""
        for event, counts, traces in learned.histograms():
            support = traces[counts > 0].sum()
            highest = len(counts) - 1 - mining.first_past_outliers(traces[::-1], support)
            if event != ANY and counts[highest] and mining.is_firm(traces[highest], support):
                tight = 2 * counts[highest] - 1  # so that once stays once
                exceptions = traces[counts > tight].sum()
                yield from mining.promising(self, event, tight, support, exceptions, by_chance=support / 4)
            loose = int(tuning.LOOSE_COUNT_FACTOR * counts[highest] + tuning.LOOSE_COUNT_MARGIN)
            exceptions = traces[counts > loose].sum()
            yield from mining.promising(self, event, loose, support, exceptions, by_chance=learned.total / 8)


class WaitBound(EventKind):
    """The event comes within so long of the one before it. In MP-Declare this is a time condition."""

    op = "takes-under"
    wording = "the wait before {} is under {}"
    joined_wording = "the wait before each of: {} is under {}"
    operand = operands.DURATION
    counts_cases = False

    def applies(self, events: Events, positions: Ints, other: float) -> Flags:
        return events.waits[positions] >= 0

    def is_broken(self, events: Events, positions: Ints, other: float) -> Flags:
        return events.waits[positions] >= other

    def found(self, events: Events, position: int, other: float) -> Found:
        wait = events.waits.item(position)
        return Found(wait, f"took {duration_text(wait)}", wait / max(other, 1e-3))

    def is_minor(self, event: str, other: float, learned: Events) -> bool:
        """A bound says nothing if nearly all whole cases take less, or if the event mostly has no wait of its own."""
        waits = learned.waits[learned.positions[event]]
        is_mostly_instant = (waits == 0).sum() > tuning.SIMULTANEOUS_SHARE * (waits >= 0).sum()
        return bool(is_mostly_instant or other > learned.long_case)

    def candidates(self, learned: Events) -> Iterator[Invariant]:
        timed = {}
        for event, positions in mining.commonest_events(learned).items():
            waits = learned.waits[positions]
            if len(waits := waits[waits >= 0]) >= tuning.FEWEST_WAITS:
                timed[event] = waits
        if not timed:
            return
        overall = mining.bound_of_waits(np.concatenate(list(timed.values())))
        for event, waits in timed.items():
            bound = rounded_up(mining.bound_of_waits(waits, overall))
            yield from mining.promising(self, event, bound, len(waits), (waits >= bound).sum(), len(waits) / 2)


class AllowedValues(EventKind):
    """An attribute of the event has one of some values, if any. In MP-Declare this is an activation condition."""

    op = "only-with"
    wording = "{} has only {}"
    operand = operands.ATTRIBUTE_VALUES
    counts_cases = True

    def applies(self, events: Events, positions: Ints, other: Values) -> Flags:
        _, codes = events.cases.attribute(other[0])
        return codes[positions] > 0

    def is_broken(self, events: Events, positions: Ints, other: Values) -> Flags:
        values, codes = events.cases.attribute(other[0])
        return _are_ruled_out(values, other)[codes[positions]]

    def sentence(self, event: str, other: Values, wording: Wording) -> str:
        name, allowed = other
        if event == ANY:
            return f"{name} is always one of {operands.listed(allowed, wording)}"
        return super().sentence(event, other, wording)

    def found(self, events: Events, position: int, other: Values) -> Found:
        values, codes = events.cases.attribute(other[0])
        return Found(values[codes[position]], f"has {in_quotes(values[codes[position]])}")

    def is_minor(self, event: str, other: Values, learned: Events) -> bool:
        name, allowed = other
        cases = learned.cases_by_value(name)
        ruled_out = cases[_are_ruled_out(learned.cases.attributes[name][0], other)].sum()
        return len(allowed) > operands.MOST_NAMED or bool(ruled_out < tuning.TELLING_VALUES_SHARE * cases.sum())

    def candidates(self, learned: Events) -> Iterator[Invariant]:
        for name in sorted(learned.cases.attributes):
            yield from self._candidates_of(learned, name)

    def _candidates_of(self, learned: Events, name: str) -> Iterator[Invariant]:
        """The values of one attribute: for ANY, and for each event that has fewer of them.

        A value counts once in a case, as a case's events go together. The exceptions are the values that one case
        alone had, since about so many new values are to be expected (Good and Turing).
        """
        values, codes = learned.cases.attributes[name]
        overall = learned.cases_by_value(name)
        cases_with_a_value = len(np.unique(learned.rows(np.flatnonzero(codes))))
        is_of_whole_cases = overall.sum() <= (1 + tuning.MOST_EXCEPTIONS) * cases_with_a_value
        least_ruled_out = tuning.CASE_ATTRIBUTE_SHARE if is_of_whole_cases else 0
        for event in [ANY, *mining.commonest_events(learned)]:
            cases = learned.cases_by_value(name, event)
            ruled_out = overall[cases == 0].sum() / max(overall.sum(), 1)
            seen, seen_once = float(cases.sum()), float((cases == 1).sum())
            strength = float(mining.strength(seen * max(ruled_out, tuning.LEAST_WRONG_VALUE), seen_once))
            if strength > tuning.LEAST_STRENGTH and (event == ANY or ruled_out > least_ruled_out):
                commonest = sorted(np.flatnonzero(cases).tolist(), key=lambda code: (-cases[code], values[code]))
                allowed = tuple(values[code] for code in commonest)
                yield Rule((), Constraint(self, event, (name, allowed)), seen, seen_once, strength)

    def left_out(self, candidate: Invariant) -> Constraint:
        """Without the values that one case alone had, which stand last."""
        name, allowed = candidate.consequent.other
        return candidate.consequent._replace(other=(name, allowed[: len(allowed) - int(candidate.exceptions)]))


def _are_ruled_out(values: list[str], other: Values) -> Flags:
    allowed = {"", *other[1]}  # a missing value breaks nothing
    return np.array([value not in allowed for value in values])


# By operator, in the order of the rule list.
KINDS: dict[str, Kind] = {
    kind.op: kind
    for kind in (
        Init(),
        End(),
        Precedence(),
        Response(),
        RespondedExistence(),
        NotCoExistence(),
        NotSuccession(),
        Equivalence(),
        Existence(),
        Absence(),
        WaitBound(),
        AllowedValues(),
    )
}
