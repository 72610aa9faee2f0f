"""A model and its predictions in words, as the command line, the console and `why` show them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semdb.errors import counted, did_you_mean, printable
from semdb.rules import SHOWN, THE_END, amount, percent
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.predict.explanation import Contribution, EndsLike, Example, Explanation, Guess
from semdb.sequences.predict.likeness import CodeLikeness, Likeness
from semdb.sequences.predict.lookahead import predict_steps
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.step_table import step_headings
from semdb.tabular.durations import duration_text
from semdb.values import Table, escape
from semdb.values.records import Source
from semdb.values.sequence import single
from semdb.values.superposition import adopt

if TYPE_CHECKING:
    from semdb.sequences.outlook.outlook import Outlook

_MOST_HINTS = 3
_MOST_COMPARED = 20_000  # of the commonest words, in finding what a misspelt one may mean
_RULES_SHOWN, _ENOUGH = 3, 0.9  # for each guess, so many rules at most are shown, until they carry this much of it
VISIBLE_END = 0.0005  # a lower probability of ending would be printed as 0
_FAINT = 0.0005  # a probability that would print as 0.000
_FAINT_OUTCOME = 0.005  # an outcome with a smaller share is not printed
_NOTABLE_REPEAT = 0.05  # the least change of a repeated token's weights that gets a note


class PartRow(NamedTuple):
    """One printed part of a probability: a rule, several with the same counts, or all the others."""

    share: float
    weight: float | str  # empty for the others
    times: str
    after: str


def typed_tokens(likeness: Likeness, words: Sequence[str]) -> list[str]:
    """The tokens in some typed words, split as the model's lines were split."""
    corpus, text = likeness.corpus, " ".join(words)
    is_of_characters = not isinstance(likeness, CodeLikeness) and all(len(word) == 1 for word in corpus.vocabulary)
    if is_of_characters and corpus.knows(" "):
        return list(words) if all(len(word) == 1 for word in words) else list(text)
    if is_of_characters and len(words) == 1 and all(map(corpus.knows, text)):  # GATTACA, but not an unknown word
        return list(text)
    if corpus.joint == ", " and not all(map(corpus.knows, words)):  # typed without quotes, or as the answers write it
        parts = [part.strip() for part in text.split(",")]
        if all(parts) and all(map(corpus.knows, parts)):
            return parts
    return text.split() if corpus.joint == " " else list(words)


def hints(likeness: Likeness, prefix: list[str], why: Explanation) -> Iterator[str]:
    """A hint for each token of the prefix that was never learned, or was taken for another."""
    corpus = likeness.corpus
    for word in why.unknown[:_MOST_HINTS]:
        if (likeness.similar(word).tokens > BOUNDARY).any():  # the rules name them, so none is suggested here
            yield printable(f"'{word}' was never learned, so the model draws on words that are spelled like it.")
        else:
            suggestion = did_you_mean(word, corpus.commonest(_MOST_COMPARED))
            yield printable(f"'{word}' was never learned{suggestion or '.'}")
    for typed, learned in dict(zip(prefix, likeness.read_as(prefix), strict=True)).items():
        if typed != learned:
            yield printable(f"'{typed}' is taken for '{learned}', the nearest that was learned, and those like it.")


def attribute_hints(cases: Log, attributes: Mapping[str, str]) -> Iterator[str]:
    """A hint for each value of an attribute that no learned case had."""
    for name, value in attributes.items():
        values, _ = cases.attribute(name)
        if value not in values:
            yield printable(f"No learned case has the {name} '{value}'{did_you_mean(value, values) or '.'}")


def main_parts(guess: Guess) -> Iterator[PartRow]:
    """The rows of a guess's main rules, and one for the rest. Their shares sum to its probability."""
    groups = _main_groups(guess)
    rows = list(map(_part_row, groups))
    yield from rows
    if (share_left := guess.probability - sum(row.share for row in rows)) >= _FAINT:
        yield PartRow(share_left, "", "", counted(len(guess.parts) - sum(map(len, groups)), "other rule"))


def shown_parts(why: Explanation, every_rule: bool = False) -> list[Contribution]:
    """The rules that `guess_table` names, in its order."""
    if every_rule:
        return [part for guess in why.answers for part in guess.parts]
    return [heaviest for guess in why.answers for heaviest, *_ in _main_groups(guess)]


def _main_groups(guess: Guess) -> list[list[Contribution]]:
    """A guess's main rules, in groups that have the same counts.

    Such rules mostly rest on the same positions, so the heaviest of them stands for all.
    """
    by_counts = defaultdict[tuple[float, float], list[Contribution]](list)
    for part in guess.parts:
        by_counts[part.count, part.total].append(part)
    groups = sorted(by_counts.values(), key=lambda parts: -sum(part.share for part in parts))
    share_left, rules_left = guess.probability, len(guess.parts)
    for shown, parts in enumerate(groups, 1):
        share_left, rules_left = share_left - sum(part.share for part in parts), rules_left - len(parts)
        is_enough = rules_left > 1 and share_left < (1 - _ENOUGH) * guess.probability
        if share_left < _FAINT or shown == _RULES_SHOWN or is_enough:
            return groups[:shown]
    return groups


def _part_row(parts: list[Contribution]) -> PartRow:
    heaviest, *others = parts
    return PartRow(
        share=sum(part.share for part in parts),
        weight=sum(part.weight for part in parts),
        times=f"{amount(heaviest.count)} of {amount(heaviest.total)}",
        after=f"{heaviest.after} (and {len(others)} like it)" if others else heaviest.after,
    )


