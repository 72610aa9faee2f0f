"""What a stream's timestamps say: where rows are missing, repeated or out of order."""

import math
from dataclasses import dataclass

_SURE = 8  # votes for a step before a longer pause counts as a gap
_MOST_VOTES = 32


@dataclass
class Clock:
    """Learns the usual step between rows, in whatever unit the times have."""

    latest: float | None = None
    step: float = 0.0
    votes: int = 0
    was_late: bool = False

    def advance(self, time: float) -> tuple[str, int]:
        """Take the next row's time. Say what is odd about it, and how many rows are missing before it."""
        if self.latest is None:
            self.latest = time
            return "", 0
        elapsed = time - self.latest
        if elapsed > 0 or self.was_late:  # two late rows running mean that the clock was set back
            self.latest = time
        self.was_late = elapsed < 0 and not self.was_late
        if elapsed <= 0:
            return "late" if elapsed else "repeated", 0
        if abs(elapsed - self.step) < 0.26 * self.step:
            self.votes = min(self.votes + 1, _MOST_VOTES)
            self.step += (elapsed - self.step) / (self.votes + 1)
            return "", 0
        steps = elapsed / self.step if self.votes >= _SURE else 0.0
        self.votes -= 3
        if self.votes <= 0:
            self.step, self.votes = elapsed, 0
        if not 1.74 < steps < math.inf:
            return "", 0
        return "gap", int(steps + 0.49) - 1
