"""What a detector takes: values and times, checked and brought to plain types."""

import math
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from semdb.checks import finite
from semdb.errors import SemdbError

Value = float | str | None  # a number, a label, or None if it is missing
Observation = Value | Mapping[str, Value]  # one row: a bare value, or values by column

LARGEST = 1e150  # so that a value's square is finite


def as_value(given: Any) -> Value:
    """Return a label as it is, a number of any type as a float, and None for None and NaN."""
    if given is None or isinstance(given, str):
        return given
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if abs(number) > LARGEST:
        raise SemdbError(f"a value must be text, None, or a number within ±{LARGEST:g}, not {given!r}")
    return None if math.isnan(number) else number


def as_time(given: date | float) -> float:
    """Return a number as it is, and a date or datetime as seconds since 1970. One with no zone is taken as UTC."""
    if type(given) is float and math.isfinite(given):
        return given
    if isinstance(given, datetime):
        return (given if given.tzinfo else given.replace(tzinfo=UTC)).timestamp()
    if isinstance(given, date):
        return datetime(given.year, given.month, given.day, tzinfo=UTC).timestamp()
    return finite("a time that is not a date", given)
