"""Calibration: where the thresholds of `score` lie, and which invariants are strong enough to enforce.

Each threshold is a rank among the learned traces, every one of them judged leave-one-out. So it is stable, rises as
the rate falls, and is passed by about its share of new traces (conformal prediction).
"""

import math
from functools import cached_property

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences import tuning
from semdb.sequences.conformance import mining
from semdb.sequences.conformance.evidence import Measurer, NearestSets, StepEvidence
from semdb.sequences.conformance.invariants import (
    AFTER,
    AS_OFTEN,
    AT_LEAST,
    AT_MOST,
    FIRST,
    LAST,
    LEADS,
    NEVER_WITH,
    RATE,
    WITH,
    Checker,
    Invariant,
)
from semdb.sequences.data.log import Log
from semdb.sequences.data.sampling import sample_traces
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.values.vectors import Floats

# Each has its own threshold, so that a log whose order is noisy keeps its other invariants.
_FAMILIES = (FIRST, LAST, AFTER, LEADS), (WITH, NEVER_WITH, AT_LEAST), (AS_OFTEN,), (AT_MOST,)
_FAMILY_OF = {kind: number for number, family in enumerate(_FAMILIES) for kind in family}
_LEAST_RATE = 1e-6


def tolerated_outliers(measure: str, rate: float, traces: float, leave_one_out: bool = False) -> float:
    """How many of so many learned `traces` may lie above a measure's threshold.

    That is its share of the false-alarm rate. With ten or more traces one always may, or two for novelty, so that one
    odd trace cannot set the threshold. That does not apply when the learned traces themselves are scored.
    """
    budget = tuning.RATE_SHARES[measure] * rate * traces
    if leave_one_out or traces < 10:
        return budget
    return max(budget, 2 if measure == "novelty" else 1)


def rate_scale(rate: float) -> float:
    """How much stricter than usual a rate is: 1 at the usual rate, more at a lower one, and 0 at 100%."""
    return math.log(max(rate, _LEAST_RATE)) / math.log(RATE)


def threshold(measure: str, values: Floats, counts: Floats, rate: float, leave_one_out: bool = False) -> float:
    """A measure's threshold, given its `values` for the learned variants and their `counts`."""
    order = np.argsort(-values, kind="stable")
    outliers = tolerated_outliers(measure, rate, counts.sum(), leave_one_out)
    rank = min(int(np.searchsorted(counts[order].cumsum(), outliers, "right")), len(order) - 1)
    least = tuning.LEAST_THRESHOLDS.get(measure, 0.0) * rate_scale(rate)
    return max(float(values[order[rank]]), least)


class Candidates:
    """All that might be an invariant of a model, mined from a `sample` of its variants and from its cases."""

    def __init__(self, learned: Log, cases: Log) -> None:
        self.sample = sample_traces(learned, tuning.SAMPLE_TOKENS)
        self._cases = cases

    @cached_property
    def _of_traces(self) -> tuple[list[Invariant], Floats]:
        found = mining.of_traces(self.sample) if len(self.sample) else []
        broken = [invariant for invariant in found if invariant.exceptions]
        rows, numbers = Checker(broken).by_traces(self.sample)
        worst = np.zeros((len(_FAMILIES), len(self.sample)))
        families = np.array([_FAMILY_OF[invariant.consequent.kind] for invariant in broken], np.int64)
        np.maximum.at(worst, (families[numbers], rows), np.array(list(map(mining.left_out, broken)))[numbers])
        return found, worst

    @cached_property
    def _of_events(self) -> tuple[list[Invariant], Floats]:
        found, starts = mining.of_events(self._cases), self._cases.starts
        broken = [invariant for invariant in found if invariant.exceptions]
        positions, numbers = Checker(list(map(mining.without_rarest, broken))).by_events(self._cases)
        worst = np.zeros(len(starts) - 1)
        rows = starts.searchsorted(positions, "right") - 1
        np.maximum.at(worst, rows, np.array(list(map(mining.left_out, broken)))[numbers])
        return found, worst

    def invariants(self, rate: float) -> list[Invariant]:
        """The candidates that are strong enough to enforce at this false-alarm rate."""
        found = []
        if len(self.sample):
            candidates, worst = self._of_traces
            least = [
                max(threshold("invariants", each, self.sample.counts, rate), tuning.LEAST_STRENGTH) for each in worst
            ]
            found = mining.pruned([x for x in candidates if x.strength > least[_FAMILY_OF[x.consequent.kind]] + 1e-9])
        if len(self._cases):
            weakest = max(
                threshold("events", self._of_events[1], np.ones(len(self._cases)), rate), tuning.LEAST_STRENGTH
            )
            found += [x for x in self._of_events[0] if x.strength > weakest + 1e-9]
        return found


class CalibrationSet:
    """The measures of a sample of the learned traces, each judged leave-one-out. Thresholds are ranks among them."""

    def __init__(self, predictor: SequencePredictor, candidates: Candidates) -> None:
        traces = candidates.sample
        if predictor.corpus.variants.counts.sum() < 2:
            raise SemdbError("a model must learn at least two sequences before it can tell what is unusual")
        self.measurer, self.counts = Measurer(predictor, traces), traces.counts
        log = traces.compact()
        self.novelty = np.add.reduceat(self.measurer.novel(log, traces, True), traces.starts[:-1] - 1).astype(float)
        self.alike = self.measurer.alike(traces, True)
        self.stepped = sample_traces(
            traces, predictor.affordable(tuning.STEP_SAMPLE_TOKENS), tuning.STEP_SAMPLE_VARIANTS
        )
        self._probabilities = self.measurer.probabilities(self.stepped.compact(), True, obeying=False)
        weights = self.stepped.weights()
        self.measurer.usual_share = float(weights @ (self._probabilities[:, 0] < tuning.UNLIKELY_STEP) / weights.sum())

    @cached_property
    def nearest(self) -> NearestSets | None:
        """What finds the nearest learned set of tokens, or None for as many words as text has."""
        words = len(self.measurer.predictor.corpus.frequencies)
        return NearestSets(self.stepped, words) if words <= tuning.MOST_WORDS_FOR_REPAIRS else None

    @cached_property
    def distances(self) -> Floats:
        """For each variant in `stepped` whose set no other trace had, the distance to the nearest set."""
        assert self.nearest
        return self.nearest.distances(self.stepped, np.flatnonzero(self.measurer.alike(self.stepped, True) == 0), True)

    @cached_property
    def finished(self) -> StepEvidence:
        """The step evidence of the variants in `stepped`, taken as finished."""
        return self.measurer.steps(self.stepped, self._probabilities, True, finished=True)

    @cached_property
    def open(self) -> StepEvidence:
        """The same, taken as traces that may go on."""
        return self.measurer.steps(self.stepped, self._probabilities, True, finished=False)
