"""Whether columns of numbers still agree with each other, by their Mahalanobis distance (Hotelling's T²)."""

from typing import Any

import numpy as np

from semdb.archive import State
from semdb.htm.checks import stored_array
from semdb.streams.detect import tuning
from semdb.streams.detect.episodes import MAINTENANCE
from semdb.streams.detect.numbers import NumberChannel
from semdb.values.vectors import Floats

MOST_COLUMNS = 100
_BATCH, _ROWS = 32, 2_000  # the moments are brought up to date this often, and fade over so many rows
_RIDGE = 1e-3  # of the correlations, so that columns which are copies can be inverted


class Agreement:
    """Only the part of the distance that the correlations add is judged, as a column of its own."""

    def __init__(self, names: list[Any]) -> None:
        self.names, self._channel = names, NumberChannel(("cycle", "movement", "shape"), 1)
        self._rows, self._waiting = 0, list[list[float]]()
        self._mean, self._covariance = np.zeros(len(names)), np.zeros((len(names),) * 2)
        self._invert()

    def _invert(self) -> None:
        deviations = np.sqrt(self._covariance.diagonal())
        self._scales = np.divide(1, deviations, np.zeros_like(deviations), where=deviations > 1e-12 * abs(self._mean))
        correlations = self._covariance * self._scales * self._scales[:, None]
        np.fill_diagonal(correlations, 1 + _RIDGE)
        self._precision = np.linalg.inv(correlations)

    def observe(self, values: list[float], time: float, mark: str, is_sound: bool) -> float:
        """Give the evidence that they disagree. `is_sound` says that no column is unusual by itself."""
        self._scores: Floats = ((values - self._mean) * self._scales).clip(-1e30, 1e30)
        distance, apart = float(self._scores @ self._precision @ self._scores), float(self._scores @ self._scores)
        evidence = 0.0
        if is_sound and self._rows >= 2 * _BATCH:
            level = (max(distance, 0) / max(apart / len(values), 1)) ** 0.5
            evidence = self._channel.observe(level, time, mark) * tuning.AGREEMENT * self._channel.is_high()
        if is_sound and mark != MAINTENANCE and evidence < tuning.CALM:
            self._waiting.append(values)
            if len(self._waiting) == _BATCH:
                self._learn()
        return evidence

    def _learn(self) -> None:
        rows, self._waiting = np.array(self._waiting), []
        self._rows += len(rows)
        share = len(rows) / min(self._rows, _ROWS)
        moved = rows.mean(axis=0) - self._mean
        self._mean = self._mean + share * moved
        within = np.cov(rows, rowvar=False, bias=True)
        self._covariance = (1 - share) * (self._covariance + share * np.outer(moved, moved)) + share * within
        self._invert()

    def reason(self) -> str:
        """It names the two columns that the others explain least."""
        unexplained = abs(self._precision @ self._scores) / np.sqrt(self._precision.diagonal())
        first, second = sorted(np.argsort(-unexplained)[:2].tolist())
        return f"{self.names[first]} and {self.names[second]} disagree"

    def mark(self, mark: str, since: float, until: float) -> None:
        self._channel.mark(mark, since, until)

    def to_state(self) -> State:
        return {
            "names": self.names,
            "channel": self._channel.to_state(),
            "rows": self._rows,
            "waiting": list(self._waiting),
            "moments": np.vstack([self._mean, self._covariance]),
        }

    @classmethod
    def from_state(cls, state: State) -> "Agreement":
        self, size = cls(state["names"]), len(state["names"])
        self._channel.restore(state["channel"])
        self._rows, self._waiting = state["rows"], list(state["waiting"])
        moments = stored_array(state, "moments", np.float64, (size + 1, size), -np.inf, np.inf)
        self._mean, self._covariance = moments[0], moments[1:]
        self._invert()
        return self
