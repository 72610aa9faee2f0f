"""Making a case's predicted rest agree with what else the model says: its next event, and its invariants."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from semdb.sequences.data.log import Log
from semdb.values.vectors import Ints

Suffix = list[str]


class Agreement(NamedTuple):
    """What the rest of a model says of some traces."""

    next_events: Callable[[Log], list[str]]  # the likeliest after each
    breaches: Callable[[Log], Ints]  # how many invariants each breaks, as a finished trace

    def least_breaking(self, prefixes: list[list[str]], choices: Sequence[Sequence[Suffix]]) -> list[Suffix]:
        """For each prefix, the first of its suffixes among those with which it breaks the fewest invariants."""
        chosen = [suffixes[0] for suffixes in choices]
        doubted = [row for row, suffixes in enumerate(choices) if len(suffixes) > 1]
        breaches = self._breaches_of([prefixes[row] + chosen[row] for row in doubted])
        breaking = [row for row, count in zip(doubted, breaches, strict=True) if count]
        counts = iter(self._breaches_of([prefixes[row] + suffix for row in breaking for suffix in choices[row]]))
        for row in breaking:
            chosen[row] = choices[row][int(np.argmin(list(islice(counts, len(choices[row])))))]
        return chosen

    def _breaches_of(self, traces: list[list[str]]) -> list[int]:
        return list(self.breaches(Log.of(traces)).tolist()) if traces else []
