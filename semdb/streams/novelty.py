"""How far a signal, and its means over the last few rows, are from every level they have had before."""

import math
from typing import NamedTuple

import numpy as np

from semdb.jit import inlined
from semdb.streams.arrays import MEMORY, Floats

_WINDOWS = (1, 3, 9, 27)
_LONGEST = _WINDOWS[-1]
_RING = MEMORY + 2 * _LONGEST
_FEWEST_KNOWN = 20
_ECHO = 0.84  # of a vote is left a row later, since the longer windows take a few rows to join in


class Novelty(NamedTuple):
    """Each window votes with the distance to the nearest level in memory, as a share of their spread."""

    settling: bool
    recent: Floats
    means: Floats
    levels: Floats  # the means in memory, sorted
    echoes: Floats
    extent: Floats  # the lowest and highest levels in memory, and their spread once wild ones are discounted


def new_novelty(settling: bool = False, shortest: int = 1) -> Novelty:
    """Windows below `shortest` rows are left out.

    With `settling`, the first quarter of the signal's life is forgotten: it suits a signal that is wild
    until something else has been learned.
    """
    windows = sum(window >= shortest for window in _WINDOWS)
    means, levels = np.zeros((windows, _RING)), np.zeros((windows, MEMORY))
    return Novelty(settling, np.zeros(_LONGEST), means, levels, np.zeros(windows), np.zeros(3))


@inlined
def novelty_votes(novelty: Novelty, value: float, row: int, least_spread: float) -> float:
    """Learn a value, and return the sum of the votes: positive if it is above the usual, else negative."""
    settling, recent, means, all_levels, echoes, extent = novelty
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
    level = means[(joined - 1) % _RING]
    if _forgotten(joined, settling) > forgotten:
        free = _place(levels, count - 1, means[forgotten % _RING])
    else:
        free, count = count, count + 1
    if free and levels[free - 1] > level:  # only the levels between the free place and the new one move
        between = levels[_place(levels, free, level) : free + 1]
        for i in range(len(between) - 1):
            end = len(between) - 1 - i
            between[np.uint64(end)] = between[np.uint64(end - 1)]  # unsigned, or the loop is not vectorised
        between[0] = level
    else:
        between = levels[free : free + 1 + _place(levels[free + 1 :], count - free - 1, level)]
        for i in range(len(between) - 1):
            between[i] = between[i + 1]
        between[-1] = level
    return count


@inlined
def _forgotten(rows: int, settling: bool) -> int:
    return max(rows - MEMORY, rows // 4 if settling else 0)


@inlined
def _place(levels: Floats, count: int, level: float) -> int:
    """Count the levels that are below this one."""
    low = 0
    while count > 1:
        half = count >> 1
        low += half * int(levels[np.uint64(low + half - 1)] < level)  # a branch would be guessed wrong half the time
        count -= half
    return low + int(count > 0 and levels[low] < level)
