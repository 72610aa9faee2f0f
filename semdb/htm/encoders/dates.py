"""The encoder of dates and times."""

import calendar
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any

import numpy as np

from semdb.checks import between, whole
from semdb.errors import SemdbError
from semdb.htm.checks import MAX_BITS
from semdb.htm.encoders.base import Encoder
from semdb.htm.encoders.numbers import CyclicEncoder
from semdb.htm.encoders.records import offsets_of
from semdb.htm.sdr import Indices

_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)(?:[T ]+(\d\d?)(?=:))?")


def _hour_of_day(moment: datetime) -> float:
    return (moment.hour * 3600 + moment.minute * 60 + moment.second) / 3600


def _day_of_week(moment: datetime) -> float:
    return moment.weekday() + _hour_of_day(moment) / 24


def _day_of_year(moment: datetime) -> float:
    """A leap year is squeezed into 365 days, so that it too ends where the next year starts."""
    days = moment.toordinal() - date(moment.year, 1, 1).toordinal() + _hour_of_day(moment) / 24
    return days * 365 / (365 + calendar.isleap(moment.year))


class DateEncoder(Encoder):
    """Where a moment falls in the day, the week and the year, each on a ring with `bits_per_part` bits on.

    `time_of_day` (hours), `weekday` (days) and `season` (days) say how far apart two moments must be to
    share no bit of that ring; 0 leaves the ring out. A moment is a datetime, a date or year-first text, and
    is read as its own wall clock shows it, whatever the machine's time zone.

    `weekend` (true, or its days, with Monday as 0) and `holidays` (dates, or "12-25" for every year) each add
    a part that says yes or no.
    """

    kind = "date"

    def __init__(
        self,
        *,
        time_of_day: float = 4,
        weekday: float = 2,
        season: float = 91,
        weekend: bool | Iterable[int] | None = None,
        holidays: Iterable[str | date] | None = None,
        bits_per_part: int = 21,
    ) -> None:
        self.time_of_day = between("time_of_day", time_of_day, 0, 12)
        self.weekday = between("weekday", weekday, 0, 3.5)
        self.season = between("season", season, 0, 182.5)
        self.weekend = _weekend_days(weekend)
        self.holidays = None if holidays is None else tuple(sorted(set(map(_holiday, _listed("holidays", holidays)))))
        self.bits_per_part = bits = whole("bits_per_part", bits_per_part, 1, MAX_BITS)
        self._holidays = frozenset(self.holidays or ())
        parts: dict[str, tuple[Callable[[datetime], float], float, float]] = {
            "time_of_day": (_hour_of_day, 24, self.time_of_day),
            "weekday": (_day_of_week, 7, self.weekday),
            "season": (_day_of_year, 365, self.season),
            "weekend": (self._is_weekend, 2, self.weekend is not None),  # yes and no are the halves of a ring
            "holidays": (self._is_holiday, 2, self.holidays is not None),
        }
        self.rings = {
            name: CyclicEncoder(period, size=round(min(bits * period / width, MAX_BITS)), on_bits=bits)
            for name, (_, period, width) in parts.items()
            if width
        }
        self._rings = [(parts[name][0], ring) for name, ring in self.rings.items()]
        if not self._rings:
            raise SemdbError("a date encoder needs one of time_of_day, weekday, season, weekend and holidays")
        self.size = sum(ring.size for _, ring in self._rings)
        self.on_bits = bits * len(self._rings)
        self._offsets = offsets_of([ring for _, ring in self._rings])

    def _is_weekend(self, moment: datetime) -> bool:
        return moment.weekday() in (self.weekend or ())

    def _is_holiday(self, moment: datetime) -> bool:
        day = moment.date().isoformat()
        return day in self._holidays or day[5:] in self._holidays

    def _bits(self, value: Any) -> Indices:
        moment = value if type(value) is datetime else _as_datetime(value)
        parts = [ring._bits(position(moment)) for position, ring in self._rings]
        return parts[0] if len(parts) == 1 else np.concatenate(parts) + self._offsets


def _listed(name: str, values: Any) -> list[Any]:
    """Text is a list with commas, which is easy to type in a part's settings."""
    if isinstance(values, str):
        return values.split(",")
    if not isinstance(values, Iterable):
        raise SemdbError(f"{name} must be a list, not {values!r}")
    return list(values)


def _weekend_days(weekend: Any) -> tuple[int, ...] | None:
    if weekend is None or isinstance(weekend, bool | np.bool_):
        return (5, 6) if weekend else None
    if isinstance(weekend, str) or not isinstance(weekend, Iterable):
        raise SemdbError(f"weekend must be true, false or a list of days such as [4,5], not {weekend!r}")
    return tuple(sorted({whole("a day of the weekend, where Monday is 0,", day, 0, 6) for day in weekend}))


def _holiday(day: Any) -> str:
    """Spell one date as 2024-03-29, and a yearly one as 12-25."""
    yearly = isinstance(day, str) and re.fullmatch(r"\d\d?-\d\d?", day.strip())
    try:
        spelled = _as_datetime(f"2000-{day.strip()}" if yearly else day).date().isoformat()  # a leap year
    except SemdbError:
        raise SemdbError(f"a holiday is a date such as 2024-03-29, or 12-25 for every year, not {day!r}") from None
    return spelled[5:] if yearly else spelled


def _as_datetime(value: Any) -> datetime:
    moment = value.astype("datetime64[s]").item() if isinstance(value, np.datetime64) else value
    try:
        return datetime.fromisoformat(moment.isoformat() if isinstance(moment, date) else _as_iso(moment))
    except (AttributeError, TypeError, ValueError):
        raise SemdbError(f"expected a date and time such as 2024-02-29 18:30, not {value!r}") from None


def _as_iso(text: str) -> str:
    """Respell 2024/2/9 8:30. Dates that end with the year stay unreadable, as day and month could be either."""

    def padded(found: re.Match[str]) -> str:
        year, month, day, hour = found.groups()
        return f"{year}-{month:0>2}-{day:0>2}" + (f" {hour:0>2}" if hour else "")

    return _YEAR_FIRST.sub(padded, text.strip())
