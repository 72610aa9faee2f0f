"""Learning an event log in parts. A case may go on in a later part, and is counted only once it has ended."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from semdb.sequences.cases import Cases
from semdb.values.vectors import Ints

_ROUNDS, _DOUBT = 10, 2  # of estimating who is open; and the cases that must have gone on for it to be believed


class Update(NamedTuple):
    cases: Cases  # all of them, afterwards
    gone: Cases  # counted before, and no longer so
    added: Cases


def plus(old: Cases, new: Cases, finished: bool, continuing: bool = True) -> Update:
    """With `finished`, the new cases have ended. Without `continuing`, a name that comes again is another case."""
    both, known = Cases.joined([old, new]), {name: row for row, name in enumerate(old.names)}
    again = [(known[name], row) for row, name in enumerate(new.names, len(old.names)) if name in known]
    names, merged = list(both.names), dict[int, Ints]()
    begins, ends = _usual_edges(both) if again else ((), ())
    taken = set(names)
    for before, row in again:
        first, second = (_places(both, each) for each in (before, row))
        fresh = _without(both, second, first)
        early, late = sorted((first, second), key=lambda places: both.times[places[0]])
        tokens, times = both.batch.lines.tokens, both.times
        is_another = times[early[-1]] < times[late[0]] and ends[tokens[early[-1]]] and begins[tokens[late[0]]]
        if continuing and not is_another and not np.isnan(times[[*first, *second]]).any():
            places = np.concatenate([first, fresh])
            merged[before], merged[row] = places[times[places].argsort(kind="stable")], fresh[:0]
        else:  # the newest keeps the name, as it is the one that may go on
            names[before] = next(
                name for n in range(2, len(names) + 3) if (name := f"{names[before]} ({n})") not in taken
            )
            taken.add(names[before])
    is_new = np.arange(len(names)) >= len(old.names)
    is_new[list(merged)] = True
    cases, rows = _replaced(both._replace(names=names), merged)
    is_new, was_open = is_new[rows], cases.is_open
    doubtful = (was_open & ~is_new) | (is_new & (not finished))
    is_open = np.where(doubtful, _look_open(cases, doubtful), False) if continuing else was_open
    gone = [row for row in merged if row < len(old.names) and not old.is_open[row]]
    return Update(
        cases._replace(is_open=is_open), old.take(gone), cases.take(np.flatnonzero((is_new | was_open) & ~is_open))
    )


def minus(old: Cases, given: Cases) -> tuple[Update, Ints]:
    """Take these events out of their cases. Also give the rows of those that match no case, event for event."""
    both, known = Cases.joined([old, given]), {name: row for row, name in enumerate(old.names)}
    left, others = dict[int, Ints](), list[int]()
    for row, name in enumerate(given.names):
        places = _places(both, len(old.names) + row)
        if name in known and not len(_without(both, places, held := _places(both, known[name]))):
            left[known[name]] = _without(both, held, places)
        else:
            others.append(row)
    cases, rows = _replaced(old, left)
    is_changed = np.isin(rows, list(left))
    is_open = np.where(is_changed, _look_open(cases, is_changed), cases.is_open)
    gone, added = (
        old.take([row for row in left if not old.is_open[row]]),
        cases.take(np.flatnonzero(is_changed & ~is_open)),
    )
    return Update(cases._replace(is_open=is_open), gone, added), np.array(others, np.int64)


def _places(cases: Cases, row: int) -> Ints:
    return np.arange(cases.batch.lines.starts[row], cases.batch.lines.starts[row + 1] - 1)


def _without(cases: Cases, places: Ints, others: Ints) -> Ints:
    """The places whose event and time are not among the others', as exports that overlap repeat them."""
    events = [
        list(zip(cases.batch.lines.tokens[x].tolist(), np.nan_to_num(cases.times[x]).tolist(), strict=True))
        for x in (places, others)
    ]
    held, kept = Counter(events[1]), []
    for event in events[0]:
        held[event] -= 1
        kept.append(held[event] < 0)
    return places[kept]


def _replaced(cases: Cases, changed: dict[int, Ints]) -> tuple[Cases, Ints]:
    """With other places for some cases, and without those left empty. Also the rows that stay."""
    if not changed:
        return cases, np.arange(len(cases.names))
    parts = [changed[row] if row in changed else _places(cases, row) for row in range(len(cases.names))]
    rows, gap = np.flatnonzero(list(map(len, parts))), np.zeros(1, np.int64)
    return cases.at(np.concatenate([gap, *(part for row in rows for part in (parts[row], gap))]), rows), rows


def _usual_edges(cases: Cases) -> list[Any]:
    """For each event, whether it mostly begins a case; and whether it mostly ends one."""
    tokens, starts, size = cases.batch.lines.tokens, cases.batch.lines.starts, len(cases.batch.words)
    times = np.bincount(tokens, minlength=size)
    return [2 * np.bincount(tokens[places], minlength=size) > times for places in (starts[:-1], starts[1:] - 2)]


def _look_open(cases: Cases, doubtful: Any) -> Any:
    """After its last event and so long a silence, did more cases go on than have ended?"""
    tokens, lasts = cases.batch.lines.tokens, cases.batch.lines.starts[1:] - 2
    waits = cases.waits()[1:]
    if not len(timed := np.flatnonzero(waits > 0)):
        return np.zeros(len(lasts), bool)
    longest, last = waits[timed].max() + 1, tokens[lasts]
    silences = np.nan_to_num(np.nanmax(cases.times) - cases.times[lasts], nan=longest).clip(max=longest)
    keys = np.sort(tokens[timed] * (longest + 1) + waits[timed])
    went_on = keys.searchsorted((last + 1) * (longest + 1)) - keys.searchsorted(
        last * (longest + 1) + silences, "right"
    )
    chance = np.zeros(len(lasts))
    for _ in range(_ROUNDS):
        ended = np.bincount(last, 1 - chance)[last] - (1 - chance)
        chance = doubtful * went_on / (went_on + ended + _DOUBT)
    return chance > 0.5
