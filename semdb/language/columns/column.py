"""The two forms of a value for each of many rows: mostly lone kets, or superpositions of any size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.store.adjacency import Pairs, Slices, joined_pairs
from semdb.store.arrays import distinct, numbered, stable_order, starts_of
from semdb.values.durations import MICROSECOND, duration_label
from semdb.values.labels import COUNT
from semdb.values.numbers import whole_if_exact
from semdb.values.sequence import EMPTY, Sequence, fresh, single
from semdb.values.superposition import adopt
from semdb.values.unboxed import Unboxed, boxed, of_label
from semdb.values.vectors import COUNTS, DURATIONS, PLAIN, Floats, Ints, Vocabulary, sum_by_id

_AS_ARRAYS = 64  # kets; a superposition of fewer is quicker as a dict


class Column(NamedTuple):
    """A value for each row. Most are lone kets: by label if the array is of ids, or by number if it is of floats.

    A row with no value has the id 0, or NaN.
    """

    array: Any
    odd: dict[int, Unboxed]  # all the other rows
    category: int = PLAIN  # of the floats: `PLAIN`, `COUNTS`, or `DURATIONS` in microseconds

    @property
    def size(self) -> int:
        return len(self.array)

    @property
    def has_ids(self) -> bool:
        return bool(self.array.dtype.kind == "i")

    def numbers(self, vocabulary: Vocabulary) -> tuple[Floats, Any]:
        """Each row's number, or NaN where there is none; and each one's category."""
        return vocabulary.numbers(self.array) if self.has_ids else (self.array, np.int32(self.category))

    def is_missing(self) -> Any:
        """Which rows have no value. The odd ones may be among them."""
        return self.array == 0 if self.has_ids else self.array != self.array

    def values(self, vocabulary: Vocabulary, rows: Ints) -> list[Unboxed]:
        if self.has_ids:
            usual: Any = map(of_label, vocabulary.labels(self.array[rows]))
        else:
            usual = map(self._of_number, self.array[rows].tolist())
        return list(map(self.odd.get, rows.tolist(), usual))

    def only_value(self, vocabulary: Vocabulary) -> Unboxed:
        """Of a column with one row."""
        return self.values(vocabulary, np.zeros(1, np.int64))[0]

    def codes(self, rows: Ints) -> Ints:
        """For each of these rows, a number of 0 or more that only rows of the same value share."""
        codes: Ints = self.array[rows] if self.has_ids else np.unique(self.array[rows], return_inverse=True)[1]
        if self.odd:
            first, objects = int(codes.max(initial=0)) + 1, dict[int, int]()
            places = np.isin(rows, list(self.odd)).nonzero()[0]
            codes[places] = [
                first + objects.setdefault(id(self.odd[row]), len(objects)) for row in rows[places].tolist()
            ]
        return codes

    def with_ids(self, vocabulary: Vocabulary) -> Column:
        """The same values, with each number as the id of its label."""
        if self.has_ids:
            return self
        numbers, places = np.unique(self.array, return_inverse=True)
        return Column(of_values(vocabulary, list(map(self._of_number, numbers.tolist()))).array[places], self.odd)

    def pairs(self, vocabulary: Vocabulary) -> Pairs:
        """Each ket beside the number of its row. A sequence counts as the sum of its elements."""
        if self.size == 1:
            kets, coefficients = vocabulary.arrays(boxed(self.only_value(vocabulary)).flatten())
            return Pairs(np.zeros_like(kets), kets, coefficients)
        ids = self.with_ids(vocabulary).array
        is_lone = ids > 0
        is_lone[list(self.odd)] = False
        elements = [vocabulary.arrays(boxed(value).flatten()) for value in self.odd.values()]
        rows = is_lone.nonzero()[0]
        others = (Pairs(np.full(len(kets), row), kets, c) for row, (kets, c) in zip(self.odd, elements, strict=True))
        return joined_pairs([Pairs(rows, ids[rows]), *others])

    def _of_number(self, number: float) -> Unboxed:
        if number != number:
            return EMPTY
        if self.category == DURATIONS:
            return fresh(duration_label(MICROSECOND * int(number)))
        return fresh(f"{COUNT}{whole_if_exact(number)}") if self.category == COUNTS else whole_if_exact(number)


def of_values(vocabulary: Vocabulary, values: list[Any]) -> Column:
    """The column that has these values in its rows."""
    labels = list(map(_lone_label, values))
    odd = {row: values[row] for row, label in enumerate(labels) if label is None}
    return Column(vocabulary.intern([label or "" for label in labels]), odd)


def repeated(vocabulary: Vocabulary, value: Unboxed, size: int) -> Column:
    """The column that has one value in every row."""
    one = of_values(vocabulary, [value])
    return Column(one.array.repeat(size), dict.fromkeys(range(size), value) if one.odd else {})


def _lone_label(value: Any) -> str | None:
    """The label of a value that is one ket of coefficient 1, or the empty label for no value."""
    if type(value) in (int, float):
        return str(value)
    if type(value) is not Sequence or len(elements := value.elements) > 1:
        return None
    if not elements:
        return ""
    label, coefficient = elements[0].first() if len(elements[0]) == 1 else ("", 0.0)
    return label if coefficient == 1 else None


class Superpositions:
    """A superposition for each row, as pairs of a row's number and a ket.

    Counting and adding up need neither order nor, at times, distinct pairs, so each is worked out only on demand.
    """

    def __init__(
        self,
        size: int,
        pairs: Pairs | Slices,
        are_distinct: bool,
        in_order: Callable[[], Pairs] | None = None,
        charge: Callable[[int], None] = lambda steps: None,
    ) -> None:
        """`in_order` gives the pairs again, with each row's kets in their order. Without it, `pairs` are in order.

        `charge` is told the steps of the budget that it will take to copy `Slices`, before they are copied.
        """
        self._charge = charge
        self.size, self._given, self._are_distinct, self._in_order = size, pairs, are_distinct, in_order

    @cached_property
    def pairs(self) -> Pairs:
        if isinstance(self._given, Pairs):
            return self._given
        self._charge(int(self._given.lengths.sum()) // 2)
        return self._given.pairs(np.arange(self.size))

    def counts(self) -> Ints:
        """How many kets each row has."""
        if isinstance(self._given, Slices):
            return self._given.lengths
        return np.bincount(self.members.subjects, minlength=self.size)

    @cached_property
    def members(self) -> Pairs:
        """Each row's labels, once each, in no order and with no weights."""
        if self._are_distinct:
            return self.pairs._replace(weights=None)
        keys = distinct(self.pairs.subjects << 32 | self.pairs.targets)
        return Pairs(keys >> 32, keys & 0xFFFFFFFF)

    @cached_property
    def kets(self) -> Pairs:
        """The distinct pairs, with their weights summed: row by row, and in order within each row."""
        pairs = self._in_order() if self._in_order else self.pairs
        if not self._are_distinct and self.size == 1:
            ids, sums = sum_by_id(pairs.targets, pairs.all_weights())
            return Pairs(np.zeros_like(ids), ids, sums)
        if not self._are_distinct:
            numbers, examples = numbered([pairs.subjects, pairs.targets])
            arrived, sums = sum_by_id(numbers, pairs.all_weights())
            pairs = pairs.taken(examples[arrived])._replace(weights=sums)
        return pairs.taken(stable_order(pairs.subjects)) if self.size > 1 else pairs

    def only_value(self, vocabulary: Vocabulary) -> Unboxed:
        """Where there is one row."""
        return single(vocabulary.superposition(self.kets.targets, self.kets.all_weights()))

    def as_column(self, vocabulary: Vocabulary) -> Column:
        kets = self.kets
        lengths = np.bincount(kets.subjects, minlength=self.size)
        starts, weights = starts_of(lengths), kets.all_weights()
        ids = np.zeros(self.size, np.int64)
        lone = (lengths == 1).nonzero()[0]
        lone = lone[weights[starts[lone]] == 1]
        ids[lone] = kets.targets[starts[lone]]
        odd: dict[int, Unboxed] = {}
        others = ((lengths > 0) & (ids == 0)).nonzero()[0]
        for row, start, length in zip(*(x.tolist() for x in (others, starts[others], lengths[others])), strict=True):
            targets, coefficients = kets.targets[start : start + length], weights[start : start + length]
            if length >= _AS_ARRAYS:
                odd[row] = single(vocabulary.superposition(targets, coefficients))
            else:
                odd[row] = single(adopt(dict(zip(vocabulary.labels(targets), coefficients.tolist(), strict=True))))
        return Column(ids, odd)


def as_column(vocabulary: Vocabulary, value: Any) -> Any:
    """`Superpositions` as a `Column`. Anything else stays as it is."""
    return value.as_column(vocabulary) if type(value) is Superpositions else value
