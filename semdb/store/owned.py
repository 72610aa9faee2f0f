"""The one protocol for values that another package owns, such as a trained memory or a model's lines.

An owned value is the entry of one rule, and never changes: its package replaces it. So a failure or `undo`
takes it back as it does any rule. It may also compute rules, which answer wherever no learned rule does.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Literal, Protocol

from semdb.values.sequence import Sequence

Context = Any  # a context holds owned values, so only their own classes can name its type

# Which computed rules to write: the few that say it all, those that are derived from them, or both.
Spelling = Literal["short", "derived", "both"]


class Bulk(Protocol):
    @property
    def nbytes(self) -> int: ...


class Owned:
    kind: ClassVar[str]  # as `semdb.packages` knows it
    computes: ClassVar[tuple[str, ...]] = ()  # operators. One that computes none can be saved only in a snapshot
    depends: ClassVar[tuple[str, ...]] = ()  # the operators whose rules those follow
    inner: ClassVar[tuple[str, ...]] = ()  # the operators of its workings, which its user seldom asks
    comment: ClassVar[str] = ""  # to stand above its rule's block
    stock_comments: ClassVar[re.Pattern[str]]  # all those that it writes, or that earlier releases did

    value: Sequence  # what its own rule reads as
    bulk: Bulk  # what keeping it for `undo` costs; its versions may share this

    @property
    def viewed(self) -> tuple[str, ...]:
        """Further operators that are only views of it. They answer, but are neither written nor listed by subject."""
        return ()

    def placed_in(self, context: Context) -> None:
        """Hear that a rule of this context now holds it, before it is asked what it computes there."""

    def view(self, context: Context, op: str) -> Owned:
        """What computes the rules of one of those."""
        raise NotImplementedError

    def views_about(self, context: Context, label: str) -> list[str]:
        """Those of them that describe a label to a person, and are quick to work out."""
        return []

    def viewed_values(self) -> Iterable[str]:
        """The labels that its views give and that a person may type, such as the names of activities."""
        return ()

    def why_not_viewed(self, op: str) -> str | None:
        """Why an operator that its user may expect of it has no rules, if it knows."""
        return None

    def fit(self, context: Context) -> None:
        """Do any training that it has put off. Call this before saving, since writing a value never trains it."""

    def to_state(self, context: Context, label: str) -> Any:
        """What a snapshot keeps: JSON values and arrays."""
        raise NotImplementedError

    def holds(self, context: Context, op: str, label: str) -> bool:
        return False

    def compute(self, context: Context, op: str, label: str) -> str | Sequence:
        """A rule that it holds, or its literal text."""
        raise NotImplementedError

    def labels(self, context: Context, op: str, spelling: Spelling = "both") -> list[str]:
        return []

    def text(self, context: Context, spelling: Spelling) -> Iterator[str]:
        """Its rules as lines of .sw."""
        return iter(())

    def unlearn(self, context: Context, op: str, label: str) -> None:
        raise NotImplementedError
