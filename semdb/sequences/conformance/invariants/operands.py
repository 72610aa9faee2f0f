"""What an invariant says of its event: nothing more, another event, a count, a duration, or an attribute's values.

Each operand knows its value in three forms: in Python, in a sentence, and as the labels of a `.sw` rule.
"""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from semdb.errors import SemdbError
from semdb.rules import Wording
from semdb.sequences.conformance.invariants.profiles import NEVER
from semdb.sequences.data.attributes import attribute_ket, read_attribute
from semdb.tabular.durations import duration_text, parse_duration
from semdb.values import escape, unescape
from semdb.values.labels import SEPARATOR
from semdb.values.numbers import parse_number

NONE = "none"  # a rule with this value drops what was learned
MOST_NAMED = 4  # values in one sentence
_YES = "yes"

Values = tuple[str, tuple[str, ...]]  # an attribute's name, and some of its values


class Operand(ABC):
    """A type of value that a kind of invariant takes beside its event."""

    example: str  # for the error when a rule has something else
    allows_any = True  # whether the event may be `*`

    @abstractmethod
    def text(self, value: Any, wording: Wording) -> str:
        """The value as a sentence has it."""

    @abstractmethod
    def labels(self, value: Any) -> list[str]:
        """The value as the labels of a `.sw` rule."""

    @abstractmethod
    def read(self, labels: list[str]) -> list[Any]:
        """The values in the labels of a rule, one for each invariant. Empty if the labels are of another type."""


class _Nothing(Operand):
    example = f"|{_YES}>"
    allows_any = False

    def text(self, value: None, wording: Wording) -> str:
        return ""

    def labels(self, value: None) -> list[str]:
        return [_YES]

    def read(self, labels: list[str]) -> list[None]:
        return [None] if labels == [_YES] else []


class _Event(Operand):
    example = "other events"
    allows_any = False

    def text(self, value: str, wording: Wording) -> str:
        return wording.quote(value)

    def labels(self, value: str) -> list[str]:
        return ["\\u{6e}one" if value == NONE else escape(value)]  # unescaped, that event would drop the invariant

    def read(self, labels: list[str]) -> list[str]:
        return list(map(unescape, labels))


class _Count(Operand):
    example = "a number such as |2>"

    def text(self, value: int, wording: Wording) -> str:
        return {1: "once", 2: "twice"}.get(value, f"{value:,} times")

    def labels(self, value: int) -> list[str]:
        return [str(value)]

    def read(self, labels: list[str]) -> list[int]:
        number = parse_number(labels[0]) if len(labels) == 1 else None
        return [number] if isinstance(number, int) and 0 <= number < NEVER else []


class _Duration(Operand):
    example = "a time such as |3 days>"

    def text(self, value: float, wording: Wording) -> str:
        return duration_text(value)

    def labels(self, value: float) -> list[str]:
        return [duration_text(value)]

    def read(self, labels: list[str]) -> list[float]:
        with suppress(SemdbError):
            if len(labels) == 1:
                return [parse_duration(labels[0])]
        return []


class _AttributeValues(Operand):
    example = "values such as |resource: Bo>"

    def text(self, value: Values, wording: Wording) -> str:
        name, values = value
        return f"{name} {listed(values, wording)}"

    def labels(self, value: Values) -> list[str]:
        name, values = value
        return [attribute_ket(name, each) for each in values]

    def read(self, labels: list[str]) -> list[Values]:
        if not all(SEPARATOR in label for label in labels):
            return []
        by_name: dict[str, list[str]] = {}
        for name, value in map(read_attribute, labels):
            by_name.setdefault(name, []).append(value)
        return [(name, tuple(values)) for name, values in by_name.items()]


def listed(values: tuple[str, ...], wording: Wording) -> str:
    """The first few of an attribute's values, and how many more there are."""
    named = values[:MOST_NAMED]
    text = ", ".join(named if wording.in_list else map(wording.quote, named))
    return f"{text} and {len(values) - MOST_NAMED} more" if len(values) > MOST_NAMED else text


NOTHING = _Nothing()
EVENT = _Event()
COUNT = _Count()
DURATION = _Duration()  # in seconds
ATTRIBUTE_VALUES = _AttributeValues()
