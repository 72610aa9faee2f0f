"""One column of labels: the evidence against each, and forecasts. A temporal memory learns their order."""

from collections.abc import Collection

from semdb.archive import State
from semdb.htm import SymbolPredictor
from semdb.streams.detect import tuning
from semdb.streams.detect.episodes import MAINTENANCE
from semdb.streams.detect.numbers import Outlook
from semdb.streams.detect.order import CELLS, OrderModel

_RATE, _SLOTS = 0.1, 4  # of a predictor


class CategoryChannel:
    kind = "category"

    def __init__(self, without: Collection[str], steps: int) -> None:
        self._uses_order, self._surprise = "memory" not in without, OrderModel()
        self._predictors = [SymbolPredictor(CELLS, step + 1, rate=_RATE, slots=_SLOTS) for step in range(steps)]
        self._labels: dict[str, float] = {}  # with the evidence against the next sight; the longest unseen first
        self._since_new = 0
        self._expected: str | None = None
        self._forecasts: list[str | None] = [None] * steps
        self._reason = ""

    def observe(self, label: str, time: float, mark: str) -> float:
        """Learn a label, and give the evidence against it."""
        disorder = self._surprise.at_label(label) * self._uses_order
        self._since_new += 1
        if label in self._labels:
            novelty, again, reason = self._labels.pop(label), 0.0, "rare category"
        else:
            novelty = (self._since_new / tuning.SETTLED_ROWS) ** 0.5
            again, reason, self._since_new = min(novelty, 1.2) * (novelty >= 1 and not mark), "new category", 0
        self._labels[label] = novelty if mark == MAINTENANCE else again
        if len(self._labels) > tuning.NEAR_MEMORY:
            del self._labels[next(iter(self._labels))]
        self._reason = reason if novelty >= min(disorder, 1) else "unfamiliar sequence"

        cells, self._expected = self._surprise.cells, self._forecasts[0]
        symbol = label if len(self._labels) < tuning.NEAR_MEMORY else ""  # ids would fill the predictors without end
        for predictor in self._predictors:
            predictor.learn(cells, symbol)
        self._forecasts = [str(next(iter(predictor.predict(cells)), "")) or label for predictor in self._predictors]
        return max(novelty, disorder)

    def skip(self, rows: int) -> None:
        """Labels are events, so a pause between them changes nothing."""

    def mark(self, mark: str, since: float, until: float) -> None:
        """Labels keep no times, so a span that is past changes nothing."""

    def outlook(self) -> Outlook:
        return self._expected, None, list(self._forecasts), [None] * len(self._forecasts)

    def reason(self, label: str) -> str:
        return self._reason

    def to_state(self) -> State:
        return {
            "surprise": self._surprise.to_state(),
            "predictors": [predictor.to_state() for predictor in self._predictors],
            "labels": list(self._labels.items()),
            "since_new": self._since_new,
            "forecasts": [self._expected, *self._forecasts],
        }

    def restore(self, state: State) -> None:
        self._surprise.restore(state["surprise"])
        self._labels, self._since_new = dict(state["labels"]), state["since_new"]
        self._expected, *forecasts = state["forecasts"]
        for step, saved in enumerate(state["predictors"][: len(self._predictors)]):
            self._predictors[step], self._forecasts[step] = SymbolPredictor.from_state(saved), forecasts[step]
