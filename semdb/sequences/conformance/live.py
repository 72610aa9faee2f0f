"""Following cases as their events arrive, in bounded memory, and scoring them as they go."""

import math
import time
from bisect import insort
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, pairwise, takewhile

import numpy as np

from semdb.errors import counted
from semdb.sequences.conformance.clock import HELD_BACK, StreamClock
from semdb.sequences.conformance.scorer import Scorer
from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.data.log import Event, Log
from semdb.values.vectors import Floats

MOST_CASES = 100_000  # that are followed at a time
MOST_EVENTS = 2_000_000  # in all of those
MOST_IN_A_CASE = 10_000
_LOOKS_PER_EVENT = 10  # each event that arrives pays for so many held ones to be checked against their deadlines
_REST = 1.0  # the fewest seconds between such checks while few events arrive
_REST_PER_SECOND = 4  # after a slow check, the rest is so many times as long as the check took
_NO_STEPS = np.empty((0, 2))

Named = Iterator[tuple[str, Verdict]]  # verdicts, with the names of their cases


@dataclass(slots=True)
class OpenCase:
    """A case that is being followed, with its events so far."""

    events: list[Event] = field(default_factory=list)  # in the order of their times
    predicted: Floats = field(default_factory=lambda: _NO_STEPS)  # for the steps that have been judged
    is_settled: bool = False  # nothing more will be said of it
    told: frozenset[str] = frozenset()  # what has been said of a window, which is not settled by an alert
    is_cut: bool = False  # it is a window that grew too long, so it has only its latest events
    # When its latest event came:
    heard: float = 0.0  # by the stream's clock
    stamped: float = 0.0  # by its own time, which may be ahead of that clock, or NaN
    arrived: float = 0.0  # by `time.monotonic`


class OpenCases:
    """The cases of a stream that have not yet ended. One ends when it has been silent for `timeout` seconds."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.cases: OrderedDict[str, OpenCase] = OrderedDict()  # the longest silent first
        self.late = 0  # events that came after a later one of their case
        self.dropped = 0  # cases that were let go before they ended
        self._clock = StreamClock()
        self._events = 0

    def add(self, arrived: Iterable[tuple[str, Event]]) -> dict[str, OpenCase]:
        """Add events to the cases of these names, and give the cases that have changed."""
        changed = {}
        for name, event in arrived:
            case = self._hear(name, _timestamp(event))
            if case.is_settled:
                continue
            if case.events and _timestamp(event) < _timestamp(case.events[-1]):
                insort(case.events, event, key=_timestamp)
                case.predicted = _NO_STEPS
                self.late += 1
            else:
                case.events.append(event)
            self._events += 1
            changed[name] = case
        return changed

    def _hear(self, name: str, timestamp: float) -> OpenCase:
        """Note that a case, which may be new, has had an event."""
        was_set = self._clock.is_set
        self._clock.hear(name, timestamp)
        now = self._clock.now()
        if self._clock.is_set and not was_set:
            for earlier in self.cases.values():
                earlier.heard = now
        case = self.cases.get(name) or self.cases.setdefault(name, OpenCase())
        self.cases.move_to_end(name)
        case.heard, case.stamped, case.arrived = now, timestamp, time.monotonic()
        return case

    @property
    def events(self) -> int:
        """How many events are held."""
        return self._events

    def now(self, cases: Iterable[OpenCase]) -> Floats:
        """The present moment for each case, by the stream's clock or else by its own time.

        A case whose latest event came late is as far behind that clock, since its next one may come late too.
        """
        heard, stamped, arrived = np.array([(x.heard, x.stamped, x.arrived) for x in cases]).reshape(-1, 3).T
        own = stamped + np.maximum(time.monotonic() - arrived - HELD_BACK, 0)
        moments: Floats = np.fmax(own, self._clock.surely_now() - np.maximum(heard - stamped, 0))
        return moments

    def silent_for(self, seconds: float) -> dict[str, OpenCase]:
        """The cases that are not settled, and whose latest time is at least so long ago."""
        is_silent = self.now(self.cases.values()) - [case.stamped for case in self.cases.values()] >= seconds
        return {name: case for name, case in compress(self.cases.items(), is_silent) if not case.is_settled}

    def settle(self, case: OpenCase) -> None:
        """Drop a case's events and ignore its later ones, since all has been said of it."""
        self._events -= len(case.events)
        case.events, case.predicted, case.is_settled = [], _NO_STEPS, True

    def cut(self, case: OpenCase) -> None:
        """Drop all but the last of a case's events, and go on following it."""
        self._events -= len(case.events) - 1
        case.events, case.predicted, case.is_cut = case.events[-1:], _NO_STEPS, True

    def remove(self, names: Iterable[str]) -> dict[str, OpenCase]:
        """Stop following some cases, and give those that are not settled."""
        removed = {name: self.cases.pop(name) for name in list(names)}
        self._events -= sum(len(case.events) for case in removed.values())
        return {name: case for name, case in removed.items() if not case.is_settled}

    def idle(self) -> dict[str, OpenCase]:
        """Remove and give the cases that have been silent for the timeout.

        A case whose own time is ahead of the clock may be the first after a pause in the log, or it may be mistimed.
        So it waits for the clock to catch up, or for the timeout to pass in real time.
        """
        since, really_since = self._clock.now() - self.timeout, time.monotonic() - self.timeout
        unheard = takewhile(lambda named: named[1].heard <= since, self.cases.items())
        return self.remove(name for name, case in unheard if not case.stamped > since or case.arrived <= really_since)

    def crowded_out(self) -> dict[str, OpenCase]:
        """Remove and give the longest silent cases, for as long as there are too many cases or events."""
        removed: dict[str, OpenCase] = {}
        while len(self.cases) > MOST_CASES or self._events > MOST_EVENTS:
            removed |= self.remove([next(iter(self.cases))])
        self.dropped += len(removed)
        return removed

    def notes(self) -> Iterator[str]:
        """What the user should be told when the stream ends."""
        if self.late:
            yield f"{counted(self.late, 'event')} came late. If this is a file that is out of order, give its name."
        if self.dropped:
            yield f"{counted(self.dropped, 'case')} could not be followed to the end; try a shorter --timeout."


