"""The facts of a context, as the arrays that the learners read."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.query.dependencies import names_in
from semdb.language.query.recursion import COMBINE
from semdb.language.query.relations import Answers, Side, relation_of
from semdb.language.syntax import VARIABLE
from semdb.learning import tuning
from semdb.learning.clauses import EVIDENCE, LIKELY, PRIOR
from semdb.learning.logs import EVENTS, holds_log, is_machinery
from semdb.store.adjacency import NO_PAIRS, Pairs
from semdb.store.arrays import distinct
from semdb.store.context import CONTEXT, IMPORT_NOTE
from semdb.store.rules import INVERSE, StoredRule
from semdb.values.labels import SELF
from semdb.values.vectors import NO_IDS, Ints

_LEARNED = re.compile(f"(?:{EVIDENCE}|{PRIOR}|{LIKELY})(.+)")
STORED = "it has stored rules, which cannot be listed"
_SETTINGS = ("", IMPORT_NOTE, COMBINE)  # operators that say how to read the facts


class Facts:
    """Each operator's pairs of a subject and a value, read when first asked for. Derived relations are worked out."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.context, self.vocabulary = engine, engine.context, engine.context.vocabulary
        self.unreadable: dict[str, str] = {}  # the operators that turned out to have no list of facts, and why
        self._pairs: dict[str, Pairs] = {}

    @cached_property
    def ops(self) -> list[str]:
        """The operators that hold knowledge. Rules that were learned before are none."""
        names = self.context.operators()
        learned = {op for op in names if (found := _LEARNED.fullmatch(op)) and LIKELY + found[1] in names}
        inverses = {op for op in names if op.startswith(INVERSE) and not self.is_written(op)}
        machinery = {op for op in names if is_machinery(self.context, op)}
        return sorted(set(names) - learned - inverses - machinery - set(_SETTINGS))

    @cached_property
    def cases(self) -> Ints:
        """Those of an event log, if the context holds the model of one."""
        return distinct(self.pairs(EVENTS).subjects) if holds_log(self.context) else NO_IDS

    def is_written(self, op: str) -> bool:
        """Has it rules of its own? An inverse or a model's operator usually has none."""
        table = self.context.tables.get(op)
        return bool(table and (table.slots or table.clauses or table.functions))

    def pairs(self, op: str) -> Pairs:
        """All the facts of an operator or of its inverse. There are none if it cannot be listed."""
        if op not in self._pairs:
            is_inverse = op.startswith(INVERSE) and not self.is_written(op)
            self._pairs[op] = self.pairs(op.removeprefix(INVERSE)).swapped() if is_inverse else self._listed(op)
        return self._pairs[op]

    def answers(self, op: str, subjects: Ints) -> Pairs:
        """What an operator of any kind gives for these subjects."""
        self.engine.steps_left = self.engine.allowance()
        relation = relation_of(self.engine, op) or Answers(self.engine, op, self.engine.table(op))
        return _positive(relation.pairs(Side.FORWARD, subjects))

    def names_used_by(self, op: str) -> list[str]:
        """The operators that an operator's clauses and stored rules name."""
        names = (name.removeprefix(INVERSE) for text in self._texts_of(op) for name in names_in(text))
        return [name for name in dict.fromkeys(names) if name in self.context.tables and name != op]

    def in_order(self, ids: Ints) -> Ints:
        """These labels once each, in alphabetical order, so that the order of the facts plays no part."""
        ids = np.unique(ids)
        labels = self.vocabulary.labels(ids)
        return ids[sorted(range(len(ids)), key=labels.__getitem__)]

    def are_names(self, values: Ints) -> bool:
        """Do these values name things that have facts of their own?

        Amounts often equal the key of some row by chance. So numbers are names only if nearly all of them are keys,
        and if they are too varied to be a small scale.
        """
        ids = distinct(values)
        is_subject = self._is_subject.take(ids, mode="clip")
        if not is_subject.any():
            return False
        if np.isnan(self.vocabulary.numbers(ids[is_subject])[0]).any():
            return True
        return bool(is_subject.mean() >= tuning.MOSTLY and len(ids) >= tuning.NAMES_SHARE * self._is_subject.sum())

    @cached_property
    def _is_subject(self) -> np.ndarray:
        """By id. The last entry is False, and stands for every later label."""
        return np.append(np.bincount(self.vocabulary.intern(self.context.known)) > 0, False)

    def _listed(self, op: str) -> Pairs:
        self.engine.steps_left = self.engine.allowance()
        try:
            relation = relation_of(self.engine, op)
            if relation is None or not relation.is_listable:
                self.unreadable[op] = STORED
                return NO_PAIRS
            pairs = relation.pairs(None, NO_IDS)
        except SemdbError as error:
            self.unreadable[op] = f"it could not be worked out: {str(error).splitlines()[0]}"
            return NO_PAIRS
        if (pairs.all_weights() < 0).any():
            self.unreadable[op] = "it has negative coefficients"
            return NO_PAIRS
        return _positive(pairs.taken(pairs.subjects != self.vocabulary.id_of(CONTEXT)))

    def _texts_of(self, op: str) -> Iterator[str]:
        if table := self.context.tables.get(op):
            yield from (table.clause(key).text for key in table.clauses)
            for slot in (*map(table.slots.__getitem__, table.kinds.stored), *table.functions.values()):
                if isinstance(rule := table.entries[slot], StoredRule):
                    yield from rule.lines


def can_be_constant(label: str) -> bool:
    """Does this label stand for itself in a clause?"""
    return not (VARIABLE.fullmatch(label) or SELF.fullmatch(label))


def _positive(pairs: Pairs) -> Pairs:
    return pairs if pairs.weights is None else pairs.taken(pairs.weights > 0)
