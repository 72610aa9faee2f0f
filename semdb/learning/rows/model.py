"""Learns the rules for one column of some rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from semdb.learning import tuning
from semdb.learning.clauses import (
    ANY,
    EVIDENCE,
    LIKELY,
    PRIOR,
    Clause,
    Finding,
    Model,
    beats_chance,
    rounded,
    weighted_kets,
)
from semdb.learning.rows.boosting import Term, boosted
from semdb.learning.rows.design import Design
from semdb.learning.rows.fitting import Weights, learned_weights, scores_of
from semdb.learning.rows.targets import Target
from semdb.values.vectors import Floats, Ints


class _Trial(NamedTuple):
    """The rules that were learned with some rows hidden."""

    hidden: Ints
    weights: Weights


class RowModel(Model):
    """Clauses of a few tests each, whose weights add up to the evidence for a class, or to the estimate of a number.

    The first rows of the design have a value of the target, and any others lack one. The rules are first learned with
    a part of the rows hidden, to measure them and to choose their style, and then from all.
    """

    def __init__(self, design: Design, target: Target, subjects: list[str], most: int, seed: int) -> None:
        self._design, self._target, self._subjects = design, target, subjects
        self._rows, random = np.arange(target.truth.shape[1]), np.random.default_rng(seed)
        self.baseline = target.baseline

        folds = random.permutation(len(self._rows)) % tuning.FOLDS
        count = min(int(np.ceil(tuning.ENOUGH_HIDDEN_ROWS * tuning.FOLDS / len(self._rows))), tuning.FOLDS)
        by_style: dict[tuning.Style, list[_Trial]] = {style: [] for style in (tuning.SHARP, tuning.SMOOTH)}
        for hidden, seen in ((self._rows[folds == fold], self._rows[folds != fold]) for fold in range(count)):
            suggested = boosted(design, target, seen, random)
            for style, trials in by_style.items():
                trials.append(_Trial(hidden, learned_weights(design, target, seen, suggested, most, style)))
        style = (
            tuning.SHARP if self._is_sharp_better(by_style[tuning.SHARP], by_style[tuning.SMOOTH]) else tuning.SMOOTH
        )

        if self._measure(trials := by_style[style]):
            suggested = boosted(design, target, self._rows, random)
            self._weights = learned_weights(design, target, self._rows, suggested, most, style)
        else:
            self._weights = self._base_weights(self._rows)
        self.clauses = [self._clause(term, weight, trials) for term, weight in self._weights.items() if term.rule]

    def answering_rules(self, target: str) -> list[str]:
        bases = {term: weight for term, weight in self._weights.items() if not term.rule}
        prior = self._target.prior(scores_of(self._design, self._target, bases, self._rows[:1])[:, 0])
        columns = [self._design.column_of[test] for term in self._weights for test in term.rule]
        evidence = f"{EVIDENCE}{target} |_self> + " * bool(self.clauses) + f"{PRIOR}{target} {ANY}"
        return [
            *filter(None, (self._design.columns[column].definition for column in dict.fromkeys(columns))),
            f"{PRIOR}{target} {ANY} => {weighted_kets(prior)}",
            f"{LIKELY}{target} |*> #=> {self._target.answer(evidence)}",
        ]

    def missing(self, count: int) -> list[Finding]:
        rows = np.arange(len(self._rows), len(self._subjects))
        return self._target.guesses(self._subjects[len(self._rows) :], self._predicted(self._weights, rows))[:count]

    def doubtful(self, count: int) -> list[Finding]:
        return self._target.doubts(self._subjects, self._predicted(self._weights, self._rows))[:count]

    def _measure(self, trials: list[_Trial]) -> bool:
        """Note how the trials' rules do on their hidden rows, and tell whether they beat the baseline."""
        hidden = np.concatenate([trial.hidden for trial in trials])
        predictions = np.hstack([self._predicted(trial.weights, trial.hidden) for trial in trials])
        plain = np.hstack(
            [self._predicted(self._base_weights(np.setdiff1d(self._rows, x.hidden)), x.hidden) for x in trials]
        )
        self.held_out = len(hidden)
        self.measures, gains = self._target.compared(predictions, plain, hidden)
        self.loss = -float(self._log_likelihoods(trials).mean())
        return beats_chance(gains)

    def _is_sharp_better(self, sharp: list[_Trial], smooth: list[_Trial]) -> bool:
        """Does the sharp style do as well on the hidden rows? With many clauses it must win by a standard error."""
        gains = self._log_likelihoods(sharp) - self._log_likelihoods(smooth)
        is_short = all(sum(bool(term.rule) for term in x.weights) <= tuning.FEW_CLAUSES for x in sharp)
        return bool(gains.mean() >= (0 if is_short else gains.std() / np.sqrt(len(gains))))

    def _log_likelihoods(self, trials: list[_Trial]) -> Floats:
        """Of each hidden row."""
        target = self._target
        logs = [target.log_likelihoods(self._predicted(x.weights, x.hidden), target.truth[:, x.hidden]) for x in trials]
        return np.concatenate(logs)

    def _base_weights(self, rows: Ints) -> Weights:
        return {Term((), output): score for output, score in enumerate(self._target.base_scores(rows).tolist())}

    def _predicted(self, weights: Weights, rows: Ints) -> Floats:
        return self._target.predicted(scores_of(self._design, self._target, weights, rows))

    def _clause(self, term: Term, weight: float, trials: list[_Trial]) -> Clause:
        holds = self._design.holds(term.rule, self._rows)
        hidden = np.concatenate([self._hidden_rows(term, holds, trial) for trial in trials])
        output, weight = self._target.stated(term.output, weight)
        conditions = tuple(self._design.tests[test].condition for test in term.rule)
        confidence, record = self._target.record(output, self._rows[holds], hidden)
        gives = f"|{self._target.labels[output]}>"
        return Clause(rounded(weight), gives, conditions, int(holds.sum()), confidence, record)

    def _hidden_rows(self, term: Term, holds: np.ndarray, trial: _Trial) -> Ints:
        """The trial's hidden rows that are picked out by its rule most like this term, if any is alike enough.

        The term itself was chosen with all rows in sight, so no row is a fair test of it. A rule that holds for just
        the other rows counts as alike too, since it makes the same split.
        """
        best, most_alike = np.zeros(len(holds), bool), tuning.LIKE_IN_A_TRIAL
        for other in (other for other in trial.weights if other.rule and other.output == term.output):
            inside = self._design.holds(other.rule, self._rows)
            for side in (inside, ~inside):
                if (likeness := np.count_nonzero(side & holds) / np.count_nonzero(side | holds)) > most_alike:
                    best, most_alike = side, likeness
        hidden: Ints = trial.hidden[best[trial.hidden]]
        return hidden
