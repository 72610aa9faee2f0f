"""Reads back a table that `semdb watch` wrote. Results of 0.1.0 have no expected values and no incidents."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from semdb.errors import SemdbError
from semdb.streams.detect.incidents import START, WORSE, IncidentChange
from semdb.streams.run.columns import choose_columns
from semdb.streams.run.summary import Summary
from semdb.streams.settings import Settings
from semdb.tabular.headings import fold
from semdb.tabular.numbers import BadCell, NumberReader, UnclearCell, is_number
from semdb.tabular.roles.time_columns import TimeColumn
from semdb.tabular.sheet import Sheet
from semdb.tabular.sources import open_sheet
from semdb.views.recording import Recording, ScoredRows

_SCORE = "anomaly_score"
_OWN = {*map(fold, ("file", "timestamp", _SCORE, "alarm", "reason", "forecast"))}
_EXPECTED = ("expected", "expected_low", "expected_high")
_YES = {"yes", "true", "1"}
_BATCH = 8192  # rows


def holds_results(table: Sheet) -> bool:
    """Those of `watch --alarms` are refused, or they would be watched as if they were a stream."""
    headings = [fold(heading) for heading in table.header]
    if {"column", "incident", fold(_SCORE)}.issubset(headings) and "alarm" not in headings:
        raise SemdbError(f"{table.name} holds alarms alone; view the stream, or its results without --alarms")
    wanted = {"timestamp", fold(_SCORE), "alarm"}
    return wanted.issubset(headings) and any(heading.startswith("forecast") for heading in headings)


def record_results(path: str, settings: Settings, recording: Recording) -> None:
    with open_sheet(path, settings, settings.column_names()) as table:
        results = _SavedResults(table, settings)
        for file, batch in results.batches():
            recording.add(path, file, batch)
    recording.close(path, None, results.summary.bad_cell_lines())


class _SavedResults:
    """`settings.value` may choose among the columns. As in `watch`, bad cells and rows are counted and passed over."""

    def __init__(self, table: Sheet, settings: Settings) -> None:
        self._table, self._settings, self.summary = table, settings, Summary()
        table.pass_over_bad_rows(self._count_bad_row)
        self._time, self._score, self._alarm = map(table.column, ("timestamp", _SCORE, "alarm"))
        self._file, self._reason = table.find("file"), table.find("reason")
        self._columns = columns = _watched_columns(table)
        is_new = any(parts[-1] is not None for parts in columns.values())
        self._incident = table.find("incident") if is_new else None
        taken = {self._incident, *(at for parts in columns.values() for at in parts)}
        beside = [at for at in (self._time + 1, self._time - 1) if 0 <= at < len(table.header) and at not in taken]
        self._key = next((at for at in beside if fold(table.header[at]) not in _OWN), None)
        if settings.value:
            chosen = {table.header[table.column(name)] for name in [*settings.value, *settings.category]}
            self._columns = {name: parts for name, parts in columns.items() if name in chosen}
        if not self._columns:
            raise table.error("there is no column of values with a column of forecasts to match")
        labelled = choose_columns(table, replace(settings, time="timestamp", value=list(self._columns))).categories
        self._labelled: dict[str | None, list[str]] = {None: labelled}
        self._clock = TimeColumn(table, [self._time], settings)
        self._readers: dict[tuple[str | None, int], NumberReader] = {}

    def batches(self) -> Iterator[tuple[str | None, ScoredRows]]:
        """Each batch, after the name in its column `file`."""
        rows = self._rows()
        while part := list(islice(rows, _BATCH)):
            by_file = defaultdict[str | None, list[tuple[int, list[str]]]](list)
            for numbered in part:
                by_file[None if self._file is None else numbered[1][self._file]].append(numbered)
            for file, own in by_file.items():
                lines, cells = zip(*own, strict=True)
                yield file, self._batch(file, lines, list(zip(*cells, strict=True)))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """With their lines. A repeated header, or a row of units or totals, is not among them."""
        table, alarm = self._table, self._alarm
        for row in table:
            if (row[alarm] or any(map(str.isdigit, row[self._time]))) and row != table.header:
                if row[alarm] or row[self._score]:
                    yield table.line, row
                else:
                    self._count_bad_row(table.error("this row has no score; it may be cut short"))

    def _batch(self, file: str | None, lines: Sequence[int], cells: list[Sequence[str]]) -> ScoredRows:
        def texts(column: int | None) -> Sequence[Any]:
            return [None] * len(lines) if column is None else cells[column]

        def numbers(column: int | None) -> Sequence[Any]:
            return [math.nan] * len(lines) if column is None else self._numbers(file, column, cells[column], lines)

        if file not in self._labelled:  # files under one heading may differ in kind, so each one's first cell decides
            firsts = {name: next(filter(None, texts(parts[0])), "0") for name, parts in self._columns.items()}
            forced = {self._table.header[self._table.column(name)] for name in self._settings.category}
            self._labelled[file] = [name for name, cell in firsts.items() if name in forced or not is_number(cell)]
        labelled, reasons = self._labelled[file], texts(self._reason)
        scores = numbers(self._score)
        incidents = texts(self._incident)
        alarms = (at for at, cell in enumerate(cells[self._alarm]) if cell.lower() in _YES)
        kinds = {at: WORSE if fold(incidents[at] or "") == WORSE else START for at in alarms}
        return ScoredRows(
            texts(self._key),
            cells[self._time],
            self._times(cells[self._time], lines),
            scores,
            incidents,
            {at: [IncidentChange(kind, None, scores[at], reasons[at] or "")] for at, kind in kinds.items()},
            {name: [*map(texts if name in labelled else numbers, parts)] for name, parts in self._columns.items()},
            labelled,
            is_saved=True,
        )

    def _times(self, stamps: Sequence[str], lines: Sequence[int]) -> list[float | None]:
        try:
            times, causes = self._clock.reader.lenient(list(stamps))
        except UnclearCell as error:
            raise self._table.cell_error([self._time], error, lines[error.place]) from error
        for place in sorted(causes):
            self._count_bad(self._time, causes[place], lines[place])
        return list(times.tolist())

    def _numbers(self, file: str | None, column: int, cells: Sequence[str], lines: Sequence[int]) -> list[float]:
        if not (read := self._readers.get((file, column))):
            read = self._readers[file, column] = self._table.number_reader(column, self._settings.decimal)
        numbers: list[float] = []
        waiting = iter(cells)
        while len(numbers) < len(cells):
            try:
                numbers += map(read, waiting)
            except UnclearCell as error:
                raise self._table.cell_error([column], error, lines[len(numbers)]) from error
            except BadCell as error:
                self._count_bad(column, error, lines[len(numbers)])
                numbers.append(math.nan)
        return numbers

    def _count_bad_row(self, error: SemdbError) -> None:
        self.summary.add_bad(None, str(error))

    def _count_bad(self, column: int, cause: object, line: int) -> None:
        self.summary.add_bad(self._table.header[column], str(self._table.cell_error([column], cause, line)))


def _watched_columns(table: Sheet) -> dict[str, list[int | None]]:
    """For each column of values, the places of its `PARTS`. A key has no forecast, so is not among them."""
    if table.find("forecast") is not None:
        suffixes = {table.column("value"): [""]}
    else:  # `watch` puts input_ before a user's column that has one of its own names
        named = ((at, name) for at, name in enumerate(table.header) if fold(name) not in _OWN)
        suffixes = {at: [f"_{name}", f"_{name.removeprefix('input_')}"] for at, name in named}
    columns: dict[str, list[int | None]] = {}
    for at, endings in suffixes.items():
        forecast, *expected = (table.find(*(part + end for end in endings)) for part in ("forecast", *_EXPECTED))
        if forecast is not None:
            columns[table.header[at]] = [at, forecast, *([None] * 3 if None in expected else expected)]
    # Beside an input_incident, the column `incident` is watch's own.
    return {name: parts for name, parts in columns.items() if f"input_{name}" not in columns}
