"""The counts over the learned traces from which invariants are mined."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.conformance.invariants.profiles import ANY, Profile
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats, Ints

_NOT_ANY = slice(1, None)


class Summary:
    """Counts of traces, for the most widespread `events` of a log of variants.

    A vector has an entry for each event. A matrix has a row for each event, and a column for each other event.
    """

    def __init__(self, variants: Log) -> None:
        self.events = np.array(_widespread(variants), object)
        self.weights = variants.counts  # how many traces each row of the profile stands for
        self.total = float(self.weights.sum())
        self._whole = Profile.whole(variants, [ANY, *self.events])
        self.profile = self._whole.select(_NOT_ANY)
        self.with_event: Floats = self.weights @ self.profile.occurs  # how many traces have each event

    @cached_property
    def with_both(self) -> Floats:
        """The matrix of how many traces have both events."""
        occurs = self.profile.occurs
        both: Floats = (occurs.T * self.weights) @ occurs
        return both

    @cached_property
    def with_either(self) -> Floats:
        """The matrix of how many traces have one of the events, or both."""
        either: Floats = self.with_event[:, None] + self.with_event - self.with_both
        return either

    @cached_property
    def distances(self) -> Floats:
        """The matrix of the mean distance between the first occurrences of two events, where both occur."""
        summed = self.sum_by_pair(lambda event, other: np.abs(event.first - other.first) * other.occurs)
        return summed / np.maximum(self.with_both, 1e-9)

    def sum_by_pair(self, measure: Callable[[Profile, Profile], Any]) -> Floats:
        """The matrix of a measure of two events, summed over the traces that have the first. A test is counted."""
        sums = np.zeros((len(self.events), len(self.events)))
        for number, occurs in enumerate(self.profile.occurs.T):
            rows = np.flatnonzero(occurs)
            event = self._whole.select(slice(number + 1, number + 2), rows)
            sums[number] = self.weights[rows] @ measure(event, self._whole.select(_NOT_ANY, rows))
        return sums

    def histograms(self) -> Iterator[tuple[str, Ints, Floats]]:
        """ANY and each event, with the counts that it has in a trace, rising, and how many traces have each count."""
        for event, column in zip([ANY, *self.events], self._whole.count.T, strict=True):
            counts, inverse = np.unique(column, return_inverse=True)
            yield event, counts, np.bincount(inverse, self.weights).astype(float)


def _widespread(variants: Log) -> list[str]:
    """The events that the most traces have, in that order. Of equals, the one that tends to come earlier is first."""
    rows = np.arange(len(variants), dtype=np.int64).repeat(np.diff(variants.starts))
    steps, weights = variants.tokens[1:], variants.weights()
    pairs, firsts = np.unique(rows << 32 | steps, return_index=True)
    traces = np.bincount(steps[firsts], weights[firsts])
    offsets = firsts + 1 - variants.starts[pairs >> 32]
    summed_offsets = np.bincount(steps[firsts], weights[firsts] * offsets)
    ranked = np.lexsort((summed_offsets, -traces))
    tokens = ranked[(ranked != BOUNDARY) & (traces[ranked] > 0)]
    return [variants.words[token] for token in tokens[: tuning.WATCHED_EVENTS].tolist()]
