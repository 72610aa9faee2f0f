"""Gathers what detectors made of streams, for the page that draws them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.streams.detect.incidents import END, SILENT, START, WORSE, IncidentChange
from semdb.streams.detector import Reading
from semdb.streams.run.job import Sink
from semdb.streams.run.rows import Row
from semdb.streams.run.source import Source
from semdb.tabular.headings import fold
from semdb.values.vectors import Floats

PARTS = ("value", "forecast", "expected", "low", "high")  # of each column in a row
_NO_RANGE = (None, None)


class StreamId(NamedTuple):
    path: str
    file: str | None  # results may be of several files
    key: str | None


@dataclass
class AlarmMark:
    row: int
    timestamp: str
    reason: str
    score: float
    is_worse: bool = False  # it says that an open incident has got much worse
    end: int | None = None  # the row that ended its own incident


class ScoredRows(NamedTuple):
    """Some rows of one file, with a sequence for each part of them. None and NaN are missing."""

    keys: Sequence[str | None]
    timestamps: Sequence[str]
    times: Sequence[float | None]
    scores: Sequence[float]
    incidents: Sequence[str | None]  # None if the file does not tell of them
    changes: dict[int, Sequence[IncidentChange]]  # for each place at which an incident starts, gets worse or ends
    columns: dict[str, list[Sequence[Any]]]  # each one's `PARTS`
    labelled: Collection[str]  # the columns of labels
    is_saved: bool = False


@dataclass
class Series:
    """One stream. `numbers` holds, for each row, its time, score and 1 in an incident, then each column's `PARTS`."""

    columns: list[str]
    labelled: Collection[str]
    is_saved: bool  # then a row tells only of its strongest alarm, and of the end of all incidents
    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    alarms: list[AlarmMark] = field(default_factory=list)
    timestamp: str = ""  # one of them, to tell dates from bare numbers
    rows: int = 0
    silence: tuple[str, float, float] | None = None  # the timestamp, time and score of one that no row has broken
    _going_on: dict[tuple[str | None, float], list[AlarmMark]] = field(default_factory=dict)  # by incident

    def table(self) -> Floats:
        return np.frombuffer(self.numbers).reshape(-1, 3 + len(PARTS) * len(self.columns))

    def mark(self, row: int, timestamp: str, change: IncidentChange) -> None:
        reason = change.reason if change.column is None else f"{change.column}: {change.reason}"
        incident = change.column, change.since
        if change.kind == END:
            for alarm in self._going_on.pop(incident, ()):
                alarm.end = row
        else:
            alarm = AlarmMark(row, timestamp, reason, change.anomaly_score, is_worse=change.kind == WORSE)
            self.alarms.append(alarm)
            self._going_on.setdefault(incident, []).append(alarm)


class Recording:
    """A sink that keeps a series for each file and key, and passes everything on to `sink`, if there is one."""

    def __init__(self, sink: Sink | None = None, on_rows: Callable[[int], object] = int) -> None:
        self.streams: dict[StreamId, Series] = {}
        self.labels = defaultdict[str, int](count().__next__)  # a label is kept as its number here
        self.paths: set[str] = set()
        self.faults: dict[str, SemdbError] = {}
        self.remarks: dict[str, list[str]] = {}
        self._sink, self._on_rows = sink, on_rows

    def accept(self, source: Source) -> None:
        if self._sink:
            self._sink.accept(source)

    def write(self, source: Source, rows: list[Row]) -> None:
        if self._sink:
            self._sink.write(source, rows)
        if rows:
            self.add(source.name, None, _batch_of(source, rows))
        for timestamp, key, change in source.alarms:
            series = self.streams.get(StreamId(source.name, None, key))
            if series and change.reason == SILENT:
                since = change.time if change.kind == START else None
                series.silence = None if since is None else (timestamp, since, change.anomaly_score)

    def end(self, source: Source) -> None:
        if self._sink:
            self._sink.end(source)
        self.close(source.name, source.error, source.summary.bad_cell_lines())

    def is_flushed(self) -> bool:
        return not self._sink or self._sink.is_flushed()

    def add(self, path: str, file: str | None, batch: ScoredRows) -> None:
        going_on = [bool(kind and fold(kind) != END) for kind in batch.incidents]
        parts: list[Sequence[Any]] = [batch.times, batch.scores, going_on]
        for name, own in batch.columns.items():
            is_text = name in batch.labelled
            parts += ([self.labels[cell] if cell else None for cell in part] if is_text else part for part in own)
        table = np.array(parts, float).T
        by_key = defaultdict(list)
        for place, key in enumerate(batch.keys):
            by_key[key].append(place)
        for key, places in by_key.items():
            if not (series := self.streams.get(stream_id := StreamId(path, file, key))):
                series = self.streams[stream_id] = Series(list(batch.columns), batch.labelled, batch.is_saved)
            series.numbers.frombytes(table[places].tobytes())
            for row, place in enumerate(places, series.rows):
                for change in batch.changes.get(place, ()):
                    series.mark(row, batch.timestamps[place], change)
            series.timestamp = series.timestamp or next(filter(None, map(batch.timestamps.__getitem__, places)), "")
            series.rows += len(places)
        self._on_rows(len(table))

    def close(self, path: str, fault: SemdbError | None, remarks: Sequence[str] = ()) -> None:
        self.paths.add(path)
        self.remarks[path] = list(remarks)
        if fault:
            self.faults[path] = fault


def _batch_of(source: Source, rows: list[Row]) -> ScoredRows:
    timestamps, times, keys, values, readings = zip(*rows, strict=True)
    names, columns = source.columns.values, {}
    said = [[getattr(reading, part) for reading in readings] for part in ("forecast", "expected", "expected_range")]
    for name, cells in zip(names, zip(*values, strict=True), strict=True):
        forecasts, expected, ranges = ([each[name] for each in part] if len(names) > 1 else part for part in said)
        columns[name] = [cells, forecasts, expected, *zip(*(ends or _NO_RANGE for ends in ranges), strict=True)]
    scores, incidents = [each.anomaly_score for each in readings], [each.incident for each in readings]
    changes = {place: _changes_of(each) for place, each in enumerate(readings) if each.changes}
    return ScoredRows(keys, timestamps, times, scores, incidents, changes, columns, source.columns.categories)


def _changes_of(reading: Reading) -> Sequence[IncidentChange]:
    """A silence is marked at the row that breaks it, since its start has no row."""
    return [
        change._replace(kind=START) if change.reason == SILENT else change
        for change in reading.changes
        if change.reason != SILENT or (change.kind == END and reading.alarm)
    ]
