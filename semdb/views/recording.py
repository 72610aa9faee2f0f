"""Gathers what detectors made of streams, from a run of `watch` or from the CSV that one wrote."""

import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from semdb.streams.columns import choose_columns
from semdb.streams.detector import Value
from semdb.streams.job import Sink
from semdb.streams.settings import Settings
from semdb.streams.source import Row, Source
from semdb.tabular.headings import fold
from semdb.tabular.numbers import is_number
from semdb.tabular.sheet import Sheet
from semdb.tabular.time_columns import TimeColumn

_SCORE = "anomaly_score"


class Alarm(NamedTuple):
    row: int
    timestamp: str
    reason: str


class Trace:
    """One stream. `numbers` holds, for each row, its time and score, each column's value, and each one's forecast."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        self.numbers = array("d")
        self.labels: dict[str, int] = {}  # a label is kept as its number here
        self.labelled: set[int] = set()  # the columns of labels
        self.alarms: list[Alarm] = []
        self.timestamp = ""  # one of them, to tell dates from bare numbers
        self.rows = 0

    def add(self, timestamp: str, time: float | None, score: float, cells: Sequence[Value], alarm: str | None) -> None:
        """`cells` are the values and then the forecasts. `alarm` is the reason for one."""
        numbers = [math.nan if time is None else time, score]
        for place, cell in enumerate(cells):
            if isinstance(cell, str):
                self.labelled.add(place % len(self.columns))
                cell = self.labels.setdefault(cell, len(self.labels))
            numbers.append(math.nan if cell is None else cell)
        self.numbers.fromlist(numbers)
        if alarm is not None:
            self.alarms.append(Alarm(self.rows, timestamp, alarm))
        self.timestamp = self.timestamp or timestamp
        self.rows += 1


class Recording:
    """A sink that keeps a trace for each file and key, and passes everything on to `sink`, if there is one."""

    def __init__(self, sink: Sink | None = None, on_rows: Callable[[int], object] = int) -> None:
        self.traces: dict[tuple[str, str | None], Trace] = {}
        self._sink, self._on_rows = sink, on_rows

    def accept(self, source: Source) -> None:
        if self._sink:
            self._sink.accept(source)

    def write(self, source: Source, rows: list[Row]) -> None:
        if self._sink:
            self._sink.write(source, rows)
        for timestamp, time, key, values, reading in rows:
            names, forecast = source.columns.values, reading.forecast
            forecasts = map(forecast.get, names) if isinstance(forecast, dict) else [forecast]
            alarm = reading.reason if reading.alarm else None
            trace = self._trace(source.name, key, names)
            trace.add(timestamp, time, reading.anomaly_score, [*values, *forecasts], alarm)
        self._on_rows(len(rows))

    def end(self, source: Source) -> None:
        if self._sink:
            self._sink.end(source)

    def is_flushed(self) -> bool:
        return not self._sink or self._sink.is_flushed()

    def read_results(self, table: Sheet, settings: Settings, progress: Callable[..., Iterable[list[str]]]) -> None:
        """Take the rows of a file that `semdb watch` wrote. `settings.value` may choose among its columns."""
        time, score, alarm = map(table.column, ("timestamp", _SCORE, "alarm"))
        file, reason = table.find("file"), table.find("reason")
        forecasts = _forecast_columns(table)
        others = [at for at in (time + 1, time - 1) if 0 <= at < len(table.header) and at not in forecasts]
        key = next((at for at in others if not _is_own(table.header[at])), None)  # it stands beside the time
        if settings.value:
            chosen = {*map(table.column, [*settings.value, *settings.category])}
            forecasts = {value: forecast for value, forecast in forecasts.items() if value in chosen}
        if not forecasts:
            raise table.error("there is no column of values with a column of forecasts to match")
        names = [table.header[column] for column in forecasts]
        labelled = choose_columns(table, replace(settings, time="timestamp", value=names)).categories
        columns = [*forecasts, *forecasts.values()]
        stamps = {row[time]: table.line for row in table if row != table.header}
        seconds = TimeColumn(table, [time], settings).seconds(list(stamps), list(stamps.values()))
        times = dict(zip(stamps, seconds.tolist(), strict=True))
        read_score = table.numbers(score, settings.decimal)
        readers: dict[Trace, dict[int, Callable[[str], Value]]] = {}
        for row in progress(table):
            if row == table.header or not (row[time] or row[alarm]):  # a repeated header, or a row of units
                continue
            trace = self._trace(table.name if file is None else row[file], None if key is None else row[key], names)
            if trace not in readers:
                readers[trace] = {}
                for value, forecast in forecasts.items():
                    # Files under one heading may differ in kind, so there each one's first row decides.
                    is_text = (
                        table.header[value] in labelled if file is None or not row[value] else not is_number(row[value])
                    )
                    readers[trace][value] = _label if is_text else table.numbers(value, settings.decimal)
                    readers[trace][forecast] = _label if is_text else table.numbers(forecast, settings.decimal)
            cause = ("" if reason is None else row[reason]) if row[alarm].lower() in ("yes", "true", "1") else None
            cells = [readers[trace][column](row[column]) for column in columns]
            trace.add(row[time], times[row[time]], read_score(row[score]), cells, cause)

    def _trace(self, file: str, key: str | None, columns: list[str]) -> Trace:
        return self.traces.get((file, key)) or self.traces.setdefault((file, key), Trace(columns))


def holds_results(table: Sheet) -> bool:
    """Was this table written by `semdb watch`?"""
    headings = [fold(heading) for heading in table.header]
    wanted = {"timestamp", fold(_SCORE), "alarm"}
    return wanted.issubset(headings) and any(heading.startswith("forecast") for heading in headings)


def _forecast_columns(table: Sheet) -> dict[int, int]:
    """For each column of values, that of its next row's forecast. A key has none."""
    if (only := table.find("forecast")) is not None:
        return {table.column("value"): only}
    found = {
        column: table.find(f"forecast_{name}", f"forecast_{name.removeprefix('input_')}")
        for column, name in enumerate(table.header)
        if not _is_own(name)
    }
    return {value: forecast for value, forecast in found.items() if forecast is not None}


def _is_own(heading: str) -> bool:
    """`watch` puts input_ before a user's column with one of these names."""
    return fold(heading) in map(fold, ("file", "timestamp", _SCORE, "alarm", "reason", "forecast"))


def _label(cell: str) -> str | None:
    return cell or None
