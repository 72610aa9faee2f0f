"""The policy of alarms. An incident starts at an unusual row, goes on, and ends after some calm ones."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from semdb.streams.detect import tuning

START, ONGOING, END = "start", "ongoing", "end"
SILENT = "silent"


class IncidentChange(NamedTuple):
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


class RowVerdict:
    """Gathers what the columns of one row say."""

    __slots__ = ("_bar", "_has_hold", "_strongest", "changes", "evidence", "incident", "reason")

    def __init__(self, bar: float, has_hold: bool) -> None:
        self._bar, self._has_hold = bar, has_hold
        self.evidence = self._strongest = 0.0
        self.incident = self.reason = ""
        self.changes: tuple[IncidentChange, ...] = ()

    def add(self, incident: Incident, evidence: float) -> str:
        """Give START or END if the incident does so."""
        if evidence > self.evidence:
            self.evidence = evidence
        if not (evidence >= self._bar or incident.rows_to_calm or incident.held_rows):
            return ""
        kind = incident.advance(evidence, self._bar, self._has_hold)
        self.incident = max(self.incident, kind, key=("", END, ONGOING, START).index)
        return "" if kind == ONGOING else kind

    def tell(self, kind: str, column: str | None, incident: Incident, *figures: Any) -> None:
        self.changes += (IncidentChange(kind, column, score_of(incident.peak), incident.reason, *figures),)
        if kind == START and incident.peak > self._strongest:
            self._strongest, self.reason = incident.peak, f"{column}: " * (column is not None) + incident.reason

    def end_silence(self, evidence: float, untold_start: float | None) -> None:
        """A row that breaks a silence has its alarm, whatever the threshold."""
        self.evidence, self.reason, self.incident = evidence, SILENT, START
        self.changes = () if untold_start is None else (silence_at(untold_start),)
        self.changes += (IncidentChange(END, None, score_of(evidence), SILENT),)


SILENCE_END = IncidentChange(END, None, score_of(1.0), SILENT)  # of one whose rows were only slow to arrive


def silence_at(time: float) -> IncidentChange:
    return IncidentChange(START, None, score_of(1.0), SILENT, time=time)
