"""The signals that are drawn from a column of numbers, and the votes by which they say that a row is unusual.

Each row gives one *sample* of each signal. A signal votes with the distance from that sample to its nearest neighbour
among the normal samples in memory, and a little with the distance to its median. The sum of the votes, above what is
usual, is evidence against the row. So, by itself, is a *surprise*: a forecast's error far beyond the usual ones.

The functions here are Numba kernels, but for the two that make their arrays. `signals` has a row for each signal, with
its samples newest first. `row` is the number of values before the latest.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from semdb.jit import inlined, kernel
from semdb.streams.detect import tuning
from semdb.streams.detect.episodes import FIRST_ROW, LAST_ROW
from semdb.streams.detect.forecaster import CYCLE, FORECAST, Float32s, Forecaster, half_width, learn
from semdb.streams.detect.tuning import DELAY, WINDOWS
from semdb.values.vectors import Floats, Ints

# The signals, by their rows.
LEVEL = 0  # the value's mean over each of WINDOWS
DEVIATION = LEVEL + len(WINDOWS)  # the same for its difference from the cycle; for a counter, from the value before
ERROR = DEVIATION + len(WINDOWS)  # of the forecast; it does not vote, but may be a surprise
SHAPE = ERROR + 1  # the distance from the latest rows to the most alike earlier ones
SIGNALS = SHAPE + 1

# The columns of `quantiles`: those at QUANTILES, and then the extremes.
QUANTILES = np.array([0.01, 0.1, 0.5, 0.9, 0.99])
P01, P10, MEDIAN, P90, P99, LEAST, GREATEST = range(len(QUANTILES) + 2)

# The items of `scalars`: what `observe` hands to its caller, what the caller sets, and what it keeps between rows.
EXPECTED, EXPECTED_LOW, EXPECTED_HIGH, NEXT_FORECAST, NEXT_HALF_WIDTH, SURPRISE = range(6)
IS_COUNTER, USUAL_ERROR, SURPRISING_RISE, SURPRISING_FALL, DRIFT, EPISODE_BASE, ROWS_AN_HOUR = range(6, 13)
LOW_FORECAST, HIGH_FORECAST, NOISE_AT_LOW, NOISE_SLOPE = range(13, 17)  # a `tails.NoiseLine`
LARGEST_BURST, ACCEPTED_ERROR, ACCEPTED_UNTIL = range(17, 20)
BASELINE, IS_AFTER_SPIKE, WAS_WILD, RECENT_ERROR = range(20, 24)

# A mean is always near those that share rows with it, so it is compared only with those from so many rows back.
_OVERLAPS = np.array([max(2 * (rows - 1), 1) for rows in (*WINDOWS, *WINDOWS, 1, tuning.SHAPE_ROWS // 2)])
_BLOCK = 128  # samples that are searched at once


class Voting(NamedTuple):
    """What the signals' votes are taken with, and the votes on the latest row."""

    episodes: Ints  # `Episodes.rows`
    quantiles: Floats  # a row for each signal
    search_depths: Ints  # how many rows back each signal is searched; 0 while too little is known
    weights: Floats
    votes: Floats
    scalars: Floats


def new_voting() -> Voting:
    """Make the arrays for a column that has had no value."""
    scalars = np.zeros(RECENT_ERROR + 1)
    scalars[[SURPRISING_RISE, SURPRISING_FALL, EPISODE_BASE]] = np.inf
    scalars[NOISE_AT_LOW] = 1.0
    return Voting(
        episodes=np.zeros((0, 2), np.int64),
        quantiles=np.zeros((SIGNALS, GREATEST + 1)),
        search_depths=np.zeros(SIGNALS, np.int64),
        weights=np.zeros(SIGNALS),
        votes=np.zeros(SIGNALS),
        scalars=scalars,
    )


