"""`Rule`, the one type of rule: conditions, a consequent and counts, as data. `Rule.text` puts any of them in words.

| Rule | Conditions | Consequent |
|---|---|---|
| a part of a prediction | `EndsWith`, `AnyOrder`, `InThisTrace`, `HasValue` or `AmongLatest` | `Next` |
| a main if-then rule, or one that a user stated | `EndsWith` | `Next` |
| an invariant | none | `Constraint`, in `sequences/conformance/invariants/constraints.py` |
| the basis of an outlook | `FeatureTest` and its kin, in `sequences/outlook/features.py` | none |
| what a temporal memory has learned | `EndsWith` | `Expects`, in `htm/decoding/contexts.py` |

A new kind of condition or consequent is a class with a `phrase` method.
"""

import math
from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, Protocol, TypeVar

from semdb.errors import printable

THE_END, THE_START = "(end)", "(start)"
WRITTEN = math.inf  # the strength of a rule that a user wrote
SHOWN = 12  # events of a long condition
_FOLLOWERS_LISTED, _LEAST_LISTED = 3, 0.05  # in the rule list: how many next events at most, and their least share


def in_quotes(event: str) -> str:
    """An event as a sentence quotes it: as it is written, but for characters that would command a terminal."""
    mark = '"' if "'" in event and '"' not in event else "'"
    return mark + printable(event) + mark


class Wording(NamedTuple):
    """How a rule is put in words."""

    joint: str = " "  # what stands between two events
    quote: Callable[[str], str] = str  # how an event is written; `in_quotes` gives quotes
    in_list: bool = False  # for the rule list, which has shares where an explanation has counts

    def joined(self, events: Iterable[str]) -> str:
        """Some events as one text."""
        return self.joint.join(map(self.quote, events))


class Condition(Protocol):
    """Something that is true or false of a trace so far."""

    def phrase(self, wording: Wording) -> str:
        """The condition in words, such as "after ... eat many"."""


class Consequent(Protocol):
    """What a rule says of the traces that meet its conditions."""

    def phrase(self, support: float, wording: Wording) -> str:
        """The consequent in words, for a rule with so much `support`."""


If = TypeVar("If", bound=Condition, covariant=True)
Then = TypeVar("Then", bound=Consequent | None, covariant=True)


class Rule(NamedTuple, Generic[If, Then]):
    """Where all the `conditions` held, which was `support` times, so did the `consequent`, but for `exceptions`.

    >>> rule = Rule((EndsWith.of(["eat", "many"]),), Next({"cakes": 30, "pies": 10}), support=40, exceptions=10)
    >>> rule.text(Wording(in_list=True)), rule.confidence
    ('after eat many: 75% cakes, 25% pies', 0.75)
    """

    conditions: tuple[If, ...]
    consequent: Then  # None if the rule only picks out past cases, from which answers are then read
    support: float = 0.0
    exceptions: float = 0.0
    # Of an invariant, the log of how many times rarer a breach is than by chance. Of a memory's rule, its permanence.
    strength: float = 0.0
    name: str = ""  # of an if-then rule that a user stated

    @property
    def is_written(self) -> bool:
        """Whether a user wrote it, rather than the model learning it."""
        return self.strength == WRITTEN

    @property
    def confidence(self) -> float:
        """The share of its support in which it held. It must have some support."""
        return (self.support - self.exceptions) / self.support

    def conditions_text(self, wording: Wording) -> str:
        """The first half of `text`."""
        text = ", ".join(condition.phrase(wording) for condition in self.conditions)
        return f"{text} (your rule '{self.name}')" if self.name and not wording.in_list else text

    def text(self, wording: Wording) -> str:
        """The rule in words."""
        halves = [self.conditions_text(wording)] if self.conditions else []
        if self.consequent is not None:
            halves.append(self.consequent.phrase(self.support, wording))
        text = ": ".join(halves)
        return f"{text} (your rule)" if self.is_written and wording.in_list else text


