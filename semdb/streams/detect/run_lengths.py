"""Runs that have gone on too long: of equal values, of missing ones, or of silence."""

import math
from dataclasses import dataclass, field

from semdb.streams.detect import tuning
from semdb.streams.detect.cycles import turns_of_cycle
from semdb.streams.detect.marks import MAINTENANCE, NORMAL

_FADE = 1 - 1 / tuning.MEMORY  # of the records, at the end of each run


@dataclass(slots=True)
class RunLengths:
    """The length of the run that is going on, and the two longest normal ones. Lengths are in rows, or in time.

    A run is judged by the second longest. One that was too long is a fault, and sets no record unless it is a turn of a
    cycle, such as a shop's night.
    """

    current: float = 0.0
    longest: float = 0.0
    second_longest: float = 0.0
    faults: list[list[float]] = field(default_factory=list)  # the start and length of each of the latest

    def limit(self, slack: float) -> float:
        """The length at which a run is evidence of 1. `slack` is that length in a stream that has had no runs."""
        return tuning.RUN_FACTOR * self.second_longest + slack

    def evidence(self, slack: float) -> float:
        """The evidence against the current run."""
        share = self.current / self.limit(slack)
        if share <= tuning.RUN_LEAST_SHARE:
            return 0.0
        return min(share, math.sqrt(tuning.RUN_KNEE * share))

    def end(self, mark: str, slack: float, now: float, hour: float) -> None:
        """End the current run. One that is marked as normal sets the limit at once, and maintenance never does.

        `now` and `hour` are in the unit of the lengths.
        """
        length = self.current
        self.current = 0.0
        if length > self.second_longest and mark != MAINTENANCE:
            is_too_long = length >= self.limit(slack)
            if mark == NORMAL or (is_too_long and self._completes_cycle(now - length, length, hour)):
                self.second_longest = length
                self.longest = max(self.longest, length)
            elif not is_too_long:
                is_record = length > self.longest
                self.second_longest, self.longest = (self.longest, length) if is_record else (length, self.longest)
        self.longest *= _FADE
        self.second_longest *= _FADE

    def _completes_cycle(self, start: float, length: float, hour: float) -> bool:
        self.faults = [*self.faults[-tuning.MOST_OCCURRENCES :], [start, length]]
        return bool(turns_of_cycle(self.faults, tuning.RUN_JITTER * length, hour))
