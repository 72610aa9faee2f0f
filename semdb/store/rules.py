"""The rules of one operator, and the forms in which a rule is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from semdb.errors import counted
from semdb.store.inverse import INVERSE, Inverse
from semdb.store.owned import Owned
from semdb.values.joiner import Joiner
from semdb.values.labels import descent
from semdb.values.literal import parse_literal
from semdb.values.sequence import Sequence
from semdb.values.unboxed import Unboxed, boxed, of_label

if TYPE_CHECKING:
    from semdb.store.context import Context
    from semdb.store.matrix import RuleMatrix, SubjectIds
    from semdb.store.similarity_index import SimilarityIndex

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
        self.computed = name.startswith(INVERSE)  # it may have an `owner`
        self.entries = context.log.entries
        self._watchers: list[set[str]] = []

    @property
    def owner(self) -> Owned | None:
        """What computes rules of this operator, besides those in `slots`."""
        if not self.computed:
            return None
        if not self.name.startswith(INVERSE):
            return owner if (owner := self.context.owner) and self.name in owner.computes else None
        source = self.context.table(self.name.removeprefix(INVERSE))
        if source.owner:  # computed rules do not say which of them changed
            return self.context.derived((Inverse, self.name), [source.name], source.fresh_inverse)
        return source.inverse if source.slots else None

    def has_labels(self) -> bool:
        return bool(self.slots or self.owner)

    def __contains__(self, label: str) -> bool:
        return label in self.slots or bool((owner := self.owner) and owner.holds(self.context, self.name, label))

    def held(self, slot: int, keep: bool = True) -> StoredRule | Unboxed:
        """The rule in a slot. With `keep`, one that had to be parsed stays parsed."""
        entry = self.entries[slot]
        if type(entry) is str:
            value = of_label(entry[1:-1]) if entry.rfind("|") == 0 else parse_literal(entry)
        elif isinstance(entry, Joiner):
            value = entry.result()
        else:
            return entry.value if isinstance(entry, Owned) else entry  # type: ignore[return-value]
        if keep:
            self.entries[slot] = value
        return value

    def read(self, slot: int, keep: bool = True) -> Rule:
        rule = self.held(slot, keep)
        return rule if isinstance(rule, StoredRule) else boxed(rule)

    def get(self, label: str, keep: bool = True) -> Rule | None:
        """The rule on exactly this label."""
        if (slot := self.slots.get(label)) is not None:
            return self.read(slot, keep)
        if not (self.computed and label in self):
            return None
        return entry if isinstance(entry := self.entry(label), Sequence) else parse_literal(str(entry))

    def rule(self, label: str) -> Rule:
        """The rule of a label that has one, for a reader that passes once."""
        rule = self.get(label, keep=False)
        assert rule is not None
        return rule

    def entry(self, label: str) -> Entry:
        """The rule of a label that has one, in the form in which it waits."""
        if (slot := self.slots.get(label)) is None and (owner := self.owner):
            return owner.compute(self.context, self.name, label)
        return self.entries[self.slots[label] if slot is None else slot]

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
        if label in slots:
            return label
        if self.computed and self.name.startswith(INVERSE) and self.is_listed:
            return next((x for x in (label, *descent(label)) if x in self), None)
        general = "*" if "*" in slots else None
        if ": " in label:
            general = next((wider for wider in descent(label) if wider in slots), None)
        return label if self.computed and (general is None or self.is_listed) and label in self else general

    @property
    def is_listed(self) -> bool:
        """Do its computed rules count as its own? An inverse's do once `find-inverse` has named it."""
        return not self.name.startswith(INVERSE) or self.name in self.context.listed_inverses()

    def labels(self) -> list[str]:
        """The labels that have this operator, in known-label order, and then those of computed rules."""
        learned = sorted(self.slots, key=self.context.known.__getitem__)
        computed = owner.labels(self.context, self.name) if (owner := self.owner) else []
        self.context.log.charge(len(learned) + len(computed))
        return learned + ([label for label in computed if label not in self.slots] if learned else computed)

    def ranks(self, labels: list[str]) -> list[int]:
        """Numbers that rise in that order. Computed rules must be given in it."""
        if not self.computed:
            return list(map(self.context.known.__getitem__, labels))
        return [self.context.known[x] if x in self.slots else n for n, x in enumerate(labels, len(self.entries))]

    def summary(self) -> str:
        """How many rules it has. Computed ones are not counted, since that could take long."""
        return (
            "computed rules"
            if self.owner and (self.is_listed or not self.slots)
            else counted(len(self.slots) + len(self.functions), "rule")
        )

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
        for index in ("matrix", "_similarity", "inverse", "subject_ids"):
            vars(self).pop(index, None)

    @cached_property
    def matrix(self) -> RuleMatrix:
        from semdb.store.matrix import RuleMatrix

        return RuleMatrix(self)

    @cached_property
    def subject_ids(self) -> SubjectIds:
        from semdb.store.matrix import SubjectIds

        return SubjectIds(self)

    @cached_property
    def inverse(self) -> Inverse:
        return Inverse(self)

    def fresh_inverse(self) -> Inverse:
        self.drop_indexes()
        return self.inverse

    @property
    def similarity(self) -> SimilarityIndex:
        if self.owner:  # computed rules do not say which of them changed
            self.context.derived((RuleTable, self.name), [self.name], self.drop_indexes)
        return self._similarity

    @cached_property
    def _similarity(self) -> SimilarityIndex:
        from semdb.store.similarity_index import SimilarityIndex

        return SimilarityIndex(self)
