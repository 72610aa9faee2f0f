"""The end of a learned log and its longest waits, found so that a few mistyped times cannot decide them.

A *stray* is one of a very few values that are several times as large as all the others.
"""

import math

import numpy as np

from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats

_DAY = 86_400
_FEWEST_VALUES = 20  # among fewer, none is a stray
_STRAY_SHARE, _STRAY_FACTOR = 0.002, 3  # strays are at most this share, or two, and so many times the next value
_WRONG_YEAR = 300 * _DAY  # the least wait that a mistyped year leaves


def end_of_log(log: Log) -> float:
    """The time that a log has reached, or NaN if it has no times.

    Its last few times do not count if the pause before them is a stray among the log's pauses. Logs thin out at
    their ends, so that pause must also be a quarter as long as all that came before, or nearly a year.
    """
    if not log.has_details or not len(times := np.sort(log.timestamps[~np.isnan(log.timestamps)])):
        return math.nan
    pauses, few = np.diff(times), _most_strays(len(times))
    if few:
        least = np.clip((times[-few - 1] - times[0]) / 4, _DAY, _WRONG_YEAR)
        [strays] = np.nonzero(pauses[-few:] > max(_STRAY_FACTOR * _longest_usual(pauses[:-few], _DAY), least))
        times = times[: len(times) - few + strays.min(initial=few)]
    return float(times[-1])


def longest_wait(log: Log) -> float:
    """The longest time between two events of one trace, in seconds, leaving out strays. Without times it is 0."""
    return float(np.fmax.reduce(longest_waits(log), initial=0))


def longest_waits(log: Log) -> Floats:
    """For each token, the longest wait after it, leaving out strays. It is NaN if no wait after it is known.

    One event's own waits often have a long tail. So a wait that is a stray only among those must be nearly a year long.
    """
    waits = log.waits()[1:]
    positions = np.flatnonzero(waits >= 0)
    positions = positions[waits[positions] <= _longest_usual(waits[positions])]
    tokens, waits = log.tokens[positions], waits[positions]
    longest = np.full(len(log.words), np.nan)
    np.fmax.at(longest, tokens, waits)
    for token in np.flatnonzero(longest > _WRONG_YEAR):
        longest[token] = _longest_usual(waits[tokens == token], at_least=_WRONG_YEAR)
    return longest


def _most_strays(values: int) -> int:
    return max(int(_STRAY_SHARE * values), 2) if values >= _FEWEST_VALUES else 0


def _longest_usual(seconds: Floats, at_least: float = 0) -> float:
    """The longest of these that is no stray. Only one that is over `at_least` can be a stray."""
    if not (few := _most_strays(len(seconds))):
        return float(seconds.max(initial=0))
    top = np.sort(np.partition(seconds, -few - 1)[-few - 1 :])
    [leaps] = np.nonzero((top[1:] > np.maximum(_STRAY_FACTOR * top[:-1], at_least)) & (top[:-1] > 0))
    return float(top[leaps.min(initial=few)])
