"""A query's solutions, grouped by its keys, and its left side worked out once for each group."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from semdb.language.columns import Column, Superpositions
from semdb.language.columns.aggregates import OF_AMOUNTS
from semdb.language.query.combining import EXISTS, SUM, Combine
from semdb.language.query.conditions import Condition
from semdb.language.query.ordering import matrices_behind, ranks
from semdb.language.query.solutions import Solutions
from semdb.language.query.source import Calculation, Setting
from semdb.language.syntax import Bracket, Expression, Ket, Name, Term, walk
from semdb.store.adjacency import Pairs
from semdb.store.arrays import numbered, stable_order
from semdb.values.vectors import YES, Ints


class Needs(NamedTuple):
    """What a left side needs of the solutions."""

    variables: frozenset[str]
    combine: Combine


def needs_of(setting: Setting, keys: Collection[str], expressions: Iterable[Expression]) -> Needs:
    """A count needs no weights, and a total weight needs no labels. The less is needed, the more rows merge."""
    uses, counted, weighed = Counter[str](), Counter[str](), Counter[str]()
    for node in (node for expression in expressions for node in walk(expression)):
        if isinstance(node, Ket) and (name := setting.variable(node.label)):
            uses[name] += 1
        for _, term in node.terms if isinstance(node, Expression) else ():
            if isinstance(term.operand, Ket) and (name := setting.variable(term.operand.label)):
                measure = _measure(setting, term)
                weighed[name] += measure == "measure-currency"
                counted[name] += measure == "how-many" or measure in OF_AMOUNTS
    others = [name for name in uses if name not in keys]
    variables = frozenset([*keys, *(name for name in others if weighed[name] < uses[name])])
    return Needs(variables, EXISTS if all(counted[name] == uses[name] for name in others) else SUM)


def _measure(setting: Setting, term: Term) -> str | None:
    """The built-in that is applied first in a term. A bare `sum-of` is left out, as it has a hint about weights."""
    first, engine = term.operators[-1] if term.operators else None, setting.engine
    if not isinstance(first, Name | Bracket) or (isinstance(first, Name) and engine.table(first.name)):
        return None
    builtin = engine.builtins.operators.get(first.name)
    is_bare = isinstance(first, Name) and first.name in OF_AMOUNTS
    return builtin.name if builtin and builtin.is_pure and not is_bare else None


class Groups:
    """With no keys there is one group, even if it is empty."""

    def __init__(
        self, setting: Setting, solutions: Solutions, keys: Sequence[str], conditions: list[Condition]
    ) -> None:
        self._context, self._solutions, self._conditions = setting.engine.context, solutions, conditions
        self.keys: dict[str, Ints] = {}  # each key's label in each group
        self._numbers: Ints = np.zeros(solutions.size, np.int64)
        self.count = 1
        if (
            keys
            and solutions.size
            and all((x := solutions.columns[key])[0] == x[-1] and (x == x[0]).all() for key in keys)
        ):
            self.keys = {key: solutions.columns[key][:1] for key in keys}  # as in a question about one ket
        elif keys:
            self._numbers, firsts = numbered([solutions.columns[key] for key in keys])
            self.keys, self.count = {key: solutions.columns[key][firsts] for key in keys}, len(firsts)
        self._values: dict[str, Column | Superpositions] = {key: Column(ids, {}) for key, ids in self.keys.items()}

    @property
    def is_empty(self) -> bool:
        """Is there no solution? Then a left side with no variable has nothing to say."""
        return not self._solutions.size

    def evaluate(self, calculation: Calculation) -> Column | Superpositions:
        """Its value in each group."""
        if not self.count:
            return Column(self._numbers, {})
        return calculation.evaluate(self._value_of, self.count)

    def order(self) -> Ints:
        """The groups' numbers, by the order of their keys' labels."""
        places: Ints = np.zeros(self.count, np.int64)
        for key, ids in self.keys.items():
            places, firsts = numbered([places, self._ranks(key, ids)])
            if len(firsts) == self.count:  # the later keys have no tie to break
                return firsts
        return np.arange(self.count)

    def _value_of(self, variable: str) -> Column | Superpositions:
        """A key is one ket, and any other variable the superposition of its values."""
        if variable not in self._values:
            solutions = self._solutions
            ids = solutions.columns.get(variable)
            pairs = Pairs(self._numbers, np.full(solutions.size, YES) if ids is None else ids, solutions.weights)
            are_distinct = ids is not None and solutions.are_distinct and len(solutions.columns) == len(self.keys) + 1
            self._values[variable] = Superpositions(
                self.count, pairs, are_distinct, lambda: pairs.taken(stable_order(self._ranks(variable, pairs.targets)))
            )
        return self._values[variable]

    def _ranks(self, variable: str, ids: Ints) -> Ints:
        return ranks(self._context, ids, partial(matrices_behind, variable, self._conditions))
