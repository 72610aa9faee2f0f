"""The policy of alarms. An incident starts at an unusual row, goes on, and ends after some calm ones."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from semdb.streams.detect import tuning
from semdb.streams.detect.inputs import Value
from semdb.streams.detect.model import Estimates

NO_INCIDENT, START, ONGOING, END = "", "start", "ongoing", "end"  # a row's phase in an incident
SILENT = "silent"  # the reason of an incident in which no rows come

_BY_URGENCY = NO_INCIDENT, END, ONGOING, START
_SCORE_ROUNDING = 5e-5  # half of a score's last decimal


def score_of(evidence: float) -> float:
    """The anomaly score, from 0 to 1, that this evidence gives."""
    return round(evidence * evidence / (1 + evidence * evidence), 4)


def evidence_for(score: float) -> float:
    """The least evidence whose rounded score reaches this one."""
    return math.sqrt(max(score - _SCORE_ROUNDING, 1e-9) / (1 - score + _SCORE_ROUNDING))


class IncidentChange(NamedTuple):
    """An incident's start, or its end. An end has the reason of its start, and the highest score since."""

    kind: str  # START or END
    column: str | None  # None for a stream of bare values, and for a stream as a whole
    anomaly_score: float
    reason: str
    value: Value = None
    expected: Value = None
    low: float | None = None  # the expected range
    high: float | None = None
    time: float | None = None  # if it is not that of the row


def silence_start(time: float) -> IncidentChange:
    """The start of a silence, at the time when it had lasted too long."""
    return IncidentChange(START, None, score_of(1.0), SILENT, time=time)


def silence_end(evidence: float = 1.0) -> IncidentChange:
    """The end of a silence. By default it is that of one whose rows were only slow to arrive."""
    return IncidentChange(END, None, score_of(evidence), SILENT)


@dataclass(slots=True)
class Incident:
    """The latest incident of one column, and the hold that follows it."""

    reason: str = ""
    peak: float = 0.0  # the greatest evidence since its start
    rows_to_calm: int = 0  # it is going on until this is 0
    held_rows: int = 0  # for which the next incident needs more evidence

    def advance(self, evidence: float, trigger: float, has_hold: bool) -> str:
        """Take a row's evidence, and return the row's phase. `trigger` is the evidence that starts an incident."""
        if self.rows_to_calm:
            self.peak = max(self.peak, evidence)
            is_calm = evidence < tuning.CALM * trigger
            self.rows_to_calm = self.rows_to_calm - 1 if is_calm else tuning.CALM_ROWS
            if self.rows_to_calm:
                self.held_rows = 0
                return ONGOING
            self.held_rows = tuning.HOLD_ROWS if has_hold else 0
            return END
        if self.held_rows:  # trouble comes in bursts, and one page for a burst is enough
            self.held_rows -= 1
            trigger = max(trigger, min(tuning.HOLD_FACTOR * trigger, tuning.HOLD_FACTOR))
        if evidence < trigger:
            return NO_INCIDENT
        self.peak = evidence
        self.rows_to_calm = tuning.CALM_ROWS
        return START


class RowVerdict:
    """Gathers what the columns of one row say: the greatest evidence, the most urgent phase, and every change.

    `trigger` is the evidence that starts an incident. `reason` is that of the strongest incident that starts here.
    """

    __slots__ = ("_has_hold", "_strongest_start", "_trigger", "changes", "evidence", "phase", "reason")

    def __init__(self, trigger: float, has_hold: bool) -> None:
        self._trigger = trigger
        self._has_hold = has_hold
        self._strongest_start = 0.0
        self.evidence = 0.0
        self.phase = NO_INCIDENT
        self.reason = ""
        self.changes: tuple[IncidentChange, ...] = ()

    def weigh(self, incident: Incident, evidence: float) -> str | None:
        """Advance a column's incident by its evidence. Return any START or END, for the caller to `report`."""
        if evidence > self.evidence:
            self.evidence = evidence
        if not (evidence >= self._trigger or incident.rows_to_calm or incident.held_rows):
            return None
        phase = incident.advance(evidence, self._trigger, self._has_hold)
        self.phase = max(self.phase, phase, key=_BY_URGENCY.index)
        return phase if phase in (START, END) else None

    def report(
        self, kind: str, incident: Incident, column: str | None, value: Value = None, estimates: Estimates | None = None
    ) -> None:
        """Add the start or end of an incident to the row's changes."""
        expected, expected_range = estimates[:2] if estimates else (None, None)
        low, high = expected_range or (None, None)
        change = IncidentChange(kind, column, score_of(incident.peak), incident.reason, value, expected, low, high)
        self.changes += (change,)
        if kind == START and incident.peak > self._strongest_start:
            self._strongest_start = incident.peak
            self.reason = incident.reason if column is None else f"{column}: {incident.reason}"

    def break_silence(self, evidence: float, unreported_start: float | None) -> None:
        """Make this the row that ends a silence. It has the silence's alarm, whatever the threshold."""
        self.evidence = evidence
        self.reason = SILENT
        self.phase = START
        self.changes = () if unreported_start is None else (silence_start(unreported_start),)
        self.changes += (silence_end(evidence),)
