"""How heavy the tail of a forecaster's errors is, which decides what one large error proves.

Among errors that fall off about as normal noise does, one of five sigma is a fault. A *bursty* stream, such as the
mentions of a name, has errors of every size, and there the same error proves nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from semdb.streams.detect import tuning
from semdb.streams.detect.forecaster import Float32s

_QUANTILES = np.array([0.5, 0.9, 0.97, 0.99])


class Levels(NamedTuple):
    """The median of a stream's normal values, and the bounds of their middle 98%."""

    low: float
    median: float
    high: float


class Tail(NamedTuple):
    """What a stream's normal errors say of a large one."""

    usual_error: float  # 90% of the errors are no larger
    surprising_rise: float  # the least error that is a fault by itself, above the forecast
    surprising_fall: float  # and below it
    largest_burst: float  # 0 unless the stream is bursty


def tail_of(errors: Float32s, rows: int, levels: Levels) -> Tail:
    """Measure the tail by some errors, which are a sample of so many rows."""
    sizes = np.sort(abs(errors))
    p50, p90, p97, p99 = sizes[(_QUANTILES * len(sizes)).astype(int)].tolist()
    most = tuning.SURPRISE_MOST * p99
    if not p50:
        return Tail(p90, most, most, tuning.BURST_MOST * p99)

    chance = tuning.TAIL_CHANCE / math.sqrt(rows)
    heaviness = 0.0
    for ratio, light, weight in zip(
        (p90 / p50, p97 / p90, p99 / p90), tuning.LIGHT_TAIL, tuning.TAIL_WEIGHTS, strict=True
    ):
        heaviness += weight * max(math.log(ratio / light) - chance, 0.0)
    limit = tuning.SURPRISE * p90 * math.exp(min(heaviness, 50))

    reach_up, reach_down = levels.high - levels.median, levels.median - levels.low
    if reach_up + reach_down > tuning.SKEW_MOST_RANGE * p99:  # then any skew is that of a cycle, and not of the noise
        reach_up = reach_down
    rise = min(limit * _for_skew(reach_up, reach_down), most)
    fall = min(limit * _for_skew(reach_down, reach_up), most)
    return Tail(p90, rise, fall, tuning.BURST_MOST * p99 if heaviness else 0.0)


def _for_skew(reach: float, other_reach: float) -> float:
    """The factor by which an error must be larger on a side to which the values reach further, as counts do."""
    if reach <= tuning.SKEW_LEAST * other_reach:
        return 1.0
    ratio = reach / max(tuning.SKEW_LEAST * other_reach, reach / tuning.SKEW_MOST)
    return ratio * ratio


def is_like_a_burst(values: Float32s, levels: Levels) -> bool:
    """Whether an episode's values are far out only briefly, and only on a side to which the normal values reach.

    So neither an outage nor a lasting surge is a burst.
    """
    low, median, high = levels
    far_rows = 0
    for distances, reach in ((values - median, high - median), (median - values, median - low)):
        far_on_this_side = int(np.count_nonzero(distances > tuning.BURST_FAR * reach))
        if far_on_this_side and reach <= tuning.BURST_LEAST_REACH * (high - low):
            return False
        far_rows += far_on_this_side
    return far_rows < tuning.BURST_FAR_ROWS
