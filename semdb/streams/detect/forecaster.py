"""Forecasts by analogy: what came next at the moments that were most like this one.

For every lag, fading means track how far the stream is from its own past at that lag. The lags that fit the last few
rows are *analogues*, and those that fit in the long run are *periods*. For each horizon of 1, 2, 4 ... rows, a small
online regression weighs what they suggest against the recent trend.

Most functions here are Numba kernels over the arrays of a `Forecaster`. `past` is the stream's values, newest first,
and `tick` is the number of rows before `past[0]`, with those that were missing.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.jit import inlined, kernel
from semdb.streams.detect import tuning
from semdb.streams.detect.tuning import FORGETTING, LAGS, MEMORY, NEAR_MEMORY, RIDGE, SHAPE_ROWS, SHORTEST_LAG
from semdb.values.vectors import Floats, Ints

Float32s = NDArray[np.float32]

COVERAGE = 0.8  # of a forecast's interval

# The rows of `near_distances`, and those of `lags` and `lag_weights`.
_OVER_ANALOGUE, _OVER_SHAPE = range(2)
_ANALOGUES, PERIODS = range(2)

# The regression's features, each a guess at the coming change. Each of the last three has a second, with drift.
_LAST_CHANGE, _CHANGE_BEFORE, _TO_SHORT_MEAN, _TO_LONG_MEAN = range(4)
_BY_ANALOGUES, _BY_PERIODS, _BY_BEST_PERIOD, _FEATURES = 4, 6, 8, 10

# The rows of `features`: for the next row, for any other horizon, and scratch space with a value for each lag.
_FOR_NEXT_ROW, _FOR_HORIZON, _SCRATCH = range(3)

# The columns of a fit, after the moments of the features with each other: their moments with the change, and weights.
_CHANGE_MOMENT, _WEIGHT = _FEATURES, _FEATURES + 1

# The columns of `errors`: the mean absolute error, the interval's half width in those, and the rows fitted.
_MEAN_ERROR, _WIDTH, _ROWS_FITTED = range(3)

# The items of `scalars`. FORECAST is the best guess at the next value, and CYCLE is what the periods alone say.
FORECAST, CYCLE, _MEAN, _SPREAD, _ROWS_UNCOMPARED = range(5)

_LAGS_A_ROW = 2048  # that are compared, on average; a longer memory is compared at only some rows
_GOLDEN = 0.6180339887  # whose multiples pick rows in step with no cycle
_TIE = 1 - 1e-5  # rounding differs from unit to unit, so it must not choose between lags that fit equally
_TINY = 1e-30  # keeps what fades from becoming subnormal, which is slow


class Forecaster(NamedTuple):
    """What has been learned of a series of numbers. Item n of any distances is for lag n + 1."""

    near_distances: Float32s  # over the rows of an analogue, and over those of a shape
    far_distances: Float32s  # in the long run
    lags: Ints  # the best analogues, and the best periods
    lag_weights: Floats
    fits: Floats  # a regression for each horizon
    errors: Floats  # for each horizon
    features: Floats
    scalars: Floats


def new_forecaster() -> Forecaster:
    """Make a forecaster that has learned nothing, and has room for no lags until it is `resized`."""
    return Forecaster(
        near_distances=np.zeros((2, 0), np.float32),
        far_distances=np.zeros(0, np.float32),
        lags=np.ones((2, LAGS), np.int64),
        lag_weights=np.ones((2, LAGS)),
        fits=np.zeros((1, _FEATURES, _WEIGHT + 1)),
        errors=np.zeros((1, _ROWS_FITTED + 1)),
        features=np.zeros((_SCRATCH + 1, _FEATURES)),
        scalars=np.zeros(_ROWS_UNCOMPARED + 1),
    )


def resized(forecaster: Forecaster, rows: int, steps: int) -> Forecaster:
    """Return the forecaster with room for lags of so many rows, and with fits for so many steps ahead."""
    horizons = (steps - 1).bit_length() + 1
    return forecaster._replace(
        near_distances=_with_shape(forecaster.near_distances, 2, min(rows, NEAR_MEMORY)),
        far_distances=_with_shape(forecaster.far_distances, min(rows, MEMORY)),
        fits=_with_shape(forecaster.fits, horizons),
        errors=_with_shape(forecaster.errors, horizons),
    )


def _with_shape(array: NDArray[Any], *shape: int) -> NDArray[Any]:
    """A copy whose first axes are cut, or padded with zeros, to this shape."""
    new = np.zeros((*shape, *array.shape[len(shape) :]), array.dtype)
    shared = tuple(slice(min(sizes)) for sizes in zip(shape, array.shape, strict=False))
    new[shared] = array[shared]
    return new


@inlined
def learn(forecaster: Forecaster, past: Floats, tick: int) -> float:
    """Learn `past[0]`, and forecast the next value.

    Return the distance from the latest rows to the nearest that do not overlap them: their left matrix profile.
    """
    scalars = forecaster.scalars
    if tick:
        rows = min(tick, tuning.SPREAD_ROWS)
        scalars[_SPREAD] += (abs(past[0] - scalars[_MEAN]) - scalars[_SPREAD]) / rows
        scalars[_MEAN] += (past[0] - scalars[_MEAN]) / rows
    _fit_horizons(forecaster, past, tick)

    _admit_lag(forecaster, past, tick)
    near_lags = min(tick, NEAR_MEMORY)
    _update_analogues(forecaster, past, near_lags)
    _update_periods(forecaster, past, tick)
    _predict(forecaster, past)

    _compare_near(past, forecaster.near_distances[_OVER_SHAPE, :near_lags], SHAPE_ROWS)
    if near_lags <= SHAPE_ROWS:
        return 0.0
    return _least(forecaster.near_distances[_OVER_SHAPE, SHAPE_ROWS - 1 : near_lags - 1])


@kernel
def impute(forecaster: Forecaster, past: Floats, tick: int) -> None:
    """Let the forecast stand in for `past[0]`, which is missing. That keeps the cycle in step."""
    scalars = forecaster.scalars
    # Forecasts that feed on forecasts could run away, so none may outpace the stream's usual movement.
    reach = scalars[_SPREAD] + abs(scalars[CYCLE] - past[1])
    past[0] = min(max(scalars[FORECAST], past[1] - reach), past[1] + reach)
    _admit_lag(forecaster, past, tick)
    _predict(forecaster, past)


@kernel
def forecast_anew(forecaster: Forecaster, past: Floats) -> None:
    """Forecast the next value again, after the past has been changed."""
    _predict(forecaster, past)


@kernel
def look_ahead(forecaster: Forecaster, past: Floats, found: Floats) -> None:
    """Fill in a row of `found` for each step ahead: the forecast, and half the width of its interval.

    A horizon that has no fit of its own blends the two on either side of it.
    """
    fits, errors = forecaster.fits, forecaster.errors
    features = forecaster.features[_FOR_HORIZON]
    found[0, 0] = forecaster.scalars[FORECAST]
    found[0, 1] = half_width(errors[0], 1)
    for horizon in range(2, len(found) + 1):
        _fill_features(forecaster, past, horizon, _FOR_HORIZON)
        forecast = past[0]
        width = 0.0
        position = math.log2(horizon)  # among the fits
        for fit in range(int(position), min(int(position) + 2, len(fits))):
            share = 1 - abs(position - fit)
            forecast += share * _predicted_change(fits[fit], features)
            width += share * half_width(errors[fit], horizon)
        found[horizon - 1, 0] = forecast
        found[horizon - 1, 1] = width if width else found[horizon - 2, 1]  # nothing may yet have been seen so far ahead


@inlined
def half_width(errors: Floats, horizon: int) -> float:
    """Half the width of a forecast's interval, from the errors of its fit."""
    optimism = tuning.OPTIMISM * horizon / (errors[_ROWS_FITTED] + horizon)
    return float(errors[_MEAN_ERROR] * errors[_WIDTH] * (1 + optimism))


