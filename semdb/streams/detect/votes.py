"""The signals that are drawn from a column of numbers, and the votes by which they say that a row is unusual.

Each row gives one *sample* of each signal. A signal votes with the distance from that sample to its nearest neighbour
among the normal samples in memory, and a little with the distance to its median. The sum of the votes, above what is
usual, is the row's evidence.

The functions here are Numba kernels, but for the two that make their arrays. `signals` has a row for each signal, with
its samples newest first. `row` is the number of values before the latest.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from semdb.jit import inlined, kernel
from semdb.streams.detect import tuning
from semdb.streams.detect.episodes import FIRST_ROW, IS_PRECEDENT, LAST_ROW
from semdb.streams.detect.forecaster import CYCLE, FORECAST, Float32s, Forecaster, half_width, learn
from semdb.streams.detect.tuning import DELAY, WINDOWS
from semdb.values.vectors import Floats, Ints

# The signals, by their rows.
LEVEL = 0  # the value's mean over each of WINDOWS
DEVIATION = LEVEL + len(WINDOWS)  # the same for its difference from the cycle; for a counter, from the value before
ERROR = DEVIATION + len(WINDOWS)  # of the forecast
NOISE = ERROR + 1  # the mean size of that error over the longest window
SHAPE = NOISE + 1  # the distance from the latest rows to the most alike earlier ones
SIGNALS = SHAPE + 1

# The columns of `quantiles`: those at QUANTILES, and then the extremes.
QUANTILES = np.array([0.01, 0.1, 0.5, 0.9, 0.99])
P01, P10, MEDIAN, P90, P99, LEAST, GREATEST = range(len(QUANTILES) + 2)

# The items of `scalars`: what `observe` hands to its caller, what the caller sets, and what it keeps between rows.
EXPECTED, EXPECTED_LOW, EXPECTED_HIGH, NEXT_FORECAST, NEXT_HALF_WIDTH = range(5)
UNREST, IS_COUNTER = range(5, 7)
_BASELINE, _IS_AFTER_SPIKE, _WAS_WILD = range(7, 10)

# A mean is always near those that share rows with it, so it is compared only with those from so many rows back.
_OVERLAPS = np.array([max(2 * (rows - 1), 1) for rows in (*WINDOWS, *WINDOWS, 1, WINDOWS[-1], tuning.SHAPE_ROWS // 2)])
_BLOCK = 128  # samples that are searched at once

# The part of a detector, as `Detector(without=...)` names it, to which each weight belongs.
_PARTS = {"level": "level", "cycle": "cycle", "error": "movement", "noise": "movement", "shape": "shape"}


class Voting(NamedTuple):
    """What the signals' votes are taken with, and the votes on the latest row."""

    episodes: Ints  # as `Episodes.as_array` gives them
    quantiles: Floats  # a row for each signal
    search_depths: Ints  # how many rows back each signal is searched; 0 while too little is known
    weights: Floats
    votes: Floats
    scalars: Floats


def new_voting() -> Voting:
    """Make the arrays for a column that has had no value."""
    return Voting(
        episodes=np.zeros((0, 3), np.int64),
        quantiles=np.zeros((SIGNALS, GREATEST + 1)),
        search_depths=np.zeros(SIGNALS, np.int64),
        weights=np.zeros(SIGNALS),
        votes=np.zeros(SIGNALS),
        scalars=np.zeros(_WAS_WILD + 1),
    )


@functools.cache
def weights_of(without: tuple[str, ...], is_counter: bool) -> Floats:
    """Return each signal's weight, which is 0 in a part that is switched off."""
    weights = tuning.WEIGHTS
    if is_counter:  # all its levels and shapes are new, so its rate is judged as another column's level is
        weights = weights | {"level": 0.0, "cycle": weights["level"], "shape": 0.0}
    weights = {name: 0.0 if _PARTS[name] in without else weight for name, weight in weights.items()}
    windowed = np.outer([weights["level"], weights["cycle"]], tuning.WINDOW_WEIGHTS)
    return np.array([*windowed.flat, weights["error"], weights["noise"], weights["shape"]])


