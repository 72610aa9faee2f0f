"""One watched column, with every kind of evidence against its values."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any, Self

from semdb.archive import State
from semdb.streams.detect import tuning
from semdb.streams.detect.categories import CategoryModel
from semdb.streams.detect.incidents import Incident
from semdb.streams.detect.inputs import Value
from semdb.streams.detect.marks import NORMAL
from semdb.streams.detect.model import ColumnModel
from semdb.streams.detect.numbers import NumberModel
from semdb.streams.detect.order import OrderModel, hops
from semdb.streams.detect.run_lengths import RunLengths

_MODELS: dict[str, type[NumberModel | CategoryModel]] = {model.kind: model for model in (NumberModel, CategoryModel)}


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
        self._last_number: float | None = None
        self._equal_runs = RunLengths()
        self._missing_runs = RunLengths()
        self._order: OrderModel | None = None  # only for numbers that hop, since it is slow and tells nothing of others
        self._reason = ""  # if the latest evidence was not the model's

    def observe(self, value: Any, time: float, mark: str, correction: float) -> float:
        """Learn a value, or None, and return the evidence against it.

        The model's evidence is divided by `correction`, since among many columns chance alone brings some.
        """
        if value is None:
            self.model.skip(1)
            self._missing_runs.current += 1
            self._reason = "no value"
            return self._run_evidence(self._missing_runs, tuning.MISSING_ROWS)

        self._rows += 1
        self._reason = ""
        evidence = self.model.observe(value, time, mark) / correction
        is_warming_up = self._rows <= tuning.WARM_UP
        run_mark = NORMAL if is_warming_up else mark
        if self._missing_runs.current:
            self._missing_runs.end(run_mark)
        if self.numbers is None:
            return 0.0 if is_warming_up else evidence

        if value == self._last_number:
            self._equal_runs.current += 1
            stuck = 0.0 if "stuck" in self._without else self._run_evidence(self._equal_runs, tuning.STUCK_ROWS)
            if stuck > evidence:
                evidence, self._reason = stuck, "stuck at one value"
        elif self._equal_runs.current:
            self._equal_runs.end(run_mark)
        self._last_number = value

        if self._order:
            disorder = self._order.observe_number(value)
            if disorder > evidence:
                evidence, self._reason = disorder, "unfamiliar sequence"
        if self._rows % tuning.HOP_ROWS == 0 or self._rows == tuning.HOP_FIRST_TEST:
            self._test_for_hopping(self.numbers)
        return evidence

    def reason(self, value: Value) -> str:
        """Say what is unusual about the latest value."""
        return self._reason or self.model.reason(value)

    def _run_evidence(self, runs: RunLengths, slack: int) -> float:
        is_how_the_stream_is = 2 * runs.current > self._rows  # it has gone on for half of the stream's life
        if self._rows <= tuning.WARM_UP or is_how_the_stream_is:
            return 0.0
        return runs.evidence(slack)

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
        column._last_number = state["last_number"]
        column.incident = Incident(**state["incident"])
        column._equal_runs = RunLengths(**state["equal_runs"])
        column._missing_runs = RunLengths(**state["missing_runs"])
        column._order = OrderModel.from_state(state["order"]) if state["order"] else None
        return column
