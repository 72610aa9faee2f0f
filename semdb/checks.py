"""Checks of the arguments and settings that callers give."""

import math
from numbers import Complex, Integral, Real
from typing import Any

from semdb.errors import SemdbError


def whole(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    """Return `value` as an int from `low` to `high`."""
    is_whole = type(value) is int or isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if is_whole and type(value) is not bool and low <= int(value) <= high:
        return int(value)
    limits = f" from {low:,} to {high:,}" if high < math.inf else f" of {low:,} or more" * (low > -math.inf)
    raise SemdbError(f"{name} must be a whole number{limits}, not {value!r}")


def finite(name: str, value: Any) -> float:
    """Return `value` as a float, refusing text, NaN and infinity."""
    try:
        is_real = isinstance(value, float | Real) or not isinstance(value, Complex)  # numpy drops an imaginary part
        if is_real and math.isfinite(value):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise SemdbError(f"{name} must be a finite number, not {value!r}")


def between(name: str, value: Any, low: float, high: float) -> float:
    """Return `value` as a float from `low` to `high`."""
    number = finite(name, value)
    if not low <= number <= high:
        raise SemdbError(f"{name} must be from {low:g} to {high:g}, not {value!r}")
    return number


def positive(name: str, value: Any) -> float:
    """Return `value` as a float above zero."""
    number = finite(name, value)
    if number <= 0:
        raise SemdbError(f"{name} must be above 0, not {value!r}")
    return number


def flag(name: str, value: Any) -> bool:
    """Return `value` as a bool, refusing text such as "false"."""
    if getattr(value, "ndim", 0) or value not in (0, 1):
        raise SemdbError(f"{name} must be true or false, not {value!r}")
    return bool(value)