def guess_table(why: Explanation, every_rule: bool = False) -> Table:
    """The table of an explanation: each guess with its main rules, or with `every_rule`."""
    sources: list[list[Source]] = []
    for guess in why.answers:
        parts = [_part_row([part]) for part in guess.parts] if every_rule else main_parts(guess)
        for number, part in enumerate(parts):
            sources.append(["", "", *part] if number else [guess.token or THE_END, guess.probability, *part])
    rows = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in sources]
    return Table(["next", "probability", *PartRow._fields], rows, sources=sources)


def repeats(guesses: list[Guess]) -> Iterator[str]:
    """A note for each guess whose weights differ because the trace already holds it."""
    for guess in guesses:
        if abs(guess.again - 1) > _NOTABLE_REPEAT and guess.probability >= _FAINT:
            yield f"'{guess.token}' is already in this sequence, so its weights are {guess.again:.2g} times the usual."


def reasons(corpus: Corpus, why: Explanation) -> list[str]:
    """The lines under a table of guesses: which context matched, and where that was learned."""
    if why.stated:
        return [printable(f"Your rule '{why.stated}' overrules what was learned.")]
    lines = [*repeats(why.answers), _match_line(corpus, why)]
    if why.examples:
        lines += ["Learned from:", *(f"  {_excerpt(corpus, example)}" for example in why.examples)]
    return list(map(printable, lines))


def _match_line(corpus: Corpus, why: Explanation) -> str:
    match = why.context
    if not (match.tokens or match.whole_line):
        conditions = (each for guess in why.answers for part in guess.parts for each in part.source.conditions)
        similar = "on similar words, " if any(isinstance(each, EndsLike) for each in conditions) else ""
        return f"No context matched, so these rest {similar}on earlier tokens and on what is common."
    shown = corpus.joined(match.tokens[-SHOWN:])
    if not match.tokens:
        matched = "the start"
    elif match.whole_line:
        matched = f"the whole sequence so far: {'... ' if len(match.tokens) > SHOWN else ''}{shown}"
    elif len(match.tokens) == 1:
        matched = f"the last token: ... {shown}"
    else:
        matched = f"the last {len(match.tokens)} tokens: ... {shown}"
    return f"Matched {matched} (seen {amount(match.seen)} {'time' if match.seen == 1 else 'times'})."


def _excerpt(corpus: Corpus, example: Example) -> str:
    """The part of an example around its context."""
    start, stop = max(example.place - SHOWN, 0), example.place + SHOWN
    before, after = "... " if start else "", " ..." if stop < len(example.line) else ""
    return before + corpus.joined(example.line[start:stop]) + after


def outlook_lines(corpus: Corpus, outlook: "Outlook", ends: float) -> list[str]:
    """An outlook as lines: each answer, and under it its basis. `ends` is the probability that the case is over."""
    lines = []
    if ends > 0.5 and outlook.rest:
        lines.append(f"The case has most likely ended ({ends:.1%}). If it goes on:")
    outcomes = [
        f"{percent(share)} {event}"
        for event, share in outlook.outcomes.items()
        if share >= _FAINT_OUTCOME or event == outlook.outcome
    ]
    lines += [f"Typical rest: {corpus.joined(outlook.rest) or 'nothing more'}", f"Outcome: {', '.join(outcomes)}"]
    lines += [f"Chance of {event}: {percent(chance)}" for event, chance in outlook.chances.items()]
    lines.append(f"  {outlook.because['rest']}")
    is_timed = "remaining" in outlook.because
    if is_timed:
        times = outlook.next_seconds, outlook.remaining_seconds, outlook.remaining_low, outlook.remaining_high
        wait, remaining, low, high = (duration_text(seconds or 0) for seconds in times)
        lines += [f"Next event in: {wait}", f"  {outlook.because['next']}"]
        lines.append(f"Remaining: {remaining}; 80% within {low} to {high}")
    if outlook.late is not None:
        lines.append(f"Chance of missing the deadline: {percent(outlook.late)}")
    if is_timed:
        lines.append(f"  {outlook.because['remaining']}")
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
    rows, sources = [], list[list[Source]]()
    for prefix in prefixes:
        met = predictor.attribute_rules.met_after(prefix, attributes, start)
        by_step = list(predict_steps(predictor, prefix, top, steps, start, met))
        text = predictor.corpus.joined(prefix)
        rows.append([text, *map(_shares_text, by_step)])
        sources.append([text, *(single(adopt(shares).relabelled(escape)) for shares in by_step)])
    return Table(["prefix", *step_headings(steps)], rows, sources=sources)


def _shares_text(shares: dict[str, float]) -> str:
    return ", ".join(f"{share:.2f} {word}" for word, share in shares.items())


def summary(learned: Learned) -> str:
    """A model's size in one line."""
    corpus, cases = learned.corpus, learned.cases
    text = counted(round(corpus.frequencies[BOUNDARY]), "sequence")
    text += f", {counted(round(corpus.size), 'token')} of {counted(len(corpus.vocabulary), 'kind')}"
    if cases.is_open.any():
        text += f", {counted(int(cases.is_open.sum()), 'more case')} still open"
    kept = list(cases.attributes) if np.isnan(cases.timestamps).all() else ["times", *cases.attributes]
    return printable(f"{text}; with {', '.join(kept)}" if kept else text)
