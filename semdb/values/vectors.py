"""Superpositions as arrays of interned labels, for values too large to handle ket by ket.

This is the only module of `values` that needs numpy; it is imported on first use.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.values.numbers import TOLERANCE
from semdb.values.superposition import Superposition, adopt

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]


class Vocabulary:
    """Numbers the labels of one database."""

    def __init__(self) -> None:
        self._ids: defaultdict[str, int] = defaultdict()
        self._ids.default_factory = self._ids.__len__
        self._labels: list[str] = []

    def __len__(self) -> int:
        return len(self._ids)

    def intern(self, labels: Collection[str]) -> Ints:
        return np.fromiter(map(self._ids.__getitem__, labels), np.int64, len(labels))

    def labels(self, ids: Ints) -> list[str]:
        if missing := len(self._ids) - len(self._labels):
            self._labels += reversed(list(islice(reversed(self._ids), missing)))
        return list(map(self._labels.__getitem__, ids.tolist()))

    def arrays(self, element: Superposition, intern: bool = True) -> tuple[Ints, Floats]:
        """An element's ids and coefficients. Without `intern`, an unknown label has id -1."""
        if isinstance(element, _Vector) and element.vocabulary is self:
            return element.ids, element.coefficients
        if intern:
            ids = self.intern(element.keys())
        else:
            ids = np.fromiter(map(self._ids.get, element, repeat(-1)), np.int64, len(element))
        return ids, np.fromiter(element.values(), np.float64, len(element))

    def superposition(self, ids: Ints, coefficients: Floats) -> Superposition:
        """Wrap arrays whose ids are distinct."""
        return _Vector(self, ids, coefficients)


class _Vector(Superposition):
    __slots__ = ("coefficients", "ids", "vocabulary")

    def __init__(self, vocabulary: Vocabulary, ids: Ints, coefficients: Floats) -> None:
        self.vocabulary, self.ids, self.coefficients = vocabulary, ids, coefficients

    def __getattr__(self, name: str) -> Any:
        """Fill the dict slot when it is first read."""
        if name != "_kets":
            raise AttributeError(name)
        self._kets = dict(zip(self.vocabulary.labels(self.ids), self.coefficients.tolist(), strict=True))
        return self._kets

    def __len__(self) -> int:
        return len(self.ids)

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.coefficients).all())

    def scaled(self, factor: float) -> Superposition:
        with np.errstate(all="ignore"):
            return _Vector(self.vocabulary, self.ids, self.coefficients * factor)

    def where(self, test: Callable[[Any], Any]) -> Superposition:
        kept = test(self.coefficients)
        return _Vector(self.vocabulary, self.ids[kept], self.coefficients[kept])


def sum_by_id(ids: Ints, coefficients: Floats) -> tuple[Ints, Floats]:
    """Add the coefficients of equal ids, which keep the order of their first arrival."""
    if not len(ids):
        return ids, coefficients
    span = int(ids.max()) + 1
    if span > 16 * len(ids) + 4096:  # a table over all ids would cost more than a sort
        distinct, dense = np.unique(ids, return_inverse=True)
        arrived, sums = sum_by_id(dense, coefficients)
        return distinct[arrived], sums
    first = np.full(span, len(ids))
    np.minimum.at(first, ids, np.arange(len(ids)))
    arrived = ids[np.sort(first[first < len(ids)])]
    return arrived, np.bincount(ids, coefficients)[arrived].astype(np.float64, copy=False)


def descending(scores: Floats, ranks: Ints | None = None, groups: Ints | None = None) -> Ints:
    """The order that puts high scores first in each group. Scores within a rounding error go by rank."""
    order = np.argsort(-scores) if groups is None else np.lexsort((-scores, groups))
    ordered = scores[order]
    with np.errstate(all="ignore"):
        steps = ordered[:-1] - ordered[1:] > TOLERANCE * np.abs(ordered[:-1])
    if groups is not None:
        steps |= np.diff(groups[order]) != 0
    tier = np.zeros(len(order), np.int64)
    np.cumsum(steps, out=tier[1:])
    return order[np.argsort((tier << 32) + (order if ranks is None else ranks[order]))]


def by_coefficient(element: Superposition) -> Superposition:
    """Sort, largest coefficient first. Ties keep their order."""
    kets = list(element.items())
    order = descending(np.fromiter(element.values(), np.float64, len(kets)))
    return adopt(dict(map(kets.__getitem__, order.tolist())))
