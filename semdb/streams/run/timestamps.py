"""A stream's timestamps: reading them, spelling them, and placing the spans that a user marks."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import numpy as np

from semdb.errors import SemdbError, quoted
from semdb.streams.run.progress import Key
from semdb.streams.settings import Moment, Settings
from semdb.tabular.numbers import BadCell
from semdb.tabular.order import PERIODS, is_clock_change
from semdb.tabular.time_columns import TimeColumn
from semdb.tabular.times import CLOCK, DAY, LOCAL, NO_YEAR, NUMBER, ZONED, TimeReader

Mark = tuple[str, float, float]  # "normal" or "maintenance", since and until

_SPELLINGS = {CLOCK: "%H:%M:%S", NO_YEAR: "%b %d %H:%M:%S", LOCAL: "%Y-%m-%d %H:%M:%S", ZONED: "%Y-%m-%dT%H:%M:%SZ"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Timestamps:
    """`per_second` is the count of the column's units in a second, or 0 if its numbers are not Unix times."""

    def __init__(self, column: TimeColumn, per_second: float = 0.0) -> None:
        self.column, self.per_second = column, per_second

    def read(self, stamps: list[str]) -> tuple[list[float], dict[int, str]]:
        """The times, with NaN for a missing or a bad one, and the cause for each bad one's place."""
        times, causes = self.column.reader.lenient(stamps)
        if not self.per_second and len(known := times[~np.isnan(times)]):
            units = [unit for unit in (1, 1e3, 1e6, 1e9) if 1e9 <= known[0] / unit < 4e9]
            self.per_second = max(units, default=0.0) if self.column.reader.kind == NUMBER else 1.0
        return times.tolist(), causes

    def unwrap(self, times: list[float], keys: Sequence[Key], latest: dict[Key, float]) -> None:
        """Carry times on past midnight, or New Year, from each key's `latest`."""
        if period := PERIODS.get(self.column.reader.kind):
            for place, (time, key) in enumerate(zip(times, keys, strict=True)):
                if not math.isnan(time):
                    times[place] = latest[key] = time + period * max(round((latest.get(key, time) - time) / period), 0)

    def may_restart(self, before: float, after: float) -> bool:
        """Counters and times of day do, and local times when summer time ends."""
        kind = self.column.reader.kind
        if kind == LOCAL and math.isfinite(before):
            return is_clock_change(np.array([before - 1, before, after]), np.zeros(3, np.intp))
        return kind in PERIODS or not self.per_second

    def spelled(self, time: float) -> str:
        if spelling := _SPELLINGS.get(self.column.reader.kind):
            return f"{_EPOCH + timedelta(seconds=min(time, 2.5e11)):{spelling}}"
        return f"{time:.0f}" if self.per_second else f"{time:.15g}"


def marks_of(settings: Settings, stamps: Timestamps | None) -> list[Mark]:
    """The marked spans in the stream's unit of time, or in rows if it has none."""
    marks = []
    for kind, spans in (("normal", settings.normal), ("maintenance", settings.maintenance)):
        for since, until in spans:
            try:
                start, end = _moment(since, settings, stamps, False), _moment(until, settings, stamps, True)
            except BadCell as error:
                raise SemdbError(f"--{kind}: {error}") from None
            if end < start:
                raise SemdbError(f"--{kind}: the span from {since} to {until} ends before it begins")
            marks.append((kind, start, end))
    return marks


def _moment(given: Moment, settings: Settings, stamps: Timestamps | None, is_end: bool) -> float:
    text = given.isoformat() if isinstance(given, date) else str(given)
    own = stamps.column.reader if stamps else TimeReader(settings.day_first)
    for spelling in (settings.time_format, None):
        reader = TimeReader(own.day_first, format=spelling)
        times, causes = reader.lenient([text])
        if not causes:
            break
    time, per_second = float(times[0]), stamps.per_second if stamps else 0.0
    if math.isnan(time):
        raise BadCell(f"{quoted(text)} is not a date or time")
    if reader.kind == NUMBER and own.kind in ("", NUMBER):
        return time
    if (
        not per_second
        or (reader.kind not in (LOCAL, ZONED, own.kind))
        or (own.kind in PERIODS and reader.kind != own.kind)
    ):
        raise BadCell(f"{quoted(text)} is {reader.kind}, but the rows go by {own.kind or 'their numbers'}")
    whole_day = DAY - 1e-3 if is_end and not reader.has_clock else 0
    return (time + whole_day) * per_second
