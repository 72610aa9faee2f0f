"""Finding the time in each line of a raw log. `TimeReader` reads its date."""

import re
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from semdb.errors import SemdbError, quoted
from semdb.tabular.logs.shapes import first_rows, numbered
from semdb.tabular.request import Request
from semdb.tabular.time_shapes import ZEROS
from semdb.tabular.times import DAY, YEAR, TimeReader, Turns
from semdb.values.vectors import Floats, Ints

MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
ZONE = "(?:UTC|GMT|[ECMP][SD]T|[CEW]ES?T|JST)"
# These run on every line, so an optional part is `(?:part|)`, which Python matches much faster than `(?:part)?`.
_DATE = rf"\d{{1,4}}+[-/.]\d\d?(?:[-/.]\d{{1,4}}|)|\d{{4,8}}+|{MONTH} +\d\d?(?:,? \d{{4}}|)|\d\d?[-/ ]{MONTH}[-/ ]\d+"
_CLOCK = r"\d\d?:\d\d?:\d\d?|(?<=\d[-T_])\d\d[-.]\d\d[-.]\d\d|(?<=\d{6}[ T])\d{6}|\d\d:\d\d"
_ZONE = rf"(?: [AP]M\b|)(?: ?[-+][01]\d:?[034][05]\b| {ZONE}\b|)"
_LATE_YEAR = r" (?:19|20)\d\d(?=[\]:]| [A-Za-z])"
_UNIX = r"1\d{9}(?:\.\d+|(?:\d{3}){0,3})\b"
_STAMP = rf"(?:({_DATE})(?:[T:_-]|,? +)|)({_CLOCK})(?:[.,:](\d{{1,9}})|)(?!\d)({_ZONE})({_LATE_YEAR}|)|({_UNIX})"
# A time stands near the start, except in JSON, where it may be any field.
_BEFORE = r'(?=\{).*?"(?i:ts?|date|@?\w{0,9}time(?:stamp)?)": ?"?|.{0,120}?(?<![\w.:-])(?=[\dADFJMNOS])'
_LETTER = r"[A-Z](?=\d{4} \d\d:)"  # a level that is joined to the month and day, as in I0501
_PARTS = re.compile(_STAMP, re.A)
_DAY_PART, _CLOCK_PART, _FRACTION_PART, _ZONE_PART, _YEAR_PART, _UNIX_PART = range(1, 7)  # its groups
_WITHOUT_GROUPS = re.sub(r"\((?!\?)", "(?:", _STAMP)
_LINE = re.compile(rf"(?:(?:{_LETTER}|{_BEFORE})({_WITHOUT_GROUPS})|).*\n", re.A)  # one match for each line
_CODES = {"Y": r"\d{4}", "G": r"\d{4}", "j": r"\d{1,3}", "f": r"\d{1,6}", "z": r"(?:Z|[-+]\d\d:?\d\d)", "%": "%"}
_CODES |= dict.fromkeys("aAbBpZ", r"[A-Za-z]+") | dict.fromkeys("dmyHIMSUWVuw", r"\d\d?")  # what strptime's codes match
_FIELD = re.compile(r"\d\d?")  # of a clock
_DOTTED = re.compile(r"\d\d?\.\d\d?\.\d+")  # no country writes the month first with dots
_YEAR_2000 = 10_957 * DAY
_LEAP_DAY = _YEAR_2000 + (31 + 28) * DAY
_ORDERS = {"ymd": "year", "mdy": "month", "dmy": "day"}  # of a date such as 17/06/09, with what comes first

_NEAR = 92 * DAY  # between two parts of one log; a guess, above a month of rotation

Span = tuple[float, float]  # the first time and the last
Date = tuple[str, str, str]  # as they stand in a line: a date, a zone, and a year that follows the clock


