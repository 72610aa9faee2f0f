"""The tables that `semdb watch` writes: one with a line for each row, and one for each change of an incident."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from semdb.streams.run.alarms import incident_id
from semdb.streams.run.notifier import Notice
from semdb.streams.run.rows import AlarmRow, Row
from semdb.streams.run.source import Source
from semdb.tabular.headings import distinct
from semdb.tabular.writing import CsvFormat, JsonLinesFormat, RowFormat

# An input column never has one of these headings, nor any other that its table has: it becomes `input_...`.
_RESERVED = ("file", "timestamp", "anomaly_score", "alarm", "reason", "forecast")
_EXPECTED = ("expected", "expected_low", "expected_high")

_spell_estimate = "%.10g".__mod__  # ten significant digits; quicker than `format`


@dataclass(frozen=True)
class ResultFormat:
    """Which table is written, and whether as JSON lines or as CSV."""

    is_json: bool = False
    alarms_only: bool = False

    def table_of(self, source: Source, with_file: bool = False) -> "ResultTable":
        """The table for a source whose columns are known. `with_file` adds a first column with its name."""
        table = _AlarmTable if self.alarms_only else _RowTable
        return table(source, self.is_json, with_file)


class ResultTable(ABC):
    """One source's results as text: a header, and the lines for each batch of rows."""

    def __init__(self, source: Source, is_json: bool, with_file: bool) -> None:
        self._source = source
        self._with_file = with_file
        self.is_json = is_json
        headings = self._own_headings()
        self.headings = distinct(["file", *headings] if with_file else headings)
        self.format: RowFormat = JsonLinesFormat(self.headings) if is_json else CsvFormat(self.headings)

    def lines(self, rows: list[Row]) -> str:
        """The lines for the source's latest rows."""
        columns = self._own_columns(rows)
        if self._with_file:
            columns.insert(0, self.format.spell([self._source.name]) * len(columns[0]))
        return self.format.join(columns)

    def current_headings(self, earlier: list[str]) -> list[str]:
        """Today's headings for those under which earlier runs wrote this source's results."""
        return earlier

    @abstractmethod
    def _own_headings(self) -> list[str]: ...

    @abstractmethod
    def _own_columns(self, rows: list[Row]) -> list[list[str]]:
        """The spelled cells under each of `_own_headings`."""


class _Field(NamedTuple):
    """What a column of results holds, whatever its heading."""

    name: str
    watched: str | None = None  # the input column that it is about
    step: int = 1  # how many rows ahead


class _RowTable(ResultTable):
    """A line for each row of input, with its score and forecasts."""

    def current_headings(self, earlier: list[str]) -> list[str]:
        """When a second column comes to be watched, the first one's headings gain its name."""
        if "forecast" not in earlier:
            return earlier
        watched = self._source.columns.values
        today = self._headings_by_field(watched)
        renamed = {heading: today[field] for field, heading in self._headings_by_field(watched[:1]).items()}
        return [renamed.get(heading, heading) for heading in earlier]

    def _own_headings(self) -> list[str]:
        return list(self._headings_by_field(self._source.columns.values).values())

    def _headings_by_field(self, watched: list[str]) -> dict[_Field, str]:
        is_alone = len(watched) == 1
        ahead = [(column, step) for column in watched for step in range(1, self._source.settings.steps + 1)]
        fields = [
            *map(_Field, ["anomaly_score", "alarm", "reason"]),
            *(_Field("forecast", column, step) for column, step in ahead),
            _Field("incident"),
            *(_Field(name, column) for column in watched for name in _EXPECTED),
            *(_Field(name, column, step) for column, step in ahead for name in ("forecast_low", "forecast_high")),
        ]
        outputs = {field: _heading(field, is_alone) for field in fields}

        key = self._source.columns.key
        inputs = {} if key is None else {_Field("key"): key}
        inputs |= {_Field("value", column): "value" if is_alone else column for column in watched}
        taken = {*_RESERVED, *outputs.values()}
        inputs = {field: _input_heading(name, taken) for field, name in inputs.items()}
        return {_Field("timestamp"): "timestamp"} | inputs | outputs

    def _own_columns(self, rows: list[Row]) -> list[list[str]]:
        spell = self.format.spell
        readings = [row.reading for row in rows]
        watched = self._source.columns.values

        columns = [spell([row.timestamp for row in rows])]
        if self._source.columns.key is not None:
            columns.append(spell([row.key for row in rows]))
        for index in range(len(watched)):
            columns.append(spell([row.values[index] for row in rows], _spell_value))
        columns.append(spell([reading.anomaly_score for reading in readings]))
        columns.append(spell([reading.alarm for reading in readings]))
        columns.append(spell([reading.reason or None for reading in readings]))

        for forecasts in self._by_column([reading.forecasts for reading in readings]):
            columns += [spell(one_step, _spell_estimate) for one_step in self._by_step(forecasts)]
        columns.append(spell([reading.incident or None for reading in readings]))

        expected = self._by_column([reading.expected for reading in readings])
        expected_ranges = self._by_column([reading.expected_range for reading in readings])
        for values, ranges in zip(expected, expected_ranges, strict=True):
            columns += [spell(values, _spell_estimate), *self._lows_and_highs(ranges)]

        for ranges in self._by_column([reading.forecast_ranges for reading in readings]):
            for one_step in self._by_step(ranges):
                columns += self._lows_and_highs(one_step)
        return columns

    def _by_column(self, parts: list[Any]) -> list[list[Any]]:
        """Split a part of each reading by watched column. With several columns, each part is a mapping."""
        watched = self._source.columns.values
        if len(watched) == 1:
            return [parts]
        return [[part[column] for part in parts] for column in watched]

    def _by_step(self, forecasts: list[list[Any]]) -> list[list[Any]]:
        return [[each[step] for each in forecasts] for step in range(self._source.settings.steps)]

    def _lows_and_highs(self, ranges: list[tuple[float, float] | None]) -> list[list[str]]:
        lows = [bounds[0] if bounds else None for bounds in ranges]
        highs = [bounds[1] if bounds else None for bounds in ranges]
        return [self.format.spell(lows, _spell_estimate), self.format.spell(highs, _spell_estimate)]


