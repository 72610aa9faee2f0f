"""How far a signal, and its means over the last few rows, are from every level they have had before."""

import math

import numpy as np

from semdb.htm.jit import inlined, kernel
from semdb.streams.arrays import MEMORY, ArrayState, Floats

_WINDOWS = (1, 3, 9, 27)
_LONGEST = _WINDOWS[-1]
_RING = MEMORY + 2 * _LONGEST
_FEWEST_KNOWN = 20
_ECHO = 0.84  # of a vote is left a row later, since the longer windows take a few rows to join in


class Novelty(ArrayState):
    """Each window votes with the distance to the nearest level in memory, as a share of their spread.

    With `settling`, the first quarter of the signal's life is forgotten: it suits a signal that is wild
    until something else has been learned. Windows below `shortest` rows are left out.
    """

    def __init__(self, settling: bool = False, shortest: int = 1) -> None:
        self._settling = settling
        windows = sum(window >= shortest for window in _WINDOWS)
        self._recent = np.zeros(_LONGEST)
        self._means = np.zeros((windows, _RING))
        self._levels = np.zeros((windows, MEMORY))  # the means in memory, sorted
        self._echoes = np.zeros(windows)
        self._extent = np.zeros(3)

    @property
    def extent(self) -> list[float]:
        """The lowest and highest levels in memory, and their spread once wild ones are discounted."""
        return self._extent.tolist()

    def vote(self, value: float, least_spread: float) -> float:
        """Learn a value, and return the sum of the votes: positive if it is above the usual, else negative."""
        self.rows += 1
        return _vote(
            value,
            self.rows - 1,
            least_spread,
            self._settling,
            self._recent,
            self._means,
            self._levels,
            self._echoes,
            self._extent,
        )


@kernel
def _vote(
    value: float,
    row: int,
    least_spread: float,
    settling: bool,
    recent: Floats,
    means: Floats,
    all_levels: Floats,
    echoes: Floats,
    extent: Floats,
) -> float:
    recent[row % _LONGEST] = value
    votes = lean = total = 0.0
    summed = 0
    for scale in range(len(means)):
        window = _WINDOWS[len(_WINDOWS) - len(means) + scale]
        while summed < min(window, row + 1):
            total += recent[(row - summed) % _LONGEST]
            summed += 1
        mean = means[scale, row % _RING] = total / summed
        # A mean is always near those that share rows with it, so they join the memory only later.
        joined = row - 2 * (window - 1)
        if joined <= 0:
            continue
        count = _slide(all_levels[scale], means[scale], joined, settling)
        levels = all_levels[scale, :count]
        spread = _spread(levels, mean)
        if scale == 0:
            extent[0], extent[1], extent[2] = min(levels[0], mean), max(levels[-1], mean), spread
        vote = 0.0
        if count >= _FEWEST_KNOWN and spread > 0:
            place = _place(levels, count, mean)
            nearest = min(abs(mean - levels[max(place - 1, 0)]), abs(mean - levels[min(place, count - 1)]))
            vote = math.sqrt(nearest / max(spread, least_spread))  # so that agreement counts for more than size
        echoes[scale] = max(vote, echoes[scale] * _ECHO)
        votes += echoes[scale]
        lean += math.copysign(vote, mean - levels[count // 2])
    return math.copysign(votes, lean)


@inlined
def _spread(levels: Floats, newest: float) -> float:
    """Give the range, unless a few wild levels have stretched it: they must not make all else look small."""
    tail = min(len(levels) // 100 + 1, len(levels) // 2)
    bulk = abs(levels[-1 - tail] - levels[tail])
    whole = max(levels[-1], newest) - min(levels[0], newest)
    return float(min(whole, max(3 * bulk, abs(newest - levels[len(levels) // 2]))))


@inlined
def _slide(levels: Floats, means: Floats, joined: int, settling: bool) -> int:
    """Bring the sorted `levels` up to the first `joined` rows, less those forgotten, and return their count."""
    forgotten = _forgotten(joined - 1, settling)
    count = joined - 1 - forgotten
    if _forgotten(joined, settling) > forgotten:
        above = levels[_place(levels, count, means[forgotten % _RING]) : count]
        for i in range(len(above) - 1):
            above[i] = above[i + 1]
        count -= 1
    level = means[(joined - 1) % _RING]
    place = np.uint64(_place(levels, count, level))
    for i in range(count - np.int64(place)):
        levels[np.uint64(count - i)] = levels[np.uint64(count - i - 1)]
    levels[place] = level
    return count + 1


@inlined
def _forgotten(rows: int, settling: bool) -> int:
    return max(rows - MEMORY, rows // 4 if settling else 0)


@inlined
def _place(levels: Floats, count: int, level: float) -> int:
    """Count the levels that are below this one."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if levels[middle] < level:
            low = middle + 1
        else:
            high = middle
    return low
