"""Results as lines of CSV or JSON: one for each row, or for each start and end of an incident."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from semdb.streams.run.rows import Row
from semdb.streams.run.source import Source
from semdb.tabular.csv_writer import spelled
from semdb.tabular.headings import distinct

_OWN_NAMES = ("file", "timestamp", "anomaly_score", "alarm", "reason", "forecast")
_EXPECTED = ("expected", "expected_low", "expected_high")
_NO_RANGE = (None, None)


@dataclass(frozen=True)
class ResultFormat:
    is_json: bool = False
    alarms_only: bool = False


class ResultLines:
    """Spells one source's results. Lines are joined by hand, since a writer would take as long as the detector."""

    def __init__(self, source: Source, format: ResultFormat, with_file: bool = False) -> None:
        self._source, self.format = source, format
        self._text: Callable[[str], str] = json.JSONEncoder(ensure_ascii=False).encode if format.is_json else spelled
        self._none, self._yes, self._no = ("null", "true", "false") if format.is_json else ("", "yes", "no")
        self._file = [self._text(source.name)] * with_file
        own = self._alarm_names() if format.alarms_only else [*self._row_names(source.columns.values).values()]
        self.names = distinct(["file"] * with_file + own)
        self.header = "" if format.is_json else ",".join(map(spelled, self.names)) + "\n"
        fields = ", ".join(self._text(name).replace("%", "%%") + ": %s" for name in self.names)
        self._template = f"{{{fields}}}\n" if format.is_json else ",".join(["%s"] * len(self.names)) + "\n"

    def renamed(self, old: list[str]) -> list[str]:
        """Today's names for those of earlier results, which may be from when the first column was the only one."""
        values = self._source.columns.values
        now, before = self._row_names(values), self._row_names(values[:1])
        was_alone = "forecast" in old and not self.format.alarms_only
        names = {name: now[part] for part, name in before.items()} if was_alone else {}
        inputs = old[: old.index("anomaly_score")] if "anomaly_score" in old else []
        names |= {name: f"input_{name}" for name in inputs[1:] if f"input_{name}" in self.names and name not in names}
        return [
            names.get(name, name) if at < len(inputs) or name not in inputs else name for at, name in enumerate(old)
        ]

    def _row_names(self, values: list[str]) -> dict[tuple[Any, ...], str]:
        """Each heading, by the part that its column plays."""
        suffixes = {name: f"_{name}" * (len(values) > 1) for name in values}
        steps = {step: f"_{step}" * (step > 1) for step in range(1, self._source.settings.steps + 1)}
        ahead = {(name, step): suffixes[name] + steps[step] for name in values for step in steps}
        own: dict[tuple[Any, ...], str] = {(name,): name for name in ("anomaly_score", "alarm", "reason")}
        own |= {("forecast", *part): f"forecast{suffix}" for part, suffix in ahead.items()}
        own["incident",] = "incident"
        own |= {(part, name): part + suffixes[name] for name in values for part in _EXPECTED}
        own |= {(end, *part): f"forecast_{end}{suffix}" for part, suffix in ahead.items() for end in ("low", "high")}
        key = self._source.columns.key
        given: dict[tuple[Any, ...], str] = {} if key is None else {("key",): key}
        given |= {("value", name): name if len(values) > 1 else "value" for name in values}
        taken = {*_OWN_NAMES, *own.values()}
        given = {part: f"input_{name}" if name in taken else name for part, name in given.items()}
        return {("timestamp",): "timestamp"} | given | own

    def _alarm_names(self) -> list[str]:
        own, key = ["column", "incident", "anomaly_score", "reason", "value", *_EXPECTED], self._source.columns.key
        keys = [] if key is None else [f"input_{key}" if key in (*_OWN_NAMES, *own) else key]
        return ["timestamp", *keys, *own]

    def of(self, rows: list[Row]) -> str:
        return self._of_alarms() if self.format.alarms_only else self._of_rows(rows)

    def _of_rows(self, rows: list[Row]) -> str:
        text, given, estimate, none, lines = self._text, self._given, self._estimate, self._none, []
        for timestamp, _, key, values, reading in rows:
            parts = reading.forecasts, reading.expected, reading.expected_range, reading.forecast_ranges
            if len(values) > 1:
                columns = [[part[name] for part in parts] for name in self._source.columns.values]
            else:
                columns = [parts]  # type: ignore[list-item]
            cells = [*self._file, text(timestamp)] if key is None else [*self._file, text(timestamp), text(key)]
            cells += map(given, values)
            cells.append(repr(reading.anomaly_score))
            cells += (self._yes, text(reading.reason)) if reading.alarm else (self._no, none)
            for forecasts, _, _, _ in columns:
                cells += map(estimate, forecasts)
            cells.append(text(reading.incident) if reading.incident else none)
            for _, expected, bounds, _ in columns:
                cells.append(estimate(expected))
                cells += map(estimate, bounds or _NO_RANGE)
            for _, _, _, ranges in columns:
                for bounds in ranges:
                    cells += map(estimate, bounds or _NO_RANGE)
            lines.append(self._template % tuple(cells))
        return "".join(lines)

    def _of_alarms(self) -> str:
        text, names, lines = self._text, self._source.columns.values, []
        for timestamp, key, change in self._source.alarms:
            column = change.column if len(names) > 1 else names[0]
            cells = [*self._file, text(timestamp), *([] if key is None else [text(key)]), self._given(column)]
            cells += text(change.kind), repr(change.anomaly_score), text(change.reason), self._given(change.value)
            cells += map(self._estimate, (change.expected, change.low, change.high))
            lines.append(self._template % tuple(cells))
        return "".join(lines)

    def _given(self, value: float | str | None) -> str:
        if isinstance(value, float):
            return f"{value:.17g}" if value.is_integer() else repr(value)
        return self._estimate(value)

    def _estimate(self, value: float | str | None) -> str:
        if value is None:
            return self._none
        return self._text(value) if isinstance(value, str) else f"{value:.10g}"
