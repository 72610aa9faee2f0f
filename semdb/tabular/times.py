"""A column's cells as times. One format is settled for the whole column, and applied with arrays."""

import contextlib
import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import count

import numpy as np

from semdb.errors import SemdbError, quoted
from semdb.tabular.numbers import MISSING, BadCell, NumberReader, UnclearCell, is_number
from semdb.tabular.time_shapes import ZEROS, TimeShape, read_shape
from semdb.values.vectors import Floats, Ints

HOUR, DAY = 3600, 86400
YEAR = 366 * DAY  # times with no year are put in 2000, so that today's date plays no part
NUMBER, CLOCK, NO_YEAR, LOCAL, ZONED = (
    "a bare number",
    "a time of day",
    "a date with no year",
    "a time with no zone",
    "a time with a zone",
)
_COMPACT = re.compile(r"(?:1[89]|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-4])(?:[0-5]\d){0,2})?")
PERIODS = {CLOCK: DAY, NO_YEAR: YEAR}  # after which such times come round again
DAY_NUMBERS, BARE_NUMBERS = "spreadsheet", "number"  # two time formats that have names instead of codes
_SPREADSHEET_1970 = 25569  # a spreadsheet counts days from the end of 1899
_LIKELY_DAYS = 29221, 58440  # 1980 to 2059
_UNIX_TIMES = (1e9, 1e12, 1e15, 1e18)  # September 2001, in seconds and in each finer unit
_COMPACT_DATES = "compact"
_FEWEST_STEPS = 3  # equal ones, to prove which of day and month comes first


class Moment(str):
    """A cell that a workbook declares to be a time, among others that are text. It is ISO 8601, whatever they are."""

    __slots__ = ()