def mend(past: Floats, newest: int, oldest: int, period: int) -> None:
    """Replace `past[newest:oldest]`, a fault that is over, by what the period says, or it would be forecast to recur.

    It is left alone if the rows since then have not come back to the period's course.
    """
    lead_in = slice(oldest, oldest + tuning.ANALOGUE_ROWS)
    lag = period * math.ceil(oldest / period)
    if lag + lead_in.stop > len(past):  # the period has not been seen twice, so the rows just before will do
        lag = oldest
    if lag + lead_in.stop > len(past):
        return
    course = past[lag : lag + lead_in.stop]
    course = course + np.median(past[lead_in] - course[lead_in])
    misfits = abs(past[:oldest] - course[:oldest])
    if newest and np.median(misfits[:newest]) < misfits[newest:].max() / 4:
        past[newest:oldest] = course[newest:oldest]


# The regression


@inlined
def _fit_horizons(forecaster: Forecaster, past: Floats, tick: int) -> None:
    """Teach each fit the change that has just ended over its horizon."""
    for fit in range(len(forecaster.fits)):
        horizon, features_row = 1, _FOR_NEXT_ROW  # whose features are still there from its forecast
        if fit:
            # Horizons between those of the fits take turns, or a fit would lean on what holds at one horizon only.
            horizon, features_row = round(2 ** (fit + tick * _GOLDEN % 1 - 0.5)), _FOR_HORIZON
        if horizon > tick:
            continue
        if fit:
            _fill_features(forecaster, past[horizon:], horizon, _FOR_HORIZON)
        features = forecaster.features[features_row]
        change = past[0] - past[horizon]
        error = abs(change - _predicted_change(forecaster.fits[fit], features))
        _track_error(forecaster.errors[fit], error, horizon)
        scale = max(forecaster.errors[fit, _MEAN_ERROR], 1e-4 * forecaster.scalars[_SPREAD])
        if scale > _TINY:
            _sweep(forecaster.fits[fit], features, change, _row_weight(features, error, scale))


