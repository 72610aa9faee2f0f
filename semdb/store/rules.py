"""The rules of one operator, and the forms in which a rule is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

from semdb.errors import counted
from semdb.store.owned import Owned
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
# A value rule may wait as checked literal text or as an open `+=>`, or stand for what another package owns.
Entry = Rule | str | Joiner | Owned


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
        self.computed = False  # it has, or once had, an `owner`
        self._entries = context.log.entries
        self._watchers: list[set[str]] = []

    @property
    def owner(self) -> Owned | None:
        """What computes rules of this operator, besides those in `slots`."""
        owner = self.context.owner if self.computed else None
        return owner if owner and self.name in owner.computes else None

    def has_labels(self) -> bool:
        return bool(self.slots or self.owner)

    def __contains__(self, label: str) -> bool:
        return label in self.slots or bool((owner := self.owner) and owner.holds(self.context, self.name, label))

    def read(self, slot: int, keep: bool = True) -> Rule:
        """The rule in a slot. With `keep`, one that had to be parsed stays parsed."""
        entry = self._entries[slot]
        if type(entry) is Sequence or type(entry) is StoredRule:
            return entry
        if type(entry) is not str and isinstance(entry, Owned):
            return entry.value
        value = entry.result() if isinstance(entry, Joiner) else parse_literal(str(entry))
        if keep:
            self._entries[slot] = value
        return value

    def get(self, label: str, keep: bool = True) -> Rule | None:
        """The rule on exactly this label."""
        if (slot := self.slots.get(label)) is not None:
            return self.read(slot, keep)
        return parse_literal(str(self.entry(label))) if self.computed and label in self else None

    def rule(self, label: str) -> Rule:
        """The rule of a label that has one, for a reader that passes once."""
        rule = self.get(label, keep=False)
        assert rule is not None
        return rule

    def entry(self, label: str) -> Entry:
        """The rule of a label that has one, in the form in which it waits."""
        if (slot := self.slots.get(label)) is None and (owner := self.owner):
            return owner.compute(self.context, self.name, label)
        return self._entries[self.slots[label] if slot is None else slot]

    def origin(self, subject: str | int) -> str:
        """Where the rule on a label, or for a count of arguments, was learned, such as `family.sw:12`."""
        if isinstance(subject, int):
            return self.context.log.origins[self.functions[subject]].locate(self.name, signature(subject))
        if subject not in self.slots:
            return "computed"
        return self.context.log.origins[self.slots[subject]].locate(self.name, subject)

    def match(self, label: str) -> str | None:
        """The label whose rule answers for this one, by label descent."""
        slots = self.slots
        if label in slots or (self.computed and label in self):
            return label
        if ": " not in label:
            return "*" if "*" in slots else None
        return next((general for general in descent(label) if general in slots), None)

    def labels(self) -> list[str]:
        """The labels that have this operator, in known-label order, and then those of computed rules."""
        learned = sorted(self.slots, key=self.context.known.__getitem__)
        computed = owner.labels(self.context, self.name) if (owner := self.owner) else []
        return learned + ([label for label in computed if label not in self.slots] if learned else computed)

    def ranks(self, labels: list[str]) -> list[int]:
        """Numbers that rise in that order. Computed rules must be given in it."""
        if not self.computed:
            return list(map(self.context.known.__getitem__, labels))
        return [self.context.known[x] if x in self.slots else n for n, x in enumerate(labels, len(self._entries))]

    def summary(self) -> str:
        """How many rules it has. Computed ones are not counted, since that could take long."""
        return "computed rules" if self.owner else counted(len(self.slots) + len(self.functions), "rule")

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
        for index in ("matrix", "_similarity"):
            vars(self).pop(index, None)

    @cached_property
    def matrix(self) -> RuleMatrix:
        from semdb.store.matrix import RuleMatrix

        return RuleMatrix(self)

    @property
    def similarity(self) -> SimilarityIndex:
        if self.owner:  # computed rules do not say which of them changed
            self.context.derived((RuleTable, self.name), [self.name], self.drop_indexes)
        return self._similarity

    @cached_property
    def _similarity(self) -> SimilarityIndex:
        from semdb.store.similarity_index import SimilarityIndex

        return SimilarityIndex(self)
