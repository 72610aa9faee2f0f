"""Predictors turn a memory's cells back into what users care about, some steps ahead."""

from collections import deque

import numpy as np

from semdb.archive import State
from semdb.errors import SemdbError
from semdb.htm.checks import between, finite, stored_array, whole
from semdb.htm.encoders.categories import Symbol, as_symbol
from semdb.htm.memory import MAX_CELLS
from semdb.htm.part import Part
from semdb.htm.sdr import SDR, Indices, indices_of

_NAME = "the predictor"
_LARGEST = float(np.finfo(np.float64).max)


class Predictor(Part):
    """Each cell learns what came `steps` after it was active. `rate` is the weight of the latest case."""

    def __init__(self, cells: int, steps: int = 1, *, rate: float = 0.2) -> None:
        self.cells = whole("cells", cells, 1, MAX_CELLS)
        self.steps = whole("steps", steps, 0, 100_000)
        self.rate = between("rate", rate, 0.0001, 1)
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


class SymbolPredictor(Predictor):
    """Predicts text or whole numbers as labels. A cell keeps its `slots` strongest, so memory is bounded."""

    kind = "symbol-predictor"

    def __init__(self, cells: int, steps: int = 1, *, rate: float = 0.2, slots: int = 16) -> None:
        super().__init__(cells, steps, rate=rate)
        self.slots = whole("slots", slots, 1, 2**28 // self.cells)
        self._symbols: list[Symbol] = []
        self._numbers: dict[Symbol, int] = {}
        self._held = np.zeros((self.cells, self.slots), np.int32)
        self._weights = np.zeros((self.cells, self.slots), np.float32)

    def learn(self, cells: SDR, symbol: Symbol) -> None:
        """Give this step's cells and this step's symbol."""
        symbol = as_symbol(symbol)
        earlier = self._earlier_cells(cells)
        number = self._numbers.setdefault(symbol, len(self._symbols))
        if number == len(self._symbols):
            self._symbols.append(symbol)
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
        votes = np.bincount(self._held[active].ravel(), self._weights[active].ravel())
        voted = np.flatnonzero(votes)
        ranked = voted[np.argsort(-votes[voted], kind="stable")]
        shares = (votes[ranked] / votes.sum()).tolist()
        return {self._symbols[number]: share for number, share in zip(ranked.tolist(), shares, strict=True)}

    def _learned(self) -> State:
        own = {"symbols": list(self._symbols), "held": self._held.copy(), "weights": self._weights.copy()}
        return super()._learned() | own

    def _restore(self, learned: State) -> None:
        super()._restore(learned)
        self._symbols = [as_symbol(symbol) for symbol in learned["symbols"]]
        self._numbers = {symbol: number for number, symbol in enumerate(self._symbols)}
        if len(self._numbers) != len(self._symbols):
            raise SemdbError("symbols holds the same symbol twice")
        shape, count = self._held.shape, len(self._symbols)
        self._held = stored_array(learned, "held", np.int32, shape, 0, max(count - 1, 0))
        self._weights = stored_array(learned, "weights", np.float32, shape, 0, 2 if count else 0)


class NumberPredictor(Predictor):
    """Predicts numbers in the units that it is given, with no range or buckets to choose."""

    kind = "number-predictor"

    def __init__(self, cells: int, steps: int = 1, *, rate: float = 0.2) -> None:
        super().__init__(cells, steps, rate=rate)
        self._means = np.zeros(self.cells)
        self._cases = np.zeros(self.cells, np.int64)

    def learn(self, cells: SDR, value: float) -> None:
        """Give this step's cells and this step's value."""
        number = finite("the value to learn", value)
        earlier = self._earlier_cells(cells)
        self._cases[earlier] += 1
        rates = np.maximum(1 / self._cases[earlier], self.rate)
        means = self._means[earlier]
        self._means[earlier] = np.where(means == number, number, means * (1 - rates) + number * rates)

    def predict(self, cells: SDR) -> float | None:
        """Return the median of what the cells expect, or None if they have learned nothing."""
        active = indices_of(cells, self.cells, _NAME)
        expected = self._means[active[self._cases[active] > 0]]
        return float(np.sort(expected)[len(expected) // 2]) if len(expected) else None

    def _learned(self) -> State:
        return super()._learned() | {"means": self._means.copy(), "cases": self._cases.copy()}

    def _restore(self, learned: State) -> None:
        super()._restore(learned)
        self._means = stored_array(learned, "means", np.float64, (self.cells,), -_LARGEST, _LARGEST)
        self._cases = stored_array(learned, "cases", np.int64, (self.cells,), 0, 2**62)
