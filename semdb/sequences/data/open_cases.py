"""Telling which cases of an export had not yet ended when it was made.

A case that stops at some event either ended there, or is still waiting for its next event. Bayes' rule gives the
chance that it is waiting from two things: how often cases end there, and how often those that go on wait so long.

An export is right-censored: a long wait can be seen only after an event that came long before the export's end. So
each wait stands for as many as would be seen if every event had had that much time, which is inverse probability of
censoring weighting. The cases that those waits do not account for are the ones that ended.
"""

import math
from collections.abc import Collection

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Flags, Log
from semdb.sequences.data.strays import end_of_log
from semdb.values.vectors import Floats, Ints


def seem_open(cases: Log, is_doubtful: Flags, endings: Collection[str] = (), now: float = math.nan) -> Flags:
    """For each case, whether it has yet to end. Only a doubtful case may be open.

    If `endings` are given, a case is open until its last event is one of them. Otherwise it is open if it is likely
    enough to go on, after its events and so long a silence. A silence lasts until `now`, or the log's latest time.
    """
    last_positions = cases.starts[1:] - 2
    last_events = cases.tokens[last_positions]
    if endings:
        return is_doubtful & ~np.isin(last_events, np.flatnonzero([word in endings for word in cases.words]))
    if not (cases.has_details and is_doubtful.any()):
        return np.zeros(len(cases), bool)

    waits = cases.waits()[1:]  # after each position
    ages = (end_of_log(cases) if math.isnan(now) else now) - cases.timestamps
    silences = np.where(is_doubtful, ages[last_positions].clip(0), np.nan)
    followed = np.flatnonzero(waits >= 0)
    followed = followed[cases.tokens[followed].argsort()]
    followed_events = cases.tokens[followed]
    ending, waiting = np.ones(len(cases)), np.zeros(len(cases))
    for event in np.intersect1d(last_events[is_doubtful], followed_events):
        positions = followed[followed_events.searchsorted(event) : followed_events.searchsorted(event, "right")]
        rows = np.flatnonzero(last_events == event)
        ending[rows], waiting[rows] = _shares_after_event(waits[positions], ages[positions], silences[rows])
    ending = _ending_in_same_state(cases, ending, _chance_open(ending, waiting))
    return np.greater(_chance_open(ending, waiting), tuning.LEAST_CHANCE_OPEN)


def _chance_open(ending: Floats, waiting: Floats) -> Floats:
    """The chance that a case is open, if a share `ending` end there, and a share `waiting` of the rest wait so long."""
    going_on = (1 - ending) * waiting
    chances: Floats = going_on / (going_on + ending)
    return chances


def _shares_after_event(waits: Floats, ages: Floats, silences: Floats) -> tuple[Floats, Floats]:
    """Two shares for each case that stops at one event: of cases that end there, and of waits longer than its silence.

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
    others_ended += tuning.PRIOR_ENDINGS / (1 + len(waits) / tuning.PRIOR_HALVES_AT)
    # A few more cases are supposed to wait longer than any did, or a record silence would prove that a case has ended.
    going_on += tuning.PRIOR_LONG_WAITS * ((waits[-1] + 1) / (np.fmax(silences, waits[-1]) + 1)) ** 2
    all_going_on = from_each[0] + beyond_the_log + tuning.PRIOR_LONG_WAITS
    return others_ended / (others_ended + all_going_on), np.where(np.isnan(silences), 0, going_on / all_going_on)


def _ending_in_same_state(cases: Log, ending: Floats, chances_open: Floats) -> Floats:
    """For each case, the share of the others that ended in its state. With few of them, it stays near `ending`.

    Where two steps may come in either order, the last event does not show whether both are done, but the state does.
    """
    states = _states(cases)
    last_states, groups = np.unique(states[cases.starts[1:] - 2], return_inverse=True)
    states.sort()
    visits = states.searchsorted(last_states, "right") - states.searchsorted(last_states)
    ended = 1 - chances_open
    others_ended = np.maximum(np.bincount(groups, ended)[groups] - ended, 0)
    shares: Floats = (others_ended + tuning.STATE_PRIOR * ending) / (visits[groups] - 1 + tuning.STATE_PRIOR)
    return shares


def _states(cases: Log) -> Ints:
    """For each position, a hash of its state: the event there, and the set of events that its case has had so far."""
    tokens, words = cases.tokens, len(cases.words)
    as_last, as_member = np.random.default_rng(0).integers(2**63, size=(2, words))
    rows = (tokens == BOUNDARY).cumsum() - 1
    _, first_of_their_kind = np.unique(rows * words + tokens, return_index=True)
    members = np.zeros(len(tokens), np.int64)
    members[first_of_their_kind] = as_member[tokens[first_of_their_kind]]
    so_far = np.bitwise_xor.accumulate(members)
    states: Ints = so_far ^ so_far[cases.starts - 1][rows] ^ as_last[tokens]
    return states