@functools.cache
def weights_of(without: tuple[str, ...], is_counter: bool) -> Floats:
    """Return each signal's weight, which is 0 in a part that is switched off."""
    weights = tuning.WEIGHTS
    if is_counter:  # all its levels and shapes are new, so its rate is judged as another column's level is
        weights = dict.fromkeys(weights, 0.0) | {"cycle": weights["level"]}
    weights = {name: 0.0 if name in without else weight for name, weight in weights.items()}
    windowed = np.outer([weights["level"], weights["cycle"]], tuning.WINDOW_WEIGHTS)
    return np.array([*windowed.flat, 0.0, weights["shape"]])


@kernel
def observe(
    value: float,
    rounding: float,
    follows_gap: bool,
    is_restart: bool,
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
    `is_restart` says that a counter has begun again from zero.
    """
    scalars = voting.scalars
    cycle = past[1] if scalars[IS_COUNTER] else forecaster.scalars[CYCLE]
    forecast = forecaster.scalars[FORECAST]
    if scalars[IS_COUNTER]:  # it is expected to go on at its usual rate, from wherever it is
        if is_restart:
            cycle = value - voting.quantiles[DEVIATION, MEDIAN]
        forecast = cycle + voting.quantiles[DEVIATION, MEDIAN]

    past[0] = _winsorized(value, voting.quantiles[LEVEL], scalars)
    signals[SHAPE, newest] = learn(forecaster, past, tick)
    scalars[NEXT_FORECAST] = forecaster.scalars[FORECAST]
    scalars[NEXT_HALF_WIDTH] = half_width(forecaster.errors[0], 1)

    signals[LEVEL, newest] = value
    signals[DEVIATION, newest] = value - cycle
    signals[ERROR, newest] = 0.0 if follows_gap else value - forecast
    _average_windows(signals, newest)

    finest = _vote(voting, signals, newest, row, rounding)
    evidence = _evidence(voting.votes, row, scalars, _is_still_out(voting.quantiles, signals, newest))
    scalars[SURPRISE] = _surprise(voting, signals, newest, row, finest)
    evidence = max(evidence, scalars[SURPRISE])
    _choose_expected_range(voting, value, (0.0, cycle, forecast), evidence >= tuning.CALM, rounding)
    return evidence


@inlined
def _winsorized(value: float, quantiles: Floats, scalars: Floats) -> float:
    """Keep one wild value from the forecaster, which would be slow to forget it. A second is believed."""
    limit = tuning.WILD_VALUE * (quantiles[P99] - quantiles[P01])
    is_wild = 0 < limit < abs(value - quantiles[MEDIAN])
    was_wild = scalars[WAS_WILD]
    scalars[WAS_WILD] = is_wild
    if is_wild and not was_wild:
        return float(min(max(value, quantiles[P01]), quantiles[P99]))
    return value


@inlined
def _average_windows(signals: Float32s, newest: int) -> None:
    """Fill in the signals that are means over several rows."""
    for window in range(1, len(WINDOWS)):
        for signal in (LEVEL, DEVIATION):
            signals[signal + window, newest] = _mean(signals[signal, newest : newest + WINDOWS[window]])


@inlined
def _mean(samples: Float32s) -> float:
    total = 0.0
    for sample in samples:
        total += sample
    return total / len(samples)


@inlined
def _vote(voting: Voting, signals: Float32s, newest: int, row: int, rounding: float) -> float:
    """Fill in each signal's vote on its newest sample. Return the finest spread that a signal is taken to have."""
    finest = rounding
    for signal in range(SIGNALS):
        sample, quantiles, depth = signals[signal, newest], voting.quantiles[signal], voting.search_depths[signal]
        spread = max(_spread(sample, quantiles), finest)
        voting.votes[signal] = 0.0
        is_familiar_shape = signal == SHAPE and not sample > quantiles[MEDIAN]
        if depth and voting.weights[signal] and not is_familiar_shape:
            samples = signals[signal, newest : newest + depth]
            novelty = _novelty(samples, _OVERLAPS[signal], row, voting.episodes, spread, voting.scalars[DRIFT])
            outlying_vote = tuning.OUTLYING_SHAPE_VOTE if signal == SHAPE else tuning.OUTLYING_VOTE
            outlying = outlying_vote * _outlying(sample, quantiles, spread)
            voting.votes[signal] = voting.weights[signal] * (novelty + outlying)
        if signal == LEVEL:  # the values' own spread sets the finest for the other signals
            if voting.scalars[IS_COUNTER]:
                spread = tuning.COUNTER_SPREAD * abs(voting.quantiles[DEVIATION, MEDIAN])
            finest = max(tuning.FINEST_SPREAD * spread, rounding)
    return finest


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
def _novelty(samples: Float32s, overlap: int, row: int, episodes: Ints, spread: float, drift: float) -> float:
    """How new `samples[0]` is, by its distance from the nearest sample that belongs to no episode.

    A distance of up to `drift` is no news.
    """
    sample = samples[0]
    near_enough = tuning.NEAR_ENOUGH * spread + drift
    to_normal = spread
    age = DELAY  # of the newest sample that is still to be searched
    for episode in range(len(episodes) - 1, -1, -1):
        newest = max(row - episodes[episode, LAST_ROW] - overlap, 0)  # a mean holds an episode for a while after it
        to_normal = min(to_normal, _least_distance(samples[age:newest], sample, near_enough))
        age = max(age, row - episodes[episode, FIRST_ROW] + 1)
        if to_normal <= near_enough or age >= len(samples):
            break
    if to_normal > near_enough:
        to_normal = min(to_normal, _least_distance(samples[age:], sample, near_enough))
    if to_normal <= near_enough:
        return 0.0

    # Roots, so that agreement among signals counts for more than size.
    unseen = math.sqrt(to_normal - near_enough)
    onset = min(unseen, math.sqrt(_least_distance(samples[overlap:DELAY], sample, near_enough)))
    return (unseen + tuning.ONSET_SHARE * onset) / math.sqrt(spread)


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
def _is_still_out(quantiles: Floats, signals: Float32s, newest: int) -> bool:
    """Whether the latest value, and the mean of the latest few, are outside the usual levels on one side."""
    value, mean = signals[LEVEL, newest], signals[LEVEL + 1, newest]
    return bool(min(value, mean) > quantiles[LEVEL, P99] or max(value, mean) < quantiles[LEVEL, P01])


@inlined
def _evidence(votes: Floats, row: int, scalars: Floats, is_still_out: bool) -> float:
    """The sum of the votes above their baseline, since every row draws a few. It is less in youth."""
    total = _total_without_echo(votes, scalars, is_still_out)
    excess = total - scalars[BASELINE]
    if row > DELAY and (excess < 1 or row < tuning.WARM_UP):
        scalars[BASELINE] += min(excess, tuning.BASELINE_MOST_STEP) / min(row - DELAY, tuning.BASELINE_ROWS)
    evidence = max(excess, tuning.LEAST_SHARE * total)
    return float(tuning.VOTES_SHARE * evidence * row / (row + tuning.YOUTH_ROWS))


@inlined
def _surprise(voting: Voting, signals: Float32s, newest: int, row: int, finest: float) -> float:
    """The evidence of the forecast's error alone. It is 1 at the least surprising error."""
    scalars = voting.scalars
    error = signals[ERROR, newest] - voting.quantiles[ERROR, MEDIAN]
    surprising = scalars[SURPRISING_RISE] if error > 0 else scalars[SURPRISING_FALL]
    forecast = signals[LEVEL, newest] - signals[ERROR, newest]
    forecast = min(max(forecast, scalars[LOW_FORECAST]), scalars[HIGH_FORECAST])
    noise = scalars[NOISE_AT_LOW] + scalars[NOISE_SLOPE] * (forecast - scalars[LOW_FORECAST])
    limit = max(surprising * noise * _noisiness(abs(error) / noise, scalars, finest), tuning.FINEST_SURPRISE * finest)
    if row < scalars[ACCEPTED_UNTIL]:
        limit = max(limit, scalars[ACCEPTED_ERROR])

    share = _size_of_error(voting, signals, newest, row) / limit
    if share > tuning.EXCUSED_EVIDENCE and _is_usual_at_this_time(signals[ERROR, newest:], scalars[ROWS_AN_HOUR]):
        share = tuning.EXCUSED_EVIDENCE
    # Below the limit it falls away quickly, which leaves the ranking of such rows to the votes.
    return float(math.sqrt(share) if share > 1 else share**3)


@inlined
def _size_of_error(voting: Voting, signals: Float32s, newest: int, row: int) -> float:
    """How much of the latest error is the value's doing. A fault, or a sharp turn, misleads the forecasts after it."""
    scalars, errors, deviations = voting.scalars, voting.quantiles[ERROR], voting.quantiles[DEVIATION]
    value = signals[LEVEL, newest]
    off_cycle = abs(signals[DEVIATION, newest] - deviations[MEDIAN])
    size = min(abs(signals[ERROR, newest] - errors[MEDIAN]), abs(value - scalars[EPISODE_BASE]))
    is_cycle_tight = deviations[P90] - deviations[P10] <= tuning.TIGHT_CYCLE * (errors[P90] - errors[P10])
    is_foreseen_by_cycle = is_cycle_tight and off_cycle < tuning.FORESEEN_SHARE * size
    has_forecast_leapt = row > 0 and abs(value - signals[LEVEL, newest + 1]) < size / 2
    if is_foreseen_by_cycle or has_forecast_leapt:
        size = min(size, off_cycle)
    return float(size)


@inlined
def _noisiness(error: float, scalars: Floats, finest: float) -> float:
    """How many times larger than usual the errors before this one have been. This one then joins their mean."""
    usual = max(scalars[USUAL_ERROR], 1e-3 * finest)
    noisiness = 2 * scalars[RECENT_ERROR] / usual  # the mean of normal errors is half of their 90% point
    clipped = min(error, tuning.NOISY_SPELL_MOST * usual)  # one fault must not hide the next
    scalars[RECENT_ERROR] += (clipped - scalars[RECENT_ERROR]) / tuning.NOISY_SPELL_ROWS
    return float(max(noisiness, tuning.CALM_SPELL_LEAST))


@inlined
def _is_usual_at_this_time(errors: Float32s, rows_an_hour: float) -> bool:
    """Whether errors comparable to `errors[0]` often come at this minute of the hour, or at this time of day."""
    for hours, turns in tuning.SAME_TIME_TURNS:
        period = round(hours * rows_an_hour)
        alike = 0
        for turn in range(1, turns + 1):
            if period > tuning.CALM_ROWS and turn * period < len(errors):
                alike += errors[turn * period] * np.sign(errors[0]) > tuning.SAME_TIME_SHARE * abs(errors[0])
        if alike >= tuning.SAME_TIME_ERRORS:
            return True
    return False


@kernel
def normal_ages(episodes: Ints, latest_row: int, echo: int, ages: Ints) -> int:
    """Move to the front of `ages`, which rise, those of rows outside every episode and its echo. Count them."""
    episode = len(episodes) - 1
    count = 0
    for age in ages:
        row = latest_row - age
        while episode >= 0 and episodes[episode, FIRST_ROW] > row:
            episode -= 1
        if episode < 0 or row > episodes[episode, LAST_ROW] + echo:
            ages[count] = age
            count += 1
    return count


@inlined
def _total_without_echo(votes: Floats, scalars: Floats, is_still_out: bool) -> float:
    """The sum of the votes. The windows still hold a spike that is over, so their votes then count for little."""
    total = 0.0
    for vote in votes:
        total += vote
    of_single_rows = votes[LEVEL] + votes[DEVIATION]
    of_windows = total - of_single_rows
    is_echoing = scalars[IS_AFTER_SPIKE] > 0 and of_windows >= tuning.ECHO_VOTES
    scalars[IS_AFTER_SPIKE] = of_single_rows > tuning.SPIKE_VOTES or is_echoing
    if scalars[IS_AFTER_SPIKE] and of_single_rows < tuning.SPIKE_OVER_VOTES and not is_still_out:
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
