"""Runs that have gone on too long: of equal values, of missing ones, or of silence."""

import math
from dataclasses import dataclass

from semdb.streams.detect.episodes import MAINTENANCE, NORMAL
from semdb.streams.detect.tuning import MEMORY, RUN_FACTOR, RUN_KNEE

_FADE = 1 - 1 / MEMORY  # at each run


@dataclass(slots=True)
class Runs:
    """The second longest is the measure, so that a fault does not become normal by happening once."""

    length: float = 0.0
    longest: float = 0.0
    second: float = 0.0

    def limit(self, slack: float) -> float:
        return RUN_FACTOR * self.second + slack

    def evidence(self, slack: float) -> float:
        share = self.length / self.limit(slack)
        return min(share, math.sqrt(RUN_KNEE * share)) if share > 0.5 else 0.0

    def end(self, mark: str) -> None:
        length, self.length = self.length, 0.0
        if length > self.second and mark != MAINTENANCE:
            self.second = length if mark == NORMAL else min(self.longest, length)
            self.longest = max(self.longest, length)
        self.longest *= _FADE
        self.second *= _FADE
