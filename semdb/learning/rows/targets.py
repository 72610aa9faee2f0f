"""What the rules for rows predict: one of a few classes, or a number. The two differ only in what this file says."""

from __future__ import annotations

from typing import Any

import numpy as np

from semdb.learning import tuning
from semdb.learning.clauses import Finding, Measure
from semdb.learning.rows.scales import Scale
from semdb.values.vectors import Floats, Ints


class Target:
    """It has a score for each *output*, which is a class or the one number. Arrays are by output and then by row."""

    truth: Floats
    labels: list[str]  # by output, the ket that holds its evidence
    free_outputs: list[int]  # those that rules are sought for
    baseline: str

    def base_scores(self, rows: Ints) -> Floats:
        """The best scores that know nothing of a row."""
        raise NotImplementedError

    def predicted(self, scores: Floats) -> Floats:
        raise NotImplementedError

    def firmness(self, predictions: Floats) -> Floats:
        """How fast each prediction changes with its score."""
        raise NotImplementedError

    def log_likelihoods(self, predictions: Floats, truth: Floats) -> Floats:
        raise NotImplementedError

    def noise(self, predictions: Floats, rows: Ints) -> float:
        """What a gain in `log_likelihoods` must be divided by, to be a true log-likelihood."""
        return 1.0

    def curvature(self, holds: Any, outputs: Ints, predictions: Floats) -> Floats:
        """Minus the second derivatives of the log-likelihood by the weights of some rules, given where they hold."""
        raise NotImplementedError

    def compared(self, predictions: Floats, plain: Floats, rows: Ints) -> tuple[list[Measure], Floats]:
        """How predictions do beside those of the baseline, and what they gain in log-probability in each row."""
        raise NotImplementedError

    def stated(self, output: int, weight: float) -> tuple[int, float]:
        """The output and the weight that a clause is written with."""
        raise NotImplementedError

    def record(self, output: int, rows: Ints, hidden: Ints) -> tuple[float | None, str]:
        """A clause's confidence, and its record in words, from the rows and the hidden rows that it holds for."""
        raise NotImplementedError

    def prior(self, scores: Floats) -> list[tuple[str, float]]:
        """The base scores, as they are written."""
        raise NotImplementedError

    def answer(self, evidence: str) -> str:
        """The expression that turns the evidence into an answer."""
        raise NotImplementedError

    def guesses(self, subjects: list[str], predictions: Floats) -> list[Finding]:
        """The best guess for each subject, surest first."""
        raise NotImplementedError

    def doubts(self, subjects: list[str], predictions: Floats) -> list[Finding]:
        """The facts of the subjects that differ from what is predicted, least likely first."""
        raise NotImplementedError


class Classes(Target):
    """Each row has one of a few labels. The scores are log-odds."""

    baseline = "the commonest class"

    def __init__(self, labels: list[str], classes: Ints) -> None:
        self.labels, self._classes = labels, classes
        self.truth = np.eye(len(labels))[:, classes]
        self.free_outputs = [1] if len(labels) == 2 else list(range(len(labels)))  # for one is against the other

    def base_scores(self, rows: Ints) -> Floats:
        scores: Floats = np.log(self.truth[:, rows].sum(axis=1) + 0.5)
        return scores

    def predicted(self, scores: Floats) -> Floats:
        odds = np.exp(scores - scores.max(axis=0))
        probabilities: Floats = odds / odds.sum(axis=0)
        return probabilities

    def firmness(self, predictions: Floats) -> Floats:
        return predictions * (1 - predictions)

    def log_likelihoods(self, predictions: Floats, truth: Floats) -> Floats:
        logs: Floats = (truth * np.log(predictions + 1e-12)).sum(axis=0)
        return logs

    def curvature(self, holds: Any, outputs: Ints, predictions: Floats) -> Floats:
        if len(self.labels) == 2:
            spread = holds * np.sqrt(predictions[0] * predictions[1]).astype(np.float32)
            return np.asarray(spread @ spread.T, np.float64)
        weighed = holds * predictions.astype(np.float32)[outputs]
        return np.asarray((weighed @ holds.T) * (outputs[:, None] == outputs) - weighed @ weighed.T, np.float64)

    def compared(self, predictions: Floats, plain: Floats, rows: Ints) -> tuple[list[Measure], Floats]:
        classes, truth = self._classes[rows], self.truth[:, rows]
        right = [float(np.mean(x.argmax(axis=0) == classes)) for x in (predictions, plain)]
        measures = [Measure("right", right[0], right[1], "%")]
        if len(self.labels) == 2 and 0 < classes.sum() < len(rows):
            measures.append(Measure("area under the ROC curve", _area_under_curve(predictions[1], classes == 1), 0.5))
        return measures, self.log_likelihoods(predictions, truth) - self.log_likelihoods(plain, truth)

    def stated(self, output: int, weight: float) -> tuple[int, float]:
        return (1 - output, -weight) if weight < 0 and len(self.labels) == 2 else (output, weight)

    def record(self, output: int, rows: Ints, hidden: Ints) -> tuple[float | None, str]:
        right = int(self.truth[output, rows].sum())
        confidence = float(self.truth[output, hidden].mean()) if len(hidden) else None
        when_hidden = "" if confidence is None else f", and {confidence:.0%} of {len(hidden):,} when hidden"
        return confidence, f"{self.labels[output]} in {right:,} of {len(rows):,} ({right / len(rows):.0%}){when_hidden}"

    def prior(self, scores: Floats) -> list[tuple[str, float]]:
        return [(label, round(score, 3) + 0.0) for label, score in zip(self.labels, scores.tolist(), strict=True)]

    def answer(self, evidence: str) -> str:
        return f"softmax ({evidence})"

    def guesses(self, subjects: list[str], predictions: Floats) -> list[Finding]:
        best, chances = predictions.argmax(axis=0), predictions.max(axis=0)
        order = np.argsort(-chances, kind="stable").tolist()
        return [Finding(subjects[row], self.labels[best[row]], float(chances[row])) for row in order]

    def doubts(self, subjects: list[str], predictions: Floats) -> list[Finding]:
        best, chances = predictions.argmax(axis=0), (predictions * self.truth).sum(axis=0)
        return [
            Finding(subjects[row], self.labels[self._classes[row]], float(chances[row]), self.labels[best[row]])
            for row in np.argsort(chances, kind="stable").tolist()
            if best[row] != self._classes[row]
        ]