@inlined
def _track_error(errors: Floats, error: float, horizon: int) -> None:
    """Update the mean error, and move the interval's width until it covers its share (adaptive conformal inference)."""
    errors[_ROWS_FITTED] += 1
    rows = min(errors[_ROWS_FITTED], tuning.ERROR_ROWS + tuning.ERROR_ROWS_A_STEP * horizon)
    if errors[_ROWS_FITTED] == 1:
        errors[_WIDTH] = tuning.FIRST_WIDTH
    elif errors[_MEAN_ERROR] > _TINY and error > _TINY:
        missed = 1.0 if error > errors[_MEAN_ERROR] * errors[_WIDTH] else 0.0
        errors[_WIDTH] *= 1 + tuning.WIDTH_RATE * (missed - (1 - COVERAGE)) / max(rows, tuning.WIDTH_FEWEST_ROWS)
    errors[_MEAN_ERROR] += (error - errors[_MEAN_ERROR]) / rows


@inlined
def _row_weight(features: Floats, error: float, scale: float) -> float:
    """Discount a row with a large error or large features, so that least squares tends to the least absolute error."""
    largest = 0.0
    for i in range(_FEATURES):
        largest = max(largest, abs(features[i]))
    outlying = max(error / scale, tuning.OUTLIER_FLOOR)
    leverage = 1 + largest / scale / tuning.LEVERAGE_LIMIT
    return 1 / outlying / leverage / scale**2


@inlined
def _sweep(fit: Floats, features: Floats, change: float, weight: float) -> None:
    """Add a row to the fading moments of a ridge regression, and take one Gauss-Seidel sweep over its weights."""
    for i in range(_FEATURES):
        fitted = RIDGE * fit[i, _WEIGHT]
        for j in range(_FEATURES):
            fit[i, j] = FORGETTING * fit[i, j] + weight * features[i] * features[j] + _TINY
            fitted += fit[i, j] * fit[j, _WEIGHT]
        fit[i, _CHANGE_MOMENT] = FORGETTING * fit[i, _CHANGE_MOMENT] + weight * features[i] * change + _TINY
        fit[i, _WEIGHT] += (fit[i, _CHANGE_MOMENT] - fitted) / (fit[i, i] + RIDGE)


