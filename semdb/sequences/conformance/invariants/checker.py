"""Checking many invariants against many traces at once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from semdb.sequences.conformance.invariants.constraints import Constraint, EventKind, TraceKind
from semdb.sequences.conformance.invariants.kinds import KINDS
from semdb.sequences.conformance.invariants.operands import EVENT
from semdb.sequences.conformance.invariants.profiles import ANY, Events, Profile
from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats, Ints

_NO_BREACHES = np.empty((2, 0), np.int64)


class _OneKind(NamedTuple):
    """The constraints of one kind, as arrays."""

    kind: TraceKind
    numbers: Ints  # among all the checker's constraints
    events: Ints  # as columns of a profile
    others: Any  # likewise, or the operand's values

    def arguments(self, profile: Profile) -> tuple[Profile, Any]:
        """What the kind's tests take."""
        others = profile.select(self.others) if self.kind.operand is EVENT else self.others
        return profile.select(self.events), others


class Checker:
    """Finds where some constraints are broken. It gives each constraint by its number in the list."""

    def __init__(self, constraints: list[Constraint]) -> None:
        self._constraints = constraints
        self._events = list(dict.fromkeys([ANY, *(event for each in constraints for event in each.events)]))
        self._by_kind = list(self._group_by_kind())
        self._of_events = [
            (n, x.kind, x.event, x.other) for n, x in enumerate(constraints) if isinstance(x.kind, EventKind)
        ]

    def _group_by_kind(self) -> Iterator[_OneKind]:
        column = {event: column for column, event in enumerate(self._events)}
        for kind in KINDS.values():
            own = {number: each for number, each in enumerate(self._constraints) if each.kind is kind}
            if own and isinstance(kind, TraceKind):
                events = [column[each.event] for each in own.values()]
                others = [column[each.other] if kind.operand is EVENT else each.other for each in own.values()]
                yield _OneKind(kind, np.array(list(own)), np.array(events), np.array(others))

    def broken_by_traces(self, log: Log) -> tuple[Ints, Ints]:
        """The breaches of the constraints on order and counts: the row of each, and its constraint."""
        breaches, passed = [_NO_BREACHES], 0
        for profile in Profile.in_parts(log, self._events) if self._by_kind else ():
            for group in self._by_kind:
                rows, columns = np.nonzero(group.kind.is_broken(*group.arguments(profile)))
                breaches.append(np.array([rows + passed, group.numbers[columns]]))
            passed += len(profile)
        rows, numbers = np.concatenate(breaches, axis=1)
        return rows, numbers

    def broken_by_events(self, events: Events) -> tuple[Ints, Ints]:
        """The breaches of the constraints on times and attributes: the position of each, and its constraint."""
        breaches = [_NO_BREACHES]
        for number, kind, event, other in self._of_events:
            if (positions := events.positions.get(event)) is not None:
                positions = positions[kind.is_broken(events, positions, other)]
                breaches.append(np.array([positions, np.full(len(positions), number)]))
        positions, numbers = np.concatenate(breaches, axis=1)
        return positions, numbers

    def figures(self, variants: Log, events: Events) -> Floats:
        """A row for each constraint, with its support and its exceptions in some variants and their cases' events."""
        figures, passed = np.zeros((len(self._constraints), 2)), 0
        for profile in Profile.in_parts(variants, self._events) if self._by_kind else ():
            counts = variants.counts[passed : passed + len(profile)]
            for group in self._by_kind:
                arguments = group.arguments(profile)
                figures[group.numbers, 0] += counts @ group.kind.applies(*arguments)
                figures[group.numbers, 1] += counts @ group.kind.is_broken(*arguments)
            passed += len(profile)
        for number, kind, event, other in self._of_events:
            positions = events.positions[event]
            for column, test in enumerate((kind.applies, kind.is_broken)):
                counted = positions[test(events, positions, other)]
                figures[number, column] = len(np.unique(events.rows(counted)) if kind.counts_cases else counted)
        return figures
