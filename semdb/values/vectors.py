"""Superpositions as arrays of interned labels, for values too large to handle ket by ket.

This is the only module of `values` that needs numpy; it is imported on first use.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import timedelta
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.values.durations import MICROSECOND
from semdb.values.labels import COUNT, split_number
from semdb.values.limits import check_size
from semdb.values.numbers import TOLERANCE
from semdb.values.superposition import NO_KET, Ket, Superposition, adopt
from semdb.values.times import DURATION, EPOCH, TIME, temporal

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
EXACT = 2**53  # a float holds every smaller integer
NO_IDS: Ints = np.empty(0, np.int64)
NO, YES = 1, 2  # the ids of these labels, in every vocabulary
PLAIN, COUNTS, TIMES, DURATIONS, TEXT = range(5)  # the categories that every vocabulary has; `TEXT` has no number
_UNREAD, _INEXACT = -2, -1  # in place of a category
_KETS_A_STEP = 8  # arrays handle this many in the time that a dict takes for one


class Vocabulary:
    """Numbers the labels of one database. The id 0 is that of the empty label, and so stands for no value."""

    def __init__(self) -> None:
        self._ids: defaultdict[str, int] = defaultdict(None, {"": 0, "no": NO, "yes": YES})
        self._ids.default_factory = self._ids.__len__
        self._labels: list[str] = []
        self._numbers: Floats = np.empty(0)
        self._categories: Ints = np.empty(0, np.int32)
        self.categories = {"": PLAIN, COUNT: COUNTS, TIME: TIMES, DURATION: DURATIONS, "text": TEXT}  # and any others

    def __len__(self) -> int:
        return len(self._ids)

    def intern(self, labels: Collection[str]) -> Ints:
        return np.fromiter(map(self._ids.__getitem__, labels), np.int64, len(labels))

    def intern_numbers(self, labels: list[str], numbers: Floats, category: int) -> Ints:
        """`intern`, for labels whose numbers are known, so that they need not be read again."""
        ids = self.intern(labels)
        self._cover_labels()
        is_exact = np.abs(numbers) < EXACT
        self._numbers[ids[is_exact]], self._categories[ids[is_exact]] = numbers[is_exact], category
        return ids

    def id_of(self, label: str) -> int:
        """A label's id, or 0 if it has none."""
        return self._ids.get(label, 0)

    def labels(self, ids: Ints) -> list[str]:
        if missing := len(self._ids) - len(self._labels):
            self._labels += reversed(list(islice(reversed(self._ids), missing)))
        return list(map(self._labels.__getitem__, ids.tolist()))

    def numbers(self, ids: Ints) -> tuple[Floats, Ints]:
        """The number in each label, or NaN; and its category, which is -1 if no float may stand for it.

        The number of a time or a duration is its microseconds.
        """
        categories = self.categories_of(ids)
        return self._numbers.take(ids), categories

    def categories_of(self, ids: Ints) -> Ints:
        self._cover_labels()
        categories = self._categories.take(ids)
        if categories.min(initial=0) == _UNREAD:
            unread = np.unique(ids[categories == _UNREAD])
            self._numbers[unread], self._categories[unread] = zip(*map(self._read, self.labels(unread)), strict=True)
            categories = self._categories[ids]
        return categories

    def _cover_labels(self) -> None:
        if (more := len(self._ids) - len(self._numbers)) > 0:
            more += len(self._ids) // 8
            self._numbers = np.pad(self._numbers[: len(self._categories)], (0, more))
            self._categories = np.pad(self._categories, (0, more), constant_values=_UNREAD)

    def _read(self, label: str) -> tuple[float, int]:
        category, number = split_number(label) if len(label) < 1000 else ("", EXACT)
        if number is None:
            if (value := temporal(label)) is None:
                return np.nan, TEXT
            category = DURATION if isinstance(value, timedelta) else TIME
            number = (value if isinstance(value, timedelta) else value - EPOCH) // MICROSECOND
        if abs(number) >= EXACT:
            return np.nan, _INEXACT
        return number, self.categories.setdefault(category, len(self.categories))

    def ordered(self, element: Superposition, keys: Floats) -> Superposition:
        """The kets by rising key. Ties keep their order."""
        return _Sorted(self.superposition(*self.arrays(element)), keys, falling=False)

    def arrays(self, element: Superposition, intern: bool = True) -> tuple[Ints, Floats]:
        """An element's ids and coefficients. Without `intern`, an unknown label has id -1."""
        if isinstance(element, _Vector) and element.vocabulary is self:
            return element.ids, element.coefficients
        if intern:
            ids = self.intern(element.keys())
        else:
            ids = np.fromiter(map(self._ids.get, element, repeat(-1)), np.int64, len(element))
        return ids, np.fromiter(element.values(), np.float64, len(element))

    def total(self, terms: list[tuple[Superposition, float]]) -> Superposition:
        """The sum of superpositions, each times its factor, with the kets in the order of their first arrival."""
        arrays = [(*self.arrays(element), factor) for element, factor in terms]
        places = np.zeros(len(self), np.int32)  # 1 more than each label's place in the sum
        most = sum(len(element) for element, _ in terms)
        ids, sums = np.empty(most, np.int64), np.empty(most)
        size = 0
        with np.errstate(all="ignore"):
            for labels, coefficients, factor in arrays:
                held = places.take(labels)
                old, new = held.nonzero()[0], (held == 0).nonzero()[0]
                sums[held[old] - 1] += factor * coefficients[old]
                end = size + len(new)
                ids[size:end], sums[size:end] = labels.take(new), factor * coefficients.take(new)
                places[ids[size:end]], size = np.arange(size + 1, end + 1), end
        check_size(size)
        return _Vector(self, ids[:size], sums[:size])

    def each_once(self, ids: Ints) -> Superposition:
        return _Vector(self, ids, np.ones(len(ids)))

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

    def cost(self) -> int:
        return len(self) // _KETS_A_STEP

    def reversed(self) -> Superposition:
        return self.taken(slice(None, None, -1))

    def sliced(self, start: int, stop: int) -> Superposition:
        return self.taken(slice(start, stop))

    def taken(self, places: Any) -> Superposition:
        return _Vector(self.vocabulary, self.ids[places], self.coefficients[places])

    def first(self) -> Ket:
        return (self.vocabulary.labels(self.ids[:1])[0], float(self.coefficients[0])) if len(self) else NO_KET

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.coefficients).all())

    def scaled(self, factor: float) -> Superposition:
        with np.errstate(all="ignore"):
            return _Vector(self.vocabulary, self.ids, self.coefficients * factor)

    def where(self, test: Callable[[Any], Any]) -> Superposition:
        return self.taken(test(self.coefficients))


