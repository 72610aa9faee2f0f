"""Why a prediction was made. The parts are read from the calculation itself, and sum to its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from semdb.checks import whole
from semdb.rules import THE_END, Condition, IfThen, Next, Rule, Wording
from semdb.sequences.data.families import FAMILIES, KINDS, LAST, LONGEST_MATCH, SIZES, WHOLE
from semdb.sequences.predict.arrays import FOLLOWED, PREFIX, SHARE, TOTAL, RuleCounts
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.predict.recall import variants_with

# The rules whose conditions are plain contexts, but for rule 0, which has none
_LONGEST_FIRST = [KINDS.index(WHOLE), KINDS.index(LONGEST_MATCH), *range(KINDS.count(LAST) - 1, 0, -1)]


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
    reader = _RuleReader(predictor, predictor.likeness.read_as(prefix), lengths, attributes)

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
    """Reads the kernel's arrays as rules, after one `prefix` of learned words."""

    def __init__(
        self, predictor: SequencePredictor, prefix: list[str], lengths: list[int], attributes: Mapping[str, str]
    ) -> None:
        """`lengths` are those of `RuleCounts`."""
        self.prefix, self._corpus, self._wording = prefix, predictor.corpus, Wording(predictor.corpus.joint)
        self._sizes = [lengths[rule] if kind == LONGEST_MATCH else SIZES[rule] for rule, kind in enumerate(KINDS)]
        self._conditions: list[tuple[Condition, ...]] = [
            (family.condition(prefix[-size:] if family.kind == LONGEST_MATCH else prefix),)
            for family, size in zip(FAMILIES.values(), self._sizes, strict=True)
        ]
        self._conditions += predictor.attribute_rules.conditions(prefix, attributes)

    def guess(self, fired: RuleCounts, word: str, probability: float) -> Guess:
        """The guess of a word, from the rules that have just fired for it."""
        totals, counts, shares = fired.features[:PREFIX, [TOTAL, FOLLOWED, SHARE]].T.tolist()
        parts = [
            Contribution(Rule(conditions, Next({word: count}), total, total - count), share, self._wording)
            for conditions, count, total, share in zip(self._conditions, counts, totals, shares, strict=True)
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
        for rule in _LONGEST_FIRST:
            if counts[rule]:
                is_whole = KINDS[rule] == WHOLE
                words = list(self.prefix) if is_whole else self.prefix[-self._sizes[rule] :]
                return Match(words, is_whole, _plain(totals[rule])), _plain(counts[rule])
        return Match([], False, _plain(self._corpus.size)), _plain(counts[0])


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
