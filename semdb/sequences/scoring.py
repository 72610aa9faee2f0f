"""How unusual a line is, by four measures, each with a limit that the learned lines set.

- novelty: how many of its tokens were never learned;
- combination: the strongest rule that its set of tokens breaks;
- step: how much less likely its oddest token, or its end, is in that place than it is in general;
- order: how far those step figures, summed over the line, lie above the usual sum.

Each learned line is measured as if it alone had not been learned. The most extreme few are set aside, and a
measure's limit lies a little above the highest of the rest.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.combinations import Combinations, Rules
from semdb.sequences.predictor import Predictor, texts_of
from semdb.sequences.tokens import Tokens
from semdb.store.arrays import starts_of
from semdb.store.backoff import DEPTH, END, MISSING, UNKNOWN, Floats, Ints, with_ends
from semdb.store.blend import Evidence, histories
from semdb.store.forecaster import likeliest
from semdb.store.trie import Trie

RATE, LEARNED_RATE = 0.0005, 0.01  # the usual shares of normal lines to flag: new lines, and learned ones
NOVELTY, COMBINATION, STEP, ORDER = range(4)
_MARGINS = np.array([0.5, 0.25, 0.25, 0.25])
_SAMPLE = 300_000  # tokens of learned lines that set the limits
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


class Scorer:
    """It holds for the model as it was when the scorer was made."""

    def __init__(self, predictor: Predictor, rate: float, learned: bool) -> None:
        if not isinstance(rate, int | float) or not 0 <= rate < 1:
            raise SemdbError(f"the rate must be at least 0 and less than 1, not {rate!r}")
        self._predictor, self._learned = predictor, learned
        self._forecaster = predictor.forecaster
        self._index = self._forecaster.compact_index()
        lines, times = _learned_lines(self._forecaster.trie)
        if times.sum() < 2:
            raise SemdbError("a model must learn at least two sequences before it can tell what is unusual")
        self._combinations = Combinations(lines, times, len(predictor.tokens))
        self._rules = self._combinations.rules(rate, learned)

        shuffled = np.random.default_rng(0).permutation(len(lines))
        sample = shuffled[: np.cumsum([len(lines[line]) for line in shuffled]).searchsorted(_SAMPLE) + 1]
        times = times[sample]
        measures = self._measure([lines[line] for line in sample], self._combinations.rules(rate, True), True)
        self._usual_step = float(times @ measures.values[:, ORDER] / (times @ measures.steps))
        self._typical, self._limits = _limits(self._standardised(measures), times, rate)

    def score(self, lines: Iterable[Tokens]) -> Iterator[Verdict]:
        batch: list[tuple[str, ...]] = []
        size = 0
        for line in lines:
            batch.append(tuple(texts_of(line)))
            size += len(batch[-1]) + 1
            if size > _BATCH:
                yield from self._score_batch(batch)
                batch, size = [], 0
        if batch:
            yield from self._score_batch(batch)

    def _score_batch(self, batch: list[tuple[str, ...]]) -> list[Verdict]:
        distinct = list(dict.fromkeys(batch))
        lines = [self._predictor.number(line) for line in distinct]
        for tokens, line in zip(distinct, lines, strict=True):
            if self._learned and self._index.line_node([*line, END]) == MISSING:
                raise SemdbError(f"the model has not learned this sequence: {self._predictor.joined(tokens):.80}")
        measures = self._measure(lines, self._rules, self._learned)
        scores = (self._standardised(measures) - self._typical) / (self._limits - self._typical)
        verdicts = {}
        for row, score in enumerate(np.maximum(scores.max(axis=1), 0).tolist()):
            verdicts[distinct[row]] = Verdict(score, False)
            if score > 1:
                reasons = self._reasons(distinct[row], scores[row], measures.rule[row], measures.oddest[row])
                texts, named = zip(*reasons, strict=True)
                culprits = tuple(dict.fromkeys(chain.from_iterable(named)))
                verdicts[distinct[row]] = Verdict(score, True, "; ".join(texts), culprits)
        return [verdicts[line] for line in batch]

    def _measure(self, lines: list[list[int]], rules: Rules, learned: bool) -> _Measures:
        steps = np.array([len(line) + 1 for line in lines])
        starts = starts_of(steps)
        token = np.fromiter(chain.from_iterable([*line, END] for line in lines), np.int32)
        parent = np.arange(len(token)) - 1
        parent[starts] = -1
        prefixes = np.fromiter(chain.from_iterable(map(self._index.line_path, lines)), np.intp)

        oddness = np.empty(len(token))
        for places in np.array_split(np.arange(len(token)), len(token) // _BATCH + 1):
            evidence = Evidence(self._index, histories(parent, token, places, DEPTH), prefixes[places])
            counts = evidence.counts(token[places])
            if learned:
                counts -= evidence.leave_out(counts)
            in_place = evidence.probability(self._forecaster.weights, counts)
            oddness[places] = np.maximum(np.log(evidence.base(counts) / in_place), 0)

        novel = (self._combinations.spread[token] <= learned) & (token != END)
        rule, strength = self._combinations.worst_broken(lines, rules)
        worst = np.maximum.reduceat(oddness, starts)
        at_worst = np.flatnonzero(oddness == worst.repeat(steps))
        values = [np.add.reduceat(novel, starts), strength, worst, np.add.reduceat(oddness, starts)]
        return _Measures(np.column_stack(values), steps, at_worst[at_worst.searchsorted(starts)] - starts, rule)

    def _standardised(self, measures: _Measures) -> Floats:
        """Chance moves a sum by the root of its length, so this lets long and short lines share a limit."""
        values = measures.values.copy()
        values[:, ORDER] = (values[:, ORDER] - self._usual_step * measures.steps) / np.sqrt(measures.steps)
        return values

    def _reasons(self, line: tuple[str, ...], scores: Floats, rule: int, place: int) -> Iterator[tuple[str, list[str]]]:
        numbers, spread = self._predictor.number(line), self._combinations.spread
        novel = [token for token, number in zip(line, numbers, strict=True) if spread[number] <= self._learned]
        if scores[NOVELTY] > 1:
            novel = list(dict.fromkeys(novel))
            more = f" and {len(novel) - 3} more" if len(novel) > 3 else ""
            yield f"never seen: {', '.join(map(repr, novel[:3]))}{more}", novel
        if scores[COMBINATION] > 1:
            yield self._combination_reason(rule)
        told = scores[NOVELTY] > 1 and place < len(line) and line[place] in novel
        if max(scores[STEP], scores[ORDER]) > 1 and not told:
            yield self._step_reason(line, numbers, place)

    def _combination_reason(self, rule: int) -> tuple[str, list[str]]:
        facts, together = self._combinations.spell(self._rules, rule)
        tokens = [self._predictor.tokens[fact.token] for fact in facts]
        wording = {
            (True, True): "has both {!r} and {!r}",
            (True, False): "has {!r} without {!r}",
            (False, False): "has neither {!r} nor {!r}",
            (False,): "has no {!r}",
        }[tuple(fact.present for fact in facts)]
        alike, others = together - self._learned, self._combinations.lines - self._learned
        return f"{wording.format(*tokens)} (seen in {alike:.0f} of {others:.0f})", tokens

    def _step_reason(self, line: tuple[str, ...], numbers: list[int], place: int) -> tuple[str, list[str]]:
        odds = self._forecaster.odds(numbers[:place])
        if (came := [*numbers, END][place]) != UNKNOWN:
            odds[came] = 0  # a learned line would otherwise expect itself
        tokens = list(line[max(place - 1, 0) : place + 1])
        if place == len(line):
            text = f"ends after {line[-1]!r}" if line else "is empty"
        else:
            text = f"has {line[place]!r} after {line[place - 1]!r}" if place else f"starts with {line[0]!r}"
            text += f" at place {place + 1}" if place else ""
        for expected, _ in likeliest(odds, 1):
            words = self._predictor.tokens
            text += f" (expected {repr(words[expected]) if expected < len(words) else 'the end'})"
        return text, tokens


def _learned_lines(trie: Trie) -> tuple[list[list[int]], Floats]:
    """Each distinct line, and how many times it was learned."""
    parents, tokens, count = with_ends(trie)
    ends = np.flatnonzero((tokens == END) & (count > 0))
    parent, token = parents.tolist(), tokens.tolist()
    lines = []
    for node in ends.tolist():
        line = []
        while (node := parent[node]) >= 0:
            line.append(token[node])
        lines.append(line[::-1])
    return lines, count[ends]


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
    return np.array(medians), np.maximum(values[ordinary].max(axis=0), medians) + _MARGINS