class EndsWith(NamedTuple):
    """The condition that the trace so far ends with a pattern or, `at_start`, is just that pattern."""

    pattern: tuple[tuple[str, ...], ...]  # for each position, the events that may stand there; none for any event
    at_start: bool = False

    @classmethod
    def of(cls, events: Iterable[str], at_start: bool = False) -> "EndsWith":
        """The condition of ending with exactly these events."""
        return cls(tuple((event,) for event in events), at_start)

    def fits(self, prefix: list[str], start: bool, matches: Callable[[str, str], bool]) -> bool:
        """Whether a prefix meets it. Without `start`, the prefix may be the middle of a trace."""
        if len(prefix) < len(self.pattern):
            return False
        if self.at_start and not (start and len(prefix) == len(self.pattern)):
            return False
        pairs = zip(reversed(prefix), reversed(self.pattern), strict=False)
        return all(not allowed or any(matches(event, other) for other in allowed) for event, allowed in pairs)

    def phrase(self, wording: Wording) -> str:
        any_event = "*" if wording.in_list else "_"
        events = [" or ".join(map(wording.quote, allowed)) or any_event for allowed in self.pattern]
        if wording.in_list:
            opening = f"after {THE_START} " if self.at_start else "after "
            return opening + wording.joint.join(events) if events else "at the start"
        if self.at_start:
            return f"after {THE_START} {_ellipsis(len(events))}{wording.joint.join(events[-SHOWN:])}".rstrip()
        if len(events) > 2 * SHOWN:  # both ends are kept, since the cue of a long match is its first event
            events[SHOWN // 2 : -SHOWN // 2] = [f"({len(events) - SHOWN:,} more)"]
        return f"after ... {wording.joint.join(events)}" if events else "after anything"


class AnyOrder(NamedTuple):
    """The condition that the last `length` events are these, in any order and with any repeats."""

    events: tuple[str, ...]
    length: int | None  # None for all that the model keeps in view

    def phrase(self, wording: Wording) -> str:
        if self.length is None:
            opening = "just"
        elif self.length == len(self.events):
            opening = "..."
        else:
            opening = f"the last {self.length} being"
        return f"after {opening} {_ellipsis(len(self.events))}{wording.joined(self.events[-SHOWN:])} in any order"


class InThisTrace(NamedTuple):
    """The condition of an `ending`, whose followers are counted in the very trace that is asked about."""

    ending: EndsWith

    def phrase(self, wording: Wording) -> str:
        return f"{self.ending.phrase(wording)}, earlier in this sequence"


class HasValue(NamedTuple):
    """The condition that the latest value of a case's attribute is this one."""

    attribute: str
    value: str

    def phrase(self, wording: Wording) -> str:
        return f"{self.attribute} is {self.value}"


class AmongLatest(NamedTuple):
    """The condition that a case is one of the latest so many `cases`, which began at the time `since` or after it."""

    cases: int
    since: float

    def phrase(self, wording: Wording) -> str:
        return f"in the latest {self.cases:,} cases" if self.cases > 1 else "in the latest case"


class Next(NamedTuple):
    """The consequent that these events come next, each with how often it did. The event "" is the end."""

    counts: dict[str, float]

    def __hash__(self) -> int:
        return hash(frozenset(self.counts.items()))

    def phrase(self, support: float, wording: Wording) -> str:
        first, *others = sorted(self.counts.items(), key=lambda follower: -follower[1])
        likely = [(event, count) for event, count in others if count >= _LEAST_LISTED * support]
        shown = [first, *likely][:_FOLLOWERS_LISTED]
        the_end = "(the end)" if wording.in_list else THE_END
        named = [(wording.quote(event) if event else the_end, count) for event, count in shown]
        if wording.in_list:
            return ", ".join(f"{percent(count / support)} {event}" for event, count in named)
        return "; ".join(f"{event}, {amount(count)} of {amount(support)}" for event, count in named)


IfThen = Rule[EndsWith, Next]


def if_then(ending: EndsWith, counts: dict[str, float]) -> IfThen:
    """The rule that these followers, and no others, came after an ending. All but the commonest are exceptions."""
    support = sum(counts.values())
    return Rule((ending,), Next(counts), support, support - max(counts.values()))


def amount(count: float) -> str:
    """A count as people write it: `1,204`, `2.5` or `0.003`."""
    return f"{count:,.2f}".rstrip("0").rstrip(".") if count >= 0.01 else f"{count:.1g}"


def percent(share: float) -> str:
    """A share as a percentage. Only all is 100%, and only none is 0%."""
    if 0 < share < 0.005 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def _ellipsis(events: int) -> str:
    return "... " if events > SHOWN else ""
