"""Why a prediction was made. The parts are read from the calculation itself, and sum to its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from semdb.checks import whole
from semdb.sequences.data.families import COUNT, GAPPED, KINDS, LAST, MEMORY, OWN, SIZES, WHOLE
from semdb.sequences.predict.mixture import FOLLOWED, PREFIX, SHARE, TOTAL, RuleCounts
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.predict.recall import variants_with
from semdb.sequences.rules import THE_END, AnyOrder, Condition, EndsWith, InThisTrace, Next, Rule, Wording


@dataclass(frozen=True)
class Match:
    """The end of a prefix, as it was `seen` so many times: at the start of a trace, if `whole_line`."""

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
    stated, read = predictor.rule_for(prefix, start), predictor.likeness.read_as(prefix)
    conditions: list[tuple[Condition, ...]] = [(_condition(family, read),) for family in range(COUNT)]
    conditions += predictor.attribute_rules.conditions(read, attributes)
    answers = []
    for word, probability in [*zip(words, probabilities, strict=False), ("", ends)]:
        fired = predictor.rules_fired(prefix, start, met, word)
        guess, longest = _read_guess(predictor, fired, word, probability, read, conditions)
        if stated:
            count = stated.consequent.counts.get(word, 0)
            rule = stated._replace(consequent=Next({word: count}), exceptions=stated.support - count)
            part = Contribution(rule, probability, Wording(predictor.corpus.joint))
            guess = replace(guess, parts=[part], again=1.0)
        answers += [guess] * (probability > 0)
    guesses = [guess.scaled(goes_on) for guess in answers if guess.token]
    answers = sorted(answers, key=lambda guess: -guess.probability)[:top]
    found = []
    if not stated and (longest.tokens or longest.whole_line):
        words = [guess.token for guess in answers if guess.context == longest][:examples]
        found = _examples(predictor, prefix[len(prefix) - len(longest.tokens) :], longest.whole_line, words, examples)
    unknown = [word for word in dict.fromkeys(read) if not predictor.corpus.knows(word)]
    return Explanation(guesses, answers, ends, longest, found, unknown, stated.name if stated else "")


def _read_guess(
    predictor: SequencePredictor,
    fired: RuleCounts,
    word: str,
    probability: float,
    prefix: list[str],
    conditions: list[tuple[Condition, ...]],
) -> tuple[Guess, Match]:
    """A guess, from the rules that have just fired for it; and the longest context among them."""
    totals, counts, shares = fired.features[:PREFIX, [TOTAL, FOLLOWED, SHARE]].T.tolist()
    wording = Wording(predictor.corpus.joint)
    parts = [
        Contribution(Rule(condition, Next({word: count}), total, total - count), share, wording)
        for condition, count, total, share in zip(conditions, counts, totals, shares, strict=True)
        if share
    ]
    context = longest = Match([], False, _whole(predictor.corpus.size))
    followed = counts[0]
    for rule in range(1, COUNT):
        if KINDS[rule] in (LAST, WHOLE) and totals[rule]:
            longest = Match(prefix[-SIZES[rule] :], KINDS[rule] == WHOLE, _whole(totals[rule]))
            context, followed = (longest, counts[rule]) if counts[rule] else (context, followed)
    as_new = float(fired.weights[:, 0] @ counts)
    parts.sort(key=lambda part: -part.share)
    return Guess(word, probability, context, _whole(followed), parts, sum(shares) / as_new if as_new else 1), longest


def _whole(count: float) -> float:
    return int(count) if count.is_integer() else count


def _condition(family: int, prefix: list[str]) -> Condition:
    """The condition of a family's rule after this prefix."""
    kind, size = KINDS[family], SIZES[family]
    last = prefix[max(len(prefix) - size, 0) :]
    if kind == WHOLE:
        return EndsWith.of(prefix, at_start=True)
    if kind == LAST:
        return EndsWith.of(last)
    if kind == OWN:
        return InThisTrace(EndsWith.of(last))
    if kind == GAPPED:
        marked = zip(prefix[-size.bit_length() :], f"{size:b}", strict=False)
        return EndsWith(tuple((word,) if bit == "1" else () for word, bit in marked))
    return AnyOrder(tuple(dict.fromkeys(last)), None if size == MEMORY else size)


def _examples(
    predictor: SequencePredictor, context: list[str], whole: bool, words: list[str], most: int
) -> list[Example]:
    """The commonest traces in which these words follow the context. One for each comes before a second for any."""
    turns = []
    for word in words:
        found = variants_with(predictor.likeness, [*context, word] if word else context, whole, not word, most)
        commonest = sorted(found, key=lambda variant: -found[variant][0])
        turns += [(turn, variant, found[variant][1] - bool(word)) for turn, variant in enumerate(commonest)]
    positions: dict[tuple[int, ...], int] = {}
    for _, variant, position in sorted(turns, key=lambda turn: turn[0]):
        positions.setdefault(variant, position)
    return [
        Example([predictor.words[token] for token in variant], positions[variant]) for variant in list(positions)[:most]
    ]
