"""Incidents, which users are told of. One starts at an unusual row, may get worse, and ends after some calm rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from semdb.streams.detect import tuning
from semdb.streams.detect.inputs import Value
from semdb.streams.detect.model import Range

NO_INCIDENT, START, WORSE, ONGOING, END = "", "start", "worse", "ongoing", "end"  # a row's phase in an incident
ALARMS = START, WORSE
CHANGES = START, WORSE, END
SILENT = "silent"  # the reason of an incident in which no rows come

_BY_URGENCY = NO_INCIDENT, END, ONGOING, WORSE, START
_SCORE_ROUNDING = 5e-5  # half of a score's last decimal


def score_of(evidence: float) -> float:
    """The anomaly score, from 0 to 1, that this evidence gives."""
    return round(1e4 * (evidence * evidence / (1 + evidence * evidence))) / 1e4  # far quicker than `round(x, 4)`


def evidence_for(score: float) -> float:
    """The least evidence whose rounded score reaches this one."""
    return math.sqrt(max(score - _SCORE_ROUNDING, 1e-9) / (1 - score + _SCORE_ROUNDING))


class IncidentChange(NamedTuple):
    """An incident's start, its getting much worse, or its end.

    An end has the highest score since the start. It has the reason of the start too, unless the column has not
    recovered and what it does now has been accepted as normal.
    """

    kind: str  # one of CHANGES
    column: str | None  # None for a stream of bare values, and for a stream as a whole
    anomaly_score: float
    reason: str
    value: Value = None
    expected: Value = None
    low: float | None = None  # the expected range
    high: float | None = None
    time: float | None = None  # if it is not that of the row
    since: float = 0.0  # when the incident started, which tells it from the column's others
    is_of_stream: bool = False  # it is a silence, or a disagreement among columns


def silence_start(since: float) -> IncidentChange:
    """The start of a silence, at the time when it had lasted too long."""
    return IncidentChange(START, None, score_of(1.0), SILENT, time=since, since=since, is_of_stream=True)


def silence_end(since: float, evidence: float = 1.0) -> IncidentChange:
    """The end of a silence. By default it is that of one whose rows were only slow to arrive."""
    return IncidentChange(END, None, score_of(evidence), SILENT, since=since, is_of_stream=True)


@dataclass(slots=True)
class Incident:
    """The latest incident of one column."""

    is_open: bool = False
    since: float = 0.0
    reason: str = ""  # of its start
    adopted: str = ""  # why it has become normal, if it has
    peak: float = 0.0  # the greatest evidence since its start
    calm_rows: int = 0  # running
    # Only for numbers that have a level:
    origin: float | None = None  # the value that was expected at its start
    low: float = 0.0  # the usual values at that time
    high: float = 0.0
    reported_distance: float = 0.0  # from the origin, at the latest alarm

    def advance(self, trigger: float, now: float, sudden: float, steady: float = 0.0, value: Value = None) -> str:
        """Take a row, and return its phase. `trigger` is the evidence that starts an incident.

        `sudden` is the evidence against the row itself. `steady` is that of a climb, which keeps an incident open.
        """
        evidence = max(sudden, steady)
        if not self.is_open:
            if evidence < trigger:
                return NO_INCIDENT
            self.is_open = True
            self.since, self.peak, self.calm_rows = now, evidence, 0
            self.adopted, self.origin = "", None
            return START

        is_much_stronger = sudden > tuning.WORSE * self.peak
        is_worse = evidence >= trigger and self._is_much_further(value, is_much_stronger)
        is_fault_within_climb = sudden >= trigger and self.calm_rows >= tuning.CALM_ROWS
        self.peak = max(self.peak, evidence)
        if sudden >= trigger or (sudden >= tuning.CALM * trigger and self.calm_rows < tuning.CALM_ROWS):
            self.calm_rows = 0
        else:
            self.calm_rows += 1
        if is_worse or is_fault_within_climb:
            return WORSE
        self.is_open = self.calm_rows < tuning.CALM_ROWS or steady >= trigger
        return ONGOING if self.is_open else END

    def _is_much_further(self, value: Value, is_much_stronger: bool) -> bool:
        """Whether a value is much further from the origin than at the latest alarm. If so, its distance is noted.

        A cycle moves the values across their usual range too, so within a few such ranges the evidence must agree.
        Without a number or an origin, the evidence alone decides.
        """
        if self.origin is None or not isinstance(value, float):
            return is_much_stronger
        distance = abs(value - self.origin)
        is_beyond_cycle = distance > tuning.WORSE * (self.high - self.low)
        if distance > tuning.WORSE * self.reported_distance and (is_beyond_cycle or is_much_stronger):
            self.reported_distance = distance
            return True
        return False

    def set_out_from(self, origin: float, usual_levels: Range, value: float) -> None:
        """Note how things stood at the start, to tell later whether they are worse, and whether they have recovered."""
        low, high = usual_levels
        self.origin, self.low, self.high = origin, min(low, origin), max(high, origin)
        self.reported_distance = abs(value - origin)

    def is_new_level(self, level: float) -> bool:
        """Whether a level is clearly outside what was usual at the start."""
        margin = tuning.NEW_LEVEL_MARGIN * (self.high - self.low)
        return self.origin is not None and not self.low - margin <= level <= self.high + margin

    def change(self, kind: str, column: str | None, reason: str) -> IncidentChange:
        """This incident's change of this kind, as yet without figures."""
        return IncidentChange(kind, column, score_of(self.peak), reason, since=self.since)


class RowVerdict:
    """Gathers what the columns of one row say: the greatest evidence, the most urgent phase, and every change.

    `reason` is that of the row's strongest alarm.
    """

    __slots__ = ("_strongest_alarm", "changes", "evidence", "phase", "reason")

    def __init__(self) -> None:
        self._strongest_alarm = 0.0
        self.evidence = 0.0
        self.phase = NO_INCIDENT
        self.reason = ""
        self.changes: tuple[IncidentChange, ...] = ()

    def add(self, phase: str, change: IncidentChange | None) -> None:
        """Take the phase of one incident, and its change if it has one here."""
        self.phase = max(self.phase, phase, key=_BY_URGENCY.index)
        if change is None:
            return
        self.changes += (change,)
        if phase in ALARMS and change.anomaly_score > self._strongest_alarm:
            self._strongest_alarm = change.anomaly_score
            self.reason = change.reason if change.column is None else f"{change.column}: {change.reason}"

    def break_silence(self, evidence: float, since: float, is_reported: bool) -> None:
        """Make this the row that ends a silence. It has the silence's alarm, whatever the threshold."""
        self.evidence = evidence
        self.reason = SILENT
        self.phase = START
        self.changes = () if is_reported else (silence_start(since),)
        self.changes += (silence_end(since, evidence),)
