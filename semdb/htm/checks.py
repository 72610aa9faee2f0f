"""Checks on settings, values and loaded arrays. Kernels trust whatever has passed them."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.errors import SemdbError

MAX_BITS = 2**28
MAX_SEED = 2**63 - 1
FULL_PERMANENCE = 10_000  # permanences are whole ten-thousandths, which add up alike everywhere


def whole(name: str, value: Any, low: int, high: int = MAX_BITS) -> int:
    """Return `value` as an int from `low` to `high`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise SemdbError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def finite(name: str, value: Any) -> float:
    """Return `value` as a float, refusing text, NaN and infinity."""
    try:
        if not isinstance(value, np.complexfloating) and math.isfinite(value):  # numpy would drop an imaginary part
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
    if not isinstance(value, Integral | float | np.bool_) or value not in (0, 1):
        raise SemdbError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def permanence(name: str, value: Any, zero_allowed: bool = True) -> float:
    """Return a permanence, or a change to one, that does not vanish in `fixed_point`."""
    if zero_allowed and finite(name, value) == 0:
        return 0.0
    return between(name, value, 1 / FULL_PERMANENCE, 1)


def fixed_point(value: float) -> int:
    """Return a permanence as the kernels hold it."""
    return round(value * FULL_PERMANENCE)


def stored_array(
    state: State, name: str, dtype: type[Any], shape: tuple[int | None, ...], low: float, high: float
) -> NDArray[Any]:
    """Return a private copy of `state[name]`, if it has this type, shape (None: any length) and range."""
    array = state[name]
    if not isinstance(array, np.ndarray) or array.dtype.newbyteorder("=") != dtype:
        raise SemdbError(f"{name} must be an array of {np.dtype(dtype)}")
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        raise SemdbError(f"{name} has the wrong shape, {array.shape}")
    if array.size and not (low <= array.min().item() and array.max().item() <= high):
        raise SemdbError(f"{name} holds a value outside {low:g} to {high:g}")
    return np.array(array, dtype, order="C")
