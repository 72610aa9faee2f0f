"""Which of an operator's rules are no plain facts."""

from collections.abc import Collection

from semdb.store.rules import Entry, StoredRule
from semdb.store.slots import OperatorSlots
from semdb.values.labels import is_general


class RuleKinds:
    """The subjects of an operator's general rules, such as `|*>`, and of its stored rules. `update` follows changes."""

    def __init__(self, table: OperatorSlots, entries: list[Entry]) -> None:
        self._table, self._entries = table, entries
        self._changed = table.watch()
        self.general: set[str] = set()
        self.stored: set[str] = set()
        slots = table.slots
        if "*\n" in "\n".join([*slots, ""]) or StoredRule in set(map(type, map(entries.__getitem__, slots.values()))):
            self._sort(slots)  # most large operators have neither, and these two tests are much quicker than the loop

    def update(self) -> None:
        if self._changed:
            self.general -= self._changed
            self.stored -= self._changed
            self._sort(self._changed & self._table.slots.keys())
            self._changed.clear()

    def _sort(self, labels: Collection[str]) -> None:
        slots = self._table.slots
        self.general.update(filter(is_general, labels))
        self.stored.update(label for label in labels if isinstance(self._entries[slots[label]], StoredRule))
