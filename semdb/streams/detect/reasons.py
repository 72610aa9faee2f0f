"""Words for what is unusual about a number. They agree with the expected range that is printed beside them."""

from semdb.streams.detect import tuning
from semdb.streams.detect.forecaster import Float32s
from semdb.streams.detect.model import Range
from semdb.streams.detect.votes import (
    DEVIATION,
    ERROR,
    GREATEST,
    IS_COUNTER,
    LEAST,
    LEVEL,
    MEDIAN,
    SHAPE,
    Voting,
)


def reason_of(value: float, expected_range: Range | None, samples: Float32s, voting: Voting) -> str:
    """Say what is unusual about a value, given its sample of each signal.

    Only a value outside its expected range is itself called high or low. For any other, the reason says what was.
    """
    has_range = not voting.scalars[IS_COUNTER]
    if expected_range and value > expected_range[1]:
        is_record = has_range and samples[LEVEL] > voting.quantiles[LEVEL, GREATEST]
        return "above its range" if is_record else "higher than expected"
    if expected_range and value < expected_range[0]:
        is_record = has_range and samples[LEVEL] < voting.quantiles[LEVEL, LEAST]
        return "below its range" if is_record else "lower than expected"

    of_several_rows = voting.votes.copy()
    of_several_rows[[DEVIATION, ERROR]] = -1.0  # the expected range speaks for these, and the value is within it
    signal = int(of_several_rows.argmax())
    is_high = samples[signal] > voting.quantiles[signal, MEDIAN]
    if signal == LEVEL:
        return "in range but unlike any usual value"
    if signal == SHAPE:
        return f"in range but the last {tuning.SHAPE_ROWS} rows have a new shape"
    if signal < DEVIATION:
        return f"in range but the mean of the last {tuning.WINDOWS[signal]} rows is {'high' if is_high else 'low'}"
    rows = f"in range but the last {tuning.WINDOWS[signal - DEVIATION]} rows"
    if has_range:
        return f"{rows} are {'high' if is_high else 'low'} for their cycle"
    return f"{rows} have a {'high' if is_high else 'low'} rate"
