"""Why a prediction was made. The parts are read from the calculation itself, and sum to its result."""

from dataclasses import dataclass, field, replace

from semdb.checks import whole
from semdb.sequences.data.families import COUNT, GAPPED, KINDS, LAST, MEMORY, OWN, SIZES, WHOLE
from semdb.sequences.predict.mixture import SHARE, TIMES, TOTAL
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.predict.recall import lines_with
from semdb.sequences.rules import THE_END, AnyOrder, Condition, InThisTrace, Next, Rule, Suffix, Wording


@dataclass(frozen=True)
class Match:
    """The end of a prefix, as it was `seen` so many times: at the start of a line, if `whole_line`."""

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

    `context` is the longest that it ever `followed`, so many times. For a token that the line already holds, the
    rules have other weights, and `again` is how many times likelier those make it.
    """

    token: str
    probability: float
    context: Match
    followed: float
    parts: list[Contribution]
    again: float = 1.0

    def scaled(self, divisor: float) -> "Guess":
        parts = [replace(part, share=part.share / divisor) for part in self.parts]
        return replace(self, probability=self.probability / divisor, parts=parts)


@dataclass(frozen=True)
class Example:
    """A learned line, in which the context ends just before `line[place]`."""

    line: list[str]
    place: int


@dataclass(frozen=True)
class Explanation:
    """`guesses` are those of `predict`, which supposes that the line goes on. `answers` do not, and the end is one
    of them, with the token "". `context` is the longest that matched, and `stated` names a user's rule that answered.
    """

    guesses: list[Guess]
    answers: list[Guess]
    ends: float
    context: Match
    examples: list[Example]
    unknown: list[str]
    stated: str = ""


def explain(
    predictor: SequencePredictor, prefix: list[str], top: int | None, examples: int, start: bool
) -> Explanation:
    examples = whole("examples", examples, 0)
    words, chances, ends, goes_on = predictor.guesses(prefix, top, start)
    stated, read = predictor.rule_for(prefix, start), predictor.likeness.read_as(prefix)
    conditions = [_condition(family, read) for family in range(COUNT)]
    answers = []
    for word, chance in [*zip(words, chances, strict=False), ("", ends)]:
        predictor.after(prefix, start, word=word)
        guess, longest = _read_guess(predictor, word, chance, read, conditions)
        if stated:
            count = stated.consequent.counts.get(word, 0)
            rule = stated._replace(consequent=Next({word: count}), exceptions=stated.support - count)
            part = Contribution(rule, chance, Wording(predictor.corpus.joint))
            guess = replace(guess, parts=[part], again=1.0)
        answers += [guess] * (chance > 0)
    guesses = [guess.scaled(goes_on) for guess in answers if guess.token]
    answers = sorted(answers, key=lambda guess: -guess.probability)[:top]
    found = []
    if not stated and (longest.tokens or longest.whole_line):
        words = [guess.token for guess in answers if guess.context == longest][:examples]
        found = _examples(predictor, prefix[len(prefix) - len(longest.tokens) :], longest.whole_line, words, examples)
    unknown = [word for word in dict.fromkeys(read) if not predictor.corpus.knows(word)]
    return Explanation(guesses, answers, ends, longest, found, unknown, stated.name if stated else "")


def _read_guess(
    predictor: SequencePredictor, word: str, chance: float, prefix: list[str], conditions: list[Condition]
) -> tuple[Guess, Match]:
    """A guess, from the rules that have just fired for it; and the longest context among them."""
    totals, counts, shares = predictor.fired.features[:COUNT, [TOTAL, TIMES, SHARE]].T.tolist()
    wording = Wording(predictor.corpus.joint)
    parts = [
        Contribution(Rule((condition,), Next({word: count}), total, total - count), share, wording)
        for condition, count, total, share in zip(conditions, counts, totals, shares, strict=True)
        if share
    ]
    context = longest = Match([], False, _whole(predictor.corpus.size))
    followed = counts[0]
    for rule in range(1, COUNT):
        if KINDS[rule] in (LAST, WHOLE) and totals[rule]:
            longest = Match(prefix[-SIZES[rule] :], KINDS[rule] == WHOLE, _whole(totals[rule]))
            context, followed = (longest, counts[rule]) if counts[rule] else (context, followed)
    as_new = float(predictor.fired.weights[:, 0] @ counts)
    parts.sort(key=lambda part: -part.share)
    return Guess(word, chance, context, _whole(followed), parts, sum(shares) / as_new if as_new else 1), longest


def _whole(count: float) -> float:
    return int(count) if count.is_integer() else count


def _condition(family: int, prefix: list[str]) -> Condition:
    """The condition of a family's rule after this prefix."""
    kind, size = KINDS[family], SIZES[family]
    last = prefix[max(len(prefix) - size, 0) :]
    if kind == WHOLE:
        return Suffix.of(prefix, at_start=True)
    if kind == LAST:
        return Suffix.of(last)
    if kind == OWN:
        return InThisTrace(Suffix.of(last))
    if kind == GAPPED:
        marked = zip(prefix[-size.bit_length() :], f"{size:b}", strict=False)
        return Suffix(tuple((word,) if bit == "1" else () for word, bit in marked))
    return AnyOrder(tuple(dict.fromkeys(last)), None if size == MEMORY else size)


def _examples(
    predictor: SequencePredictor, context: list[str], whole: bool, words: list[str], most: int
) -> list[Example]:
    """The commonest lines in which these words follow the context. One for each comes before a second for any."""
    turns = []
    for word in words:
        found = lines_with(predictor.likeness, [*context, word] if word else context, whole, not word, most)
        commonest = sorted(found, key=lambda line: -found[line][0])
        turns += [(turn, line, found[line][1] - bool(word)) for turn, line in enumerate(commonest)]
    places: dict[tuple[int, ...], int] = {}
    for _, line, place in sorted(turns, key=lambda turn: turn[0]):
        places.setdefault(line, place)
    return [Example([predictor.words[token] for token in line], places[line]) for line in list(places)[:most]]
