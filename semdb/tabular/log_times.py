"""The times of raw log lines. A log has few distinct dates, so each is read only once."""

import re
from datetime import date
from functools import cache

import numpy as np

from semdb.tabular.time_shapes import ZEROS, read_shape
from semdb.tabular.times import DAY, HOUR, YEAR
from semdb.values.vectors import Floats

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
_LINE = re.compile(rf"^(?:(?:{_BEFORE})(?:{_STAMP}))?.*", re.M | re.A)  # one match for each line
_EPOCH = date(1970, 1, 1)
_YEAR_2000 = (date(2000, 1, 1) - _EPOCH).days * DAY
_ORDERS = ["ymd", "mdy", "dmy"]  # of a date such as 17/06/09


class LogClock:
    """Follows one log. A time with no zone is taken as UTC, and one with no year starts in 2000."""

    def __init__(self) -> None:
        self._order = _ORDERS[0]
        self._last, self._turns = np.nan, 0

    def read(self, text: str) -> Floats:
        """Each line's time in seconds since 1970, or NaN."""
        stamps = _LINE.findall(text)
        dates = list({(day, zone, year) for day, clock, _, zone, year, _ in stamps if clock})
        starts, since_midnight = dict(zip(dates, self._midnights(dates), strict=True)), cache(_since_midnight)
        seconds = np.array(
            [
                starts[day, zone, year] + since_midnight(clock, zone) + (float("." + part) if part else 0)
                if clock
                else float(f"{unix[:10]}.{unix[10:].lstrip('.')}" if unix else "nan")
                for day, clock, part, zone, year, unix in stamps
            ],
            float,
        )
        self._carry(seconds)
        return seconds

    def _midnights(self, dates: list[tuple[str, str, str]]) -> list[float]:
        """Of the orders of day and month, take the one that reads most dates, then puts them closest together."""
        if not any(re.match(r"\d\d?[-/.]\d", day) for day, _, _ in dates):
            return [_midnight(*each, "mdy") for each in dates]
        readings = {order: [_midnight(*each, order) for each in dates] for order in (self._order, *_ORDERS)}

        def misfit(order: str) -> tuple[int, float]:
            valid = [start for start in readings[order] if not np.isnan(start)]
            return -len(valid), max(valid, default=0) - min(valid, default=0)

        self._order = min(readings, key=misfit)
        return readings[self._order]

    def _carry(self, seconds: Floats) -> None:
        """Times with no date run on past midnight, and those with no year past New Year."""
        for start, period in ((0, DAY), (_YEAR_2000, YEAR)):
            if len(rows := np.flatnonzero((seconds >= start) & (seconds < start + period))):
                steps = np.diff(seconds[rows], prepend=self._last)
                turns = self._turns + (steps < -period / 2).cumsum() - (steps > period - HOUR).cumsum()
                self._last, self._turns = seconds[rows[-1]], turns[-1]
                seconds[rows] += period * turns


def _since_midnight(clock: str, zone: str) -> float:
    parts = clock.split(":") if ":" in clock else re.findall(r"\d\d", clock)
    hour, minute, second = int(parts[0]), int(parts[1]), int(parts[2]) if len(parts) > 2 else 0
    hour = hour % 12 + 12 * (zone[1] == "P") if zone[:3] in (" AM", " PM") else hour
    return HOUR * hour + 60 * minute + second if hour <= 24 and minute < 60 and second <= 60 else np.nan


def _midnight(day: str, zone: str, year: str, order: str) -> float:
    if not day:
        return 0
    if day.isdigit():
        day = "2000"[: 8 - len(day)] + day
    elif order == "ymd" and re.fullmatch(r"\d\d[-/]\d\d[-/]\d\d", day):
        day = "20" + day
    text = f"{day} 01:00{zone}{year if day[0].isalpha() else ''}".lower()
    if not (shape := read_shape(text.translate(ZEROS))):
        return np.nan
    field = {name: int(text[start:end]) for name, (start, end) in shape.spans.items()}
    if "first" in field:
        day_first = order == "dmy" or (shape.dotted and "year" in field)
        field["day"], field["month"] = (field["first"], field["other"])[:: 1 if day_first else -1]
    number = field.get("year", 0)
    try:
        days = date(number + 2000 * (number < 100), field.get("month", shape.month), field.get("day", 0)) - _EPOCH
    except ValueError:
        return np.nan
    offset = HOUR * (shape.zone or 0) + shape.sign * (
        HOUR * field.get("zone_hour", 0) + 60 * field.get("zone_minute", 0)
    )
    return DAY * days.days - offset
