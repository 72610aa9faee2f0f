"""Guessing which cases of an export had not yet ended when it was made."""

import math

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.log import Flags, Log


def seem_open(cases: Log, is_doubtful: Flags, now: float = math.nan) -> Flags:
    """For each case, whether more cases went on after its last event and so long a silence than have ended there.

    Only a doubtful case may be open. A silence lasts until `now`, or else until the latest event of all.
    """
    if not (cases.has_details and is_doubtful.any()):
        return np.zeros(len(cases), bool)
    waits = cases.waits()[1:]  # after each position
    timed = np.flatnonzero(waits > 0)
    if not len(timed):
        return np.zeros(len(cases), bool)
    last_positions = cases.starts[1:] - 2
    last_events = cases.tokens[last_positions]
    longest = waits[timed].max()
    now = np.nanmax(cases.timestamps) if math.isnan(now) else now
    silences = np.nan_to_num(now - cases.timestamps[last_positions], nan=longest).clip(max=longest)

    stride = longest + 2  # so that one sorted array holds the waits after each event in turn
    keys = np.sort(cases.tokens[timed] * stride + waits[timed])
    went_on = keys.searchsorted((last_events + 1) * stride) - keys.searchsorted(
        last_events * stride + silences, "right"
    )
    ever_went_on = np.bincount(cases.tokens[:-1], waits >= 0)[last_events]
    prior_endings = tuning.PRIOR_ENDINGS / (1 + ever_went_on / tuning.PRIOR_HALVES_AT)

    # Expectation-maximisation, as the other cases that stop at an event may be open too.
    probability = np.zeros(len(cases))
    for _ in range(tuning.OPEN_CASE_ROUNDS):
        others_ended = np.bincount(last_events, 1 - probability)[last_events] - (1 - probability)
        probability = is_doubtful * went_on / (went_on + others_ended + prior_endings)
    return probability > 0.5
