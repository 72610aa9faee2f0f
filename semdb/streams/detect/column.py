"""One watched column, with every kind of evidence against its values."""

import math
import statistics
from collections.abc import Collection
from dataclasses import asdict
from typing import Any, Self

from semdb.archive import State
from semdb.streams.detect import tuning
from semdb.streams.detect.categories import CategoryModel
from semdb.streams.detect.incidents import CHANGES, END, START, WORSE, Incident, IncidentChange
from semdb.streams.detect.inputs import Value
from semdb.streams.detect.marks import MAINTENANCE, NORMAL
from semdb.streams.detect.model import NEW_NORMAL, ColumnModel, Estimates
from semdb.streams.detect.numbers import NumberModel
from semdb.streams.detect.order import OrderModel, hops
from semdb.streams.detect.policy import AlarmPolicy
from semdb.streams.detect.run_lengths import RunLengths

_MODELS: dict[str, type[NumberModel | CategoryModel]] = {model.kind: model for model in (NumberModel, CategoryModel)}
_STUCK = "stuck at one value"


def kind_of(value: float | str) -> str:
    """The kind of column that holds such a value."""
    return CategoryModel.kind if isinstance(value, str) else NumberModel.kind


class WatchedColumn:
    """A column's model, its runs of missing and of equal values, and its latest incident.

    The evidence against a row is the strongest that any of them gives. `kind` is that of the model.
    """

    def __init__(self, kind: str, without: Collection[str], steps: int) -> None:
        self.model: ColumnModel = _MODELS[kind](without, steps)
        self.numbers = self.model if isinstance(self.model, NumberModel) else None
        self.incident = Incident()
        self._without = without
        self._rows = 0  # that had a value
        self._ticks = 0  # those, and the rows that were missing
        self._last_number: float | None = None
        self._equal_runs = RunLengths()
        self._missing_runs = RunLengths()
        self._order: OrderModel | None = None  # only for numbers that hop, since it is slow and tells nothing of others
        # Of the latest row:
        self._sudden = 0.0  # the evidence against it, but for that of a climb
        self._steady = 0.0  # that of a climb
        self._reason = ""  # if the sudden evidence was not the model's
        self._has_run_too_long = False  # whether or not that is still taken as evidence

    def observe(self, value: Any, time: float, mark: str, correction: float) -> float:
        """Learn a value, or None, and return the evidence against it.

        The model's evidence is divided by `correction`, since among many columns chance alone brings some.
        Chance very seldom brings a surprise or a missed beat, so those are divided by far less.
        """
        self._ticks += 1
        self._has_run_too_long = False
        if value is None:
            self.model.skip(1)
            self._missing_runs.current += 1
            self._reason = "no value"
            self._sudden = self._run_evidence(self._missing_runs, tuning.MISSING_ROWS)
            return self._sudden

        self._rows += 1
        self._reason = ""
        evidence = self.model.observe(value, time, mark)
        self._sudden = evidence / correction
        if correction > 1 and evidence > tuning.EXCUSED_EVIDENCE and self.numbers:
            lone_correction = 1 + tuning.LONE_CORRECTION_SHARE * (correction - 1)
            self._sudden = max(self._sudden, min(evidence, self.numbers.lone_evidence) / lone_correction)
        if self._missing_runs.current:
            self._end_run(self._missing_runs, tuning.MISSING_ROWS, mark)
        if self.numbers is None:
            if self._rows <= tuning.WARM_UP:
                self._sudden = 0.0
            return self._sudden

        if value == self._last_number:
            self._equal_runs.current += 1
            self._judge_equal_run(self.numbers)
        elif self._equal_runs.current:
            is_from_the_start = self._rows - self._equal_runs.current <= tuning.WARM_UP / 2
            self._end_run(self._equal_runs, tuning.STUCK_ROWS, NORMAL if is_from_the_start else mark)
        self._last_number = value

        if self._order:
            disorder = self._order.observe_number(value)
            if disorder > self._sudden:
                self._sudden, self._reason = disorder, "unfamiliar sequence"
        if self._rows % tuning.HOP_ROWS == 0 or self._rows == tuning.HOP_FIRST_TEST:
            self._test_for_hopping(self.numbers)
        self._steady = self.numbers.climb.evidence
        return self._sudden if self._sudden > self._steady else self._steady

    def skip(self, rows: int) -> None:
        """Take note that so many rows never came."""
        self._ticks += rows
        self.model.skip(rows)

    # The incident

    def follow_incident(
        self, name: str | None, value: Value, estimates: Estimates, now: float, mark: str, policy: AlarmPolicy
    ) -> tuple[str, IncidentChange | None]:
        """Advance the incident by the latest row. Return the row's phase, and the change to report, if there is one."""
        incident = self.incident
        sudden, steady = self._evidence_that_matters(value, estimates, policy)
        trigger = math.inf if mark else policy.trigger
        phase = incident.advance(trigger, now, sudden, steady, value)
        if steady or phase == WORSE:  # it has not settled after all
            incident.adopted = ""
        elif self.model.adopted and value is not None:
            incident.adopted = self.model.adopted
        if phase not in CHANGES:
            return phase, None

        expected, expected_range = estimates[:2]
        if phase == END:
            has_not_recovered = mark != MAINTENANCE and self._has_not_recovered()
            reason = NEW_NORMAL if has_not_recovered else incident.adopted or incident.reason
        elif self.numbers and sudden < trigger:
            reason = "climbing steadily" if self.numbers.climb.sign > 0 else "falling steadily"
            expected, expected_range = self.numbers.before_climb()
        else:
            reason = self._reason or self.model.reason(value)
        if phase == START:
            incident.reason = reason
            if (
                self.numbers
                and not self.numbers.is_counter
                and isinstance(expected, float)
                and isinstance(value, float)
            ):
                incident.set_out_from(expected, self.numbers.usual_levels(), value)

        low, high = expected_range or (None, None)
        return phase, incident.change(phase, name, reason)._replace(value=value, expected=expected, low=low, high=high)

    def _evidence_that_matters(self, value: Value, estimates: Estimates, policy: AlarmPolicy) -> tuple[float, float]:
        """The sudden and the steady evidence. Each is 0 if it is of a change that the user does not care about."""
        sudden, steady = self._sudden, self._steady
        if self.numbers and isinstance(value, float):
            expected, expected_range = estimates[:2]
            if expected_range and not self._reason and not policy.matters(value, float(expected or 0), expected_range):
                sudden = 0.0
            if steady and not policy.matters(value, *self.numbers.before_climb()):
                steady = 0.0
        return sudden, steady

    def _has_not_recovered(self) -> bool:
        """Whether the evidence has faded only because the column's new way has been learned."""
        if self._has_run_too_long:
            return self._sudden < 1
        if not self.numbers or self.numbers.is_in_episode:
            return False
        return self.incident.is_new_level(statistics.median(self.numbers.latest(tuning.CALM_ROWS).tolist()))

    # Runs, and order

    def _judge_equal_run(self, numbers: NumberModel) -> None:
        stuck = 0.0 if "stuck" in self._without else self._run_evidence(self._equal_runs, tuning.STUCK_ROWS)
        if stuck > self._sudden and not numbers.is_at_usual_constant():
            self._sudden, self._reason = stuck, _STUCK
        self._has_run_too_long &= self.incident.reason == _STUCK

    def _run_evidence(self, runs: RunLengths, slack: int) -> float:
        evidence = runs.evidence(slack)
        self._has_run_too_long = evidence >= 1
        is_how_the_stream_is = 2 * runs.current > self._rows  # it has gone on for half of the stream's life
        return 0.0 if self._rows <= tuning.WARM_UP or is_how_the_stream_is else evidence

    def _end_run(self, runs: RunLengths, slack: int, mark: str) -> None:
        runs.end(NORMAL if self._rows <= tuning.WARM_UP else mark, slack, self._ticks, self.model.rows_an_hour)

    def _test_for_hopping(self, numbers: NumberModel) -> None:
        """Keep a model of order, with levels that suit the latest values, for as long as those hop."""
        if "memory" in self._without:
            return
        values = numbers.latest(tuning.HOP_ROWS)
        if not hops(values):
            self._order = None
        elif not (self._order and self._order.suits(values)):
            self._order = OrderModel.of_numbers(values)

    def to_state(self) -> State:
        """Return all that has been learned, as a tree of JSON values and arrays."""
        return {
            "kind": self.model.kind,
            "model": self.model.to_state(),
            "rows": self._rows,
            "ticks": self._ticks,
            "last_number": self._last_number,
            "incident": asdict(self.incident),
            "equal_runs": asdict(self._equal_runs),
            "missing_runs": asdict(self._missing_runs),
            "order": self._order.to_state() if self._order else None,
        }

    @classmethod
    def from_state(cls, state: State, without: Collection[str], steps: int) -> Self:
        """Rebuild a column from `to_state`, with its detector's settings."""
        column = cls(state["kind"], without, steps)
        column.model.restore(state["model"])
        column._rows = state["rows"]
        column._ticks = state["ticks"]
        column._steady = column.numbers.climb.evidence if column.numbers else 0.0
        column._last_number = state["last_number"]
        column.incident = Incident(**state["incident"])
        column._equal_runs = RunLengths(**state["equal_runs"])
        column._missing_runs = RunLengths(**state["missing_runs"])
        column._order = OrderModel.from_state(state["order"]) if state["order"] else None
        return column
