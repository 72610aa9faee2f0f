"""A detector for each key of a file, kept here or sent to a worker with its rows."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from semdb.archive import State
from semdb.streams.detect.incidents import IncidentChange
from semdb.streams.detect.inputs import Observation
from semdb.streams.detect.marks import MarkedSpan
from semdb.streams.detector import Detector, Reading
from semdb.streams.run.rows import Key
from semdb.streams.settings import Settings

TimedObservation = tuple[Observation, float | None]


class Scored(NamedTuple):
    """What a detector made of some rows: for each, its reading, and `Detector.silent_after` just after it."""

    readings: list[Reading]
    silent_afters: list[float | None]


class TaskResult(NamedTuple):
    """What a worker sends back: the detector's new state, and its `Scored`."""

    state: State
    readings: list[tuple[Any, ...]]  # plain tuples pickle far faster than readings
    silent_afters: list[float | None]


def run_task(state: State, rows: list[TimedObservation]) -> TaskResult:
    """Take a detector through some rows, on any worker."""
    detector = Detector.from_state(state)
    readings, silent_afters = _score(detector, rows)
    return TaskResult(detector.to_state(), list(map(tuple, readings)), silent_afters)


def _score(detector: Detector, rows: list[TimedObservation]) -> Scored:
    first_observation, _ = rows[0]
    if isinstance(first_observation, dict):
        detector.name_column(next(iter(first_observation)))  # it may have been the only one until now
    readings, silent_afters = [], []
    for observation, time in rows:
        readings.append(detector.step(observation, time))
        silent_afters.append(detector.silent_after)
    return Scored(readings, silent_afters)


class KeyedDetectors:
    """The detectors of one source, by key. Iterating gives the keys.

    A detector stays a state, as a checkpoint or a worker gave it, until it has to run in this process.
    `spans` are the marked spans, which hold for every key.
    """

    def __init__(self, settings: Settings, saved: Iterable[tuple[Key, State]], spans: Iterable[MarkedSpan]) -> None:
        self.spans = list(spans)
        self._this_run = {name: getattr(settings, name) for name in ("threshold", "steps", "direction", "min_change")}
        self._by_key: dict[Key, Detector | State] = {key: state | self._this_run for key, state in saved}

    def __iter__(self) -> Iterator[Key]:
        return iter(self._by_key)

    def mark(self, spans: list[MarkedSpan]) -> dict[Key, float | None]:
        """Mark spans for every key, and for those to come. If any is new, return each key's `Detector.silent_after`."""
        new_spans = [span for span in spans if span not in self.spans]
        if not new_spans:
            return {}
        self.spans += new_spans
        silent_afters = {}
        for key in self._by_key:
            detector = self._detector_of(key)
            for span in new_spans:
                detector.mark(*span)
            silent_afters[key] = detector.silent_after
        return silent_afters

    def score(self, key: Key, rows: list[TimedObservation]) -> Scored:
        """Take a key's detector through some rows, in this process."""
        return _score(self._detector_of(key), rows)

    def take_back(self, key: Key, result: TaskResult) -> Scored:
        """Adopt the detector that a worker took through some rows."""
        self._by_key[key] = result.state
        return Scored(list(map(Reading._make, result.readings)), result.silent_afters)

    def state_of(self, key: Key) -> State:
        """Return the state of a key's detector, which is a new one if the key is new."""
        kept = self._by_key.get(key) or self._detector_of(key)
        return kept.to_state() if isinstance(kept, Detector) else kept

    def retire(self, key: Key) -> list[IncidentChange]:
        """Let go of a key's detector, and return the ends of its open incidents."""
        ends = self._detector_of(key).ends_of_open_incidents()
        del self._by_key[key]
        return ends

    def clear(self) -> None:
        """Let go of every detector."""
        self._by_key.clear()

    def _detector_of(self, key: Key) -> Detector:
        kept = self._by_key.get(key)
        if isinstance(kept, Detector):
            return kept
        if kept:
            detector = Detector.from_state(kept)
        else:
            detector = Detector(**self._this_run)
            for span in self.spans:
                detector.mark(*span)
        self._by_key[key] = detector
        return detector
