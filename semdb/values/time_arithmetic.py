"""What the infix signs, sorting and totals make of times and durations."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from semdb.errors import SemdbError
from semdb.values.durations import MICROSECOND, ZERO, duration_label
from semdb.values.labels import split_count
from semdb.values.numbers import Number, number_text, whole_if_exact
from semdb.values.times import Temporal, temporal, time_label

Operand = Temporal | Number | None

_NEEDS = {
    "++": "two durations, or a time and a duration",
    "--": "two times, two durations, or a time and then a duration",
    "**": "a duration and a number",
    "//": "a duration and then a number or a duration",
    "%%": "two durations",
    "^^": "two numbers",
    "..": "two numbers",
}
_CALENDAR_UNIT = re.compile(r"[0-9] ?(?:month|year)s?\b", re.IGNORECASE)


def operand(label: str) -> Operand:
    """A time, a duration or a plain number."""
    if (value := temporal(label)) is not None:
        return value
    category, number = split_count(label)
    return None if category else number


def of_one_kind(labels: Collection[str]) -> list[datetime] | list[timedelta] | None:
    """The values of labels that are all times, or all durations.

    Among durations a plain 0 counts as one, since that is what `sum-of` gives for none.
    """
    times, durations, zeros = list[datetime](), list[timedelta](), 0
    for label in labels:
        if isinstance(value := operand(label), datetime):
            times.append(value)
        elif isinstance(value, timedelta):
            durations.append(value)
        elif value == 0:
            durations.append(ZERO)
            zeros += 1
        else:
            return None
    if times:
        return None if durations else times
    return durations if len(durations) > zeros else None


def calculated(sign: str, x: str, y: str) -> str | None:
    """The label that an arithmetic sign gives, where a side is a time or a duration. None if it has no meaning."""
    a, b = operand(x), operand(y)
    if sign in ("++", "--"):
        a, b = (ZERO if side == 0 else side for side in (a, b))
    try:
        match sign, a, b:
            case "--", datetime() as end, datetime() as start:
                return duration_label(end - start)
            case "++" | "--", datetime() as moment, timedelta() as shift:
                return time_label(moment + shift if sign == "++" else moment - shift, like=x)
            case "++", timedelta() as shift, datetime() as moment:
                return time_label(moment + shift, like=y)
            case "++" | "--", timedelta() as first, timedelta() as second:
                return duration_label(first + second if sign == "++" else first - second)
            case "**", timedelta() as length, int() | float() as factor:
                return duration_label(length * factor)
            case "**", int() | float() as factor, timedelta() as length:
                return duration_label(length * factor)
            case "//", timedelta() as length, int() | float() as divisor:
                return duration_label(length / divisor)
            case "//", timedelta() as length, timedelta() as unit:
                return number_text(whole_if_exact(length / unit))
            case "%%", timedelta() as length, timedelta() as unit:
                return duration_label(abs(length) % abs(unit) * (-1 if length < ZERO else 1))
    except OverflowError:
        raise out_of_range(sign) from None
    return None


def total_duration(durations: list[timedelta]) -> timedelta:
    try:
        return sum(durations, ZERO)
    except OverflowError:
        raise out_of_range("the sum") from None


def mean_label(values: list[Any], like: str) -> str:
    """The label of the mean of times or of durations. A time is spelled as the label `like` is."""
    first = values[0]
    offsets = sum((value - first) // MICROSECOND for value in values)
    mean = first + MICROSECOND * ((2 * offsets + len(values)) // (2 * len(values)))
    return duration_label(mean) if isinstance(mean, timedelta) else time_label(mean, like)


def out_of_range(what: str) -> SemdbError:
    return SemdbError(f"{what} goes out of range: a time lies in the years 1 to 9999, and a duration within 10^9 days")


def mismatch(sign: str, x: str, y: str) -> str:
    """Why a sign has no meaning for these labels, of which one is a time or a duration."""
    sides = " and ".join(f"|{label[:60]}>" if label else "nothing" for label in (x, y))
    cause = f"{sign} needs {_NEEDS.get(sign, 'two times or two durations')}, not {sides}"
    if _CALENDAR_UNIT.search(f"{x} {y}"):
        return f"{cause}; months and years have no fixed length, so give days"
    if x and y and sign not in ("**", "^^", "..") and None in (temporal(x), temporal(y)):
        return f"{cause}; they are written like |2024-01-31 09:30> and |90 minutes>"
    return cause
