"""A detector for each key of a file, kept here or sent to a worker with its rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from semdb.archive import State
from semdb.streams.detector import Detector, Observation, Reading
from semdb.streams.run.progress import Key
from semdb.streams.run.timestamps import Mark
from semdb.streams.settings import Settings

TimedObservation = tuple[Observation, float | None]
Scored = tuple[list[Reading], list[float | None]]  # for each row: its reading, and `Detector.silent_after` then
TaskResult = tuple[State, list[tuple[Any, ...]], list[float | None]]  # plain tuples pickle far faster than readings


def run_task(state: State, rows: list[TimedObservation]) -> TaskResult:
    """Take a detector through some rows, on any worker."""
    detector = Detector.from_state(state)
    readings, silent_afters = _scored(detector, rows)
    return detector.to_state(), list(map(tuple, readings)), silent_afters


def _scored(detector: Detector, rows: list[TimedObservation]) -> Scored:
    if isinstance(first := rows[0][0], dict):
        detector.name_column(next(iter(first)))  # it may have been the only one until now
    readings, silent_afters = [], []
    for value, time in rows:
        readings.append(detector.step(value, time))
        silent_afters.append(detector.silent_after)
    return readings, silent_afters


class Detectors:
    def __init__(self, settings: Settings, saved: Iterable[tuple[Key, State]], marks: Iterable[Mark]) -> None:
        self._settings = settings
        self.marks = [(kind, since, until) for kind, since, until in marks]
        self._held: dict[Key, Detector | State] = {}
        for key, state in saved:
            self._held[key] = state | {"threshold": settings.threshold, "steps": settings.steps}

    def __iter__(self) -> Iterator[Key]:
        return iter(self._held)

    def mark(self, marks: list[Mark]) -> Iterator[tuple[Key, float | None]]:
        """For every key, and those to come. If any mark is new, give each key's `Detector.silent_after`."""
        new = [mark for mark in marks if mark not in self.marks]
        self.marks += new
        for key in self._held if new else ():
            detector = self._detector_of(key)
            for mark in new:
                detector.mark(*mark)
            yield key, detector.silent_after

    def run(self, key: Key, rows: list[TimedObservation]) -> Scored:
        return _scored(self._detector_of(key), rows)

    def take_back(self, key: Key, result: TaskResult) -> Scored:
        self._held[key], readings, silent_afters = result
        return list(map(Reading._make, readings)), silent_afters

    def state_of(self, key: Key) -> State:
        held = self._held.get(key) or self._detector_of(key)
        return held.to_state() if isinstance(held, Detector) else held

    def clear(self) -> None:
        self._held.clear()

    def _detector_of(self, key: Key) -> Detector:
        held = self._held.get(key)
        if isinstance(held, Detector):
            return held
        detector = Detector.from_state(held) if held else Detector(self._settings.threshold, self._settings.steps)
        for mark in () if held else self.marks:
            detector.mark(*mark)
        self._held[key] = detector
        return detector
