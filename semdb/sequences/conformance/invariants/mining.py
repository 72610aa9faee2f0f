"""The tools with which a kind of invariant finds its candidates, as Declare miners and log skeletons do.

A candidate's *strength* is the log of how many times rarer its breaches are than if events were independent.
`calibration.py` decides how strong one must be to be enforced.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semdb.rules import Rule
from semdb.sequences import tuning
from semdb.sequences.conformance.invariants.constraints import Constraint, Invariant, Kind
from semdb.sequences.conformance.invariants.operands import EVENT
from semdb.sequences.conformance.invariants.profiles import ANY, Events
from semdb.sequences.conformance.invariants.summary import Summary
from semdb.values.vectors import Floats, Ints


def strength(by_chance: Any, exceptions: Any) -> Any:
    """The log of how many times fewer the `exceptions` are than the breaches that chance would bring."""
    return np.log((by_chance + 1) / (exceptions + 1))


def strength_left_out(candidate: Invariant) -> float:
    """A candidate's strength for a learned trace that breaks it, had that trace not been learned."""
    return candidate.strength + float(np.log((candidate.exceptions + 1) / max(candidate.exceptions, 1)))


def promising(
    kind: Kind, events: Any, others: Any, support: Any, exceptions: Any, by_chance: Any
) -> Iterator[Invariant]:
    """The candidates that could be enforced, if only with one exception less.

    Each argument is a single value or an array, and they are broadcast together. `by_chance` is the number of
    exceptions that there would be if events were independent.
    """
    could_be_strong = strength(by_chance, np.maximum(exceptions - 1, 0)) > tuning.LEAST_STRENGTH
    mostly_holds = exceptions <= tuning.MOST_EXCEPTIONS * support + 1
    is_kept, *columns = np.broadcast_arrays(
        could_be_strong & mostly_holds,
        np.array(events, object),
        others,
        support,
        exceptions,
        strength(by_chance, exceptions),
    )
    for event, other, *figures in zip(*(column[is_kept].tolist() for column in columns), strict=True):
        if kind.operand is not EVENT or event != other:
            yield Rule((), Constraint(kind, event, other), *figures)


def promising_pairs(kind: Kind, learned: Summary, support: Any, exceptions: Any, by_chance: Any) -> list[Invariant]:
    """`promising`, for matrices of each event and each other one.

    The events that occur nearest together come first, so that pruning keeps those and drops what they imply.
    """
    found = promising(kind, learned.events[:, None], learned.events, support, exceptions, by_chance)
    number = {event: number for number, event in enumerate(learned.events)}
    return sorted(found, key=lambda x: learned.distances[number[x.consequent.event], number[x.consequent.other]])


def commonest_events(learned: Events) -> dict[str, Ints]:
    """The events whose times and attributes are mined, the commonest first, with their positions."""
    positions = learned.positions
    events = sorted((event for event in positions if event != ANY), key=lambda event: (-len(positions[event]), event))
    return {event: positions[event] for event in events[: tuning.WATCHED_EVENTS]}


def first_past_outliers(traces: Floats, among: float) -> int:
    """The first entry of a histogram that is left when the outliers `among` so many traces are set aside."""
    outliers = max(tuning.OUTLIER_SHARE * among, 1)
    return min(int(traces.cumsum().searchsorted(outliers, "right")), len(traces) - 1)


def is_firm(reached_by: float, among: float) -> bool:
    """Whether so many traces have an extreme count that it is a limit of the process, and no edge of a spread."""
    return reached_by >= max(tuning.FIRM_COUNT_TRACES, among / tuning.FIRM_COUNT_ONE_IN)


def bound_of_waits(waits: Floats, overall: float = np.inf) -> float:
    """A bound beyond the longest of some waits but for outliers, by as much as their tail is heavy (Hill, 1975).

    The tail of a few waits is unsure, so it is not followed past the `overall` bound, of all events together.
    """
    outliers = max(int(tuning.OUTLIER_SHARE * len(waits)), 1)
    tail = np.log(np.maximum(np.sort(waits)[:-outliers][-tuning.TAIL_WAITS :], 1))
    heaviness = (tail[1:] - tail[0]).mean()
    longest = np.exp(tail[-1])
    factor = min(tuning.WAIT_RARITY**heaviness, tuning.MOST_WAIT_FACTOR)
    return float(max(min(factor * longest, overall), tuning.LEAST_WAIT_FACTOR * longest))
