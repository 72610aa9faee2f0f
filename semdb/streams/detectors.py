"""A detector for each key of a file, kept here or sent to a worker with its rows."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from semdb.archive import State
from semdb.streams.detector import Detector, Observation, Reading
from semdb.streams.incidents import IncidentChange
from semdb.streams.progress import Key
from semdb.streams.settings import Settings
from semdb.streams.stamps import Mark

TimedObservation = tuple[Observation, float | None]
TaskResult = tuple[State, list[tuple[Any, ...]]]  # the readings as plain tuples, which pickle far faster


def run_task(state: State, rows: list[TimedObservation]) -> TaskResult:
    """Take a detector through some rows, on any worker."""
    detector = Detector.from_state(state)
    readings = list(map(tuple, _readings(detector, rows)))
    return detector.to_state(), readings


def _readings(detector: Detector, rows: list[TimedObservation]) -> list[Reading]:
    if isinstance(first := rows[0][0], dict):
        detector.name_column(next(iter(first)))  # it may have been the only one until now
    step = detector.step
    return [step(value, time) for value, time in rows]


class Detectors:
    def __init__(self, settings: Settings, saved: Iterable[tuple[Key, State]], marks: Iterable[Mark]) -> None:
        self._settings = settings
        self.marks = [(kind, since, until) for kind, since, until in marks]
        self._held: dict[Key, Detector | State] = {}
        self._silent_after: dict[Key, float] = {}
        self._next_silence = math.inf  # none comes earlier
        for key, state in saved:
            self._held[key] = state | {"threshold": settings.threshold, "steps": settings.steps}
            self._expect(key, state.get("silent_after"))

    def __iter__(self) -> Iterator[Key]:
        return iter(self._held)

    def mark(self, marks: list[Mark]) -> None:
        """For every key, and those to come."""
        new = [mark for mark in marks if mark not in self.marks]
        self.marks += new
        for key in self._held if new else ():
            detector = self._detector_of(key)
            for mark in new:
                detector.mark(*mark)
            self._expect(key, detector.silent_after)

    def run(self, key: Key, rows: list[TimedObservation]) -> list[Reading]:
        readings = _readings(detector := self._detector_of(key), rows)
        self._expect(key, detector.silent_after)
        return readings

    def take_back(self, key: Key, outcome: TaskResult) -> list[Reading]:
        self._held[key] = state = outcome[0]
        self._expect(key, state["silent_after"])
        return list(map(Reading._make, outcome[1]))

    def allow_for_lag(self, key: Key, own_time: float, now: float) -> None:
        """A key whose row has just come is not silent, however far its clock is behind the others'."""
        if self._silent_after[key] <= now:
            self._silent_after[key] += now - own_time

    def silences(self, now: float) -> list[tuple[Key, IncidentChange]]:
        """Those that have started by now, each given once."""
        if now < self._next_silence:
            return []
        due = [key for key, after in self._silent_after.items() if after <= now]
        for key in due:
            del self._silent_after[key]
        self._next_silence = min(self._silent_after.values(), default=math.inf)
        return [(key, change) for key in due if (change := self._detector_of(key).silence(now))]

    def state_of(self, key: Key) -> State:
        held = self._held.get(key) or self._detector_of(key)
        return held.to_state() if isinstance(held, Detector) else held

    def clear(self) -> None:
        self._held.clear()

    def _expect(self, key: Key, silent_after: float | None) -> None:
        self._silent_after[key] = math.inf if silent_after is None else silent_after
        self._next_silence = min(self._next_silence, self._silent_after[key])

    def _detector_of(self, key: Key) -> Detector:
        held = self._held.get(key)
        if isinstance(held, Detector):
            return held
        detector = Detector.from_state(held) if held else Detector(self._settings.threshold, self._settings.steps)
        for mark in () if held else self.marks:
            detector.mark(*mark)
        self._held[key] = detector
        return detector
