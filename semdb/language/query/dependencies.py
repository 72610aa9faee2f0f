"""Tells when what a derived relation has worked out must be forgotten."""

import re
from collections.abc import Iterable, Iterator

from semdb.language.engine import Engine
from semdb.language.parser import terminal
from semdb.language.query.resolving import PER_KET_FAMILIES
from semdb.language.syntax_hints import QUOTED
from semdb.store.context import Context
from semdb.store.rules import INVERSE, StoredRule
from semdb.store.table import RuleTable

# Families of built-ins that read no rules but those of the operators that are named in their brackets.
_CONTAINED = (*PER_KET_FAMILIES, "aggregates", "evidence", "logic", "numbers", "selection", "similarity")
_MOST_READ = 100  # stored rules of one operator; with more it is quicker to depend on everything


def names_in(text: str) -> list[str]:
    """The words of a rule that may be operators."""
    words = re.findall(rf"({QUOTED})|({terminal('NAME').pattern})", text)
    return [name or quoted.strip('"') for quoted, name in words if not quoted.startswith("|")]


class Dependencies:
    """The operators that some others rest on, as they were at one moment."""

    def __init__(self, engine: Engine, context: Context, ops: Iterable[str]) -> None:
        self._engine, self._context = engine, context
        self._names: set[str] = set()
        self._is_open = False  # it may read any rule
        self._is_unsteady = False  # it reads the clock, chance or Python, so it stands for only one transaction
        self.may_have_effects = False  # working it out may do more than give answers
        waiting = list(ops)
        while waiting:
            if (name := waiting.pop()) not in self._names:
                self._names.add(name)
                waiting += self._used_by(name)
        self.may_have_effects |= self._is_open or self._is_unsteady
        self._state = self._current_state()

    def have_changed(self) -> bool:
        return self._current_state() != self._state

    def _current_state(self) -> list[object]:
        engine, tables = self._engine, self._context.tables
        versions = [tables[name].version if name in tables else 0 for name in self._names]
        return [
            *versions,
            self._is_open and self._context.version(),
            self._is_unsteady and engine.store.change,
            engine.relinks,
        ]

    def _used_by(self, name: str) -> Iterator[str]:
        builtins = self._engine.builtins.load(name)
        for builtin in filter(None, (builtins.operators.get(name), builtins.functions.get(name))):
            self._is_unsteady |= not builtin.is_steady
            self._is_open |= builtin.takes_engine and builtin.family not in _CONTAINED
            self.may_have_effects |= not builtin.is_pure
        if name.startswith(INVERSE):
            yield name.removeprefix(INVERSE)
        if table := self._context.tables.get(name):
            self._is_open |= table.computed and not name.startswith(INVERSE)
            for text in self._texts_of(table):
                yield from names_in(text)

    def _texts_of(self, table: RuleTable) -> Iterator[str]:
        """Its clauses and stored rules."""
        yield from (table.clause(key).text for key in table.clauses)
        stored = table.kinds.stored
        if len(stored) > _MOST_READ:
            self._is_open = self._is_unsteady = True
            return
        for slot in (*map(table.slots.__getitem__, stored), *table.functions.values()):
            if isinstance(rule := table.entries[slot], StoredRule):
                self.may_have_effects = True
                yield from rule.lines
