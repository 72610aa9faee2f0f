"""One input file: its new rows in batches, what their detectors make of them, and its part of a checkpoint."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from semdb.archive import State
from semdb.checks import whole
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, note
from semdb.streams.detector import Reading, Value
from semdb.streams.run.alarms import Alarms
from semdb.streams.run.columns import ColumnRoles, choose_columns, refuse_other_text, resumed_columns
from semdb.streams.run.detectors import Detectors, TaskResult, TimedObservation, run_task
from semdb.streams.run.intake import Intake, WaitingRow
from semdb.streams.run.parsing import ParsedRows, RowParser
from semdb.streams.run.progress import Key, Progress
from semdb.streams.run.rows import AlarmRow, Row
from semdb.streams.run.silences import Silences
from semdb.streams.run.summary import Summary
from semdb.streams.run.timestamps import marks_of
from semdb.streams.settings import MOST_STEPS, Settings
from semdb.tabular.columns import JOINT
from semdb.tabular.sources import open_sheet
from semdb.tabular.unfinished import UnfinishedLine
from semdb.workers import Executor

__all__ = ["Row", "RowBatch", "Source"]

MOST_KEYS = 10_000
_MOST_ROWS = 100_000  # in a batch
_MOST_FORECASTS = 1_000_000
_FEWEST_TO_SEND = 128


@dataclass
class RowBatch:
    records: ParsedRows = field(default_factory=ParsedRows)
    labels: list[tuple[str, float | None, Key, list[Value]]] = field(default_factory=list)
    by_key: dict[Key, list[TimedObservation]] = field(default_factory=lambda: defaultdict(list))
    waits: dict[Key, Callable[[], TaskResult]] = field(default_factory=dict)
    results: dict[Key, TaskResult] = field(default_factory=dict)

    def wait(self) -> None:
        self.results = {key: wait() for key, wait in self.waits.items()}


class Source:
    """`read` takes a batch and may send work away; `finish` takes it back, and alone changes the state.

    `alarms` holds the starts and ends that go with the latest rows. A sink may keep a size in `results_size`, which is
    saved with the state. If the source `is_resumable`, a last line with no line end waits for the next run.
    """

    columns: ColumnRoles

    def __init__(self, name: str, settings: Settings, saved: State | None = None, is_resumable: bool = False) -> None:
        self.name, self.settings, self.is_resumable = name, settings, is_resumable
        self._saved = saved = saved or {}
        self.resumed = "progress" in saved
        self.summary = Summary()
        self.error: SemdbError | None = None
        self.opened = self.ended = self._has_changed = False
        self.is_done = False  # the last batch has been finished, and not only read
        self.alarms: list[AlarmRow] = []
        self.results_size: int | None = saved.get("written")
        self._progress = Progress.from_state(saved["progress"], saved["detectors"]) if self.resumed else Progress()
        self._detectors = Detectors(settings, saved.get("detectors", ()), saved.get("marks", ()))
        self._silences = Silences(saved.get("silences"))
        self._waiting = WaitingRow(**saved["waiting"]) if saved.get("waiting") else None
        self._unfinished = UnfinishedLine() if is_resumable else None
        self._rows_scored: int = saved.get("rows", self._progress.everything.count)
        self._rows_read = self._rows_scored
        self._settled = {part: saved.get(part, {}) for part in ("header", "parser")}
        self._stack = contextlib.ExitStack()

    def read(
        self,
        executor: Executor | None = None,
        accept: Callable[["Source"], None] | None = None,
        idle: Callable[[], None] | None = None,
    ) -> RowBatch:
        """Take the rows that have arrived. A fault ends the source, after the rows above it."""
        batch = RowBatch()
        try:
            if not self.opened:
                if not self._open(idle):
                    self.ended = True
                    return batch
                if accept:
                    accept(self)
                self.summary.columns, self.opened = self.columns, True
            self._fill(batch)
        except SemdbError as error:
            self.error, self.ended = error, True
        for key, rows in batch.by_key.items():
            if executor and len(rows) >= _FEWEST_TO_SEND:
                batch.waits[key] = executor.submit(run_task, self._detectors.state_of(key), rows)
        return batch

    def finish(self, batch: RowBatch) -> list[Row]:
        self.is_done = self.ended
        if not self.opened:
            return []
        scored: dict[Key, Iterator[tuple[Reading, float | None]]] = {}
        for key, rows in batch.by_key.items():
            result = batch.results.get(key)
            parts = self._detectors.take_back(key, result) if result else self._detectors.run(key, rows)
            scored[key] = zip(*parts, strict=True)
        finished, silent_afters = [], []
        for label in batch.labels:
            reading, silent_after = next(scored[label[2]])
            finished.append(Row(*label, reading))
            silent_afters.append(silent_after)
        self.alarms = self._alarms.of_rows(finished, silent_afters, is_last=self.ended and not self.error)
        self.summary.add(finished, self.alarms)
        self._count(batch)
        return finished

    def notice_silence(self) -> bool:
        """While a pipe is idle, put in `alarms` the silences that have started."""
        self.alarms = self._alarms.while_idle() if self.opened else []
        self.summary.add([], self.alarms)
        self._has_changed |= bool(self.alarms)
        return bool(self.alarms)

    def close(self, keep_state: bool) -> None:
        self._stack.close()
        self.summary.waits = bool(self._unfinished and self._unfinished.text)
        if self.opened:
            intake = self._intake
            self.summary.skipped, self.summary.differing = intake.skipped, intake.differing
            self.summary.was_sorted = intake.was_sorted
            del self._intake, self._parser  # they hold the whole table
        if not keep_state:
            self._detectors.clear()

    def to_state(self) -> State | None:
        if not self._has_changed:
            return self._saved or None
        state = {"name": self.name, "waiting": self._waiting and asdict(self._waiting), "marks": self._detectors.marks}
        if not (self.opened and self._progress.everything.count):
            return self._saved | state
        return state | {
            **self._settled,
            "columns": self.columns.to_state(),
            "progress": self._progress.to_state(),
            "silences": self._silences.to_state(),
            "rows": self._rows_scored,
            "written": self.results_size,
            "detectors": [[key, self._detectors.state_of(key)] for key in self._detectors],
        }

    def _open(self, idle: Callable[[], None] | None) -> bool:
        """Say whether there is anything to go by."""
        settings, saved = self.settings, self._saved
        table = self._stack.enter_context(
            open_sheet(self.name, settings, settings.column_names(), self._unfinished, idle)
        )
        self._is_live = table.is_live
        table.pass_over_bad_rows(self._on_bad_row)
        if not table.sample:
            refuse_other_text(table, self._unfinished, [*settings.column_names(), *saved.get("header", ())])
        same_file = saved.get("name") == self.name != STANDARD_INPUT and Path(self.name).is_file()
        if self._unfinished and not table.sample:
            last = self._unfinished.cells(table)
            if self._waiting and last and not (same_file and self._waiting.begins(last, table.header)):
                table.sample = [self._waiting.row(table.header)]
            elif not (self.resumed and set(saved["header"]) & set(table.header)):
                if last:
                    self._waiting, self._has_changed = (
                        WaitingRow(dict(zip(table.header, last, strict=True)), True),
                        True,
                    )
                return False
        self.columns = resumed_columns(table, settings, saved) if self.resumed else choose_columns(table, settings)
        self._parser = parser = RowParser(table, self.columns, settings, saved.get("parser", {}))
        self._keys = set(self._detectors)
        for cells in table.parts(*parser.key_columns) if parser.key_columns and not table.is_live else ():
            self._admit(set(map(JOINT.join, zip(*cells, strict=True))))
        self._intake = Intake(parser, self._progress, self._waiting, self._unfinished, same_file)
        self._alarms = Alarms(self._silences, parser.stamps)
        self._marks = marks_of(settings, parser.stamps)
        return True

    def _admit(self, keys: set[Key]) -> None:
        self._keys |= keys
        if len(self._keys) > MOST_KEYS:
            raise SemdbError(
                f"{self._parser.table.name}: column '{self.columns.key}' has over {MOST_KEYS:,} keys; "
                "if each really is a stream, split them among several files"
            )

    def _fill(self, batch: RowBatch) -> None:
        names, parser = self.columns.values, self._parser
        forecasts = len(names) * whole("steps", self.settings.steps, 1, MOST_STEPS)
        for key, silent_after in self._detectors.mark(self._marks):
            self._silences.postpone(key, silent_after)
        records, fault = self._intake.take(min(_MOST_ROWS, max(_MOST_FORECASTS // forecasts, 1)))
        self.ended, done = self._intake.ended, 0
        try:
            for cells, line, key, stamp, moment, cause in zip(
                records.cells, records.lines, records.keys, records.stamps, records.times, records.faults, strict=True
            ):
                if key not in self._keys:
                    self._admit({key})
                values = parser.values(cells, line, self._on_bad_cell)
                if cause and parser.stamps:
                    clock = parser.stamps.column
                    self._on_bad_cell(clock.name, parser.table.cell_error(clock.columns, cause, line))
                done, self._rows_read = done + 1, self._rows_read + 1
                time = None if math.isnan(moment) else moment
                timestamp = str(self._rows_read) if not parser.stamps else "" if time is None else stamp
                if timestamp or any(value is not None for value in values):
                    batch.labels.append((timestamp, time, key, values))
                    observed = dict(zip(names, values, strict=True)) if len(names) > 1 else values[0]
                    batch.by_key[key].append((observed, time))
        finally:
            batch.records = records if done == len(records) else records.where([True] * done)
        if fault:
            raise fault

    def _on_bad_cell(self, column: str, error: SemdbError) -> None:
        if self.summary.add_bad(column, str(error)) == 1 and self._is_live:
            note(f"{error}; such cells are taken as missing")  # the summary may be far off

    def _on_bad_row(self, error: SemdbError) -> None:
        if self.summary.add_bad(None, str(error)) == 1 and self._is_live:
            note(f"{error}; such rows are passed over")

    def _count(self, batch: RowBatch) -> None:
        records, progress = batch.records, self._progress
        self._rows_scored += len(records)
        self._settled = {"header": self._parser.table.header, "parser": self._parser.to_state()}
        self._has_changed |= bool(records) or not self.error
        if records or not self.error:
            self._waiting = self._intake.waiting
        if records and self.is_resumable:
            progress.everything.add(records.fingerprints)
            progress.last_input = self._intake.span_up_to(records.lines[-1] if self.error else None)
            if self._parser.stamps:
                progress.add(records.keys, records.times, records.fingerprints)