class Amounts(Target):
    """Each row has a number or a duration. The one score is its estimate, in standard deviations from the mean."""

    baseline = "the mean"

    def __init__(self, name: str, amounts: Floats, scale: Scale) -> None:
        self._amounts, self._scale = amounts, scale
        self._mean, self._deviation = float(amounts.mean()), float(amounts.std())
        self._places = max(2 - int(np.floor(np.log10(self._deviation))), 0)  # of an estimate
        self._lowest = 0.0 if amounts.min() >= 0 else -np.inf
        self.labels, self.free_outputs = [scale.unit or name], [0]
        self.truth = (amounts[None, :] - self._mean) / self._deviation

    def base_scores(self, rows: Ints) -> Floats:
        return np.array([self.truth[0, rows].mean()])

    def predicted(self, scores: Floats) -> Floats:
        return scores

    def firmness(self, predictions: Floats) -> Floats:
        return np.ones_like(predictions)

    def log_likelihoods(self, predictions: Floats, truth: Floats) -> Floats:
        logs: Floats = -((predictions[0] - truth[0]) ** 2) / 2
        return logs

    def noise(self, predictions: Floats, rows: Ints) -> float:
        return max(float(np.var(self.truth[:, rows] - predictions)), tuning.LEAST_NOISE)

    def curvature(self, holds: Any, outputs: Ints, predictions: Floats) -> Floats:
        return np.asarray(holds @ holds.T, np.float64)

    def compared(self, predictions: Floats, plain: Floats, rows: Ints) -> tuple[list[Measure], Floats]:
        errors, plain_errors = (np.abs(self._estimates(x) - self._amounts[rows]) for x in (predictions, plain))
        variance, plain_variance = (float(np.mean(x**2)) + 1e-12 * self._deviation**2 for x in (errors, plain_errors))
        measures = [
            Measure("mean error", float(errors.mean()), float(plain_errors.mean()), self._scale.unit),
            Measure("variance explained", 1 - variance / plain_variance, 0.0, "%"),
        ]
        return measures, np.full(len(rows), np.log(plain_variance / variance) / 2)

    def stated(self, output: int, weight: float) -> tuple[int, float]:
        return output, weight * self._deviation

    def record(self, output: int, rows: Ints, hidden: Ints) -> tuple[float | None, str]:
        when_hidden = f", and {self._mean_of(hidden)} in {len(hidden):,} when hidden" if len(hidden) else ""
        return None, f"a mean of {self._mean_of(rows)} in {len(rows):,}{when_hidden}"

    def prior(self, scores: Floats) -> list[tuple[str, float]]:
        return [(self.labels[0], round(self._mean + self._deviation * float(scores[0]), self._places + 1))]

    def answer(self, evidence: str) -> str:
        number = f"round[{self._places}] extract-value push-float ({evidence})"
        number = f"max-of (|0> + {number})" if self._lowest == 0 else number
        if self._scale.unit:
            return f"({number}) ** |{self._scale.label(1)}>"
        return f"|{self._scale.prefix.rstrip()}> __ {number}" if self._scale.prefix else number

    def guesses(self, subjects: list[str], predictions: Floats) -> list[Finding]:
        estimates = map(self._label, self._estimates(predictions).tolist())
        return [Finding(subject, estimate, None) for subject, estimate in zip(subjects, estimates, strict=True)]

    def doubts(self, subjects: list[str], predictions: Floats) -> list[Finding]:
        estimates = self._estimates(predictions)
        return [
            Finding(subjects[row], self._label(self._amounts[row]), None, self._label(estimates[row]))
            for row in np.argsort(-np.abs(estimates - self._amounts), kind="stable").tolist()
        ]

    def _estimates(self, predictions: Floats) -> Floats:
        estimates: Floats = np.maximum(self._mean + self._deviation * predictions[0], self._lowest)
        return estimates

    def _label(self, amount: float) -> str:
        return self._scale.label(round(amount, self._places))

    def _mean_of(self, rows: Ints) -> str:
        return self._label(float(self._amounts[rows].mean()))


def _area_under_curve(scores: Floats, is_positive: Any) -> float:
    """The chance that a positive row scores above a negative one, with a tie as a half."""
    negatives = np.sort(scores[~is_positive])
    below = sum(negatives.searchsorted(scores[is_positive], side).mean() for side in ("left", "right"))
    return float(below / 2 / len(negatives))
