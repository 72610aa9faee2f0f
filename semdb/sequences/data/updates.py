"""Learning an event log in parts. A case may go on in a later part, and is counted only once it has ended."""

import math
import re
from collections import Counter, defaultdict
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.attributes import banded, with_bands
from semdb.sequences.data.log import Log
from semdb.values.vectors import Ints

_NUMBERED = re.compile(r"(?: \(\d+\))+$")  # as `_renamed` leaves a name


class Update(NamedTuple):
    """What learning or forgetting a log does to a model's cases, and so to the traces that it counts."""

    cases: Log  # all of them, afterwards
    gone: Log  # counted before, and no longer so
    added: Log


def plus(old: Log, new: Log, finished: bool, continuing: bool = True, in_turn: bool = False) -> Update:
    """Add `new` cases to the `old`, continuing those of the same name.

    With `finished`, every case has ended. Without `continuing`, a name that comes again is another case. With
    `in_turn`, so is one whose events fall among the other's, as in two machines' logs of one period.
    """
    amounts = {*banded(old), *banded(new)}  # a small part may have had too few amounts to tell
    both = Log.joined([with_bands(old, amounts), with_bands(new, amounts)])
    known = {name: row for row, name in enumerate(old.names)}
    again = [(known[name], row) for row, name in enumerate(new.names, len(old.names)) if name in known]
    pairs = [pair for pair in again if not (in_turn and _interleave(both, pair))]
    going_on = dict(_continued(both, pairs, len(old.names)) if continuing and pairs else ())
    merged: dict[int, Ints] = {}
    for before, row in going_on.items():
        first = _positions(both, before)
        positions = np.concatenate([first, _without(both, _positions(both, row), first)])
        merged[before], merged[row] = positions[both.timestamps[positions].argsort(kind="stable")], positions[:0]
    names = _renamed(both.names, [before for before, _ in again if before not in going_on])
    is_new = np.arange(len(names)) >= len(old.names)
    is_new[list(going_on)] = True
    cases, rows = _replaced(both.with_details(names=names), merged)
    is_uncounted = is_new[rows] | cases.is_open
    is_open = _look_open(cases, is_uncounted & (not finished)) if continuing else cases.is_open
    gone = old.take([row for row in going_on if not old.is_open[row]])
    return Update(cases.with_details(is_open=is_open), gone, cases.take(np.flatnonzero(is_uncounted & ~is_open)))


def look_open(old: Log, new: Log) -> Any:
    """For each of the `new` cases, whether it seemed not to have ended when their own log did."""
    both, size = Log.joined([old, new]), len(old.names)
    return _look_open(both, both.is_open | (np.arange(len(both.names)) >= size), np.fmax.reduce(new.timestamps))[size:]


def with_beginnings(old: Log, new: Log) -> Log:
    """The `new` cases, where one goes on from an `old` one that is still open, with that one's earlier events."""
    names = set(new.names)
    kept = old.take([row for row in np.flatnonzero(old.is_open).tolist() if old.names[row] in names])
    if not kept.names:
        return new
    both, size = Log.joined([kept, new]), len(kept.names)
    known, tokens, longer = {name: row for row, name in enumerate(kept.names)}, both.tokens, {}
    for row, name in enumerate(new.names, size):
        if name in known:
            early, late = _positions(both, known[name]), _positions(both, row)
            if tokens[early[0]] != tokens[late[0]]:  # or else it has its own beginning
                early = _without(both, early, late)
                longer[row] = np.concatenate([early[both.timestamps[early] <= both.timestamps[late[0]]], late])
    return _replaced(both, longer)[0].take(np.arange(size, len(both.names))) if longer else new


def minus(old: Log, given: Log) -> tuple[Update, Ints]:
    """Take these events out of their cases. Also give the rows of those that match no case, event for event."""
    both, known = Log.joined([old, given]), defaultdict(list)
    for row, name in enumerate(old.names):
        known[_NUMBERED.sub("", name)].append(row)
    left, others = dict[int, Ints](), list[int]()
    for row, name in enumerate(given.names):
        positions = _positions(both, len(old.names) + row)
        for before in known[_NUMBERED.sub("", name)]:
            held = left.get(before, _positions(both, before))
            if not len(_without(both, positions, held)):
                left[before] = _without(both, held, positions)
                break
        else:
            others.append(row)
    cases, rows = _replaced(old, left)
    is_changed = np.isin(rows, list(left))
    is_open = np.where(is_changed, _look_open(cases, is_changed), cases.is_open)
    gone = old.take([row for row in left if not old.is_open[row]])
    added = cases.take(np.flatnonzero(is_changed & ~is_open))
    return Update(cases.with_details(is_open=is_open), gone, added), np.array(others, np.int64)