class TimeReader:
    """Reads a column, in parts if need be, as seconds since 1970. A missing time is NaN.

    A time with no zone is taken as it stands, whatever the machine's zone. `whole_column` settles a date such as
    01/02/2024, and what bare numbers are: dates if all are like 20250131; a spreadsheet's day numbers if they stand
    among dates, or if `may_be_days` and all are such; and otherwise themselves, as Unix times are.
    """

    def __init__(
        self,
        day_first: bool | None = None,
        whole_column: Callable[[], Iterable[str]] = tuple,
        format: str | None = None,
        fix: str = "say which with --day-first or --month-first",
        may_be_days: bool = False,
        decimal: str | None = None,
    ) -> None:
        self.day_first, self.kind, self.has_clock = day_first, "", False
        self._whole_column, self._format, self._fix = whole_column, format, fix
        self._numbers, self.may_be_days = NumberReader(decimal, whole_column), may_be_days
        self.numbers_are: str | None = None  # settled at the first bare number
        if format in (DAY_NUMBERS, BARE_NUMBERS):
            self._format, self.numbers_are = None, format

    def __call__(self, cells: list[str]) -> Floats:
        """Raises BadCell for the first cell that is at fault."""
        if not cells:
            return np.empty(0)
        if self._format:
            return self._by_format(cells)
        text = "\0".join(cells).lower()
        text = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")
        numbers = defaultdict[str, int](count().__next__)
        shapes = np.fromiter(map(numbers.__getitem__, text.translate(ZEROS).split("\0")), np.intp, len(cells))
        lengths = np.array(list(map(len, numbers)))[shapes] + 1
        digits = np.frombuffer(text.encode("ascii", "replace"), np.uint8) - ord("0")
        starts, seconds, faults = lengths.cumsum() - lengths, np.full(len(cells), np.nan), list[BadCell]()
        groups = np.split(shapes.argsort(kind="stable"), np.bincount(shapes).cumsum()[:-1])
        for shape, rows in zip(numbers, groups, strict=False):
            if faults and rows[0] > min(fault.place for fault in faults):
                break
            try:
                if shape not in MISSING:
                    seconds[rows] = self._read(shape, cells, rows, digits, starts[rows])
            except SemdbError as error:
                faults.append(error if isinstance(error, BadCell) else BadCell(str(error), int(rows[0])))
        if faults:
            raise min(faults, key=lambda fault: fault.place)
        return seconds

    def lenient(self, cells: list[str]) -> tuple[Floats, dict[int, str]]:
        """Take bad cells for missing, and give the cause for each one's place. UnclearCell is still raised."""
        seconds, causes, spans = np.full(len(cells), np.nan), {}, [(0, len(cells))]
        while spans:
            start, end = spans.pop()
            try:
                seconds[start:end] = self(cells[start:end])
            except UnclearCell as error:
                raise UnclearCell(str(error), start + error.place) from None
            except BadCell as error:
                causes[bad := start + error.place] = str(error)
                middle = (bad + 1 + end) // 2  # in halves, or many bad cells would take quadratic time
                spans += (middle, end), (bad + 1, middle), (start, bad)
        return seconds, causes

    def _read(self, text: str, cells: list[str], rows: Ints, digits: Ints, starts: Ints) -> Floats:
        if is_number(cells[rows[0]]):
            self.numbers_are = self.numbers_are or self._meaning_of_numbers(cells)
            if self.numbers_are != _COMPACT_DATES:
                self._keep_to(LOCAL if self.numbers_are == DAY_NUMBERS else NUMBER, cells[rows[0]])
                numbers = np.array([self._number(cells, row) for row in rows.tolist()])
                return self._from_days(numbers, cells, rows) if self.numbers_are == DAY_NUMBERS else numbers
        if not (shape := read_shape(text)):
            raise SemdbError(f"{quoted(cells[rows[0]])} is not a date or time; --time-format says how to read one")
        dated = not shape.spans.keys().isdisjoint(("day", "first"))
        kind = LOCAL if "year" in shape.spans else NO_YEAR if dated else CLOCK
        self._keep_to(ZONED if kind == LOCAL and shape.zone is not None else kind, cells[rows[0]])
        self.has_clock |= "hour" in shape.spans
        fields = {name: _number(digits, starts, *span) for name, span in shape.spans.items()}
        if "first" in fields:
            if self.day_first is None and (fields["first"] != fields["other"]).any():
                self.day_first = self._find_order(cells, shape.dotted, rows[(fields["first"] != fields["other"])][0])
            fields["day"], fields["month"] = (
                fields[name] for name in ("other", "first")[:: -1 if self.day_first else 1]
            )
        seconds, valid = _seconds(shape, fields, len(rows))
        if not valid.all():
            place = valid.argmin()
            swapped = "first" in fields and fields["month"][place] > 12 >= fields["day"][place]
            order = f"does not fit this column, whose dates have the {'day' if self.day_first else 'month'} first"
            raise BadCell(
                f"{quoted(cells[rows[place]])} {order if swapped else 'is not a date or time'}", int(rows[place])
            )
        return seconds

    def _meaning_of_numbers(self, cells: list[str]) -> str:
        if all_compact(cells) and all_compact(self._whole_column()):
            return _COMPACT_DATES
        if are_day_numbers(filter(is_number, cells)):
            column = [*cells, *self._whole_column()]
            among_dates = self.kind == LOCAL or any(kind_of(cell) == LOCAL for cell in column if not is_number(cell))
            if (among_dates or self.may_be_days) and are_day_numbers(filter(is_number, column)):
                return DAY_NUMBERS
        return BARE_NUMBERS

    def _from_days(self, days: Floats, cells: list[str], rows: Ints) -> Floats:
        if not (valid := (days > 60) & (days < 1e6)).all():  # spreadsheets disagree before March 1900
            raise BadCell(f"{quoted(cells[(row := int(rows[valid.argmin()]))])} is not a spreadsheet's day number", row)
        self.has_clock |= bool((days % 1).any())
        seconds = (days - _SPREADSHEET_1970) * DAY
        # Five decimals, as spreadsheets often save, are within half a second of the time that was meant.
        return np.round(seconds, 3 if max(len(cells[row]) for row in rows.tolist()) > 14 else 0)

    def _number(self, cells: list[str], row: int) -> float:
        try:
            return self._numbers(cells[row])
        except BadCell as error:
            raise type(error)(str(error), row) from None

    def _keep_to(self, kind: str, cell: str) -> None:
        if (self.kind or kind) != kind:
            raise SemdbError(f"{quoted(cell)} is {kind}, but the column began with {self.kind}")
        self.kind = kind

    def _find_order(self, cells: list[str], dotted: bool, place: int) -> bool:
        """A number above 12 shows it. So do dots, and a column that is evenly spaced in only one of the two."""
        unclear = UnclearCell(f"{quoted(cells[place])} could have the day or the month first; {self._fix}", int(place))
        for column in (cells.copy, self._whole_column):
            for cell in (cells := list(dict.fromkeys(column())) or cells):
                pair = re.search(r"(?<![\d:./-])(\d\d?)[/.-] ?(\d\d?)(?![\d:])", cell)
                if pair and max(int(pair[1]), int(pair[2])) > 12:
                    return int(pair[1]) > 12
            if dotted:  # no country writes the month first with dots
                return True
        with contextlib.suppress(BadCell):
            even = [_is_even(TimeReader(order)(cells)) for order in (True, False)]
            if even[0] != even[1]:
                return even[0]
        raise unclear

    def _by_format(self, cells: list[str]) -> Floats:
        spelling, seconds = str(self._format), dict.fromkeys(cells, np.nan)
        has_year, has_date = (bool(re.search(f"%[{codes}]", spelling)) for codes in ("YyGcx", "YyGcxdjmbB"))
        self.has_clock = bool(re.search("%[HIcX]", spelling))
        self.kind = ZONED if "%z" in spelling else LOCAL if has_year else NO_YEAR if has_date else CLOCK
        for cell in [cell for cell in seconds if cell.casefold() not in MISSING]:
            try:
                if type(cell) is Moment:
                    moment = datetime.fromisoformat(cell)
                else:
                    moment = datetime.strptime(cell + " 2000" * (not has_year), spelling + " %Y" * (not has_year))
            except (ValueError, re.error):
                raise BadCell(
                    f"{quoted(cell)} does not fit the time format {quoted(spelling)}", cells.index(cell)
                ) from None
            seconds[cell] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return np.array([seconds[cell] for cell in cells])