def _timestamp(event: Event) -> float:
    return event[1]


def as_cases(cases: dict[str, OpenCase]) -> Log:
    """Some followed cases as a log."""
    return Log.of_events(list(cases), [case.events for case in cases.values()])


class LiveScorer:
    """Gives one verdict for each case of a stream: when an event or a deadline makes it unusual, or when it closes."""

    def __init__(self, open_scorer: Scorer, finished_scorer: Scorer, timeout: float) -> None:
        self.followed = OpenCases(timeout)
        self._open_scorer, self._finished_scorer = open_scorer, finished_scorer
        self._unchecked = 0  # the events that have arrived since deadlines were last checked
        self._next_check = 0.0  # when they are next checked even if few events arrive, by `time.monotonic`

    def add(self, arrived: Iterable[tuple[str, Event]]) -> Named:
        """Take some events with the names of their cases, and give the verdicts that are now due."""
        arrived = list(arrived)
        changed = self.followed.add(arrived)
        self._unchecked += len(arrived)
        for (name, case), verdict in zip(changed.items(), self._score_so_far(changed), strict=True):
            yield from self._tell_so_far(name, case, verdict)
        yield from self._close(self.followed.crowded_out(), finished=False)
        yield from self.close_idle()

    def close_idle(self) -> Named:
        """Close and judge the cases that have been silent for the timeout, and tell of those past a deadline."""
        idle = self.followed.idle()
        verdicts = self._score(idle, finished=True)
        if usual := {name: case for name, case in idle.items() if not verdicts[name].unusual}:
            ended = np.array([case.stamped for case in usual.values()]) + self.followed.timeout
            verdicts.update(self._overdue(usual, np.minimum(self.followed.now(usual.values()), ended)))
        return iter([*self._last_words(idle, verdicts), *self._past_deadline()])

    def _overdue(self, cases: dict[str, OpenCase], now: Floats) -> Named:
        """The verdicts of those of some open cases that time has made unusual, by the moment that each has in `now`."""
        scorer = self._open_scorer
        if not cases or scorer.least_silence == math.inf:
            return
        log = as_cases(cases)
        if rows := scorer.past_deadline(log, now):
            late = log.take(rows)
            yield from zip(late.names, scorer.score(late, now[rows]), strict=True)

    def _past_deadline(self) -> Named:
        """Settle the cases that time alone has made unusual. It looks at them all, so it is not done at every event."""
        scorer, followed, began = self._open_scorer, self.followed, time.monotonic()
        is_paid_for = self._unchecked * _LOOKS_PER_EVENT >= max(followed.events, len(followed.cases))
        if scorer.least_silence == math.inf or not (is_paid_for or began >= self._next_check):
            return
        silent = followed.silent_for(scorer.least_silence)
        for name, verdict in self._overdue(silent, followed.now(silent.values())):
            yield from self._tell_so_far(name, silent[name], verdict)
        ended = time.monotonic()
        self._unchecked, self._next_check = 0, ended + max(_REST, _REST_PER_SECOND * (ended - began))

    def close_before(self, name: str) -> Named:
        """Close and judge the cases that have been silent for longer than this one."""
        earlier = takewhile(lambda other: other != name, self.followed.cases)
        return self._close(self.followed.remove(earlier), finished=True)

    def close_all(self, finished: bool = True) -> Named:
        """Close and judge every case. Unless `finished`, each is judged as one that may go on."""
        return self._close(self.followed.remove(self.followed.cases), finished)

    def _score_so_far(self, changed: dict[str, OpenCase]) -> list[Verdict]:
        """The verdicts of some cases that may go on. Only their new steps are predicted."""
        if not changed:
            return []
        cases = as_cases(changed)
        known = [case.predicted for case in changed.values()]
        predicted = self._open_scorer.measurer.predict_steps(cases, leave_one_out=False, known=known)
        for case, (first_step, next_case) in zip(changed.values(), pairwise((cases.starts - 1).tolist()), strict=True):
            case.predicted = predicted[first_step : next_case - 1].copy()  # without the end, where an event may come
        return self._open_scorer.score_predicted(cases, predicted, self.followed.now(changed.values()))

    def _close(self, closed: dict[str, OpenCase], finished: bool) -> Named:
        return self._last_words(closed, self._score(closed, finished))

    def _score(self, cases: dict[str, OpenCase], finished: bool) -> dict[str, Verdict]:
        scorer = self._finished_scorer if finished else self._open_scorer
        verdicts = scorer.score(as_cases(cases), self.followed.now(cases.values())) if cases else []
        return dict(zip(cases, verdicts, strict=True))

    def _last_words(self, closed: dict[str, OpenCase], verdicts: dict[str, Verdict]) -> Named:
        return iter([row for name in closed for row in self._tell_at_end(name, closed[name], verdicts[name])])

    def _tell_so_far(self, name: str, case: OpenCase, verdict: Verdict) -> Named:
        """What to say now of a case that may go on. One that is unusual or too long is told of, and settled."""
        if verdict.unusual or len(case.events) >= MOST_IN_A_CASE:
            self.followed.dropped += not verdict.unusual
            self.followed.settle(case)
            yield name, verdict

    def _tell_at_end(self, name: str, case: OpenCase, verdict: Verdict) -> Named:
        """What to say of a case that has been closed."""
        yield name, verdict
