"""The signals that are drawn from a column of numbers, and how unusual the latest of each is.

A signal votes with its distance to the nearest of its normal levels in memory, and a little with that to its median.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from semdb.jit import inlined, kernel
from semdb.streams.detect import tuning
from semdb.streams.detect.forecaster import CYCLE, FORECAST, Float32s, Forecaster, half_width, learn
from semdb.streams.detect.tuning import DELAY, WINDOWS
from semdb.values.vectors import Floats, Ints

# The value, and its deviation from the cycle, each have a signal for each window. A step is the forecast's error.
LEVEL, DEVIATION, STEP, NOISE, SHAPE, SIGNALS = 0, 4, 8, 9, 10, 11
QUANTILES = np.array([0.01, 0.1, 0.5, 0.9, 0.99])  # and after them the least and the greatest level
LOW, _LOWER, MEDIAN, _UPPER, HIGH, LEAST, GREATEST = range(len(QUANTILES) + 2)
FIRST_ROW, LAST_ROW, IS_PRECEDENT = range(3)  # of an episode
EXPECTED, EXPECTED_LOW, EXPECTED_HIGH, NEXT, HALF_WIDTH, UNREST, IS_COUNTER, _USUAL, _AFTER_SPIKE, _WAS_WILD = range(10)

# A mean is always near those that share rows with it, so it is compared only with those from so many rows back.
_OVERLAPS = np.array([max(2 * (rows - 1), 1) for rows in (*WINDOWS, *WINDOWS, 1, WINDOWS[-1], tuning.SHAPE_ROWS // 2)])
_BLOCK = 128  # levels that are searched at once
_WILD = 10  # times the middle 98%, from the median
_MARGIN = 0.15  # of the middle 98%, on each side of the expected range


class VoteState(NamedTuple):
    episodes: Ints  # the stretches of unusual rows, oldest first
    quantiles: Floats  # of each signal
    reaches: Ints  # how many rows back each signal is searched; 0 while too little is known
    weights: Floats
    votes: Floats
    tally: Floats


@functools.cache
def weights_of(without: tuple[str, ...], is_counter: bool) -> Floats:
    """Every level of a counter is new, so its rate is judged, in the place of the deviation."""
    weights = tuning.WEIGHTS | ({"level": 0.0, "cycle": tuning.WEIGHTS["level"], "shape": 0.0} if is_counter else {})
    parts = {"step": "movement", "noise": "movement"}
    level, cycle, *others = (weight * (parts.get(name, name) not in without) for name, weight in weights.items())
    return np.array([*np.outer([level, cycle], tuning.WINDOW_WEIGHTS).flat, *others])


def new_vote_state() -> VoteState:
    return VoteState(
        episodes=np.zeros((0, 3), np.int64),
        quantiles=np.zeros((SIGNALS, GREATEST + 1)),
        reaches=np.zeros(SIGNALS, np.int64),
        weights=np.zeros(SIGNALS),
        votes=np.zeros(SIGNALS),
        tally=np.zeros(_WAS_WILD + 1),
    )


@kernel
def observe(
    value: float,
    rounding: float,
    follows_gap: bool,
    row: int,
    tick: int,
    at: int,
    signals: Float32s,
    past: Floats,
    voting: VoteState,
    forecaster: Forecaster,
) -> float:
    """Learn a value, put its signals in column `at`, and give the evidence against it.

    `row` counts the values before it, and `tick` also the rows that were missing.
    """
    episodes, quantiles, reaches, weights, votes, tally = voting
    cycle, forecast = past[1] if tally[IS_COUNTER] else forecaster.levels[CYCLE], forecaster.levels[FORECAST]
    past[0] = _winsorized(value, quantiles[LEVEL], tally)
    signals[SHAPE, at] = learn(forecaster, past, tick)
    tally[NEXT], tally[HALF_WIDTH] = forecaster.levels[FORECAST], half_width(forecaster.errors[0], 1)

    signals[LEVEL, at], signals[DEVIATION, at] = value, value - cycle
    signals[STEP, at] = 0.0 if follows_gap else value - forecast
    for n in range(1, len(WINDOWS)):
        for signal in (LEVEL, DEVIATION):
            signals[signal + n, at] = _mean(signals[signal, at : at + WINDOWS[n]], False)
    signals[NOISE, at] = _mean(signals[STEP, at : at + WINDOWS[-1]], True)

    finest, rate = rounding, 10 * abs(quantiles[DEVIATION, MEDIAN])
    for signal in range(SIGNALS):
        level, usual = signals[signal, at], quantiles[signal]
        # The range, unless a few wild levels have stretched it: they must not make all else look small.
        spread = max(tuning.SPREAD * (usual[HIGH] - usual[LOW]), abs(level - usual[MEDIAN]))
        spread = max(min(spread, max(usual[GREATEST], level) - min(usual[LEAST], level)), finest)
        votes[signal] = 0.0
        if reaches[signal] and (signal != SHAPE or level > usual[MEDIAN]):
            novelty = _novelty(signals[signal, at : at + reaches[signal]], _OVERLAPS[signal], row, episodes, spread)
            outlying = (tuning.OUTLYING_SHAPE if signal == SHAPE else tuning.OUTLYING) * _outlying(level, usual, spread)
            votes[signal] = weights[signal] * (novelty + outlying)
        if signal == LEVEL:
            finest = max(tuning.FINEST * (rate if tally[IS_COUNTER] else spread), rounding)
    evidence = _evidence(votes, row, tally)
    _expect(value, (0.0, cycle, forecast), evidence >= tuning.CALM, rounding, quantiles, tally)
    return evidence


@inlined
def _winsorized(value: float, usual: Floats, tally: Floats) -> float:
    """Keep one wild value from the forecaster, which would be slow to forget it. A second is believed."""
    reach = _WILD * (usual[HIGH] - usual[LOW])
    was_wild, tally[_WAS_WILD] = tally[_WAS_WILD], 0 < reach < abs(value - usual[MEDIAN])
    return float(min(max(value, usual[LOW]), usual[HIGH])) if tally[_WAS_WILD] and not was_wild else value


@inlined
def _mean(levels: Float32s, of_sizes: bool) -> float:
    total = 0.0
    for level in levels:
        total += abs(level) if of_sizes else level
    return total / len(levels)


@inlined
def _outlying(level: float, usual: Floats, spread: float) -> float:
    """A robust z-score, brought within 0 to 1. The wider ranges stand in where most levels are equal."""
    width = usual[_UPPER] - usual[_LOWER] + 0.1 * (usual[HIGH] - usual[LOW]) + 0.01 * spread
    return float(abs(level - usual[MEDIAN]) / (abs(level - usual[MEDIAN]) + 2 * width))


@inlined
def _novelty(levels: Float32s, overlap: int, row: int, episodes: Ints, spread: float) -> float:
    """Of `levels[0]`. None if it is near a normal level, or one that two episodes have had."""
    level, enough, age = levels[0], tuning.NEAR_ENOUGH * spread, DELAY
    normal = first = second = np.inf
    for n in range(len(episodes) - 1, -1, -1):
        newest, oldest = max(row - episodes[n, LAST_ROW], DELAY), row - episodes[n, FIRST_ROW] + 1
        normal = min(normal, _least_distance(levels[age:newest], level, enough))
        if normal <= enough:
            return 0.0
        if episodes[n, IS_PRECEDENT]:
            distance = _least_distance(levels[newest:oldest], level, enough)
            first, second = min(first, distance), min(second, max(first, distance))
        age = max(age, oldest)
    normal = min(normal, _least_distance(levels[age:], level, enough), spread)
    # Roots, so that agreement among signals counts for more than size.
    once, twice = math.sqrt(max(min(normal, first) - enough, 0)), math.sqrt(max(min(normal, second) - enough, 0))
    onset = min(once, math.sqrt(_least_distance(levels[overlap:DELAY], level, enough)))
    return (once + tuning.AGAIN * (twice - once) + tuning.ONSET * onset) / math.sqrt(spread)


@inlined
def _least_distance(levels: Float32s, level: np.float32, enough: float) -> float:
    least = np.float32(np.inf).view(np.int32)
    for start in range(0, len(levels), _BLOCK):
        block = levels[start : start + _BLOCK]
        for n in range(len(block)):
            least = min(least, np.float32(abs(block[n] - level)).view(np.int32))  # as integers, to be vectorised
        if np.int32(least).view(np.float32) <= enough:
            break
    return float(np.int32(least).view(np.float32))


@inlined
def _evidence(votes: Floats, row: int, tally: Floats) -> float:
    single, total = votes[LEVEL] + votes[DEVIATION] + votes[STEP], 0.0
    for vote in votes:
        total += vote
    windows = total - single
    tally[_AFTER_SPIKE] = single > tuning.SPIKE or (tally[_AFTER_SPIKE] > 0 and windows >= 0.5)
    if tally[_AFTER_SPIKE] and single < tuning.SPIKE_OVER:  # the windows still hold what is over
        total = single + min(windows, tuning.ECHO + 0.02 * windows)
    excess = total - tally[_USUAL]  # every row draws a few votes
    if row > DELAY and (excess < 1 or row < tuning.WARM_UP):
        tally[_USUAL] += min(excess, tuning.USUAL_STEP) / min(row - DELAY, tuning.USUAL_ROWS)
    return float(max(excess, 0.01 * total) * row / (row + tuning.YOUTH) / (1 + tally[UNREST]))


@inlined
def _expect(
    value: float, guesses: tuple[float, ...], is_unusual: bool, rounding: float, quantiles: Floats, tally: Floats
) -> None:
    """The value was compared with the usual level, the cycle and the forecast. Report the narrowest of their ranges.

    For an unusual row, it is the narrowest that the value lies outside.
    """
    best = True, np.inf
    for n in range(3):
        usual = quantiles[(LEVEL, DEVIATION, STEP)[n]]
        margin = _MARGIN * (usual[HIGH] - usual[LOW]) + rounding
        low, high = guesses[n] + usual[LOW] - margin, guesses[n] + usual[HIGH] + margin
        rank = is_unusual and low <= value <= high, margin
        if rank < best:
            best = rank[0], 0.999 * margin
            tally[EXPECTED], tally[EXPECTED_LOW], tally[EXPECTED_HIGH] = guesses[n] + usual[MEDIAN], low, high
