"""The scorer: it puts each trace before every kind of evidence, and sums up what they find in a verdict."""

import copy
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.progress import progress
from semdb.sequences import tuning
from semdb.sequences.conformance.alerts import as_alert
from semdb.sequences.conformance.calibration import CalibrationSet
from semdb.sequences.conformance.evidence import EVIDENCE, Evidence, Flagged, Task
from semdb.sequences.conformance.evidence.deadlines import BrokenClauses, Clauses, Overdue
from semdb.sequences.conformance.invariants.constraints import Invariant
from semdb.sequences.conformance.measures import Traces
from semdb.sequences.conformance.verdicts import Finding, Verdict
from semdb.sequences.data.corpus import NeverLearned
from semdb.sequences.data.log import Log
from semdb.store.arrays import run_starts
from semdb.values.vectors import Floats

_MOST_IN_A_REASON = 4  # findings
_TOKENS_AT_ONCE = 50_000


class _Assessment(NamedTuple):
    """What some kinds of evidence make of one trace. It is unusual if there are findings."""

    scores: list[float]
    findings: list[Finding]

    def plus(self, other: "_Assessment") -> "_Assessment":
        return _Assessment(self.scores + other.scores, self.findings + other.findings)

    def verdict(self) -> Verdict:
        highest = max(self.scores)
        if not self.findings:
            return Verdict(highest, False)
        score = highest + (sum(self.scores) - highest) * tuning.OTHER_EVIDENCE_WEIGHT
        findings = sorted(self.findings, key=lambda finding: finding.kind != BrokenClauses.name)  # the user's own lead
        told = findings[:_MOST_IN_A_REASON]
        reason = "; ".join(finding.text for finding in told)
        tokens = dict.fromkeys(chain.from_iterable(finding.tokens for finding in told))
        return Verdict(score, True, reason, tuple(tokens), tuple(findings))


class Scorer:
    """Gives traces their verdicts, at one false-alarm rate. `Task` describes the arguments."""

    def __init__(
        self, calibration: CalibrationSet, invariants: list[Invariant], rate: float, leave_one_out: bool, finished: bool
    ) -> None:
        self._calibration, self.measurer = calibration, calibration.measurer
        self.grouping = calibration.grouping
        self._task = Task(rate, leave_one_out, finished, invariants)
        evidence = [kind(calibration, self._task) for kind in EVIDENCE if kind.applies_to(calibration)]
        self._of_variants = [kind for kind in evidence if not kind.needs_details]
        overdue = Overdue(calibration, self._task)
        self._of_cases = [*(kind for kind in evidence if kind.needs_details), overdue]
        self._has_clauses = False
        self.least_silence = overdue.least_silence  # the seconds after which silence alone may make a case unusual

    def with_clauses(self, clauses: Clauses | None) -> "Scorer":
        """A scorer that enforces a user's `breaks` clauses too, if there are any."""
        if clauses is None:
            return self
        scorer = copy.copy(self)
        scorer._of_cases = [BrokenClauses(self._calibration, self._task, clauses), *self._of_cases]
        scorer._has_clauses = True
        scorer.least_silence = 0 if clauses.reads_the_clock else self.least_silence
        return scorer

    def score(self, log: Log, now: float | Floats | None = None) -> list[Verdict]:
        """The verdict of each trace in a log. Traces with the same events are measured once.

        `now` is the present moment, for all cases or for each. By default it is the log's latest time.
        """
        variants, rows = log.distinct()
        if self._task.leave_one_out:
            self._check_learned(variants)
        assessed: list[_Assessment] = []
        edges = [*run_starts(variants.starts[:-1] // _TOKENS_AT_ONCE).tolist(), len(variants)]
        for first, last in progress(list(pairwise(edges)), "scoring", "parts"):
            part = variants.take(np.arange(first, last)).compact()
            assessed += _assess(self._of_variants, self._traces(part))
        return self._verdicts(self._traces(log, now=now), assessed, rows.tolist())

    def score_predicted(self, cases: Log, predicted: Floats, now: Floats) -> list[Verdict]:
        """`score`, for a few cases whose steps `Measurer.predict_steps` has already predicted."""
        traces = self._traces(cases, predicted, now)
        return self._verdicts(traces, _assess(self._of_variants, traces), list(range(len(cases))))

    def past_deadline(self, cases: Log, now: Floats) -> list[int]:
        """The rows of the cases that are unusual by their times, attributes or clauses. No step is predicted."""
        traces = self._traces(cases, now=now)
        return list(np.flatnonzero(np.max([kind.scores(traces) for kind in self._of_cases], axis=0) > 1).tolist())

    def _traces(self, log: Log, predicted: Floats | None = None, now: float | Floats | None = None) -> Traces:
        return Traces(self.measurer, log, self._task.leave_one_out, self._task.finished, predicted, now)

    def _verdicts(self, cases: Traces, of_variants: list[_Assessment], variant_of: list[int]) -> list[Verdict]:
        """Each case has its variant's verdict, unless its own times or attributes add to that."""
        shared = [assessment.verdict() for assessment in of_variants]
        verdicts = [shared[variant] for variant in variant_of]
        if verdicts and (cases.log.has_details or self._has_clauses or self.grouping.is_raw):
            scores = [kind.scores(cases) for kind in self._of_cases]
            for row, own in _assess_flagged(self._of_cases, cases, scores).items():
                verdicts[row] = of_variants[variant_of[row]].plus(own).verdict()
        if not self.grouping.is_raw:
            return verdicts
        return [as_alert(x, x.findings, cases.log, row) if x.unusual else x for row, x in enumerate(verdicts)]

    def _check_learned(self, variants: Log) -> None:
        corpus = self.measurer.predictor.corpus
        try:
            corpus.to_forget(variants.with_counts(np.zeros(len(variants))))
        except NeverLearned as error:
            raise SemdbError(f"the model has not learned this sequence: {corpus.joined(error.trace):.80}") from None


def _assess(evidence: list[Evidence], traces: Traces) -> list[_Assessment]:
    """What the evidence makes of each trace. One that nothing flags gets only a score, by which to rank it."""
    scores = [kind.scores(traces) for kind in evidence]
    flagged = _assess_flagged(evidence, traces, scores)
    rankings = np.max([kind.ranking(own) for kind, own in zip(evidence, scores, strict=True)], axis=0)
    return [flagged.get(row) or _Assessment([ranking], []) for row, ranking in enumerate(rankings.tolist())]


def _assess_flagged(evidence: list[Evidence], traces: Traces, scores: list[Floats]) -> dict[int, _Assessment]:
    """The assessment of each trace that is above some threshold, given each kind's scores."""
    by_trace = np.column_stack(scores)
    rows = np.flatnonzero((by_trace > 1).any(axis=1)).tolist()
    return {row: _explain(dict(zip(evidence, by_trace[row].tolist(), strict=True)), traces, row) for row in rows}


def _explain(scores: dict[Evidence, float], traces: Traces, row: int) -> _Assessment:
    """Gather the findings on one flagged trace. The kinds that name the fault are asked first."""
    findings: dict[Evidence, list[Finding]] = {}
    named: list[Finding] = []
    for kind in sorted(scores, key=lambda kind: not kind.names_the_fault):
        flagged = Flagged(traces, row, scores[kind], named)
        findings[kind] = list(kind.findings(flagged)) if kind.is_worth_telling(flagged) else []
        if kind.names_the_fault:
            named += findings[kind]
    assessment = _Assessment([], [])
    for kind, score in scores.items():
        assessment.findings.extend(findings[kind])
        assessment.scores.extend([finding.score for finding in findings[kind]] or [score])
    return assessment