class _Sorted(_Vector):
    """It is sorted when first read, so the first few of many cost only a partition."""

    __slots__ = ("_falling", "_keys", "_unsorted")

    def __init__(self, unsorted: Any, keys: Floats, falling: bool) -> None:
        self.vocabulary, self._unsorted, self._keys, self._falling = unsorted.vocabulary, unsorted, keys, falling

    def __getattr__(self, name: str) -> Any:
        if name not in ("ids", "coefficients"):
            return super().__getattr__(name)
        whole = self._first(len(self))
        self.ids, self.coefficients = whole.ids, whole.coefficients
        return getattr(self, name)

    def __len__(self) -> int:
        return len(self._keys)

    def reversed(self) -> Superposition:
        return _Sorted(self._unsorted, self._keys, not self._falling)

    def sliced(self, start: int, stop: int) -> Superposition:
        return self._first(min(stop, len(self))).sliced(start, stop)  # type: ignore[no-any-return]

    def _first(self, count: int) -> Any:
        """At least the first `count` kets, in order."""
        keys = self._keys
        at = min(len(keys) - count, len(keys) - 1) if self._falling else max(count - 1, 0)
        edge = np.partition(keys, at)[at]
        places = np.flatnonzero(keys >= edge if self._falling else keys <= edge)
        places = places[np.argsort(keys[places], kind="stable")]
        return self._unsorted.taken(places[::-1] if self._falling else places)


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
