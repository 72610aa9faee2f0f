"""The outlook of an open case: how it will go on and end, and when. It is what came of past cases that stood so."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError, did_you_mean, quoted
from semdb.sequences.data.log import Log
from semdb.sequences.outlook.agreement import Agreement
from semdb.sequences.outlook.censoring import kaplan_meier
from semdb.sequences.outlook.features import LAST_EVENT
from semdb.sequences.outlook.precedents import Basis, Precedents
from semdb.sequences.outlook.suffixes import Suffixes
from semdb.sequences.outlook.timing import NEXT, REMAINING, Timing
from semdb.tabular.durations import duration_text
from semdb.values.vectors import Floats, Ints


@dataclass
class Outlook:
    """How one case will go on and end, and when, supposing that it goes on.

    Times are in seconds, and are None if the model has learned none, or if the case is `overdue`.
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
    overdue: bool | None = None  # with `now`: it has been silent for longer than any learned case that then went on


class _Asked(NamedTuple):
    """The cases that are asked about, with a row for each."""

    situations: Floats
    elapsed: Floats  # seconds from its first event to its last, or NaN
    silences: Floats  # seconds since its last event

    def take(self, rows: Ints) -> _Asked:
        return _Asked(self.situations[rows], self.elapsed[rows], self.silences[rows])


