"""How far a trace lies from what was learned, in four ways that need no rule.

- novelty: how many of its tokens were never learned;
- set: how few learned traces had just its set of tokens, or, where most sets are new, how far the nearest one is;
- step: how much less likely its oddest token is at its position than in general, with the odds that it is a fault;
- order: by how much its share of unlikely steps is above the usual.
"""

from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.conformance.repairs import Repair, Repairer
from semdb.sequences.data.log import Log
from semdb.sequences.predict.likeness import CodeLikeness
from semdb.sequences.predict.mixture import PROBABILITY, SURPRISE
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.store.arrays import gather, run_starts
from semdb.values.vectors import Floats, Ints

_SETS_AT_ONCE = 512


class StepEvidence(NamedTuple):
    """The step measure of each trace, and its unlikely steps."""

    worst: Floats
    oddest: Ints  # its position in the trace
    repairs: dict[int, Repair]  # where one makes a trace likelier
    unlikely: Ints
    excess: Floats  # the order measure


class Measurer:
    """Takes the measures of traces against a model."""

    def __init__(self, predictor: SequencePredictor, sample: Log) -> None:
        """`sample` holds some of the model's variants."""
        self.predictor, self.usual_share = predictor, 0.0  # the share of steps that are unlikely
        self._repairer = Repairer(predictor, sample) if _can_repair(predictor, sample) else None
        self._codes = np.random.default_rng(0).integers(2**63, size=len(predictor.corpus.frequencies), dtype=np.uint64)
        self._sets, inverse = np.unique(self._set_keys(sample), return_inverse=True)
        self._set_counts = np.bincount(inverse, sample.counts)

    def tokens(self, log: Log) -> Log:
        """The traces in the model's own tokens: with an encoder the nearest, and UNKNOWN where there is none."""
        tokens = self.predictor.likeness.query(log.words, log.tokens).tokens
        return Log(self.predictor.corpus.lexicon.words, tokens, log.starts, log.counts, log.numbers)

    def novel(self, log: Log, traces: Log, leave_one_out: bool) -> Ints:
        """For each step, whether its token was never learned, or only in that trace."""
        own = np.zeros(1, np.intp)
        if leave_one_out:
            _, inverse, occurrences = np.unique(_pairs(traces), return_inverse=True, return_counts=True)
            own = occurrences[inverse]
        known = {"", *(word for rule in self.predictor.stated for word in rule.consequent.counts)}
        is_known = np.array([word in known for word in log.words])[log.tokens[1:]]
        novel: Ints = (self.predictor.corpus.frequencies[traces.tokens[1:]] <= own) & ~is_known
        return novel

    def alike(self, traces: Log, leave_one_out: bool) -> Floats:
        """How many other learned traces had each trace's set of tokens."""
        inverse = self._sets.searchsorted(keys := self._set_keys(traces)).clip(max=len(self._sets) - 1)
        counts: Floats = self._set_counts[inverse] * (self._sets[inverse] == keys)
        return np.maximum(counts - leave_one_out, 0)

    def _set_keys(self, traces: Log) -> Ints:
        pairs = np.unique(_pairs(traces))
        tokens = (pairs & 0xFFFFFFFF).astype(np.uint32).view(np.int32)
        return np.add.reduceat(self._codes[tokens], run_starts(pairs >> 32))

    def probabilities(
        self, log: Log, leave_one_out: bool, obeying: bool = True, known: list[Floats] | None = None
    ) -> Floats:
        """Each step's probability and surprise. `known` holds those of each trace's first steps."""
        positions, steps = np.arange(1, len(log.tokens)), np.empty((len(log.tokens) - 1, 2))
        if known:
            [rows] = gather(log.starts[:-1] - 1, np.array(list(map(len, known))), positions - 1)
            steps[rows], positions = np.concatenate(known), np.delete(positions, rows)
        answers = self.predictor.answer(
            log, leave_one_out=leave_one_out, loosely=True, obeying=obeying, positions=positions
        )
        steps[positions - 1] = answers.sums[:, [PROBABILITY, SURPRISE]]
        return steps

    def steps(self, traces: Log, probabilities: Floats, leave_one_out: bool, finished: bool) -> StepEvidence:
        """An open trace is measured at its worst so far, without its end or what a repair would need to know."""
        sizes, starts = np.diff(traces.starts), traces.starts[:-1] - 1
        rows, counted = np.arange(len(sizes)).repeat(sizes), (traces.tokens[1:] != 0) | finished
        oddness = np.log(np.maximum(probabilities[:, 1] * counted, tuning.LEAST_SURPRISE))
        order = np.lexsort((-oddness, rows))
        oddest, repairs = order[starts], {}
        odds = np.full(len(sizes), tuning.NO_REPAIR_ODDS * bool(finished and self._repairer))
        tried = order[(np.arange(len(order)) - starts[rows] < tuning.STEPS_REPAIRED) & (oddness[order] > 0)]
        if finished and self._repairer and len(tried):
            found = self._repairer.repairs(traces, rows[tried], tried + 1, leave_one_out)
            np.logaddexp.at(odds, rows[tried], found.odds)
            likely = np.flatnonzero(found.odds > 0)
            repairs = {int(rows[tried[n]]): found.at(n) for n in likely[found.odds[likely].argsort()].tolist()}
        unlikely = (probabilities[:, 0] < tuning.UNLIKELY_STEP) & counted
        so_far = (passed := unlikely.cumsum()) - (passed - unlikely)[starts][rows]
        taken = np.arange(len(rows)) - starts[rows] + 1
        excess = (so_far - self.usual_share * taken) / (taken + tuning.ORDER_SMOOTHING)
        ends = starts + sizes - 1
        worst = odds + tuning.SURPRISE_WEIGHT * oddness[oddest]
        return StepEvidence(
            worst,
            oddest - starts,
            repairs,
            so_far[ends],
            excess[ends] if finished else np.maximum.reduceat(excess, starts),
        )


