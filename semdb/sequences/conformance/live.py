"""Following cases as their events arrive, in bounded memory."""

import math
import time
from bisect import insort
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from semdb.errors import counted
from semdb.sequences.conformance.scorer import Scorer
from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.data.log import Event, Log
from semdb.values.vectors import Floats

MOST_CASES, MOST_EVENTS, MOST_IN_A_CASE = 100_000, 2_000_000, 10_000
_NO_STEPS = np.empty((0, 2))


@dataclass(slots=True)
class OpenCase:
    """A case that is being followed, with its events so far."""

    events: list[Event] = field(default_factory=list)
    heard: float = 0.0  # by the stream's clock
    is_settled: bool = False  # nothing more will be said of it
    probabilities: Floats = field(default_factory=lambda: _NO_STEPS)  # of the steps that were judged


class OpenCases:
    """The cases of a stream that have not yet ended.

    The stream's clock is the latest time of an event, and runs on in real time while none comes.
    """

    def __init__(self, timeout: float) -> None:
        self.timeout, self.late, self.dropped = timeout, 0, 0
        self.cases: OrderedDict[str, OpenCase] = OrderedDict()  # the longest silent first
        self._latest, self._set_at, self._events = -math.inf, time.monotonic(), 0

    def now(self) -> float:
        """The time by the stream's clock."""
        return (self._latest if self._latest > -math.inf else 0) + time.monotonic() - self._set_at

    def add(self, arrived: Iterable[tuple[str, Event]]) -> dict[str, OpenCase]:
        """Add events to their cases, and give the cases that have changed."""
        changed, now = {}, self.now()
        for name, event in arrived:
            if event[1] > self._latest:
                self._latest, self._set_at, now = event[1], time.monotonic(), event[1]
            case = self.cases.get(name) or self.cases.setdefault(name, OpenCase())
            self.cases.move_to_end(name)
            case.heard = now
            if case.is_settled:
                continue
            if case.events and event[1] < case.events[-1][1]:
                insort(case.events, event, key=lambda each: each[1])
                case.probabilities, self.late = _NO_STEPS, self.late + 1
            else:
                case.events.append(event)
            changed[name], self._events = case, self._events + 1
        return changed

    def settle(self, case: OpenCase) -> None:
        """Drop a case's events and ignore its later ones, since all has been said of it."""
        self._events -= len(case.events)
        case.events, case.probabilities, case.is_settled = [], _NO_STEPS, True

    def take(self, is_due: Callable[[OpenCase], bool]) -> dict[str, OpenCase]:
        """Remove the longest silent cases, for as long as they are due. Give those that are not settled."""
        taken = {}
        while self.cases and is_due(next(iter(self.cases.values()))):
            name, case = self.cases.popitem(last=False)
            self._events -= len(case.events)
            if not case.is_settled:
                taken[name] = case
        return taken

    def notes(self) -> Iterator[str]:
        """What the user should be told when the stream ends."""
        if self.late:
            yield f"{counted(self.late, 'event')} came late. If this is a file that is out of order, give its name."
        if self.dropped:
            yield f"{counted(self.dropped, 'case')} could not be followed to the end; try a shorter --timeout."

    def idle(self) -> dict[str, OpenCase]:
        """Remove and give the cases that have been silent for the timeout."""
        since = self.now() - self.timeout
        return self.take(lambda case: case.heard <= since)

    def crowded_out(self) -> dict[str, OpenCase]:
        """Remove and give the longest silent cases, for as long as there are too many cases or events."""
        taken = self.take(lambda _: len(self.cases) > MOST_CASES or self._events > MOST_EVENTS)
        self.dropped += len(taken)
        return taken


def as_cases(cases: dict[str, OpenCase]) -> Log:
    """Some followed cases as a log."""
    return Log.of_events(list(cases), [case.events for case in cases.values()])


class LiveScorer:
    """Gives one verdict for each case: at the event that makes it unusual, or else when it closes."""

    def __init__(self, open_scorer: Scorer, finished_scorer: Scorer, timeout: float) -> None:
        self._open, self._finished, self.followed = open_scorer, finished_scorer, OpenCases(timeout)

    def add(self, arrived: Iterable[tuple[str, Event]]) -> Iterator[tuple[str, Verdict]]:
        """Take some events with the names of their cases, and give the verdicts that are now due."""
        changed = self.followed.add(arrived)
        for (name, case), verdict in zip(changed.items(), self._so_far(changed), strict=True):
            if verdict.unusual or len(case.events) >= MOST_IN_A_CASE:
                self.followed.dropped += not verdict.unusual
                self.followed.settle(case)
                yield name, verdict
        yield from self._verdicts(self.followed.crowded_out(), self._open)
        yield from self.close_idle()

    def close_idle(self) -> Iterator[tuple[str, Verdict]]:
        """Close and judge the cases that have been silent for the timeout."""
        return self._verdicts(self.followed.idle(), self._finished)

    def close_before(self, name: str) -> Iterator[tuple[str, Verdict]]:
        """Close the cases that have been silent for longer than this one."""
        newest = self.followed.cases.get(name)
        return self._verdicts(self.followed.take(lambda case: case is not newest), self._finished)

    def close_all(self, finished: bool) -> Iterator[tuple[str, Verdict]]:
        """Close and judge every case. Unless `finished`, each is judged as one that may go on."""
        return self._verdicts(self.followed.take(lambda _: True), self._finished if finished else self._open)

    def _so_far(self, changed: dict[str, OpenCase]) -> list[Verdict]:
        """Only the new steps are predicted."""
        if not changed:
            return []
        cases = as_cases(changed)
        probabilities = self._open.measurer.predict_steps(
            cases, False, known=[case.probabilities for case in changed.values()]
        )
        for case, (start, end) in zip(changed.values(), pairwise(cases.starts.tolist()), strict=True):
            case.probabilities = probabilities[start - 1 : end - 2].copy()
        return self._open.score_predicted(cases, probabilities)

    def _verdicts(self, closed: dict[str, OpenCase], scorer: Scorer) -> Iterator[tuple[str, Verdict]]:
        return zip(closed, scorer.score(as_cases(closed)) if closed else (), strict=True)
