"""Thinning a long series: its rows are cut into stretches, and each stretch keeps its lowest and highest value."""

import numpy as np
from numpy.typing import NDArray

from semdb.values.vectors import Floats, Ints


def even_starts(length: int, most: int) -> Ints:
    """The first rows of at most `most` stretches of one width."""
    return np.arange(0, length, -(-length // max(most, 1)))


def extremes(values: Floats, starts: Ints) -> tuple[Floats, Floats]:
    """Each stretch's lowest and highest. They are NaN if it has no value, as when its start is the next one's too."""
    is_empty = np.diff(starts, append=len(values)) == 0
    lowest, highest = (np.where(is_empty, np.nan, pick.reduceat(values, starts)) for pick in (np.fmin, np.fmax))
    return lowest, highest


def runs(flags: NDArray[np.bool_]) -> Ints:
    """For each run of true flags, its first row and the row after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def surroundings(rows: Ints, reach: int, length: int) -> Ints:
    """These rows, and those within `reach` of one."""
    return np.unique((rows[:, None] + np.arange(-reach, reach + 1)).clip(0, length - 1))


def listed(values: Floats) -> list[float | None]:
    """For JSON, which has no NaN."""
    return [value if value == value else None for value in values.tolist()]
