"""Dropping the invariants that others imply. The same traces then break one, and the list is far shorter."""

import numpy as np

from semdb.sequences.conformance.invariants import kinds
from semdb.sequences.conformance.invariants.constraints import Constraint, Invariant, Kind
from semdb.sequences.conformance.invariants.operands import EVENT
from semdb.sequences.conformance.invariants.profiles import ANY

# Each of these can imply those after it. Any other kind comes last, and one that this file does not name is kept.
_STRONGEST_FIRST: list[type[Kind]] = [
    kinds.Init,
    kinds.End,
    kinds.Precedence,
    kinds.Response,
    kinds.Equivalence,
    kinds.Existence,
    kinds.RespondedExistence,
]
_ANY_NUMBER = 0


def pruned(invariants: list[Invariant]) -> list[Invariant]:
    """The invariants without those that follow from the others. Within a kind, the earlier ones are kept."""
    rank = {kind: rank for rank, kind in enumerate(_STRONGEST_FIRST)}
    ordered = sorted(invariants, key=lambda invariant: rank.get(type(invariant.consequent.kind), len(rank)))
    implied = _Implied([invariant.consequent for invariant in invariants])
    return [invariant for invariant in ordered if implied.add(invariant.consequent)]


class _Relation:
    """A transitive relation between events, which are given by number."""

    def __init__(self, events: int) -> None:
        self.holds = np.eye(events, dtype=bool)

    def add(self, event: int, other: int) -> bool:
        """Add a pair with all that follows from it, and tell whether it was new."""
        if self.holds[event, other]:
            return False
        self.holds[self.holds[:, event]] |= self.holds[other]
        return True


class _Implied:
    """All that follows from the constraints that have been added."""

    def __init__(self, constraints: list[Constraint]) -> None:
        events = dict.fromkeys([ANY, *(event for constraint in constraints for event in constraint.events)])
        self._number = {event: number for number, event in enumerate(events)}
        self._comes_with = _Relation(len(events))  # what ANY comes with is in every trace
        self._comes_with.holds[:, _ANY_NUMBER] = True
        self._comes_after = _Relation(len(events))
        self._leads_to = _Relation(len(events))
        self._as_often_as = _Relation(len(events))
        self._never_with = np.zeros((len(events), len(events)), bool)
        self._at_most: dict[str, int] = {}
        at_most_once = {x.event for x in constraints if isinstance(x.kind, kinds.Absence) and x.other == 1}
        # These are followed by everything else that occurs.
        self._only_first = at_most_once & {x.event for x in constraints if isinstance(x.kind, kinds.Init)}

    def add(self, constraint: Constraint) -> bool:
        """Add a constraint, and tell whether it says anything new."""
        event = self._number[constraint.event]
        other = self._number[constraint.other] if constraint.kind.operand is EVENT else _ANY_NUMBER
        match constraint.kind:
            case kinds.Init():
                return self._add_edge(self._comes_after, event)
            case kinds.End():
                return self._add_edge(self._leads_to, event)
            case kinds.Precedence():
                return self._add_pair(self._comes_after, event, other)
            case kinds.Response():
                if constraint.event in self._only_first and self._comes_with.holds[_ANY_NUMBER, other]:
                    return False
                return self._add_pair(self._leads_to, event, other)
            case kinds.Equivalence():
                is_new = self._add_pair(self._as_often_as, event, other)
                self._add_pair(self._as_often_as, other, event)
                return is_new
            case kinds.Existence():
                return self._comes_with.add(_ANY_NUMBER, event) or constraint.other > 1
            case kinds.RespondedExistence():
                return self._comes_with.add(event, other)
            case kinds.NotCoExistence():
                return self._add_exclusion(event, other)
            case kinds.Absence():  # an event's tight bound is mined before its loose one
                return bool(self._at_most.setdefault(constraint.event, constraint.other) == constraint.other)
        return True

    def _add_edge(self, order: _Relation, event: int) -> bool:
        """An event at one end of every trace is on that side of all the others."""
        order.holds[:, event] = True
        self._comes_with.add(_ANY_NUMBER, event)
        return True

    def _add_pair(self, relation: _Relation, event: int, other: int) -> bool:
        """An event that is so related to another also comes with it."""
        is_new = relation.add(event, other)
        if is_new:
            self._comes_with.add(event, other)
        return is_new

    def _add_exclusion(self, event: int, other: int) -> bool:
        """Whatever comes with one of two events that never meet, never meets what comes with the other."""
        if self._never_with[event, other]:
            return False
        apart = np.outer(self._comes_with.holds[:, event], self._comes_with.holds[:, other])
        self._never_with |= apart | apart.T
        return True
