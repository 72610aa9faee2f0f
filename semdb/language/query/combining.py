"""How weights are put together: along the links of one solution, and across the ways to one answer."""

import numpy as np

from semdb.errors import SemdbError
from semdb.values.vectors import Floats, Ints

Weights = Floats | None  # None where each solution still has the weight that it started with


class Combine:
    """The default, `sum`: a solution weighs the product of its coefficients, and an answer the total of its ways."""

    name = "sum"
    neutral = 1.0  # the weight of a solution with no links
    merges_early = True  # solutions that have come to differ in nothing may be merged before further links
    ignores_repeats = False  # a way that comes twice counts as once

    def along(self, weights: Weights, coefficients: Floats | None, size: int) -> Weights:
        """The weights after one more link. `coefficients` is None where all are 1."""
        if weights is None or coefficients is None:
            return coefficients if weights is None else weights
        with np.errstate(all="ignore"):
            return weights * coefficients

    def across(self, answers: Ints, weights: Weights, count: int) -> Weights:
        """The weight of each of `count` answers. `answers` says to which one each way leads."""
        if weights is None and count == len(answers):
            return None
        return np.bincount(answers, weights, count).astype(np.float64, copy=False)

    def overall(self, weights: Weights, size: int) -> Weights:
        """`across`, where all `size` ways lead to one answer."""
        if weights is None:
            return np.array([float(size)]) if self is SUM else None
        return self.across(np.zeros(size, np.int64), weights, 1)

    def coefficients(self, weights: Weights, size: int) -> Floats | None:
        """Weights as the coefficients of kets, which are None where all are 1."""
        return np.full(size, self.neutral) if weights is None and self.neutral != 1 else weights

    def weights(self, coefficients: Floats | None, size: int) -> Weights:
        """The reverse of `coefficients`."""
        return self.along(None, coefficients, size)


class _Max(Combine):
    name, merges_early, ignores_repeats = "max", False, True  # a later coefficient below 0 would turn the order round

    def across(self, answers: Ints, weights: Weights, count: int) -> Weights:
        if weights is None:
            return None
        best = np.full(count, -np.inf)
        np.maximum.at(best, answers, weights)
        return best


class _Least(Combine):
    name, neutral, ignores_repeats = "least", 0.0, True

    def along(self, weights: Weights, coefficients: Floats | None, size: int) -> Weights:
        costs = np.ones(size) if coefficients is None else coefficients
        return costs if weights is None else weights + costs

    def across(self, answers: Ints, weights: Weights, count: int) -> Weights:
        if weights is None:
            return None
        best = np.full(count, np.inf)
        np.minimum.at(best, answers, weights)
        return best


class _NoisyOr(Combine):
    name, merges_early = "noisy-or", False

    def across(self, answers: Ints, weights: Weights, count: int) -> Weights:
        if weights is None:
            return None
        if (is_outside := (weights < 0) | (weights > 1)).any():
            raise SemdbError(f"noisy-or needs weights from 0 to 1, and one way weighs {weights[is_outside][0]:g}")
        misses = np.ones(count)
        np.multiply.at(misses, answers, 1 - weights)
        chances = 1 - misses
        is_alone = np.bincount(answers, minlength=count)[answers] == 1
        chances[answers[is_alone]] = weights[is_alone]  # 1 - (1 - x) is not quite x
        return chances


class _Exists(Combine):
    """For a question that is only about which solutions there are."""

    name, ignores_repeats = "exists", True

    def along(self, weights: Weights, coefficients: Floats | None, size: int) -> Weights:
        return None

    def across(self, answers: Ints, weights: Weights, count: int) -> Weights:
        return None


class _Datalog(_Max):
    """For a recursion that names no `combine`. Every weight is 1, or else 2, which marks a link of another weight."""

    name, merges_early = "datalog", True

    def along(self, weights: Weights, coefficients: Floats | None, size: int) -> Weights:
        if coefficients is None or (coefficients == 1).all():
            return weights
        marks = np.where(coefficients == 1, 1.0, 2.0)
        return marks if weights is None else np.maximum(weights, marks)


SUM, MAX, LEAST, NOISY_OR, EXISTS, DATALOG = Combine(), _Max(), _Least(), _NoisyOr(), _Exists(), _Datalog()
NAMED = {combine.name: combine for combine in (SUM, MAX, LEAST, NOISY_OR)}