@inlined
def _predicted_change(fit: Floats, features: Floats) -> float:
    change = 0.0
    for i in range(_FEATURES):
        change += fit[i, _WEIGHT] * features[i]
    return change


@inlined
def _predict(forecaster: Forecaster, past: Floats) -> None:
    """Forecast the next value, by the regression and by the periods alone."""
    _fill_features(forecaster, past, 1, _FOR_NEXT_ROW)
    features = forecaster.features[_FOR_NEXT_ROW]
    forecaster.scalars[FORECAST] = past[0] + _predicted_change(forecaster.fits[0], features)
    forecaster.scalars[CYCLE] = past[0] + features[_BY_PERIODS]


@inlined
def _fill_features(forecaster: Forecaster, past: Floats, horizon: int, features_row: int) -> None:
    """Fill a row of `features` with guesses at the change from `past[0]` over a horizon."""
    features, guesses = forecaster.features[features_row], forecaster.features[_SCRATCH]
    value = past[0]
    oldest = len(past) - 1
    features[:] = 0.0
    features[_LAST_CHANGE] = value - past[min(1, oldest)]
    features[_CHANGE_BEFORE] = past[min(1, oldest)] - past[min(2, oldest)]

    short_rows, long_rows = tuning.TREND_ROWS
    total = 0.0
    for age in range(long_rows):
        total += past[min(age, oldest)] - value
        if age == short_rows - 1:
            features[_TO_SHORT_MEAN] = total / short_rows
    features[_TO_LONG_MEAN] = total / long_rows

    # Analogues were chosen by the latest rows, so they serve only the next one.
    for kind in range(_ANALOGUES if features_row == _FOR_NEXT_ROW else PERIODS, PERIODS + 1):
        feature = _BY_PERIODS if kind == PERIODS else _BY_ANALOGUES
        for with_drift in range(2):
            for i in range(LAGS):
                lag = forecaster.lags[kind, i]
                turns = (horizon + lag - 1) // lag  # how many lags back the row to be forecast has a known value
                guesses[i] = past[min(turns * lag - horizon, oldest)] - value
                guesses[i] += with_drift * turns * (value - past[min(lag, oldest)])
            features[feature + with_drift] = _weighted_median(guesses, forecaster.lag_weights[kind])
            if kind == PERIODS:
                features[_BY_BEST_PERIOD + with_drift] = guesses[0]


@inlined
def _weighted_median(values: Floats, weights: Floats) -> float:
    """The one of the first `LAGS` values that is nearest to all the others."""
    median = values[0]
    least = np.inf
    for i in range(LAGS):
        total = 0.0
        for j in range(LAGS):
            total += weights[j] * abs(values[i] - values[j])
        if total < least:
            median = values[i]
            least = total * _TIE
    return float(median)


# The lags


@inlined
def _admit_lag(forecaster: Forecaster, past: Floats, tick: int) -> None:
    """Start the lag that has just come within reach as a poor fit."""
    poor = tuning.POOR_FIT * forecaster.scalars[_SPREAD]
    if 0 < tick <= NEAR_MEMORY:
        forecaster.near_distances[_OVER_ANALOGUE, tick - 1] = poor
        forecaster.near_distances[_OVER_SHAPE, tick - 1] = poor
    if 0 < tick <= MEMORY:
        # A trend is ever further from its past.
        forecaster.far_distances[tick - 1] = max(poor, abs(past[0] - past[tick]) / 2)


@inlined
def _update_analogues(forecaster: Forecaster, past: Floats, near_lags: int) -> None:
    distances = forecaster.near_distances[_OVER_ANALOGUE, :near_lags]
    _compare_near(past, distances, tuning.ANALOGUE_ROWS)
    _choose_analogues(distances, forecaster.lags[_ANALOGUES], forecaster.features[_SCRATCH])


