"""The encoder of dates and times."""

import calendar
import re
from datetime import date, datetime
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.htm.checks import MAX_BITS, between, whole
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
    """

    kind = "date"

    def __init__(
        self, *, time_of_day: float = 4, weekday: float = 2, season: float = 91, bits_per_part: int = 21
    ) -> None:
        self.time_of_day = between("time_of_day", time_of_day, 0, 12)
        self.weekday = between("weekday", weekday, 0, 3.5)
        self.season = between("season", season, 0, 182.5)
        self.bits_per_part = bits = whole("bits_per_part", bits_per_part, 1)
        parts = [
            (_hour_of_day, 24, self.time_of_day),
            (_day_of_week, 7, self.weekday),
            (_day_of_year, 365, self.season),
        ]
        self._rings = [
            (position, CyclicEncoder(period, size=round(min(bits * period / width, MAX_BITS)), on_bits=bits))
            for position, period, width in parts
            if width
        ]
        if not self._rings:
            raise SemdbError("a date encoder needs one of time_of_day, weekday and season")
        self.size = sum(ring.size for _, ring in self._rings)
        self.on_bits = bits * len(self._rings)
        self._offsets = offsets_of([ring for _, ring in self._rings])

    def _bits(self, value: Any) -> Indices:
        moment = value if type(value) is datetime else _as_datetime(value)
        parts = [ring._bits(position(moment)) for position, ring in self._rings]
        return parts[0] if len(parts) == 1 else np.concatenate(parts) + self._offsets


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
