"""Why a prediction was made. The parts are read from the calculation itself, and sum to its result."""

from dataclasses import dataclass, replace

from semdb.checks import whole
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.families import COUNT, GAPPED, KINDS, LAST, MEMORY, OWN, SIZES, WHOLE
from semdb.sequences.predict.mixture import SHARE, TIMES, TOTAL
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.predict.recall import lines_with
from semdb.sequences.predict.stated import StatedRule

THE_END, THE_START = "(end)", "(start)"
SHOWN = 12  # tokens of a context


@dataclass(frozen=True)
class Match:
    """The end of a prefix, as it was `seen` so many times: at the start of a line, if `whole_line`."""

    tokens: list[str]
    whole_line: bool
    seen: float


@dataclass(frozen=True)
class Contribution:
    """What one rule gives a guess: `share` is `weight * count / total`. `after` is its pattern in words."""

    after: str
    token: str
    count: float
    total: float
    share: float

    @property
    def weight(self) -> float:
        return self.share * self.total / self.count

    @property
    def rule(self) -> str:
        return f"after {self.after}: {self.token}, {amount(self.count)} of {amount(self.total)}"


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


def amount(count: float) -> str:
    return f"{count:,.2f}".rstrip("0").rstrip(".") if count >= 0.01 else f"{count:.1g}"


def explain(
    predictor: SequencePredictor, prefix: list[str], top: int | None, examples: int, start: bool
) -> Explanation:
    examples = whole("examples", examples, 0)
    words, chances, ends, goes_on = predictor.guesses(prefix, top, start)
    stated, read = predictor.rule_for(prefix, start), predictor.likeness.read_as(prefix)
    patterns = [_pattern(rule, read, predictor.corpus) for rule in range(COUNT)]
    answers = []
    for word, chance in [*zip(words, chances, strict=False), ("", ends)]:
        predictor.after(prefix, start, word=word)
        guess, longest = _read_guess(predictor, word, chance, read, patterns)
        if stated:
            counts = stated.then.get(word, 0), sum(stated.then.values())
            part = Contribution(_stated_pattern(stated, predictor.corpus), word or THE_END, *counts, chance)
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
    predictor: SequencePredictor, word: str, chance: float, prefix: list[str], patterns: list[str]
) -> tuple[Guess, Match]:
    """A guess, from the rules that have just fired for it; and the longest context among them."""
    totals, counts, shares = predictor.fired.features[:COUNT, [TOTAL, TIMES, SHARE]].T.tolist()
    parts = [
        Contribution(after, word or THE_END, *row) for after, *row in zip(patterns, counts, totals, shares, strict=True)
    ]
    context = longest = Match([], False, _whole(predictor.corpus.size))
    followed = counts[0]
    for rule in range(1, COUNT):
        if KINDS[rule] in (LAST, WHOLE) and totals[rule]:
            longest = Match(prefix[-SIZES[rule] :], KINDS[rule] == WHOLE, _whole(totals[rule]))
            context, followed = (longest, counts[rule]) if counts[rule] else (context, followed)
    as_new = float(predictor.fired.weights[:, 0] @ counts)
    parts = sorted((part for part in parts if part.share), key=lambda part: -part.share)
    return Guess(word, chance, context, _whole(followed), parts, sum(shares) / as_new if as_new else 1), longest


def _whole(count: float) -> float:
    return int(count) if count.is_integer() else count


def _pattern(rule: int, prefix: list[str], corpus: Corpus) -> str:
    kind, size, joined = KINDS[rule], SIZES[rule], corpus.joined
    last = prefix[max(len(prefix) - size, 0) :]
    if kind == WHOLE:
        return f"{THE_START} {'... ' * (len(prefix) > SHOWN)}{joined(prefix[-SHOWN:])}".rstrip()
    if kind == LAST:
        return f"... {joined(last)}" if size else "anything"
    if kind == OWN:
        return f"{f'... {joined(last)}' if size else 'anything'}, earlier in this sequence"
    if kind == GAPPED:
        places = zip(prefix[-size.bit_length() :], f"{size:b}", strict=False)
        return f"... {joined([word if bit == '1' else '_' for word, bit in places])}"
    held = list(dict.fromkeys(last))
    listed = f"{'... ' * (len(held) > SHOWN)}{joined(held[-SHOWN:])}"
    lead = "just" if size == MEMORY else "..." if len(held) == size else f"the last {size} being"
    return f"{lead} {listed} in any order"


def _stated_pattern(rule: StatedRule, corpus: Corpus) -> str:
    places = [" or ".join(allowed) or "_" for allowed in rule.pattern]
    return f"{THE_START if rule.at_start else '...'} {corpus.joined(places)}".rstrip() + f" (your rule '{rule.name}')"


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
