"""Durations as labels, such as `90 minutes` or `-1 day 2 hours`: reading them, writing them, and rounding them."""

import re
from datetime import timedelta

_SECOND = 1_000_000  # every length here is in microseconds
_WRITTEN = {"day": 86_400 * _SECOND, "hour": 3600 * _SECOND, "minute": 60 * _SECOND, "second": _SECOND}
_WORDS = _WRITTEN | {"week": 7 * _WRITTEN["day"], "millisecond": 1000, "microsecond": 1}
_WORDS |= {"hr": _WRITTEN["hour"], "min": _WRITTEN["minute"], "sec": _SECOND}
# Not `m`, `s` or `d`: `100m`, `1990s` and `3d` are seldom durations.
_UNITS = _WORDS | {f"{word}s": size for word, size in _WORDS.items()} | {"h": _WRITTEN["hour"], "ms": 1000}
_PART = re.compile(r"(?=\.?[0-9])([0-9]{0,20})(?:\.([0-9]{1,20}))? ?([a-z]+)")
_DURATION = re.compile(rf"[+-]?{_PART.pattern}(?:(?:,? and |, | |){_PART.pattern}){{0,6}}")
_SHORT_DIGITS = 3  # `90 minutes` reads at a glance, and `5400 seconds` does not

MICROSECOND = timedelta(microseconds=1)
ZERO = timedelta(0)
STARTS = frozenset("0123456789+-.")  # of any duration or time; most other labels fail this quick test


def read_duration(text: str) -> timedelta | None:
    """Amounts of falling units, to the nearest microsecond. A sign stands for them all."""
    if not (text[-1:].isalpha() and _DURATION.fullmatch(text := text.lower())):
        return None
    total, larger = 0, None
    for whole, fraction, unit in _PART.findall(text):
        size = _UNITS.get(unit)
        if size is None or (larger and size >= larger):
            return None
        scale, larger = 10 ** len(fraction), size
        total += (2 * int(whole + fraction) * size + scale) // (2 * scale)
    try:
        return MICROSECOND * (-total if text[0] == "-" else total)
    except OverflowError:
        return None


def duration_label(duration: timedelta | float) -> str:
    """Such as `1 hour 30 minutes`, for a `timedelta` or for seconds. It reads back exactly."""
    signed = (duration if isinstance(duration, timedelta) else timedelta(seconds=duration)) // MICROSECOND
    left, parts = abs(signed), []
    for unit, size in _WRITTEN.items():
        whole, left = divmod(left, size)
        amount = f"{whole}.{left:06}".rstrip("0") if size == _SECOND and left else str(whole)
        if amount != "0":
            parts.append(f"{amount} {unit}{'s' * (amount != '1')}")
    return "-" * (signed < 0) + " ".join(parts) or "0 seconds"


def for_people(text: str) -> str:
    """A duration that is long to read, rounded to its two largest units. Any other text stays as it is."""
    if text[:1] not in STARTS or (duration := read_duration(text)) is None:
        return text
    parts = _PART.findall(text.lower())
    if len(parts) <= 2 and all(len(whole + fraction) <= _SHORT_DIGITS for whole, fraction, _ in parts):
        return text
    length = duration // MICROSECOND
    units = [size for size in _WRITTEN.values() if size <= abs(length)]
    step = units[1] if len(units) > 1 else 10 ** max(len(str(abs(length))) - _SHORT_DIGITS, 0)
    try:
        return duration_label(MICROSECOND * (round(length / step) * step))
    except OverflowError:
        return text