@inlined
def _update_periods(forecaster: Forecaster, past: Floats, tick: int) -> None:
    """Compare and choose at only some rows, and at fewer as the memory grows, so that a row's cost is bounded."""
    scalars, distances = forecaster.scalars, forecaster.far_distances[:tick]
    far_lags = min(tick, MEMORY)
    scalars[_ROWS_UNCOMPARED] += 1
    if tick * _GOLDEN % 1 * far_lags < _LAGS_A_ROW:
        _compare_far(past, distances, tick, scalars[_ROWS_UNCOMPARED])
        scalars[_ROWS_UNCOMPARED] = 0
    if tick % (8 + far_lags // 128) == 0:
        slack = tuning.ALIKE_FIT * scalars[_SPREAD] + _TINY
        _choose_periods(distances, forecaster.lags[PERIODS], forecaster.lag_weights[PERIODS], slack)


@inlined
def _compare_near(past: Floats, distances: Float32s, rows: int) -> None:
    """Add the latest value's distance at each lag to a mean that fades over so many rows."""
    value, earlier = past[0], past[1:]
    rate = np.float32(1 / rows)
    for n in range(len(distances)):
        distances[n] += (np.float32(abs(value - earlier[n]) + _TINY) - distances[n]) * rate


@inlined
def _compare_far(past: Floats, distances: Float32s, tick: int, rows_uncompared: float) -> None:
    """As `_compare_near`, in the long run. The latest value stands for all the rows since the last comparison."""
    value, earlier = past[0], past[1:]
    most_rows = min(max(tuning.PERIOD_ROWS, tick / 2), MEMORY / 2)
    for n in range(len(distances)):
        # A new lag's poor fit counts as an eighth of its length in rows, so that a long one is slow to be believed.
        rows = min(tick + 9 - n * 0.875, most_rows)
        rate = min(np.float32(rows_uncompared) / np.float32(rows), np.float32(1))
        distances[n] += (np.float32(abs(value - earlier[n]) + _TINY) - distances[n]) * rate


@inlined
def _least(distances: Float32s) -> float:
    least = np.float32(np.inf).view(np.int32)
    for n in range(len(distances)):
        least = min(least, np.float32(distances[n]).view(np.int32))  # as integers, or the loop is not vectorised
    return float(np.int32(least).view(np.float32))


@inlined
def _choose_analogues(distances: Float32s, lags: Ints, best: Floats) -> None:
    """Put the lags with the least distance into `lags`, by an insertion sort with their distances in `best`."""
    best[:] = np.inf
    to_beat = np.inf
    candidates = distances[SHORTEST_LAG - 1 : len(distances) - 1]
    for n in range(len(candidates)):
        if candidates[n] < to_beat:
            rank = LAGS - 1
            while rank and candidates[n] < best[rank - 1] * _TIE:
                best[rank], lags[rank] = best[rank - 1], lags[rank - 1]
                rank -= 1
            best[rank], lags[rank] = candidates[n], SHORTEST_LAG + n
            to_beat = best[LAGS - 1] * _TIE


@inlined
def _choose_periods(distances: Float32s, lags: Ints, weights: Floats, slack: float) -> None:
    """Put the best periods that lie apart from each other into `lags`, and weigh each by its fit beside the best."""
    shortest = _shortest_period(distances)
    for rank in range(LAGS):
        lags[rank] = lags[0]  # with no weight, if none is found
        weights[rank] = 0.0
        to_beat = np.inf
        for lag in range(shortest, len(distances)):
            distance = distances[lag - 1]
            if distance < to_beat and _is_apart(lag, lags[:rank], shortest // 2):
                to_beat = distance * _TIE
                lags[rank] = lag
                weights[rank] = ((distances[lags[0] - 1] + slack) / (distance + slack)) ** tuning.LAG_CONTRAST


@inlined
def _shortest_period(distances: Float32s) -> int:
    """Any smooth stream is like itself a moment ago, so periods lie past the first peak that a clear dip follows."""
    peak = 0
    for n in range(len(distances) - LAGS):
        if distances[n] * _TIE > distances[peak]:
            peak = n
        elif distances[n] < tuning.CYCLE_DIP * distances[peak]:
            return max(peak + 1, SHORTEST_LAG)
    return SHORTEST_LAG


@inlined
def _is_apart(lag: int, others: Ints, margin: int) -> bool:
    is_apart = True
    for other in others:
        is_apart &= abs(lag - other) > margin
    return is_apart
