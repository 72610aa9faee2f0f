"""Relations that are read off a model's arrays, and the computed operators that answer with them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from semdb.caching import cached_property
from semdb.language.query.relations import Estimate, Relation, RelationOwner, Side
from semdb.store.adjacency import Adjacency, Pairs, Slices, adjacency_of
from semdb.store.arrays import distinct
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


class Later(Listed):
    """From each event to all those after it in its case. Each row is a slice of the events, so no pair is stored."""

    def __init__(self, vocabulary: Vocabulary, events: Ints, bounds: Ints) -> None:
        """`events` are the ids of all events, case by case. `bounds` has where each case begins, and the end."""
        super().__init__(vocabulary, lambda: self.rows(Side.FORWARD, events).pairs(events))
        self._lengths = np.diff(bounds)
        # Place 0 stands for any label that is no event, and its rows are empty.
        self._events, places = np.append(0, events), np.arange(1, len(events) + 1)
        self._before = np.append(0, places - 1 - bounds[:-1].repeat(self._lengths))
        self._after = np.append(0, bounds[1:].repeat(self._lengths) - places)
        self._places = adjacency_of(vocabulary, Pairs(events, places))

    def rows(self, side: Side, ids: Ints) -> Slices:
        places = self._places.lone(ids)
        lengths = (self._after if side == Side.FORWARD else self._before).take(places)
        return Slices(places + 1 if side == Side.FORWARD else places - lengths, lengths, self._events, None)

    def lone(self, side: Side, ids: Ints) -> None:
        return None

    def subjects(self) -> Ints:
        return self._events[self._after > 0]

    def estimate(self) -> Estimate:
        size = float((self._lengths * (self._lengths - 1) // 2).sum())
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
        is_at_hand = self._side == Side.FORWARD and not isinstance(self.relation, Later)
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
