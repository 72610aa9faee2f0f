"""Runs that have gone on too long: of equal values, of missing ones, or of silence."""

import math
from dataclasses import dataclass

from semdb.streams.detect import tuning
from semdb.streams.detect.marks import MAINTENANCE, NORMAL

_FADE = 1 - 1 / tuning.MEMORY  # of the records, at the end of each run


@dataclass(slots=True)
class RunLengths:
    """The length of the run that is going on, and the two longest before it. Lengths are in rows, or in time.

    A run is judged by the second longest, so that a fault does not become normal by happening once.
    """

    current: float = 0.0
    longest: float = 0.0
    second_longest: float = 0.0

    def limit(self, slack: float) -> float:
        """The length at which a run is evidence of 1. `slack` is that length in a stream that has had no runs."""
        return tuning.RUN_FACTOR * self.second_longest + slack

    def evidence(self, slack: float) -> float:
        """The evidence against the current run."""
        share = self.current / self.limit(slack)
        if share <= tuning.RUN_LEAST_SHARE:
            return 0.0
        return min(share, math.sqrt(tuning.RUN_KNEE * share))

    def end(self, mark: str) -> None:
        """End the current run. One that is marked as normal sets the limit at once, and maintenance never does."""
        length = self.current
        self.current = 0.0
        if length > self.second_longest and mark != MAINTENANCE:
            self.second_longest = length if mark == NORMAL else min(self.longest, length)
            self.longest = max(self.longest, length)
        self.longest *= _FADE
        self.second_longest *= _FADE
