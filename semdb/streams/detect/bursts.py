"""Bursts: brief episodes that are the way of a stream whose errors come in every size. They are learned as normal."""

import numpy as np

from semdb.streams.detect import tuning
from semdb.streams.detect.episodes import Episode, Episodes
from semdb.streams.detect.forecaster import Float32s
from semdb.streams.detect.tails import Levels


def is_burst(
    episode: Episode, values: Float32s, episodes: Episodes, levels: Levels, largest_burst: float, is_flat: bool
) -> bool:
    """Whether an episode with these values is a burst. A stream `is_flat` if its usual error is 0."""
    if 0 < abs(episode.height) < largest_burst and _is_like_a_burst(values, levels):
        return True
    # The normal rows show no tail if the stream is flat, or if every burst has been an episode. The episodes then must.
    octaves = tuning.BURST_OCTAVES if largest_burst or is_flat else tuning.BURST_OCTAVES_ALONE
    may_be_outage = episode.height < 0 < levels.high + levels.low - 2 * levels.median  # a dip, to the shorter side
    if may_be_outage or episodes.octaves_beside(episode) < octaves:
        return False
    return bool(np.count_nonzero((values - episode.base) / episode.height > 0.5) < tuning.BURST_FAR_ROWS)


def _is_like_a_burst(values: Float32s, levels: Levels) -> bool:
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
