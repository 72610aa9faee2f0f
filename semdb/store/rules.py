"""The forms in which a rule is kept."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

from semdb.store.owned import Owned
from semdb.values.joiner import Joiner
from semdb.values.sequence import Sequence
from semdb.values.unboxed import Unboxed

INVERSE = "inverse-"
Head = tuple[str, str]  # an operator and a label


class StoredRule(NamedTuple):
    """A `#=>` or `!=>` rule: its body as typed, and compiled."""

    arrow: str
    lines: tuple[str, ...]
    multiline: bool
    captured: dict[str, Sequence]  # what `|__self>` meant where the rule was defined
    body: Any  # what `semdb.language` runs
    mark: str = ""  # of its dialect
    parameters: tuple[Head, ...] = ()  # of a bound function

    @property
    def written_arrow(self) -> str:
        return f"{self.arrow[0]}{self.mark}=>"


class Clause(NamedTuple):
    """One clause of a derived relation, such as `rests-on |?a> #=> |?b> where needs |?a> => |?b>`."""

    text: str  # the whole statement, on one line
    body: Any  # what `semdb.language` runs; its `view(table)` is the table that answers for the relation


def signature(arguments: int, rule: Rule | None = None) -> str:
    """How a function rule's subject is written, such as `(*,*)` or, for a `rule` that binds, `{the |n>}`."""
    if isinstance(rule, StoredRule) and rule.parameters:
        return f"{{{', '.join(f'{op} |{label}>'.lstrip() for op, label in rule.parameters)}}}"
    return f"({','.join('*' * arguments)})"


class Origin(Protocol):
    """Where one rule, or a whole batch of them, came from."""

    def locate(self, op: str, label: str) -> str: ...


class Named(NamedTuple):
    """An origin that has no lines."""

    name: str

    def locate(self, op: str, label: str) -> str:
        return self.name


Rule = Sequence | StoredRule
# A value rule may wait as checked literal text or as an open `+=>`, be unboxed, or stand for what a package owns.
Entry = StoredRule | Unboxed | str | Joiner | Owned
