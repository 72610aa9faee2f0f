"""Anomaly scores and forecasts for one stream, a call a row."""

import functools
import math
from collections.abc import Collection, Mapping
from dataclasses import asdict, astuple
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from semdb.archive import State, read_archive, write_archive
from semdb.checks import finite, whole
from semdb.errors import SemdbError, did_you_mean
from semdb.files import PathLike
from semdb.streams.detect import tuning
from semdb.streams.detect.agreement import MOST_COLUMNS, Agreement
from semdb.streams.detect.categories import CategoryChannel
from semdb.streams.detect.clock import Clock
from semdb.streams.detect.column import WatchedColumn
from semdb.streams.detect.episodes import MARKS, NORMAL
from semdb.streams.detect.incidents import (
    END,
    SILENCE_END,
    START,
    Incident,
    IncidentChange,
    RowVerdict,
    score_of,
    silence_at,
)
from semdb.streams.detect.numbers import NumberChannel, Outlook
from semdb.streams.detect.run_lengths import Runs
from semdb.streams.detect.tuning import WARM_UP
from semdb.streams.settings import DEFAULT_THRESHOLD, MOST_STEPS
from semdb.streams.upgrades import remembered

Value = float | str | None
Observation = Value | Mapping[str, Value]
_Cells = dict[str | None, Any]

PARTS = ("level", "cycle", "movement", "shape", "stuck", "agreement", "memory", "hold")
LARGEST = 1e150

_KIND, _VERSION = "stream detector", 2
_IS_DATE = 1e8  # a smaller time is taken for a count, not for seconds since 1970


class Reading(NamedTuple):
    """What a detector made of one row. For a row given as a mapping, what is said of its values is in mappings too."""

    anomaly_score: float  # from 0 to 1
    alarm: bool  # an incident starts here
    reason: str  # empty unless there is an alarm
    forecast: Any  # the next row's value; None until there has been one
    forecasts: Any  # a list of the next `steps` values
    timing: str  # "gap", "repeated" or "late" if the row's time was odd
    incident: str  # "start", "ongoing", "end" or empty
    expected: Any  # what this row's value was judged against; None in the first rows
    expected_range: Any  # low and high
    forecast_ranges: Any  # an 80% interval for each of `forecasts`
    changes: tuple[IncidentChange, ...]  # the incidents that start or end here