@kernel
def observe(
    value: float,
    rounding: float,
    follows_gap: bool,
    row: int,
    tick: int,
    newest: int,
    signals: Float32s,
    past: Floats,
    voting: Voting,
    forecaster: Forecaster,
) -> float:
    """Learn a value, and return the evidence against it.

    The value goes into `past[0]`, and its samples into the column `newest` of `signals`. `rounding` is the least
    difference that means anything. `tick` is as `row`, but also counts the rows that were missing.
    """
    scalars = voting.scalars
    cycle = past[1] if scalars[IS_COUNTER] else forecaster.scalars[CYCLE]
    forecast = forecaster.scalars[FORECAST]

    past[0] = _winsorized(value, voting.quantiles[LEVEL], scalars)
    signals[SHAPE, newest] = learn(forecaster, past, tick)
    scalars[NEXT_FORECAST] = forecaster.scalars[FORECAST]
    scalars[NEXT_HALF_WIDTH] = half_width(forecaster.errors[0], 1)

    signals[LEVEL, newest] = value
    signals[DEVIATION, newest] = value - cycle
    signals[ERROR, newest] = 0.0 if follows_gap else value - forecast
    _average_windows(signals, newest)

    _vote(voting, signals, newest, row, rounding)
    evidence = _evidence(voting.votes, row, scalars)
    _choose_expected_range(voting, value, (0.0, cycle, forecast), evidence >= tuning.CALM, rounding)
    return evidence


@inlined
def _winsorized(value: float, quantiles: Floats, scalars: Floats) -> float:
    """Keep one wild value from the forecaster, which would be slow to forget it. A second is believed."""
    limit = tuning.WILD_VALUE * (quantiles[P99] - quantiles[P01])
    is_wild = 0 < limit < abs(value - quantiles[MEDIAN])
    was_wild = scalars[_WAS_WILD]
    scalars[_WAS_WILD] = is_wild
    if is_wild and not was_wild:
        return float(min(max(value, quantiles[P01]), quantiles[P99]))
    return value


@inlined
def _average_windows(signals: Float32s, newest: int) -> None:
    """Fill in the signals that are means over several rows."""
    for window in range(1, len(WINDOWS)):
        for signal in (LEVEL, DEVIATION):
            signals[signal + window, newest] = _mean(signals[signal, newest : newest + WINDOWS[window]], False)
    signals[NOISE, newest] = _mean(signals[ERROR, newest : newest + WINDOWS[-1]], True)


@inlined
def _mean(samples: Float32s, of_sizes: bool) -> float:
    total = 0.0
    for sample in samples:
        total += abs(sample) if of_sizes else sample
    return total / len(samples)


@inlined
def _vote(voting: Voting, signals: Float32s, newest: int, row: int, rounding: float) -> None:
    """Fill in each signal's vote on its newest sample."""
    finest = rounding
    for signal in range(SIGNALS):
        sample, quantiles, depth = signals[signal, newest], voting.quantiles[signal], voting.search_depths[signal]
        spread = max(_spread(sample, quantiles), finest)
        voting.votes[signal] = 0.0
        is_familiar_shape = signal == SHAPE and not sample > quantiles[MEDIAN]
        if depth and not is_familiar_shape:
            samples = signals[signal, newest : newest + depth]
            novelty = _novelty(samples, _OVERLAPS[signal], row, voting.episodes, spread)
            outlying_vote = tuning.OUTLYING_SHAPE_VOTE if signal == SHAPE else tuning.OUTLYING_VOTE
            outlying = outlying_vote * _outlying(sample, quantiles, spread)
            voting.votes[signal] = voting.weights[signal] * (novelty + outlying)
        if signal == LEVEL:  # the values' own spread sets the finest for the other signals
            if voting.scalars[IS_COUNTER]:
                spread = tuning.COUNTER_SPREAD * abs(voting.quantiles[DEVIATION, MEDIAN])
            finest = max(tuning.FINEST_SPREAD * spread, rounding)


@inlined
def _spread(sample: np.float32, quantiles: Floats) -> float:
    """A signal's range, unless a few wild samples have stretched it: they must not make all else look small."""
    full_range = max(quantiles[GREATEST], sample) - min(quantiles[LEAST], sample)
    robust_range = max(tuning.MOST_SPREAD * (quantiles[P99] - quantiles[P01]), abs(sample - quantiles[MEDIAN]))
    return float(min(robust_range, full_range))


@inlined
def _outlying(sample: float, quantiles: Floats, spread: float) -> float:
    """A robust z-score, brought within 0 to 1. The wider ranges stand in where most samples are equal."""
    width = quantiles[P90] - quantiles[P10] + 0.1 * (quantiles[P99] - quantiles[P01]) + 0.01 * spread
    distance = abs(sample - quantiles[MEDIAN])
    return float(distance / (distance + 2 * width))


