"""One input of `semdb watch`: its new rows in batches, what their detectors make of them, and its saved state."""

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
from semdb.streams.detect.inputs import Value
from semdb.streams.detect.marks import MarkedSpan
from semdb.streams.detector import Reading
from semdb.streams.run.alarms import Alarms
from semdb.streams.run.columns import ColumnRoles, choose_columns, refuse_other_text, resumed_columns
from semdb.streams.run.detectors import KeyedDetectors, TaskResult, TimedObservation, run_task
from semdb.streams.run.intake import Intake, WaitingRow
from semdb.streams.run.parsing import ParsedRows, RowParser
from semdb.streams.run.progress import Progress
from semdb.streams.run.rows import AlarmRow, Key, Row
from semdb.streams.run.silences import Silences
from semdb.streams.run.summary import Summary
from semdb.streams.run.timestamps import TimeScale, marked_spans
from semdb.streams.settings import MOST_STEPS, Settings
from semdb.tabular.readers.prometheus import NoSamples
from semdb.tabular.readers.unfinished import UnfinishedLine
from semdb.tabular.roles.columns import JOINT
from semdb.tabular.sheet import Sheet
from semdb.tabular.sources import open_sheet
from semdb.workers import Executor

MOST_KEYS = 10_000

_MOST_ROWS = 100_000  # in a batch
_MOST_FORECASTS = 1_000_000  # in a batch
_FEWEST_TO_SEND = 128  # rows of one key; fewer are scored here, since sending a detector's state would cost more

UnscoredRow = tuple[str, float | None, Key, list[Value]]  # the fields of a `Row`, but for its reading


@dataclass
class RowBatch:
    """Some new rows of a source, between `Source.read` and `Source.finish`."""

    parsed: ParsedRows = field(default_factory=ParsedRows)
    rows: list[UnscoredRow] = field(default_factory=list)  # in the order of the input
    by_key: dict[Key, list[TimedObservation]] = field(default_factory=lambda: defaultdict(list))
    waits: dict[Key, Callable[[], TaskResult]] = field(default_factory=dict)  # for the keys that were sent to workers
    results: dict[Key, TaskResult] = field(default_factory=dict)

    def wait(self) -> None:
        """Wait for the workers' results."""
        self.results = {key: wait() for key, wait in self.waits.items()}


