"""What a user has said is worth an alarm. It changes no score."""

import math
from typing import NamedTuple, Self

from semdb.errors import SemdbError
from semdb.streams.detect.incidents import evidence_for
from semdb.streams.detect.model import Range
from semdb.streams.settings import DIRECTIONS


class AlarmPolicy(NamedTuple):
    """The evidence that starts an incident, and the changes of a number that matter."""

    trigger: float
    direction: str
    least_change: float  # in the column's unit
    least_share: float  # of the expected value

    @classmethod
    def of(cls, threshold: float, direction: str, min_change: float | str) -> Self:
        """Check a detector's settings. `min_change` is a number, or a percentage such as "10%"."""
        if direction not in DIRECTIONS:
            raise SemdbError(f"direction must be both, up or down, not {direction!r}")
        text = str(min_change).strip()
        try:
            amount = float(text.removesuffix("%"))
        except ValueError:
            amount = math.nan
        if not 0 <= amount < math.inf:
            raise SemdbError(f"the least change must be a number such as 2.5 or a share such as 10%, not {text!r}")
        least_change, least_share = (0.0, amount / 100) if text.endswith("%") else (amount, 0.0)
        return cls(evidence_for(threshold), direction, least_change, least_share)

    def matters(self, value: float, expected: float, expected_range: Range) -> bool:
        """Whether a value is far enough from the expected one, and outside its range on the side that matters."""
        low, high = expected_range
        if (self.direction == "up" and value <= high) or (self.direction == "down" and value >= low):
            return False
        return abs(value - expected) >= max(self.least_change, self.least_share * abs(expected))
