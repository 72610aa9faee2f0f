"""Forecasts by analogy: what came next at the moments that were most like this one.

For every lag, two fading means track how far the stream is from its own past at that lag. The lags that
fit the last few rows are analogues; those that fit the last few hundred are the stream's periods. A small
online regression weighs what each suggests against the recent trend.
"""

from typing import NamedTuple

import numpy as np

from semdb.jit import inlined, kernel
from semdb.streams.arrays import MEMORY, Floats, Integers

_SHORT_ROWS, _LONG_ROWS = 8, 300  # how far back a lag's fit is judged
_LAGS = 5  # the median over this many lags ignores an anomaly at one or two of them
_SHORTEST_LAG = 4
_POOR_FIT = 1.5  # the distance between unrelated rows, in mean deviations
_FEATURES = 8
_FORGETTING = 0.999
_RIDGE = 3.0
_HISTORY = MEMORY + 2
_TIE = 1 - 1e-7  # rounding differs from unit to unit, so it must not choose between lags that fit equally
_TINY = 1e-290  # keeps a fading distance from becoming subnormal, which is slow

# FORECAST is the best guess at the next value; EXPECTED is what the cycle says, whatever the last few rows did.
FORECAST, EXPECTED, _FAST_MEAN, _SLOW_MEAN, _ERROR, _SPREAD = range(6)


class Forecaster(NamedTuple):
    """What has been learned of a series. The caller counts its rows."""

    history: Floats  # newest first, and twice over, so that any span is contiguous
    distances: Floats
    lags: Integers
    moments: Floats
    weights: Floats
    features: Floats  # the end is room for taking medians
    levels: Floats


def new_forecaster() -> Forecaster:
    return Forecaster(
        history=np.zeros(2 * _HISTORY),
        distances=np.zeros((2, MEMORY)),
        lags=np.ones((2, _LAGS), np.int64),
        moments=np.zeros((_FEATURES, _FEATURES + 1)),
        weights=np.zeros(_FEATURES),
        features=np.zeros(_FEATURES + _LAGS),
        levels=np.zeros(6),
    )


def coast(forecaster: Forecaster, row: int, rows: int) -> None:
    """Let forecasts stand in for rows that are missing, which keeps the cycle in step."""
    history, distances, lags, _, weights, features, levels = forecaster
    _coast(np.empty(rows), row, history, lags, weights, features, levels)
    distances[:, row - 1 : row - 1 + rows] = _POOR_FIT * levels[_SPREAD]


def ahead(forecaster: Forecaster, row: int, steps: int) -> list[float]:
    """Forecast each of the next `steps` values."""
    history, _, lags, _, weights, features, levels = forecaster
    forecasts = np.empty(steps)
    _coast(forecasts, row, history.copy(), lags, weights, features.copy(), levels.copy())
    return list(forecasts.tolist())


@inlined
def learn(forecaster: Forecaster, value: float, row: int) -> None:
    history, distances, lags, moments, weights, features, levels = forecaster
    past = history[_remember(value, row, history) :]
    if row == 0:
        history[:] = value
        levels[:_ERROR] = value
        return
    levels[_SPREAD] += (abs(value - levels[_SLOW_MEAN]) - levels[_SPREAD]) / min(row, _LONG_ROWS)
    error = abs(value - levels[FORECAST])
    levels[_ERROR] += (error - levels[_ERROR]) / min(row, 100)
    scale = max(levels[_ERROR], 1e-4 * levels[_SPREAD])
    if scale > _TINY:
        _fit(value - past[1], error, scale, features, moments, weights)

    known = min(row, MEMORY)
    _compare(past, known, row <= MEMORY, levels[_SPREAD], distances[0], distances[1])
    _choose(distances[0], _SHORTEST_LAG, known, lags[0], features[_FEATURES:])
    if row % 8 == 0:
        _choose(distances[1], _first_dip(distances[1], known), known, lags[1], features[_FEATURES:])
    _predict(past, lags, weights, features, levels)


@kernel
def _coast(
    forecasts: Floats, row: int, history: Floats, lags: Integers, weights: Floats, features: Floats, levels: Floats
) -> None:
    for step in range(len(forecasts)):
        forecasts[step] = levels[FORECAST]
        past = history[_remember(levels[FORECAST], row + step, history) :]
        _predict(past, lags, weights, features, levels)
        # Forecasts that feed on forecasts could run away, so none may outpace the stream's usual movement.
        reach = 10 * levels[_SPREAD] + abs(levels[EXPECTED] - past[0])
        levels[FORECAST] = min(max(levels[FORECAST], past[0] - reach), past[0] + reach)


