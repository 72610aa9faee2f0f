"""How unusual a trace is, and why: by the invariants that it breaks, and by evidence above its threshold."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.progress import progress
from semdb.sequences import tuning
from semdb.sequences.conformance import invariants as kinds
from semdb.sequences.conformance import repairs
from semdb.sequences.conformance.calibration import CalibrationSet, rate_scale, threshold, tolerated_outliers
from semdb.sequences.conformance.evidence import StepEvidence
from semdb.sequences.conformance.invariants import Checker, Invariant
from semdb.sequences.data.corpus import NeverLearned
from semdb.sequences.data.log import Log
from semdb.sequences.rules import Wording
from semdb.store.arrays import run_starts
from semdb.tabular.durations import duration_text
from semdb.values.vectors import Floats, Ints

NOVELTY, SET, STEP, ORDER = range(4)
_MOST_REASONS = 3
_TOKENS_AT_ONCE = 50_000

Reason = tuple[str, list[str]]  # with the tokens that it names
Breach = tuple[float, Reason]  # with its score


@dataclass(frozen=True)
class Verdict:
    """What `score` says of one trace.

    A score of 0 is typical, and one above 1 is `unusual`. Then `reason` says why, naming `tokens`.
    """

    score: float
    unusual: bool
    reason: str = ""
    tokens: tuple[str, ...] = ()


class _Scale(NamedTuple):
    typical: float
    threshold: float

    def __call__(self, values: Floats) -> Floats:
        return np.maximum((values - self.typical) / (self.threshold - self.typical), 0)


class Scorer:
    """Gives traces their verdicts, at one false-alarm rate.

    With `leave_one_out`, the traces are among those learned, and each is judged by the others. Unless `finished`, they
    may go on.
    """

    def __init__(
        self, calibration: CalibrationSet, invariants: list[Invariant], rate: float, leave_one_out: bool, finished: bool
    ) -> None:
        self.measurer, self._predictor = calibration.measurer, calibration.measurer.predictor
        self._leave_one_out, self._finished = leave_one_out, finished
        self._total = float(calibration.counts.sum()) - int(leave_one_out)
        self._checker = Checker([x for x in invariants if finished or not x.consequent.kind.needs_end])
        steps, counts = calibration.finished if finished else calibration.open, calibration.stepped.counts
        typical = _median(steps.worst, counts)
        if leave_one_out:  # a rank among these very traces is exact, so it needs no margin; and steps rank them best
            highest = threshold("learned step", steps.worst, counts, rate) + 1e-6
            rate *= tuning.LEAVE_ONE_OUT_OTHERS
        else:
            highest = threshold("step" if finished else "open step", steps.worst, counts, rate)
            highest += tuning.STEP_MARGIN * (highest - typical) * max(rate_scale(rate), 0)
        self._step = _Scale(typical, max(highest, typical + 1))
        self._order = _Scale(0, max(threshold("order", steps.excess, counts, rate, leave_one_out), 0.01) + 1e-6)
        self._novelty = _Scale(
            0, threshold("novelty", calibration.novelty, calibration.counts, rate, leave_one_out) + 0.5
        )
        self._rare = -1.0  # a set that so many others had, or fewer, is unusual
        commonest = min(int(tuning.RARE_SET_SHARE * rate * self._total), tuning.RARE_SET_MOST)
        for count in range(commonest + 1) if finished else ():
            most = tolerated_outliers("set", rate, calibration.counts.sum(), leave_one_out) * (1 if count else 2)
            if calibration.counts @ (calibration.alike <= count) <= most:
                self._rare = float(count)
        self._nearest = calibration.nearest if finished and self._rare < 0 else None
        self._far = (
            threshold("far set", calibration.distances, counts, rate, leave_one_out) + 1e-6 if self._nearest else 1.0
        )

    def score(self, log: Log) -> list[Verdict]:
        """The verdict of each trace in a log."""
        traces, rows = log.distinct()
        if self._leave_one_out:
            try:
                self._predictor.corpus.to_forget(traces.with_counts(np.zeros(len(traces))))
            except NeverLearned as error:
                shown = self._predictor.corpus.joined(error.trace)
                raise SemdbError(f"the model has not learned this sequence: {shown:.80}") from None
        found: list[list[Breach]] = []
        edges = [*run_starts(traces.starts[:-1] // _TOKENS_AT_ONCE).tolist(), len(traces)]
        for first, last in progress(list(pairwise(edges)), "scoring", "parts"):
            part = traces.take(np.arange(first, last)).compact()
            found += self._evidence(part, self.measurer.probabilities(part, self._leave_one_out))
        verdicts, timed = list(map(_verdict, found)), self._by_events(log)
        return [_verdict(found[row] + timed[n]) if n in timed else verdicts[row] for n, row in enumerate(rows.tolist())]

    def judge(self, cases: Log, probabilities: Floats) -> list[Verdict]:
        """`score`, for a few cases whose steps are measured."""
        timed = self._by_events(cases)
        return [_verdict(found + timed.get(row, [])) for row, found in enumerate(self._evidence(cases, probabilities))]

    def _evidence(self, log: Log, probabilities: Floats) -> Iterator[list[Breach]]:
        """For each trace, what lies beyond a threshold; or else just its score."""
        measurer, starts = self.measurer, log.starts[:-1] - 1
        traces = measurer.tokens(log)
        novel, alike = measurer.novel(log, traces, self._leave_one_out), measurer.alike(traces, self._leave_one_out)
        steps = measurer.steps(traces, probabilities, self._leave_one_out, self._finished)
        rare = (alike <= self._rare) * (1 + 0.2 / (1 + alike))
        if self._nearest:
            distances = self._nearest.distances(traces, np.flatnonzero(alike == 0), self._leave_one_out)
            rare = (distances > self._far) * (1 + distances - self._far)
        scores = np.column_stack(
            [self._novelty(np.add.reduceat(novel, starts)), rare, self._step(steps.worst), self._order(steps.excess)]
        )
        broken = defaultdict(list)
        for row, number in zip(*self._checker.by_traces(log.with_words(self._read_as(log))), strict=True):
            broken[row].append(self._checker.invariants[number])
        # Below their thresholds the others say little beside the step measure, which ranks best.
        low_scores = np.maximum(scores[:, STEP], np.minimum(scores[:, ORDER], 1) ** 8).tolist()
        for row, is_beyond in enumerate((scores.max(axis=1) > 1).tolist()):
            if not is_beyond and row not in broken:
                yield [(low_scores[row], ("", []))]
                continue
            trace = [log.words[token] for token in log.trace(row)]
            strongest = sorted(broken.get(row, ()), key=lambda x: -x.strength)[:_MOST_REASONS]
            found = [self._breach(invariant, trace) for invariant in strongest]
            new = list(dict.fromkeys(compress(trace, novel[starts[row] :][: len(trace)])))
            yield [*self._beyond(trace, new, scores[row], alike[row], steps, row, bool(found)), *found]

    def _read_as(self, log: Log) -> list[str]:
        return ["", *self._predictor.likeness.read_as(log.words[1:])]

    def _beyond(
        self,
        trace: list[str],
        new: list[str],
        scores: Floats,
        alike: float,
        steps: StepEvidence,
        row: int,
        is_told: bool,
    ) -> Iterator[Breach]:
        position, said = int(steps.oddest[row]), list[Reason]([("", [])] * len(scores))
        if scores[NOVELTY] > 1:
            more = f" and {len(new) - 3} more" if len(new) > 3 else ""
            said[NOVELTY], is_told = (f"never seen: {', '.join(map(repr, new[:3]))}{more}", new[:3]), True
        if scores[SET] > 1 and not is_told:
            said[SET] = f"its set of events was seen in {alike:.0f} of {self._total:,.0f} sequences", []
            if self._nearest:
                said[SET] = f"its set of events is at most {2 - scores[SET] - self._far:.0%} like any learned one", []
        if scores[ORDER] > 1 and not is_told:
            usual_share, size = self.measurer.usual_share, len(trace) + self._finished
            text = f"{steps.unlikely[row]:,} of its {size:,} steps are unlikely, where {usual_share:.0%} is usual"
            said[ORDER] = text, []
        is_named = scores[NOVELTY] > 1 and position < len(trace) and trace[position] in new
        if (scores[STEP] > 1 or not is_told) and not is_named:
            said[STEP] = self._step_reason(trace, position, steps.repairs.get(row))
        return zip(scores.tolist(), said, strict=True)

    def _step_reason(self, trace: list[str], position: int, repair: repairs.Repair | None) -> Reason:
        predictor, tokens = self._predictor, trace[max(position - 1, 0) : position + 1]
        words, probabilities, ends, _ = predictor.guesses(trace[:position], 2, True)
        expected = dict(zip(words, probabilities, strict=False)) | ({"": ends} if ends else {})
        # A learned trace expects itself.
        actual = predictor.likeness.read_as(trace[position : position + 1])[0] if position < len(trace) else ""
        expected.pop(actual, None)
        if position == len(trace):
            text = f"ends after {trace[-1]!r}" if trace else "is empty"
        else:
            text = f"has {trace[position]!r} after {trace[position - 1]!r}" if position else f"starts with {trace[0]!r}"
            text += f" at place {position + 1}" if position else ""
        stated = predictor.rule_for(trace[:position], True)
        if expected:
            word = max(expected, key=expected.__getitem__)
            source = f", by your rule {stated.name!r}" if stated else ""
            text += f" (expected {repr(word) if word else 'the end'}{source})"
        if repair and not stated and min(repair.tokens) > 0:
            named = [predictor.words[token] for token in repair.tokens]
            fault = {repairs.SKIPPED: "skipped", repairs.EXTRA: "added", repairs.MOVED: "moved"}[repair.fault]
            text, tokens = f"{text}, as if {' and '.join(map(repr, named))} had been {fault}", tokens + named
        return text, tokens

    def _breach(self, invariant: Invariant, trace: list[str], found: str = "", ratio: float = 1.0) -> Breach:
        """`found` is what the trace has instead, and `ratio` is that over the invariant's bound."""
        kind, event, other = invariant.consequent
        support, exceptions = invariant.support, invariant.exceptions
        if kind is kinds.AT_MOST:
            count = self._predictor.likeness.read_as(trace).count(event) if event else len(trace)
            found, ratio = f"has {count:,}; ", count / max(other, 1)
        held = "your rule" if invariant.is_written else f"held in {support - exceptions:,.0f} of {support:,.0f}"
        score = 1 + (min(invariant.strength, tuning.MOST_STRENGTH) + np.log(max(ratio, 1))) / 10
        reason = f"breaks: {invariant.text(Wording(quote=repr))} ({found}{held})"
        return float(score), (reason, invariant.consequent.events)

    def _by_events(self, cases: Log) -> dict[int, list[Breach]]:
        """The first breach of each invariant of times or attributes, by case."""
        if not cases.has_details:
            return {}
        found: dict[int, dict[int, Breach]] = defaultdict(dict)
        positions, numbers = self._checker.by_events(cases.with_words(self._read_as(cases)))
        rows: Ints = cases.starts.searchsorted(positions, "right") - 1
        for row, position, number in zip(rows.tolist(), positions.tolist(), numbers.tolist(), strict=True):
            if number in found[row]:
                continue
            invariant = self._checker.invariants[number]
            if invariant.consequent.kind is kinds.UNDER:
                wait = cases.timestamps[position] - cases.timestamps[position - 1]
                ratio = wait / max(invariant.consequent.other, 1e-3)
                found[row][number] = self._breach(invariant, [], f"took {duration_text(wait)}; ", ratio)
            else:
                values, codes = cases.attributes[invariant.consequent.other[0]]
                found[row][number] = self._breach(invariant, [], f"has {values[codes[position]]!r}; ")
        return {row: list(breaches.values()) for row, breaches in found.items()}


def _verdict(evidence: list[Breach]) -> Verdict:
    """Beyond the threshold, all the evidence adds to the strongest."""
    scores = [score for score, _ in evidence]
    if (highest := max(scores)) <= 1:
        return Verdict(highest, False)
    texts, named = zip(*[reason for _, reason in evidence if reason[0]][: _MOST_REASONS + 1], strict=True)
    score = highest + (sum(scores) - highest) / 10
    return Verdict(score, True, "; ".join(texts), tuple(dict.fromkeys(chain.from_iterable(named))))


def _median(values: Floats, counts: Floats) -> float:
    order = np.argsort(values, kind="stable")
    return float(values[order[np.searchsorted(counts[order].cumsum(), counts.sum() / 2)]])
