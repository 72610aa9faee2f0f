"""What the compiled parts of a detector share: each is a named tuple of arrays of fixed shape."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.htm.checks import stored_array

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MEMORY = 4096  # rows of a stream that are kept; two weeks at a row every five minutes


def copy_arrays(part: NamedTuple, rows: int) -> State:
    return {name: array.copy() for name, array in _filled(part, rows).items()}


def restore_arrays(part: NamedTuple, rows: int, state: State) -> None:
    """Undo `copy_arrays`. Arrays of integers hold places in the memory."""
    for name, array in _filled(part, rows).items():
        low, high = (0, MEMORY) if array.dtype.kind == "i" else (-np.inf, np.inf)
        array[...] = stored_array(state, name, array.dtype.type, array.shape, low, high)


def _filled(part: NamedTuple, rows: int) -> dict[str, NDArray[Any]]:
    """Tables as wide as the memory fill from the left, a column a row, so a young stream's state is small."""
    return {
        name: array[:, :rows] if array.ndim == 2 and array.shape[1] >= MEMORY else array
        for name, array in part._asdict().items()
        if isinstance(array, np.ndarray)
    }
