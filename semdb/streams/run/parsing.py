"""A table's rows as keys, times and values. A bad cell is a missing one."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from itertools import compress

from semdb.archive import State
from semdb.errors import SemdbError, quoted
from semdb.files import note
from semdb.streams.detector import LARGEST, Value
from semdb.streams.run.columns import ColumnRoles
from semdb.streams.run.progress import Key, fingerprint
from semdb.streams.run.timestamps import Timestamps
from semdb.streams.settings import Settings
from semdb.tabular.columns import JOINT
from semdb.tabular.numbers import MISSING, BadCell, UnclearCell, is_number
from semdb.tabular.sheet import Sheet
from semdb.tabular.time_columns import TimeColumn
from semdb.tabular.times import is_time

OnBadCell = Callable[[str, SemdbError], None]  # takes the column's name, and an error that names the place


@dataclass
class ParsedRows:
    """Some rows, with a list for each part of them."""

    cells: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    fingerprints: list[int] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    stamps: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)  # NaN if missing
    faults: list[str | None] = field(default_factory=list)  # why a time is bad

    def __len__(self) -> int:
        return len(self.cells)

    def __add__(self, other: "ParsedRows") -> "ParsedRows":
        return ParsedRows(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))

    def where(self, wanted: list[bool]) -> "ParsedRows":
        return ParsedRows(*(list(compress(getattr(self, part.name), wanted)) for part in fields(self)))


class RowParser:
    """`saved` holds what earlier inputs have settled, which a few new rows might leave in doubt."""

    def __init__(self, table: Sheet, columns: ColumnRoles, settings: Settings, saved: State) -> None:
        self.table, self._settings = table, settings
        self.key_columns = [table.column(name) for name in columns.keys]
        self.stamps: Timestamps | None = None
        if columns.time:
            day_first = saved.get("day_first") if settings.day_first is None else settings.day_first
            clock = TimeColumn(table, [*map(table.column, columns.time)], replace(settings, day_first=day_first))
            self.stamps = Timestamps(clock)
        self._has_no_times = bool(self.stamps and self._are_mostly_bad(self.stamps, is_new=not saved))
        self._columns = [table.find(name) for name in columns.values]  # None for one that has gone
        self._numbers = {
            column: table.number_reader(
                column, settings.decimal, fix="say which with --decimal point or --decimal comma"
            )
            for name, column in zip(columns.values, self._columns, strict=True)
            if column is not None and name not in columns.categories
        }
        self._decimals = dict(saved.get("decimals", {}))

    def to_state(self) -> State:
        shown = {self.table.header[at]: reader.decimal for at, reader in self._numbers.items() if reader.decimal}
        day_first = self.stamps.column.reader.day_first if self.stamps else None
        return {"day_first": day_first, "decimals": self._decimals | shown}

    def _are_mostly_bad(self, stamps: Timestamps, is_new: bool) -> bool:
        """Then the column was wrongly chosen, or needs --time-format."""
        texts = stamps.column.of_rows([row for row in self.table.sample if not self._is_no_row(row)])
        try:
            bad = len(stamps.read(texts)[1])
        except UnclearCell:  # it is reported when its row is reached
            return False
        return 2 * bad > len(texts) and (is_new or bad > 2)

    def records(self, rows: list[list[str]], lines: list[int], is_last: bool) -> tuple[ParsedRows, SemdbError | None]:
        """The rows that hold data, up to any fault that must end the input."""
        table, fault = self.table, None
        is_data = [not self._is_no_row(cells, line) for cells, line in zip(rows, lines, strict=True)]
        if is_last and rows and is_data[-1] and not table.is_live and self._is_total(rows[-1]):
            is_data[-1] = False
            note(f"{table.place(lines[-1])}: passed over a row of totals")
        rows, lines = list(compress(rows, is_data)), list(compress(lines, is_data))
        stamps, times, causes = [""] * len(rows), [math.nan] * len(rows), dict[int, str]()
        if self.stamps:
            stamps = self.stamps.column.of_rows(rows)
            try:
                times, causes = self.stamps.read(stamps)
                if causes and self._has_no_times:
                    raise BadCell(causes[min(causes)], min(causes))
            except BadCell as error:
                fault = table.cell_error(self.stamps.column.columns, error, lines[error.place])
                rows, lines, stamps = rows[: error.place], lines[: error.place], stamps[: error.place]
                times, causes = self.stamps.read(stamps)
        faults = list(map(causes.get, range(len(rows))))
        return ParsedRows(rows, lines, list(map(fingerprint, rows)), self.keys(rows), stamps, times, faults), fault

    def keys(self, rows: list[list[str]]) -> list[Key]:
        if not self.key_columns:
            return [None] * len(rows)
        return list(map(JOINT.join, zip(*([row[at] for row in rows] for at in self.key_columns), strict=True)))

    def values(self, cells: list[str], line: int, on_bad: OnBadCell) -> list[Value]:
        values: list[Value] = []
        for column in self._columns:
            if column is None or column not in self._numbers:
                values.append(None if column is None else cells[column] or None)
                continue
            try:
                number = self._number(column, cells[column])
                values.append(None if math.isnan(number) else number)
            except UnclearCell as error:
                raise self.table.cell_error([column], error, line) from error
            except BadCell as error:
                on_bad(self.table.header[column], self.table.cell_error([column], error, line))
                values.append(None)
        return values

    def _number(self, column: int, cell: str) -> float:
        reader = self._numbers[column]
        try:
            number = reader(cell)
        except UnclearCell:
            if not (decimal := self._decimals.get(self.table.header[column])):
                raise
            reader.decimal = decimal
            number = reader(cell)
        if abs(number) > LARGEST:
            raise BadCell(f"{cell:.60} is beyond the limit of {LARGEST:g}")
        return number

    def _is_no_row(self, cells: list[str], line: int | None = None) -> bool:
        """Files joined end to end repeat their header, and an export may end with lines of words."""
        if not (cells[-1] or any(cells)):  # a bad row; where only its place counts, it is a missing value
            return bool(self.stamps or self.key_columns)
        if cells[-1] or len(cells) < 2 or any(cells[1:]) or not self.stamps or not cells[0][:1].isalpha():
            return cells == self.table.headings
        is_remark = 0 in self.stamps.column.columns and not self._settings.time_format and not is_time(cells[0])
        if is_remark and line:
            note(f"{self.table.place(line)}: passed over the remark {quoted(cells[0])}")
        return is_remark

    def _is_total(self, row: list[str]) -> bool:
        """The last row has no time of its own, but a word such as `Average`, or the sum of the rows above it."""
        if not self.stamps:
            return False
        stamp, first = self.stamps.column.of_rows([row, *self.table.sample[:1], row])[:2]
        if (is_time(stamp) or is_number(stamp)) and stamp != first:
            return False
        if stamp.replace(" ", "").isalpha() and stamp.casefold() not in MISSING and not self._settings.time_format:
            return True
        for column, read in self._numbers.items():
            with contextlib.suppress(SemdbError):
                *above, last = map(read, self.table.cells(column)[0] or [""])
                numbers = [value for value in above if value and not math.isnan(value)]
                if len(numbers) > 2 and math.isclose(sum(numbers), last, rel_tol=1e-3):
                    return True
        return False
