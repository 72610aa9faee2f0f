"""Finding the time in each line of a raw log. `TimeReader` reads what is found."""

import calendar
import re
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from semdb.errors import SemdbError, quoted
from semdb.tabular.request import Request
from semdb.tabular.times import DAY, YEAR, TimeReader, turns_of
from semdb.values.vectors import Floats, Ints

MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
ZONE = "(?:UTC|GMT|[ECMP][SD]T|[CEW]ES?T|JST)"
_DATE = rf"\d{{1,4}}+[-/.]\d\d?(?:[-/.]\d{{1,4}})?|\d{{4,8}}+|{MONTH} +\d\d?(?:,? \d{{4}})?|\d\d?[-/ ]{MONTH}[-/ ]\d+"
_CLOCK = r"\d\d?:\d\d?:\d\d?|(?<=\d[-T_])\d\d[-.]\d\d[-.]\d\d|(?<=\d{6}[ T])\d{6}|\d\d:\d\d"
_ZONE = rf"(?: [AP]M\b)?(?: ?[-+][01]\d:?[034][05]\b| {ZONE}\b)?"
_LATE_YEAR = r" (?:19|20)\d\d(?=[\]:]| [A-Za-z])"
_UNIX = r"1\d{9}(?:\.\d+|(?:\d{3}){0,3})\b"
_STAMP = rf"(?:({_DATE})(?:[T:_-]|,? +))?({_CLOCK})(?:[.,:](\d{{1,9}}))?(?!\d)({_ZONE})({_LATE_YEAR})?|({_UNIX})"
# A time stands near the start, except in JSON, where it may be any field.
_BEFORE = r'(?=\{).*?"(?i:ts?|date|@?\w{0,9}time(?:stamp)?)": ?"?|.{0,120}?(?=[\dADFJMNOS])(?<![\w.:-])'
_LETTER = r"[A-Z](?=\d{4} \d\d:)"  # a level that is joined to the month and day, as in I0501
_LINE = re.compile(rf"^(?:(?:{_LETTER}|{_BEFORE})(?:{_STAMP}))?.*", re.M | re.A)  # one match for each line
_CODES = {"Y": r"\d{4}", "G": r"\d{4}", "j": r"\d{1,3}", "f": r"\d{1,6}", "z": r"(?:Z|[-+]\d\d:?\d\d)", "%": "%"}
_CODES |= dict.fromkeys("aAbBpZ", r"[A-Za-z]+") | dict.fromkeys("dmyHIMSUWVuw", r"\d\d?")  # what strptime's codes match
_DOTTED = re.compile(r"\d\d?\.\d\d?\.\d+")  # no country writes the month first with dots
_YEAR_2000 = 10_957 * DAY
_ORDERS = {"ymd": "year", "mdy": "month", "dmy": "day"}  # of a date such as 17/06/09, with what comes first

_NEAR = 92 * DAY  # between two parts of one log; a guess, above a month of rotation

Span = tuple[float, float]  # the first time and the last
Date = tuple[str, str, str]  # as they stand in a line: a date, a zone, and a year that follows the clock


