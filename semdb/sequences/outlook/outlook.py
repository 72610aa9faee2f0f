"""How an open case will go on and end, and when: what came of the past cases that stood as it does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from semdb.errors import SemdbError, did_you_mean, quoted
from semdb.sequences.data.log import Log
from semdb.sequences.outlook.features import LAST_EVENT
from semdb.sequences.outlook.precedents import Basis, Precedents
from semdb.sequences.outlook.suffixes import Suffixes
from semdb.sequences.outlook.timing import NEXT, REMAINING, Timing
from semdb.values.vectors import Floats


@dataclass
class Outlook:
    """How one case will go on and end, and when, supposing that it goes on.

    Times are in seconds, and are None if the model has learned none.
    """

    rest: list[str]  # the most typical
    outcome: str  # the likeliest last event
    outcomes: dict[str, float]  # the five likeliest
    chances: dict[str, float] = field(default_factory=dict)  # that each event asked about still happens
    next_seconds: float | None = None  # medians
    remaining_seconds: float | None = None
    remaining_low: float | None = None  # with `remaining_high`, an 80% interval
    remaining_high: float | None = None
    late: float | None = None  # the chance of missing the deadline
    because: dict[str, Basis] = field(default_factory=dict)  # for "rest", "next" and "remaining"


class Past:
    """The finished cases, or for a model without times its variants, with the rules that sort them."""

    def __init__(self, cases: Log, variants: Log, last_only: bool = False) -> None:
        """With `last_only`, a rule has no other condition than the last event."""
        self._past = past = Precedents(cases, variants)
        timed = np.flatnonzero((past.waits >= 0) & (past.remaining >= 0))
        self._is_timed = bool(len(timed))
        self._suffixes = Suffixes(past, last_only)
        self._next = Timing(past, timed, past.waits, NEXT, last_only)
        self._remaining = Timing(past, timed, past.remaining, REMAINING, last_only)
        self._final = np.setdiff1d(past.tokens, past.tokens[past.positions])  # events after which no case went on

    def outlooks(
        self, cases: Log, events: Sequence[str] = (), deadline: float | None = None, now: float | None = None
    ) -> list[Outlook]:
        """`deadline` is how long a case may take. Times count from `now`, or else from each case's last event."""
        firsts, lasts = cases.starts[:-1], cases.starts[1:] - 2
        if not cases.lengths.all():
            raise SemdbError("an outlook needs the case's first event")
        self._check(events, deadline, now, cases.timestamps[lasts])
        situations = self._past.features.at(cases, lasts)
        elapsed = cases.timestamps[lasts] - cases.timestamps[firsts]
        silences = np.zeros(len(lasts)) if now is None else np.maximum(now - cases.timestamps[lasts], 0)
        is_over = np.isin(situations[:, LAST_EVENT], self._final) | (not len(self._past.positions))

        going = ~is_over
        found = self._ways(situations[going], silences[going], events)
        if self._is_timed and found:
            self._add_times(found, situations[going], silences[going], elapsed[going], deadline)
        outlooks = dict(zip(np.flatnonzero(going).tolist(), found, strict=True))
        for row in np.flatnonzero(is_over).tolist():
            outlooks[row] = self._ended(cases.words[cases.tokens[lasts[row]]], events, elapsed[row], deadline)
        return [outlooks[row] for row in range(len(lasts))]

    def _check(self, events: Sequence[str], deadline: float | None, now: float | None, timestamps: Floats) -> None:
        words = self._past.features.words
        for event in events:
            if not event or event not in words.tokens:
                raise SemdbError(f"no learned case has the event {quoted(event)}{did_you_mean(event, words.words)}")
        if deadline is not None and not deadline >= 0:
            raise SemdbError(f"a deadline is how long a case may take, such as '30 days', and not {deadline}")
        if (deadline is not None or now is not None) and not self._is_timed:
            raise SemdbError("the model has learned no times; learn an event log that has them")
        if now is not None and np.isnan(timestamps).any():
            raise SemdbError("to count from a time, the case's events need their times; give them as an event log")

    def _ways(self, situations: Floats, silences: Floats, events: Sequence[str]) -> list[Outlook]:
        ways, found = dict(self._suffixes.ways(situations, silences, events)), []
        for row in range(len(ways)):
            suffix, outcomes, chances, basis = ways[row]
            outlook = Outlook(list(suffix), next(iter(outcomes)), dict(outcomes), dict(chances))
            outlook.because["rest"] = basis
            found.append(outlook)
        return found

    def _add_times(
        self, found: list[Outlook], situations: Floats, silences: Floats, elapsed: Floats, deadline: float | None
    ) -> None:
        for row, durations in self._remaining.durations(situations, silences):
            outlook = found[row]
            outlook.remaining_seconds, outlook.because["remaining"] = durations.median(), durations.basis
            outlook.remaining_low, outlook.remaining_high = durations.interval(self._remaining.tail)
            if deadline is not None and math.isnan(elapsed[row]):  # only its events are known
                outlook.late = self._share_late(self._past.totals[durations.alike.rows], deadline)
            elif deadline is not None:
                outlook.late = durations.chance_over(deadline - elapsed[row] - silences[row])
        for row, durations in self._next.durations(situations, silences):
            outlook = found[row]
            outlook.next_seconds = min(durations.median(), outlook.remaining_seconds or 0.0)
            outlook.because["next"] = durations.basis

    def _ended(self, last: str, events: Sequence[str], elapsed: float, deadline: float | None) -> Outlook:
        because = {"rest": Basis(f"no learned case went on after {last}", 0, ())}
        outlook = Outlook([], last, {last: 1.0}, dict.fromkeys(events, 0.0), because=because)
        if self._is_timed:
            outlook.remaining_seconds = outlook.remaining_low = outlook.remaining_high = 0.0
        if deadline is not None:
            totals = self._totals_of_those_ending(last) if math.isnan(elapsed) else np.array([elapsed])
            outlook.late = self._share_late(totals, deadline)
        return outlook

    def _totals_of_those_ending(self, last: str) -> Floats:
        past = self._past
        is_closing = (past.positions + 1 == past.ends) & (past.tokens[past.ends] == past.features.words.tokens[last])
        return np.compress(is_closing, past.totals)

    @staticmethod
    def _share_late(totals: Floats, deadline: float) -> float:
        return float((totals > deadline).sum() / max(len(totals), 1))
