"""What can be tested of a row: its own values, and those of the labels that it is linked to."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from semdb.learning import tuning
from semdb.learning.clauses import SUBJECT
from semdb.learning.facts import Facts, can_be_constant
from semdb.learning.rows.design import Column, Test
from semdb.learning.rows.scales import Scale, amounts_of, thresholds_of
from semdb.store.adjacency import Pairs, slices_of
from semdb.store.arrays import distinct
from semdb.store.rules import INVERSE
from semdb.values.vectors import Floats, Ints


class Columns:
    """Makes the columns for some subjects. Below, a `Pairs` has the number of a row in place of its subject."""

    def __init__(self, facts: Facts, subjects: Ints) -> None:
        self.facts, self.subjects, self.size = facts, subjects, len(subjects)
        self._vocabulary = facts.vocabulary

    def of_operators(self, ops: list[str]) -> Iterator[Column]:
        """For each operator, in both directions, and for each chain of two."""
        for op in [*ops, *(INVERSE + name for name in ops)]:
            values = self.values(op)
            if not values.size or (op not in ops and not self.facts.are_names(self.facts.pairs(op).subjects)):
                continue
            yield from self.of_values(op, values)
            if self.facts.are_names(values.targets):
                for onward in (onward for onward in ops if op != INVERSE + onward):
                    yield from self._of_chain(op, values, onward)

    def values(self, op: str) -> Pairs:
        pairs = self.facts.pairs(op)
        row_of = np.full(len(self._vocabulary), -1)
        row_of[self.subjects] = np.arange(self.size)
        rows = row_of[pairs.subjects]
        return Pairs(rows[rows >= 0], pairs.targets[rows >= 0])

    def followed(self, values: Pairs, op: str) -> Pairs:
        """What an operator gives for each of the values."""
        pairs = self.facts.pairs(op)
        rows = slices_of(pairs._replace(weights=None), len(self._vocabulary))
        onward = rows._replace(starts=rows.starts[values.targets], lengths=rows.lengths[values.targets])
        return onward.pairs(values.subjects)

    def of_values(self, chain: str, values: Pairs) -> Iterator[Column]:
        """For the values that a chain of operators gives."""
        counts = np.bincount(values.subjects, minlength=self.size)
        if tuning.LEAST_ROWS <= np.count_nonzero(counts) <= self.size - tuning.LEAST_ROWS:
            yield Column(np.minimum(counts, 1), _link_tests(chain, "?any", 1))
        if counts.max() > 1:
            yield from self.of_each_label(chain, values)
            keys = distinct(values.subjects << 32 | values.targets)
            yield from self.of_amounts(f"how-many {chain}", self.counts(keys >> 32), Scale())
        elif found := amounts_of(self._vocabulary, values.targets):
            yield from self.of_amounts(chain, self._by_row(values.subjects, found[0]), found[1])
        elif common := self.common_labels(values.targets):
            bin_of = np.zeros(len(self._vocabulary), np.int64)
            bin_of[list(common)] = np.arange(1, len(common) + 1)
            bins = np.zeros(self.size, np.int64)
            bins[values.subjects] = bin_of[values.targets]
            tests = [test for at, label in enumerate(common.values(), 1) for test in _link_tests(chain, label, at)]
            is_either = len(common) == 2 and bins.all()  # then "not one" is better said as "the other"
            yield Column(bins, tests[::2] if is_either else tests)

    def of_each_label(self, chain: str, values: Pairs) -> Iterator[Column]:
        """For each common label, whether it is among a row's values."""
        keys = distinct(values.subjects << 32 | values.targets)
        rows, targets = keys >> 32, keys & 0xFFFFFFFF
        for value, label in self.common_labels(targets).items():
            bins = np.bincount(rows[targets == value], minlength=self.size)
            if not bins.all():
                yield Column(bins, _link_tests(chain, label, 1))

    def of_amounts(self, chain: str, amounts: Floats, scale: Scale, definition: str = "") -> Iterator[Column]:
        """For an amount in each row. One that is missing, as NaN, passes neither test of any threshold."""
        is_known = np.isfinite(amounts)
        if is_known.sum() < tuning.LEAST_ROWS or not (thresholds := thresholds_of(amounts[is_known], scale)):
            return
        last = len(thresholds) + 1
        tests = []
        for at, label in enumerate(thresholds.values(), 1):
            tests.append(Test(f"{chain} {SUBJECT} > |{label}>", at, last))
            tests.append(Test(f"{chain} {SUBJECT} <= |{label}>", 0, at))
        yield Column(np.where(is_known, np.searchsorted(list(thresholds), amounts), last), tests, definition)

    def common_labels(self, values: Ints) -> dict[int, str]:
        """The values that are common enough to test for, by their ids."""
        ids, counts = np.unique(values, return_counts=True)
        ids, counts = ids[counts >= tuning.LEAST_ROWS], counts[counts >= tuning.LEAST_ROWS]
        ranked = sorted(zip((-counts).tolist(), self._vocabulary.labels(ids), ids.tolist(), strict=True))
        return {value: label for _, label, value in ranked[: tuning.MOST_LABELS] if can_be_constant(label)}

    def counts(self, rows: Ints) -> Floats:
        """How often each row is among these."""
        return np.bincount(rows, minlength=self.size).astype(np.float64)

    def extremes(self, rows: Ints, amounts: Floats, extreme: np.ufunc = np.fmax) -> Floats:
        """The greatest amount of each row or, with `np.fmin`, the least."""
        found = np.full(self.size, np.nan)
        extreme.at(found, rows, amounts)
        return found

    def _of_chain(self, op: str, values: Pairs, onward: str) -> Iterator[Column]:
        further = self.followed(values, onward)
        if not further.size:
            return
        found = None if np.bincount(further.subjects).max() == 1 else amounts_of(self._vocabulary, further.targets)
        if found is None:
            yield from self.of_values(f"{onward} {op}", further)
        elif np.isfinite(found[0]).all():
            for name, extreme in (("max-of", np.fmax), ("min-of", np.fmin)):
                amounts = self.extremes(further.subjects, found[0], extreme)
                yield from self.of_amounts(f"{name} {onward} {op}", amounts, found[1])

    def _by_row(self, rows: Ints, amounts: Floats) -> Floats:
        by_row = np.full(self.size, np.nan)
        by_row[rows] = amounts
        return by_row


def _link_tests(chain: str, label: str, its_bin: int) -> list[Test]:
    link = f"{chain} {SUBJECT} => |{label}>"
    return [Test(link, its_bin, its_bin + 1), Test(f"not {link}", its_bin, its_bin + 1, is_negated=True)]