class Detector:
    """Learns a stream as it goes, with no need to be told its range, unit or period.

    `threshold` is the score that raises an alarm, `steps` how many rows ahead to forecast, and `without`
    names any of `PARTS` to switch off.
    """

    def __init__(self, threshold: float = DEFAULT_THRESHOLD, steps: int = 1, without: Collection[str] = ()) -> None:
        self.threshold = finite("threshold", threshold)
        if not 0 < self.threshold < 1:
            raise SemdbError(f"threshold must be between 0 and 1, not {threshold}")
        self.steps = whole("steps", steps, 1, MOST_STEPS)
        self.without = [without] if isinstance(without, str) else sorted(without)
        for part in self.without:
            if part not in PARTS:
                raise SemdbError(f"a detector has no part '{part}'{did_you_mean(part, PARTS)}")
        # The least evidence whose rounded score reaches the threshold.
        self._bar = math.sqrt(max(self.threshold - 5e-5, 1e-9) / (1 - self.threshold + 5e-5))
        # The name None is that of bare values. A column is None until it has had a value.
        self._columns: dict[str | None, WatchedColumn | None] = {}
        self._agreement: Agreement | None = None
        self._clock, self._pauses, self._rows = Clock(), Runs(), 0
        self._disagreement = Incident()
        self._is_silence_told = self._broke_silence = False
        self._marks: list[list[Any]] = []

    def step(self, value: Observation, time: date | float | None = None) -> Reading:
        """Score and learn a number, a label, or a mapping of column names to these. None and NaN are missing.

        `time` may be a date, a datetime or a number in any unit. It serves to notice gaps and silence.
        """
        named = type(value) is not float and isinstance(value, Mapping)  # the first test is far quicker
        given: Any = value
        row = dict(given) if named else {None: given}
        now = None if time is None else _seconds(time)
        self._admit(row)
        self._rows += 1
        moment = self._rows if now is None else now
        mark = self._mark_within(moment, moment) if self._marks else ""
        verdict = RowVerdict(math.inf if mark else self._bar, "hold" not in self.without)
        if self._broke_silence:  # that row had the start, so this one has the end
            verdict.incident, self._broke_silence = END, False
        timing = "" if now is None else self._advance_clock(now, verdict)
        bar = _bar_for(len(self._columns))
        outlooks: dict[str | None, Any] = {}
        for name, column in self._columns.items():
            if column is None:
                outlooks[name] = None, None, [None] * self.steps, [None] * self.steps
                continue
            evidence = column.observe(cell := row.get(name), moment, mark, bar)
            outlooks[name] = expected, bounds, _, _ = column.channel.outlook()
            if kind := verdict.add(column.incident, evidence):
                if kind == START:
                    column.incident.reason = column.reason(cell)
                verdict.tell(kind, name, column.incident, cell, expected, *bounds or ())
        if self._agreement:
            self._judge_agreement(self._agreement, row, moment, mark, verdict)
        expected, bounds, ahead, ranges = _by_column(outlooks) if named else outlooks[None]
        forecast = {name: steps[0] for name, steps in ahead.items()} if named else ahead[0]
        score, reason, incident = score_of(verdict.evidence), verdict.reason, verdict.incident
        return Reading(
            score, bool(reason), reason, forecast, ahead, timing, incident, expected, bounds, ranges, verdict.changes
        )

    def _advance_clock(self, now: float, verdict: RowVerdict) -> str:
        clock, pauses = self._clock, self._pauses
        if clock.latest is not None and now > clock.latest:
            pauses.length, slack = now - clock.latest, tuning.MISSING_ROWS * clock.step
            if pauses.length > slack and (after := self.silent_after) is not None and now >= after:
                verdict.end_silence(pauses.evidence(slack), None if self._is_silence_told else after)
                self._broke_silence = True
            mark = self._mark_within(clock.latest, now) if self._marks else ""
            pauses.end(mark or NORMAL * (self._rows <= WARM_UP))
        if self._is_silence_told and not verdict.changes:  # the rows were only slow to arrive
            verdict.changes = (SILENCE_END,)
        self._is_silence_told = False
        timing, missed = clock.advance(now)
        if missed or self._rows % 1024 == 0:
            for column in filter(None, self._columns.values()):
                column.channel.rows_a_week = tuning.WEEK / clock.step if clock.step and now > _IS_DATE else 0.0
                if missed:
                    column.channel.skip(missed)
        return timing

    @property
    def silent_after(self) -> float | None:
        """The time at which the stream will have been silent too long, if no row comes."""
        if self._clock.latest is None or self._rows <= WARM_UP or not self._clock.step:
            return None
        since, limit = self._clock.latest, self._pauses.limit(tuning.MISSING_ROWS * self._clock.step)
        for _, start, end in self._marks:
            since = max(since, end) if start <= since + limit else since
        return since + limit

    def silence(self, now: date | float) -> IncidentChange | None:
        """Ask while no row comes. It gives the start of a silence, once."""
        if self._is_silence_told or (after := self.silent_after) is None or _seconds(now) < after:
            return None
        self._is_silence_told = True
        return silence_at(after)

    def mark(self, kind: str, since: date | float, until: date | float) -> None:
        """Say that a span, past or to come, is "normal" or is "maintenance". Without times, give the rows' numbers.

        Neither raises an alarm. What is normal is learned as such, and maintenance never is.
        """
        if kind not in MARKS:
            raise SemdbError(f"a span is marked as normal or as maintenance, not as {kind!r}")
        start, end = _seconds(since), _seconds(until)
        if end < start:
            raise SemdbError(f"the span from {since} to {until} ends before it begins")
        if [kind, start, end] not in self._marks:
            self._marks = sorted([*self._marks, [kind, start, end]], key=lambda mark: mark[1])
            for column in filter(None, self._columns.values()):
                column.channel.mark(kind, start, end)
            if self._agreement:
                self._agreement.mark(kind, start, end)

    def _mark_within(self, since: float, until: float) -> str:
        return next((kind for kind, start, end in self._marks if start <= until and since <= end), "")

    def name_column(self, name: str) -> None:
        """Go on with mappings, in which the bare values so far have this name."""
        if None in self._columns:
            self._columns = {name: self._columns[None]}

    def _judge_agreement(
        self, agreement: Agreement, row: _Cells, moment: float, mark: str, verdict: RowVerdict
    ) -> None:
        values, evidence = [row.get(name) for name in agreement.names], 0.0
        if None not in values:
            is_sound = verdict.evidence < tuning.CALM and not verdict.incident
            evidence = agreement.observe(values, moment, mark, is_sound)  # type: ignore[arg-type]
        if kind := verdict.add(self._disagreement, evidence):
            if kind == START:
                self._disagreement.reason = agreement.reason()
            verdict.tell(kind, None, self._disagreement)

    def _admit(self, row: _Cells) -> None:
        """Make each cell a `Value`, and refuse a bad row before any part of it is learned. Then add its new columns."""
        if self._columns and (None in row) != (None in self._columns):
            raise SemdbError("a detector takes either bare values or mappings of them, not both")
        new = []
        for name, given in row.items():
            column = self._columns.get(name)
            if column and type(given) is float and abs(given) <= LARGEST and type(column.channel) is NumberChannel:
                continue
            row[name] = cell = given if given is None or isinstance(given, str) else _number(given)
            if not column:
                new.append(name)
            elif cell is not None and column.channel.kind != _kind_of(cell):
                place = "this stream" if name is None else f"column '{name}'"
                raise SemdbError(f"{place} began with a {column.channel.kind}, so cannot take {given!r}")
        for name in new:
            self._columns[name] = (
                None if row[name] is None else WatchedColumn(_kind_of(row[name]), self.without, self.steps)
            )
        if any(row[name] is not None for name in new):
            self._begin_agreement()

    def _begin_agreement(self) -> None:
        names = [name for name, each in self._columns.items() if each and type(each.channel) is NumberChannel]
        if 1 < len(names) <= MOST_COLUMNS and "agreement" not in self.without:
            is_same = self._agreement and self._agreement.names == names
            self._agreement = self._agreement if is_same else Agreement(names)

    def to_state(self) -> State:
        """Return everything about this detector, as a tree of JSON values and arrays."""
        return {
            "threshold": self.threshold,
            "steps": self.steps,
            "without": self.without,
            "columns": [[name, column and column.to_state()] for name, column in self._columns.items()],
            "agreement": self._agreement and self._agreement.to_state(),
            "clock": asdict(self._clock),
            "rows": self._rows,
            "records": [list(astuple(self._pauses)), list(astuple(self._disagreement))],
            "is_silence_told": self._is_silence_told,
            "broke_silence": self._broke_silence,
            "marks": self._marks,
        }

    @classmethod
    def from_state(cls, state: State) -> "Detector":
        try:
            detector = cls(state["threshold"], state["steps"], state["without"])
            detector._clock = Clock(**state["clock"])
            (detector._learn_anew if "channels" in state else detector._restore)(state)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise SemdbError(f"the state of a detector is incomplete or altered ({error!r})") from error
        return detector

    def _restore(self, state: State) -> None:
        for name, saved in state["columns"]:
            self._columns[name] = column = WatchedColumn(saved["kind"], self.without, self.steps) if saved else None
            if column:
                column.restore(saved)
        self._agreement = Agreement.from_state(state["agreement"]) if state["agreement"] else None
        self._pauses, self._disagreement = Runs(*state["records"][0]), Incident(*state["records"][1])
        self._rows, self._is_silence_told, self._marks = state["rows"], state["is_silence_told"], list(state["marks"])
        self._broke_silence = bool(state["broke_silence"])

    def _learn_anew(self, state: State) -> None:
        """From a state of version 1."""
        self._columns, self._rows = dict.fromkeys(dict(state["seen"])), max(dict(state["seen"]).values(), default=0)
        for name, kind, saved in state["channels"]:
            self._columns[name] = column = WatchedColumn(kind, self.without, self.steps)
            for value in remembered(kind, saved):
                column.observe(value, -math.inf, "", 1.0)
        self._begin_agreement()

    def save(self, path: PathLike) -> None:
        """Write a file from which `load` goes on exactly as this detector would."""
        write_archive(path, _KIND, _VERSION, self.to_state(), compress=True)

    @classmethod
    def load(cls, path: PathLike) -> "Detector":
        return cls.from_state(read_archive(path, _KIND, _VERSION))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.to_state(),)


def _by_column(outlooks: dict[str | None, Outlook]) -> Any:
    return [{name: outlook[part] for name, outlook in outlooks.items()} for part in range(4)]


@functools.cache
def _bar_for(columns: int) -> float:
    """Among more columns, chance alone brings more evidence."""
    return 1 + min(tuning.FOR_EACH_COLUMN * math.log(columns or 1), tuning.FOR_ALL_COLUMNS)


def _kind_of(cell: float | str) -> str:
    return CategoryChannel.kind if isinstance(cell, str) else NumberChannel.kind


def _number(given: Any) -> float | None:
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if abs(number) > LARGEST:
        raise SemdbError(f"a value must be text, None, or a number within ±{LARGEST:g}, not {given!r}")
    return None if math.isnan(number) else number


def _seconds(time: date | float) -> float:
    if type(time) is float and math.isfinite(time):
        return time
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if isinstance(time, date):
        return datetime(time.year, time.month, time.day, tzinfo=UTC).timestamp()
    return finite("a time that is not a date", time)
