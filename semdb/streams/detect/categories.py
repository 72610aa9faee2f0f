"""The model of a column of labels."""

from collections.abc import Collection
from typing import ClassVar

from semdb.archive import State
from semdb.htm import SymbolPredictor
from semdb.streams.detect import tuning
from semdb.streams.detect.marks import MAINTENANCE, MarkedSpan
from semdb.streams.detect.model import Estimates
from semdb.streams.detect.order import CELLS, OrderModel

_LABELS_A_CELL = 4  # that a predictor keeps


class CategoryModel:
    """Judges and forecasts a column of labels. It is a `ColumnModel`.

    A label is unusual if it is new after many rows with no new one, or if it comes out of order. A temporal memory
    learns the order, and a predictor for each step ahead reads the forecast from its cells.
    """

    kind: ClassVar[str] = "category"

    def __init__(self, without: Collection[str], steps: int) -> None:
        self._judges_order = "memory" not in without
        self._order = OrderModel()
        self._predictors = [
            SymbolPredictor(CELLS, step, rate=tuning.LABEL_RATE, slots=_LABELS_A_CELL) for step in range(1, steps + 1)
        ]
        self._labels: dict[str, float] = {}  # with the evidence against the next sight of each; longest unseen first
        self._rows_since_new = 0
        self._expected: str | None = None
        self._forecasts: list[str | None] = [None] * steps
        self._reason = ""

    def observe(self, value: str, time: float, mark: str) -> float:
        """Learn a label, and return the evidence against it."""
        disorder = self._order.observe_label(value)
        if not self._judges_order:
            disorder = 0.0
        reason = "rare category" if value in self._labels else "new category"
        novelty = self._novelty(value, mark)
        self._reason = reason if novelty >= min(disorder, 1) else "unfamiliar sequence"
        self._forecast(value)
        return max(novelty, disorder)

    def skip(self, rows: int) -> None:
        """Do nothing. Labels are events, so a pause between them means nothing."""

    def mark(self, span: MarkedSpan) -> None:
        """Do nothing. Labels keep no times, so a span that is past cannot be found."""

    def estimates(self) -> Estimates:
        """Return the label that was expected, and the forecasts. Labels have no ranges."""
        return Estimates(self._expected, None, list(self._forecasts), [None] * len(self._forecasts))

    def reason(self, value: str) -> str:
        """Say whether the latest label is new, rare or out of order."""
        return self._reason

    def _novelty(self, label: str, mark: str) -> float:
        """Remember a label, and return the evidence that it is new or rare."""
        self._rows_since_new += 1
        next_time = 0.0
        if label in self._labels:
            novelty = self._labels.pop(label)
        else:
            novelty = (self._rows_since_new / tuning.SETTLED_ROWS) ** 0.5
            self._rows_since_new = 0
            if novelty >= 1 and not mark:
                next_time = min(novelty, tuning.RARE_LABEL_EVIDENCE)
        self._labels[label] = novelty if mark == MAINTENANCE else next_time
        if len(self._labels) > tuning.NEAR_MEMORY:
            del self._labels[next(iter(self._labels))]
        return novelty

    def _forecast(self, label: str) -> None:
        """Teach the predictors a label, and forecast each step. Where they know nothing, the label is repeated."""
        cells = self._order.cells
        learned = label if len(self._labels) < tuning.NEAR_MEMORY else ""  # ids would fill the predictors without end
        self._expected = self._forecasts[0]
        self._forecasts = []
        for predictor in self._predictors:
            predictor.learn(cells, learned)
            likeliest = next(iter(predictor.predict(cells)), "")
            self._forecasts.append(str(likeliest) or label)

    def to_state(self) -> State:
        """Return all that has been learned, as a tree of JSON values and arrays."""
        return {
            "order": self._order.to_state(),
            "predictors": [predictor.to_state() for predictor in self._predictors],
            "labels": list(self._labels.items()),
            "rows_since_new": self._rows_since_new,
            "expected": self._expected,
            "forecasts": list(self._forecasts),
        }

    def restore(self, state: State) -> None:
        """Take up what `to_state` gave, which may have been for another number of steps."""
        self._order = OrderModel.from_state(state["order"])
        self._labels = dict(state["labels"])
        self._rows_since_new = state["rows_since_new"]
        self._expected = state["expected"]
        for step, saved in enumerate(state["predictors"][: len(self._predictors)]):
            self._predictors[step] = SymbolPredictor.from_state(saved)
            self._forecasts[step] = state["forecasts"][step]
