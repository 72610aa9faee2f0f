"""A stream's timestamps: reading them, spelling them, and placing the spans that a user marks.

A *timestamp* is the text in a file, and a *time* is the number that it stands for.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import numpy as np

from semdb.errors import SemdbError, quoted
from semdb.streams.detect.marks import MAINTENANCE, NORMAL, MarkedSpan
from semdb.streams.run.rows import Key
from semdb.streams.settings import Moment, Settings
from semdb.tabular.numbers import BadCell
from semdb.tabular.roles.order import is_clock_change
from semdb.tabular.roles.time_columns import TimeColumn
from semdb.tabular.times import CLOCK, DAY, LOCAL, NO_YEAR, NUMBER, PERIODS, ZONED, TimeReader

_SPELLINGS = {CLOCK: "%H:%M:%S", NO_YEAR: "%b %d %H:%M:%S", LOCAL: "%Y-%m-%d %H:%M:%S", ZONED: "%Y-%m-%dT%H:%M:%SZ"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST_SPELLED = 2.5e11  # seconds; a datetime ends with the year 9999
_UNIX_UNITS = 1, 1e3, 1e6, 1e9  # in a second
_UNIX_EARLIEST, _UNIX_LATEST = 1e9, 4e9  # seconds; a number is taken for a Unix time from 2001 to 2096


@dataclass(frozen=True)
class TimeScale:
    """The kind of a stream's timestamps, and their units in a second. It is saved, for runs that have no row."""

    kind: str = NUMBER
    per_second: float = 0.0

    def spelled(self, time: float) -> str:
        """Return a timestamp of this kind, for a time that no row has."""
        if spelling := _SPELLINGS.get(self.kind):
            return f"{_EPOCH + timedelta(seconds=min(time, _LATEST_SPELLED)):{spelling}}"
        return f"{time:.0f}" if self.per_second else f"{time:.15g}"


class Timestamps:
    """The column of a stream's times.

    `per_second` is the count of its units in a second. It is 0 while that is unknown, as for a counter of rows.
    """

    def __init__(self, column: TimeColumn) -> None:
        self.column = column
        self.per_second = 0.0

    def read(self, timestamps: list[str]) -> tuple[list[float], dict[int, str]]:
        """Return the times, with NaN for a missing or a bad one, and the cause of each bad one by its index."""
        times, causes = self.column.reader.lenient(timestamps)
        if not self.per_second:
            known = times[~np.isnan(times)]
            if len(known):
                self.per_second = _unix_unit(known[0]) if self.column.reader.kind == NUMBER else 1.0
        return times.tolist(), causes

    def unwrap(self, times: list[float], keys: Sequence[Key], latest: dict[Key, float]) -> None:
        """Carry times with no date, or no year, on past midnight or New Year. It changes `times` and `latest`."""
        period = PERIODS.get(self.column.reader.kind)
        if not period:
            return
        for index, (time, key) in enumerate(zip(times, keys, strict=True)):
            if not math.isnan(time):
                periods_past = max(round((latest.get(key, time) - time) / period), 0)
                times[index] = latest[key] = time + period * periods_past

    def may_restart(self, before: float, after: float) -> bool:
        """Whether the clock can go back so. Counters and times of day do, and local times when summer time ends."""
        kind = self.column.reader.kind
        if kind == LOCAL and math.isfinite(before):
            return is_clock_change(np.array([before - 1, before, after]), np.zeros(3, np.intp))
        return kind in PERIODS or not self.per_second

    @property
    def scale(self) -> TimeScale:
        """What the rows so far have shown of their times."""
        return TimeScale(self.column.reader.kind, self.per_second)


def _unix_unit(number: float) -> float:
    """The count of units in a second by which a number is a Unix time, or 0 if there is none."""
    return next((unit for unit in _UNIX_UNITS if _UNIX_EARLIEST <= number / unit < _UNIX_LATEST), 0.0)


def marked_spans(settings: Settings, timestamps: Timestamps | None) -> list[MarkedSpan]:
    """Return the spans that the settings mark, in the stream's unit of time, or in rows if it has none."""
    spans = []
    for mark, given_spans in ((NORMAL, settings.normal), (MAINTENANCE, settings.maintenance)):
        for since, until in given_spans:
            try:
                start = _time_of(since, settings, timestamps, is_end=False)
                end = _time_of(until, settings, timestamps, is_end=True)
            except BadCell as error:
                raise SemdbError(f"--{mark}: {error}") from None
            if end < start:
                raise SemdbError(f"--{mark}: the span from {since} to {until} ends before it begins")
            spans.append(MarkedSpan(mark, start, end))
    return spans


def _time_of(given: Moment, settings: Settings, timestamps: Timestamps | None, is_end: bool) -> float:
    """One end of a span, in the stream's unit. It may be spelled as the rows are, or in any usual way."""
    text = given.isoformat() if isinstance(given, date) else str(given)
    rows_reader = timestamps.column.reader if timestamps else TimeReader(settings.day_first)
    for spelling in (settings.time_format, None):
        reader = TimeReader(rows_reader.day_first, format=spelling)
        times, causes = reader.lenient([text])
        if not causes:
            break
    time = float(times[0])
    if math.isnan(time):
        raise BadCell(f"{quoted(text)} is not a date or time")
    if reader.kind == NUMBER and rows_reader.kind in ("", NUMBER):
        return time

    per_second = timestamps.per_second if timestamps else 0.0
    is_full_date = reader.kind in (LOCAL, ZONED)
    is_comparable = reader.kind == rows_reader.kind or (is_full_date and rows_reader.kind not in PERIODS)
    if not (per_second and is_comparable):
        raise BadCell(f"{quoted(text)} is {reader.kind}, but the rows go by {rows_reader.kind or 'their numbers'}")
    if is_end and not reader.has_clock:  # a date includes its whole day
        time += DAY - 1e-3
    return time * per_second
