"""Forecasts by analogy: what came next at the moments that were most like this one.

For every lag, fading means track how far the stream is from its own past at that lag. The lags that fit the last few
rows are analogues, and those that fit in the long run are periods. For each horizon of 1, 2, 4 ... rows, a small online
regression weighs what they suggest against the recent trend. `past` is always newest first.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.jit import inlined, kernel
from semdb.streams.detect import tuning
from semdb.streams.detect.tuning import FORGETTING, LAG_CONTRAST, LAGS, MEMORY, NEAR_MEMORY, OPTIMISM, RIDGE
from semdb.values.vectors import Floats, Ints

Float32s = NDArray[np.float32]

COVERAGE = 0.8  # of a forecast's interval
_FEATURES = 10
_SHORTEST_LAG = 4
_POOR_FIT = 1.5  # the distance between unrelated rows, in mean deviations
_LAGS_A_ROW = 2048  # on average; a longer memory is compared at only some rows
_GOLDEN = 0.6180339887  # which picks those rows in step with no cycle
_TIE = 1 - 1e-5  # rounding differs from unit to unit, so it must not choose between lags that fit equally
_TINY = 1e-30  # keeps what fades from becoming subnormal, which is slow
_ANALOGUES, PERIODS = range(2)
_ERROR, _WIDTH, _FITTED = range(3)

# FORECAST is the best guess at the next value; CYCLE is what the periods say, whatever the last few rows did.
FORECAST, CYCLE, _MEAN, _SPREAD, _UNCOMPARED = range(5)


class Forecaster(NamedTuple):
    """What has been learned of a series. Item n of a distance is for lag n + 1."""

    near: Float32s  # distances over the rows of an analogue, and of a shape
    far: Float32s  # and in the long run
    lags: Ints
    trust: Floats  # in each lag
    fits: Floats  # for each horizon: the moments of the features, then with the change, then the weights
    errors: Floats  # for each horizon: the mean error, the interval's half width in those, and the rows fitted
    features: Floats  # for the next row; then room for any other's, and for a value at each lag
    levels: Floats


def new_forecaster() -> Forecaster:
    return Forecaster(
        near=np.zeros((2, 0), np.float32),
        far=np.zeros(0, np.float32),
        lags=np.ones((2, LAGS), np.int64),
        trust=np.ones((2, LAGS)),
        fits=np.zeros((1, _FEATURES, _FEATURES + 2)),
        errors=np.zeros((1, 3)),
        features=np.zeros((3, _FEATURES)),
        levels=np.zeros(5),
    )


def resized(forecaster: Forecaster, rows: int, steps: int) -> Forecaster:
    """With room for lags of so many rows, and fits for so many steps."""
    near, far, horizons = min(rows, NEAR_MEMORY), min(rows, MEMORY), (steps - 1).bit_length() + 1
    return forecaster._replace(
        near=_sized(forecaster.near, 2, near),
        far=_sized(forecaster.far, far),
        fits=_sized(forecaster.fits, horizons),
        errors=_sized(forecaster.errors, horizons),
    )


def _sized(array: NDArray[Any], *shape: int) -> NDArray[Any]:
    new = np.zeros((*shape, *array.shape[len(shape) :]), array.dtype)
    shared = tuple(slice(min(sizes)) for sizes in zip(shape, array.shape, strict=False))
    new[shared] = array[shared]
    return new


@inlined
def learn(forecaster: Forecaster, past: Floats, row: int) -> float:
    """Learn `past[0]`, which has so many rows before it, and forecast the next.

    Give the distance from the latest rows to the nearest that do not overlap them: their left matrix profile.
    """
    near, far, lags, trust, fits, errors, features, levels = forecaster
    value = past[0]
    if row:
        levels[_SPREAD] += (abs(value - levels[_MEAN]) - levels[_SPREAD]) / min(row, 300)
        levels[_MEAN] += (value - levels[_MEAN]) / min(row, 300)
    for fit in range(len(fits)):
        # Horizons between those of the fits take turns, or a fit would lean on what holds at one horizon only.
        horizon = round(2 ** (fit + row * _GOLDEN % 1 - 0.5)) if fit else 1
        if horizon <= row:
            if fit:
                _describe(past[horizon:], horizon, False, lags, trust, features[1], features[2])
            _fit(value - past[horizon], horizon, levels[_SPREAD], features[min(fit, 1)], fits[fit], errors[fit])

    known = _reach(forecaster, past, row)
    _compare(past, near[0, :known], tuning.ANALOGUE_ROWS)
    _compare(past, near[1, :known], tuning.SHAPE_ROWS)
    _choose(near[0, :known], _SHORTEST_LAG, lags[_ANALOGUES], features[2])
    levels[_UNCOMPARED] += 1
    if row * _GOLDEN % 1 * min(row, MEMORY) < _LAGS_A_ROW:
        _compare_far(past, far[:row], row, levels[_UNCOMPARED])
        levels[_UNCOMPARED] = 0
    if row % (8 + min(row, MEMORY) // 128) == 0:
        _choose_periods(far[:row], lags[PERIODS], trust[PERIODS], tuning.ALIKE * levels[_SPREAD] + _TINY)
    _predict(forecaster, past)
    return _least(near[1, tuning.SHAPE_ROWS - 1 : known - 1]) if known > tuning.SHAPE_ROWS else 0.0


@kernel
def impute(forecaster: Forecaster, past: Floats, row: int) -> None:
    """Let the forecast stand in for `past[0]`, which is missing. That keeps the cycle in step."""
    levels = forecaster.levels
    # Forecasts that feed on forecasts could run away, so none may outpace the stream's usual movement.
    reach = levels[_SPREAD] + abs(levels[CYCLE] - past[1])
    past[0] = min(max(levels[FORECAST], past[1] - reach), past[1] + reach)
    _reach(forecaster, past, row)
    _predict(forecaster, past)


@kernel
def look_ahead(forecaster: Forecaster, past: Floats, found: Floats) -> None:
    """Fill in a row for each step: the forecast, and half the width of its interval."""
    _, _, lags, trust, fits, errors, features, levels = forecaster
    found[0, 0], found[0, 1] = levels[FORECAST], half_width(errors[0], 1)
    for horizon in range(2, len(found) + 1):
        _describe(past, horizon, False, lags, trust, features[1], features[2])
        place = math.log2(horizon)
        found[horizon - 1, 0], found[horizon - 1, 1] = past[0], 0.0
        for fit in range(int(place), min(int(place) + 2, len(fits))):
            share = 1 - abs(place - fit)
            found[horizon - 1, 0] += share * _change(fits[fit], features[1])
            found[horizon - 1, 1] += share * half_width(errors[fit], horizon)
        if not found[horizon - 1, 1]:  # nothing was yet seen so far ahead
            found[horizon - 1, 1] = found[horizon - 2, 1]


@inlined
def half_width(errors: Floats, horizon: int) -> float:
    return float(errors[_ERROR] * errors[_WIDTH] * (1 + OPTIMISM * horizon / (errors[_FITTED] + horizon)))


@inlined
def _reach(forecaster: Forecaster, past: Floats, row: int) -> int:
    """The lag that has just come within reach starts as a poor fit. Give the number of near lags."""
    poor = _POOR_FIT * forecaster.levels[_SPREAD]
    if 0 < row <= NEAR_MEMORY:
        forecaster.near[0, row - 1] = forecaster.near[1, row - 1] = poor
    if 0 < row <= MEMORY:
        forecaster.far[row - 1] = max(poor, abs(past[0] - past[row]) / 2)  # a trend is ever further from its past
    return min(row, NEAR_MEMORY)


@inlined
def _fit(change: float, horizon: int, spread: float, features: Floats, fit: Floats, errors: Floats) -> None:
    """Take a Gauss-Seidel sweep towards the least absolute error, by least squares that discounts outliers."""
    error = abs(change - _change(fit, features))
    errors[_FITTED] += 1
    rows = min(errors[_FITTED], 100 + 20 * horizon)
    if errors[_FITTED] == 1:
        errors[_WIDTH] = 1.6  # as for normal errors
    elif (
        errors[_ERROR] > _TINY and error > _TINY
    ):  # the width moves until it covers its share (adaptive conformal inference)
        errors[_WIDTH] *= 1 + 4 * ((error > errors[_ERROR] * errors[_WIDTH]) - (1 - COVERAGE)) / max(rows, 50)
    errors[_ERROR] += (error - errors[_ERROR]) / rows
    scale = max(errors[_ERROR], 1e-4 * spread)
    if scale <= _TINY:
        return
    largest = 0.0
    for i in range(_FEATURES):
        largest = max(largest, abs(features[i]))
    weight = 1 / max(error / scale, 0.3) / (1 + largest / scale / 10) / scale**2
    for i in range(_FEATURES):
        fitted = RIDGE * fit[i, -1]
        for j in range(_FEATURES):
            fit[i, j] = FORGETTING * fit[i, j] + weight * features[i] * features[j] + _TINY
            fitted += fit[i, j] * fit[j, -1]
        fit[i, -2] = FORGETTING * fit[i, -2] + weight * features[i] * change + _TINY
        fit[i, -1] += (fit[i, -2] - fitted) / (fit[i, i] + RIDGE)


@inlined
def _change(fit: Floats, features: Floats) -> float:
    change = 0.0
    for i in range(_FEATURES):
        change += fit[i, -1] * features[i]
    return change


@inlined
def _compare(past: Floats, distances: Float32s, rows: int) -> None:
    value, earlier, rate = past[0], past[1:], np.float32(1 / rows)
    for n in range(len(distances)):
        distances[n] += (np.float32(abs(value - earlier[n]) + _TINY) - distances[n]) * rate


@inlined
def _least(distances: Float32s) -> float:
    least = np.float32(np.inf).view(np.int32)
    for n in range(len(distances)):
        least = min(least, np.float32(distances[n]).view(np.int32))  # as integers, or the loop is not vectorised
    return float(np.int32(least).view(np.float32))


@inlined
def _compare_far(past: Floats, distances: Float32s, row: int, rows: float) -> None:
    """A lag must fit for a good part of its own length before it is believed."""
    value, earlier, span = past[0], past[1:], min(max(300, row / 2), MEMORY / 2)
    for n in range(len(distances)):
        rate = min(np.float32(rows) / np.float32(min(row + 9 - n * 0.875, span)), np.float32(1))
        distances[n] += (np.float32(abs(value - earlier[n]) + _TINY) - distances[n]) * rate


@inlined
def _choose(distances: Float32s, shortest: int, lags: Ints, best: Floats) -> None:
    """Put the lags with the least distance into `lags`."""
    best[:] = to_beat = np.inf
    candidates = distances[shortest - 1 : len(distances) - 1]
    for n in range(len(candidates)):
        if candidates[n] < to_beat:
            place = LAGS - 1
            while place and candidates[n] < best[place - 1] * _TIE:
                best[place], lags[place] = best[place - 1], lags[place - 1]
                place -= 1
            best[place], lags[place] = candidates[n], shortest + n
            to_beat = best[LAGS - 1] * _TIE


@inlined
def _choose_periods(distances: Float32s, lags: Ints, trust: Floats, slack: float) -> None:
    """Any smooth stream is like itself a moment ago, so periods lie past the first peak, and apart."""
    first, peak = _SHORTEST_LAG, 0
    for n in range(len(distances) - LAGS):
        if distances[n] * _TIE > distances[peak]:
            peak = n
        elif distances[n] < tuning.DIP * distances[peak]:
            first = max(peak + 1, _SHORTEST_LAG)
            break
    for place in range(LAGS):
        to_beat, trust[place], lags[place] = np.inf, 0.0, lags[0]
        for lag in range(first, len(distances)):
            if distances[lag - 1] < to_beat:
                is_apart = True
                for other in lags[:place]:
                    is_apart &= abs(lag - other) > first // 2
                if is_apart:
                    to_beat, lags[place] = distances[lag - 1] * _TIE, lag
                    trust[place] = ((distances[lags[0] - 1] + slack) / (distances[lag - 1] + slack)) ** LAG_CONTRAST


@inlined
def _predict(forecaster: Forecaster, past: Floats) -> None:
    _, _, lags, trust, fits, _, features, levels = forecaster
    _describe(past, 1, True, lags, trust, features[0], features[2])
    levels[FORECAST], levels[CYCLE] = past[0] + _change(fits[0], features[0]), past[0] + features[0, 6]


@inlined
def _describe(
    past: Floats, horizon: int, by_analogues: bool, lags: Ints, trust: Floats, features: Floats, room: Floats
) -> None:
    """Guesses at the change over a horizon. Analogues were chosen by the latest rows, so they serve only the next."""
    value, last, total = past[0], len(past) - 1, 0.0
    features[:] = 0.0
    features[0], features[1] = value - past[min(1, last)], past[min(1, last)] - past[min(2, last)]
    for n in range(32):
        total += past[min(n, last)] - value
        if n == 3:
            features[2] = total / 4
    features[3] = total / 32
    for kind in range(_ANALOGUES if by_analogues else PERIODS, 2):
        for with_drift in range(2):
            for i in range(LAGS):
                turns = (horizon + lags[kind, i] - 1) // lags[kind, i]
                room[i] = past[min(turns * lags[kind, i] - horizon, last)] - value
                room[i] += with_drift * turns * (value - past[min(lags[kind, i], last)])
            features[4 + 2 * kind + with_drift] = _median(room, trust[kind])
            features[8 + with_drift] = room[0]  # by the best period alone


@inlined
def _median(values: Floats, weights: Floats) -> float:
    middle, least = values[0], np.inf
    for i in range(LAGS):
        total = 0.0
        for j in range(LAGS):
            total += weights[j] * abs(values[i] - values[j])
        if total < least:
            middle, least = values[i], total * _TIE
    return float(middle)