def _number(digits: Ints, starts: Ints, start: int, end: int) -> Ints:
    number = digits[starts + start].astype(np.int64)
    for place in range(start + 1, min(end, start + 9)):
        number = 10 * number + digits[starts + place]
    return number


def _seconds(shape: TimeShape, fields: dict[str, Ints], size: int) -> tuple[Floats, np.typing.NDArray[np.bool_]]:
    """Each cell's time, and whether its fields are in range."""

    def field(name: str, otherwise: int = 0) -> Ints:
        return fields[name] if name in fields else np.full(size, otherwise)

    def first_day(months: Ints) -> Ints:
        return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)

    width = {name: min(end - start, 9) for name, (start, end) in shape.spans.items()}
    year, day, hour, minute, second = field("year", 2000), field("day", 1), *map(field, ("hour", "minute", "second"))
    year = year + np.where(year < 69, 2000, 1900) if width.get("year") == 2 else year  # as POSIX has it
    month = 3 * fields["quarter"] - 2 if "quarter" in fields else field("month", shape.month or 1)
    days = first_day(months := 12 * (year - 1970) + month - 1) + day - 1
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (days < first_day(months + 1))
    if "week" in fields:  # the first has the 4th of January
        days = days + 3 - (days + 6) % 7 + 7 * (fields["week"] - 1) + field("weekday", 1) - 1
        valid &= (fields["week"] >= 1) & (fields["week"] <= 53)
    valid &= (hour <= (12 if shape.half else 24)) & (minute < 60) & (second <= 60)
    valid &= (field("zone_hour") <= 14) & np.isin(field("zone_minute"), (0, 30, 45))
    hour = hour % 12 + 12 * (shape.half == "p") if shape.half else hour
    offset = HOUR * (shape.zone or 0) + shape.sign * (HOUR * field("zone_hour") + 60 * field("zone_minute"))
    whole = DAY * days + HOUR * hour + 60 * minute + second - offset
    return whole + field("fraction") / 10 ** width.get("fraction", 0), valid


