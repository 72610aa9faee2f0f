"""Joins on computed keys, as in `size |?a> == size |?b>`, which would otherwise try every pair of labels."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.language.columns import Column
from semdb.language.columns.column import as_column
from semdb.language.errors import MissingValue
from semdb.language.query.conditions import CALCULATING, Computed, Condition, Link, Run, Test, Way, expanded
from semdb.language.query.relations import Facts, Relation, Side
from semdb.language.query.solutions import Solutions
from semdb.language.query.source import Calculation, Setting
from semdb.language.syntax import Expression, chain
from semdb.store.adjacency import Slices
from semdb.store.arrays import distinct
from semdb.values.vectors import Floats, Ints


class _Keys(NamedTuple):
    """For each row, a number that equal values share. Values that differ may share one too."""

    numbers: Floats  # NaN for a row that has none
    is_wild: Any  # it has no number though it has a value, such as several kets, and so may equal anything


class _Index(NamedTuple):
    """Labels by their keys."""

    keys: Floats  # rising
    ids: Ints  # those that belong to the keys, and then the wild ones


@dataclass(eq=False)
class Lookup(Condition):
    """Binds the one variable of `far` to the labels for which that may equal `near`.

    It only proposes labels. The condition that it was made from still runs afterwards, and decides.
    """

    near: Calculation
    far: Calculation
    relation: Relation  # the variable's labels are among those on this `side` of it
    side: Side

    @cached_property
    def variables(self) -> frozenset[str]:
        return self.near.variables | self.far.variables

    def ways(self, bound: Collection[str], unused: Collection[str]) -> list[Way]:
        if not self.near.variables.issubset(bound) or self.far.variables.issubset(bound):
            return []
        labels = self.relation.estimate().keys(self.side)
        # It counts as unconnected, so that any link from what is known comes first.
        return [Way("look up", 1 + labels**0.5 / 8, CALCULATING, CALCULATING * labels, is_connected=False)]

    def extend(self, solutions: Solutions, way: Way, run: Run) -> Iterator[Solutions]:
        (variable,), index = self.far.variables, self._index
        numbers, is_wild = _keys(self.near, solutions.columns, solutions.size)
        starts, ends = (index.keys.searchsorted(numbers, end) for end in ("left", "right"))
        starts[is_wild], ends[is_wild] = 0, len(index.keys)
        wild_counts = (is_wild | ~np.isnan(numbers)) * (len(index.ids) - len(index.keys))
        for firsts, lengths in ((starts, ends - starts), (np.full(solutions.size, len(index.keys)), wild_counts)):
            for part, _ in expanded(solutions, Slices(firsts, lengths, index.ids, None), variable):
                yield part

    @cached_property
    def _index(self) -> _Index:
        ids = self.relation.subjects()
        if self.side == Side.BACKWARD:
            ids = distinct(self.relation.pairs(None, ids).targets)
        if not len(ids):
            return _Index(np.empty(0), ids)
        numbers, is_wild = _keys(self.far, dict.fromkeys(self.far.variables, ids), len(ids))
        order = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
        return _Index(numbers[order], np.append(ids[order], ids[is_wild]))


def _keys(calculation: Calculation, columns: dict[str, Ints], size: int) -> _Keys:
    """A number is its own key, so that `|10>` meets `|10.0>`. The key of any other label comes from its id."""
    vocabulary = calculation.engine.context.vocabulary
    values = calculation.evaluate(lambda name: Column(columns[name], {}), size, keep_faults=True)
    column: Column = as_column(vocabulary, values)
    numbers, categories = column.numbers(vocabulary)
    numbers = np.where(np.isnan(numbers), -0.25 - column.array, numbers)
    is_wild = np.broadcast_to(categories < 0, size) & ~column.is_missing()  # a number that no float holds
    is_wild[list(column.odd)] = [not isinstance(value, MissingValue) for value in column.odd.values()]
    numbers[is_wild | column.is_missing()] = np.nan
    return _Keys(numbers, is_wild)


def add_lookups(setting: Setting, conditions: list[Condition]) -> None:
    """Offer the planner a lookup for each side of an equality that has one variable, whose labels can be listed."""
    for condition in conditions:
        if isinstance(condition, Test | Computed) and (sides := _sides(setting, condition)):
            one, other = (Calculation(setting, side) for side in sides)
            for near, far in ((one, other), (other, one)):
                is_join = near.variables and len(far.variables) == 1 and near.variables.isdisjoint(far.variables)
                if is_join and (source := _labels_of(min(far.variables), conditions, condition.domains)):
                    condition.lookups.append(Lookup(None, near, far, *source, text=condition.text))


def _sides(setting: Setting, condition: Test | Computed) -> tuple[Expression, Expression] | None:
    """The two expressions that must be equal for the condition to hold."""
    expression = condition.calculation.expression
    if isinstance(condition, Computed):
        target = setting.source.variables.get(str(condition.target))
        return (expression, chain((), target, target)) if target else None
    if condition.is_negated or [sign for sign, _ in expression.terms] != ["+", "=="]:
        return None
    left, right = (expression._replace(terms=(("+", term),)) for _, term in expression.terms)
    return left, right


def _labels_of(variable: str, conditions: list[Condition], domains: list[Link]) -> tuple[Relation, Side] | None:
    """A relation and a side of it that has every label that the variable can take."""
    facts = [x for x in conditions if isinstance(x, Link) and isinstance(x.relation, Facts)]
    found = [(x.relation, side) for x in facts for side in Side if (x.subject, x.target)[side] == variable]
    found = found or [(x.relation, Side.FORWARD) for x in domains if x.subject == variable]
    return found[0] if found else None
