"""`Baseline`: the rules at the moment when a file held just these, to tell later which have changed."""

from collections.abc import Iterator, Mapping

from semdb.store.context import Context
from semdb.store.log import RuleLog
from semdb.store.table import RuleTable


class Baseline:
    """It keeps only lists of references, which take a small part of the time and memory of a load."""

    def __init__(self, contexts: Mapping[str, Context], log: RuleLog) -> None:
        self._entries, self._origins = log.entries.copy(), log.origins.copy()
        self._tables = {
            (name, op): (table, table.version, list(table.slots), list(table.slots.values()), _unlabelled(table))
            for name, context in contexts.items()
            for op, table in context.tables.items()
        }

    def changes(
        self, contexts: Mapping[str, Context], log: RuleLog
    ) -> Iterator[tuple[str, str, int | str | tuple[str]]]:
        """The context, operator and subject of each rule that has changed, among some that have not.

        A clause's subject is its key, in a tuple.
        """
        now = {(name, op): table for name, context in contexts.items() for op, table in context.tables.items()}
        entries, origins, old_entries, old_origins = log.entries, log.origins, self._entries, self._origins
        for key in self._tables | now:
            old_table, version, labels, slots, others = self._tables.get(key, (None, 0, [], [], []))
            table = now.get(key)
            new, subjects = table.slots if table else {}, [*others, *(_unlabelled(table) if table else ())]
            yield from ((*key, subject) for subject in subjects)
            if table is None or table is not old_table or table.version != version:
                old = dict(zip(labels, slots, strict=True))
                yield from ((*key, label) for label in old if label not in new)
                yield from (
                    (*key, label)
                    for label, slot in new.items()
                    if old.get(label) != slot
                    or origins[slot] is not old_origins[slot]
                    or entries[slot] is not old_entries[slot]
                )


def _unlabelled(table: RuleTable) -> list[int | tuple[str]]:
    """The subjects of function rules and clauses. They are few, so they always count as changed."""
    return [*table.functions, *((key,) for key in table.clauses)]
