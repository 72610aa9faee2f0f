"""Spans of a stream that its user has marked. Neither kind raises an alarm."""

from typing import NamedTuple

UNMARKED = ""
NORMAL = "normal"  # its rows are learned as normal, however unusual they are
MAINTENANCE = "maintenance"  # its rows are never learned as normal
MARKS = NORMAL, MAINTENANCE


class MarkedSpan(NamedTuple):
    """A mark on the rows from one time to another, both included. Without times, these are the rows' numbers."""

    mark: str
    since: float
    until: float

    def overlaps(self, since: float, until: float) -> bool:
        """Whether it has any moment in common with another span."""
        return self.since <= until and since <= self.until
