"""Dates"""

import re
from datetime import date

from semdb.language.registry import operator
from semdb.values import Sequence, Superposition, fresh

_DATE = re.compile(r"date: ([0-9]{1,4})([-/])([0-9]{1,2})\2([0-9]{1,2})\Z")
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


@operator("current-date")
def current_date(value: Sequence) -> Sequence:
    """Today, as `|date: YYYY-MM-DD>`.

    sa: extract-category current-date
    |date>
    """
    return fresh(f"date: {date.today()}")


@operator("day-of-the-week")
def day_of_the_week(sp: Superposition) -> Superposition:
    """The weekday of each `date: Y-M-D` or `date: Y/M/D`. Other labels give nothing.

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
