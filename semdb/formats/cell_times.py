"""Cells as times, in ISO 8601 or any spelling that dateutil knows."""

import functools
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from semdb.errors import SemdbError
from semdb.formats.cell_numbers import MISSING, NumberReader, is_number

_EPOCH = datetime(1970, 1, 1)
_LEAP_YEAR = datetime(2000, 1, 1)  # fills in what a cell leaves out, so that today's date plays no part
_CLOCK = re.compile(r"(?<![\d+-])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\b\.?)?", re.I)
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([/.-])(\d\d?)(?:\2(?:\d\d){1,2})?(?![\d./-])")
_COLON_BEFORE_CLOCK = re.compile(r"(?<=/\d{4}):")  # web server logs: 10/Oct/2000:13:55:36
_ZONE_BEFORE_OFFSET = re.compile(r"(UTC|GMT)(?=[+-]\d)")  # dateutil would reverse the sign, as POSIX does
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}


class TimeReader:
    """Reads one column's cells as seconds since 1970, and a missing time as NaN.

    A time with no zone is taken as it stands, whatever the machine's zone. A bare number (a counter, Unix
    time, a spreadsheet's serial day) is returned as it is. When a date such as 01/02/2024 could be in either
    order, `other_cells` is searched for one that settles it. `fix` ends the message given when none does.
    """

    def __init__(
        self,
        day_first: bool | None = None,
        other_cells: Callable[[], Iterable[str]] = tuple,
        fix: str = "write the dates as year-month-day",
    ) -> None:
        self.day_first = day_first
        self._other_cells = other_cells
        self._fix = fix
        self._numbers = NumberReader(other_cells=other_cells)
        self._kind = ""

    def __call__(self, cell: str) -> float:
        try:
            if cell[4:5] != "-":  # fromisoformat would take some Unix times for dates
                raise ValueError
            seconds, kind = _seconds(datetime.fromisoformat(cell))
        except ValueError:
            if cell.casefold() in MISSING:
                return float("nan")
            seconds, kind = self._read_other_spelling(cell)
        if kind != self._kind:
            if self._kind:
                raise SemdbError(f"'{cell}' is {kind}, but the column began with {self._kind}")
            self._kind = kind
        return seconds

    def _read_other_spelling(self, cell: str) -> tuple[float, str]:
        if ":" not in cell and (cell.isdecimal() or is_number(cell)):
            return self._numbers(cell), "a bare number"
        date = _YEAR_LAST.search(cell)
        if date and self.day_first is None and int(date[1]) != int(date[3]):
            self.day_first = self._find_order(cell, dotted=date[2] == ".")
        if date and self.day_first is not None and int(date[3 if self.day_first else 1]) > 12:
            order = "day" if self.day_first else "month"
            raise SemdbError(f"'{cell}' does not fit this column, whose dates have the {order} first")
        try:
            return _parse(cell, bool(date and self.day_first))
        except (ValueError, OverflowError) as error:
            raise SemdbError(f"'{cell}' is not a date or time") from error

    def _find_order(self, cell: str, dotted: bool) -> bool:
        if (order := _shown_order([cell])) is not None:
            return order
        if dotted:  # no country writes the month first with dots
            return True
        if (order := _shown_order(self._other_cells())) is not None:
            return order
        raise SemdbError(f"'{cell}' could have the day or the month first; {self._fix}")


def is_time(cell: str) -> bool:
    """Tell whether the cell is a date or a time of day. Bare numbers and names such as 'May' are not."""
    if is_number(cell) or len(re.findall(r"\d+", cell)) < 2:
        return False
    try:
        _parse(cell, False)
    except (ValueError, OverflowError):
        return False
    except SemdbError:  # a time, though in a zone that cannot be read
        return True
    return True


def _shown_order(cells: Iterable[str]) -> bool | None:
    for cell in cells:
        if (date := _YEAR_LAST.search(cell)) and max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
    return None


def _seconds(moment: datetime) -> tuple[float, str]:
    if moment.tzinfo is None:
        return (moment - _EPOCH).total_seconds(), "a time with no zone"
    return (moment - _EPOCH.replace(tzinfo=UTC)).total_seconds(), "a time with a zone"


def _parse(cell: str, day_first: bool) -> tuple[float, str]:
    """dateutil is slow, so it is given the cell with its clock at midnight: one call serves a whole day."""
    cell = _COLON_BEFORE_CLOCK.sub(" ", cell)
    clock = _CLOCK.search(cell)
    if not clock:
        return _parse_day(cell, day_first)
    hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
    if hour > (12 if clock[4] else 24) or minute > 59 or second >= 61:
        raise ValueError(cell)
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4] in "pP")
    midnight, kind = _parse_day(f"{cell[: clock.start()]}00:00:00{cell[clock.end() :]}", day_first)
    return midnight + 3600 * hour + 60 * minute + second, kind


@functools.lru_cache(maxsize=4096)
def _parse_day(text: str, day_first: bool) -> tuple[float, str]:
    from dateutil import parser

    if not re.search(r"\d", text):
        raise ValueError(text)
    text = _ZONE_BEFORE_OFFSET.sub("", text)
    return _seconds(parser.parse(text, default=_LEAP_YEAR, dayfirst=day_first, tzinfos=_zone_offset))


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise SemdbError(f"the time zone '{name}' is unknown or has several meanings; write it like +01:00")
    return 3600 * _ZONE_HOURS[name]
