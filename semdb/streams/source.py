"""One input file: its rows in batches, a detector for each of its keys, and what is worth saying about it."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from semdb.archive import State
from semdb.errors import SemdbError, listed, quoted
from semdb.files import STANDARD_INPUT, note
from semdb.htm.checks import whole
from semdb.streams.columns import Columns, choose_columns
from semdb.streams.detector import LARGEST, Detector, Observation, Reading, Value
from semdb.streams.progress import Progress, fingerprint
from semdb.streams.settings import MOST_STEPS, Settings
from semdb.streams.summary import Summary
from semdb.tabular.columns import JOINT
from semdb.tabular.numbers import BadCell, is_number
from semdb.tabular.options import as_names
from semdb.tabular.order import PERIODS, oldest_first
from semdb.tabular.sheet import Sheet
from semdb.tabular.sources import open_sheet
from semdb.tabular.time_columns import TimeColumn
from semdb.tabular.times import is_time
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
        columns = self.columns
        key = columns.keys if len(columns.keys) > 1 else columns.key
        return {
            "name": self.name,
            "header": self._table.header,
            "columns": {"time": columns.time, "key": key, "values": columns.values, "categories": columns.categories},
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
        self._table = table = self._stack.enter_context(open_sheet(self.name, self.settings, names))
        self.columns = self._saved_columns(table, self._saved) if self._saved else choose_columns(table, self.settings)
        self._key_columns = [table.column(name) for name in self.columns.keys]
        self._clock = (
            TimeColumn(table, [*map(table.column, self.columns.time)], self.settings) if self.columns.time else None
        )
        self._latest: dict[str | None, float] = {}  # each key's last time, where times come round again
        rows, ahead = iter(table), []
        if self._clock and (turned := oldest_first(self._clock, self._key_columns)):
            rows, self.summary.turned = turned, True
        if self._saved:
            same_file = self._saved["name"] == self.name != STANDARD_INPUT and Path(self.name).is_file()
            ahead = self._progress.skip_seen(table, rows, bool(self.columns.time), same_file)
        self._rows = itertools.chain(ahead, rows)
        self._row_number = self._progress.everything.count
        self._keys = set(self._detectors)
        self._readers = [(table.column(name), self._reader(name)) for name in self.columns.values]
        self.opened = True

    def _saved_columns(self, table: Sheet, saved: State) -> Columns:
        if not table.has_header and len(table.header) == len(saved["header"]):
            table.header = table.headings = list(saved["header"])  # `tail -f` starts below the header
        kept = saved["columns"]
        columns = Columns(kept["time"], as_names(kept["key"]), kept["values"], kept["categories"])
        needed = [*columns.time, *columns.values, *columns.keys]
        found = {table.find(name) for name in needed}
        if None in found or not found.issuperset(map(table.column, self.settings.column_names())):
            raise SemdbError(
                f"{table.name}: the saved state watches the columns {listed(needed)}; "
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
                raise self._table.error(f"in column {quoted(name)}, {cell:.60} is beyond the limit of {LARGEST:g}")
            return None if math.isnan(number) else number

        return read_number

    def _fill(self, batch: Batch) -> None:
        table, names, key = self._table, self.columns.values, None
        rows, lines, fault = self._arrived()
        stamps = self._clock.of_rows(rows) if self._clock else []
        skipped = [self._is_no_row(cells, line) for cells, line in zip(rows, lines, strict=True)]
        if self.ended and stamps and not table.is_live and self._is_total(stamps[-1]):
            skipped[-1] = True
            note(f"{table.place(lines[-1])}: passed over a row of totals")
        try:
            times = self._times(stamps, skipped)
        except BadCell as error:
            assert self._clock
            fault, rows = table.cell_error(self._clock.columns, error, lines[error.place]), rows[: error.place]
            times = self._times(stamps[: error.place], skipped)
        period = PERIODS.get(self._clock.reader.kind) if self._clock else None
        for place, cells in enumerate(rows):
            if not skipped[place]:
                table.line, self._row_number = lines[place], self._row_number + 1
                time = None if not self._clock or math.isnan(times[place]) else times[place]
                timestamp = str(self._row_number) if not self._clock else "" if time is None else stamps[place]
                values = [read(cells[column]) for column, read in self._readers]
                if self._key_columns and (key := JOINT.join([cells[at] for at in self._key_columns])) not in self._keys:
                    self._admit(key)
                if period and time is not None:  # past midnight, or New Year
                    time = self._latest[key] = time + period * max(
                        round((self._latest.get(key, time) - time) / period), 0
                    )
                if timestamp or any(value is not None for value in values):
                    batch.labels.append((timestamp, time, key, values))
                    observed = dict(zip(names, values, strict=True)) if len(names) > 1 else values[0]
                    batch.by_key[key].append((observed, time))
            batch.marks.append(fingerprint(cells))
        if fault:
            raise fault

    def _is_no_row(self, cells: list[str], line: int) -> bool:
        """Files joined end to end repeat their header, and an export may end with lines of words."""
        if cells[-1] or len(cells) < 2 or any(cells[1:]) or not self._clock or not cells[0][:1].isalpha():
            return cells == self._table.headings
        if is_remark := 0 in self._clock.columns and not self.settings.time_format and not is_time(cells[0]):
            note(f"{self._table.place(line)}: passed over the remark {quoted(cells[0])}")
        return is_remark

    def _is_total(self, stamp: str) -> bool:
        """The last row has no time of its own, and the sum of the rows above it."""
        table = self._table
        if not self._clock or (
            (is_time(stamp) or is_number(stamp)) and [stamp] != self._clock.of_rows(table.sample[:1])
        ):
            return False
        columns, readers = zip(*self._readers, strict=True)
        for cells, read in zip(table.cells(*columns), readers, strict=True):
            with contextlib.suppress(SemdbError):
                *above, last = map(read, cells)
                numbers = [value for value in above if isinstance(value, float) and value]
                if len(numbers) > 2 and isinstance(last, float) and math.isclose(sum(numbers), last, rel_tol=1e-3):
                    return True
        return False

    def _arrived(self) -> tuple[list[list[str]], list[int], SemdbError | None]:
        """The rows of one batch with their lines, and any fault that came after them."""
        table, rows, lines, keys = self._table, list[list[str]](), list[int](), set[object]()
        forecasts = len(self.columns.values) * whole("steps", self.settings.steps, 1, MOST_STEPS)
        most_rows = min(_MOST_ROWS, _MOST_FORECASTS // forecasts)
        key_of = itemgetter(*self._key_columns) if self._key_columns else len
        try:
            for cells in self._rows:
                rows.append(cells)
                lines.append(table.line)
                keys.add(key_of(cells))
                if len(rows) >= min(_ROWS_A_KEY * len(keys), most_rows) or table.caught_up():
                    return rows, lines, None
        except SemdbError as error:
            return rows, lines, error
        self.ended = True
        return rows, lines, None

    def _times(self, stamps: list[str], skipped: list[bool]) -> list[float]:
        cells = ["" if skip else stamp for stamp, skip in zip(stamps, skipped, strict=False)]
        return list(self._clock.reader(cells).tolist()) if self._clock else []

    def _admit(self, key: str | None) -> None:
        if len(self._keys) >= MOST_KEYS:
            raise self._table.error(
                f"column '{self.columns.key}' has over {MOST_KEYS:,} keys; if each really is a stream, "
                "split them among several files"
            )
        self._keys.add(key)