def _positions(cases: Log, row: int) -> Ints:
    return np.arange(cases.starts[row], cases.starts[row + 1] - 1)


def _without(cases: Log, positions: Ints, others: Ints) -> Ints:
    """The positions whose event and time are not among the others', as exports that overlap repeat them."""
    events = [
        list(zip(cases.tokens[x].tolist(), np.nan_to_num(cases.timestamps[x]).tolist(), strict=True))
        for x in (positions, others)
    ]
    held, kept = Counter(events[1]), []
    for event in events[0]:
        held[event] -= 1
        kept.append(held[event] < 0)
    return positions[kept]


def _replaced(cases: Log, changed: dict[int, Ints]) -> tuple[Log, Ints]:
    """With other positions for some cases, and without those left empty. Also the rows that stay."""
    if not changed:
        return cases, np.arange(len(cases.names))
    parts = [changed[row] if row in changed else _positions(cases, row) for row in range(len(cases.names))]
    rows, gap = np.flatnonzero(list(map(len, parts))), np.zeros(1, np.int64)
    return cases.at(np.concatenate([gap, *(part for row in rows for part in (parts[row], gap))]), rows), rows


def _by_start(both: Log, pair: tuple[int, int]) -> list[Ints]:
    return sorted((_positions(both, row) for row in pair), key=lambda positions: both.timestamps[positions[0]])


def _interleave(both: Log, pair: tuple[int, int]) -> bool:
    early, late = _by_start(both, pair)
    return bool((both.timestamps[_without(both, late, early)] < both.timestamps[early[-1]]).any())


def _continued(both: Log, again: list[tuple[int, int]], learned: int) -> list[tuple[int, int]]:
    """Of the pairs of rows with one name, those that are one case. The first so many rows are the `learned`.

    They are two if they have no times, or share no event and each is whole: the later begins as cases mostly do, and
    the earlier has ended so. If that holds for most pairs, the log reuses its names, and any ending will do.
    """
    tokens, starts, size = both.tokens, both.starts[: learned + 1], len(both.words)
    seen = np.bincount(tokens[: starts[-1]], minlength=size)
    begins = 2 * np.bincount(tokens[starts[:-1]], minlength=size) > seen
    ends = 2 * np.bincount(tokens[starts[1:] - 2][~both.is_open[:learned]], minlength=size) > seen
    timed, is_afresh, has_ended = [], [], []
    for pair in again:
        early, late = _by_start(both, pair)
        if not (np.isnan(both.timestamps[early]).any() or np.isnan(both.timestamps[late]).any()):
            timed.append(pair)
            is_afresh.append(begins[tokens[late[0]]] and len(_without(both, late, early)) == len(late))
            has_ended.append(ends[tokens[early[-1]]])
    is_another = np.logical_and(is_afresh, has_ended)
    if 2 * is_another.sum() > len(timed):
        is_another = np.array(is_afresh)
    return list(compress(timed, ~is_another))


def _renamed(names: list[str], rows: list[int]) -> list[str]:
    """These rows get a number, as in `A1 (2)`. The newest case keeps the name, as it is the one that may go on."""
    names, taken = list(names), set(names)
    for row in rows:
        names[row] = next(name for number in count(2) if (name := f"{names[row]} ({number})") not in taken)
        taken.add(names[row])
    return names


def _look_open(cases: Log, doubtful: Any, now: float = math.nan) -> Any:
    """After its last event and so long a silence, did more cases go on than have ended?

    Only the `doubtful` may be open. A silence lasts until `now`, or else until the latest event of all.
    """
    tokens, lasts = cases.tokens, cases.starts[1:] - 2
    waits = cases.waits()[1:]
    timed = np.flatnonzero(waits > 0)
    if not len(timed):
        return np.zeros(len(lasts), bool)
    last, longest = tokens[lasts], waits[timed].max()
    now = np.nanmax(cases.timestamps) if math.isnan(now) else now
    silences = np.nan_to_num(now - cases.timestamps[lasts], nan=longest).clip(max=longest)
    stride = longest + 2  # so that one sorted array holds each event's waits in turn
    keys = np.sort(tokens[timed] * stride + waits[timed])
    went_on = keys.searchsorted((last + 1) * stride) - keys.searchsorted(last * stride + silences, "right")
    prior = tuning.PRIOR_ENDINGS / (1 + np.bincount(tokens[:-1], waits >= 0)[last] / tuning.PRIOR_HALVES_AT)
    probability = np.zeros(len(lasts))
    for _ in range(tuning.OPEN_CASE_ROUNDS):  # expectation-maximisation, as the others that stop there may be open too
        ended = np.bincount(last, 1 - probability)[last] - (1 - probability)
        probability = doubtful * went_on / (went_on + ended + prior)
    return probability > 0.5
