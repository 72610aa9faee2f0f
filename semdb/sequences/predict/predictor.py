"""Predictions in users' words. A rule that the user stated answers first; otherwise `mixture` does."""

import math
import threading
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from semdb.checks import whole
from semdb.errors import SemdbError
from semdb.sequences import tuning
from semdb.sequences.data.families import COUNT, LONGEST, MEMORY
from semdb.sequences.data.index import commonest
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.data.matching import Query, room_for_matches
from semdb.sequences.predict.gate import Gate, family_names
from semdb.sequences.predict.likeness import CodeLikeness, Likeness
from semdb.sequences.predict.mixture import (
    ENDS,
    GOES_ON,
    MOST_WHOLE,
    PROBABILITY,
    SHARE,
    SURPRISE,
    Answers,
    Knowledge,
    RuleCounts,
    predict_positions,
)
from semdb.sequences.rules import IfThen
from semdb.values.vectors import Floats, Ints

MOST_STEPS = 1000
_MOST_RANKED = 20  # guesses; for more, sorting every token's probability is quicker
_LARGE = 100_000  # tokens
_FORBIDDEN = 1e30  # how surprising it is to break a stated rule


class _Room(threading.local):
    """The arrays that the kernel writes in. Each thread gets its own."""

    def __init__(self, size: int, matches: int, recent_matches: int) -> None:
        self.for_one: dict[int, Answers] = {}
        self.fired = RuleCounts(
            spans=np.zeros((COUNT, 2), np.int64),
            tables=np.full(COUNT, -1),
            tokens=np.empty((COUNT + 1) * size, np.int32),
            counts=np.empty((COUNT + 1) * size),
            slots=np.zeros(size, np.int32),
            features=np.zeros((COUNT + 1, SHARE + 1)),
            weights=np.zeros((COUNT, 2)),
            in_trace=np.zeros(size, np.uint8),
            held=np.empty(MEMORY, np.int32),
            seen=np.zeros(size, np.uint8),
            matches=room_for_matches(matches),
            recent_matches=room_for_matches(recent_matches),
        )


