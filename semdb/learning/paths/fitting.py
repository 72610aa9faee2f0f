"""The likelihood of the right answers, as a conditional logit.

A row's score is the weighted sum of its terms' values, and the probabilities of a question's rows are the softmax of
their scores.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from semdb.learning import tuning
from semdb.learning.paths.choices import Choices
from semdb.learning.paths.terms import PathTerm, Term
from semdb.learning.stepwise import Regression, correlations
from semdb.values.vectors import Floats, Ints

_LOWEST_SCORE = -40  # below the best. Smaller odds are slow to calculate with, and make no difference


class ChoiceRegression(Regression):
    """For the first `count` questions of some choices. `values` has each term's value for each row."""

    def __init__(
        self, terms: list[Term], values: Any, choices: Choices, count: int, random: np.random.Generator
    ) -> None:
        self._paths = np.array([term.number if isinstance(term, PathTerm) else np.nan for term in terms])
        rows = int(choices.question.searchsorted(count))
        self.ridge = np.full(len(values), tuning.PATH_RIDGE)
        self._values, self._first_rows, self._random = values[:, :rows], choices.first_rows[:count], random
        self._offsets = np.log(choices.stands_for[:rows]).astype(np.float32)
        self._lengths = np.diff(self._first_rows, append=rows)

    def predict(self, terms: Ints, weights: Floats) -> tuple[Any, float]:
        scores = weights.astype(np.float32) @ self._values[terms] + self._offsets
        scores -= np.maximum.reduceat(scores, self._first_rows).repeat(self._lengths)
        odds = np.exp(np.maximum(scores, _LOWEST_SCORE))
        totals = np.add.reduceat(odds, self._first_rows)
        likelihood = (scores[self._first_rows] - np.log(totals)).sum(dtype=np.float64)
        return odds / totals.repeat(self._lengths), float(likelihood)

    def slopes(self, terms: Ints | slice, predictions: Any) -> Floats:
        surprises = -predictions
        surprises[self._first_rows] += 1
        slopes: Floats = (self._values[terms] @ surprises).astype(np.float64)
        return slopes

    def curvature(self, terms: Ints, predictions: Any) -> Floats:
        values = self._values[terms]
        values -= np.add.reduceat(values * predictions, self._first_rows, axis=1).repeat(self._lengths, axis=1)
        values *= np.sqrt(predictions)
        curvature: Floats = values @ values.T
        return curvature

    def are_alike(self, terms: Ints) -> Any:
        """Two forms of one path are alike, and so are two terms that give nearly the same values."""
        is_close = correlations(self._values[terms]) > tuning.ALIKE_PATHS
        return is_close | (self._paths[terms, None] == self._paths[terms])

    def whole_curvature(self, predictions: Any) -> Floats:
        """From how each right answer differs from a few rows that are drawn by their probabilities."""
        count, draws = len(self._first_rows), tuning.CURVATURE_DRAWS
        points = np.arange(count)[:, None] + (np.arange(draws) + self._random.random((count, 1))) / draws
        drawn = predictions.cumsum(dtype=np.float64).searchsorted(points.ravel())
        right = self._first_rows.repeat(draws)
        drawn = drawn.clip(right, right + self._lengths.repeat(draws) - 1)
        differences = self._values[:, drawn[drawn != right]] - self._values[:, right[drawn != right]]
        curvature: Floats = differences @ differences.T / (2 * draws)
        return curvature
