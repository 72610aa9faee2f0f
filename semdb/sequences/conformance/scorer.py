"""How unusual a sequence is, and why: by the invariants that it breaks, and by `measures` beyond their `limits`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.progress import progress
from semdb.sequences import tuning
from semdb.sequences.conformance import invariants as kinds
from semdb.sequences.conformance import repairs
from semdb.sequences.conformance.calibration import Candidates, allowed, limit, rate_scale
from semdb.sequences.conformance.evidence import Measurer, NearestSets, StepEvidence
from semdb.sequences.conformance.invariants import Checker, Invariant
from semdb.sequences.data.corpus import NeverLearned
from semdb.sequences.data.log import Log
from semdb.sequences.data.sampling import sample_traces
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.rules import Wording
from semdb.store.arrays import run_starts
from semdb.tabular.durations import duration_text
from semdb.values.vectors import Floats, Ints

NOVELTY, SET, STEP, ORDER = range(4)
_MOST_REASONS = 3
_BATCH = 50_000

Reason = tuple[str, list[str]]  # with the tokens that it names
Breach = tuple[float, Reason]  # with its score


@dataclass(frozen=True)
class Verdict:
    """A score of 0 is typical, and one above 1 is `unusual`. Then `reason` says why, naming `tokens`."""

    score: float
    unusual: bool
    reason: str = ""
    tokens: tuple[str, ...] = ()


class Usual:
    """The measures of the learned lines, each without itself. They hold for the model as it was."""

    def __init__(self, predictor: SequencePredictor, candidates: Candidates) -> None:
        lines = candidates.sample
        if predictor.corpus.variants.counts.sum() < 2:
            raise SemdbError("a model must learn at least two sequences before it can tell what is unusual")
        self.measurer, self.times = Measurer(predictor, lines), lines.counts
        log = lines.compact()
        self.novelty = np.add.reduceat(self.measurer.novel(log, lines, True), lines.starts[:-1] - 1).astype(float)
        self.alike = self.measurer.alike(lines, True)
        self.stepped = sample_traces(
            lines, predictor.affordable(tuning.STEP_SAMPLE_TOKENS), tuning.STEP_SAMPLE_VARIANTS
        )
        self._chances = self.measurer.chances(self.stepped.compact(), True, obeying=False)
        weights = self.stepped.weights()
        self.measurer.usual = float(weights @ (self._chances[:, 0] < tuning.UNLIKELY_STEP) / weights.sum())

    @cached_property
    def nearest(self) -> NearestSets | None:
        """Not for as many words as text has."""
        words = len(self.measurer.predictor.corpus.frequencies)
        return NearestSets(self.stepped, words) if words <= tuning.MOST_WORDS_FOR_REPAIRS else None

    @cached_property
    def distances(self) -> Floats:
        assert self.nearest
        return self.nearest.distances(self.stepped, np.flatnonzero(self.measurer.alike(self.stepped, True) == 0), True)

    @cached_property
    def finished(self) -> StepEvidence:
        return self.measurer.steps(self.stepped, self._chances, True, finished=True)

    @cached_property
    def open(self) -> StepEvidence:
        return self.measurer.steps(self.stepped, self._chances, True, finished=False)


class _Scale(NamedTuple):
    typical: float
    limit: float

    def __call__(self, values: Floats) -> Floats:
        return np.maximum((values - self.typical) / (self.limit - self.typical), 0)


class Scorer:
    """With `learned`, the sequences are among those learned. Unless `finished`, they may go on."""

    def __init__(self, usual: Usual, invariants: list[Invariant], rate: float, learned: bool, finished: bool) -> None:
        self.measurer, self._predictor = usual.measurer, usual.measurer.predictor
        self._learned, self._finished, self._total = learned, finished, float(usual.times.sum()) - learned
        self._checker = Checker([x for x in invariants if finished or not x.consequent.kind.needs_end])
        steps, times = usual.finished if finished else usual.open, usual.stepped.counts
        typical = _median(steps.worst, times)
        if learned:  # a rank among these very sequences is exact, so it needs no margin; and steps rank them best
            highest, rate = limit("learned step", steps.worst, times, rate) + 1e-6, rate * tuning.LEAVE_ONE_OUT_OTHERS
        else:
            highest = limit("step" if finished else "open step", steps.worst, times, rate)
            highest += tuning.STEP_MARGIN * (highest - typical) * max(rate_scale(rate), 0)
        self._step = _Scale(typical, max(highest, typical + 1))
        self._order = _Scale(0, max(limit("order", steps.excess, times, rate, learned), 0.01) + 1e-6)
        self._novelty = _Scale(0, limit("novelty", usual.novelty, usual.times, rate, learned) + 0.5)
        self._rare = -1.0  # a set that so many others had, or fewer, is unusual
        for count in (
            range(min(int(tuning.RARE_SET_SHARE * rate * self._total), tuning.RARE_SET_MOST) + 1) if finished else ()
        ):
            most = allowed("set", rate, usual.times.sum(), learned) * (1 if count else 2)
            if usual.times @ (usual.alike <= count) <= most:
                self._rare = float(count)
        self._nearest = usual.nearest if finished and self._rare < 0 else None
        self._far = limit("far set", usual.distances, times, rate, learned) + 1e-6 if self._nearest else 1.0

    def score(self, log: Log) -> list[Verdict]:
        lines, rows = log.distinct()
        if self._learned:
            try:
                self._predictor.corpus.to_forget(lines.with_counts(np.zeros(len(lines))))
            except NeverLearned as error:
                shown = self._predictor.corpus.joined(error.line)
                raise SemdbError(f"the model has not learned this sequence: {shown:.80}") from None
        found: list[list[Breach]] = []
        edges = [*run_starts(lines.starts[:-1] // _BATCH).tolist(), len(lines)]
        for first, last in progress(list(pairwise(edges)), "scoring", "parts"):
            part = lines.take(np.arange(first, last)).compact()
            found += self._evidence(part, self.measurer.chances(part, self._learned))
        verdicts, timed = list(map(_verdict, found)), self._by_events(log)
        return [_verdict(found[row] + timed[n]) if n in timed else verdicts[row] for n, row in enumerate(rows.tolist())]

    def judge(self, cases: Log, chances: Floats) -> list[Verdict]:
        """`score`, for a few cases whose steps are measured."""
        timed = self._by_events(cases)
        return [_verdict(found + timed.get(row, [])) for row, found in enumerate(self._evidence(cases, chances))]

    def _evidence(self, log: Log, chances: Floats) -> Iterator[list[Breach]]:
        """For each line, what lies beyond a limit; or else just its score."""
        measurer, starts = self.measurer, log.starts[:-1] - 1
        lines = measurer.tokens(log)
        novel, alike = measurer.novel(log, lines, self._learned), measurer.alike(lines, self._learned)
        steps = measurer.steps(lines, chances, self._learned, self._finished)
        rare = (alike <= self._rare) * (1 + 0.2 / (1 + alike))
        if self._nearest:
            distances = self._nearest.distances(lines, np.flatnonzero(alike == 0), self._learned)
            rare = (distances > self._far) * (1 + distances - self._far)
        scores = np.column_stack(
            [self._novelty(np.add.reduceat(novel, starts)), rare, self._step(steps.worst), self._order(steps.excess)]
        )
        broken = defaultdict(list)
        for row, number in zip(*self._checker.by_lines(log.with_words(self._read_as(log))), strict=True):
            broken[row].append(self._checker.invariants[number])
        # Below their limits the others say little beside the step measure, which ranks best.
        usual = np.maximum(scores[:, STEP], np.minimum(scores[:, ORDER], 1) ** 8).tolist()
        for row, is_beyond in enumerate((scores.max(axis=1) > 1).tolist()):
            if not is_beyond and row not in broken:
                yield [(usual[row], ("", []))]
                continue
            line = [log.words[token] for token in log.trace(row)]
            strongest = sorted(broken.get(row, ()), key=lambda x: -x.strength)[:_MOST_REASONS]
            found = [self._breach(invariant, line) for invariant in strongest]
            new = list(dict.fromkeys(compress(line, novel[starts[row] :][: len(line)])))
            yield [*self._beyond(line, new, scores[row], alike[row], steps, row, bool(found)), *found]

    def _read_as(self, log: Log) -> list[str]:
        return ["", *self._predictor.likeness.read_as(log.words[1:])]

    def _beyond(
        self,
        line: list[str],
        new: list[str],
        scores: Floats,
        alike: float,
        steps: StepEvidence,
        row: int,
        is_told: bool,
    ) -> Iterator[Breach]:
        place, said = int(steps.oddest[row]), list[Reason]([("", [])] * len(scores))
        if scores[NOVELTY] > 1:
            more = f" and {len(new) - 3} more" if len(new) > 3 else ""
            said[NOVELTY], is_told = (f"never seen: {', '.join(map(repr, new[:3]))}{more}", new[:3]), True
        if scores[SET] > 1 and not is_told:
            said[SET] = f"its set of events was seen in {alike:.0f} of {self._total:,.0f} sequences", []
            if self._nearest:
                said[SET] = f"its set of events is at most {2 - scores[SET] - self._far:.0%} like any learned one", []
        if scores[ORDER] > 1 and not is_told:
            usual, size = self.measurer.usual, len(line) + self._finished
            said[ORDER] = f"{steps.unlikely[row]:,} of its {size:,} steps are unlikely, where {usual:.0%} is usual", []
        is_named = scores[NOVELTY] > 1 and place < len(line) and line[place] in new
        if (scores[STEP] > 1 or not is_told) and not is_named:
            said[STEP] = self._step_reason(line, place, steps.repairs.get(row))
        return zip(scores.tolist(), said, strict=True)

    def _step_reason(self, line: list[str], place: int, repair: repairs.Repair | None) -> Reason:
        predictor, tokens = self._predictor, line[max(place - 1, 0) : place + 1]
        words, chances, ends, _ = predictor.guesses(line[:place], 2, True)
        expected = dict(zip(words, chances, strict=False)) | ({"": ends} if ends else {})
        # A learned line expects itself.
        expected.pop(predictor.likeness.read_as(line[place : place + 1])[0] if place < len(line) else "", None)
        if place == len(line):
            text = f"ends after {line[-1]!r}" if line else "is empty"
        else:
            text = f"has {line[place]!r} after {line[place - 1]!r}" if place else f"starts with {line[0]!r}"
            text += f" at place {place + 1}" if place else ""
        stated = predictor.rule_for(line[:place], True)
        if expected:
            word = max(expected, key=expected.__getitem__)
            source = f", by your rule {stated.name!r}" if stated else ""
            text += f" (expected {repr(word) if word else 'the end'}{source})"
        if repair and not stated and min(repair.tokens) > 0:
            named = [predictor.words[token] for token in repair.tokens]
            fault = {repairs.SKIPPED: "skipped", repairs.EXTRA: "added", repairs.MOVED: "moved"}[repair.fault]
            text, tokens = f"{text}, as if {' and '.join(map(repr, named))} had been {fault}", tokens + named
        return text, tokens

    def _breach(self, invariant: Invariant, line: list[str], found: str = "", times: float = 1.0) -> Breach:
        """`found` is what the sequence has instead, and it lies so many `times` beyond a limit."""
        kind, event, other = invariant.consequent
        support, exceptions = invariant.support, invariant.exceptions
        if kind is kinds.AT_MOST:
            count = self._predictor.likeness.read_as(line).count(event) if event else len(line)
            found, times = f"has {count:,}; ", count / max(other, 1)
        held = "your rule" if invariant.is_written else f"held in {support - exceptions:,.0f} of {support:,.0f}"
        score = 1 + (min(invariant.strength, tuning.MOST_STRENGTH) + np.log(max(times, 1))) / 10
        return float(score), (
            f"breaks: {invariant.text(Wording(quote=repr))} ({found}{held})",
            invariant.consequent.events,
        )

    def _by_events(self, cases: Log) -> dict[int, list[Breach]]:
        """The first breach of each invariant of times or attributes, by case."""
        if not cases.has_details:
            return {}
        found: dict[int, dict[int, Breach]] = defaultdict(dict)
        places, numbers = self._checker.by_events(cases.with_words(self._read_as(cases)))
        rows: Ints = cases.starts.searchsorted(places, "right") - 1
        for row, place, number in zip(rows.tolist(), places.tolist(), numbers.tolist(), strict=True):
            if number in found[row]:
                continue
            invariant = self._checker.invariants[number]
            if invariant.consequent.kind is kinds.UNDER:
                wait = cases.timestamps[place] - cases.timestamps[place - 1]
                times = wait / max(invariant.consequent.other, 1e-3)
                found[row][number] = self._breach(invariant, [], f"took {duration_text(wait)}; ", times)
            else:
                values, codes = cases.attributes[invariant.consequent.other[0]]
                found[row][number] = self._breach(invariant, [], f"has {values[codes[place]]!r}; ")
        return {row: list(breaches.values()) for row, breaches in found.items()}


def _verdict(evidence: list[Breach]) -> Verdict:
    """Beyond the limit, all the evidence adds to the strongest."""
    scores = [score for score, _ in evidence]
    if (highest := max(scores)) <= 1:
        return Verdict(highest, False)
    texts, named = zip(*[reason for _, reason in evidence if reason[0]][: _MOST_REASONS + 1], strict=True)
    score = highest + (sum(scores) - highest) / 10
    return Verdict(score, True, "; ".join(texts), tuple(dict.fromkeys(chain.from_iterable(named))))


def _median(values: Floats, times: Floats) -> float:
    order = np.argsort(values, kind="stable")
    return float(values[order[np.searchsorted(times[order].cumsum(), times.sum() / 2)]])
