"""The rules of one operator."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from semdb.errors import SemdbError, counted
from semdb.store.kinds import RuleKinds
from semdb.store.log import RuleLog
from semdb.store.owned import Owned
from semdb.store.rules import INVERSE, Clause, Entry, Origin, Rule, StoredRule, signature
from semdb.store.slots import OperatorSlots
from semdb.values.joiner import Joiner
from semdb.values.labels import descent
from semdb.values.literal import parse_literal
from semdb.values.sequence import Sequence
from semdb.values.superposition import Superposition
from semdb.values.unboxed import Unboxed, boxed, of_label

if TYPE_CHECKING:
    from semdb.values.vectors import Ints

Index = TypeVar("Index")


class TableContext(Protocol):
    """What a table and its indexes need of their `Context`."""

    name: str
    log: RuleLog

    @property
    def known(self) -> dict[str, int]: ...
    def owner_of(self, op: str) -> Owned | None: ...
    def listed_inverses(self) -> list[str]: ...
    def learn(self, op: str, label: str, entry: Entry, origin: Origin) -> None: ...
    def derived(self, key: Any, ops: Collection[str], build: Callable[[], Index]) -> Index: ...


class ArrayOwner(Owned):
    """An owner of computed rules that can answer for many kets at once."""

    def apply(self, element: Superposition) -> Superposition | None:
        """The sum of its answers for the kets, or None if each must be asked by itself."""
        raise NotImplementedError

    def linear_rows(self, ids: Ints) -> Any:
        """Its answers as the `Slices` of an adjacency, or None if each label must be asked by itself."""
        raise NotImplementedError

    def lone_kets(self, ids: Ints) -> Ints | None:
        """Its answers as `Adjacency.lone` gives them, or None if each label must be asked by itself."""
        return None

    def explainer(self) -> Any:
        """What can say why it gives an answer, if there is more to say than which rule it inverts."""
        return None

    def inverse(self) -> Owned | None:
        """Its own inverse, if it has a better way to find that than to list all its rules."""
        return None


class RuleTable(OperatorSlots):
    """The rules of one operator in one context, with the indexes over them."""

    def __init__(self, name: str, context: TableContext) -> None:
        super().__init__()
        self.name = name
        self.context = context
        self.computed = name.startswith(INVERSE)  # it may have an `owner`
        self.entries = context.log.entries
        self._indexes: dict[Any, Any] = {}

    @property
    def owner(self) -> Owned | None:
        """What computes rules of this operator, besides those in `slots`."""
        return self.context.owner_of(self.name) if self.computed else None

    @property
    def answering(self) -> RuleTable:
        """The table that gives the operator's answers: this one, or a view that adds what its clauses derive."""
        if not self.clauses:
            return self
        view: RuleTable = self.clause(next(iter(self.clauses))).body.view(self)
        return view

    @property
    def kinds(self) -> RuleKinds:
        if RuleKinds not in self._indexes:
            self._indexes[RuleKinds] = RuleKinds(self, self.entries)
        kinds: RuleKinds = self._indexes[RuleKinds]
        kinds.update()
        return kinds

    def clause(self, key: str) -> Clause:
        return cast(Clause, self.entries[self.clauses[key]])

    def clause_origin(self, key: str) -> str:
        return self.context.log.origins[self.clauses[key]].locate(self.name, key)

    def has_labels(self) -> bool:
        return bool(self.slots or self.clauses or self.owner)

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

    def fault(self, label: str, cause: str) -> SemdbError:
        """An error that names a rule and where it was learned."""
        return SemdbError(f"{self.origin(label)}: {self.name} |{label}> {cause}")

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
        """Do its computed rules count as its own? An inverse's do once `find-inverse` has named it; a view's never."""
        if self.name.startswith(INVERSE):
            return self.name in self.context.listed_inverses()
        return not isinstance(self.owner, ArrayOwner)

    @property
    def has_computed_rules(self) -> bool:
        """Other than those of an inverse that is not listed, which every operator has."""
        return self.computed and (self.is_listed or not self.name.startswith(INVERSE)) and self.owner is not None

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
        rules = len(self.slots) + len(self.functions)
        if self.clauses:
            return counted(len(self.clauses), "clause") + f" and {counted(rules, 'rule')}" * bool(rules)
        return "computed rules" if self.owner and (self.is_listed or not self.slots) else counted(rules, "rule")

    def index(self, kind: Callable[[RuleTable], Index]) -> Index:
        """The index of this kind, such as `RuleMatrix`. It is built on first use, and follows changes by `watch`."""
        if self.owner:  # computed rules do not say which of them changed
            self.context.derived((RuleTable, self.name), [self.name], self.drop_indexes)
        if kind not in self._indexes:
            self._indexes[kind] = kind(self)
        index: Index = self._indexes[kind]
        return index

    def drop_indexes(self) -> None:
        self._watchers.clear()
        self._indexes.clear()
