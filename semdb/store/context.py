"""A context: one named, separate set of rules."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from semdb.errors import SemdbError
from semdb.store.inverse import Inverse
from semdb.store.log import RuleLog
from semdb.store.owned import Owned, Spelling
from semdb.store.rules import INVERSE, Clause, Entry, Origin, Rule, StoredRule
from semdb.store.slots import Slots
from semdb.store.table import ArrayOwner, Index, RuleTable
from semdb.values.joiner import Joiner
from semdb.values.sequence import EMPTY, Sequence

if TYPE_CHECKING:
    from semdb.values.vectors import Ints, Vocabulary

CONTEXT = "context"  # the label whose empty operator names the context
PREVIOUS = "previous"
INVERTED = "inverted"  # of `|context>`: the operators whose inverses are listed with the rules
BOOKKEEPING = ("", PREVIOUS, INVERTED)  # the rules on `|context>` that are no knowledge
# What an import could not say in its rules. Of an operator: that a colon in its cells, or in its keys, is only text.
IMPORT_NOTE, WHOLE_CELLS, WHOLE_KEYS = "import-note", "whole cells", "whole keys"
Column = tuple[Any, "Ints"]  # an array of labels, and the place of each one's rule in a list of entries


class Context:
    def __init__(self, name: str, log: RuleLog) -> None:
        self.name = name
        self.log = log
        self.tables: dict[str, RuleTable] = {}
        self._known = Slots()
        self._grown: dict[RuleTable, int] = {}  # the slot that each took last; the latest comes last
        self._derived: dict[Any, tuple[list[int], Any]] = {}
        self._owned: dict[tuple[str, str], None] = {}  # the rules that hold, or once held, an owned value
        self._owner_at = "", CONTEXT

    @property
    def known(self) -> dict[str, int]:
        """Each subject, with the slot of its first rule."""
        return self._known.slots

    @property
    def vocabulary(self) -> Vocabulary:
        return self.log.vocabulary

    @property
    def owner(self) -> Owned | None:
        """The owned value that computes rules here. There is at most one."""
        return self.owned_at(*self._owner_at)

    def owner_of(self, op: str) -> Owned | None:
        if not op.startswith(INVERSE):
            if (owner := self.owner) and op in owner.viewed:
                return owner.view(self, op)
            return owner if owner and op in owner.computes else None
        source = self.table(op.removeprefix(INVERSE)).answering
        if not source.slots and isinstance(owner := source.owner, ArrayOwner) and (inverse := owner.inverse()):
            return inverse
        return source.index(Inverse) if source.has_labels() else None

    @property
    def reserved(self) -> dict[tuple[str, str], None]:
        """By context, the labels that keep their place in this transaction, though they have no rule."""
        return self.log.change.reserved

    def owned_at(self, op: str, label: str) -> Owned | None:
        slot = self.tables[op].slots.get(label) if (op, label) in self._owned else None
        entry = None if slot is None else self.log.entries[slot]
        return entry if isinstance(entry, Owned) else None

    def owned(self) -> list[tuple[str, str, Owned]]:
        """Each owned value, with the operator and label of its rule."""
        return [(op, label, owned) for op, label in self._owned if (owned := self.owned_at(op, label))]

    def own(self, op: str, label: str, owned: Owned, origin: Origin) -> None:
        """Learn a rule that stands for an owned value."""
        self._owned[op, label] = None
        self.learn(op, label, owned, origin)
        owned.placed_in(self)
        for computed in (*owned.computes, *owned.viewed):
            self._owner_at, self.table(computed).computed = (op, label), True

    def table(self, op: str) -> RuleTable:
        if op not in self.tables:
            self.tables[op] = RuleTable(op, self)
            self.log.tables_named[op].append(self.tables[op])
        return self.tables[op]

    def get(self, op: str, label: str) -> Rule | None:
        """The rule on exactly this label."""
        return self.tables[op].get(label) if op in self.tables else None

    def shareable(self, op: str, label: str) -> Entry | None:
        """What `op |label>` gives, still unparsed, if it is that simple."""
        table = self.tables.get(op)
        if table is None or table.functions or table.clauses or label not in table.slots:
            return None
        entry = self.log.entries[table.slots[label]]
        return None if isinstance(entry, StoredRule | Joiner | Owned) else entry

    def entry(self, op: str, label: str) -> tuple[Entry, Origin] | None:
        """A learned rule as `learn` takes it, to be put back later."""
        table = self.table(op)
        slot = table.slots.get(label)
        return None if slot is None else (self.owned_at(op, label) or table.held(slot), self.log.origins[slot])

    def is_stored(self, op: str, label: str) -> bool:
        slot = self.table(op).slots.get(label)
        return slot is not None and isinstance(self.log.entries[slot], StoredRule)

    def origin(self, op: str, label: str) -> str:
        """Where the rule on this label was learned, such as `family.sw:12`."""
        return self.tables[op].origin(label)

    def is_noted(self, label: str, note: str) -> bool:
        return isinstance(rule := self.get(IMPORT_NOTE, label), Sequence) and note in rule.flatten()

    def fault(self, op: str, label: str, cause: str) -> SemdbError:
        return self.tables[op].fault(label, cause)

    def labels_with(self, op: str) -> list[str]:
        return self.tables[op].labels() if op in self.tables else []

    def labels(self) -> list[str]:
        """The known labels, and then those that have only computed rules."""
        self.log.charge(len(self.known) // 8)
        learned, computed = self.learned_labels(), self._computed_subjects("both", inverses=True)
        return list(dict.fromkeys(learned) | computed) if computed else learned

    def learned_labels(self) -> list[str]:
        """The known labels, less any that only keep their place while a local value hides their rule."""
        hidden = self._without_rules({x: None for name, x in self.reserved if name == self.name})
        return [label for label in self.known if label not in hidden] if hidden else list(self.known)

    def listed_inverses(self) -> list[str]:
        named = self.get(INVERTED, CONTEXT)
        return [INVERSE + x.removeprefix("op: ") for x in named.flatten()] if isinstance(named, Sequence) else []

    def _computed(self, inverses: bool) -> list[str]:
        return [*(owner.computes if (owner := self.owner) else ()), *(self.listed_inverses() if inverses else ())]

    def _computed_subjects(self, spelling: Spelling, inverses: bool) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for op in self._computed(inverses):
            for label in owner.labels(self, op, spelling) if (owner := self.table(op).owner) else ():
                if label not in self.tables[op].slots:
                    found.setdefault(label, []).append(op)
        return found

    def operators(self) -> list[str]:
        """The names that have any rule."""
        tables = [self.table(op) for op in dict.fromkeys([*self.tables, *self.listed_inverses()])]
        return [t.name for t in tables if t.slots or t.functions or t.clauses or t.has_computed_rules]

    def operators_of_each(self, labels: Iterable[str]) -> dict[str, list[str]]:
        """The operators with a rule on each exact label, in the order first learned."""
        found = self._learned_operators(labels)
        for op in self._computed(inverses=True):
            for label, ops in found.items():
                ops += [op] * (op not in ops and label in self.table(op))
        return found

    def _learned_operators(self, labels: Iterable[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {label: [] for label in labels}
        rules = [
            (table.slots[label], label, op)
            for op, table in self.tables.items()
            for label in found.keys() & table.slots.keys()  # walks the smaller side
        ]
        for _, label, op in sorted(rules):
            found[label].append(op)
        return found

    def functions(self) -> list[tuple[str, int, Rule]]:
        """Each function rule's name, argument count and rule, in the order first learned."""
        found = [(slot, op, count) for op, table in self.tables.items() for count, slot in table.functions.items()]
        return [(op, count, self.tables[op].read(slot)) for slot, op, count in sorted(found)]

    def clauses(self) -> list[tuple[str, str, Clause]]:
        """Each clause of a derived relation, with its operator and its key, in the order learned."""
        found = [(slot, op, key) for op, table in self.tables.items() for key, slot in table.clauses.items()]
        return [(op, key, self.tables[op].clause(key)) for _, op, key in sorted(found)]

    def rule_order(self) -> tuple[list[str], Ints, Ints, Ints]:
        """Every learned ket rule, by known label and then in the order learned.

        Gives the operators' names, each rule's operator and slot, and the number of rules of each label.
        """
        import numpy as np

        slot_maps = {op: table.slots for op, table in self.tables.items() if table.slots}
        maps = slot_maps.values()
        ops = np.repeat(np.arange(len(maps)), list(map(len, maps)))
        slots = np.fromiter(chain.from_iterable(map(dict.values, maps)), np.int64, len(ops))
        ranks = np.concatenate([np.empty(0, np.int64), *self._ranks_of(maps)])
        order = np.argsort(ranks << 32 | slots, kind="stable")
        return list(slot_maps), ops[order], slots[order], np.unique(ranks, return_counts=True)[1]

    def entries(self, slots: Ints) -> list[Entry]:
        return list(map(self.log.entries.__getitem__, slots.tolist()))

    def _ranks_of(self, slot_maps: Iterable[dict[str, int]]) -> Iterator[Ints]:
        """Operators often have the very same labels, and to compare those is far quicker than to look them up."""
        import numpy as np

        by_size: dict[int, tuple[list[str], Ints]] = {}
        for labels in map(list, slot_maps):
            if (size := len(labels)) not in by_size or by_size[size][0] != labels:
                by_size[size] = labels, np.fromiter(map(self.known.__getitem__, labels), np.int64, size)
            yield by_size[size][1]

    def subjects(self, spelling: Spelling | None = "short", inverses: bool = False) -> Iterator[tuple[str, list[str]]]:
        """Each label with its operators, in order. With no `spelling`, an owner's rules are left out.

        Whatever is read back leaves out the `inverses`, or they would no longer follow changes.
        """
        names, ops, _, per_label = self.rule_order()
        in_order = map(names.__getitem__, ops.tolist())
        computed = self._computed_subjects(spelling or "short", inverses) if spelling or inverses else {}
        if not spelling:
            computed = {x: kept for x, ops in computed.items() if (kept := [o for o in ops if o.startswith(INVERSE)])}
        for label, count in zip(self.learned_labels(), per_label.tolist(), strict=True):
            yield label, [*islice(in_order, count), *computed.pop(label, ())]
        yield from computed.items()

    def has_knowledge(self) -> bool:
        """Is there any rule besides the bookkeeping?"""
        return len(self.known) > 1 or bool(
            self.functions() or self.clauses() or set(self._learned_operators([CONTEXT])[CONTEXT]) - {*BOOKKEEPING}
        )

    def version(self) -> int:
        """A number that rises with every change."""
        return sum(table.version for table in self.tables.values())

    def learn(self, op: str, label: str, entry: Entry, origin: Origin) -> None:
        table = self.tables.get(op) or self.table(op)
        table.touch((label,))
        if (slot := table.slots.get(label)) is not None:
            self.log.replace(slot, table, label, entry, origin)
        else:
            table.slots[label] = slot = self.log.append(entry, origin)
            self.known.setdefault(label, slot)
            self._grew(table)

    def _grew(self, table: RuleTable) -> None:
        self._grown.pop(table, None)
        self._grown[table] = len(self.log.entries) - 1

    def _without_rules(self, labels: dict[str, None]) -> dict[str, None]:
        """Only a table that has grown since a label became known can hold it, and for a parameter those are few."""
        oldest = min(map(self.known.get, labels, repeat(0)), default=0)
        for table, slot in reversed(self._grown.items()):
            if slot < oldest or not labels:
                break
            for label in table.slots.keys() & labels.keys():  # walks the smaller side
                del labels[label]
        return labels

    def learn_many(self, ops: list[str], labels: list[str], entries: list[Any], origin: Origin) -> None:
        """`learn` for each position of the three lists, with the loops inside the interpreter's own code."""
        log = self.log
        tables = {op: self.table(op) for op in dict.fromkeys(ops)}
        for op, table in tables.items():
            table.touch(label for other, label in zip(ops, labels, strict=True) if other == op)
        slots = list(range(len(log.entries), len(log.entries) + len(entries)))
        log.entries += entries
        log.origins += repeat(origin, len(entries))
        for table in tables.values():
            self._grew(table)
        deque(map(self.known.setdefault, labels, slots), maxlen=0)
        slot_maps = {op: table.slots for op, table in tables.items()}
        taken = list(map(dict.setdefault, map(slot_maps.__getitem__, ops), labels, slots))
        if taken != slots:
            for op, label, entry, old, new in zip(ops, labels, entries, taken, slots, strict=True):
                if old != new:
                    log.replace(old, tables[op], label, entry, origin)
                    log.entries[new] = EMPTY

    def learn_later(self, subjects: Column, tables: Mapping[str, Column], entries: list[Any], origin: Origin) -> None:
        """Add rules on labels that are all new. Each dict is filled when first needed, which may be never."""
        first = len(self.log.entries)
        self.log.entries += entries
        self.log.origins += repeat(origin, len(entries))

        def pairs(labels: Any, places: Ints) -> Iterable[tuple[str, int]]:
            return zip(labels.tolist(), (places + first).tolist(), strict=True)

        self._known.fill_later(partial(pairs, *subjects))
        for op, column in tables.items():
            self.table(op).touch(column[0])
            self._grew(self.table(op))
            self.table(op).fill_later(partial(pairs, *column))

    def extend(self, op: str, label: str, joiner: str, value: Sequence, origin: Origin) -> None:
        """`+=>` and `.=>`. Within one transaction the rule grows in place."""
        table = self.table(op)
        slot = table.slots.get(label)
        growing = self.log.entries[slot] if slot is not None and self.log.change.owns(slot) else None
        if not isinstance(growing, Joiner):
            old = (table.get(label) if slot is not None or table.is_listed else None) or EMPTY
            if isinstance(old, StoredRule):
                raise SemdbError(f"cannot use {joiner}=> on {op} |{label}>, which is a stored rule")
            growing = Joiner()
            growing.join("+", old)
        growing.join(joiner, value)
        self.learn(op, label, growing, origin)

    def learn_function(self, op: str, arguments: int, rule: Rule, origin: Origin) -> None:
        table = self.table(op)
        table.touch(())
        if arguments in table.functions:
            self.log.replace(table.functions[arguments], table, "", rule, origin)
        else:
            table.functions[arguments] = self.log.append(rule, origin)

    def learn_clause(self, op: str, key: str, clause: Clause, origin: Origin) -> None:
        """Add a clause, unless one with the same `key` is there. Clauses that say the same have the same key."""
        if key not in (table := self.table(op)).clauses:
            table.touch(())
            table.clauses[key] = self.log.append(clause, origin)

    def remove_clause(self, op: str, key: str) -> None:
        table = self.tables[op]
        table.touch(())
        self.log.replace(slot := table.clauses[key], table, "", EMPTY, self.log.origins[slot])
        self.log.remove(table.clauses, key)

    def unlearn_many(self, ops: Collection[str], labels: Collection[str]) -> None:
        """Remove the rules that these labels have for these operators, computed or not."""
        computed = [
            (op, x)
            for op in list(self.tables)
            if op in ops and self.tables[op].owner
            for x in labels
            if x not in self.tables[op].slots
        ]
        self.remove_many(ops, labels)
        for op, label in computed:
            if (owner := self.tables[op].owner) and label in self.tables[op]:
                owner.unlearn(self, op, label)

    def remove_many(self, ops: Iterable[str], labels: Iterable[str]) -> None:
        """Remove learned rules. Any computed ones that they hid answer again."""
        log, wanted, freed = self.log, dict.fromkeys(labels), {}
        for table in filter(None, map(self.tables.get, ops)):
            for label in wanted.keys() & table.slots.keys():
                if table.name or label != CONTEXT:
                    table.touch((label,))
                    freed[slot := table.slots[label]] = label
                    log.replace(slot, table, label, EMPTY, log.origins[slot])
                    log.remove(table.slots, label)
        for label in self._without_rules(dict.fromkeys(freed.values())):
            if (self.name, label) not in log.change.reserved:
                log.remove(self.known, label)
        for slot in sorted(freed, reverse=True):
            if self.known.get(freed[slot]) != slot:
                log.trim(slot)

    def derived(self, key: Any, ops: Collection[str], build: Callable[[], Index], computed: bool = True) -> Index:
        """Build an index on first use, and again once the rules of `ops` have changed. Those may be `computed` ones."""
        tables = self.tables
        if computed:
            if owner := self.owner:
                ops = _with_sources(tuple(ops), owner.viewed, owner.computes, owner.depends)
            else:
                ops = _with_sources(tuple(ops))
            if [op for op in ops if op in tables and tables[op].clauses]:
                ops = list(tables)  # a derived relation may rest on any of them
        versions = [tables[op].version if op in tables else 0 for op in ops]
        if key not in self._derived or self._derived[key][0] != versions:
            self._derived.pop(key, None)
            self._derived[key] = (versions, build())
        index: Index = self._derived[key][1]
        return index

    def drop_indexes(self) -> None:
        self._derived.clear()
        for table in self.tables.values():
            table.drop_indexes()


_Names = tuple[str, ...]


@lru_cache(maxsize=256)  # each prediction asks, and takes only microseconds
def _with_sources(ops: _Names, viewed: _Names = (), computes: _Names = (), depends: _Names = ()) -> _Names:
    """These operators, and those that they are computed from.

    An inverse is computed from its operator. The last three arguments are the properties of the context's owner.
    """
    for op in ops:
        while op.startswith(INVERSE):
            ops = (*ops, op := op.removeprefix(INVERSE))
    if not set(viewed).isdisjoint(ops):
        ops += viewed + computes  # one view may rest on the clauses of another
    if not set(computes).isdisjoint(ops):
        ops += depends
    return tuple(dict.fromkeys(ops))
