"""Collapses: falls to about zero, in a stream whose normal rows have never been near it.

A collapse is an outage, however large the forecast's errors usually are. For a counter, it is the rate that falls.
"""

import numpy as np

from semdb.streams.detect import tuning
from semdb.streams.detect.forecaster import Float32s
from semdb.streams.detect.votes import MEDIAN, P10, Voting, normal_ages


def is_collapse(voting: Voting, signal: int, samples: Float32s, zero: float, row: int) -> bool:
    """Whether the first of a signal's samples, which are newest first, is a collapse. `zero` is scaled as they are."""
    ages = np.arange(1, min(voting.search_depths[signal], len(samples)))
    ages = ages[: normal_ages(voting.episodes, row, 0, ages)]
    if not len(ages):
        return False
    normal = samples[ages].astype(float) - zero
    least = normal.min()
    if abs(samples.item(0) - zero) >= tuning.COLLAPSE_SHARE * least:
        return False

    # Small counts reach zero by chance. The trough of a cycle may be far below the median, and yet clear of its noise.
    low, median = voting.quantiles[signal, [P10, MEDIAN]] - zero
    moves_at_low = abs(np.diff(normal, prepend=normal[0]))[normal <= max(low, least)]
    is_clear_of_noise = least > tuning.COLLAPSE_MOVES * moves_at_low.mean()
    return bool(least > tuning.COLLAPSE_LEAST * (low if is_clear_of_noise else median))
