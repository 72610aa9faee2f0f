"""One input file: its rows in batches, a detector for each of its keys, and what is worth saying about it."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from semdb.archive import State
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT
from semdb.formats.cell_numbers import MISSING
from semdb.formats.csv_reader import CsvTable, open_csv
from semdb.htm.checks import whole
from semdb.streams.columns import Columns, choose_columns, refuse_second_header
from semdb.streams.detector import LARGEST, Detector, Observation, Reading, Value
from semdb.streams.progress import Progress, fingerprint
from semdb.streams.settings import MOST_STEPS, Settings
from semdb.streams.summary import Summary
from semdb.workers import Submit

Timed = tuple[Observation, float | None]
Outcome = tuple[State, list[tuple[Any, ...]]]  # the readings as plain tuples, which pickle far faster

MOST_KEYS = 10_000
_ROWS_A_KEY = 16_384  # in a batch; enough to be worth sending a detector's state to a worker
_MOST_ROWS = 200_000
_MOST_FORECASTS = 4_000_000
_FEWEST_TO_SEND = 128


class Row(NamedTuple):
    """A row of input, and what its detector made of it."""

    timestamp: str  # as the file spells it; the row's number if it has no times
    time: float | None  # seconds since 1970, or the bare number in the file
    key: str | None
    values: list[Value]  # one for each of `Source.columns.values`
    reading: Reading


@dataclass
class Batch:
    labels: list[tuple[str, float | None, str | None, list[Value]]] = field(default_factory=list)
    by_key: dict[str | None, list[Timed]] = field(default_factory=lambda: defaultdict(list))
    marks: list[int] = field(default_factory=list)
    waits: dict[str | None, Callable[[], Outcome]] = field(default_factory=dict)
    outcomes: dict[str | None, Outcome] = field(default_factory=dict)

    def wait(self) -> None:
        self.outcomes = {key: wait() for key, wait in self.waits.items()}


def run_task(state: State, rows: list[Timed]) -> Outcome:
    """Take a detector through some rows, on any worker."""
    detector = Detector.from_state(state)
    readings = [tuple(detector.step(value, time)) for value, time in rows]
    return detector.to_state(), readings


class Source:
    """`read` takes a batch and may send work away; `finish` takes it back, and alone changes the state."""

    columns: Columns

    def __init__(self, name: str, settings: Settings, saved: State | None = None) -> None:
        self.name = name
        self.settings = settings
        self.resumed = saved is not None
        self.summary = Summary()
        self.error: SemdbError | None = None
        self.opened = self.ended = False
        self._saved = saved
        self._progress = Progress.from_state(saved["progress"]) if saved else Progress()
        self._detectors: dict[str | None, Detector | State] = {}
        for key, state in saved["detectors"] if saved else ():
            self._detectors[key] = state | {"threshold": settings.threshold, "steps": settings.steps}
        self._stack = contextlib.ExitStack()

    def read(self, submit: Submit | None = None, accept: Callable[["Source"], None] | None = None) -> Batch:
        """Take the rows that have arrived. A fault ends the source, after the rows above it."""
        batch = Batch()
        try:
            if not self.opened:
                self._open()
                if accept:
                    accept(self)
                self.summary.columns = self.columns
            self._fill(batch)
        except SemdbError as error:
            self.error, self.ended = error, True
        for key, rows in batch.by_key.items():
            if submit and len(rows) >= _FEWEST_TO_SEND:
                batch.waits[key] = submit(run_task, self._state_of(key), rows)
        return batch

    def finish(self, batch: Batch) -> list[Row]:
        readings: dict[str | None, Iterator[Reading]] = {}
        for key, rows in batch.by_key.items():
            if key in batch.outcomes:
                self._detectors[key], fields = batch.outcomes[key]
                found = list(map(Reading._make, fields))
            else:
                step = self._detector_of(key).step
                found = [step(value, time) for value, time in rows]
            readings[key] = iter(found)
        self._progress.add(batch.marks)
        finished = [Row(*label, next(readings[label[2]])) for label in batch.labels]
        self.summary.add(finished)
        return finished

    def close(self, keep_state: bool) -> None:
        self._stack.close()
        self.summary.skipped = self._progress.skipped
        if not keep_state:
            self._detectors.clear()

    def to_state(self) -> State | None:
        if not self.opened or not self._progress.everything.count:
            return self._saved
        return {
            "name": self.name,
            "header": self._table.header,
            "columns": asdict(self.columns),
            "progress": self._progress.to_state(),
            "detectors": [[key, self._state_of(key)] for key in self._detectors],
        }

    def _state_of(self, key: str | None) -> State:
        held = self._detectors.get(key) or self._detector_of(key)
        return held.to_state() if isinstance(held, Detector) else held

    def _detector_of(self, key: str | None) -> Detector:
        held = self._detectors.get(key)
        if not isinstance(held, Detector):
            held = Detector.from_state(held) if held else Detector(self.settings.threshold, self.settings.steps)
            self._detectors[key] = held
        return held

    def _open(self) -> None:
        names = self.settings.column_names()
        self._table = table = self._stack.enter_context(open_csv(self.name, names, header_optional=True, live=True))
        self.columns = self._saved_columns(table, self._saved) if self._saved else choose_columns(table, self.settings)
        refuse_second_header(table, self.columns)
        ahead: list[list[str]] = []
        if self._saved:
            same_file = self._saved["name"] == self.name != STANDARD_INPUT and Path(self.name).is_file()
            ahead = self._progress.skip_seen(table, bool(self.columns.time), same_file)
        self._rows = itertools.chain(ahead, table)
        self._row_number = self._progress.everything.count
        self._keys = set(self._detectors)
        self._time_columns = [table.column(name) for name in self.columns.time]
        self._key_column = None if self.columns.key is None else table.column(self.columns.key)
        self._readers = [(table.column(name), self._reader(name)) for name in self.columns.values]
        if self._time_columns:
            fix = "say which with --day-first or --month-first"
            self._read_time = table.times(self._time_columns[0], self.settings.day_first, fix=fix)
        self.opened = True

    def _saved_columns(self, table: CsvTable, saved: State) -> Columns:
        if not table.has_header and len(table.header) == len(saved["header"]):
            table.header = list(saved["header"])  # `tail -f` starts below the header
        columns = Columns(**saved["columns"])
        needed = [*columns.time, *columns.values, *([] if columns.key is None else [columns.key])]
        found = {table.find(name) for name in needed}
        if None in found or not found.issuperset(map(table.column, self.settings.column_names())):
            raise SemdbError(
                f"{table.name}: the saved state watches the columns {', '.join(needed)}; "
                "to watch others, start a new state file"
            )
        return columns

    def _reader(self, name: str) -> Callable[[str], Value]:
        if name in self.columns.categories:
            return lambda cell: cell or None
        fix = "say which with --decimal point or --decimal comma"
        read = self._table.numbers(self._table.column(name), self.settings.decimal, fix=fix)

        def read_number(cell: str) -> Value:
            number = read(cell)
            if abs(number) > LARGEST:
                raise self._table.error(f"in column '{name}', {cell} is beyond the limit of {LARGEST:g}")
            return None if math.isnan(number) else number

        return read_number

    def _fill(self, batch: Batch) -> None:
        table, names, key = self._table, self.columns.values, None
        is_file = self.name != STANDARD_INPUT and Path(self.name).is_file()
        several = len(names) > 1
        forecasts = len(names) * whole("steps", self.settings.steps, 1, MOST_STEPS)
        most_rows = min(_MOST_ROWS, _MOST_FORECASTS // forecasts)
        for count, cells in enumerate(self._rows, 1):
            if cells != table.header:  # files joined end to end repeat it
                self._row_number += 1
                timestamp, time = self._time_of(cells)
                values = [read(cells[column]) for column, read in self._readers]
                if self._key_column is not None and (key := cells[self._key_column]) not in self._keys:
                    self._admit(key)
                if timestamp or any(value is not None for value in values):
                    batch.labels.append((timestamp, time, key, values))
                    observed = dict(zip(names, values, strict=True)) if several else values[0]
                    batch.by_key[key].append((observed, time))
            batch.marks.append(fingerprint(cells))
            if count >= _ROWS_A_KEY * len(batch.by_key) or count >= most_rows or (not is_file and table.caught_up):
                return
        self.ended = True

    def _time_of(self, cells: list[str]) -> tuple[str, float | None]:
        if not self._time_columns:
            return str(self._row_number), None
        timestamp = cells[self._time_columns[0]]
        for column in self._time_columns[1:]:
            timestamp += " " + cells[column]
        timestamp = timestamp.strip()
        if timestamp.casefold() in MISSING:
            return "", None
        return timestamp, self._read_time(timestamp)

    def _admit(self, key: str | None) -> None:
        if len(self._keys) >= MOST_KEYS:
            raise self._table.error(
                f"column '{self.columns.key}' has over {MOST_KEYS:,} keys; if each really is a stream, "
                "split them among several files"
            )
        self._keys.add(key)
