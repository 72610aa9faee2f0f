"""Lengths of time as people write them."""

import math
import re
from datetime import timedelta

from semdb.errors import SemdbError, quoted

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_UNITS: dict[str, float] = {"ms": 0.001, "millisecond": 0.001, "sec": 1, "min": 60, "hr": 3600}
_UNITS |= _SECONDS | {name[0]: seconds for name, seconds in _SECONDS.items()}
_SHOWN = [(name, seconds) for name, seconds in reversed(_SECONDS.items()) if name != "week"]
_ROUND = (1, 1.5, 2, 3, 4, 5, 6, 7, 8, 9, 10)


def parse_duration(text: str) -> float:
    """Seconds, from a text such as "5m", "1.5h" or "3 days"."""
    found = re.fullmatch(r"(\d{1,12}(?:\.\d*)?|\.\d+) *(ms|[a-z]+?)s?", text.strip().lower())
    if not found or found[2] not in _UNITS:
        raise SemdbError(f"{quoted(text)} is not a duration; write it like 30s, 5m, 1.5h or '3 days'")
    return float(found[1]) * _UNITS[found[2]]


def seconds_of(duration: str | float | timedelta | None) -> float | None:
    if isinstance(duration, timedelta):
        return duration.total_seconds()
    return duration if duration is None or isinstance(duration, int | float) else parse_duration(str(duration))


def _unit(seconds: float) -> tuple[str, int]:
    return next((unit for unit in _SHOWN if seconds >= unit[1]), _SHOWN[-1])


def duration_text(seconds: float) -> str:
    """Such as "3 days" or "1.5 hours"."""
    name, size = _unit(seconds)
    amount = f"{seconds / size:.{1 if 1 <= seconds / size < 10 else 0 if seconds >= 1 else 3}f}"
    amount = amount.rstrip("0").removesuffix(".") if "." in amount else amount
    return f"{amount} {name}{'s' * (amount != '1')}"


def rounded_up(seconds: float) -> float:
    """To a round number of its unit, and at least a minute."""
    size = _unit(seconds := max(seconds, 60))[1]
    scale = size * 10 ** math.floor(math.log10(seconds / size))
    rounded = next(step * scale for step in _ROUND if step * scale >= seconds)
    return float(min([rounded, *(unit for _, unit in _SHOWN if unit >= seconds)]))
