"""A relation between labels as arrays of their ids: a list of pairs, or a row of labels for each key."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from semdb.store.arrays import Growing, distinct, places_of, run_starts, stable_order, starts_of
from semdb.values.vectors import NO_IDS, Floats, Ints, Vocabulary

NOT_LONE = -1  # in `Adjacency.lone`, for a row that is neither empty nor one ket of coefficient 1


class Pairs(NamedTuple):
    """Pairs of label ids, each with a weight. `weights` is None where all are 1."""

    subjects: Ints
    targets: Ints
    weights: Floats | None = None

    @property
    def size(self) -> int:
        return len(self.subjects)

    def taken(self, rows: Any) -> Pairs:
        return Pairs(self.subjects[rows], self.targets[rows], None if self.weights is None else self.weights[rows])

    def swapped(self) -> Pairs:
        return Pairs(self.targets, self.subjects, self.weights)

    def all_weights(self) -> Floats:
        return np.ones(self.size) if self.weights is None else self.weights


NO_PAIRS = Pairs(NO_IDS, NO_IDS)


def joined_pairs(parts: Iterable[Pairs]) -> Pairs:
    """The pairs of all the parts, end to end."""
    parts = [part for part in parts if part.size]
    if len(parts) <= 1:
        return parts[0] if parts else NO_PAIRS
    is_weighted = any(part.weights is not None for part in parts)
    return Pairs(
        np.concatenate([part.subjects for part in parts]),
        np.concatenate([part.targets for part in parts]),
        np.concatenate([part.all_weights() for part in parts]) if is_weighted else None,
    )


class Slices(NamedTuple):
    """The rows of some keys, not yet copied. Key `i` has `ids[starts[i] : starts[i] + lengths[i]]`."""

    starts: Ints
    lengths: Ints
    ids: Ints
    weights: Floats | None

    def pairs(self, keys: Ints) -> Pairs:
        """Each label of each row, beside the entry of `keys` that belongs to the row."""
        places = places_of(self.starts, self.lengths)
        return Pairs(
            keys.repeat(self.lengths), self.ids[places], None if self.weights is None else self.weights[places]
        )


def slices_of(pairs: Pairs, count: int) -> Slices:
    """The rows of the keys below `count`, which are these pairs' subjects. The pool's first place is unused."""
    if (pairs.subjects[1:] < pairs.subjects[:-1]).any():
        pairs = pairs.taken(stable_order(pairs.subjects))
    lengths = np.bincount(pairs.subjects, minlength=count)
    weights = None if pairs.weights is None else np.append(1.0, pairs.weights)
    return Slices(1 + starts_of(lengths), lengths, np.append(0, pairs.targets), weights)


class Adjacency:
    """A row of weighted labels for each key, looked up by the key's id.

    Rows lie in one pool. A changed row is written anew at its end, so a change costs only its own row, and slices
    that were handed out stay valid. A key has no row until one is put, unless the adjacency `is_complete`.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._clear()

    def _clear(self) -> None:
        self.is_complete = False
        # By key. The pool's first place is unused, so that a start of 0 can mean that there is no row yet.
        self._starts: Ints = NO_IDS
        self._lengths: Ints = NO_IDS
        self._lone: Ints = NO_IDS
        self._ids = Growing(np.int64)
        self._ids.extend([0])
        self._weights: Growing | None = None  # until a weight other than 1 is put
        self._written = Growing(np.int64, 2)  # the key and start of each row that is not empty, in the pool's order
        self._garbage = 0

    @property
    def size(self) -> int:
        """The number of labels in all the rows."""
        return len(self._ids) - 1 - self._garbage

    def missing(self, keys: Ints) -> Ints:
        """The distinct keys among these that have no row yet."""
        if self.is_complete:
            return NO_IDS
        self._cover_vocabulary()
        return distinct(keys[self._starts.take(keys) == 0])

    def at(self, keys: Ints) -> Slices:
        starts, lengths, ids, weights = self.by_key()
        return Slices(starts.take(keys), lengths.take(keys), ids, weights)

    def row(self, key: int) -> Ints:
        """The labels in one key's row."""
        self._cover_vocabulary()
        start = self._starts[key]
        row: Ints = self._ids.array[start : start + self._lengths[key]]
        return row

    def by_key(self) -> Slices:
        """The rows of the whole vocabulary, so that an id is its row's number."""
        self._cover_vocabulary()
        weights = None if self._weights is None else self._weights.array
        return Slices(self._starts, self._lengths, self._ids.array, weights)

    def lone(self, keys: Ints) -> Ints:
        """For each key, the one ket of coefficient 1 that is its whole row; 0 for an empty row; else below 0."""
        self._cover_vocabulary()
        return self._lone.take(keys)

    def keys(self) -> Ints:
        """The keys whose rows are not empty, in the order in which those lie in the pool."""
        keys: Ints = self._written.array[:, 0]
        starts = self._written.array[:, 1]
        return keys[self._starts.take(keys) == starts] if self._garbage else keys.copy()

    def pairs(self) -> Pairs:
        keys = self.keys()
        return self.at(keys).pairs(keys)

    def put(self, keys: Ints, lengths: Ints, ids: Ints, weights: Floats | None) -> None:
        """Set the rows of these distinct keys. `ids` and `weights` hold the rows end to end."""
        self.drop(keys)
        if self._garbage > len(self._ids) // 2:
            self._compact()
        if self._weights is None and weights is not None and (weights != 1).any():
            self._weights = Growing(np.float64)
            self._weights.pad_to(len(self._ids), 1)
        starts = len(self._ids) + starts_of(lengths)
        self._ids.extend(ids)
        if self._weights is not None:
            self._weights.extend(np.ones(len(ids)) if weights is None else weights)
        filled = lengths.nonzero()[0]
        firsts, is_lone = starts[filled], lengths[filled] == 1
        if self._weights is not None:
            is_lone &= self._weights.array[firsts] == 1
        self._written.extend(np.column_stack([keys[filled], firsts]))
        self._lone[keys[filled]] = np.where(is_lone, self._ids.array[firsts], NOT_LONE)
        self._lengths[keys], self._starts[keys] = lengths, starts

    def put_pairs(self, pairs: Pairs, keys: Ints = NO_IDS) -> None:
        """Set the row of each subject to its targets, in their order. Any other of `keys` gets an empty row."""
        if (pairs.subjects[1:] < pairs.subjects[:-1]).any():
            pairs = pairs.taken(stable_order(pairs.subjects))
        firsts = run_starts(pairs.subjects)
        self.drop(keys)
        self.put(pairs.subjects[firsts], np.diff(firsts, append=pairs.size), pairs.targets, pairs.weights)
        self._starts[keys[self._starts[keys] == 0]] = 1

    def add(self, pairs: Pairs) -> None:
        """Put each target at the end of its subject's row."""
        keys = distinct(pairs.subjects)
        self.put_pairs(joined_pairs([self.at(keys).pairs(keys), pairs]))

    def drop(self, keys: Ints) -> None:
        """Take away the rows of these distinct keys."""
        self._cover_vocabulary()
        self._garbage += int(self._lengths[keys].sum())
        self._starts[keys] = self._lengths[keys] = self._lone[keys] = 0

    def _compact(self) -> None:
        keys = self.keys()
        rows = self.at(keys)
        places = np.concatenate([[0], np.arange(len(rows.ids))[places_of(rows.starts, rows.lengths)]])
        self._ids, self._written, self._garbage = Growing(np.int64), Growing(np.int64, 2), 0
        self._ids.extend(rows.ids[places])
        if rows.weights is not None:
            self._weights = Growing(np.float64)
            self._weights.extend(rows.weights[places])
        self._starts = np.minimum(self._starts, 1)
        self._starts[keys] = 1 + starts_of(rows.lengths)
        self._written.extend(np.column_stack([keys, self._starts[keys]]))

    def _cover_vocabulary(self) -> None:
        if (needed := len(self._vocabulary)) > (covered := len(self._starts)):
            larger = np.zeros((3, needed + needed // 8 + 64), np.int64)
            larger[:, :covered] = self._starts, self._lengths, self._lone
            self._starts, self._lengths, self._lone = larger


def adjacency_of(vocabulary: Vocabulary, pairs: Pairs) -> Adjacency:
    """The complete adjacency that leads from the subjects of these pairs to their targets."""
    adjacency = Adjacency(vocabulary)
    adjacency.put_pairs(pairs)
    adjacency.is_complete = True
    return adjacency