class _AlarmTable(ResultTable):
    """A line for each incident's start, for each time that it gets much worse, and for its end."""

    def _own_headings(self) -> list[str]:
        outputs = ["column", "incident", "anomaly_score", "reason", "value", *_EXPECTED, "id"]
        key = self._source.columns.key
        keys = [] if key is None else [_input_heading(key, {*_RESERVED, *outputs})]
        return ["timestamp", *keys, *outputs]

    def _own_columns(self, rows: list[Row]) -> list[list[str]]:
        spell = self.format.spell
        alarms = self._source.alarms
        changes = [alarm.change for alarm in alarms]
        watched = self._source.columns.values

        columns = [spell([alarm.timestamp for alarm in alarms])]
        if self._source.columns.key is not None:
            columns.append(spell([alarm.key for alarm in alarms]))
        return [
            *columns,
            spell([change.column if len(watched) > 1 else watched[0] for change in changes]),
            spell([change.kind for change in changes]),
            spell([change.anomaly_score for change in changes]),
            spell([change.reason for change in changes]),
            spell([change.value for change in changes], _spell_value),
            spell([change.expected for change in changes], _spell_estimate),
            spell([change.low for change in changes], _spell_estimate),
            spell([change.high for change in changes], _spell_estimate),
            spell([_id_of(alarm, self._source) for alarm in alarms]),
        ]


def notices_of(source: Source) -> list[Notice]:
    """The source's latest alarms for `--notify`: the lines of `--alarms` as JSON, with the name of the file."""
    lines = _AlarmTable(source, is_json=True, with_file=True).lines([]).split("\n")[:-1]
    return [Notice(_id_of(alarm, source), line) for alarm, line in zip(source.alarms, lines, strict=True)]


def _id_of(alarm: AlarmRow, source: Source) -> str:
    """A lone column has no name in its detector until another joins it, which must not change an id."""
    change = alarm.change
    column = None if change.is_of_stream else change.column or source.columns.values[0]
    return incident_id(source.origin, alarm.key, column, change.since)


def _heading(field: _Field, is_alone: bool) -> str:
    """Such as `forecast`, `forecast_cpu` or `forecast_cpu_2`."""
    words = [field.name]
    if field.watched is not None and not is_alone:
        words.append(field.watched)
    if field.step > 1:
        words.append(str(field.step))
    return "_".join(words)


def _input_heading(name: str, taken: set[str]) -> str:
    return f"input_{name}" if name in taken else name


def _spell_value(value: float) -> str:
    """A value of the input, with no digit lost, and with no `.0` after a whole number."""
    return f"{value:.17g}" if value.is_integer() else repr(value)
