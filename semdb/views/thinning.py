"""Choosing the rows of a long series that keep its shape."""

from collections.abc import Sequence

import numpy as np

from semdb.values.vectors import Floats, Ints


def extremes(series: Sequence[Floats], most: int) -> Ints:
    """At most about `most` rows, in order: in each stretch, every series' lowest, highest and first missing value."""
    length = len(series[0])
    if length <= most:
        return np.arange(length)
    picks = sum(2 + bool(np.isnan(values).any()) for values in series)
    width = -(-length // max(most // picks, 1))
    starts = np.arange(0, length, width)
    kept = [np.array([0, length - 1])]
    for values in series:
        stretches = np.pad(values, (0, -length % width), mode="edge").reshape(-1, width)
        missing = np.isnan(stretches)
        kept.append(starts + np.where(missing, np.inf, stretches).argmin(axis=1))
        kept.append(starts + np.where(missing, -np.inf, stretches).argmax(axis=1))
        kept.append((starts + missing.argmax(axis=1))[missing.any(axis=1)])
    return np.unique(np.concatenate(kept))


def surroundings(rows: Ints, reach: int, length: int) -> Ints:
    """These rows, and those within `reach` of one."""
    return np.unique((rows[:, None] + np.arange(-reach, reach + 1)).clip(0, length - 1))


def listed(values: Floats) -> list[float | None]:
    """For JSON, which has no NaN."""
    return [value if value == value else None for value in values.tolist()]
