"""`SequencePredictor`: predictions in users' words. A rule that the user stated answers first; otherwise the kernel."""

import math
import threading
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.checks import whole
from semdb.errors import SemdbError
from semdb.rules import IfThen
from semdb.sequences import tuning
from semdb.sequences.data.families import LONGEST, MEMORY, SIMILAR
from semdb.sequences.data.index import commonest
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN
from semdb.sequences.data.log import Log
from semdb.sequences.data.matching import Query, room_for_matches
from semdb.sequences.predict.arrays import BIAS, COLUMNS, NO_TABLE, Answers, AttributeCounts, Knowledge, RuleCounts
from semdb.sequences.predict.attributes import NONE_MET, AttributeRules
from semdb.sequences.predict.gate import Gate, family_names
from semdb.sequences.predict.likeness import Likeness
from semdb.sequences.predict.mixture import ENDS, GOES_ON, PROBABILITY, SURPRISE, predict_positions
from semdb.values.vectors import Floats, Ints

_MOST_RANKED = 20  # guesses; for more, sorting every token's probability is quicker
_LARGE = 100_000  # tokens. So large a model will be asked much, so its kernel is compiled at once
_FORBIDDEN = 1e30  # how surprising it is to break a stated rule
_SECONDS_A_POSITION, _SECONDS_AN_ENTRY = 6e-4, 3e-6  # of the kernel when interpreted; an entry is a word or a match


class Guesses(NamedTuple):
    """The likeliest next words, best first, with their probabilities and those of ending and of going on."""

    words: list[str]
    probabilities: list[float]  # there may be more of these, which are 0
    ends: float
    goes_on: float

    def if_going_on(self) -> dict[str, float]:
        """The probability of each word, supposing that the trace does not end."""
        words, probabilities, _, goes_on = self
        return {word: probability / goes_on for word, probability in zip(words, probabilities, strict=False)}


class _Workspace(threading.local):
    """The arrays that the kernel writes in. Each thread gets its own."""

    def __init__(self, rules: int, tokens: int, matches: int, recent_matches: int) -> None:
        self.single_answers: dict[int, Answers] = {}  # by the number of guesses; making them anew takes longer
        self.fired = RuleCounts(
            spans=np.zeros((rules, 2), np.int64),
            tables=np.full(rules, NO_TABLE),
            lengths=np.zeros(rules, np.int64),
            tokens=np.empty((rules + 1) * tokens, np.int32),
            counts=np.empty((rules + 1) * tokens),
            slots=np.zeros(tokens, np.int32),
            features=np.zeros((rules + 1, COLUMNS)),
            weights=np.zeros((rules, 2)),
            in_trace=np.zeros(tokens, np.uint8),
            held=np.empty(MEMORY, np.int32),
            seen=np.zeros(tokens, np.uint8),
            matches=room_for_matches(matches),
            recent_matches=room_for_matches(recent_matches),
            long_matches=np.empty((tuning.MOST_COMPARED, 3)),
        )


