"""Telling which cases of an export had not yet ended when it was made.

An export is right-censored: a long wait can be seen only after an event that came long before the export's end. So
each wait stands for as many as would be seen if every event had had that much time, which is inverse probability of
censoring weighting. The cases that those waits do not account for are the ones that ended.
"""

import math
from collections.abc import Collection

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.log import Flags, Log
from semdb.values.vectors import Floats


def seem_open(cases: Log, is_doubtful: Flags, endings: Collection[str] = (), now: float = math.nan) -> Flags:
    """For each case, whether it has yet to end. Only a doubtful case may be open.

    If `endings` are given, a case is open until its last event is one of them. Otherwise it is open if more cases go
    on after its last event and so long a silence than end there. A silence lasts until `now`, or the latest event.
    """
    last_positions = cases.starts[1:] - 2
    last_events = cases.tokens[last_positions]
    if endings:
        return is_doubtful & ~np.isin(last_events, np.flatnonzero([word in endings for word in cases.words]))
    is_open = np.zeros(len(cases), bool)
    if not (cases.has_details and is_doubtful.any()):
        return is_open

    waits = cases.waits()[1:]  # after each position
    ages = (np.fmax.reduce(cases.timestamps) if math.isnan(now) else now) - cases.timestamps
    silences = np.where(is_doubtful, ages[last_positions], np.nan)
    followed = np.flatnonzero(waits >= 0)
    followed = followed[cases.tokens[followed].argsort()]
    followed_events = cases.tokens[followed]
    for event in np.intersect1d(last_events[is_doubtful], followed_events):
        positions = followed[followed_events.searchsorted(event) : followed_events.searchsorted(event, "right")]
        rows = np.flatnonzero(last_events == event)
        is_open[rows] = _more_go_on(waits[positions], ages[positions], silences[rows])
    return is_open


def _more_go_on(waits: Floats, ages: Floats, silences: Floats) -> Flags:
    """For each case that stops at one event, whether more go on from that event after its silence than end there.

    The cases that went on from it did so after `waits`, and had it `ages` ago. A finished case has NaN as its silence.
    """
    waits = np.sort(waits)
    longest_watch = np.fmax.reduce(np.append(ages, silences))
    watched = np.sort(np.append(ages, np.nan_to_num(silences, nan=np.inf)))
    total = len(watched)
    had_time = np.maximum(total - watched.searchsorted(waits), 1)
    weights = np.minimum(total / had_time, tuning.MOST_WAIT_WEIGHT)
    weights[-1] = 1  # one case that was reopened long ago must not reopen all the others
    if weights.mean() > tuning.MOST_MEAN_WEIGHT:
        weights = 1 + (weights - 1) * (tuning.MOST_MEAN_WEIGHT - 1) / (weights.mean() - 1)
    from_each = np.append(weights[::-1].cumsum()[::-1], 0)  # how many wait at least as long as each

    unaccounted = max(total - from_each[0], 0)
    late = weights[waits > longest_watch / 2]
    surely_late = late.sum() - math.sqrt(late @ late)  # less its standard error
    beyond_the_log = min(tuning.WAITS_BEYOND_LOG * surely_late, unaccounted)
    ended = max(unaccounted - beyond_the_log, np.isnan(silences).sum())
    going_on = from_each[waits.searchsorted(silences, "right")] + beyond_the_log

    others_ended = np.maximum(ended - ended / np.maximum(ended + going_on, 1), 0)  # a case is no evidence for itself
    prior_endings = tuning.PRIOR_ENDINGS / (1 + len(waits) / tuning.PRIOR_HALVES_AT)
    is_open: Flags = ~np.isnan(silences) & (going_on > others_ended + prior_endings)
    return is_open