def _can_repair(predictor: SequencePredictor, sample: Log) -> bool:
    """In sparse data a repair helps a new trace far more than a learned one, so those could not set its threshold."""
    frequencies = predictor.corpus.frequencies
    if len(frequencies) > tuning.MOST_WORDS_FOR_REPAIRS or isinstance(predictor.likeness, CodeLikeness):
        return False
    has_single = np.logical_or.reduceat(frequencies[sample.tokens] == 1, sample.starts[:-1])
    return bool(sample.counts @ has_single <= tuning.SPARSE_SHARE * sample.counts.sum() + 1)


class NearestSets:
    """The Jaccard distance from a trace's set of tokens to the nearest set of some learned traces."""

    def __init__(self, sample: Log, words: int) -> None:
        self._words = words
        self._sets = self._marks(sample)
        self._sizes = self._sets.sum(axis=1)

    def _marks(self, traces: Log) -> np.ndarray:
        """A token that was never learned has no column."""
        marks, tokens = np.zeros((len(traces), self._words), np.float32), traces.tokens[1:]
        marks[np.arange(len(marks)).repeat(np.diff(traces.starts)), tokens.clip(0)] = 1
        return marks[:, 1:]

    def distances(self, traces: Log, rows: Ints, leave_one_out: bool) -> Floats:
        """Of these rows, whose sets no other learned trace had. The rest are 0."""
        distances = np.zeros(len(traces))
        for start in range(0, len(rows), _SETS_AT_ONCE):
            marks = self._marks(traces.take(part := rows[start : start + _SETS_AT_ONCE]))
            shared = marks @ self._sets.T
            likeness = shared / np.maximum(marks.sum(axis=1)[:, None] + self._sizes - shared, 1)
            distances[part] = 1 - (likeness * (likeness < 1) if leave_one_out else likeness).max(axis=1)
        return distances


def _pairs(traces: Log) -> Ints:
    """For each step, its trace and token as one number."""
    sizes = np.diff(traces.starts)
    pairs: Ints = np.arange(len(sizes), dtype=np.int64).repeat(sizes) << 32 | traces.tokens[1:].astype(np.uint32)
    return pairs
