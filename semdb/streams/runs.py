"""Runs that have gone on too long: of equal values, of missing ones, or of silence."""

from dataclasses import dataclass

from semdb.streams.episodes import MAINTENANCE, NORMAL
from semdb.streams.tuning import NEAR_MEMORY, RUN_FACTOR

MOST_EVIDENCE = 3.5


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
        return min(share, MOST_EVIDENCE) if share > 0.5 else 0.0

    def end(self, mark: str) -> None:
        length, self.length = self.length, 0.0
        if mark != MAINTENANCE:
            longest, second = self.longest * (1 - 1 / NEAR_MEMORY), self.second * (1 - 1 / NEAR_MEMORY)
            self.longest, self.second = (
                max(longest, length),
                max(second, length if mark == NORMAL else min(longest, length)),
            )
