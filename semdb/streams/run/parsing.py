"""Reads a table's rows as keys, times and values. A bad cell is a missing one."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from itertools import compress

from semdb.archive import State
from semdb.errors import SemdbError, quoted
from semdb.files import note
from semdb.streams.detect.inputs import LARGEST, Value
from semdb.streams.run.columns import ColumnRoles
from semdb.streams.run.progress import fingerprint
from semdb.streams.run.rows import Key
from semdb.streams.run.timestamps import Timestamps
from semdb.streams.settings import Settings
from semdb.tabular.numbers import MISSING, BadCell, UnclearCell, is_number
from semdb.tabular.roles.columns import JOINT
from semdb.tabular.roles.time_columns import TimeColumn
from semdb.tabular.sheet import Sheet
from semdb.tabular.times import TimeReader, is_time

OnBadCell = Callable[[str, SemdbError], None]  # takes the column's name, and an error that names the place

_DECIMAL_FIX = "say which with --decimal point or --decimal comma"


@dataclass
class ParsedRows:
    """Some rows with their keys and times, as a list for each part of them. Their values are still text."""

    cells: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # their numbers in the input
    fingerprints: list[int] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    timestamps: list[str] = field(default_factory=list)  # as the input spells them
    times: list[float] = field(default_factory=list)  # NaN if missing or bad
    time_faults: list[str | None] = field(default_factory=list)  # why a time is bad

    def __len__(self) -> int:
        return len(self.cells)

    def __add__(self, other: "ParsedRows") -> "ParsedRows":
        return ParsedRows(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))

    def where(self, wanted: list[bool]) -> "ParsedRows":
        """Return the rows for which `wanted` is true. If it is shorter, the rows past its end are left out."""
        return ParsedRows(*(list(compress(getattr(self, part.name), wanted)) for part in fields(self)))


class RowParser:
    """Reads the rows of one input, by the roles of its columns.

    `saved` is the `to_state` of an earlier run: what its inputs settled, which a few new rows might leave in doubt.
    """

    def __init__(self, sheet: Sheet, columns: ColumnRoles, settings: Settings, saved: State | None) -> None:
        self.sheet = sheet
        self._settings = settings
        self.key_columns = [sheet.column(name) for name in columns.keys]

        # States of 0.2.0 have no `day_numbers`. They spelled typed cells otherwise, so none of their rows match.
        self.has_older_rows = saved is not None and "day_numbers" not in saved and not sheet.separator

        self.timestamps: Timestamps | None = None
        self._times_are_unreadable = False
        if columns.time:
            if saved and settings.day_first is None:
                settings = replace(settings, day_first=saved["day_first"])
            self.timestamps = Timestamps(TimeColumn(sheet, [sheet.column(name) for name in columns.time], settings))
            if saved:  # numbers must go on meaning what they did, and older states never took them for days
                self.timestamps.column.reader.may_be_days = saved.get("day_numbers", False)
            self._times_are_unreadable = self._are_mostly_bad(self.timestamps, is_new_stream=not saved)

        self._value_columns = [sheet.find(name) for name in columns.values]  # None for one that has gone
        self._number_readers = {
            column: sheet.number_reader(column, settings.decimal, fix=_DECIMAL_FIX)
            for name, column in zip(columns.values, self._value_columns, strict=True)
            if column is not None and name not in columns.categories
        }
        self._saved_decimals: dict[str, str] = dict(saved["decimals"]) if saved else {}

    def to_state(self) -> State:
        """Return what the rows have settled: how the times are written, and each column's decimal mark."""
        decimals = dict(self._saved_decimals)
        for column, reader in self._number_readers.items():
            if reader.decimal:
                decimals[self.sheet.header[column]] = reader.decimal
        clock = self.timestamps.column.reader if self.timestamps else TimeReader()
        state = {"day_first": clock.day_first, "decimals": decimals}
        return state if self.has_older_rows else state | {"day_numbers": clock.may_be_days}

    def parse(self, rows: list[list[str]], lines: list[int], is_last: bool) -> tuple[ParsedRows, SemdbError | None]:
        """Return the rows that hold data, up to any fault that must end the input, and that fault."""
        is_data = [self._is_data(cells, line) for cells, line in zip(rows, lines, strict=True)]
        if is_last and rows and is_data[-1] and not self.sheet.is_live and self._is_total(rows[-1]):
            is_data[-1] = False
            note(f"{self.sheet.place(lines[-1])}: passed over a row of totals")
        rows = list(compress(rows, is_data))
        lines = list(compress(lines, is_data))

        fault = None
        spelled, times, causes = [""] * len(rows), [math.nan] * len(rows), dict[int, str]()
        if self.timestamps:
            spelled = self.timestamps.column.of_rows(rows)
            try:
                times, causes = self.timestamps.read(spelled)
                if causes and self._times_are_unreadable:
                    first = min(causes)
                    raise BadCell(causes[first], first)
            except BadCell as error:
                fault = self.sheet.cell_error(self.timestamps.column.columns, error, lines[error.place])
                rows, lines, spelled = rows[: error.place], lines[: error.place], spelled[: error.place]
                times, causes = self.timestamps.read(spelled)
        time_faults = list(map(causes.get, range(len(rows))))
        fingerprints = list(map(fingerprint, rows))
        return ParsedRows(rows, lines, fingerprints, self._keys(rows), spelled, times, time_faults), fault

    def values(self, cells: list[str], line: int, on_bad_cell: OnBadCell) -> list[Value]:
        """Return a row's watched values. A cell that only an option could settle raises an error."""
        values: list[Value] = []
        self.has_older_rows = False  # this one is new, and later inputs can be matched with it
        for column in self._value_columns:
            if column is None:
                values.append(None)
            elif column not in self._number_readers:
                values.append(cells[column] or None)
            else:
                try:
                    values.append(self._number(column, cells[column]))
                except UnclearCell as error:
                    raise self.sheet.cell_error([column], error, line) from error
                except BadCell as error:
                    on_bad_cell(self.sheet.header[column], self.sheet.cell_error([column], error, line))
                    values.append(None)
        return values

    def _keys(self, rows: list[list[str]]) -> list[Key]:
        if not self.key_columns:
            return [None] * len(rows)
        key_cells = [[row[column] for row in rows] for column in self.key_columns]
        return list(map(JOINT.join, zip(*key_cells, strict=True)))

    def _number(self, column: int, cell: str) -> float | None:
        reader = self._number_readers[column]
        try:
            number = reader(cell)
        except UnclearCell:
            saved_decimal = self._saved_decimals.get(self.sheet.header[column])
            if not saved_decimal:
                raise
            reader.decimal = saved_decimal
            number = reader(cell)
        if abs(number) > LARGEST:
            raise BadCell(f"{cell:.60} is beyond the limit of {LARGEST:g}")
        return None if math.isnan(number) else number

    def _are_mostly_bad(self, timestamps: Timestamps, is_new_stream: bool) -> bool:
        """Whether most of the first times are bad. Then the column was wrongly chosen, or needs --time-format."""
        spelled = timestamps.column.of_rows([row for row in self.sheet.sample if self._is_data(row)])
        try:
            _, causes = timestamps.read(spelled)
        except UnclearCell:  # it is reported when its row is reached
            return False
        return 2 * len(causes) > len(spelled) and (is_new_stream or len(causes) > 2)

    def _is_data(self, cells: list[str], line: int | None = None) -> bool:
        """Whether a row is data, and not empty, a repeated header or a remark. With a `line`, a remark is noted."""
        if not any(cells):  # where only a row's position counts, it is a missing value
            return not (self.timestamps or self.key_columns)
        is_lone_word = len(cells) > 1 and not cells[-1] and not any(cells[1:]) and cells[0][:1].isalpha()
        if not (is_lone_word and self.timestamps):
            return cells != self.sheet.headings  # files that were joined end to end repeat their header
        is_remark = 0 in self.timestamps.column.columns and not self._settings.time_format and not is_time(cells[0])
        if is_remark and line:
            note(f"{self.sheet.place(line)}: passed over the remark {quoted(cells[0])}")
        return not is_remark

    def _is_total(self, row: list[str]) -> bool:
        """Whether a last row sums up the others: it has no time of its own, but a word such as `Average`, or a sum."""
        if not self.timestamps:
            return False
        timestamp, first_timestamp = self.timestamps.column.of_rows([row, *(self.sheet.sample[:1] or [row])])
        if (is_time(timestamp) or is_number(timestamp)) and timestamp != first_timestamp:
            return False
        is_word = timestamp.replace(" ", "").isalpha() and timestamp.casefold() not in MISSING
        if is_word and not self._settings.time_format:
            return True
        return any(map(self._ends_in_its_sum, self._number_readers))

    def _ends_in_its_sum(self, column: int) -> bool:
        with contextlib.suppress(SemdbError):
            *above, last = map(self._number_readers[column], self.sheet.cells(column)[0] or [""])
            numbers = [number for number in above if number and not math.isnan(number)]
            return len(numbers) > 2 and math.isclose(sum(numbers), last, rel_tol=1e-3)
        return False
