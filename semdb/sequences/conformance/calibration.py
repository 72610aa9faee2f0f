"""Calibration: the learned traces, each judged as if it had not been learned.

`Candidates` says which invariants are strong enough to enforce. `CalibrationSet` holds the traces among which every
other kind of evidence finds its threshold.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.sequences import tuning
from semdb.sequences.conformance.invariants.checker import Checker
from semdb.sequences.conformance.invariants.constraints import Constraint, EventKind, Invariant, TraceKind
from semdb.sequences.conformance.invariants.kinds import KINDS
from semdb.sequences.conformance.invariants.mining import strength_left_out
from semdb.sequences.conformance.invariants.profiles import Events
from semdb.sequences.conformance.invariants.pruning import pruned
from semdb.sequences.conformance.invariants.summary import Summary
from semdb.sequences.conformance.measures import Grouping, Measurer, Traces
from semdb.sequences.conformance.thresholds import Budget
from semdb.sequences.data.log import Log
from semdb.sequences.data.sampling import sample_traces
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.tuning import Allowance
from semdb.values.vectors import Floats, Ints

_ROUNDING = 1e-9  # a strength that equals the threshold is not above it


class _Family(NamedTuple):
    """Candidate invariants that share one threshold of strength."""

    allowance: Allowance
    candidates: list[Invariant]
    strongest_broken: Floats  # for each learned trace, the strength of the strongest that it breaks, or 0
    counts: Floats  # of those traces

    def enforced(self, rate: float) -> list[Invariant]:
        """The candidates that are stronger than those which normal traces break."""
        threshold = Budget(rate).threshold(self.allowance, self.strongest_broken, self.counts)
        least = max(threshold, tuning.LEAST_STRENGTH) + _ROUNDING
        return [candidate for candidate in self.candidates if candidate.strength > least]


class Candidates:
    """All that might be an invariant of a model, mined from a `sample` of its variants and from its cases."""

    def __init__(self, variants: Log, cases: Log) -> None:
        # Ties are broken by token, so the tokens must not be numbered in the order of learning.
        self.sample = sample_traces(variants, tuning.SAMPLE_TOKENS).alphabetical()
        self.events = Events(cases)
        self._variants = variants
        self._counted: dict[Constraint, Invariant] = {}

    def invariants(self, rate: float) -> list[Invariant]:
        """The candidates that are strong enough to enforce at this rate, without those that others imply."""
        return self._with_true_figures(pruned([each for family in self._families for each in family.enforced(rate)]))

    def _with_true_figures(self, invariants: list[Invariant]) -> list[Invariant]:
        """A candidate's figures are estimates, or of the sample. Users see those of all that was learned."""
        if new := [invariant for invariant in invariants if invariant.consequent not in self._counted]:
            figures = Checker([invariant.consequent for invariant in new]).figures(self._variants, self.events)
            for invariant, (support, exceptions) in zip(new, figures.tolist(), strict=True):
                self._counted[invariant.consequent] = invariant._replace(support=support, exceptions=exceptions)
        return [self._counted[invariant.consequent] for invariant in invariants]

    @cached_property
    def _families(self) -> list[_Family]:
        of_traces = self._families_of_traces() if len(self.sample) else []
        return [*of_traces, self._family_of_events()] if len(self.events.cases) else of_traces

    def _families_of_traces(self) -> list[_Family]:
        summary = Summary(self.sample)
        by_family: dict[str, list[Invariant]] = defaultdict(list)
        for kind in KINDS.values():
            if isinstance(kind, TraceKind):
                by_family[kind.family or kind.op] += kind.candidates(summary)
        families = []
        for candidates in by_family.values():
            broken = [candidate for candidate in candidates if candidate.exceptions]
            rows, numbers = Checker([candidate.consequent for candidate in broken]).broken_by_traces(self.sample)
            strongest = _strongest_broken(len(self.sample), broken, rows, numbers)
            families.append(_Family(tuning.TRACE_INVARIANTS, candidates, strongest, self.sample.counts))
        return families

    def _family_of_events(self) -> _Family:
        candidates, broken, left_out = [], [], []
        for kind in [kind for kind in KINDS.values() if isinstance(kind, EventKind)]:
            for candidate in kind.candidates(self.events):
                candidates.append(candidate)
                if candidate.exceptions:
                    broken.append(candidate)
                    left_out.append(kind.left_out(candidate))
        positions, numbers = Checker(left_out).broken_by_events(self.events)
        cases = len(self.events.cases)
        strongest = _strongest_broken(cases, broken, self.events.rows(positions), numbers)
        return _Family(tuning.EVENT_INVARIANTS, candidates, strongest, np.ones(cases))


def _strongest_broken(traces: int, candidates: list[Invariant], rows: Ints, numbers: Ints) -> Floats:
    """For each trace, the greatest strength among its breaches, which are given by row and by candidate."""
    strongest = np.zeros(traces)
    np.maximum.at(strongest, rows, np.array(list(map(strength_left_out, candidates)))[numbers])
    return strongest


class CalibrationSet:
    """Samples of the learned traces, measured leave-one-out. Thresholds are ranks among their measures."""

    def __init__(self, predictor: SequencePredictor, candidates: Candidates, grouping: Grouping) -> None:
        self.grouping = grouping
        if predictor.corpus.variants.counts.sum() < 2:
            raise SemdbError("a model must learn at least two sequences before it can tell what is unusual")
        most_tokens = predictor.affordable(tuning.STEP_SAMPLE_TOKENS)
        small = sample_traces(candidates.sample, most_tokens, tuning.STEP_SAMPLE_VARIANTS).compact()
        self.measurer = measurer = Measurer(predictor, candidates.sample, small, grouping)
        self._cases = candidates.events.cases
        # The user's own if-then rules must not move the thresholds, or breaking one would become normal.
        steps = measurer.predict_steps(small, leave_one_out=True, obeying=False)
        self._small = {finished: Traces(measurer, small, True, finished, steps) for finished in (False, True)}
        self._large = {finished: Traces(measurer, candidates.sample, True, finished) for finished in (False, True)}

    def small_sample(self, finished: bool) -> Traces:
        """As many variants as it is affordable to predict every step of. Unless `finished`, they count as open."""
        return self._small[finished]

    def large_sample(self, finished: bool) -> Traces:
        """The variants for measures that predict nothing."""
        return self._large[finished]

    def cases(self, finished: bool) -> Traces:
        """The learned cases that have ended, with their times and attributes. A model of plain lines has none."""
        ended = self._cases.take(np.flatnonzero(~self._cases.is_open))
        return Traces(self.measurer, ended.compact(), True, finished)
