"""How unusual a line is, by four measures, each with a limit that the learned lines set.

- novelty: how many of its tokens were never learned;
- combination: the strongest rule that its set of tokens breaks;
- step: how much less likely its oddest token, or its end, is in that place than it is in general;
- order: how far those step figures, summed over the line, lie above the usual sum.

Each learned line is measured as if it alone had not been learned. The most extreme few are set aside, and a
measure's limit lies a little above the highest of the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.errors import SemdbError
from semdb.progress import progress
from semdb.sequences.combinations import Combinations, Conflicts
from semdb.sequences.corpus import NeverLearned
from semdb.sequences.lines import Batch
from semdb.sequences.mixture import SURPRISE
from semdb.sequences.predictor import SequencePredictor
from semdb.store.arrays import run_starts
from semdb.values.vectors import Floats, Ints

RATE, LEARNED_RATE = 0.0005, 0.01  # the usual shares of normal lines to flag: new lines, and learned ones
NOVELTY, COMBINATION, STEP, ORDER = range(4)
# Chosen among six settings on HDFS, planted faults and shuffled lines.
_MARGINS, _RELATIVE_MARGINS = np.array([0.5, 0.25, 0.25, 0.25]), np.array([0, 0, 0.1, 0.1])
_LEAST_SURPRISE = 0.3  # so that expected steps make up only a little for odd ones
_SAMPLE, _SAMPLE_OF_SETS = 300_000, 2_000_000  # tokens of the learned lines that set the limits, and the combinations
_BATCH = 50_000


@dataclass(frozen=True)
class Verdict:
    """A score of 0 is typical, and one above 1 is `unusual`. Then `reason` says why, naming `tokens`."""

    score: float
    unusual: bool
    reason: str = ""
    tokens: tuple[str, ...] = ()


class _Measures(NamedTuple):
    values: Floats  # a row for each line, a column for each measure; ORDER is still a plain sum
    steps: Ints  # each line's number of steps, with its end
    oddest: Ints  # the place of each line's oddest step
    rule: Ints
    novel: NDArray[np.bool_]  # for each step


class Scorer:
    """It holds for the model as it was when the scorer was made."""

    def __init__(self, predictor: SequencePredictor, rate: float, learned: bool) -> None:
        if not isinstance(rate, int | float) or not 0 <= rate < 1:
            raise SemdbError(f"the rate must be at least 0 and less than 1, not {rate!r}")
        self._predictor, self._learned = predictor, learned
        words, lines = predictor.corpus.batch()
        if lines.counts.sum() < 2:
            raise SemdbError("a model must learn at least two sequences before it can tell what is unusual")
        shuffled = np.random.default_rng(0).permutation(len(lines.counts))
        passed = np.diff(lines.starts)[shuffled].cumsum()
        sets, wider, sample = (
            lines.take(shuffled[: passed.searchsorted(size) + 1])
            for size in (_SAMPLE_OF_SETS, _SAMPLE, predictor.affordable(_SAMPLE))
        )
        self._combinations = Combinations([*map(sets.line, range(len(sets.counts)))], sets.counts, len(words))
        self._rules = self._combinations.rules(rate, learned)

        own_rules = self._combinations.rules(rate, True)
        measures = self._measure(Batch(words, sample).compact(), own_rules, True, obeying=False)
        self._usual_step = float(sample.counts @ measures.values[:, ORDER] / (sample.counts @ measures.steps))
        self._typical, self._limits = _limits(self._standardised(measures), sample.counts, rate)
        if len(wider.counts) > len(sample.counts):  # steps are dear with an encoder, but the other measures are not
            values = np.zeros((len(wider.counts), ORDER + 1))
            values[:, :STEP] = np.column_stack(self._as_sets(Batch(words, wider).compact(), own_rules, True)[:STEP])
            self._typical[:STEP], self._limits[:STEP] = (each[:STEP] for each in _limits(values, wider.counts, rate))

    def score(self, batch: Batch) -> list[Verdict]:
        lines, rows = batch.lines.distinct()
        if self._learned:
            try:
                self._predictor.corpus.to_forget(Batch(batch.words, lines._replace(counts=np.zeros(len(lines.counts)))))
            except NeverLearned as error:
                shown = self._predictor.corpus.joined(error.line)
                raise SemdbError(f"the model has not learned this sequence: {shown:.80}") from None
        verdicts: list[Verdict] = []
        edges = [*run_starts(lines.starts[:-1] // _BATCH).tolist(), len(lines.counts)]
        for first, last in progress(list(pairwise(edges)), "scoring", "parts"):
            verdicts += self._score_batch(Batch(batch.words, lines.take(np.arange(first, last))).compact())
        return [verdicts[row] for row in rows.tolist()]

    def _score_batch(self, batch: Batch) -> Iterator[Verdict]:
        measures = self._measure(batch, self._rules, self._learned)
        scores = (self._standardised(measures) - self._typical) / (self._limits - self._typical)
        for row, (line, score) in enumerate(
            zip(batch.spelled(), np.maximum(scores.max(axis=1), 0).tolist(), strict=True)
        ):
            if score <= 1:
                yield Verdict(score, False)
                continue
            novel = measures.novel[batch.lines.starts[row] - 1 :][: len(line)]
            reasons = self._reasons(line, novel, scores[row], measures.rule[row], measures.oddest[row])
            texts, named = zip(*reasons, strict=True)
            yield Verdict(score, True, "; ".join(texts), tuple(dict.fromkeys(chain.from_iterable(named))))

    def _measure(self, batch: Batch, rules: Conflicts, learned: bool, obeying: bool = True) -> _Measures:
        predictor, steps, starts = self._predictor, np.diff(batch.lines.starts), batch.lines.starts[:-1] - 1
        answers = predictor.answer(batch, leave_out=learned, loosely=True, obeying=obeying)
        oddness = np.log(np.maximum(answers.chances[:, SURPRISE], _LEAST_SURPRISE))
        novelty, strength, rule, novel = self._as_sets(batch, rules, learned)
        worst = np.maximum.reduceat(oddness, starts)
        at_worst = np.flatnonzero(oddness == worst.repeat(steps))
        values = [novelty, strength, worst, np.add.reduceat(oddness, starts)]
        return _Measures(np.column_stack(values), steps, at_worst[at_worst.searchsorted(starts)] - starts, rule, novel)

    def _as_sets(self, batch: Batch, rules: Conflicts, learned: bool) -> tuple[Ints, Floats, Ints, NDArray[np.bool_]]:
        """Each line's novelty, the strength and number of the rule that it breaks; and which steps are novel."""
        predictor, steps = self._predictor, np.diff(batch.lines.starts)
        lines = batch.lines._replace(tokens=predictor.likeness.query(batch.words, batch.lines.tokens).tokens)
        tokens, own = lines.tokens[1:], np.zeros(1, np.intp)
        if learned:  # how often each token stands in its own line
            pairs = np.arange(len(steps)).repeat(steps) << 32 | tokens
            _, places, times = np.unique(pairs, return_inverse=True, return_counts=True)
            own = times[places]
        known = {"", *(word for rule in predictor.stated for word in rule.then)}
        is_known = np.array([word in known for word in batch.words])[batch.lines.tokens[1:]]
        novel = (predictor.corpus.frequencies[tokens] <= own) & ~is_known
        rule, strength = self._combinations.worst_broken([*map(lines.line, range(len(steps)))], rules)
        return np.add.reduceat(novel, batch.lines.starts[:-1] - 1), strength, rule, novel

    def _standardised(self, measures: _Measures) -> Floats:
        """Chance moves a sum by the root of its length, so this lets long and short lines share a limit."""
        values = measures.values.copy()
        values[:, ORDER] = (values[:, ORDER] - self._usual_step * measures.steps) / np.sqrt(measures.steps)
        return values

    def _reasons(
        self, line: list[str], is_novel: NDArray[np.bool_], scores: Floats, rule: int, place: int
    ) -> Iterator[tuple[str, list[str]]]:
        novel = list(dict.fromkeys(compress(line, is_novel)))
        if scores[NOVELTY] > 1:
            more = f" and {len(novel) - 3} more" if len(novel) > 3 else ""
            yield f"never seen: {', '.join(map(repr, novel[:3]))}{more}", novel
        if scores[COMBINATION] > 1:
            yield self._combination_reason(rule)
        told = scores[NOVELTY] > 1 and place < len(line) and line[place] in novel
        if max(scores[STEP], scores[ORDER]) > 1 and not told:
            yield self._step_reason(line, place)

    def _combination_reason(self, rule: int) -> tuple[str, list[str]]:
        facts, together = self._combinations.spell(self._rules, rule)
        tokens = [self._predictor.words[fact.token] for fact in facts]
        wording = {
            (True, True): "has both {!r} and {!r}",
            (True, False): "has {!r} without {!r}",
            (False, False): "has neither {!r} nor {!r}",
            (False,): "has no {!r}",
        }[tuple(fact.present for fact in facts)]
        alike, others = together - self._learned, self._combinations.lines - self._learned
        return f"{wording.format(*tokens)} (seen in {alike:.0f} of {others:.0f})", tokens

    def _step_reason(self, line: list[str], place: int) -> tuple[str, list[str]]:
        predictor, tokens = self._predictor, line[max(place - 1, 0) : place + 1]
        words, chances, ends, _ = predictor.guesses(line[:place], 2, True)
        expected = dict(zip(words, chances, strict=False)) | ({"": ends} if ends else {})
        expected.pop(
            predictor.likeness.read_as(line)[place] if place < len(line) else "", None
        )  # a learned line expects itself
        if place == len(line):
            text = f"ends after {line[-1]!r}" if line else "is empty"
        else:
            text = f"has {line[place]!r} after {line[place - 1]!r}" if place else f"starts with {line[0]!r}"
            text += f" at place {place + 1}" if place else ""
        if expected:
            word, stated = max(expected, key=expected.__getitem__), predictor.rule_for(line[:place], True)
            text += (
                f" (expected {repr(word) if word else 'the end'}{f', by your rule {stated.name!r}' if stated else ''})"
            )
        return text, tokens


def _limits(values: Floats, times: Floats, rate: float) -> tuple[Floats, Floats]:
    """Each measure's median and limit, among lines that were learned so many `times`."""
    medians, rarity = [], np.full(len(values), np.inf)
    for column in values.T:
        distinct, rank = np.unique(column, return_inverse=True)
        as_high = np.cumsum(np.bincount(rank, times)[::-1])[::-1]
        medians.append(distinct[as_high >= times.sum() / 2][-1])
        rarity = np.minimum(rarity, as_high[rank])
    _, rank = np.unique(rarity, return_inverse=True)
    ordinary = np.cumsum(np.bincount(rank, times))[rank] > rate * times.sum()
    highest = np.maximum(values[ordinary].max(axis=0), medians)
    return np.array(medians), highest + _MARGINS + _RELATIVE_MARGINS * (highest - medians)
