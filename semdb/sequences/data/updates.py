"""Adding cases to those that a model keeps, and taking them out.

A model counts a case only once it has ended. After each update, every case that was not said to be finished is
judged again, and all are put in one order. So the result depends on the events, and not on the parts they came in.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semdb.sequences.data.attributes import with_common_bands
from semdb.sequences.data.cases import (
    base_name,
    is_timed,
    order_by_start,
    positions_of,
    with_distinct_names,
    with_positions,
    without_events,
)
from semdb.sequences.data.continuing import continued, joined_positions, namesakes
from semdb.sequences.data.log import NO_CASES, Flags, Log, Status
from semdb.sequences.data.open_cases import seem_open
from semdb.sequences.data.strays import end_of_log
from semdb.values.vectors import Ints


class CasePolicy(NamedTuple):
    """What a user has said of a model's cases."""

    endings: frozenset[str] = frozenset()  # the events that end a case; with none, its end is guessed
    period: float | None = None  # in seconds: a case goes once it has been silent for longer


class Update(NamedTuple):
    """What learning or forgetting does to a model's cases, and so to the traces that it counts."""

    cases: Log  # all of them, afterwards
    gone: Log  # counted before, and no longer so
    added: Log


def plus(old: Log, new: Log, finished: bool, window: str | None, policy: CasePolicy) -> Update:
    """Add `new` cases to the `old`, continuing those of the same name. In both, all but the open ones are counted.

    With `finished`, every case has ended. `window` is how a raw log was cut into cases, if it was.
    """
    both = replace(Log.joined(with_common_bands(old, new)), source=new.source)
    pairs = namesakes(both, len(old))
    going_on = continued(both, len(old), pairs, window)
    statuses = both.statuses.copy()
    for pair in going_on:  # what was said of the part with the last event holds for the whole
        early_end, late_end = (both.timestamps[positions_of(both, row)[-1]] for row in pair)
        if not late_end <= early_end or (late_end == early_end and statuses[pair.late] == Status.FINISHED):
            statuses[pair.early] = statuses[pair.late]
    reused_names = {base_name(both.names[pair.early]) for pair in set(pairs) - set(going_on)}
    is_doubtful = (statuses != Status.FINISHED) & (not finished)
    return _update(both, joined_positions(both, going_on), is_doubtful, reused_names, policy)


def minus(old: Log, given: Log, policy: CasePolicy) -> tuple[Update, Ints]:
    """Take the `given` events out of their cases. Also give the rows of those that match no case, event for event."""
    both = Log.joined([old, given])
    rows_named = defaultdict(list)
    for row, name in enumerate(old.names):
        rows_named[base_name(name)].append(row)
    left: dict[int, Ints] = {}
    unmatched = []
    for given_row, name in enumerate(given.names):
        events = positions_of(both, len(old) + given_row)
        matches = {}
        for row in reversed(rows_named[base_name(name)]):  # the newest first
            rest = _rest_of_case(both, left.get(row, positions_of(both, row)), events)
            if rest is not None:
                matches[row] = rest
        if matches:
            closest = min(matches, key=lambda row: len(matches[row]))
            left[closest] = matches[closest]
        else:
            unmatched.append(given_row)
    return _without(old, left, policy), np.array(unmatched, np.int64)


def minus_rows(old: Log, rows: Ints, policy: CasePolicy) -> Update:
    """Take these whole cases out."""
    return _without(old, dict.fromkeys(rows.tolist(), rows[:0]), policy)


def judged_again(old: Log, policy: CasePolicy) -> Update:
    """Apply a policy to the cases as they are."""
    return _without(old, {}, policy)


def look_open(old: Log, new: Log, endings: Collection[str] = ()) -> Flags:
    """For each of the `new` cases, whether it seemed not to have ended when their own log did."""
    both = Log.joined([old, new])
    is_doubtful = both.is_open | (np.arange(len(both)) >= len(old))
    return seem_open(both, is_doubtful, endings, now=end_of_log(new))[len(old) :]


def _rest_of_case(both: Log, case: Ints, events: Ints) -> Ints | None:
    """What is left of a case without these events, or None if it lacks one. With no times they must end or begin it."""
    size = len(events)
    if is_timed(both, case) or is_timed(both, events):
        rest = without_events(both, case, events)
        return rest if len(rest) + size == len(case) else None
    if np.array_equal(both.tokens[case[-size:]], both.tokens[events]):
        return case[:-size]
    if np.array_equal(both.tokens[case[:size]], both.tokens[events]):
        return case[size:]
    return None


def _without(old: Log, left: Mapping[int, Ints], policy: CasePolicy) -> Update:
    freed_names = {base_name(old.names[row]) for row, rest in left.items() if not len(rest)}
    return _update(old, left, old.statuses != Status.FINISHED, freed_names, policy)


def _update(
    before: Log, changed: Mapping[int, Ints], is_doubtful: Flags, shared_names: Collection[str], policy: CasePolicy
) -> Update:
    """Give some rows other events, let expired cases go, and judge again whether the doubtful ones are open."""
    cases, rows = with_positions(before, changed)
    order = order_by_start(cases)
    if policy.period:
        latest = cases.timestamps[cases.starts[1:] - 2]
        is_expired = latest < end_of_log(cases) - policy.period
        order = order[~is_expired[order]]
    cases, rows = with_distinct_names(cases.take(order), shared_names).tidy(), rows[order]

    has_time = ~np.isnan(cases.timestamps[cases.starts[1:] - 2]) if cases.has_details else False
    is_doubtful = is_doubtful[rows] & (has_time | bool(policy.endings))
    statuses = np.where(is_doubtful, Status.SEEMS_ENDED, Status.FINISHED).astype(np.uint8)
    statuses[seem_open(cases, is_doubtful, policy.endings)] = Status.OPEN
    cases = cases.with_details(statuses=statuses)

    stays_counted = ~before.is_open[rows] & ~cases.is_open & ~np.isin(rows, list(changed))
    gone = np.setdiff1d(np.flatnonzero(~before.is_open), rows[stays_counted])
    added = np.flatnonzero(~cases.is_open & ~stays_counted)
    return Update(
        cases if len(cases) else NO_CASES, before.without_details().take(gone), cases.without_details().take(added)
    )
