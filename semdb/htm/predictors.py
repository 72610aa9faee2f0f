"""Predictors turn a memory's cells back into what users care about, some steps ahead."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.checks import between, finite, whole
from semdb.errors import SemdbError
from semdb.htm.checks import stored_array
from semdb.htm.encoders.categories import Symbol, as_symbol
from semdb.htm.encoders.embedding import Floats, Numbers
from semdb.htm.memory import MAX_CELLS
from semdb.htm.part import Part
from semdb.htm.sdr import SDR, Indices, indices_of

_NAME = "the predictor"
_MAX_WEIGHTS = 2**28
_SUMMABLE = 1e290  # regression keeps within this, so that no sum overflows
_LARGEST = float(np.finfo(np.float64).max)
_SETTLED_CASES = 20  # of one cell, after which the range of the values seen means something


class Predictor(Part):
    """Each cell learns what came `steps` after it was active. `rate` is the weight of the latest case."""

    _highest_rate = 1

    def __init__(self, cells: int, steps: int = 1, *, rate: float = 0.2) -> None:
        self.cells = whole("cells", cells, 1, MAX_CELLS)
        self.steps = whole("steps", steps, 0, 100_000)
        self.rate = between("rate", rate, 0.0001, self._highest_rate)
        self._recent: deque[Indices] = deque()

    def reset(self) -> None:
        """End the sequence, so that the next values are not credited to its cells."""
        self._recent.clear()

    def _earlier_cells(self, cells: SDR) -> Indices:
        """Note the cells of this step, and return those of `steps` ago: none, early in a sequence."""
        self._recent.append(indices_of(cells, self.cells, _NAME))
        return self._recent.popleft() if len(self._recent) > self.steps else np.zeros(0, np.int32)

    def _learned(self) -> State:
        return {"recent": list(self._recent)}

    def _restore(self, learned: State) -> None:
        whole("the number of recent steps", len(learned["recent"]), 0, self.steps)
        self._recent.extend(SDR(self.cells, indices).indices for indices in learned["recent"])


class LabelPredictor(Predictor):
    """Predicts text or whole numbers, which it numbers as they come."""

    def __init__(self, cells: int, steps: int, rate: float) -> None:
        super().__init__(cells, steps, rate=rate)
        self._symbols: list[Symbol] = []
        self._numbers: dict[Symbol, int] = {}

    @property
    def symbols(self) -> list[Symbol]:
        """Every symbol that it has been given."""
        return list(self._symbols)

    def _number_of(self, symbol: Symbol) -> int:
        number = self._numbers.setdefault(symbol, len(self._symbols))
        if number == len(self._symbols):
            self._symbols.append(symbol)
        return number

    def _shares(self, votes: NDArray[np.number]) -> dict[Symbol, float]:
        voted = np.flatnonzero(votes)
        ranked = voted[np.argsort(-votes[voted], kind="stable")]
        shares = (votes[ranked] / votes.sum()).tolist()
        return {self._symbols[number]: share for number, share in zip(ranked.tolist(), shares, strict=True)}

    def _learned(self) -> State:
        return super()._learned() | {"symbols": list(self._symbols)}

    def _restore(self, learned: State) -> None:
        super()._restore(learned)
        self._symbols = [as_symbol(symbol) for symbol in learned["symbols"]]
        self._numbers = {symbol: number for number, symbol in enumerate(self._symbols)}
        if len(self._numbers) != len(self._symbols):
            raise SemdbError("symbols holds the same symbol twice")


class SymbolPredictor(LabelPredictor):
    """Predicts text or whole numbers as labels. A cell keeps its `slots` strongest, so memory is bounded."""

    kind = "symbol-predictor"

    def __init__(self, cells: int, steps: int = 1, *, rate: float = 0.2, slots: int = 16) -> None:
        super().__init__(cells, steps, rate)
        self.slots = whole("slots", slots, 1, _MAX_WEIGHTS // self.cells)
        self._held = np.zeros((self.cells, self.slots), np.int32)
        self._weights = np.zeros((self.cells, self.slots), np.float32)

    def learn(self, cells: SDR, symbol: Symbol) -> None:
        """Give this step's cells and this step's symbol."""
        symbol = as_symbol(symbol)
        earlier = self._earlier_cells(cells)
        number = self._number_of(symbol)
        weights = self._weights[earlier] * np.float32(1 - self.rate)
        holding = self._held[earlier] == number
        slots = np.where(holding, -1, weights).argmin(axis=1)  # its own slot, else the weakest
        rows = np.arange(len(earlier))
        weights[rows, slots] = weights[rows, slots] * holding[rows, slots] + np.float32(self.rate)
        self._weights[earlier] = weights
        self._held[earlier, slots] = number

    def predict(self, cells: SDR) -> dict[Symbol, float]:
        """Return each symbol's share of the cells' votes, best first; empty if they have learned nothing."""
        active = indices_of(cells, self.cells, _NAME)
        return self._shares(np.bincount(self._held[active].ravel(), self._weights[active].ravel()))

    def _learned(self) -> State:
        return super()._learned() | {"held": self._held.copy(), "weights": self._weights.copy()}

    def _restore(self, learned: State) -> None:
        super()._restore(learned)
        shape, count = self._held.shape, len(self._symbols)
        self._held = stored_array(learned, "held", np.int32, shape, 0, max(count - 1, 0))
        self._weights = stored_array(learned, "weights", np.float32, shape, 0, 2 if count else 0)


class Classifier(LabelPredictor):
    """Softmax regression from an SDR to a label, with a weight for each bit and label.

    A wrong answer moves a label's score by up to `rate`, however many bits are on.
    """

    kind = "classifier"
    _highest_rate = 1000

    def __init__(self, cells: int, steps: int = 0, *, rate: float = 1.5) -> None:
        super().__init__(cells, steps, rate)
        self._weights = np.zeros((self.cells, 0), np.float32)  # with spare room for more labels

    def learn(self, cells: SDR, symbol: Symbol) -> None:
        """Give this step's bits and this step's label."""
        symbol = as_symbol(symbol)
        if symbol not in self._numbers and len(self._symbols) == self._weights.shape[1]:
            self._make_room()
        earlier = self._earlier_cells(cells)
        number = self._number_of(symbol)
        if len(earlier):
            errors = -self._probabilities(earlier)
            errors[number] += 1
            self._weights[earlier, : len(errors)] += (errors * (self.rate / len(earlier))).astype(np.float32)

    def predict(self, cells: SDR) -> dict[Symbol, float]:
        """Return each label's probability, best first; empty if no bit is on or no label is known."""
        active = indices_of(cells, self.cells, _NAME)
        return self._shares(self._probabilities(active)) if self._symbols and len(active) else {}

    def _probabilities(self, active: Indices) -> NDArray[np.float64]:
        scores = self._weights.take(active, axis=0).sum(axis=0, dtype=np.float64)[: len(self._symbols)]
        odds: NDArray[np.float64] = np.exp(np.maximum(scores - scores.max(), -700))  # so that none rounds to 0
        return odds / float(odds.sum())

    def _make_room(self) -> None:
        held = len(self._symbols)
        more = min(held // 2 + 2, _MAX_WEIGHTS // self.cells - held)
        if more < 1:
            raise SemdbError(f"a classifier of {self.cells:,} bits holds {held:,} labels; a SymbolPredictor holds more")
        self._weights = np.pad(self._weights, ((0, 0), (0, more)))

    def _learned(self) -> State:
        return super()._learned() | {"weights": self._weights[:, : len(self._symbols)].copy()}

    def _restore(self, learned: State) -> None:
        super()._restore(learned)
        self._weights = stored_array(learned, "weights", np.float32, (self.cells, len(self._symbols)), -1e30, 1e30)


class NumberPredictor(Predictor):
    """Predicts numbers in the units that it is given, with no range or buckets to choose.

    By "regression", the answer is the mean of the cells' weights, and they share out its error (normalised least
    mean squares). By "median", each cell averages what followed it, and the middle one answers.
    """

    kind = "number-predictor"

    def __init__(self, cells: int, steps: int = 1, *, rate: float = 0.5, method: str = "regression") -> None:
        super().__init__(cells, steps, rate=rate)
        if not isinstance(method, str) or method not in ("regression", "median"):
            raise SemdbError(f"method must be 'regression' or 'median', not {method!r}")
        self.method = method
        self._means = np.zeros(self.cells)
        self._cases = np.zeros(self.cells, np.int64)
        self._lowest, self._highest = _LARGEST, -_LARGEST

    def learn(self, cells: SDR, value: float) -> None:
        """Give this step's cells and this step's value."""
        number = finite("the value to learn", value)
        earlier = self._earlier_cells(cells)
        if not len(earlier):
            return
        believed = self._believable(number) if self.method == "regression" else number
        self._lowest, self._highest = min(self._lowest, believed), max(self._highest, believed)
        if believed == number:
            self._cases[earlier] += 1
            update = self._averaged if self.method == "median" else self._corrected
            self._means[earlier] = update(self._means[earlier], self._cases[earlier], number)

    def predict(self, cells: SDR) -> float | None:
        """Return what the cells expect, or None if they have learned nothing."""
        active = indices_of(cells, self.cells, _NAME)
        expected = self._means[active[self._cases[active] > 0]]
        if not len(expected):
            return None
        if self.method == "median":
            return float(np.sort(expected)[len(expected) // 2])
        return min(max(_mean(expected), self._lowest), self._highest)  # a sum of effects can overshoot, as below zero

    def _believable(self, number: float) -> float:
        """The nearest value that at most doubles the range. A stray one would spoil the weights for long."""
        span = self._highest - self._lowest
        limited = min(max(number, self._lowest - span), self._highest + span) if span > 0 else number
        return limited if limited != number and self._cases.max() >= _SETTLED_CASES else number

    def _averaged(self, means: Floats, cases: Numbers, number: float) -> Floats:
        rates = np.maximum(1 / cases, self.rate)
        return np.where(means == number, number, means * (1 - rates) + number * rates)

    def _corrected(self, weights: Floats, cases: Numbers, number: float) -> Floats:
        """A seldom seen cell takes more of the error, so that what is special to a context is learned at once."""
        number = min(max(number, -_SUMMABLE), _SUMMABLE)
        weights = np.where(cases == 1, number, weights)
        shares = 1 / np.sqrt(cases)
        corrected: Floats = weights + self.rate * (number - _mean(weights)) / _mean(shares) * shares
        return corrected.clip(-_SUMMABLE, _SUMMABLE)

    def _learned(self) -> State:
        extremes = {"lowest": self._lowest, "highest": self._highest} if self.method == "regression" else {}
        return super()._learned() | {"means": self._means.copy(), "cases": self._cases.copy()} | extremes

    def _restore(self, learned: State) -> None:
        super()._restore(learned)
        self._means = stored_array(learned, "means", np.float64, (self.cells,), -_LARGEST, _LARGEST)
        self._cases = stored_array(learned, "cases", np.int64, (self.cells,), 0, 2**62)
        if self.method == "regression":
            self._lowest, self._highest = finite("lowest", learned["lowest"]), finite("highest", learned["highest"])


def _mean(values: Floats) -> float:
    """Exact when all are equal."""
    return float(values[0] + (values - values[0]).sum() / len(values))
