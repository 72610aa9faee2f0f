"""Chooses a few of the suggested rules, and fits their weights together."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from semdb.learning import tuning
from semdb.learning.rows.boosting import Suggestions, Term
from semdb.learning.rows.design import Design
from semdb.learning.rows.targets import Target
from semdb.learning.stepwise import Regression, correlations
from semdb.values.vectors import Floats, Ints

Weights = dict[Term, float]
_LOOSE = 0.01  # the ridge of a base score, which needs only to stay finite


class RowRegression(Regression):
    """Logistic regression for classes, or least squares for a number, on whether each rule holds."""

    def __init__(self, design: Design, terms: list[Term], rows: Ints, target: Target, truth: Floats) -> None:
        self._target, self._truth = target, truth
        self._holds = np.array([design.holds(term.rule, rows) for term in terms], np.float32)
        self._outputs = np.array([term.output for term in terms])
        self.ridge = np.array([tuning.ROW_RIDGE if term.rule else _LOOSE for term in terms])
        leanings = self.slopes(slice(None), truth.mean(axis=1, keepdims=True))
        self._leanings = np.where([bool(term.rule) for term in terms], leanings, 0)

    def predict(self, terms: Ints, weights: Floats) -> tuple[Any, float]:
        by_output = np.zeros((len(self._truth), len(terms)), np.float32)
        by_output[self._outputs[terms], np.arange(len(terms))] = weights
        predictions = self._target.predicted((by_output @ self._holds[terms]).astype(np.float64))
        return predictions, float(self._target.log_likelihoods(predictions, self._truth).sum())

    def slopes(self, terms: Ints | slice, predictions: Any) -> Floats:
        by_output = self._holds[terms] @ (self._truth - predictions).astype(np.float32).T
        slopes: Floats = by_output[np.arange(len(by_output)), self._outputs[terms]].astype(np.float64)
        return slopes

    def curvature(self, terms: Ints, predictions: Any) -> Floats:
        return self._target.curvature(self._holds[terms], self._outputs[terms], predictions)

    def are_contrary(self, terms: Ints, weights: Floats) -> Any:
        """A rule for `late` that holds mostly for punctual rows only corrects other rules, and reads as nonsense."""
        return weights * self._leanings[terms] < 0

    def are_alike(self, terms: Ints) -> Any:
        """Two rules for one output are alike if they split the rows in nearly the same way."""
        is_close = np.abs(correlations(self._holds[terms])) > tuning.ALIKE_RULES
        return is_close & (self._outputs[terms, None] == self._outputs[terms])


def learned_weights(
    design: Design, target: Target, rows: Ints, suggested: Suggestions, most: int, style: tuning.Style
) -> Weights:
    """The weights of at most `most` of the suggested rules, best first, and of the empty rules: the base scores."""
    bases = [Term((), output) for output in target.free_outputs]
    terms = [*bases, *suggested.terms]
    blend = style.smoothing * suggested.predictions + (1 - style.smoothing) * target.truth[:, rows]
    regression = RowRegression(design, terms, rows, target, blend)
    costs = np.array([style.cost + style.cost_a_test * (len(term.rule) - 1) for term in terms])
    costs *= (1 + len(rows) / tuning.ROWS_TO_DOUBLE_COST) * target.noise(suggested.predictions, rows)
    costs[: len(bases)] = -np.inf
    start = regression.fitted(np.arange(len(bases)), np.zeros(len(bases)))
    additions = [max(round(share * most), 1) for share in tuning.ROW_ADDITIONS]
    fit = regression.best_first(regression.selected(start, most + len(bases), costs, additions), start)
    weights = {terms[term]: float(weight) for term, weight in zip(fit.terms, fit.weights, strict=True)}
    return _as_exceptions(design, weights, rows)


def _as_exceptions(design: Design, weights: Weights, rows: Ints) -> Weights:
    """The same scores, with each lone test that most rows pass turned round, as what is unusual reads better."""
    turned: Weights = defaultdict(float)
    for term, weight in weights.items():
        opposite = design.opposite(term.rule[0]) if len(term.rule) == 1 else None
        if opposite is not None and design.holds(term.rule, rows).mean() > 0.5:
            turned[term._replace(rule=(opposite,))] -= weight
            turned[term._replace(rule=())] += weight
        else:
            turned[term] += weight
    return dict(turned)


def scores_of(design: Design, target: Target, weights: Weights, rows: Ints) -> Floats:
    """By output and row."""
    scores = np.zeros((len(target.truth), len(rows)))
    for term, weight in weights.items():
        scores[term.output] += weight * design.holds(term.rule, rows)
    return scores
