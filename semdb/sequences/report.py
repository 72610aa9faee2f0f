"""A prediction in words, as the command line, the console and `why` show it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from semdb.errors import counted, did_you_mean
from semdb.sequences.codes import CodeLikeness, Likeness
from semdb.sequences.corpus import Corpus
from semdb.sequences.explanation import SHOWN, THE_END, Example, Explanation, Guess, Part, amount
from semdb.tabular.durations import duration_text
from semdb.values import Table
from semdb.values.labels import printable
from semdb.values.records import Source

if TYPE_CHECKING:
    from semdb.sequences.outlook import Outlook

_MOST_HINTS, _MOST_COMPARED = 3, 20_000
_RULES_SHOWN, _ENOUGH = 3, 0.9  # for each guess, rules are shown until they carry this much of it
_FAINT = 0.0005  # what would print as 0.000


def typed_tokens(likeness: Likeness, words: Sequence[str]) -> list[str]:
    """Split what was typed as the model's lines were split."""
    corpus = likeness.corpus
    if not isinstance(likeness, CodeLikeness) and all(len(word) == 1 for word in corpus.vocabulary):
        if corpus.knows(" "):
            return list(words if all(len(word) == 1 for word in words) else " ".join(words))
        if len(words) == 1 and all(map(corpus.knows, words[0])):  # GATTACA, but not an unknown word
            return list(words[0])
    return " ".join(words).split() if corpus.joint == " " else list(words)


def hints(likeness: Likeness, prefix: list[str], why: Explanation) -> Iterator[str]:
    """Which tokens of the prefix were never learned, or were taken for others."""
    corpus = likeness.corpus
    for word in why.unknown[:_MOST_HINTS]:
        yield printable(f"'{word}' was never learned{did_you_mean(word, corpus.commonest(_MOST_COMPARED)) or '.'}")
    for typed, learned in dict(zip(prefix, likeness.read_as(prefix), strict=True)).items():
        if typed != learned:
            yield printable(f"'{typed}' is taken for '{learned}', the nearest that was learned, and those like it.")


def main_parts(guess: Guess, most: int | None = _RULES_SHOWN) -> Iterator[tuple[float, float | str, str, str]]:
    """The share, weight, counts and pattern of a guess's main rules, and one row for the rest.

    Rules with the same counts mostly rest on the same places, so the heaviest of them stands for all.
    """
    groups: dict[object, list[Part]] = {}
    for part in guess.parts:
        groups.setdefault((part.count, part.total) if most else part, []).append(part)
    left, rules = guess.probability, len(guess.parts)
    for number, parts in enumerate(sorted(groups.values(), key=lambda parts: -sum(part.share for part in parts))):
        enough = number == most or (rules > 1 and left < (1 - _ENOUGH) * guess.probability) or left < _FAINT
        if most and number and enough:
            yield from [(left, "", "", counted(rules, "other rule"))] * (left >= _FAINT)
            return
        first, share = parts[0], sum(part.share for part in parts)
        alike = f" (and {len(parts) - 1} like it)" * (len(parts) > 1)
        yield (
            share,
            sum(part.weight for part in parts),
            f"{amount(first.count)} of {amount(first.total)}",
            first.after + alike,
        )
        left, rules = left - share, rules - len(parts)


def guess_table(why: Explanation, every_rule: bool = False) -> Table:
    sources: list[list[Source]] = []
    for guess in why.answers:
        for number, cells in enumerate(main_parts(guess, None if every_rule else _RULES_SHOWN)):
            sources.append([guess.token or THE_END, guess.probability, *cells] if not number else ["", "", *cells])
    rows = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in sources]
    return Table(["next", "probability", "share", "weight", "times", "after"], rows, sources=sources)


def repeats(guesses: list[Guess]) -> Iterator[str]:
    for guess in guesses:
        if abs(guess.again - 1) > 0.05 and guess.probability >= _FAINT:
            yield f"'{guess.token}' is already in this sequence, so its weights are {guess.again:.2g} times the usual."


def reasons(corpus: Corpus, why: Explanation) -> list[str]:
    match = why.context
    if why.stated:
        return [printable(f"Your rule '{why.stated}' overrules what was learned.")]
    lines = list(repeats(why.answers))
    if match.tokens or match.whole_line:
        last = f"the last {len(match.tokens)} tokens" if len(match.tokens) > 1 else "the last token"
        shown = "... " * (len(match.tokens) > SHOWN or not match.whole_line) + corpus.joined(match.tokens[-SHOWN:])
        matched = (
            f"{'the whole sequence so far' if match.whole_line else last}: {shown}" if match.tokens else "the start"
        )
        lines.append(f"Matched {matched} (seen {amount(match.seen)} time{'s' * (match.seen != 1)}).")
    else:
        lines.append("No context matched, so these rest on earlier tokens and on what is common.")
    if why.examples:
        lines += ["Learned from:", *(f"  {_excerpt(corpus, example)}" for example in why.examples)]
    return list(map(printable, lines))


def outlook_lines(corpus: Corpus, outlook: "Outlook") -> Iterator[str]:
    """Each answer, and under it the rule and the past cases behind it."""
    said = {"rest": [f"Typical rest: {corpus.joined(outlook.rest) or 'nothing more'}"]}
    said["rest"].append("Outcome: " + ", ".join(f"{share:.0%} {event}" for event, share in outlook.outcomes.items()))
    said["rest"] += [f"Chance of {event}: {chance:.0%}" for event, chance in outlook.chances.items()]
    if "remaining" in outlook.because:
        times = outlook.next_seconds, outlook.remaining_seconds, outlook.remaining_low, outlook.remaining_high
        wait, middle, low, high = (duration_text(seconds or 0) for seconds in times)
        said |= {"next": [f"Next event in: {wait}"], "remaining": [f"Remaining: {middle}; 80% within {low} to {high}"]}
    for part, lines in said.items():
        rule, support, cases = outlook.because[part]
        yield from map(
            printable, [*lines, f"  {rule}" + f": {support:,} like it, as in {', '.join(cases)}" * bool(support)]
        )


def _excerpt(corpus: Corpus, example: Example) -> str:
    start, stop = max(example.place - SHOWN, 0), example.place + SHOWN
    return "... " * (start > 0) + corpus.joined(example.line[start:stop]) + " ..." * (stop < len(example.line))