class SequencePredictor:
    """Predicts the next word from a corpus, a gate's factors and the user's stated rules.

    It holds for the model as it was when it was made.
    """

    def __init__(self, likeness: Likeness, gate: Gate, stated: list[IfThen], cases: Log) -> None:
        factors = gate.rows(family_names(cases))
        self.likeness, self.corpus, self.stated = likeness, likeness.corpus, stated
        (main, recent), frequencies = self.corpus.indexes, likeness.frequencies
        self._known = Knowledge(main, recent, frequencies, commonest(frequencies), float(frequencies.sum()), factors)
        self._encoded = isinstance(likeness, CodeLikeness)
        self._room = _Room(len(frequencies), len(main.order) if self._encoded else MOST_WHOLE, len(recent.order))
        self._seconds_a_position = 6e-4 + 3e-6 * len(main.order) * self._encoded  # when interpreted
        self._loading = math.inf if len(main.order) > _LARGE else 0  # a large model will be asked much

    @property
    def fired(self) -> RuleCounts:
        """The rules of this thread's latest prediction."""
        return self._room.fired

    @cached_property
    def words(self) -> list[str]:
        """The word of each token, and then any that only a stated rule gives."""
        words, size = self.corpus.lexicon.words, len(self.likeness.frequencies)
        if not self.stated:
            return words
        new = (word for rule in self.stated for word in rule.consequent.counts if self.token(word) < 0)
        return [*words[: size - 1], "", *dict.fromkeys(new)]

    def affordable(self, positions: int) -> int:
        """As many of these positions as a sample may have."""
        return (
            min(positions, max(tuning.ENCODED_WORK // len(self._known.main.tokens), 500))
            if self._encoded
            else positions
        )

    def run(
        self,
        query: Query,
        positions: Ints,
        top: int = 0,
        leave_one_out: bool = False,
        loosely: bool = False,
        features: bool = False,
        distribution: bool = False,
    ) -> Answers:
        """What the learned rules say at these positions."""
        size, words = len(positions), len(self._known.frequencies) * distribution
        if size != 1 or features or distribution or not (answers := self._room.for_one.get(top)):
            rows = np.empty((size * features, COUNT + 1, SHARE + 1), np.float32)
            answers = Answers(
                np.empty((size, 4)), np.empty((size, top), np.int32), np.empty((size, top)), rows, np.zeros(words)
            )
        kernel = predict_positions.for_work(size * self._seconds_a_position + words * 3e-6)
        try:
            kernel(self._known, query, positions, leave_one_out, loosely, self.fired, answers)
        except KeyboardInterrupt:
            self.fired.in_trace[:] = self.fired.seen[:] = 0
            raise
        return answers

    def answer(
        self,
        log: Log,
        top: int = 0,
        leave_one_out: bool = False,
        loosely: bool = False,
        obeying: bool = True,
        positions: Ints | None = None,
    ) -> Answers:
        """A row for each token of these traces and the end of each, or for some `positions`.

        Stated rules count if `obeying`.
        """
        tokens, starts = log.tokens, log.starts
        query = self.likeness.query(log.words, tokens)
        positions = np.arange(1, len(tokens)) if positions is None else positions
        answers = self.run(query, positions, top, leave_one_out, loosely)
        if not (self.stated and obeying):
            return answers
        words, longest = (
            [log.words[token] for token in tokens.tolist()],
            max(len(ending.pattern) for rule in self.stated for ending in rule.conditions),
        )
        firsts = starts[starts.searchsorted(positions, "right") - 1]
        for row, (position, first) in enumerate(zip(positions.tolist(), firsts.tolist(), strict=True)):
            if rule := self.rule_for(words[max(position - longest, first) : position], position - first <= longest):
                self._overrule(answers, row, rule, words[position], loosely)
        return answers

    def _overrule(self, answers: Answers, row: int, rule: IfThen, word: str, loosely: bool) -> None:
        distribution, top = self._stated_distribution(rule), answers.guesses.shape[1]
        is_alike = self.likeness.matches if loosely and word else str.__eq__
        probability = sum(
            distribution[self._stated_tokens[other]]
            for other in rule.consequent.counts
            if other == word or (other and is_alike(word, other))
        )
        surprise = (
            answers.sums[row, SURPRISE] * answers.sums[row, PROBABILITY] / probability if probability else _FORBIDDEN
        )
        answers.sums[row, [PROBABILITY, SURPRISE, ENDS, GOES_ON]] = (
            probability,
            surprise,
            distribution[0],
            distribution[1:].sum(),
        )
        answers.guesses[row] = [*ranked(distribution, top).tolist(), *[BOUNDARY] * top][:top]

    def rule_for(self, prefix: list[str], start: bool) -> IfThen | None:
        """The stated rule that answers after a prefix, if any does."""
        for rule in self.stated:
            if all(ending.fits(prefix, start, self.likeness.matches) for ending in rule.conditions):
                return rule
        return None

    def distribution(self, prefix: list[str], start: bool) -> Floats:
        """The probability of each of `words` coming next, and in BOUNDARY's place that of the end."""
        if rule := self.rule_for(prefix, start):
            return self._stated_distribution(rule)
        distribution = self.after(prefix, start, distribution=True).distribution
        return np.pad(distribution, (0, len(self.words) - len(distribution))) if self.stated else distribution

    def after(
        self, prefix: list[str], start: bool, top: int = 0, distribution: bool = False, word: str | None = None
    ) -> Answers:
        """What the learned rules say after a prefix. Given a `word`, `fired` is left with each rule's part in it."""
        if "" in prefix:
            raise SemdbError("a token cannot be empty")
        query = self.likeness.prefix(prefix[-LONGEST - 1 :], start)
        if word is not None:
            query.tokens[-1] = self.token(word)
        return self.run(query, np.array([len(query.tokens) - 1]), top, distribution=distribution)

    def guesses(self, prefix: list[str], top: int | None, start: bool) -> tuple[list[str], list[float], float, float]:
        """The likeliest next words and their probabilities; then that of the end, and that of going on."""
        top = None if top is None else whole("top", top, 1)
        if self.stated and (rule := self.rule_for(prefix, start)):
            distribution = self._stated_distribution(rule)
            ends, goes_on = distribution.item(0), float(distribution[1:].sum())
        else:
            few = top if top and top <= _MOST_RANKED else 0
            answers = self.after(prefix, start, few, distribution=not few)
            distribution, ends, goes_on = answers.distribution, answers.sums.item(ENDS), answers.sums.item(GOES_ON)
        if len(distribution):
            best, probabilities = (tokens := ranked(distribution, top)).tolist(), distribution[tokens].tolist()
        else:
            self._room.for_one[few] = answers
            [best], [probabilities] = answers.guesses.tolist(), answers.probabilities.tolist()
        words = self.words
        return [words[token] for token in best if token], probabilities, ends, goes_on

    def predict(self, prefix: list[str], top: int | None, step: int, start: bool) -> dict[str, float]:
        """The probabilities of the words `step` positions on, in traces that go on so far."""
        if step == 1:
            predict_positions.for_work(self._loading)
            words, probabilities, _, goes_on = self.guesses(prefix, top, start)
            return {word: probability / goes_on for word, probability in zip(words, probabilities, strict=False)}
        *_, last = self.steps(prefix, top, step, start)
        return last

    def steps(self, prefix: list[str], top: int | None, count: int, start: bool) -> Iterator[dict[str, float]]:
        """`predict` for each step up to `count`. It follows each likely path, and an even sample of the rest."""
        count = whole("the number of steps", count, 1, MOST_STEPS)
        top = None if top is None else whole("top", top, 1)
        paths = [(prefix, 1.0)]
        for step in range(1, count + 1):
            distribution = sum((self.distribution(path, start) * weight for path, weight in paths), np.zeros(1))
            total = float(distribution[1:].sum())
            yield {self.words[token]: distribution.item(token) / total for token in ranked(distribution, top).tolist()}
            paths = list(self._branches(paths, total, start)) if step < count and total else []

    def _branches(
        self, paths: list[tuple[list[str], float]], total: float, start: bool
    ) -> Iterator[tuple[list[str], float]]:
        passed = 0.5
        for path, weight in paths:
            shares = self.distribution(path, start)[1:] * (weight * tuning.LOOKAHEAD_PATHS / total)
            unlikely = shares < 1
            reached = passed + np.cumsum(shares * unlikely)
            shares[unlikely] = np.diff(np.floor(reached), prepend=0)[unlikely]
            passed = reached[-1] % 1
            for token in np.flatnonzero(shares).tolist():
                yield [*path[-LONGEST:], self.words[token + 1]], shares[token] / tuning.LOOKAHEAD_PATHS

    def token(self, word: str) -> int:
        """UNKNOWN for a word that was never learned, and BOUNDARY for an empty one."""
        token = self.corpus.lexicon.tokens.get(word, -1) if word else BOUNDARY
        return token if token < len(self.likeness.frequencies) - 1 else -1

    @cached_property
    def _stated_tokens(self) -> dict[str, int]:
        """Where in `words` those of the stated rules are."""
        size = len(self.likeness.frequencies)
        tokens = {word: self.token(word) for rule in self.stated for word in rule.consequent.counts}
        return {word: self.words.index(word, size) if token < 0 else token for word, token in tokens.items()}

    def _stated_distribution(self, rule: IfThen) -> Floats:
        distribution = np.zeros(len(self.words))
        distribution[[self._stated_tokens[word] for word in rule.consequent.counts]] = list(
            rule.consequent.counts.values()
        )
        return distribution / float(distribution.sum())


def ranked(distribution: Floats, top: int | None) -> Ints:
    """The likeliest tokens but for the end, the first learned of equals first."""
    tokens = np.flatnonzero(distribution[1:] > 0) + 1
    if top and len(tokens) > top:
        tokens = tokens[distribution[tokens] >= np.partition(distribution[tokens], -top)[-top]]
    return tokens[np.argsort(-distribution[tokens], kind="stable")][:top]
