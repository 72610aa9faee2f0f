"""Dates and times"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime

from semdb.language.engine import Engine
from semdb.language.registry import operator
from semdb.values import Sequence, Superposition, fresh
from semdb.values.times import temporal, time_label

_DATE = re.compile(r"date: ([0-9]{1,4})([-/])([0-9]{1,2})\2([0-9]{1,2})\Z")
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


@operator("current-date", clock=True)
def current_date(value: Sequence) -> Sequence:
    """Give today's date, as `|date: YYYY-MM-DD>`.

    sa: extract-category current-date
    |date>
    """
    return fresh(f"date: {date.today()}")


@operator("day-of-the-week")
def day_of_the_week(sp: Superposition) -> Superposition:
    """Give the weekday of each label of the form `date: Y-M-D` or `date: Y/M/D`.

    Other labels give nothing. `weekday-of` accepts any date or time.

    sa: day-of-the-week |date: 2016-07-07>
    |day: Thursday>
    """

    def weekday(label: str) -> str | None:
        found = _DATE.search(label)
        try:
            return found and f"day: {_DAYS[date(*map(int, found.group(1, 3, 4))).weekday()]}"
        except ValueError:
            return None

    return sp.relabelled(weekday)


def _of_each_time(engine: Engine, name: str, sp: Superposition, part: Callable[[datetime], object]) -> Superposition:
    def relabel(label: str) -> str | None:
        if isinstance(moment := temporal(label), datetime):
            return str(part(moment))
        engine.note(f"{name} needs a time such as |2024-01-31 09:30>, and gave nothing for |{label[:60]}>")
        return None

    return sp.relabelled(relabel)


@operator("day-of", "date-of", pure=True)
def day_of(engine: Engine, sp: Superposition) -> Superposition:
    """Give the date of each time, without the time of day.

    A time is read in the zone in which it is written, and is not converted to UTC. The same holds for
    `week-of`, `month-of`, `year-of`, `weekday-of` and `hour-of`.

    sa: day-of |2024-01-31T23:30-05:00>
    |2024-01-31>
    """
    return _of_each_time(engine, "day-of", sp, datetime.date)


@operator("week-of", pure=True)
def week_of(engine: Engine, sp: Superposition) -> Superposition:
    """Give the year and the ISO week number of each time.

    A week starts on Monday and belongs to the year in which its Thursday falls, so the last days of
    December can be in week 1 of the next year.

    sa: week-of (|2024-01-31> + |2024-12-30>)
    |2024-W05> + |2025-W01>
    """
    return _of_each_time(engine, "week-of", sp, lambda moment: "{:04}-W{:02}".format(*moment.isocalendar()))


@operator("month-of", pure=True)
def month_of(engine: Engine, sp: Superposition) -> Superposition:
    """Give the year and the month of each time.

    sa: month-of (|2024-01-05> + |2024-01-31 09:30> + |2025-01-05>)
    2|2024-01> + |2025-01>
    """
    return _of_each_time(engine, "month-of", sp, lambda moment: f"{moment.year:04}-{moment.month:02}")


@operator("year-of", pure=True)
def year_of(engine: Engine, sp: Superposition) -> Superposition:
    """Give the year of each time, as a number.

    sa: year-of |date: 2024-01-31>
    |2024>
    """
    return _of_each_time(engine, "year-of", sp, lambda moment: moment.year)


@operator("weekday-of", pure=True)
def weekday_of(engine: Engine, sp: Superposition) -> Superposition:
    """Give the English name of the weekday of each time.

    sa: weekday-of |2024-01-31 09:30>
    |Wednesday>
    """
    return _of_each_time(engine, "weekday-of", sp, lambda moment: _DAYS[moment.weekday()])


@operator("hour-of", pure=True)
def hour_of(engine: Engine, sp: Superposition) -> Superposition:
    """Give the hour of each time, as a number from 0 to 23. A date with no time of day gives 0.

    sa: hour-of |2024-01-31 09:30>
    |9>
    """
    return _of_each_time(engine, "hour-of", sp, lambda moment: moment.hour)


@operator("current-time", clock=True)
def current_time(value: Sequence) -> Sequence:
    """Give the time now, to the second, in UTC.

    sa: current-time > |2024-01-31 09:30>
    |yes>
    """
    return fresh(time_label(datetime.now(UTC).replace(microsecond=0), like="1970-01-01T00:00:00Z"))
