"""Why a prediction was made. The parts are read from the calculation itself, and sum to its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, zip_longest
from typing import NamedTuple

from semdb.checks import whole
from semdb.rules import THE_END, Condition, EndsWith, IfThen, Next, Rule, Wording
from semdb.sequences.data.families import (
    COUNT,
    FAMILIES,
    KINDS,
    LAST,
    LIKE_LAST,
    LIKE_WHOLE,
    LONGEST_MATCH,
    SIMILAR,
    SIZES,
    WHOLE,
)
from semdb.sequences.predict.arrays import FOLLOWED, PREFIX, SHARE, TOTAL, RuleCounts
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.predict.recall import variants_with

_NAMED = 3  # of the learned tokens that one token is like


class EndsLike(NamedTuple):
    """The condition that the trace so far ends with tokens like these or, `at_start`, is just such tokens."""

    tokens: tuple[str, ...]
    others: tuple[tuple[str, ...], ...]  # for each, the other learned tokens that count for it, the nearest first
    at_start: bool = False

    def phrase(self, wording: Wording) -> str:
        """Such as "after ... the (like cat: dog, fox, cow and 5 more)". Only the last two tokens list their others."""
        listed = [at for at, others in enumerate(self.others) if others][-2:]
        phrases = []
        for at, (token, others) in enumerate(zip(self.tokens, self.others, strict=True)):
            more = f" and {len(others) - _NAMED} more" if len(others) > _NAMED else ""
            names = f": {', '.join(map(wording.quote, others[:_NAMED]))}{more}" if at in listed else ""
            phrases.append(f"(like {wording.quote(token)}{names})" if others else wording.quote(token))
        return EndsWith.of(phrases, self.at_start).phrase(wording._replace(quote=str))


@dataclass(frozen=True)
class Match:
    """A context: the last `tokens` of a prefix, which were `seen` so many times, at a trace's start if `whole_line`."""

    tokens: list[str]
    whole_line: bool
    seen: float


@dataclass(frozen=True)
class Contribution:
    """What one rule gives a guess: its `share` of the probability, which is `weight * count / total`."""

    source: Rule[Condition, Next]  # with the guess as its only follower
    share: float
    wording: Wording = field(repr=False)

    @property
    def rule(self) -> str:
        """The rule in words."""
        return self.source.text(self.wording)

    @property
    def after(self) -> str:
        """Its condition in words, for a column that is headed "after"."""
        return self.source.conditions_text(self.wording).removeprefix("after ")

    @property
    def token(self) -> str:
        """The guess."""
        [word] = self.source.consequent.counts
        return word or THE_END

    @property
    def count(self) -> float:
        """How often the guess followed the condition."""
        [count] = self.source.consequent.counts.values()
        return count

    @property
    def total(self) -> float:
        """How often anything did."""
        return self.source.support

    @property
    def weight(self) -> float:
        """The weight that the gate gave the rule."""
        return self.share * self.total / self.count


@dataclass(frozen=True)
class Guess:
    """A likely next token, and the rules that carry it, heaviest first.

    `context` is the longest that it ever `followed`, so many times. For a token that the trace already holds, the
    rules have other weights, and `again` is how many times likelier those make it.
    """

    token: str
    probability: float
    context: Match
    followed: float
    parts: list[Contribution]
    again: float = 1.0

    def scaled(self, divisor: float) -> "Guess":
        """The guess with its probability and its shares divided."""
        parts = [replace(part, share=part.share / divisor) for part in self.parts]
        return replace(self, probability=self.probability / divisor, parts=parts)


@dataclass(frozen=True)
class Example:
    """A learned trace, in which the context ends just before `line[place]`."""

    line: list[str]
    place: int


@dataclass(frozen=True)
class Explanation:
    """The likeliest next tokens after a prefix, and why.

    `guesses` are those of `predict`, which supposes that the trace goes on. `answers` do not, and the end is one of
    them, with the token "". `context` is the longest that matched, and `stated` names a user's rule that answered.
    """

    guesses: list[Guess]
    answers: list[Guess]
    ends: float
    context: Match
    examples: list[Example]
    unknown: list[str]
    stated: str = ""


def explain(
    predictor: SequencePredictor,
    prefix: list[str],
    top: int | None,
    examples: int,
    start: bool,
    attributes: Mapping[str, str] = {},
) -> Explanation:
    """The `top` guesses after a prefix, with their rules, and so many `examples` of learned traces."""
    examples = whole("examples", examples, 0)
    met = predictor.attribute_rules.met_after(prefix, attributes, start)
    words, probabilities, ends, goes_on = predictor.guesses(prefix, top, start, met)
    stated = predictor.rule_for(prefix, start)
    lengths = predictor.rules_fired(prefix, start, met, "").lengths.tolist()
    reader = _RuleReader(predictor, prefix, lengths, attributes)

    answers = []
    for word, probability in [*zip(words, probabilities, strict=False), ("", ends)]:
        fired = predictor.rules_fired(prefix, start, met, word)
        if probability > 0:
            guess = reader.guess(fired, word, probability)
            answers.append(reader.by_stated_rule(guess, stated) if stated else guess)
    guesses = [guess.scaled(goes_on) for guess in answers if guess.token]
    answers = sorted(answers, key=lambda guess: -guess.probability)[:top]

    longest, _ = reader.longest_context(fired, TOTAL)
    shown = []
    if not stated and (longest.tokens or longest.whole_line):
        followers = [guess.token for guess in answers if guess.context == longest][:examples]
        context = prefix[len(prefix) - len(longest.tokens) :]
        shown = _examples(predictor, context, longest.whole_line, followers, examples)
    unknown = [word for word in dict.fromkeys(reader.prefix) if not predictor.corpus.knows(word)]
    return Explanation(guesses, answers, ends, longest, shown, unknown, stated.name if stated else "")


