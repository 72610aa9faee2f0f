"""Changes of the clocks for summer time, after which a load that follows people comes an hour earlier or later.

Unix times do not say where their people live, and a load need not follow its own timestamps. So the calendar only says
when the clocks may have changed, and the values say whether the cycle has moved.
"""

import functools
from dataclasses import dataclass
from datetime import date, timedelta

from semdb.streams.detect import tuning
from semdb.values.vectors import Floats

HOUR, DAY = 3_600, 86_400  # seconds
FORWARD, BACK = 1, -1

# The month and the earliest day of each Sunday on which the clocks change in North America, Europe or Australasia.
_SUNDAYS = {
    (3, 8): FORWARD,
    (3, 25): FORWARD,
    (4, 1): BACK,
    (9, 24): FORWARD,
    (10, 1): FORWARD,
    (10, 25): BACK,
    (11, 1): BACK,
}
_SMALL_UNITS = 1e3, 1e6, 1e9  # in a second
_LEAST_DATE, _GREATEST_DATE = 1e8, 1e11  # seconds; any other time is taken for a count


def second_at(time: float) -> float:
    """A second in the unit of this time, or 0 if it is no Unix time."""
    if _LEAST_DATE < time < _GREATEST_DATE:  # as nearly every time is, and this is asked at each row
        return 1.0
    for unit in _SMALL_UNITS:
        if _LEAST_DATE < time / unit < _GREATEST_DATE:
            return unit
    return 0.0


def recent_change(time: float) -> int:
    """FORWARD or BACK if the clocks have changed somewhere in the few days up to this Unix time, and otherwise 0."""
    second = second_at(time)
    if not second:
        return 0
    day = int((time / second + DAY / 2) / DAY)  # Sunday begins so much earlier in New Zealand
    days_since_sunday = (day + 4) % 7
    return _change_on(day - days_since_sunday) if days_since_sunday < tuning.CLOCK_CHANGE_DAYS else 0


def is_skipped_hour(since: float, until: float, step: float) -> bool:
    """Whether the pause between two local times is just the hour that the clocks skip in spring."""
    is_an_hour = abs(until - since - step - HOUR) <= step / 2
    is_in_the_small_hours = HOUR < until % DAY <= 4 * HOUR + step and until % HOUR <= step
    return is_an_hour and is_in_the_small_hours and _change_on(int(until // DAY)) == FORWARD


@functools.lru_cache(maxsize=16)
def _change_on(day: int) -> int:
    if not _LEAST_DATE < day * DAY < _GREATEST_DATE:
        return 0
    today = date(1970, 1, 1) + timedelta(days=day)
    for (month, earliest), change in _SUNDAYS.items():
        if today.isoweekday() == 7 and today.month == month and earliest <= today.day < earliest + 7:
            return change
    return 0


@dataclass(slots=True)
class CycleShift:
    """Tests whether a column's cycle has moved with the clocks, by a cumulative sum (CUSUM).

    Once it has been moved, the same test may move it back.
    """

    gain: float = 0.0  # by how much the moved cycle has fitted better, in usual deviations
    has_moved: bool = False

    def rows_to_move(self, value: float, past: Floats, period: int, rows: int, usual_deviation: float) -> int:
        """Take the value that is to follow `past`. `rows` are those of an hour, and negative if the clocks go back.

        Return the rows by which the cycle has moved, as soon as that is clear, and otherwise 0.
        """
        if self.has_moved:
            rows = -rows
        if period + abs(rows) >= len(past):
            return 0
        unmoved = abs(value - past.item(period - 1)) / usual_deviation
        moved = abs(value - past.item(period - 1 - rows)) / usual_deviation
        if moved < tuning.SHIFT_FIT or moved > unmoved:  # a fault fits neither, and says nothing
            self.gain = max(self.gain + unmoved - moved - tuning.SHIFT_ALLOWANCE, 0.0)
        if self.gain < tuning.SHIFT_GAIN:
            return 0
        self.gain = 0.0
        self.has_moved = not self.has_moved
        return rows
