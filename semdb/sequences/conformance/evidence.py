"""How far a sequence lies from what was learned, in four ways that need no rule.

- novelty: how many of its tokens were never learned;
- set: how few learned sequences had just its set of tokens, or, where most sets are new, how far the nearest one is;
- step: how much less likely its oddest token is in its place than in general, with the odds that it is a fault;
- order: by how much its share of unlikely steps is above the usual.
"""

from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.conformance.repairs import Repair, Repairer
from semdb.sequences.data.log import Log
from semdb.sequences.predict.likeness import CodeLikeness
from semdb.sequences.predict.mixture import CHANCE, SURPRISE
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.store.arrays import gather, run_starts
from semdb.values.vectors import Floats, Ints

_SETS_AT_ONCE = 512


class StepEvidence(NamedTuple):
    """The step measure of each line, and its unlikely steps."""

    worst: Floats
    oddest: Ints  # its place in the line
    repairs: dict[int, Repair]  # where one makes a line likelier
    unlikely: Ints
    excess: Floats  # the order measure


class Measurer:
    def __init__(self, predictor: SequencePredictor, learned: Log) -> None:
        """`learned` is a sample of the model's lines."""
        self.predictor, self.usual = predictor, 0.0  # the share of steps that are unlikely
        self._repairer = Repairer(predictor, learned) if _can_repair(predictor, learned) else None
        self._codes = np.random.default_rng(0).integers(2**63, size=len(predictor.corpus.frequencies), dtype=np.uint64)
        self._sets, places = np.unique(self._set_keys(learned), return_inverse=True)
        self._set_counts = np.bincount(places, learned.counts)

    def tokens(self, log: Log) -> Log:
        """The traces in the model's own tokens: with an encoder the nearest, and UNKNOWN where there is none."""
        tokens = self.predictor.likeness.query(log.words, log.tokens).tokens
        return Log(self.predictor.corpus.lexicon.words, tokens, log.starts, log.counts, log.numbers)

    def novel(self, log: Log, lines: Log, learned: bool) -> Ints:
        """For each step, whether its token was never learned, or only in that line."""
        own = np.zeros(1, np.intp)
        if learned:
            _, places, times = np.unique(_pairs(lines), return_inverse=True, return_counts=True)
            own = times[places]
        known = {"", *(word for rule in self.predictor.stated for word in rule.consequent.counts)}
        is_known = np.array([word in known for word in log.words])[log.tokens[1:]]
        novel: Ints = (self.predictor.corpus.frequencies[lines.tokens[1:]] <= own) & ~is_known
        return novel

    def alike(self, lines: Log, learned: bool) -> Floats:
        """How many other learned sequences had each line's set of tokens."""
        places = self._sets.searchsorted(keys := self._set_keys(lines)).clip(max=len(self._sets) - 1)
        counts: Floats = self._set_counts[places] * (self._sets[places] == keys)
        return np.maximum(counts - learned, 0)

    def _set_keys(self, lines: Log) -> Ints:
        pairs = np.unique(_pairs(lines))
        tokens = (pairs & 0xFFFFFFFF).astype(np.uint32).view(np.int32)
        return np.add.reduceat(self._codes[tokens], run_starts(pairs >> 32))

    def chances(self, log: Log, learned: bool, obeying: bool = True, known: list[Floats] | None = None) -> Floats:
        """Each step's probability and surprise. `known` holds those of each line's first steps."""
        places, chances = np.arange(1, len(log.tokens)), np.empty((len(log.tokens) - 1, 2))
        if known:
            [rows] = gather(log.starts[:-1] - 1, np.array(list(map(len, known))), places - 1)
            chances[rows], places = np.concatenate(known), np.delete(places, rows)
        answers = self.predictor.answer(log, leave_out=learned, loosely=True, obeying=obeying, places=places)
        chances[places - 1] = answers.chances[:, [CHANCE, SURPRISE]]
        return chances

    def steps(self, lines: Log, chances: Floats, learned: bool, finished: bool) -> StepEvidence:
        """An open line is measured at its worst so far, without its end or what a repair would need to know."""
        sizes, starts = np.diff(lines.starts), lines.starts[:-1] - 1
        rows, counted = np.arange(len(sizes)).repeat(sizes), (lines.tokens[1:] != 0) | finished
        oddness = np.log(np.maximum(chances[:, 1] * counted, tuning.LEAST_SURPRISE))
        order = np.lexsort((-oddness, rows))
        oddest, odds, repairs = (
            order[starts],
            np.full(len(sizes), tuning.NO_REPAIR_ODDS * bool(finished and self._repairer)),
            {},
        )
        tried = order[(np.arange(len(order)) - starts[rows] < tuning.STEPS_REPAIRED) & (oddness[order] > 0)]
        if finished and self._repairer and len(tried):
            found = self._repairer.repairs(lines, rows[tried], tried + 1, learned)
            np.logaddexp.at(odds, rows[tried], found.odds)
            likely = np.flatnonzero(found.odds > 0)
            repairs = {int(rows[tried[n]]): found.at(n) for n in likely[found.odds[likely].argsort()].tolist()}
        unlikely = (chances[:, 0] < tuning.UNLIKELY_STEP) & counted
        so_far = (passed := unlikely.cumsum()) - (passed - unlikely)[starts][rows]
        taken = np.arange(len(rows)) - starts[rows] + 1
        excess = (so_far - self.usual * taken) / (taken + tuning.ORDER_SMOOTHING)
        ends = starts + sizes - 1
        worst = odds + tuning.SURPRISE_WEIGHT * oddness[oddest]
        return StepEvidence(
            worst,
            oddest - starts,
            repairs,
            so_far[ends],
            excess[ends] if finished else np.maximum.reduceat(excess, starts),
        )


