"""Relations that are read off a model's arrays, and the computed operators that answer with them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from semdb.caching import cached_property
from semdb.language.query.relations import Estimate, Relation, RelationOwner, Side
from semdb.store.adjacency import Adjacency, Pairs, Slices, adjacency_of
from semdb.store.arrays import distinct, starts_of
from semdb.store.matrix import linear_sum
from semdb.store.owned import Owned, Spelling
from semdb.values.sequence import Sequence, single
from semdb.values.superposition import Superposition
from semdb.values.vectors import NO_IDS, Ints, Vocabulary


class Listed(Relation):
    """A relation whose pairs are all made at its first use. They come subject by subject, in the order of answers."""

    def __init__(self, vocabulary: Vocabulary, make: Callable[[], Pairs]) -> None:
        self.vocabulary, self._make = vocabulary, make
        self._rows: dict[Side, Adjacency] = {}

    @cached_property
    def all_pairs(self) -> Pairs:
        return self._make()

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        if side not in self._rows:
            pairs = self.all_pairs
            self._rows[side] = adjacency_of(self.vocabulary, pairs if side == Side.FORWARD else pairs.swapped())
        return self._rows[side]

    def lone(self, side: Side, ids: Ints) -> Ints | None:
        return self.adjacency(side, ids).lone(ids) if self.estimate().fanouts[side] <= 1 else None

    def subjects(self) -> Ints:
        return self.adjacency(Side.FORWARD, NO_IDS).keys()

    def estimate(self) -> Estimate:
        return self._estimate

    @cached_property
    def _estimate(self) -> Estimate:
        subjects, targets, _ = pairs = self.all_pairs
        forward, backward = (pairs.size / max(len(distinct(ids)), 1) for ids in (subjects, targets))
        return Estimate(pairs.size, (forward, backward))

    def fanout_of(self, side: Side, label: int) -> float:
        return float(self.rows(side, np.array([label])).lengths[0])


Stretch = tuple[Ints, Ints]  # for each event, the place at which some neighbouring events begin, and how many they are
StretchKind = Callable[[Ints, Ints, Ints], tuple[Stretch, Stretch]]


def later_events(places: Ints, before: Ints, after: Ints) -> tuple[Stretch, Stretch]:
    """Forwards, the events after each one in its case; backwards, those before it."""
    return (places + 1, after), (places - before, before)


def events_so_far(places: Ints, before: Ints, after: Ints) -> tuple[Stretch, Stretch]:
    """Forwards, the events of its case up to and with each one; backwards, those from it on."""
    return (places - before, before + 1), (places, after + 1)


class Stretches(Listed):
    """From each event to a stretch of its case. Each row is a slice of the events, so no pair is stored."""

    def __init__(self, vocabulary: Vocabulary, events: Ints, lengths: Ints, kind: StretchKind) -> None:
        """`events` are the ids of all events, case by case, and `lengths` says how many each case has."""
        super().__init__(vocabulary, lambda: self.rows(Side.FORWARD, events).pairs(events))
        # Place 0 stands for any label that is no event, and its rows are empty.
        self._events, places = np.append(0, events), np.arange(1, len(events) + 1)
        before = places - 1 - starts_of(lengths).repeat(lengths)
        sides = kind(places, before, lengths.repeat(lengths) - 1 - before)
        self._starts, self._lengths = ([np.append(0, array) for array in both] for both in zip(*sides, strict=True))
        self._places = np.zeros(len(vocabulary) + 1, np.int64)  # by id. The last is for all labels that come later
        self._places[events] = places

    def rows(self, side: Side, ids: Ints) -> Slices:
        places = self._places.take(ids, mode="clip")
        return Slices(self._starts[side].take(places), self._lengths[side].take(places), self._events, None)

    def lone(self, side: Side, ids: Ints) -> None:
        return None

    def subjects(self) -> Ints:
        return self._events[self._lengths[Side.FORWARD] > 0]

    @cached_property
    def _estimate(self) -> Estimate:
        size = float(self._lengths[Side.FORWARD].sum())
        return Estimate(size, (fanout := size / len(self._events), fanout))


class ViewedRules(RelationOwner):
    """One side of a relation, as the computed rules of an operator. Backwards, each coefficient is 1."""

    def __init__(self, vocabulary: Vocabulary, make: Callable[[], Listed], side: Side = Side.FORWARD) -> None:
        self._vocabulary, self._make, self._side = vocabulary, make, side

    @cached_property
    def relation(self) -> Listed:
        return self._make()

    def linear_rows(self, ids: Ints) -> Slices:
        rows = self.relation.rows(self._side, ids)
        return rows if self._side == Side.FORWARD else rows._replace(weights=None)

    def lone_kets(self, ids: Ints) -> Ints | None:
        is_at_hand = self._side == Side.FORWARD and not isinstance(self.relation, Stretches)
        return self.relation.adjacency(Side.FORWARD, ids).lone(ids) if is_at_hand else None

    def apply(self, element: Superposition) -> Superposition:
        ids, coefficients = self._vocabulary.arrays(element)
        return linear_sum(self._vocabulary, self.linear_rows(ids), coefficients)

    def holds(self, context: Any, op: str, label: str) -> bool:
        return bool(self.linear_rows(self._vocabulary.intern([label])).lengths[0])

    def compute(self, context: Any, op: str, label: str) -> Sequence:
        return single(self.apply(Superposition({label: 1})))

    def labels(self, context: Any, op: str, spelling: Spelling = "both") -> list[str]:
        ids = self.relation.all_pairs.subjects if self._side == Side.FORWARD else self.relation.all_pairs.targets
        return list(dict.fromkeys(self._vocabulary.labels(ids)))

    def inverse(self) -> Owned:
        return ViewedRules(self._vocabulary, lambda: self.relation, Side.BACKWARD)

    def unlearn(self, context: Any, op: str, label: str) -> None:
        """There is nothing to forget by itself, as it goes with its case. `unlearn[*]` of a case takes that."""