class SequencePredictor:
    """Predicts the next word from a corpus, the attributes of its cases, a gate and the user's stated rules.

    It holds for the model as it was when it was made. In its methods, `start` says that the prefix begins at the
    start of its trace, and `met` is the rules on attributes that the case meets, as `attribute_rules` finds them.
    """

    def __init__(self, likeness: Likeness, gate: Gate, stated: list[IfThen], cases: Log) -> None:
        self.likeness, self.corpus, self.stated = likeness, likeness.corpus, stated
        self.attribute_rules = AttributeRules(likeness, cases)
        main, recent = self.corpus.indexes
        frequencies, factors = likeness.frequencies, gate.rows(family_names(cases))
        if not gate.fitted_to:
            factors[list(SIMILAR), BIAS] += likeness.usual_bias
        total, depth = float(frequencies.sum()), likeness.similar_depth
        self._known = Knowledge(
            main, recent, frequencies, commonest(frequencies), self._tie_ranks(), total, depth, factors
        )
        self._may_match_anywhere = depth > 1
        self._is_large = len(main.order) > _LARGE
        self._seconds_a_position = _SECONDS_A_POSITION
        most_matches = tuning.MOST_COMPARED
        if depth:  # similar tokens may then stand at any position
            self._seconds_a_position += _SECONDS_AN_ENTRY * len(main.order)
            most_matches = len(main.order)
        self._workspace = _Workspace(len(factors), len(frequencies), most_matches, len(recent.order))

    # Words and tokens

    @cached_property
    def words(self) -> list[str]:
        """The word of each token, and then any that only a stated rule gives."""
        words = self.corpus.lexicon.words
        if not self.stated:
            return words
        learned = words[: len(self.likeness.frequencies) - 1]
        only_stated = (word for rule in self.stated for word in rule.consequent.counts if self.token(word) == UNKNOWN)
        return [*learned, "", *dict.fromkeys(only_stated)]

    def token(self, word: str) -> int:
        """The token of a word: UNKNOWN if it was never learned, and BOUNDARY if it is empty."""
        token = self.corpus.lexicon.tokens.get(word, UNKNOWN) if word else BOUNDARY
        return token if token < len(self.likeness.frequencies) - 1 else UNKNOWN

    @cached_property
    def alphabetical(self) -> Ints:
        """The tokens of `words` in the order of their text, which is not that of learning. BOUNDARY is the first."""
        words = self.words if self.stated else [*self.words[: len(self.likeness.frequencies) - 1], ""]
        return np.array(sorted(range(len(words)), key=words.__getitem__))

    def _tie_ranks(self) -> Ints:
        """The order in which equally likely tokens are guessed: by text or, in a large vocabulary, as first learned."""
        ranks = np.arange(len(self.likeness.frequencies), dtype=np.int32)
        if np.count_nonzero(self.likeness.frequencies) <= tuning.MOST_WORDS_SORTED:
            learned = np.flatnonzero(self.likeness.frequencies)
            ranks[sorted(learned.tolist(), key=self.corpus.lexicon.words.__getitem__)] = learned
        return ranks

    def ranked(self, distribution: Floats, top: int | None) -> Ints:
        """The `top` likeliest tokens of a distribution, leaving out the end."""
        tokens = np.flatnonzero(distribution[1:] > 0) + 1
        if top and len(tokens) > top:
            least = np.partition(distribution[tokens], -top)[-top]
            tokens = tokens[distribution[tokens] >= least]
        return self.best_first(tokens, distribution[tokens])[:top]

    def best_first(self, tokens: Ints, probabilities: Floats) -> Ints:
        """Some tokens in the order of their probabilities, with ties broken as in the kernel."""
        ranks = self._known.tie_ranks.take(tokens, mode="clip")  # words that only a stated rule gives come last
        return tokens[np.lexsort((ranks, -probabilities))]

    # After one prefix

    def predict(
        self, prefix: list[str], top: int | None, start: bool, met: AttributeCounts = NONE_MET
    ) -> dict[str, float]:
        """The probabilities of the `top` next words, supposing that the trace goes on."""
        if self._is_large:
            predict_positions.for_work(math.inf)
        return self.guesses(prefix, top, start, met).if_going_on()

    def guesses(self, prefix: list[str], top: int | None, start: bool, met: AttributeCounts = NONE_MET) -> Guesses:
        """The `top` likeliest next words, or all of them."""
        top = None if top is None else whole("top", top, 1)
        if self.stated and (rule := self.rule_for(prefix, start)):
            distribution = self._stated_distribution(rule)
            return self._best_of(distribution, top, distribution.item(BOUNDARY), float(distribution[1:].sum()))
        if not top or top > _MOST_RANKED:
            answers = self._after(prefix, start, met, distribution=True)
            return self._best_of(answers.distribution, top, answers.sums.item(ENDS), answers.sums.item(GOES_ON))
        answers = self._workspace.single_answers[top] = self._after(prefix, start, met, top)
        [tokens], [probabilities] = answers.guesses.tolist(), answers.probabilities.tolist()
        words = self.words
        best = [words[token] for token in tokens if token != BOUNDARY]
        return Guesses(best, probabilities, answers.sums.item(ENDS), answers.sums.item(GOES_ON))

    def distribution(self, prefix: list[str], start: bool, met: AttributeCounts = NONE_MET) -> Floats:
        """The probability of each of `words` coming next, and in BOUNDARY's place that of the end."""
        if rule := self.rule_for(prefix, start):
            return self._stated_distribution(rule)
        distribution = self._after(prefix, start, met, distribution=True).distribution
        return np.pad(distribution, (0, len(self.words) - len(distribution))) if self.stated else distribution

    def rules_fired(self, prefix: list[str], start: bool, met: AttributeCounts, word: str) -> RuleCounts:
        """The learned rules after a prefix, each with its part in a word. They hold until the next prediction."""
        self._after(prefix, start, met, word=word)
        return self._workspace.fired

    def rule_for(self, prefix: list[str], start: bool) -> IfThen | None:
        """The stated rule that answers after a prefix, if any does."""
        for rule in self.stated:
            if all(ending.fits(prefix, start, self.likeness.matches) for ending in rule.conditions):
                return rule
        return None

    def _after(
        self,
        prefix: list[str],
        start: bool,
        met: AttributeCounts,
        top: int = 0,
        distribution: bool = False,
        word: str | None = None,
    ) -> Answers:
        """Run the kernel at the end of a prefix, where `word` is supposed to stand."""
        if "" in prefix:
            raise SemdbError("a token cannot be empty")
        if met is NONE_MET:  # even a case with no known attributes is a recent one
            met = self.attribute_rules.met_after(prefix, {}, start)
        query = self.likeness.prefix(prefix[-LONGEST - 1 :], start)
        if word is not None:
            query.tokens[-1] = self.token(word)
        return self.run(query, np.array([len(query.tokens) - 1]), top, distribution=distribution, met=met)

    def _best_of(self, distribution: Floats, top: int | None, ends: float, goes_on: float) -> Guesses:
        tokens, words = self.ranked(distribution, top), self.words
        return Guesses([words[token] for token in tokens.tolist()], distribution[tokens].tolist(), ends, goes_on)

    # At many positions

    def answer(
        self,
        log: Log,
        top: int = 0,
        leave_one_out: bool = False,
        loosely: bool = False,
        obeying: bool = True,
        positions: Ints | None = None,
        by_attributes: bool = False,
    ) -> Answers:
        """The answers at each token of a log's traces and at the end of each, or at some `positions`.

        Stated rules count if `obeying`, and the log's attributes if `by_attributes`.
        """
        positions = np.arange(1, len(log.tokens)) if positions is None else positions
        loosely = loosely and self.likeness.has_stand_ins
        met = self.attribute_rules.met_at(log, positions) if by_attributes else NONE_MET
        answers = self.run(self.likeness.query(log.words, log.tokens), positions, top, leave_one_out, loosely, met=met)
        if self.stated and obeying:
            self._obey(answers, log, positions, loosely)
        return answers

    def run(
        self,
        query: Query,
        positions: Ints,
        top: int = 0,
        leave_one_out: bool = False,
        loosely: bool = False,
        features: bool = False,
        distribution: bool = False,
        met: AttributeCounts = NONE_MET,
    ) -> Answers:
        """What the learned rules say at these positions. `predict_positions` and `Answers` explain the options."""
        size, fired = len(positions), self._workspace.fired
        words = len(self._known.frequencies) if distribution else 0
        is_single = size == 1 and not (features or distribution)
        answers = self._workspace.single_answers.get(top) if is_single else None
        if answers is None:
            answers = Answers(
                sums=np.empty((size, 4)),
                guesses=np.empty((size, top), np.int32),
                probabilities=np.empty((size, top)),
                features=np.empty((size if features else 0, *fired.features.shape), np.float32),
                distribution=np.zeros(words),
            )
        kernel = predict_positions.for_work(size * self._seconds_a_position + words * _SECONDS_AN_ENTRY)
        try:
            kernel(self._known, query, positions, met, leave_one_out, loosely, fired, answers)
        except KeyboardInterrupt:  # the next run needs these flags clear
            fired.in_trace[:] = fired.seen[:] = 0
            raise
        return answers

    def affordable(self, positions: int) -> int:
        """How many of so many positions a sample may have. With most encoders, each costs a pass over the corpus."""
        if not self._may_match_anywhere:
            return positions
        return min(positions, max(tuning.ENCODED_WORK // len(self.corpus.variants.tokens), tuning.ENCODED_LEAST_SAMPLE))

    # Stated rules

    def _obey(self, answers: Answers, log: Log, positions: Ints, loosely: bool) -> None:
        """Replace the answers at those positions where a stated rule fits."""
        words = [log.words[token] for token in log.tokens.tolist()]
        longest = max(len(ending.pattern) for rule in self.stated for ending in rule.conditions)
        firsts = log.starts[log.starts.searchsorted(positions, "right") - 1]
        for row, (position, first) in enumerate(zip(positions.tolist(), firsts.tolist(), strict=True)):
            last_words = words[max(position - longest, first) : position]
            if rule := self.rule_for(last_words, start=position - first <= longest):
                self._overrule(answers, row, rule, words[position], loosely)

    def _overrule(self, answers: Answers, row: int, rule: IfThen, word: str, loosely: bool) -> None:
        distribution, sums = self._stated_distribution(rule), answers.sums[row]
        is_alike = self.likeness.matches if loosely and word else str.__eq__
        alike = [other for other in rule.consequent.counts if other == word or (other and is_alike(word, other))]
        probability = sum(distribution[self._stated_tokens[other]] for other in alike)
        sums[SURPRISE] = sums[SURPRISE] * sums[PROBABILITY] / probability if probability else _FORBIDDEN
        sums[PROBABILITY], sums[ENDS], sums[GOES_ON] = probability, distribution[BOUNDARY], distribution[1:].sum()
        top = answers.guesses.shape[1]
        best = self.ranked(distribution, top)
        answers.guesses[row], answers.probabilities[row] = BOUNDARY, 0
        answers.guesses[row, : len(best)], answers.probabilities[row, : len(best)] = best, distribution[best]

    @cached_property
    def _stated_tokens(self) -> dict[str, int]:
        """For each word that a stated rule gives, its index in `words`."""
        first_unlearned = len(self.likeness.frequencies)
        tokens = {word: self.token(word) for rule in self.stated for word in rule.consequent.counts}
        return {
            word: self.words.index(word, first_unlearned) if token == UNKNOWN else token
            for word, token in tokens.items()
        }

    def _stated_distribution(self, rule: IfThen) -> Floats:
        distribution = np.zeros(len(self.words))
        for word, count in rule.consequent.counts.items():
            distribution[self._stated_tokens[word]] = count
        return distribution / float(distribution.sum())
