"""A model and its predictions in words, as the command line, the console and `why` show them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from semdb.errors import counted, did_you_mean, printable
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.log import Log
from semdb.sequences.predict.explanation import Contribution, Example, Explanation, Guess
from semdb.sequences.predict.likeness import CodeLikeness, Likeness
from semdb.sequences.predict.lookahead import predict_steps
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.rules import SHOWN, THE_END, amount
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.step_table import step_headings
from semdb.tabular.durations import duration_text
from semdb.values import Table, escape
from semdb.values.records import Source
from semdb.values.sequence import single
from semdb.values.superposition import adopt

if TYPE_CHECKING:
    from semdb.sequences.outlook.outlook import Outlook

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
    text = " ".join(words)
    if corpus.joint == ", " and not all(map(corpus.knows, words)):  # typed without quotes, or as the answers write it
        parts = [part.strip() for part in text.split(",")]
        if all(parts) and all(map(corpus.knows, parts)):
            return parts
    return text.split() if corpus.joint == " " else list(words)


def hints(likeness: Likeness, prefix: list[str], why: Explanation) -> Iterator[str]:
    """Which tokens of the prefix were never learned, or were taken for others."""
    corpus = likeness.corpus
    for word in why.unknown[:_MOST_HINTS]:
        yield printable(f"'{word}' was never learned{did_you_mean(word, corpus.commonest(_MOST_COMPARED)) or '.'}")
    for typed, learned in dict(zip(prefix, likeness.read_as(prefix), strict=True)).items():
        if typed != learned:
            yield printable(f"'{typed}' is taken for '{learned}', the nearest that was learned, and those like it.")


def attribute_hints(cases: Log, attributes: Mapping[str, str]) -> Iterator[str]:
    """Which of these values of attributes no learned case had."""
    for name, value in attributes.items():
        values, _ = cases.attribute(name)
        if value not in values:
            yield printable(f"No learned case has the {name} '{value}'{did_you_mean(value, values) or '.'}")


def main_parts(guess: Guess, most: int | None = _RULES_SHOWN) -> Iterator[tuple[float, float | str, str, str]]:
    """The share, weight, counts and pattern of a guess's main rules, and one row for the rest.

    Rules with the same counts mostly rest on the same places, so the heaviest of them stands for all.
    """
    groups: dict[object, list[Contribution]] = {}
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
    """The table of an explanation: each guess with its main rules, or with `every_rule`."""
    sources: list[list[Source]] = []
    for guess in why.answers:
        for number, cells in enumerate(main_parts(guess, None if every_rule else _RULES_SHOWN)):
            sources.append([guess.token or THE_END, guess.probability, *cells] if not number else ["", "", *cells])
    rows = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in sources]
    return Table(["next", "probability", "share", "weight", "times", "after"], rows, sources=sources)


def repeats(guesses: list[Guess]) -> Iterator[str]:
    """A note for each guess whose weights differ because the trace already holds it."""
    for guess in guesses:
        if abs(guess.again - 1) > 0.05 and guess.probability >= _FAINT:
            yield f"'{guess.token}' is already in this sequence, so its weights are {guess.again:.2g} times the usual."


def reasons(corpus: Corpus, why: Explanation) -> list[str]:
    """The lines under a table of guesses: which context matched, and where that was learned."""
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


def outlook_lines(corpus: Corpus, outlook: "Outlook", ends: float) -> list[str]:
    """Each answer, and under it the rule and the past cases behind it. `ends` is the chance that the case is over."""
    lines = [f"The case has most likely ended ({ends:.1%}). If it goes on:"] if ends > 0.5 and outlook.rest else []
    lines.append(f"Typical rest: {corpus.joined(outlook.rest) or 'nothing more'}")
    shown = {event: share for event, share in outlook.outcomes.items() if share >= 0.005 or event == outlook.outcome}
    lines.append("Outcome: " + ", ".join(f"{share:.0%} {event}" for event, share in shown.items()))
    lines += [f"Chance of {event}: {chance:.0%}" for event, chance in outlook.chances.items()]
    lines.append(f"  {outlook.because['rest']}")
    late = [] if outlook.late is None else [f"Chance of missing the deadline: {outlook.late:.0%}"]
    if "remaining" in outlook.because:
        times = outlook.next_seconds, outlook.remaining_seconds, outlook.remaining_low, outlook.remaining_high
        wait, middle, low, high = (duration_text(seconds or 0) for seconds in times)
        lines += [f"Next event in: {wait}", f"  {outlook.because['next']}"]
        lines += [f"Remaining: {middle}; 80% within {low} to {high}", *late, f"  {outlook.because['remaining']}"]
    else:
        lines += late
    return list(map(printable, lines))


def forecast_table(
    predictor: SequencePredictor,
    prefixes: Iterable[list[str]],
    steps: int,
    top: int | None,
    start: bool,
    attributes: Mapping[str, str],
) -> Table:
    """A table with a row for each prefix, and the `top` guesses at each of so many `steps` ahead."""
    sources: list[list[Source]] = []
    table = Table(["prefix", *step_headings(steps)], [], sources=sources)
    for prefix in prefixes:
        met = predictor.attribute_rules.met_after(prefix, attributes, start)
        text, cells = predictor.corpus.joined(prefix), list(predict_steps(predictor, prefix, top, steps, start, met))
        table.rows.append([text, *(", ".join(f"{share:.2f} {word}" for word, share in x.items()) for x in cells)])
        sources.append([text, *(single(adopt(cell).relabelled(escape)) for cell in cells)])
    return table


def summary(learned: Learned) -> str:
    """A model's size in one line."""
    corpus, cases = learned.corpus, learned.cases
    parts = [counted(round(corpus.frequencies[0]), "sequence")]
    parts.append(f"{counted(round(corpus.size), 'token')} of {counted(len(corpus.vocabulary), 'kind')}")
    if cases.is_open.any():
        parts.append(f"{counted(int(cases.is_open.sum()), 'more case')} still open")
    kept = ["times"] * (not np.isnan(cases.timestamps).all()) + list(cases.attributes)
    return printable(", ".join(parts) + f"; with {', '.join(kept)}" * bool(kept))


def _excerpt(corpus: Corpus, example: Example) -> str:
    start, stop = max(example.place - SHOWN, 0), example.place + SHOWN
    return "... " * (start > 0) + corpus.joined(example.line[start:stop]) + " ..." * (stop < len(example.line))
