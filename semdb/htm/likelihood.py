"""Anomaly likelihood (Ahmad, Lavin, Purdy and Agha 2017): is the memory more surprised than it usually is?"""

import math
from collections import deque

import numpy as np

from semdb.archive import State
from semdb.checks import between, whole
from semdb.htm.checks import MAX_BITS, stored_array
from semdb.htm.part import Part

_LEAST_SPREAD = 0.025  # one column in 40, so that a stray burst in a well learned stream is no alarm


class AnomalyLikelihood(Part):
    """Compares the mean of the last `window` anomalies with a normal distribution of such means.

    The distribution follows about the last `history` steps. The answer is 0.5 for the first `warm_up` steps, and
    the first half of those is left out of the distribution, as a new memory is surprised by everything.
    """

    kind = "anomaly-likelihood"

    def __init__(self, *, window: int = 10, history: int = 5000, warm_up: int = 400) -> None:
        self.window = whole("window", window, 1, 10_000)
        self.history = whole("history", history, 2, MAX_BITS)
        self.warm_up = whole("warm_up", warm_up, 2, MAX_BITS)
        self._recent: deque[float] = deque(maxlen=self.window)
        self._steps = 0
        self._mean = self._variance = 0.0

    def compute(self, anomaly: float, learn: bool = True) -> float:
        """Return a number from 0 to 1, of which 0.5 is usual. With `learn` off, the distribution stays as it is."""
        self._recent.append(between("an anomaly", anomaly, 0, 1))
        excess = math.fsum(self._recent) / len(self._recent) - self._mean
        spreads = excess / max(math.sqrt(self._variance), _LEAST_SPREAD) if self._steps >= self.warm_up else 0.0
        if learn:
            self._steps += 1
            if (cases := self._steps - self.warm_up // 2) > 0:
                rate = 1 / min(cases, self.history)
                self._mean += rate * excess
                self._variance = (1 - rate) * (self._variance + rate * excess * excess)
        return math.erfc(-spreads / math.sqrt(2)) / 2

    def _learned(self) -> State:
        recent = np.array(self._recent, np.float64)
        return {"recent": recent, "steps": self._steps, "mean": self._mean, "variance": self._variance}

    def _restore(self, learned: State) -> None:
        self._recent.extend(stored_array(learned, "recent", np.float64, (None,), 0, 1).tolist())
        self._steps = whole("steps", learned["steps"], 0, 2**62)
        self._mean = between("mean", learned["mean"], -1, 2)  # rounding can pass 0 and 1
        self._variance = between("variance", learned["variance"], 0, 1)