class LogTimes:
    """Follows the times of one log. A time with no zone is taken as UTC.

    `read` puts a time with no year in 2000, and `dated` then gives it its year: one that puts it `near` the other
    parts of the log, or else 2001, or a leap year if the log has 29 February. In the first edition it stays in 2000,
    and each year has 366 days. Unlike a column, a log may mix spellings. It has few dates, so each is read by itself.
    """

    def __init__(self, request: Request, near: Span | None = None, is_first_edition: bool = False) -> None:
        self.near, self._is_first_edition = near, is_first_edition
        self._request, day_first = request, request.options.day_first
        self._orders = list(_ORDERS) if day_first is None else ["dmy" if day_first else "mdy"]
        self._is_told = False
        self._turns = {DAY: Turns(DAY), YEAR: Turns(YEAR)}
        self._year: int | None = None  # after 2000, in which a log without years begins
        self._long_years = set[int]()  # that were taken for common years, and then had 29 February
        spelling = request.options.time_format
        self._by_format = (_line_with(spelling), TimeReader(format=spelling)) if spelling else None
        self._has_fitted = False
        self.years_moved = 0  # by which the other parts must move, so that this part's 29 February is in a leap year

    def read(self, text: str) -> Floats:
        """Each line's time in seconds since 1970, or NaN."""
        return self._read_by_format(text, *self._by_format) if self._by_format else self._read_stamps(text)

    def found_in(self, text: str) -> NDArray[np.bool_]:
        """Whether each line has a time, in the usual spellings or in the one that was given."""
        found = np.array(list(map(bool, _LINE.findall(text + "\n"))))
        return found | list(map(bool, self._by_format[0].findall(text))) if self._by_format else found

    def dated(self, seconds: Floats) -> Floats:
        """The times that were read, in their order, running on past midnight or New Year where they lack a date."""
        for start, period in ((0, DAY), (_YEAR_2000, YEAR)):  # where times with no date, and with no year, lie
            if len(rows := np.flatnonzero((seconds >= start) & (seconds < start + period))):
                times = seconds[rows]
                turns = self._turns[period].of(times)
                if period == YEAR and not self._is_first_edition:
                    if self._year is None:
                        self._year = self._first_year(times, turns)
                    seconds[rows] = self._in_years(times, turns + self._year)
                else:
                    seconds[rows] = times + period * turns
        return seconds

    def _first_year(self, times: Floats, turns: Ints) -> int:
        """In which year after 2000 a log begins. `near` then becomes the span that its other parts are to be near."""
        near = _years_to(self.near, times[0]) if self.near else None
        year = 1 if near is None else near
        too_late = int(year + turns[leap_days][0]) % 4 if (leap_days := _is_leap_day(times)).any() else 0
        if self.near and near is not None:
            self.years_moved = -too_late
            span = moved_by_years(np.array(self.near), -too_late)
        else:
            span = moved_by_years(times[[0, 0]], year - too_late)
        self.near = float(span[0]), float(span[1])
        return year - too_late

    def _in_years(self, times: Floats, years: Ints) -> Floats:
        """A pipe may come to 29 February in what was taken for a common year. Its later dates are then a day on."""
        self._long_years |= {year for year in years[_is_leap_day(times)].tolist() if year % 4}
        moved = moved_by_years(times, years)
        for year in self._long_years:
            moved += DAY * ((years > year) | ((years == year) & (times >= _LEAP_DAY + DAY)))
        return moved

    def as_written(self, times: Floats) -> Floats:
        """Times with the dates of their lines. A pipe that has come to 29 February goes on in a leap year."""
        if not self._long_years:
            return times
        year, leap_day = min(self._long_years), np.array([_LEAP_DAY])
        taken, meant = moved_by_years(leap_day, year), moved_by_years(leap_day, year - year % 4)
        return np.where(times >= taken, times - (taken - meant), times)

    def _read_by_format(self, text: str, line: re.Pattern[str], reader: TimeReader) -> Floats:
        seconds = reader.lenient(line.findall(text))[0]
        self._has_fitted |= not np.isnan(seconds).all()
        if not self._has_fitted and text.strip():
            spelling = quoted(str(self._request.options.time_format))
            raise SemdbError(f"{self._request.name}: none of its first lines has a time that fits {spelling}")
        return seconds

    def _read_stamps(self, text: str) -> Floats:
        """Nearly every line has its own second, but few have their own minute. So only the minutes are parsed."""
        minutes, which, seconds = _by_minute(_LINE.findall(text + "\n"))
        parts = [found.groups("")[:5] if (found := _parts(minute)) else ("",) * 5 for minute in minutes]
        dates = list({(day, zone, year) for day, clock, _, zone, year in parts if clock})
        midnights = dict(zip(dates, self._midnights(dates), strict=True))
        starts = [
            midnights[day, zone, year] + _since_midnight(clock, zone) if clock else 0.0
            for day, clock, _, zone, year in parts
        ]
        times: Floats = np.array(starts)[which] + seconds[0] + seconds[1]
        return times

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


