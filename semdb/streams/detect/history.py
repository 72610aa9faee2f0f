"""The latest rows of a stream, newest first and contiguous, in no more room than they need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.streams.detect.tuning import MEMORY

KEPT = MEMORY + 1500  # the longest lag, from as far back as the longest forecast


class Tape:
    """Rows lie along the last axis of `array`, from `at` on."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self.array, self.at = rows, 0

    @property
    def rows(self) -> NDArray[Any]:
        return self.array[..., self.at :]

    def add(self) -> int:
        """Make room for a row, and give its place."""
        if not self.at:
            kept = self.array[..., :KEPT]
            self.at = kept.shape[-1] // 8 + 32
            self.array = np.concatenate([np.zeros((*kept.shape[:-1], self.at), kept.dtype), kept], axis=-1)
        self.at -= 1
        return self.at
