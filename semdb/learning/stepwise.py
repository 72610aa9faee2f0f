"""Stepwise regression: chooses a few of many terms, and fits their weights together. Both kinds of rule use it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from semdb.learning import tuning
from semdb.values.vectors import Floats, Ints


class Fit(NamedTuple):
    """The terms that were chosen, by their numbers."""

    terms: Ints
    weights: Floats


class Regression:
    """A log-likelihood that depends on the weighted sum of some terms.

    A subclass defines `predict`, `slopes`, `curvature` and `are_alike`, and sets `ridge`. That has each term's penalty
    on its squared weight, which keeps a weight small unless the data insist.
    """

    ridge: Floats

    def predict(self, terms: Ints, weights: Floats) -> tuple[Any, float]:
        """What these weights predict, and the log-likelihood of the data."""
        raise NotImplementedError

    def slopes(self, terms: Ints | slice, predictions: Any) -> Floats:
        """The first derivatives of the log-likelihood by the weights of these terms."""
        raise NotImplementedError

    def curvature(self, terms: Ints, predictions: Any) -> Floats:
        """Minus its second derivatives."""
        raise NotImplementedError

    def whole_curvature(self, predictions: Any) -> Floats:
        """The same for all terms. It may be rough, since it only suggests which to try."""
        return self.curvature(np.arange(len(self.ridge)), predictions)

    def are_alike(self, terms: Ints) -> Any:
        """For each two of these terms, whether a reader would take one for a repeat of the other."""
        raise NotImplementedError

    def are_contrary(self, terms: Ints, weights: Floats) -> Any:
        """For each term, whether its weight says the opposite of what a reader would see by counting."""
        return False

    def fitted(self, terms: Ints, weights: Floats, steps: int = 12) -> Fit:
        return Fit(terms, self._newton(terms, weights, steps)[0])

    def best_first(self, fit: Fit, baseline: Fit) -> Fit:
        """In the order in which they would be added to a baseline, so that each does most of what is left to do."""
        predictions, count = self.predict(*baseline)[0], len(fit.terms)
        curvature = self.curvature(fit.terms, predictions) + np.diag(self.ridge[fit.terms])
        present = np.flatnonzero(np.isin(fit.terms, baseline.terms))
        free = np.full(count, -1.0)  # so that every term is added in the end
        added = _best_additions(self.slopes(fit.terms, predictions), curvature, present, count - len(present), free)
        order = np.append(added, present)
        return Fit(fit.terms[order], fit.weights[order])

    def selected(self, fit: Fit, most: int, costs: Floats, additions: Iterable[int]) -> Fit:
        """In each round, add so many of the most promising terms, fit, and drop those that are not worth their cost."""
        costs = costs.copy()
        for count in additions:
            predictions = self.predict(*fit)[0]
            slopes = self.slopes(slice(None), predictions)
            slopes[fit.terms] -= self.ridge[fit.terms] * fit.weights
            curvature = self.whole_curvature(predictions) + np.diag(self.ridge)
            new = _best_additions(slopes, curvature, fit.terms, count, costs)
            terms, weights = np.append(fit.terms, new), np.append(fit.weights, np.zeros(len(new)))
            fit = self._pruned(terms, weights, most, costs)
            if not len(new):
                break
        return fit

    def _pruned(self, terms: Ints, weights: Floats, most: int, costs: Floats) -> Fit:
        """Fit, and drop the weakest terms: those that confuse, are not worth their cost, or are beyond the `most`.

        The cost of one that confuses becomes infinite, so that it is not tried again.
        """
        weights, covariance = self._newton(terms, weights, tuning.NEWTON_STEPS)
        count, are_alike = len(terms), self.are_alike(terms) & ~np.eye(len(terms), dtype=bool)
        while len(terms):
            surplus = _worth(weights, covariance) - costs[terms]
            is_confusing = are_alike.any(axis=0) | self.are_contrary(terms, weights)
            if is_confusing.any():
                weakest = int(np.where(is_confusing, surplus, np.inf).argmin())
                costs[terms[weakest]] = np.inf
            elif surplus[weakest := int(surplus.argmin())] >= 0 and len(terms) <= most:
                break
            shift, is_kept = covariance[weakest] / covariance[weakest, weakest], np.arange(len(terms)) != weakest
            weights = (weights - shift * weights[weakest])[is_kept]
            covariance = (covariance - np.outer(shift, covariance[weakest]))[is_kept][:, is_kept]
            terms, are_alike = terms[is_kept], are_alike[is_kept][:, is_kept]
        return self.fitted(terms, weights, 2) if len(terms) < count else Fit(terms, weights)

    def _newton(self, terms: Ints, weights: Floats, steps: int) -> tuple[Floats, Floats]:
        """Better weights by Newton's method, and their covariance."""
        ridge = self.ridge[terms]

        def tried(weights: Floats) -> tuple[Any, float]:
            predictions, likelihood = self.predict(terms, weights)
            return predictions, likelihood - float(ridge @ weights**2) / 2

        predictions, likelihood = tried(weights)
        for _ in range(steps):
            covariance = np.linalg.inv(self.curvature(terms, predictions) + np.diag(ridge)).astype(np.float64)
            slopes = self.slopes(terms, predictions) - ridge * weights
            change = covariance @ slopes
            is_settled = slopes @ change < tuning.SETTLED
            while (result := tried(weights + change))[1] < likelihood and slopes @ change > tuning.SETTLED / 100:
                change /= 3
            weights, (predictions, likelihood) = weights + change, result
            if is_settled:
                break
        return weights, covariance


def correlations(values: Any) -> Floats:
    """Between each two rows of an array. A row that never varies has 0 with every other."""
    centred = values - values.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T
    deviations = np.sqrt(covariance.diagonal()) + 1e-9
    return np.asarray(covariance / np.outer(deviations, deviations), np.float64)


def _best_additions(slopes: Floats, curvature: Floats, present: Ints, most: int, costs: Floats) -> Ints:
    """The terms that would raise the log-likelihood most, one after another, while each raises it by its cost.

    A term gets no credit for what the earlier ones can do, so a near repeat of one of them is not chosen.
    """
    slopes, own = slopes.copy(), curvature.diagonal().copy()
    factors = np.zeros((len(present) + most, len(slopes)))  # the rows of a Cholesky factor, as far as it has come
    taken: list[int] = []
    for turn in range(len(factors)):
        if turn < len(present):
            term = int(present[turn])
        else:
            surplus = slopes**2 / (2 * own) - costs
            surplus[taken] = -1
            if surplus[term := int(surplus.argmax())] <= 0:
                break
        factors[turn] = (curvature[term] - factors[:turn, term] @ factors[:turn]) / np.sqrt(own[term])
        slopes -= factors[turn] * (slopes[term] / np.sqrt(own[term]))
        own = np.maximum(own - factors[turn] ** 2, 1e-6 * curvature.diagonal())
        taken.append(term)
    return np.array(taken[len(present) :], np.int64)


def _worth(weights: Floats, covariance: Floats) -> Floats:
    """The log-likelihood that would be lost without each term, if the others were fitted again."""
    return weights**2 / (2 * covariance.diagonal())