def _can_repair(predictor: SequencePredictor, learned: Log) -> bool:
    """In sparse data a repair helps a new line far more than a learned one, so those could not set its limit."""
    frequencies = predictor.corpus.frequencies
    if len(frequencies) > tuning.MOST_WORDS_FOR_REPAIRS or isinstance(predictor.likeness, CodeLikeness):
        return False
    has_single = np.logical_or.reduceat(frequencies[learned.tokens] == 1, learned.starts[:-1])
    return bool(learned.counts @ has_single <= tuning.SPARSE_SHARE * learned.counts.sum() + 1)


class NearestSets:
    """The Jaccard distance from a line's set of tokens to the nearest set of some learned lines."""

    def __init__(self, learned: Log, words: int) -> None:
        self._words = words
        self._sets = self._marks(learned)
        self._sizes = self._sets.sum(axis=1)

    def _marks(self, lines: Log) -> np.ndarray:
        """A token that was never learned has no column."""
        marks, tokens = np.zeros((len(lines), self._words), np.float32), lines.tokens[1:]
        marks[np.arange(len(marks)).repeat(np.diff(lines.starts)), tokens.clip(0)] = 1
        return marks[:, 1:]

    def distances(self, lines: Log, rows: Ints, learned: bool) -> Floats:
        """Of these rows, whose sets no other learned sequence had. The rest are 0."""
        distances = np.zeros(len(lines))
        for start in range(0, len(rows), _SETS_AT_ONCE):
            marks = self._marks(lines.take(part := rows[start : start + _SETS_AT_ONCE]))
            shared = marks @ self._sets.T
            likeness = shared / np.maximum(marks.sum(axis=1)[:, None] + self._sizes - shared, 1)
            distances[part] = 1 - (likeness * (likeness < 1) if learned else likeness).max(axis=1)
        return distances


def _pairs(lines: Log) -> Ints:
    """For each step, its line and token as one number."""
    sizes = np.diff(lines.starts)
    pairs: Ints = np.arange(len(sizes), dtype=np.int64).repeat(sizes) << 32 | lines.tokens[1:].astype(np.uint32)
    return pairs
