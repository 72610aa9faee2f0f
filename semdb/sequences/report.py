"""A prediction in words, as the command line and the console show it."""

from collections.abc import Iterator, Sequence

from semdb.errors import counted, did_you_mean
from semdb.sequences.explanation import Example, Explanation, Match
from semdb.sequences.model import SequenceModel
from semdb.values import Table
from semdb.values.labels import printable
from semdb.values.records import Source

_AROUND = 12  # tokens of an example or a context that are shown on each side
_MOST_HINTS = 3


def typed_tokens(model: SequenceModel, words: Sequence[str]) -> list[str]:
    """Split what was typed as the model's lines were split."""
    vocabulary = model.vocabulary
    if not model.encoder and all(len(token) == 1 for token in vocabulary):
        if " " in vocabulary:
            return list(words if all(len(word) == 1 for word in words) else " ".join(words))
        if len(words) == 1 and set(words[0]) <= set(vocabulary):  # GATTACA, but not an unknown word
            return list(words[0])
    return list(words) if any(" " in token for token in vocabulary) else " ".join(words).split()


def hints(model: SequenceModel, prefix: list[str], why: Explanation) -> Iterator[str]:
    """Which tokens of the prefix were never learned, or were taken for others."""
    for token in why.unknown[:_MOST_HINTS]:
        yield printable(f"'{token}' was never learned{did_you_mean(token, model.vocabulary) or '.'}")
    for typed, learned in dict(zip(prefix, model.read_as(prefix), strict=True)).items():
        if typed != learned:
            yield printable(f"'{typed}' is taken for '{learned}', the nearest that was learned.")


def guess_table(model: SequenceModel, why: Explanation) -> Table:
    sources: list[list[Source]] = [
        [
            guess.token,
            guess.probability,
            f"{guess.followed:,} of {guess.context.seen:,}",
            _context(model, guess.context),
        ]
        for guess in why.guesses
    ]
    rows = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in sources]
    return Table(["next", "probability", "times", "after"], rows, sources=sources)


def reasons(model: SequenceModel, why: Explanation) -> list[str]:
    match = why.context
    if not match.tokens and not match.whole_line:
        return ["No context matched, so these rest on earlier tokens and on what is common."]
    last = f"the last {len(match.tokens)} tokens" if len(match.tokens) > 1 else "the last token"
    extent = "the whole sequence so far" if match.whole_line else last
    matched = f"{extent}: {_context(model, match)}" if match.tokens else "the start"
    lines = [f"Matched {matched} (seen {counted(match.seen, 'time')})."]
    if why.ends >= 0.01:
        lines.append(f"The sequence ends here with probability {why.ends:.2f}; the table supposes that it goes on.")
    if why.examples:
        lines += ["Learned from:", *(f"  {_excerpt(model, example)}" for example in why.examples)]
    return list(map(printable, lines))


def _context(model: SequenceModel, match: Match) -> str:
    if not match.tokens:
        return "the start" if match.whole_line else "anything"
    text = model.joined(match.tokens[-_AROUND:])
    return text if match.whole_line and len(match.tokens) <= _AROUND else f"... {text}"


def _excerpt(model: SequenceModel, example: Example) -> str:
    start, stop = max(example.place - _AROUND, 0), example.place + _AROUND
    return "... " * (start > 0) + model.joined(example.line[start:stop]) + " ..." * (stop < len(example.line))
