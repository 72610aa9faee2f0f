"""How heavy the tail of a forecaster's errors is, which decides what one large error proves.

Among errors that fall off about as normal noise does, one of five sigma is a fault. A *bursty* stream, such as the
mentions of a name, has errors of every size, and there the same error proves nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from semdb.streams.detect import tuning
from semdb.values.vectors import Floats

_QUANTILES = np.array([0.5, 0.9, 0.95, 0.97, 0.99])
_MIDDLE = np.array([0.05, 0.95])


class Levels(NamedTuple):
    """The median of a stream's normal values, and the bounds of their middle 98%."""

    low: float
    median: float
    high: float


class NoiseLine(NamedTuple):
    """How the size of the errors depends on the forecast, as it does for counts. Their mean size is about 1."""

    low: float  # the line is level below this forecast,
    high: float  # and above this one
    at_low: float
    slope: float


class Tail(NamedTuple):
    """What a stream's normal errors say of a large one."""

    usual_error: float  # 90% of the errors are no larger
    surprising_rise: float  # the least error that is a fault by itself, above the forecast
    surprising_fall: float  # and below it
    largest_burst: float  # 0 unless the stream is bursty


def noise_line(forecasts: Floats, errors: Floats) -> NoiseLine:
    """Fit the size of some errors to the forecasts that they were made with."""
    low, high = _ordered_at(forecasts, _MIDDLE)
    sizes = abs(errors)
    _, largest = _ordered_at(sizes, _MIDDLE)
    if low == high or not largest:
        return NoiseLine(low, high, 1.0, 0.0)
    sizes = np.minimum(sizes, largest)  # so that a fault which was missed cannot tilt the line
    sizes /= sizes.sum() / len(sizes)
    levels = (np.minimum(np.maximum(forecasts, low), high) - low) / (high - low)
    middle = levels.sum() / len(levels)
    levels -= middle
    slope = float((levels @ sizes) / (levels @ levels))
    standard_error = math.sqrt(((sizes - 1) @ (sizes - 1)) / len(sizes) / (levels @ levels))
    slope = math.copysign(tuning.NOISE_SLOPE_SHARE * max(abs(slope) - tuning.NOISE_CHANCE * standard_error, 0), slope)
    at_low = max(1 - slope * middle, tuning.LEAST_NOISE)
    at_high = max(1 + slope * (1 - middle), tuning.LEAST_NOISE)
    return NoiseLine(low, high, at_low, (at_high - at_low) / (high - low))


def tail_of(errors: Floats, rows: int, levels: Levels) -> Tail:
    """Measure the tail by some errors, which are a sample of so many rows."""
    p50, p90, p95, p97, p99 = _ordered_at(abs(errors), _QUANTILES)
    most = tuning.SURPRISE_MOST * p99
    if not p50:
        return Tail(p90, most, most, tuning.BURST_MOST * p99)

    # A few faults that were missed lengthen the tail too. Only a heavy tail also widens the bulk of the errors.
    bulk = p95 / p50
    is_light = bulk <= max(tuning.LIGHT_BULK, tuning.NORMAL_BULK + tuning.BULK_CHANCE / math.sqrt(rows))
    heaviness = 0.0 if is_light else _heaviness((p90 / p50, p97 / p90, p99 / p90), rows)
    limit = tuning.SURPRISE * p90 * max(bulk / tuning.NORMAL_BULK, 1) * math.exp(min(heaviness, 50))

    reach_up, reach_down = levels.high - levels.median, levels.median - levels.low
    if reach_up + reach_down > tuning.SKEW_MOST_RANGE * p99:  # then any skew is that of a cycle, and not of the noise
        reach_up = reach_down
    rise = min(limit * _for_skew(reach_up, reach_down), most)
    fall = min(limit * _for_skew(reach_down, reach_up), most)
    return Tail(p90, rise, fall, tuning.BURST_MOST * p99 if heaviness else 0.0)


def is_wild(errors: Floats) -> bool:
    """Whether several in a hundred of these errors are far larger than the rest, which is too many to be faults."""
    p50, p90, p95, p97, _ = _ordered_at(abs(errors), _QUANTILES)
    return p95 > tuning.WILD_BULK * p50 > 0 and p97 > tuning.WILD_TAIL * p90


def _ordered_at(samples: Floats, shares: Floats) -> list[float]:
    """Some quantiles, far more quickly than `np.quantile` gives them."""
    found: list[float] = np.sort(samples)[(shares * len(samples)).astype(int)].tolist()
    return found


def _heaviness(ratios: tuple[float, float, float], rows: int) -> float:
    """The log of the factor by which a surprise must be larger, given how far these ratios exceed `LIGHT_TAIL`."""
    chance = tuning.TAIL_CHANCE / math.sqrt(rows)
    return sum(
        weight * max(math.log(ratio / light) - chance, 0.0)
        for ratio, light, weight in zip(ratios, tuning.LIGHT_TAIL, tuning.TAIL_WEIGHTS, strict=True)
    )


def _for_skew(reach: float, other_reach: float) -> float:
    """The factor by which an error must be larger on a side to which the values reach further, as counts do."""
    if reach <= tuning.SKEW_LEAST * other_reach:
        return 1.0
    ratio = reach / max(tuning.SKEW_LEAST * other_reach, reach / tuning.SKEW_MOST)
    return ratio * ratio
