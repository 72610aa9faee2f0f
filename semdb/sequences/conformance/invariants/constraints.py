"""The types of an invariant: its `Kind`, which Declare calls a template, and the `Constraint` that fills one in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from semdb.rules import Condition, Rule, Wording, amount
from semdb.sequences.conformance.invariants.operands import EVENT, Operand
from semdb.sequences.conformance.invariants.profiles import ANY, Events, Profile
from semdb.sequences.conformance.invariants.summary import Summary
from semdb.sequences.data.log import Flags
from semdb.values.vectors import Ints


class Found(NamedTuple):
    """What a trace had, where an invariant asked for something else."""

    value: float | str
    text: str  # such as "took 3 days"
    ratio: float = 1.0  # the value over the invariant's bound. The larger it is, the higher a breach scores


class Kind(ABC):
    """A kind of invariant, such as "comes after". Subclass `TraceKind` or `EventKind`, in `kinds.py`."""

    op: str  # the operator of its `.sw` rules
    wording: str  # its sentence, with a `{}` for the event and one for the operand
    joined_wording = ""  # its sentence for several events, unless that is `wording` with "a; b: each" for the event
    operand: Operand
    needs_end: bool  # whether only a finished trace can be said to break it
    quantifier = "each"  # in a sentence with several other events, as in "comes after each of"

    def __repr__(self) -> str:
        return f"<{self.op}>"

    def sentence(self, event: str, other: Any, wording: Wording) -> str:
        """An invariant of this kind in words."""
        subject = "any event" if event == ANY else wording.quote(event)
        return self.wording.format(subject, self.operand.text(other, wording))

    def is_minor(self, event: str, other: Any, learned: Events) -> bool:
        """Whether a learned invariant, though enforced, is of too little interest for the short rule list."""
        return False


class TraceKind(Kind):
    """A kind of invariant on the order and the counts of a trace's events.

    Its tests take many traces and invariants at once, and give a row for each trace and a column for each invariant.
    `event` is the `Profile` of the invariants' events. `other` is that of their other events, or an array of their
    counts, as the `operand` says.
    """

    # Kinds with the same name here share a threshold of strength, so that noisy order costs no other invariants.
    # A kind with none has a threshold of its own. This is unrelated to the families of prediction rules.
    family = ""

    @abstractmethod
    def is_broken(self, event: Profile, other: Any) -> Flags:
        """Whether the trace breaks the invariant. It can do so only where the invariant `applies`."""

    def applies(self, event: Profile, other: Any) -> Flags:
        """Whether the trace counts towards the invariant's support. For most kinds, it does if it has the event."""
        return event.occurs

    def candidates(self, learned: Summary) -> Iterable[Invariant]:
        """The invariants of this kind that might be learned; see `mining.py`. With none, only users write this kind."""
        return ()

    def found(self, trace: list[str], event: str, other: Any) -> Found | None:
        """What a trace that breaks the invariant has instead, if the reason should say it."""
        return None


class EventKind(Kind):
    """A kind of invariant on the time or the attributes of single events.

    Its tests take the `positions` of one invariant's event in a log of cases, and give an answer for each.
    """

    needs_end = False
    counts_cases: bool  # whether its support is a number of cases, or else of events

    @abstractmethod
    def is_broken(self, events: Events, positions: Ints, other: Any) -> Flags:
        """Whether the event breaks the invariant. It can do so only where the invariant `applies`."""

    @abstractmethod
    def found(self, events: Events, position: int, other: Any) -> Found:
        """What an event that breaks the invariant has instead."""

    def applies(self, events: Events, positions: Ints, other: Any) -> Flags:
        """Whether the event counts towards the invariant's support."""
        return np.ones(len(positions), bool)

    def candidates(self, learned: Events) -> Iterable[Invariant]:
        """The invariants of this kind that might be learned; see `mining.py`. With none, only users write this kind."""
        return ()

    def left_out(self, candidate: Invariant) -> Constraint:
        """A candidate as it would be for a learned case, had that case not been learned."""
        return candidate.consequent


class Constraint(NamedTuple):
    """The consequent of an invariant: a kind, filled in with an event and a value of the kind's operand."""

    kind: Kind
    event: str
    other: Any = None

    @property
    def events(self) -> list[str]:
        """The events that it names."""
        own = [] if self.event == ANY else [self.event]
        return [*own, self.other] if self.kind.operand is EVENT else own

    def phrase(self, support: float, wording: Wording) -> str:
        """The constraint as a sentence, such as "ship always comes after approve"."""
        return self.kind.sentence(self.event, self.other, wording)


# An invariant is a rule with no conditions. Its support is the learned traces, or events, that it applied to.
Invariant = Rule[Condition, Constraint]


def held_text(support: float, exceptions: float) -> str:
    """An invariant's figures in words, such as "held in 88 of 90"."""
    return f"held in {amount(support - exceptions)} of {amount(support)}"