@inlined
def _remember(value: float, row: int, history: Floats) -> int:
    """Add a value, and return its place; the value of n rows ago is n places further on."""
    place = -row % _HISTORY
    history[place] = history[place + _HISTORY] = value
    return place


@inlined
def _fit(change: float, error: float, scale: float, features: Floats, moments: Floats, weights: Floats) -> None:
    """Take a Gauss-Seidel sweep towards the least absolute error, by least squares that discounts outliers."""
    largest = 0.0
    for i in range(_FEATURES):
        largest = max(largest, abs(features[i]))
    trust = 1 / max(error / scale, 0.3) / (1 + largest / scale / 10)
    for i in range(_FEATURES):
        weighted = trust * features[i] / scale
        fitted = _RIDGE * weights[i]
        for j in range(_FEATURES):
            moments[i, j] = _FORGETTING * moments[i, j] + weighted * (features[j] / scale) + _TINY
            fitted += moments[i, j] * weights[j]
        moments[i, -1] = _FORGETTING * moments[i, -1] + weighted * (change / scale) + _TINY
        weights[i] += (moments[i, -1] - fitted) / (moments[i, i] + _RIDGE)


@inlined
def _compare(past: Floats, known: int, growing: bool, spread: float, short: Floats, long: Floats) -> None:
    """Update each lag's distances; item n is for lag n + 1."""
    if growing:  # a lag that has just come within reach starts as a poor fit, and then learns quickly
        short[known - 1] = long[known - 1] = _POOR_FIT * spread
        for n in range(max(0, known - _LONG_ROWS + 10), known):
            long[n] += (abs(past[0] - past[n + 1]) - long[n]) * (1 / (known - n + 10) - 1 / _LONG_ROWS)
    value, earlier = past[0], past[1:]
    for n in range(known):
        distance = abs(value - earlier[n]) + _TINY
        short[n] += (distance - short[n]) * (1 / _SHORT_ROWS)
        long[n] += (distance - long[n]) * (1 / _LONG_ROWS)


@inlined
def _first_dip(distances: Floats, known: int) -> int:
    """Any smooth stream is like itself a moment ago, so a period lies past the first rise in distance."""
    lag = 2
    while lag < known and distances[lag - 1] * _TIE > distances[lag - 2]:
        lag += 1
    return max(lag, _SHORTEST_LAG) if lag < known - _LAGS - 2 else _SHORTEST_LAG


@inlined
def _choose(distances: Floats, shortest: int, known: int, lags: Integers, best: Floats) -> None:
    """Put the lags with the least distance into `lags`."""
    best[:] = np.inf
    to_beat = best[-1]
    candidates = distances[shortest - 1 : known - 1]
    for n in range(len(candidates)):
        if candidates[n] < to_beat:
            place = _LAGS - 1
            while place and candidates[n] < best[place - 1] * _TIE:
                best[place], lags[place] = best[place - 1], lags[place - 1]
                place -= 1
            best[place], lags[place] = candidates[n], shortest + n
            to_beat = best[-1] * _TIE


@inlined
def _predict(past: Floats, lags: Integers, weights: Floats, features: Floats, levels: Floats) -> None:
    value, room = past[0], features[_FEATURES:]
    levels[_FAST_MEAN] += (value - levels[_FAST_MEAN]) / 4
    levels[_SLOW_MEAN] += (value - levels[_SLOW_MEAN]) / 32
    features[0] = value - past[1]
    features[1] = past[1] - past[2]
    features[2] = levels[_FAST_MEAN] - value
    features[3] = levels[_SLOW_MEAN] - value
    for kind in range(2):
        for i in range(_LAGS):
            room[i] = past[lags[kind, i] - 1] - past[lags[kind, i]]
        features[4 + kind] = _median(room)
        for i in range(_LAGS):
            room[i] = past[lags[kind, i] - 1] - value
        features[6 + kind] = _median(room)
    levels[EXPECTED] = value + features[7]
    change = 0.0
    for i in range(_FEATURES):
        change += weights[i] * features[i]
    levels[FORECAST] = value + change


@inlined
def _median(values: Floats) -> float:
    for end in range(1, len(values)):
        for i in range(end, 0, -1):
            values[i - 1], values[i] = min(values[i - 1], values[i]), max(values[i - 1], values[i])
    return float(values[len(values) // 2])