class Source:
    """One file or pipe that is watched, with a detector for each of its keys.

    `read` takes a batch of rows and may send them to workers. `finish` takes the batch back, and alone changes what
    is saved, so a run can stop between the two. `saved` is an earlier run's `to_state`. If the source `is_resumable`,
    a later run may go on from this one, and a last line with no line end waits for that.
    """

    columns: ColumnRoles  # once it is opened, or from the saved state

    def __init__(self, name: str, settings: Settings, saved: State | None = None, is_resumable: bool = False) -> None:
        self.name = name
        self.settings = settings
        self.is_resumable = is_resumable
        self.summary = Summary()
        self.alarms: list[AlarmRow] = []  # the changes of incidents that go with the latest rows
        self.error: SemdbError | None = None
        self.opened = False  # its columns are known
        self.ended = False  # its last batch has been read
        self.is_done = False  # and finished
        self.origin: str = saved["origin"] if saved else ""  # keeps its incidents' ids apart from other files'

        self._saved = saved
        self._has_changed = False
        self._waiting = WaitingRow(**saved["waiting"]) if saved and saved["waiting"] else None
        self._unfinished = UnfinishedLine() if is_resumable else None
        self._stack = contextlib.ExitStack()
        spans = [MarkedSpan(*span) for span in saved["spans"]] if saved else []

        scored = saved["scored"] if saved else None
        self.resumed = scored is not None  # an earlier run has scored rows
        self.results_size: int | None = scored["results_size"] if scored else None  # a sink's, which is saved for it
        self._saved_columns = ColumnRoles(**scored["columns"]) if scored else None
        self._header: list[str] = scored["header"] if scored else []
        self._parser_state: State | None = scored["parser"] if scored else None
        self._progress = Progress.from_state(scored["progress"]) if scored else Progress()
        silences = scored["silences"] if scored else None
        self._silences = Silences.from_state(silences, settings.retire) if silences else Silences(settings.retire)
        self._alarms = Alarms(self._silences, TimeScale(**scored["time_scale"]) if scored else TimeScale())
        self._detectors = KeyedDetectors(settings, scored["detectors"] if scored else (), spans)
        self._rows_scored: int = scored["rows"] if scored else 0
        self._rows_read = self._rows_scored
        self._keys = set(self._detectors)
        if self._saved_columns:
            self.columns = self._saved_columns

    def read(
        self,
        executor: Executor | None = None,
        on_open: Callable[["Source"], None] | None = None,
        on_idle: Callable[[], None] | None = None,
    ) -> RowBatch:
        """Take the rows that have arrived, and send each key that has many to the `executor`.

        A fault ends the source, after the rows above it. `on_open` is called once the columns are known, and
        `on_idle` again and again while a pipe has no row.
        """
        batch = RowBatch()
        try:
            if not self.opened:
                if not self._open(on_idle):
                    self.ended = True
                    return batch
                if on_open:
                    on_open(self)
                self.summary.columns = self.columns
                self.opened = True
            self._fill(batch)
        except SemdbError as error:
            is_silence = self.resumed and isinstance(error, NoSamples)  # the query matched in earlier runs
            self.error = None if is_silence else error
            self.ended = True
        for key, observations in batch.by_key.items():
            if executor and len(observations) >= _FEWEST_TO_SEND:
                batch.waits[key] = executor.submit(run_task, self._detectors.state_of(key), observations)
        return batch

    def finish(self, batch: RowBatch) -> list[Row]:
        """Score what the workers have not, and return the batch's rows with their readings. It also sets `alarms`."""
        self.is_done = self.ended
        rows, alarms = self._scored_rows(batch) if self.opened else ([], [])
        if self.ended and self.resumed and not rows and not self.summary.rows:
            alarms += self._alarms.after_empty_run()
        self._take_alarms(rows, alarms)
        return rows

    def notice_silence(self) -> bool:
        """While a pipe is idle, put in `alarms` the silences that have started. Return whether there are any."""
        self._take_alarms([], self._alarms.while_idle())
        return bool(self.alarms)

    def close(self, keep_state: bool) -> None:
        """Close the input and complete the summary. Unless `keep_state`, also let go of the detectors."""
        self._stack.close()
        self.summary.waits = bool(self._unfinished and self._unfinished.text)
        if self.opened:
            self.summary.skipped = self._intake.skipped
            self.summary.differing = self._intake.differing
            self.summary.was_sorted = self._intake.was_sorted
            del self._intake, self._parser  # they hold the whole table
        if not keep_state:
            self._detectors.clear()

    def to_state(self) -> State | None:
        """Return its part of a checkpoint, as of the latest `finish`. None if there is nothing to save."""
        if not self._has_changed:
            return self._saved
        scored = None
        if self._progress.all_rows.count:
            scored = {
                "header": self._header,
                "columns": asdict(self.columns if self.opened else self._saved_columns or self.columns),
                "parser": self._parser_state,
                "progress": self._progress.to_state(),
                "time_scale": asdict(self._alarms.scale),
                "silences": self._silences.to_state(),
                "rows": self._rows_scored,
                "results_size": self.results_size,
                "detectors": [[key, self._detectors.state_of(key)] for key in self._detectors],
            }
        return {
            "name": self.name,
            "origin": self.origin,
            "waiting": asdict(self._waiting) if self._waiting else None,
            "spans": self._detectors.spans,
            "scored": scored,
        }

    # Opening

    def _open(self, on_idle: Callable[[], None] | None) -> bool:
        """Open the input and choose its columns. Return False if it has no row to choose them by."""
        settings = self.settings
        named_columns = settings.column_names()
        sheet = self._stack.enter_context(open_sheet(self.name, settings, named_columns, self._unfinished, on_idle))
        self._is_live = sheet.is_live
        sheet.pass_over_bad_rows(self._on_bad_row)
        saved_name = self._saved["name"] if self._saved else None
        same_file = self.name == saved_name and self.name != STANDARD_INPUT and Path(self.name).is_file()
        if not sheet.sample:
            refuse_other_text(sheet, self._unfinished, [*named_columns, *self._header])
            if self._unfinished and not self._can_begin_without_rows(sheet, self._unfinished.cells(sheet), same_file):
                return False

        if self._saved_columns:
            self.columns = resumed_columns(sheet, settings, self._saved_columns, self._header)
        else:
            self.columns = choose_columns(sheet, settings)
        self._parser = parser = RowParser(sheet, self.columns, settings, self._parser_state)
        if parser.key_columns and not sheet.is_live:  # a file with too many is refused before any is scored
            for key_cells in sheet.parts(*parser.key_columns):
                self._add_keys(set(map(JOINT.join, zip(*key_cells, strict=True))))
        self._intake = Intake(parser, self._progress, self._waiting, self._unfinished, same_file)
        self._spans = marked_spans(settings, parser.timestamps)
        return True

    def _can_begin_without_rows(self, sheet: Sheet, unfinished_row: list[str] | None, same_file: bool) -> bool:
        """Whether the columns of an input with no whole row can be known. If not, its unfinished row waits.

        They are known from the saved state, or from a row that has been waiting and is now followed by another.
        """
        waiting = self._waiting
        if waiting and unfinished_row and not (same_file and waiting.begins(unfinished_row, sheet.header)):
            sheet.sample = [waiting.row(sheet.header)]
            return True
        if set(self._header) & set(sheet.header):
            return True
        if unfinished_row:
            self._waiting = WaitingRow.of(unfinished_row, sheet.header, is_alone=True)
            self._has_changed = True
        return False

    def _add_keys(self, keys: set[Key]) -> None:
        self._keys |= keys
        if len(self._keys) > MOST_KEYS:
            raise SemdbError(
                f"{self._parser.sheet.name}: column '{self.columns.key}' has over {MOST_KEYS:,} keys; "
                "if each really is a stream, split them among several files"
            )

    # Batches

    def _fill(self, batch: RowBatch) -> None:
        """Put the next new rows in a batch. At a fault, it keeps the rows above."""
        forecasts_a_row = len(self.columns.values) * whole("steps", self.settings.steps, 1, MOST_STEPS)
        for key, silent_after in self._detectors.mark(self._spans).items():
            self._silences.postpone(key, silent_after)
        parsed, fault = self._intake.take(min(_MOST_ROWS, max(_MOST_FORECASTS // forecasts_a_row, 1)))
        self.ended = self._intake.ended
        rows_before = self._rows_read
        try:
            self._add_rows(batch, parsed)
        finally:
            added = self._rows_read - rows_before
            batch.parsed = parsed if added == len(parsed) else parsed.where([True] * added)
        if fault:
            raise fault

    def _add_rows(self, batch: RowBatch, parsed: ParsedRows) -> None:
        names, parser, timestamps = self.columns.values, self._parser, self._parser.timestamps
        for cells, line, key, timestamp, number, time_fault in zip(
            parsed.cells, parsed.lines, parsed.keys, parsed.timestamps, parsed.times, parsed.time_faults, strict=True
        ):
            if key not in self._keys:
                self._add_keys({key})
            values = parser.values(cells, line, self._on_bad_cell)
            if time_fault and timestamps:
                column = timestamps.column
                self._on_bad_cell(column.name, parser.sheet.cell_error(column.columns, time_fault, line))
            self._rows_read += 1

            time = None if math.isnan(number) else number
            if not timestamps:
                timestamp = str(self._rows_read)
            elif time is None:
                timestamp = ""
            if timestamp or any(value is not None for value in values):
                batch.rows.append((timestamp, time, key, values))
                observation = dict(zip(names, values, strict=True)) if len(names) > 1 else values[0]
                batch.by_key[key].append((observation, time))

    def _scored_rows(self, batch: RowBatch) -> tuple[list[Row], list[AlarmRow]]:
        """A batch's rows with their readings, and the changes of incidents that go with them."""
        by_key: dict[Key, Iterator[tuple[Reading, float | None]]] = {}
        for key, observations in batch.by_key.items():
            if key in batch.results:
                scored = self._detectors.take_back(key, batch.results[key])
            else:
                scored = self._detectors.score(key, observations)
            by_key[key] = zip(scored.readings, scored.silent_afters, strict=True)

        rows, silent_afters = [], []
        for timestamp, time, key, values in batch.rows:
            reading, silent_after = next(by_key[key])
            rows.append(Row(timestamp, time, key, values, reading))
            silent_afters.append(silent_after)
        if rows and self._parser.timestamps:
            self._alarms.scale = self._parser.timestamps.scale
        self._record_progress(batch.parsed)
        return rows, self._alarms.of_rows(rows, silent_afters, is_last=self.ended and not self.error)

    def _take_alarms(self, rows: list[Row], alarms: list[AlarmRow]) -> None:
        """Set `alarms` to these, with the ends of the incidents of any keys that are now retired."""
        for gone, is_reported in self._silences.take_gone():
            alarms += self._alarms.of_retiring(gone, is_reported, self._detectors.retire(gone.key))
            self._keys.discard(gone.key)
            self.summary.retired.append(str(gone.key))
            self._has_changed = True
        self.alarms = alarms
        self.summary.add(rows, alarms)
        self._has_changed |= bool(alarms)

    def _on_bad_cell(self, column: str, error: SemdbError) -> None:
        if self.summary.add_bad(column, str(error)) == 1 and self._is_live:
            note(f"{error}; such cells are taken as missing")  # the summary may be far off

    def _on_bad_row(self, error: SemdbError) -> None:
        if self.summary.add_bad(None, str(error)) == 1 and self._is_live:
            note(f"{error}; such rows are passed over")

    def _record_progress(self, parsed: ParsedRows) -> None:
        """Count a finished batch into what `to_state` gives. An input that failed before any row changes nothing."""
        self._rows_scored += len(parsed)
        self._header = self._parser.sheet.header
        self._parser_state = self._parser.to_state()
        if parsed or not self.error:
            self._has_changed = True
            self._waiting = self._intake.waiting
        if parsed and self.is_resumable:
            progress = self._progress
            progress.all_rows = progress.all_rows.extended(parsed.fingerprints)
            progress.last_input = self._intake.digest_up_to(parsed.lines[-1] if self.error else None)
            if self._parser.timestamps:
                progress.add_recent(parsed.keys, parsed.times, parsed.fingerprints)
