"""The model of a column of labels."""

from collections.abc import Collection
from dataclasses import astuple, dataclass, field
from typing import ClassVar

from semdb.archive import State
from semdb.htm import SymbolPredictor
from semdb.streams.detect import tuning
from semdb.streams.detect.cycles import turns_of_cycle
from semdb.streams.detect.marks import MAINTENANCE, NORMAL, MarkedSpan
from semdb.streams.detect.model import A_CYCLE, NEW_NORMAL, Estimates
from semdb.streams.detect.order import CELLS, OrderModel

_LABELS_A_CELL = 4  # that a predictor keeps


@dataclass
class _RareLabel:
    """A label whose first sight was unusual. It comes in *spells*, with many rows between them."""

    evidence: float  # against each later sight
    last_tick: int
    last_time: float
    spells: list[int] = field(default_factory=list)  # the ticks at which the latest began


class CategoryModel:
    """Judges and forecasts a column of labels. It is a `ColumnModel`.

    A label is unusual if it is new after many rows with no new one, and then at each later sight, until it
    lasts or proves to come on a cycle. A label is also unusual if it comes out of order. A temporal memory
    learns the order, and a predictor for each step ahead reads the forecast from its cells.
    """

    kind: ClassVar[str] = "category"

    def __init__(self, without: Collection[str], steps: int) -> None:
        self._judges_order = "memory" not in without
        self._order = OrderModel()
        self._predictors = [
            SymbolPredictor(CELLS, step, rate=tuning.LABEL_RATE, slots=_LABELS_A_CELL) for step in range(1, steps + 1)
        ]
        self.rows_an_hour = 0.0
        self.adopted = ""
        self._labels: dict[str, _RareLabel | None] = {}  # None for a normal one; longest unseen first
        self._ticks = 0  # the rows, with those that were missing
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
        novelty = self._novelty(value, time, mark)
        self._reason = reason if novelty >= min(disorder, 1) else "unfamiliar sequence"
        self._forecast(value)
        return max(novelty, disorder)

    def skip(self, rows: int) -> None:
        """Only count the rows. Labels are events, so a pause between them says nothing of their order."""
        self._ticks += rows

    def mark(self, span: MarkedSpan) -> None:
        """Learn the rare labels that were last seen in a span that is marked as normal."""
        for label, rare in self._labels.items():
            if rare and span.mark == NORMAL and span.overlaps(rare.last_time, rare.last_time):
                self._labels[label] = None

    def estimates(self) -> Estimates:
        """Return the label that was expected, and the forecasts. Labels have no ranges."""
        return Estimates(self._expected, None, list(self._forecasts), [None] * len(self._forecasts))

    def reason(self, value: str) -> str:
        """Say whether the latest label is new, rare or out of order."""
        return self._reason

    def _novelty(self, label: str, time: float, mark: str) -> float:
        """Remember a label, and return the evidence that it is new or rare."""
        self._ticks += 1
        self._rows_since_new += 1
        self.adopted = ""
        if label in self._labels:
            rare = self._labels.pop(label)
            novelty = rare.evidence if rare else 0.0
        else:
            novelty = (self._rows_since_new / tuning.SETTLED_ROWS) ** 0.5
            self._rows_since_new = 0
            is_rare = novelty >= 1 and self._ticks > tuning.WARM_UP
            rare = _RareLabel(min(novelty, tuning.RARE_LABEL_EVIDENCE), self._ticks, time) if is_rare else None
        if rare and mark != MAINTENANCE:
            self.adopted = self._follow_spells(rare, time)
        self._labels[label] = None if self.adopted or mark == NORMAL else rare
        if len(self._labels) > tuning.NEAR_MEMORY:
            del self._labels[next(iter(self._labels))]
        return novelty

    def _follow_spells(self, rare: _RareLabel, time: float) -> str:
        """Count a sight of a rare label. If that makes it normal, return why."""
        is_new_spell = not rare.spells or self._ticks - rare.last_tick > tuning.SPELL_GAP_ROWS
        rare.last_tick, rare.last_time = self._ticks, time
        if is_new_spell:
            rare.spells = [*rare.spells[-tuning.MOST_OCCURRENCES :], self._ticks]
            is_cycle = turns_of_cycle([(start, 1) for start in rare.spells], slack=1, hour=self.rows_an_hour)
            return A_CYCLE if is_cycle else ""
        return NEW_NORMAL if self._ticks - rare.spells[-1] >= min(tuning.NEW_NORMAL_ROWS, rare.spells[-1]) else ""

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
            "labels": [[label, list(astuple(rare)) if rare else None] for label, rare in self._labels.items()],
            "ticks": self._ticks,
            "rows_an_hour": self.rows_an_hour,
            "rows_since_new": self._rows_since_new,
            "expected": self._expected,
            "forecasts": list(self._forecasts),
        }

    def restore(self, state: State) -> None:
        """Take up what `to_state` gave, which may have been for another number of steps."""
        self._order = OrderModel.from_state(state["order"])
        self._labels = {label: _RareLabel(*rare) if rare else None for label, rare in state["labels"]}
        self._ticks = state["ticks"]
        self.rows_an_hour = state["rows_an_hour"]
        self._rows_since_new = state["rows_since_new"]
        self._expected = state["expected"]
        for step, saved in enumerate(state["predictors"][: len(self._predictors)]):
            self._predictors[step] = SymbolPredictor.from_state(saved)
            self._forecasts[step] = state["forecasts"][step]
