"""What the compiled parts of a detector share: they keep all they learn in arrays of fixed shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.htm.checks import MAX_SEED, stored_array, whole

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MEMORY = 4096  # rows of a stream that are kept; two weeks at a row every five minutes


class ArrayState:
    """Saves and restores `rows` and every array attribute. Arrays of integers hold places in the memory."""

    rows = 0

    def to_state(self) -> State:
        return {"rows": self.rows} | {name: array.copy() for name, array in self._arrays().items()}

    def restore(self, state: State) -> None:
        self.rows = whole("rows", state["rows"], 0, MAX_SEED)
        for name, array in self._arrays().items():
            low, high = (0, MEMORY) if array.dtype.kind == "i" else (-np.inf, np.inf)
            array[...] = stored_array(state, name, array.dtype.type, array.shape, low, high)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        """Tables as wide as the memory fill from the left, a column a row, so a young stream's state is small."""
        return {
            name.lstrip("_"): array[:, : self.rows] if array.ndim == 2 and array.shape[1] >= MEMORY else array
            for name, array in vars(self).items()
            if isinstance(array, np.ndarray)
        }
