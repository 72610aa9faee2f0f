"""The rules of one operator, and the forms in which a rule is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

from semdb.store.trained import Trained
from semdb.values.joiner import Joiner
from semdb.values.labels import descent
from semdb.values.literal import parse_literal
from semdb.values.sequence import Sequence

if TYPE_CHECKING:
    from semdb.store.context import Context
    from semdb.store.matrix import RuleMatrix
    from semdb.store.similarity_index import SimilarityIndex

Frame = tuple[Sequence, ...]


class StoredRule(NamedTuple):
    """A `#=>` or `!=>` rule: its body as typed, and compiled."""

    arrow: str
    lines: tuple[str, ...]
    multiline: bool
    captured: dict[str, Sequence]  # what `|__self>` meant where the rule was defined
    body: Callable[[Frame], Sequence]


def signature(arguments: int) -> str:
    """How a function rule's subject is written, such as `(*,*)`."""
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
# A value rule may wait as checked literal text, as a row of the context's CellPool, or as an open `+=>`.
# One that holds a part's settings may carry the part's training too.
Entry = Rule | str | int | Joiner | Trained


class Slots:
    """Maps labels to slots of the store's log. A snapshot's labels go in only when first needed."""

    def __init__(self) -> None:
        self._filled: dict[str, int] = {}
        self._waiting: Callable[[], Iterable[tuple[str, int]]] = tuple

    @cached_property
    def slots(self) -> dict[str, int]:
        self._filled.update(self._waiting())
        self._waiting = tuple
        return self._filled

    def fill_later(self, pairs: Callable[[], Iterable[tuple[str, int]]]) -> None:
        self._filled, self._waiting = self.slots, pairs
        del self.slots


class RuleTable(Slots):
    """The slots of one operator's rules: by label, and by argument count for function rules."""

    def __init__(self, name: str, context: Context) -> None:
        super().__init__()
        self.name = name
        self.context = context
        self.functions: dict[int, int] = {}
        self.version = 0
        self._entries = context.log.entries
        self._watchers: list[set[str]] = []

    def read(self, slot: int, keep: bool = True) -> Rule:
        """The rule in a slot. With `keep`, one that had to be parsed stays parsed."""
        entry = self._entries[slot]
        if type(entry) is Sequence or type(entry) is StoredRule:
            return entry
        if isinstance(entry, int):
            return self.context.cells.value(entry)
        if isinstance(entry, Trained):
            return entry.settings
        value = entry.result() if isinstance(entry, Joiner) else parse_literal(str(entry))
        if keep:
            self._entries[slot] = value
        return value

    def get(self, label: str) -> Rule | None:
        """The rule on exactly this label."""
        slot = self.slots.get(label)
        return None if slot is None else self.read(slot)

    def match(self, label: str) -> str | None:
        """The label whose rule answers for this one, by label descent."""
        slots = self.slots
        if label in slots:
            return label
        if ": " not in label:
            return "*" if "*" in slots else None
        return next((general for general in descent(label) if general in slots), None)

    def labels(self) -> list[str]:
        """The labels that have this operator, in known-label order."""
        return sorted(self.slots, key=self.context.known.__getitem__)

    def watch(self) -> set[str]:
        """A set that gathers each label whose rule changes from now on. Its owner empties it."""
        self._watchers.append(changed := set[str]())
        return changed

    def touch(self, labels: Iterable[str]) -> None:
        self.version += 1
        if self._watchers:
            labels = set(labels)
            for changed in self._watchers:
                changed |= labels

    def drop_indexes(self) -> None:
        self._watchers.clear()
        for index in ("matrix", "similarity"):
            vars(self).pop(index, None)

    @cached_property
    def matrix(self) -> RuleMatrix:
        from semdb.store.matrix import RuleMatrix

        return RuleMatrix(self)

    @cached_property
    def similarity(self) -> SimilarityIndex:
        from semdb.store.similarity_index import SimilarityIndex

        return SimilarityIndex(self)
