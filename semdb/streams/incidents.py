"""The policy of alarms. An incident starts at an unusual row, goes on, and ends after some calm ones."""

from dataclasses import dataclass
from typing import NamedTuple

from semdb.streams import tuning

START, ONGOING, END = "start", "ongoing", "end"


class Change(NamedTuple):
    """An incident's start, or its end. An end has the reason of its start, and the highest score since."""

    kind: str
    column: str | None  # None for a stream of bare values, and for a stream as a whole
    anomaly_score: float
    reason: str
    value: float | str | None = None
    expected: float | str | None = None
    low: float | None = None
    high: float | None = None
    time: float | None = None  # if it is not that of the row


def score_of(evidence: float) -> float:
    return round(evidence * evidence / (1 + evidence * evidence), 4)


@dataclass(slots=True)
class Incident:
    """The latest of one column."""

    reason: str = ""
    peak: float = 0.0
    rows_to_calm: int = 0  # it is going on until this is 0
    held_rows: int = 0

    def advance(self, evidence: float, bar: float, has_hold: bool) -> str:
        """`bar` is the evidence that starts one. Give START, ONGOING, END or nothing."""
        if self.rows_to_calm:
            self.peak = max(self.peak, evidence)
            self.rows_to_calm = tuning.CALM_ROWS if evidence >= tuning.CALM * bar else self.rows_to_calm - 1
            self.held_rows = 0 if self.rows_to_calm or not has_hold else tuning.HOLD_ROWS
            return ONGOING if self.rows_to_calm else END
        if self.held_rows:  # trouble comes in bursts, and one page for a burst is enough
            self.held_rows -= 1
            bar = max(bar, min(tuning.HOLD_FACTOR * bar, tuning.HOLD_FACTOR))
        if evidence < bar:
            return ""
        self.peak, self.rows_to_calm = evidence, tuning.CALM_ROWS
        return START