def _by_minute(stamps: list[str]) -> tuple[list[str], Ints, Floats]:
    """The stamps' minutes, which of those each stamp has, and two rows: its seconds since then, and their fraction.

    A count of seconds since 1970 has the minute "". So has a stamp that is "", whose seconds are NaN.
    """
    text = "\n".join(stamps)
    shapes, shape_of = numbered(text.translate(ZEROS).split("\n"))
    lengths = np.array(list(map(len, shapes)))[shape_of] + 1
    data, starts = np.frombuffer(text.encode(), np.uint8), lengths.cumsum() - lengths
    minutes, which, seconds = [""], np.zeros(len(stamps), np.intp), np.full((2, len(stamps)), np.nan)
    for shape, first in enumerate(first_rows(shape_of).tolist()):
        if not (parts := _parts(stamps[first])):
            continue
        rows = np.flatnonzero(shape_of == shape)
        table = sliding_window_view(data, len(stamps[first]))[starts[rows]]  # a row of characters for each stamp
        whole, fraction = _second_columns(parts)
        seconds[0, rows] = _number(table[:, whole])
        seconds[1, rows] = _number(table[:, fraction]) / 10 ** table[:, fraction].shape[1]
        if parts[_CLOCK_PART]:
            seconds[0, rows[seconds[0, rows] > 60]] = np.nan
            table[:, whole] = table[:, fraction] = ord("0")
            texts = table.view(f"S{table.shape[1]}")[:, 0]
            is_new = np.append(True, texts[1:] != texts[:-1])
            distinct, places = np.unique(texts[is_new], return_inverse=True)
            which[rows] = len(minutes) + places[is_new.cumsum() - 1]
            minutes += distinct.astype(str).tolist()
    return minutes, which, seconds


def _parts(stamp: str) -> re.Match[str] | None:
    return _PARTS.match(stamp + "]")  # a year after the clock needs something to end it


def _second_columns(parts: re.Match[str]) -> tuple[slice, slice]:
    """Where a stamp has its whole seconds, and where their fraction. Either may be empty."""
    if unix := parts[_UNIX_PART]:
        return slice(0, 10), slice(10 + ("." in unix), min(len(unix), 20))
    clock, end = parts[_CLOCK_PART], parts.end(_CLOCK_PART)
    fields = _FIELD.findall(clock)
    return slice(end - len("".join(fields[2:])), end), slice(*parts.span(_FRACTION_PART))


def _number(digits: NDArray[np.uint8]) -> Floats:
    """The number that each row of characters spells."""
    numbers: Floats = (digits - ord("0")) @ 10.0 ** np.arange(digits.shape[1])[::-1]
    return numbers


def moved_by_years(times: Floats, years: int | Ints) -> Floats:
    """The same dates and clock times, so many years later. In a common year, 29 February becomes 1 March."""
    days = np.nan_to_num(times // DAY).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    shifts: Floats = ((months + 12 * years).astype("datetime64[D]") - months).astype(float) * DAY
    return times + shifts


def _years_to(span: Span, time: float) -> int | None:
    """How many years take a time of the year 2000 nearest to the span, if any takes it near."""
    years = np.arange(-4, 10)
    moved = moved_by_years(np.full(len(years), time), years)
    away = np.maximum(span[0] - moved, moved - span[1]).clip(0)
    return int(years[away.argmin()]) if away.min() <= _NEAR else None


def _is_leap_day(times: Floats) -> NDArray[np.bool_]:
    return (times >= _LEAP_DAY) & (times < _LEAP_DAY + DAY)


def has_stamp(line: str) -> bool:
    """Does this line have a time near its start?"""
    return bool(_LINE.findall(line + "\n")[0])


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


def _since_midnight(clock: str, zone: str) -> float:
    """The seconds to a clock's minute, or NaN if there is no such minute. AM or PM may stand before the zone."""
    hour, minute = map(int, _FIELD.findall(clock)[:2])
    if zone[:3] in (" AM", " PM") and hour <= 12:
        hour = hour % 12 + 12 * zone.startswith(" PM")
    return 60.0 * (60 * hour + minute) if minute < 60 and (hour, minute) <= (24, 0) else np.nan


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
