"""The log that holds every rule, and what it takes to reverse a change to it.

A rule gets the next slot when it is first learned, and keeps it when it is replaced. Slots therefore give
the order of learning, and every dict of slots is in rising order. Additions need no journal: reversing
them is popping each dict down to a mark.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from semdb.caching import cached_property
from semdb.store.owned import Bulk, Owned
from semdb.store.rules import Clause, Entry, Origin
from semdb.store.slots import OperatorSlots

if TYPE_CHECKING:
    from semdb.values.vectors import Vocabulary

SlotMap = dict[Any, int]


class Change:
    """What one transaction overwrote or removed."""

    __slots__ = ("bulks", "context", "mark", "removed", "replaced", "reserved", "undone")

    def __init__(self, mark: int, context: str) -> None:
        self.mark = mark
        self.context = context
        self.undone = False
        self.replaced: dict[int, tuple[OperatorSlots, str, Entry, Origin]] = {}
        self.removed: list[tuple[SlotMap, Any, int]] = []
        self.reserved: dict[tuple[str, str], None] = {}  # by context: labels that keep their place with no rule
        self.bulks: list[Bulk] = []  # of the owned values among `replaced`

    def owns(self, slot: int) -> bool:
        """Was this slot's entry written by this transaction?"""
        return slot >= self.mark or slot in self.replaced


class RuleLog:
    def __init__(self, charge: Callable[[int], None] = lambda steps: None) -> None:
        self.charge = charge  # is told of work that a result's size does not show, in steps of the budget
        self.entries: list[Entry] = []
        self.origins: list[Origin] = []
        self.change = Change(0, "")
        self.removals = 0  # rises whenever a rule or a label goes, or comes back
        self.tables_named: defaultdict[str, list[OperatorSlots]] = defaultdict(list)  # in any context, ever

    @cached_property
    def vocabulary(self) -> Vocabulary:
        from semdb.values.vectors import Vocabulary

        return Vocabulary()

    def append(self, entry: Entry | Clause, origin: Origin) -> int:
        self.entries.append(entry)  # type: ignore[arg-type]  # only `RuleTable.clause` reads the slot of a clause
        self.origins.append(origin)
        return len(self.entries) - 1

    def replace(self, slot: int, table: OperatorSlots, label: str, entry: Entry, origin: Origin) -> None:
        change = self.change
        if slot < change.mark and slot not in change.replaced:
            old = self.entries[slot]
            change.replaced[slot] = (table, label, old, self.origins[slot])
            if isinstance(old, Owned):
                change.bulks.append(old.bulk)
        self.entries[slot] = entry
        self.origins[slot] = origin

    def trim(self, slot: int) -> None:
        """Give back the slot of a rule that came and went, as a call's parameters do."""
        if self.change.mark <= slot == len(self.entries) - 1:
            del self.entries[slot], self.origins[slot]

    def remove(self, slots: SlotMap, key: Any) -> None:
        if slots[key] < self.change.mark:
            self.change.removed.append((slots, key, slots[key]))
        del slots[key]
        self.removals += 1

    def reverse(self, change: Change, tables: Iterable[OperatorSlots], others: Iterable[SlotMap]) -> None:
        change.undone = True
        self.removals += bool(change.removed) or len(self.entries) > change.mark
        for table in tables:
            if _pop_from(table.functions, change.mark) + _pop_from(table.clauses, change.mark):
                table.touch(())
            if popped := _pop_from(table.slots, change.mark):
                table.touch(popped)
        for slots in others:
            _pop_from(slots, change.mark)
        for slot, (table, label, entry, origin) in change.replaced.items():
            self.entries[slot], self.origins[slot] = entry, origin
            table.touch([label])
        for slots, key, slot in change.removed:
            slots[key] = slot
        for slots in {id(slots): slots for slots, _, _ in change.removed}.values():
            in_order = sorted(slots.items(), key=lambda item: item[1])
            slots.clear()
            slots.update(in_order)
        del self.entries[change.mark :], self.origins[change.mark :]


def _pop_from(slots: SlotMap, mark: int) -> list[Any]:
    popped = []
    while slots and next(reversed(slots.values())) >= mark:
        popped.append(slots.popitem()[0])
    return popped
