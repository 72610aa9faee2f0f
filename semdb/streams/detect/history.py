"""The latest rows of a stream, in an array that the kernels can search."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.streams.detect.tuning import MEMORY

KEPT_ROWS = MEMORY + 1500  # the longest lag, from as far back as the longest forecast


class History:
    """Rows along the last axis of an array: newest first, contiguous, and in little more room than they need.

    They lie in `array` from the index `newest` on. The room before that is for rows to come.
    """

    def __init__(self, rows: NDArray[Any]) -> None:
        self.array = rows
        self.newest = 0

    @property
    def rows(self) -> NDArray[Any]:
        """A view of the rows, newest first."""
        return self.array[..., self.newest :]

    def add(self) -> int:
        """Make room for a new row, and return its index in `array`, which may now be another array."""
        if not self.newest:
            kept = self.array[..., :KEPT_ROWS]
            self.newest = kept.shape[-1] // 8 + 32
            room = np.zeros((*kept.shape[:-1], self.newest), kept.dtype)
            self.array = np.concatenate([room, kept], axis=-1)
        self.newest -= 1
        return self.newest

    def rewind(self, count: int) -> None:
        """Forget so many of the newest rows. The oldest is repeated, so that there are as many as before."""
        rows = self.rows
        rows[..., :-count] = rows[..., count:]
        rows[..., -count:] = rows[..., -1:]
