"""Limits of parts, and checks of permanences and loaded arrays. Kernels trust whatever has passed them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.checks import between, finite
from semdb.errors import SemdbError

MAX_BITS = 2**28
MAX_SEED = 2**63 - 1
FULL_PERMANENCE = 10_000  # permanences are whole ten-thousandths, which add up alike everywhere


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
