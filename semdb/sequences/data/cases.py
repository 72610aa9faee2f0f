"""Reshaping a log of named cases: their events, their names and their order."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from semdb.sequences.data.log import Log
from semdb.store.arrays import gather
from semdb.values.vectors import Ints

_NUMBER_IN_NAME = re.compile(r"(?: \(\d+\))+$")


def positions_of(cases: Log, row: int) -> Ints:
    """The positions of one case's events."""
    return np.arange(cases.starts[row], cases.starts[row + 1] - 1)


def is_timed(cases: Log, positions: Ints) -> bool:
    """Whether all these events have a time."""
    return not np.isnan(cases.timestamps[positions]).any()


def without_events(cases: Log, positions: Ints, others: Ints) -> Ints:
    """The positions whose event and time are not among the `others`. Each of those cancels one."""

    def events(where: Ints) -> list[tuple[int, float]]:
        return list(zip(cases.tokens[where].tolist(), np.nan_to_num(cases.timestamps[where]).tolist(), strict=True))

    cancelling = Counter(events(others))
    is_kept = []
    for event in events(positions):
        is_kept.append(cancelling[event] <= 0)
        cancelling[event] -= 1
    return np.compress(is_kept, positions)


def with_positions(cases: Log, changed: Mapping[int, Ints]) -> tuple[Log, Ints]:
    """The log in which some rows have other events, and those left with none are gone. Also the rows that stay."""
    if not changed:
        return cases, np.arange(len(cases))
    starts, lengths = cases.starts[:-1].astype(np.int64), cases.lengths.astype(np.int64)
    # The new events are listed after all the old positions, and their rows point there.
    listed = np.concatenate([np.arange(len(cases.tokens)), *changed.values()])
    sizes = np.array([len(positions) for positions in changed.values()])
    starts[list(changed)] = len(cases.tokens) + sizes.cumsum() - sizes
    lengths[list(changed)] = sizes
    rows = np.flatnonzero(lengths)
    [positions] = gather(starts[rows], lengths[rows], listed)
    return cases.at(positions, lengths[rows], rows), rows


def order_by_start(cases: Log) -> Ints:
    """The rows by when their cases began, and then by name. Those with no times come first, as they are."""
    if not cases.has_details:
        return np.arange(len(cases))
    began = np.nan_to_num(cases.timestamps[cases.starts[:-1]], nan=-np.inf)
    if len(np.unique(began)) == len(began):
        return began.argsort()
    name_ranks = order_by_name(cases).argsort()
    return np.lexsort((name_ranks * ~np.isnan(cases.timestamps[cases.starts[:-1]]), began))


def order_by_name(cases: Log) -> Ints:
    """The rows by their names. Shorter ones come first, so that `C2` is before `C10`."""
    keys = [(len(name), name) for name in cases.names]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


def base_name(name: str) -> str:
    """A name without the number that `with_distinct_names` may have given it."""
    return _NUMBER_IN_NAME.sub("", name) if name.endswith(")") else name


def with_distinct_names(cases: Log, base_names: Collection[str]) -> Log:
    """The log in which the cases that share one of these names are `A1 (2)`, `A1 (3)` and so on, in their order.

    The last keeps the plain name, as it is the one that may go on.
    """
    if not base_names:
        return cases
    namesakes = defaultdict(list)
    for row, name in enumerate(map(base_name, cases.names)):
        if name in base_names:
            namesakes[name].append(row)
    names = list(cases.names)
    for name, (*earlier, last) in namesakes.items():
        names[last] = name
        for number, row in enumerate(earlier, 2):
            names[row] = f"{name} ({number})"
    return cases.with_details(names=names)
