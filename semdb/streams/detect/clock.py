"""What a stream's timestamps say: where rows are missing, repeated or out of order."""

import math
from dataclasses import dataclass

from semdb.streams.detect import tuning

ON_TIME, GAP, REPEATED, LATE = "", "gap", "repeated", "late"  # a row's timing


@dataclass(slots=True)
class Clock:
    """Learns the usual step between a stream's rows, in whatever unit its times have."""

    latest: float | None = None  # the latest time
    step: float = 0.0
    confidence: int = 0  # rises with each row that confirms the step, and falls with each that does not
    was_late: bool = False

    def advance(self, time: float) -> tuple[str, int]:
        """Take the next row's time. Return its timing, and how many rows are missing before it."""
        if self.latest is None:
            self.latest = time
            return ON_TIME, 0
        elapsed = time - self.latest
        if elapsed > 0 or self.was_late:  # two late rows running mean that the clock was set back
            self.latest = time
        self.was_late = elapsed < 0 and not self.was_late
        if elapsed <= 0:
            return (LATE if elapsed else REPEATED), 0

        if abs(elapsed - self.step) < tuning.STEP_TOLERANCE * self.step:
            if self.confidence < tuning.STEP_MOST_CONFIDENCE:
                self.confidence += 1
            self.step += (elapsed - self.step) / (self.confidence + 1)
            return ON_TIME, 0

        steps = elapsed / self.step if self.confidence >= tuning.STEP_TRUSTED_AT else 0.0
        self.confidence -= tuning.STEP_PENALTY
        if self.confidence <= 0:
            self.step = elapsed
            self.confidence = 0
        if tuning.GAP_STEPS < steps < math.inf:
            return GAP, int(steps + 0.49) - 1  # to the nearest step, and down from a half
        return ON_TIME, 0
