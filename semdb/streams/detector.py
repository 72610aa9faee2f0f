"""The `Detector`: anomaly scores and forecasts for one stream, with a call for each row. Its parts are in `detect`."""

import functools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict
from datetime import date
from typing import Any, NamedTuple

from semdb.archive import State, read_archive, write_archive
from semdb.checks import finite, whole
from semdb.errors import SemdbError, did_you_mean
from semdb.files import PathLike
from semdb.streams.detect import tuning
from semdb.streams.detect.agreement import Agreement, agreement_among
from semdb.streams.detect.clock import ON_TIME, Clock
from semdb.streams.detect.clock_changes import HOUR, is_skipped_hour, second_at
from semdb.streams.detect.column import WatchedColumn, kind_of
from semdb.streams.detect.incidents import (
    CHANGES,
    END,
    START,
    Incident,
    IncidentChange,
    RowVerdict,
    score_of,
    silence_end,
    silence_start,
)
from semdb.streams.detect.inputs import LARGEST, Observation, as_time, as_value
from semdb.streams.detect.marks import MARKS, NORMAL, UNMARKED, MarkedSpan
from semdb.streams.detect.model import Estimates
from semdb.streams.detect.policy import AlarmPolicy
from semdb.streams.detect.run_lengths import RunLengths
from semdb.streams.settings import DEFAULT_THRESHOLD, MOST_STEPS
from semdb.streams.upgrades import VERSION, upgraded_detector

PARTS = ("level", "cycle", "shape", "surprise", "stuck", "agreement", "memory")

_Values = dict[str | None, Any]  # a row by column. The name None is that of a bare value

_FILE_KIND = "stream detector"
_REVIEW_ROWS = 64  # after so many, the rows of an hour and the columns that may agree are worked out again


class Reading(NamedTuple):
    """What a detector made of one row. For a row given as a mapping, what is said of its values is in mappings too."""

    anomaly_score: float  # from 0 to 1
    alarm: bool  # an incident starts here, or gets much worse
    reason: str  # empty unless there is an alarm
    forecast: Any  # the next row's value; None until there has been one
    forecasts: Any  # a list of the next `steps` values
    timing: str  # "gap", "repeated" or "late" if the row's time was odd
    incident: str  # "start", "worse", "ongoing", "end" or empty
    expected: Any  # what this row's value was judged against; None in the first rows
    expected_range: Any  # low and high
    forecast_ranges: Any  # an 80% interval for each of `forecasts`
    changes: tuple[IncidentChange, ...]  # the incidents that start, get worse or end here