class Past:
    """What outlooks are read from: a model's cases, or else its variants, and the trees that sort them.

    With `last_only`, a rule has no other condition than the last event.
    """

    def __init__(self, cases: Log, variants: Log, last_only: bool = False) -> None:
        self._past = past = Precedents(cases, variants)
        timed = np.flatnonzero((past.waits >= 0) & (past.remaining >= 0))
        self._is_timed = bool(past.is_finished[timed].any())
        self._suffixes = Suffixes(past, last_only)
        self._next = Timing(past, timed, past.waits, past.is_followed, NEXT, last_only)
        self._remaining = Timing(past, timed, past.remaining, past.is_finished, REMAINING, last_only)
        lasts = past.cases.starts[1:][~past.cases.is_open] - 2
        # The events with which cases ended, and after which none went on
        self._final = np.setdiff1d(past.tokens[lasts], past.tokens[past.positions[past.is_followed]])

    @property
    def precedents(self) -> Precedents:
        """The past situations that it answers from."""
        return self._past

    def outlooks(
        self,
        cases: Log,
        events: Sequence[str] = (),
        deadline: float | None = None,
        now: float | None = None,
        agreement: Agreement | None = None,
    ) -> list[Outlook]:
        """The outlook of each open case, with the chance that each of `events` still happens.

        `deadline` is how long a case may take. Times count from `now`, or else from each case's last event.
        With an `agreement`, each rest agrees with it as far as the past allows.
        """
        if not cases.lengths.all():
            raise SemdbError("an outlook needs the case's first event")
        firsts, lasts = cases.starts[:-1], cases.starts[1:] - 2
        latest = cases.timestamps[lasts]
        self._check(events, deadline, now, latest)
        silences = np.zeros(len(lasts)) if now is None else np.maximum(now - latest, 0)
        asked = _Asked(self._past.features.at(cases, lasts), latest - cases.timestamps[firsts], silences)

        is_over = np.isin(asked.situations[:, LAST_EVENT], self._final) | (not self._past.is_finished.any())
        going_on = np.flatnonzero(~is_over)
        answers = (
            self._going_on(cases.take(going_on), asked.take(going_on), events, deadline, agreement)
            if len(going_on)
            else []
        )
        outlooks = dict(zip(going_on.tolist(), answers, strict=True))
        for row in np.flatnonzero(is_over).tolist():
            outlooks[row] = self._ended(cases.words[cases.tokens[lasts[row]]], events, asked.elapsed[row], deadline)
        if now is not None:
            for outlook in outlooks.values():
                outlook.overdue = bool(outlook.overdue)
        return [outlooks[row] for row in range(len(lasts))]

    def _check(self, events: Sequence[str], deadline: float | None, now: float | None, timestamps: Floats) -> None:
        """Refuse a question that the past cannot answer."""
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

    def _going_on(
        self, cases: Log, asked: _Asked, events: Sequence[str], deadline: float | None, agreement: Agreement | None
    ) -> list[Outlook]:
        """The outlooks of cases that may go on."""
        next_events = agreement.next_events(cases) if agreement else [""] * len(cases)
        found = self._suffixes.continuations(asked.situations, asked.silences, next_events, events)
        choices = [continuation.suffixes for continuation in found]
        rests = agreement.least_breaking(cases.lines, choices) if agreement else [each[0] for each in choices]
        outlooks = [
            Outlook(list(rest), next(iter(outcomes)), dict(outcomes), dict(chances), because={"rest": basis})
            for rest, (basis, _, outcomes, chances) in zip(rests, found, strict=True)
        ]
        if self._is_timed:
            self._add_times(outlooks, asked, deadline)
            if asked.silences.any():
                self._mark_overdue(outlooks, asked, deadline)
        return outlooks

    def _add_times(self, outlooks: list[Outlook], asked: _Asked, deadline: float | None) -> None:
        situations, elapsed, silences = asked
        for row, durations in self._remaining.durations(situations, silences):
            outlook = outlooks[row]
            outlook.remaining_seconds, outlook.because["remaining"] = durations.median(), durations.basis
            outlook.remaining_low, outlook.remaining_high = durations.interval(self._remaining.tail)
            if deadline is None:
                continue
            if math.isnan(elapsed[row]):  # only its events are known
                rows, past = durations.alike.rows, self._past
                weights = kaplan_meier(past.remaining[rows], past.is_finished[rows])
                outlook.late = float(np.average(past.totals[rows] > deadline, weights=weights))
            else:
                outlook.late = durations.chance_over(deadline - elapsed[row] - silences[row])
        for row, durations in self._next.durations(situations, silences):
            outlook = outlooks[row]
            outlook.next_seconds = min(durations.median(), outlook.remaining_seconds or 0.0)
            outlook.because["next"] = durations.basis

    def _mark_overdue(self, outlooks: list[Outlook], asked: _Asked, deadline: float | None) -> None:
        """Mark the cases that have been silent for longer than any learned one, clear their times, and say why."""
        longest = self._past.longest_waits(asked.situations)
        for row in np.flatnonzero(asked.silences > longest).tolist():
            outlook, silence, wait = outlooks[row], duration_text(asked.silences[row]), duration_text(longest[row])
            outlook.overdue = True
            outlook.next_seconds = outlook.remaining_seconds = outlook.remaining_low = outlook.remaining_high = None
            if deadline is not None and asked.elapsed[row] + asked.silences[row] <= deadline:
                outlook.late = None
            reason = f"silent for {silence}, longer than any learned case that went on from there ({wait} at most)"
            outlook.because["next"] = outlook.because["remaining"] = Basis(reason, 0, ())

    def _ended(self, last: str, events: Sequence[str], elapsed: float, deadline: float | None) -> Outlook:
        """The outlook of a case whose `last` event has always been the end."""
        because = {"rest": Basis(f"no learned case went on after {last}", 0, ())}
        outlook = Outlook([], last, {last: 1.0}, dict.fromkeys(events, 0.0), because=because)
        if self._is_timed:
            outlook.remaining_seconds = outlook.remaining_low = outlook.remaining_high = 0.0
        if deadline is not None:
            totals = self._totals_of_those_ending(last) if math.isnan(elapsed) else np.array([elapsed])
            outlook.late = _share_over(totals, deadline)
        return outlook

    def _totals_of_those_ending(self, last: str) -> Floats:
        """How long each past case took that ended with this event."""
        past = self._past
        is_closing = (
            past.is_finished
            & (past.positions + 1 == past.ends)
            & (past.tokens[past.ends] == past.features.words.tokens[last])
        )
        return np.compress(is_closing, past.totals)


def _share_over(seconds: Floats, deadline: float) -> float:
    return float((seconds > deadline).sum() / max(len(seconds), 1))
