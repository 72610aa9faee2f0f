"""Faults among a stream's first rows. They raise no alarm, but must not be learned, or later ones would raise none."""

import numpy as np

from semdb.streams.detect import tuning
from semdb.streams.detect.forecaster import Float32s
from semdb.values.vectors import Floats


def early_fault(values: Floats | Float32s) -> range:
    """Return the one stretch of rows that lies far outside the middle half of these values, which are oldest first.

    It is empty if there is none. So it is if there are several, or a long one, since they are the way of the stream.
    """
    quarter = len(values) // 4
    low, high = np.sort(values)[[quarter, -1 - quarter]]
    margin = tuning.EARLY_FAULT_MARGIN * (high - low)
    rows = np.flatnonzero((values < low - margin) | (values > high + margin))
    if not len(rows) or rows[-1] - rows[0] >= quarter or (np.diff(rows) > tuning.CALM_ROWS).any():
        return range(0)
    return range(rows[0], rows[-1] + 1)