class Detector:
    """An online anomaly detector and forecaster for one stream, which need not be told its range, unit or period.

    `threshold` is the score that raises an alarm, `steps` how many rows ahead to forecast, and `without` names any of
    `PARTS` to switch off. A number raises an alarm only if it is off in `direction`, which is "up", "down" or "both",
    and by at least `min_change`, which is an amount, or a share of the expected value such as "10%".
    """

    def __init__(
        self,
        threshold: float = DEFAULT_THRESHOLD,
        steps: int = 1,
        without: Collection[str] = (),
        *,
        direction: str = "both",
        min_change: float | str = 0.0,
    ) -> None:
        self.threshold = finite("threshold", threshold)
        if not 0 < self.threshold < 1:
            raise SemdbError(f"threshold must be between 0 and 1, not {threshold}")
        self.steps = whole("steps", steps, 1, MOST_STEPS)
        self.without = [without] if isinstance(without, str) else sorted(without)
        for part in self.without:
            if part not in PARTS:
                raise SemdbError(f"a detector has no part '{part}'{did_you_mean(part, PARTS)}")
        self._policy = AlarmPolicy.of(self.threshold, direction, min_change)
        self.direction = direction
        self.min_change = min_change
        self._rows = 0
        self._columns: dict[str | None, WatchedColumn | None] = {}  # a column is None until it has had a value
        self._agreement: Agreement | None = None
        self._disagreement = Incident()
        self._clock = Clock()
        self._pauses = RunLengths()  # between rows
        self._silent_since: float | None = None  # the start of a silence that `silence` has reported
        self._broke_silence = False  # the latest row did
        self._spans: list[MarkedSpan] = []  # earliest first

    def step(self, value: Observation, time: date | float | None = None) -> Reading:
        """Score and learn a number, a label, or a mapping of column names to these. None and NaN are missing.

        `time` may be a date, a datetime or a number in any unit. It serves to notice gaps and silence.
        """
        values: _Values
        if type(value) is not float and isinstance(value, Mapping):  # the first test is far quicker
            is_mapping, values = True, dict(value.items())
        else:
            is_mapping, values = False, {None: value}
        given_time = None if time is None else as_time(time)
        self._admit(values)

        self._rows += 1
        now = self._rows if given_time is None else given_time
        mark = self._mark_within(now, now) if self._spans else UNMARKED
        verdict = RowVerdict()
        if self._broke_silence:  # that row had the start, so this one has the end
            verdict.phase = END
            self._broke_silence = False
        timing = ON_TIME if given_time is None else self._advance_clock(given_time, verdict)
        estimates = self._judge_columns(values, now, mark, verdict)
        if is_mapping and self._rows % _REVIEW_ROWS == 0:
            self._review_agreement()
        if self._agreement:
            self._judge_agreement(self._agreement, values, now, mark, verdict)

        if is_mapping:
            expected, expected_range, forecasts, forecast_ranges = _by_column(estimates)
            forecast = {name: steps[0] for name, steps in forecasts.items()}
        else:
            expected, expected_range, forecasts, forecast_ranges = estimates[None]
            forecast = forecasts[0]
        fields = (
            score_of(verdict.evidence),
            bool(verdict.reason),
            verdict.reason,
            forecast,
            forecasts,
            timing,
            verdict.phase,
            expected,
            expected_range,
            forecast_ranges,
            verdict.changes,
        )
        return tuple.__new__(Reading, fields)  # in half the time of `Reading(*fields)`

    @property
    def silent_after(self) -> float | None:
        """The time at which the stream will have been silent too long, if no row comes. None while that is unknown."""
        since = self._clock.latest
        if since is None or self._rows <= tuning.WARM_UP or not self._clock.step:
            return None
        limit = self._pauses.limit(tuning.MISSING_ROWS * self._clock.step)
        for span in self._spans:  # a silence that reaches a marked span is counted from its end
            if span.since <= since + limit:
                since = max(since, span.until)
        return since + limit

    def silence(self, now: date | float) -> IncidentChange | None:
        """Return the start of a silence, once, if the stream has had no row for too long. Ask while no row comes."""
        silent_after = self.silent_after
        if self._silent_since is not None or silent_after is None or as_time(now) < silent_after:
            return None
        self._silent_since = silent_after
        return silence_start(silent_after)

    def mark(self, kind: str, since: date | float, until: date | float) -> None:
        """Say that a span, past or to come, is "normal" or is "maintenance". Without times, give the rows' numbers.

        Neither raises an alarm. What is normal is learned as such, and maintenance never is.
        """
        if kind not in MARKS:
            raise SemdbError(f"a span is marked as normal or as maintenance, not as {kind!r}")
        span = MarkedSpan(kind, as_time(since), as_time(until))
        if span.until < span.since:
            raise SemdbError(f"the span from {since} to {until} ends before it begins")
        if span in self._spans:
            return
        self._spans = sorted([*self._spans, span], key=lambda each: each.since)
        for column in self._begun_columns():
            column.model.mark(span)
        if self._agreement:
            self._agreement.mark(span)

    def ends_of_open_incidents(self) -> list[IncidentChange]:
        """Return an end for each incident of the values that is going on, for a stream that will have no more rows."""
        incidents = {name: column.incident for name, column in self._columns.items() if column}
        ends = [incident.change(END, name, incident.reason) for name, incident in incidents.items() if incident.is_open]
        return [*ends, self._disagreement_change(END)] if self._disagreement.is_open else ends

    def name_column(self, name: str) -> None:
        """Give a name to the bare values so far, so that the stream can go on with mappings."""
        if None in self._columns:
            self._columns = {name: self._columns[None]}

    # The steps of `step`

    def _admit(self, values: _Values) -> None:
        """Make each of a row's values a `Value`, and add its new columns. A bad row is refused before any change."""
        if self._columns and (None in values) != (None in self._columns):
            raise SemdbError("a detector takes either bare values or mappings of them, not both")
        new_names = []
        for name, given in values.items():
            column = self._columns.get(name)
            if column and column.numbers and type(given) is float and abs(given) <= LARGEST:
                continue  # nearly every value is so
            values[name] = value = as_value(given)
            if not column:
                new_names.append(name)
            elif value is not None and column.model.kind != kind_of(value):
                place = "this stream" if name is None else f"column '{name}'"
                raise SemdbError(f"{place} began with a {column.model.kind}, so cannot take {given!r}")
        if new_names:
            self._add_columns({name: values[name] for name in new_names})

    def _add_columns(self, first_values: _Values) -> None:
        for name, value in first_values.items():
            self._columns[name] = None if value is None else WatchedColumn(kind_of(value), self.without, self.steps)
        if any(value is not None for value in first_values.values()):
            self._review_agreement()

    def _review_agreement(self) -> None:
        """Judge together the columns of numbers. Counters are left out, since they part ways when one restarts."""
        models = {name: column.numbers for name, column in self._columns.items() if column}
        names = [name for name, numbers in models.items() if numbers and not numbers.is_counter]
        if not (self._agreement and self._agreement.names == names) and not self._disagreement.is_open:
            self._agreement = agreement_among(names, self.without)

    def _advance_clock(self, now: float, verdict: RowVerdict) -> str:
        """Judge the pause before a row, let forecasts stand in for missed rows, and return the row's timing."""
        clock = self._clock
        if clock.latest is not None and now > clock.latest:
            self._judge_pause(clock.latest, now, verdict)
        if self._silent_since is not None:
            if not verdict.changes:  # the rows were only slow to arrive
                verdict.changes = (silence_end(self._silent_since),)
            self._silent_since = None

        timing, missed_rows = clock.advance(now)
        if missed_rows or self._rows % _REVIEW_ROWS == 0:
            rows_an_hour = HOUR * second_at(now) / clock.step if clock.step else 0.0
            for column in self._begun_columns():
                column.model.rows_an_hour = rows_an_hour
                if missed_rows:
                    column.skip(missed_rows)
        return timing

    def _judge_pause(self, since: float, now: float, verdict: RowVerdict) -> None:
        pauses, step = self._pauses, self._clock.step
        pauses.current = now - since
        slack = tuning.MISSING_ROWS * step
        if pauses.current > slack and is_skipped_hour(since, now, step):
            pauses.current = step
        silent_after = self.silent_after if pauses.current > slack else None
        if silent_after is not None and now >= silent_after:
            is_reported = self._silent_since is not None
            verdict.break_silence(pauses.evidence(slack), self._silent_since or silent_after, is_reported)
            self._broke_silence = True
        mark = self._mark_within(since, now) if self._spans else UNMARKED
        pauses.end(NORMAL if not mark and self._rows <= tuning.WARM_UP else mark, slack, now, HOUR * second_at(now))

    def _judge_columns(
        self, values: _Values, now: float, mark: str, verdict: RowVerdict
    ) -> dict[str | None, Estimates]:
        """Give each column its value, add what it says to the verdict, and return its estimates."""
        correction = _correction_for(len(self._columns))
        by_column = {}
        for name, column in self._columns.items():
            if column is None:
                by_column[name] = Estimates(None, None, [None] * self.steps, [None] * self.steps)
                continue
            value = values.get(name)
            evidence = column.observe(value, now, mark, correction)
            by_column[name] = estimates = column.model.estimates()
            if evidence > verdict.evidence:
                verdict.evidence = evidence
            if evidence >= self._policy.trigger or column.incident.is_open:
                verdict.add(*column.follow_incident(name, value, estimates, now, mark, self._policy))
        return by_column

    def _judge_agreement(
        self, agreement: Agreement, values: _Values, now: float, mark: str, verdict: RowVerdict
    ) -> None:
        numbers: list[Any] = [values.get(name) for name in agreement.names]
        evidence = 0.0
        if None not in numbers:
            are_calm = verdict.evidence < tuning.CALM and not verdict.phase
            evidence = agreement.observe(numbers, now, mark, are_calm)
        verdict.evidence = max(verdict.evidence, evidence)
        incident = self._disagreement
        phase = incident.advance(math.inf if mark else self._policy.trigger, now, evidence)
        if phase == START:
            incident.reason = agreement.reason()
        verdict.add(phase, self._disagreement_change(phase) if phase in CHANGES else None)

    def _disagreement_change(self, kind: str) -> IncidentChange:
        return self._disagreement.change(kind, None, self._disagreement.reason)._replace(is_of_stream=True)

    def _mark_within(self, since: float, until: float) -> str:
        return next((span.mark for span in self._spans if span.overlaps(since, until)), UNMARKED)

    def _begun_columns(self) -> Iterator[WatchedColumn]:
        return filter(None, self._columns.values())

    # Saving

    def to_state(self) -> State:
        """Return everything about this detector, as a tree of JSON values and arrays."""
        return {
            "version": VERSION,
            "threshold": self.threshold,
            "steps": self.steps,
            "direction": self.direction,
            "min_change": self.min_change,
            "without": self.without,
            "rows": self._rows,
            "columns": [[name, column.to_state() if column else None] for name, column in self._columns.items()],
            "agreement": self._agreement.to_state() if self._agreement else None,
            "disagreement": asdict(self._disagreement),
            "clock": asdict(self._clock),
            "pauses": asdict(self._pauses),
            "silent_since": self._silent_since,
            "broke_silence": self._broke_silence,
            "spans": [list(span) for span in self._spans],
        }

    @classmethod
    def from_state(cls, state: State) -> "Detector":
        """Rebuild a detector from any release's `to_state`."""
        try:
            state = upgraded_detector(state)
            settings = {name: state[name] for name in ("threshold", "steps", "without", "direction", "min_change")}
            detector = cls(**settings)
            detector._restore(state)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise SemdbError(f"the state of a detector is incomplete or altered ({error!r})") from error
        return detector

    def _restore(self, state: State) -> None:
        self._rows = state["rows"]
        for name, saved in state["columns"]:
            self._columns[name] = WatchedColumn.from_state(saved, self.without, self.steps) if saved else None
        self._agreement = Agreement.from_state(state["agreement"]) if state["agreement"] else None
        self._disagreement = Incident(**state["disagreement"])
        self._clock = Clock(**state["clock"])
        self._pauses = RunLengths(**state["pauses"])
        self._silent_since = state["silent_since"]
        self._broke_silence = bool(state["broke_silence"])
        self._spans = [MarkedSpan(*span) for span in state["spans"]]

    def save(self, path: PathLike) -> None:
        """Write a file from which `load` goes on exactly as this detector would."""
        write_archive(path, _FILE_KIND, VERSION, self.to_state(), compress=True)

    @classmethod
    def load(cls, path: PathLike) -> "Detector":
        """Read what `save` wrote, in this release or an earlier one."""
        return cls.from_state(read_archive(path, _FILE_KIND, VERSION))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.to_state(),)


def _by_column(estimates: dict[str | None, Estimates]) -> list[Any]:
    """Each field of the columns' estimates, as a mapping by column."""
    return [{name: each[field] for name, each in estimates.items()} for field in range(len(Estimates._fields))]


@functools.cache
def _correction_for(columns: int) -> float:
    """What each column's evidence is divided by, so that more columns raise no more alarms by chance."""
    return 1 + min(tuning.FOR_EACH_COLUMN * math.log(columns or 1), tuning.FOR_ALL_COLUMNS)
