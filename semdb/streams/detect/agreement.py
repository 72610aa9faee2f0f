"""Whether columns of numbers still agree with each other, by their Mahalanobis distance (Hotelling's T²)."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np

from semdb.archive import State
from semdb.htm.checks import stored_array
from semdb.streams.detect import tuning
from semdb.streams.detect.marks import MAINTENANCE, MarkedSpan
from semdb.streams.detect.numbers import NumberModel
from semdb.values.vectors import Floats

_MOST_COLUMNS = 100
_BATCH = 32  # rows, after which the mean and covariance are brought up to date
_RIDGE = 1e-3  # of the correlations, so that columns which are copies can be inverted


class Agreement:
    """Gives the evidence that the named columns, which go together, have parted ways.

    Each column's own model sees how far it is from its mean. So only the part of the distance that the correlations
    add is judged here, as a column of numbers of its own.
    """

    def __init__(self, names: list[Any]) -> None:
        self.names = names
        self._model = NumberModel(without=("cycle", "shape", "surprise"), steps=1)
        self._rows = 0  # in the mean and covariance
        self._batch: list[list[float]] = []  # the rows that are still to join them
        self._mean = np.zeros(len(names))
        self._covariance = np.zeros((len(names), len(names)))
        self._z_scores: Floats = np.zeros(len(names))  # of the latest row
        self._invert()

    def observe(self, values: list[float], time: float, mark: str, are_calm: bool) -> float:
        """Learn a row, and return the evidence against it. `are_calm` says that no column is unusual by itself."""
        self._z_scores = z_scores = ((values - self._mean) * self._scales).clip(-1e30, 1e30)
        if not are_calm:
            return 0.0
        evidence = 0.0
        if self._rows >= 2 * _BATCH:
            squared_distance = float(z_scores @ self._precision @ z_scores)
            mean_square = float(z_scores @ z_scores) / len(values)
            disagreement = (max(squared_distance, 0) / max(mean_square, 1)) ** 0.5
            evidence = self._model.observe(disagreement, time, mark) * tuning.AGREEMENT_WEIGHT
            if not self._model.is_high():  # to agree unusually well is no fault
                evidence = 0.0
        if mark != MAINTENANCE and evidence < tuning.CALM:
            self._batch.append(values)
            if len(self._batch) == _BATCH:
                self._learn_batch()
        return evidence

    def reason(self) -> str:
        """Name the two columns of the latest row that the others explain least."""
        unexplained = abs(self._precision @ self._z_scores) / np.sqrt(self._precision.diagonal())
        first, second = sorted(np.argsort(-unexplained)[:2].tolist())
        return f"{self.names[first]} and {self.names[second]} disagree"

    def mark(self, span: MarkedSpan) -> None:
        """Take in what the user says of a span, as far as it is past."""
        self._model.mark(span)

    def _learn_batch(self) -> None:
        rows = np.array(self._batch)
        self._batch = []
        self._rows += len(rows)
        share = len(rows) / min(self._rows, tuning.AGREEMENT_ROWS)
        shift = rows.mean(axis=0) - self._mean
        self._mean = self._mean + share * shift
        within = np.cov(rows, rowvar=False, bias=True)
        self._covariance = (1 - share) * (self._covariance + share * np.outer(shift, shift)) + share * within
        self._invert()

    def _invert(self) -> None:
        """Work out the scales that give z-scores, which are 0 for a constant column, and the inverse correlations."""
        deviations = np.sqrt(self._covariance.diagonal())
        varies = deviations > 1e-12 * abs(self._mean)
        self._scales = np.divide(1, deviations, np.zeros_like(deviations), where=varies)
        correlations = self._covariance * self._scales * self._scales[:, None]
        np.fill_diagonal(correlations, 1 + _RIDGE)
        self._precision = np.linalg.inv(correlations)

    def to_state(self) -> State:
        """Return all that has been learned, as a tree of JSON values and arrays."""
        return {
            "names": self.names,
            "model": self._model.to_state(),
            "rows": self._rows,
            "batch": list(self._batch),
            "mean": self._mean.copy(),
            "covariance": self._covariance.copy(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild what `to_state` gave."""
        agreement = cls(state["names"])
        size = len(agreement.names)
        agreement._model.restore(state["model"])
        agreement._rows = state["rows"]
        agreement._batch = list(state["batch"])
        agreement._mean = stored_array(state, "mean", np.float64, (size,), -np.inf, np.inf)
        agreement._covariance = stored_array(state, "covariance", np.float64, (size, size), -np.inf, np.inf)
        agreement._invert()
        return agreement


def agreement_among(names: list[Any], without: Collection[str]) -> Agreement | None:
    """Begin to judge these columns of numbers together, unless they are too few or too many, or that part is off."""
    if 1 < len(names) <= _MOST_COLUMNS and "agreement" not in without:
        return Agreement(names)
    return None