@inlined
def _novelty(samples: Float32s, overlap: int, row: int, episodes: Ints, spread: float) -> float:
    """How new `samples[0]` is. It is 0 beside a normal sample, or beside samples of two earlier episodes."""
    sample = samples[0]
    near_enough = tuning.NEAR_ENOUGH * spread
    to_normal = np.inf  # the distance to the nearest normal sample
    to_nearest_episode = np.inf
    to_second_episode = np.inf

    age = DELAY  # of the newest sample that is still to be searched
    for episode in range(len(episodes) - 1, -1, -1):
        newest = max(row - episodes[episode, LAST_ROW], DELAY)
        oldest = row - episodes[episode, FIRST_ROW] + 1
        to_normal = min(to_normal, _least_distance(samples[age:newest], sample, near_enough))
        if to_normal <= near_enough:
            return 0.0
        if episodes[episode, IS_PRECEDENT]:
            distance = _least_distance(samples[newest:oldest], sample, near_enough)
            to_second_episode = min(to_second_episode, max(to_nearest_episode, distance))
            to_nearest_episode = min(to_nearest_episode, distance)
        age = max(age, oldest)
    to_normal = min(to_normal, _least_distance(samples[age:], sample, near_enough), spread)

    # Roots, so that agreement among signals counts for more than size.
    unseen = math.sqrt(max(min(to_normal, to_nearest_episode) - near_enough, 0))
    unseen_but_once = math.sqrt(max(min(to_normal, to_second_episode) - near_enough, 0))
    onset = min(unseen, math.sqrt(_least_distance(samples[overlap:DELAY], sample, near_enough)))
    return (unseen + tuning.REPEAT_SHARE * (unseen_but_once - unseen) + tuning.ONSET_SHARE * onset) / math.sqrt(spread)


@inlined
def _least_distance(samples: Float32s, sample: np.float32, near_enough: float) -> float:
    """The distance to the nearest of the samples, or to any that is near enough."""
    least = np.float32(np.inf).view(np.int32)
    for start in range(0, len(samples), _BLOCK):
        block = samples[start : start + _BLOCK]
        for n in range(len(block)):
            least = min(least, np.float32(abs(block[n] - sample)).view(np.int32))  # as integers, to be vectorised
        if np.int32(least).view(np.float32) <= near_enough:
            break
    return float(np.int32(least).view(np.float32))


@inlined
def _evidence(votes: Floats, row: int, scalars: Floats) -> float:
    """The sum of the votes above their baseline, since every row draws a few. It is less in youth and in unrest."""
    total = _total_without_echo(votes, scalars)
    excess = total - scalars[_BASELINE]
    if row > DELAY and (excess < 1 or row < tuning.WARM_UP):
        scalars[_BASELINE] += min(excess, tuning.BASELINE_MOST_STEP) / min(row - DELAY, tuning.BASELINE_ROWS)
    evidence = max(excess, tuning.LEAST_SHARE * total)
    return float(evidence * row / (row + tuning.YOUTH_ROWS) / (1 + scalars[UNREST]))


@inlined
def _total_without_echo(votes: Floats, scalars: Floats) -> float:
    """The sum of the votes. The windows still hold a spike that is over, so their votes then count for little."""
    total = 0.0
    for vote in votes:
        total += vote
    of_single_rows = votes[LEVEL] + votes[DEVIATION] + votes[ERROR]
    of_windows = total - of_single_rows
    is_echoing = scalars[_IS_AFTER_SPIKE] > 0 and of_windows >= tuning.ECHO_VOTES
    scalars[_IS_AFTER_SPIKE] = of_single_rows > tuning.SPIKE_VOTES or is_echoing
    if scalars[_IS_AFTER_SPIKE] and of_single_rows < tuning.SPIKE_OVER_VOTES:
        return float(of_single_rows + min(of_windows, tuning.ECHO_MOST_VOTES + tuning.ECHO_SHARE * of_windows))
    return total


@inlined
def _choose_expected_range(
    voting: Voting, value: float, centres: tuple[float, ...], is_unusual: bool, rounding: float
) -> None:
    """Put what the value was judged against into `scalars`.

    It was compared with the usual level, the cycle and the forecast, and the narrowest of their ranges is chosen. For
    an unusual row, it is the narrowest that the value lies outside. `centres` are what each was measured from.
    """
    best_rank = True, np.inf
    for n in range(len(centres)):
        quantiles = voting.quantiles[(LEVEL, DEVIATION, ERROR)[n]]
        margin = tuning.RANGE_MARGIN * (quantiles[P99] - quantiles[P01]) + rounding
        low = centres[n] + quantiles[P01] - margin
        high = centres[n] + quantiles[P99] + margin
        hides_the_fault = is_unusual and low <= value <= high
        if (hides_the_fault, margin) < best_rank:
            best_rank = hides_the_fault, 0.999 * margin  # so that rounding does not choose between equals
            voting.scalars[EXPECTED] = centres[n] + quantiles[MEDIAN]
            voting.scalars[EXPECTED_LOW] = low
            voting.scalars[EXPECTED_HIGH] = high