class _RuleReader:
    """Reads the kernel's arrays as rules, after one prefix. `prefix` has the learned words that it was read as."""

    def __init__(
        self, predictor: SequencePredictor, typed: list[str], lengths: list[int], attributes: Mapping[str, str]
    ) -> None:
        """`lengths` are those of `RuleCounts`."""
        self._likeness, self._corpus = predictor.likeness, predictor.corpus
        self._typed, self.prefix = typed, self._likeness.read_as(typed)
        self._wording = Wording(predictor.corpus.joint)
        matched = {LONGEST_MATCH: lengths[KINDS.index(LONGEST_MATCH)], WHOLE: len(typed), LIKE_WHOLE: len(typed)}
        self._sizes = [matched.get(kind, size) for kind, size in zip(KINDS, SIZES, strict=True)]
        self._on_attributes = list(predictor.attribute_rules.conditions(self.prefix, attributes))
        self._conditions = cache(self._conditions_of)

        # A context of a word's neighbours is not one that the word itself matched.
        kinds = (LAST, LONGEST_MATCH, WHOLE, *((LIKE_LAST, LIKE_WHOLE) if self._likeness.has_stand_ins else ()))
        contexts = [rule for rule in range(1, COUNT) if KINDS[rule] in kinds]
        self._longest_first = sorted(contexts, key=lambda rule: (_is_whole(rule), self._sizes[rule], rule))[::-1]

    def _conditions_of(self, rule: int) -> tuple[Condition, ...]:
        if rule >= COUNT:
            return self._on_attributes[rule - COUNT]
        family, first = list(FAMILIES.values())[rule], len(self.prefix) - self._sizes[rule]
        if rule not in SIMILAR:
            return (family.condition(self.prefix[first:] if family.kind == LONGEST_MATCH else self.prefix),)
        exact = self.prefix[first : max(len(self.prefix) - self._likeness.similar_depth, first)]
        alike = self._typed[first + len(exact) :]
        others = (*[()] * len(exact), *map(self._others, alike))
        return (EndsLike((*exact, *alike), others, _is_whole(rule)),)

    def _others(self, word: str) -> tuple[str, ...]:
        """The other learned words that count for one, the nearest and then the commonest first."""
        tokens, overlaps, _ = self._likeness.similar(word)
        words = [self._corpus.lexicon.words[token] for token in tokens.tolist()]
        ranked = sorted(zip(-overlaps, -self._likeness.frequencies[tokens], words, strict=True))
        return tuple(other for *_, other in ranked if other != word)

    def guess(self, fired: RuleCounts, word: str, probability: float) -> Guess:
        """The guess of a word, from the rules that have just fired for it."""
        totals, counts, shares = fired.features[:PREFIX, [TOTAL, FOLLOWED, SHARE]].T.tolist()
        parts = [
            Contribution(Rule(self._conditions(rule), Next({word: count}), total, total - count), share, self._wording)
            for rule, (count, total, share) in enumerate(zip(counts, totals, shares, strict=True))
            if share
        ]
        parts.sort(key=lambda part: -part.share)
        context, followed = self.longest_context(fired, FOLLOWED)
        if_new = float(fired.weights[:, 0] @ counts)
        return Guess(word, probability, context, followed, parts, again=sum(shares) / if_new if if_new else 1)

    def by_stated_rule(self, guess: Guess, stated: IfThen) -> Guess:
        """The guess with a user's rule as its only part."""
        count = stated.consequent.counts.get(guess.token, 0)
        rule = stated._replace(consequent=Next({guess.token: count}), exceptions=stated.support - count)
        return replace(guess, parts=[Contribution(rule, guess.probability, self._wording)], again=1.0)

    def longest_context(self, fired: RuleCounts, column: int) -> tuple[Match, float]:
        """The longest context whose rule has a count in this column of the features, and that count."""
        totals, counts = fired.features[:, [TOTAL, column]].T.tolist()
        for rule in self._longest_first:
            if counts[rule]:
                words = self.prefix[len(self.prefix) - self._sizes[rule] :]
                return Match(words, _is_whole(rule), _plain(totals[rule])), _plain(counts[rule])
        return Match([], False, _plain(self._corpus.size)), _plain(counts[0])


def _is_whole(rule: int) -> bool:
    return KINDS[rule] in (WHOLE, LIKE_WHOLE)


def _plain(count: float) -> float:
    """A whole count as an int, so that it prints without a point."""
    return int(count) if count.is_integer() else count


def _examples(
    predictor: SequencePredictor, context: list[str], at_start: bool, followers: list[str], most: int
) -> list[Example]:
    """The commonest traces in which these words follow the context. One for each comes before a second for any."""
    by_follower = []
    for word in followers:
        sought = [*context, word] if word else context
        found = variants_with(predictor.likeness, sought, at_start, ending=not word, most=most)
        commonest = sorted(found.items(), key=lambda item: -item[1][0])
        by_follower.append([(variant, after - 1 if word else after) for variant, (_, after) in commonest])
    positions: dict[tuple[int, ...], int] = {}
    for variant, position in filter(None, chain.from_iterable(zip_longest(*by_follower))):
        positions.setdefault(variant, position)
    chosen = list(positions.items())[:most]
    return [Example([predictor.words[token] for token in variant], position) for variant, position in chosen]
