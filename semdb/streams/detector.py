"""Anomaly scores and forecasts for one stream, a call a row."""

import math
from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from semdb.archive import State, read_archive, write_archive
from semdb.errors import SemdbError, did_you_mean
from semdb.files import PathLike
from semdb.htm.checks import finite, whole
from semdb.streams.categories import CategoryChannel
from semdb.streams.clock import Clock
from semdb.streams.numbers import NumberChannel
from semdb.streams.settings import DEFAULT_THRESHOLD, MOST_STEPS

Value = float | str | None
Observation = Value | Mapping[str, Value]

PARTS = ("memory", "level", "cycle", "movement", "stuck", "hold")
WARM_UP = 100
LARGEST = 1e150

_HOLD_ROWS = 60  # after an alarm, during which another needs...
_HOLD_FACTOR = 5  # ...this many times the evidence
_KIND, _VERSION = "stream detector", 1
_CHANNELS: dict[str, Any] = {channel.kind: channel for channel in (NumberChannel, CategoryChannel)}


class Reading(NamedTuple):
    """What a detector made of one row. For a row given as a mapping, the forecasts are mappings too."""

    anomaly_score: float  # from 0 to 1
    alarm: bool
    reason: str  # empty unless there is an alarm
    forecast: Any  # the next row's value; None until there has been one
    forecasts: Any  # a list of the next `steps` values
    timing: str  # "gap", "repeated" or "late" if the row's time was odd


class Detector:
    """Learns a stream as it goes, with no need to be told its range, unit or period.

    `threshold` is the score that raises an alarm, `steps` how many rows ahead to forecast, and `without`
    names any of `PARTS` to switch off.
    """

    def __init__(self, threshold: float = DEFAULT_THRESHOLD, steps: int = 1, without: Collection[str] = ()) -> None:
        self.threshold = finite("threshold", threshold)
        if not 0 < self.threshold < 1:
            raise SemdbError(f"threshold must be between 0 and 1, not {threshold}")
        self.steps = whole("steps", steps, 1, MOST_STEPS)
        self.without = [without] if isinstance(without, str) else sorted(without)
        for part in self.without:
            if part not in PARTS:
                raise SemdbError(f"a detector has no part '{part}'{did_you_mean(part, PARTS)}")
        self._channels: dict[str | None, Any] = {}  # None stands for a stream of bare values
        self._seen: dict[str | None, int] = {}
        self._clock = Clock()
        self._held_rows = 0
        self._held_evidence = 0.0

    def step(self, value: Observation, time: date | float | None = None) -> Reading:
        """Score and learn a number, a label, or a mapping of column names to these. None and NaN are missing.

        `time` may be a date, a datetime or a number in any unit. It serves to notice gaps.
        """
        named = type(value) is not float and isinstance(value, Mapping)  # the first test is far quicker
        given: Any = value
        row = dict(given) if named else {None: given}
        self._clean(row)
        timing, missed = ("", 0) if time is None else self._clock.advance(_seconds(time))
        evidence, reason = 0.0, ""
        for name, channel in self._channels.items():
            if lost := missed + (row.get(name) is None):
                channel.skip(lost)
        for name, cell in row.items():
            self._seen[name] = seen = self._seen.get(name, 0) + (cell is not None)
            if cell is None:
                continue
            if name not in self._channels:
                self._channels[name] = _CHANNELS[_kind_of(cell)](self.without)
            found, cause = self._channels[name].observe(cell)
            if found > evidence and seen > WARM_UP:
                evidence, reason = found, f"{name}: {cause}" if named else cause
        score = self._score(evidence)
        alarm = score >= self.threshold
        if not named:
            ahead = self._forecasts(None)
            return Reading(score, alarm, reason if alarm else "", ahead[0], ahead, timing)
        forecasts = {name: self._forecasts(name) for name in self._seen}
        forecast = {name: ahead[0] for name, ahead in forecasts.items()}
        return Reading(score, alarm, reason if alarm else "", forecast, forecasts, timing)

    def _score(self, evidence: float) -> float:
        """Map evidence to 0..1. One event gives one alarm: for a while after it, the bar is raised."""
        bar = 1.0
        if self._held_rows:
            self._held_rows -= 1
            bar = _HOLD_FACTOR * self._held_evidence * (1 - self.threshold) / self.threshold
            self._held_evidence = max(self._held_evidence, evidence)
        score = round(evidence / (evidence + bar), 4)
        if score >= self.threshold and "hold" not in self.without:
            self._held_rows, self._held_evidence = _HOLD_ROWS, evidence
        return score

    def _forecasts(self, name: str | None) -> list[Value]:
        channel = self._channels.get(name)
        return channel.forecasts(self.steps) if channel else [None] * self.steps

    def _clean(self, row: dict[str | None, Any]) -> None:
        """Make each cell a `Value`, and refuse a bad row before any part of it is learned."""
        if self._seen and (None in row) != (None in self._seen):
            raise SemdbError("a detector takes either bare values or mappings of them, not both")
        for name, given in row.items():
            channel = self._channels.get(name)
            if type(given) is float and abs(given) <= LARGEST and type(channel) is NumberChannel:
                continue
            row[name] = cell = given if given is None or isinstance(given, str) else _number(given)
            if cell is not None and channel and channel.kind != _kind_of(cell):
                place = "this stream" if name is None else f"column '{name}'"
                raise SemdbError(f"{place} began with a {channel.kind}, so cannot take {given!r}")

    def to_state(self) -> State:
        """Return everything about this detector, as a tree of JSON values and arrays."""
        return {
            "threshold": self.threshold,
            "steps": self.steps,
            "without": self.without,
            "channels": [[name, channel.kind, channel.to_state()] for name, channel in self._channels.items()],
            "seen": list(self._seen.items()),
            "clock": asdict(self._clock),
            "held": [self._held_rows, self._held_evidence],
        }

    @classmethod
    def from_state(cls, state: State) -> "Detector":
        try:
            detector = cls(state["threshold"], state["steps"], state["without"])
            for name, kind, learned in state["channels"]:
                detector._channels[name] = _CHANNELS[kind](detector.without)
                detector._channels[name].restore(learned)
            detector._seen = dict(state["seen"])
            detector._clock = Clock(**state["clock"])
            detector._held_rows, detector._held_evidence = state["held"]
        except (KeyError, TypeError, ValueError) as error:
            raise SemdbError(f"the state of a detector is incomplete or altered ({error!r})") from error
        return detector

    def save(self, path: PathLike) -> None:
        """Write a file from which `load` goes on exactly as this detector would."""
        write_archive(path, _KIND, _VERSION, self.to_state(), compress=True)

    @classmethod
    def load(cls, path: PathLike) -> "Detector":
        return cls.from_state(read_archive(path, _KIND, _VERSION))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.to_state(),)


def _kind_of(cell: float | str) -> str:
    return CategoryChannel.kind if isinstance(cell, str) else NumberChannel.kind


def _number(given: Any) -> float | None:
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if abs(number) > LARGEST:
        raise SemdbError(f"a value must be text, None, or a number within ±{LARGEST:g}, not {given!r}")
    return None if math.isnan(number) else number


def _seconds(time: date | float) -> float:
    if type(time) is float and math.isfinite(time):
        return time
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if isinstance(time, date):
        return datetime(time.year, time.month, time.day, tzinfo=UTC).timestamp()
    return finite("a time that is not a date", time)