def _is_even(seconds: Floats) -> bool:
    """Are the distinct times a fixed number of seconds, or of months, apart?"""
    moments = np.unique(seconds[~np.isnan(seconds)]).astype("datetime64[s]")
    steps = [np.diff(times.astype(np.int64)) for times in (moments, moments.astype("datetime64[M]"))]
    return len(moments) > _FEWEST_STEPS and any(0 < each.min() == each.max() for each in steps)


def all_compact(cells: Iterable[str]) -> bool:
    """Are these all like 20250131 or 202501311504?"""
    return all(_COMPACT.fullmatch(cell) or cell.casefold() in MISSING for cell in cells)


def are_day_numbers(cells: Iterable[str]) -> bool:
    """Are these all like 45663 or 45663.75, as a spreadsheet counts the days of our time? There must be some."""
    wholes = (re.fullmatch(r"([0-9]{5})(?:[.,][0-9]+)?", cell) for cell in cells)
    fits = (bool(whole and _LIKELY_DAYS[0] <= int(whole[1]) < _LIKELY_DAYS[1]) for whole in wholes)
    return next(fits, False) and all(fits)


def is_unix_time(cells: list[str]) -> bool:
    whole = [int(part) for cell in cells if (part := cell.partition(".")[0][:20]).isdecimal()]
    return len(whole) == len(cells) > 0 and any(start <= min(whole) <= max(whole) < 4 * start for start in _UNIX_TIMES)


def fits_format(cell: str, format: str | None) -> bool:
    """Is the cell a time under this --time-format?"""
    if format in (DAY_NUMBERS, BARE_NUMBERS):
        return are_day_numbers([cell]) and format == DAY_NUMBERS
    with contextlib.suppress(SemdbError):
        return bool(format and not np.isnan(TimeReader(format=format)([cell])[0]))
    return False


class Turns:
    """Counts how often times that lack a date have passed midnight, or those that lack a year New Year.

    A fall of over half the `period` is a turn. A rise of nearly all of it is a late line from before the turn.
    A leap of over half a year is taken back if the next leap returns to about the same date, since the dates between
    the two were wrong. Times of day do that every night, so they are not judged so.
    """

    def __init__(self, period: float) -> None:
        self._period, self._last, self._count = period, np.nan, 0
        self._leap = np.nan, np.nan, 0  # the times before and after the latest leap, and its turn

    def of(self, times: Floats) -> Ints:
        """The turns up to each of the next times. A NaN separates runs of times that do not follow one another."""
        earlier = np.append(self._last, times[:-1])
        steps = times - earlier
        turns = (steps < -self._period / 2).astype(np.int64) - (steps > self._period - HOUR)
        if self._period == YEAR:
            for row in np.flatnonzero(~(abs(steps) <= YEAR / 2)).tolist():
                turns[row] = self._turn_of_leap(earlier[row], times[row], turns[row])
        counts: Ints = self._count + turns.cumsum()
        self._last, self._count = times[-1], counts[-1]
        return counts

    def _turn_of_leap(self, before: float, after: float, turn: int) -> int:
        left_at, strayed_to, earlier_turn = self._leap
        is_return = abs(after - left_at) < YEAR / 12 and abs(before - strayed_to) < YEAR / 12
        self._leap = (np.nan, np.nan, 0) if is_return else (before, after, turn)
        return -earlier_turn if is_return else turn


@functools.lru_cache(maxsize=4096)
def kind_of(cell: str) -> str:
    """The kind of time that a cell is, or nothing. Bare numbers and names such as 'May' are no times by themselves."""
    try:
        if is_number(cell) or not read_shape(unicodedata.normalize("NFKC", cell).lower().translate(ZEROS)):
            return ""
    except SemdbError:  # a time, though in a zone that cannot be read
        return ZONED
    for day_first in (True, False):
        with contextlib.suppress(BadCell):
            (reader := TimeReader(day_first))([cell])
            return reader.kind
    return ""


def is_time(cell: str) -> bool:
    return bool(kind_of(cell))
