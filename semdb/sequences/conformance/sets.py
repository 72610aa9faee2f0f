"""Comparing traces by their sets of events, whatever the order and the repeats."""

import numpy as np
from numpy.typing import NDArray

from semdb.sequences.data.log import Log
from semdb.store.arrays import run_starts
from semdb.values.vectors import Floats, Ints

_SETS_AT_ONCE = 512  # to keep the matrix of their likenesses small


def trace_token_pairs(traces: Log) -> Ints:
    """For each step, its trace in the high half of a number and its token in the low half."""
    rows = np.arange(len(traces), dtype=np.int64).repeat(np.diff(traces.starts))
    pairs: Ints = rows << 32 | traces.tokens[1:].astype(np.uint32)
    return pairs


class SetCounts:
    """How many of some learned traces have each set of tokens. A set's key is a sum of random codes."""

    def __init__(self, learned: Log, tokens: int) -> None:
        """The model has so many `tokens`, counting a last one for UNKNOWN."""
        self._codes = np.random.default_rng(0).integers(2**63, size=tokens, dtype=np.uint64)
        self._keys, inverse = np.unique(self._keys_of(learned), return_inverse=True)
        self._counts = np.bincount(inverse, learned.counts)

    def of(self, traces: Log) -> Floats:
        """For each trace, the number of learned ones with the same set."""
        keys = self._keys_of(traces)
        nearest = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        counts: Floats = self._counts[nearest] * (self._keys[nearest] == keys)
        return counts

    def _keys_of(self, traces: Log) -> Ints:
        pairs = np.unique(trace_token_pairs(traces))
        tokens = (pairs & 0xFFFFFFFF).astype(np.uint32).view(np.int32)
        return np.add.reduceat(self._codes[tokens], run_starts(pairs >> 32))


class NearestSets:
    """The Jaccard distance from a trace's set of tokens to the nearest set among some learned traces."""

    def __init__(self, learned: Log, frequencies: Floats) -> None:
        """`frequencies` are those of the model's tokens. A token that it has not learned is in no set."""
        is_word = frequencies > 0
        is_word[0] = False
        self._column = is_word.cumsum() * is_word
        self._sets = self._as_matrix(learned)
        self._sizes = self._sets.sum(axis=1)

    def distances(self, traces: Log, leave_one_out: bool) -> Floats:
        """The distance of each trace. With `leave_one_out`, a learned set that equals it is its own, and is ignored."""
        distances = np.zeros(len(traces))
        for start in range(0, len(traces), _SETS_AT_ONCE):
            rows = np.arange(start, min(start + _SETS_AT_ONCE, len(traces)))
            sets = self._as_matrix(traces.take(rows))
            shared = sets @ self._sets.T
            likeness = shared / np.maximum(sets.sum(axis=1)[:, None] + self._sizes - shared, 1)
            if leave_one_out:
                likeness[likeness >= 1] = 0
            distances[rows] = 1 - likeness.max(axis=1)
        return distances

    def _as_matrix(self, traces: Log) -> NDArray[np.float32]:
        """A row for each trace, with 1 in the column of each of its words."""
        matrix = np.zeros((len(traces), self._column.max() + 1), np.float32)
        matrix[np.arange(len(traces)).repeat(np.diff(traces.starts)), self._column[traces.tokens[1:]]] = 1
        return matrix[:, 1:]  # column 0 took all that is no word