class LogTimes:
    """Follows one log. A time with no zone is taken as UTC, and one with no year starts in 2000.

    That is unless another year puts it `near` the other parts of the log. Unless `by_calendar`, a year has 366 days.
    Unlike a column, a log may mix spellings. It has few distinct dates, so each is read by itself.
    """

    def __init__(self, request: Request, near: Span | None = None, by_calendar: bool = True) -> None:
        self._near, self._by_calendar = near, by_calendar
        self._request, day_first = request, request.options.day_first
        self._orders = list(_ORDERS) if day_first is None else ["dmy" if day_first else "mdy"]
        self._is_told = False
        self._last, self._turns = np.nan, 0
        spelling = request.options.time_format
        self._by_format = (_line_with(spelling), TimeReader(format=spelling)) if spelling else None
        self.has_fitted = False

    def read(self, text: str, must_fit: bool = True) -> Floats:
        """Each line's time in seconds since 1970, or NaN. Unless `must_fit`, a time format may fit no line."""
        seconds = self._read_by_format(text, must_fit, *self._by_format) if self._by_format else self._read_stamps(text)
        for start, period in ((0, DAY), (_YEAR_2000, YEAR)):  # where times with no date, and with no year, lie
            if len(rows := np.flatnonzero((seconds >= start) & (seconds < start + period))):
                if start and self._near and np.isnan(self._last):
                    self._turns = _years_to(self._near, seconds[rows[0]])
                turns = self._turns + turns_of(seconds[rows], period, self._last)
                self._last, self._turns = seconds[rows[-1]], turns[-1]
                seconds[rows] = (
                    _years_on(seconds[rows], turns) if start and self._by_calendar else seconds[rows] + period * turns
                )
        return seconds

    def _read_by_format(self, text: str, must_fit: bool, line: re.Pattern[str], reader: TimeReader) -> Floats:
        seconds = reader.lenient(line.findall(text))[0]
        self.has_fitted |= not np.isnan(seconds).all()
        if must_fit and not self.has_fitted and text.strip():
            spelling = quoted(str(self._request.options.time_format))
            raise SemdbError(f"{self._request.name}: none of its first lines has a time that fits {spelling}")
        return seconds

    def _read_stamps(self, text: str) -> Floats:
        stamps = _LINE.findall(text)
        dates = list({(day, zone, year) for day, clock, _, zone, year, _ in stamps if clock})
        starts = dict(zip(dates, self._midnights(dates), strict=True))
        clocks = list({(clock, zone) for _, clock, _, zone, _, _ in stamps if clock})
        spelled = [_spelled_clock(*each) for each in clocks]
        since_midnight = dict(zip(clocks, (TimeReader().lenient(spelled)[0] - _YEAR_2000).tolist(), strict=True))
        return np.array(
            [
                starts[day, zone, year] + since_midnight[clock, zone] + (float("." + part) if part else 0)
                if clock
                else float(f"{unix[:10]}.{unix[10:].lstrip('.')}" if unix else "nan")
                for day, clock, part, zone, year, unix in stamps
            ],
            float,
        )

    def _midnights(self, dates: list[Date]) -> list[float]:
        """Of the orders of day, month and year, take the one that reads most dates, then puts them closest together.

        A tie goes to the latest reading that is not in the future, and the user is told.
        """
        if not (short := [day for day, _, _ in dates if re.match(r"\d\d?[-/.]\d", day)]):
            return [_midnight(*each, "mdy") for each in dates]
        if len(self._orders) > 1 and all(_DOTTED.fullmatch(day) for day in short):
            return [_midnight(*each, "dmy") for each in dates]
        readings = {order: [_midnight(*each, order) for each in dates] for order in self._orders}
        valid = {order: [start for start in starts if not np.isnan(start)] for order, starts in readings.items()}
        if len(self._orders) == 1 and not (self._is_told or valid[self._orders[0]]):
            first = _ORDERS[self._orders[0]]
            raise SemdbError(f"{self._request.name}: the date {quoted(min(short))} does not have the {first} first")
        misfit = {order: (-len(starts), np.ptp(starts or [0])) for order, starts in valid.items()}
        best = [order for order in self._orders if misfit[order] == min(misfit.values())]
        if not self._is_told and len({tuple(valid[order]) for order in best}) > 1:
            next_year = datetime.now(UTC).year + 1
            years = {order: datetime.fromtimestamp(max(*valid[order], 0), UTC).year for order in best}
            best.sort(key=lambda order: -years[order] if years[order] < next_year else 0)
            first = _ORDERS["mdy" if best[0] == "ymd" and readings["ymd"] == readings["mdy"] else best[0]]
            self._request.tell(
                f"read the date {quoted(min(short))} with the {first} first; "
                "--day-first, --month-first or --time-format says otherwise"
            )
        self._is_told = True
        self._orders.sort(key=best[0].__ne__)  # it keeps later ties
        return readings[best[0]]


def _years_on(times: Floats, years: Ints) -> Floats:
    """The same days and clock times as these of the year 2000, so many years later."""
    moved = times.copy()
    for count in set(years.tolist()) - {0}:
        rows, year = years == count, min(max(2000 + count, 1), 9998)
        lacks_a_day = (times[rows] >= _YEAR_2000 + (31 + 29) * DAY) & (not calendar.isleap(year))
        moved[rows] += calendar.timegm((year, 1, 1, 0, 0, 0)) - _YEAR_2000 - DAY * lacks_a_day
    return moved


def _years_to(span: Span, time: float) -> int:
    """How many years take a time of the year 2000 nearest to the span, or 0 if none takes it near."""
    years = np.arange(-1, 10)
    moved = _years_on(np.full(len(years), time), years)
    away = np.maximum(span[0] - moved, moved - span[1]).clip(0)
    return int(years[away.argmin()]) if away.min() <= _NEAR else 0


def is_stamp(text: str) -> bool:
    """Is this text a time, and little else?"""
    found = re.match(rf"(?:[A-Z][a-z]{{2}},? (?=\d|{MONTH}))?(?:{_STAMP})", text, re.A)
    return found is not None and len(text) - found.end() <= len(" +0000 UTC")


def _line_with(spelling: str) -> re.Pattern[str]:
    """Matches each line once, and captures its first text that has the shape of this --time-format."""
    parts = re.findall(r"%(.)|(\s+)|(.)", spelling)
    if not any(code for code, _, _ in parts) or any(code and code not in _CODES for code, _, _ in parts):
        raise SemdbError(
            f"a raw log's time format is made of {' '.join('%' + code for code in _CODES)}, not {quoted(spelling)}"
        )
    shape = "".join(
        _CODES[code] if code else r"[^\S\n]+" if space else re.escape(other) for code, space, other in parts
    )
    return re.compile(rf"^(?:.{{0,1000}}?(?<!\d)({shape}))?.*", re.M | re.A)


def _spelled_clock(clock: str, zone: str) -> str:
    """With colons and two digits a field, and with the AM or PM that may stand before the zone."""
    if len(clock) != len("00:00:00") or clock[2] != ":":
        clock = ":".join(part.zfill(2) for part in (clock.split(":") if ":" in clock else re.findall(r"\d\d", clock)))
    return clock + zone[:3] if zone[:3] in (" AM", " PM") else clock


@lru_cache(maxsize=4096)
def _midnight(day: str, zone: str, year: str, order: str) -> float:
    if not day:
        return 0
    if day.isdigit():
        day = "2000"[: 8 - len(day)] + day
    elif order == "ymd" and re.fullmatch(r"\d\d[-/]\d\d[-/]\d\d", day):
        day = "20" + day
    text = f"{day} 00:00{zone.removeprefix(' AM').removeprefix(' PM')}{year if day[0].isalpha() else ''}"
    return float(TimeReader(day_first=order == "dmy").lenient([text])[0][0])
