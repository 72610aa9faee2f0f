"""The rows as a matrix of bins, and the tests that a clause can make of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from semdb.jit import LazyKernel
from semdb.values.vectors import Floats, Ints

Rule = tuple[int, ...]  # the numbers of some tests, in rising order. It holds for a row that passes them all
_SECONDS_A_CELL = 4e-7  # for Python, in `_add_up`


class Test(NamedTuple):
    """A row passes if its bin is from `first` up to before `after` or, if the test is negated, if it is not."""

    condition: str  # as it is written in a clause
    first: int
    after: int
    is_negated: bool = False


class Column(NamedTuple):
    """Something that is known of each row, cut into a few bins."""

    bins: Ints  # by row
    tests: list[Test]  # in pairs, each with its opposite
    definition: str = ""  # the clause that gives its values, if the facts have no operator for them


class Design:
    """The columns side by side. The bins of all are numbered in one run, and so are the tests."""

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns
        sizes = [max(int(column.bins.max()) + 1, *(test.after for test in column.tests)) for column in columns]
        self._first_bins = np.cumsum([0, *sizes])
        self._bins = np.array([column.bins for column in columns], np.uint8)
        self.tests = [test for column in columns for test in column.tests]
        self.column_of = np.arange(len(columns)).repeat([len(column.tests) for column in columns])  # by test
        self._firsts = self._first_bins[self.column_of] + [test.first for test in self.tests]
        self._afters = self._first_bins[self.column_of] + [test.after for test in self.tests]
        self._is_negated = np.array([test.is_negated for test in self.tests])

    def holds(self, rule: Rule, rows: Ints) -> Any:
        """For each of these rows, whether it passes all the tests."""
        passes = np.ones(len(rows), bool)
        for number in rule:
            test, bins = self.tests[number], self._bins[self.column_of[number]].take(rows)
            passes &= ((bins >= test.first) & (bins < test.after)) != test.is_negated
        return passes

    def opposite(self, test: int) -> int | None:
        """The test that just the other rows pass, if there is one. Tests come in pairs, but a gap may fail both."""
        rows = np.arange(self._bins.shape[1])
        is_opposite = (self.holds((test,), rows) != self.holds((test ^ 1,), rows)).all()
        return test ^ 1 if is_opposite else None

    def totals(self, rows: Ints, amounts: Floats, columns: Ints) -> Floats:
        """For each test of these columns, the totals of two `amounts` over those of the rows that pass it."""
        by_bin = np.zeros((self._first_bins[-1] + 1, 2))
        add_up = _adding_up.for_work(_SECONDS_A_CELL * len(rows) * len(columns))
        add_up(self._bins, self._first_bins, rows, columns, amounts, by_bin)
        below = by_bin.cumsum(axis=0)
        inside = below.take(self._afters, axis=0) - below.take(self._firsts, axis=0)
        totals: Floats = np.where(self._is_negated[:, None], amounts.sum(axis=0) - inside, inside)
        return totals


def _add_up(bins: Any, first_bins: Ints, rows: Ints, columns: Ints, amounts: Floats, by_bin: Floats) -> None:
    for column in columns:
        first = first_bins[column] + 1
        for at in range(len(rows)):
            place = first + bins[column, rows[at]]
            by_bin[place, 0] += amounts[at, 0]
            by_bin[place, 1] += amounts[at, 1]


_adding_up = LazyKernel(_add_up)
