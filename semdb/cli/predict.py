"""`semdb predict`"""

import click

from semdb.cli.sequence_options import (
    Reader,
    counted,
    csv_output,
    naming_the_line,
    note,
    note_if_foreign,
    progress,
    reading_options,
)
from semdb.errors import SemdbError, did_you_mean
from semdb.sequences.explanation import Example, Explanation, Match
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import Sequences
from semdb.store.forecaster import MOST_STEPS
from semdb.values import Table
from semdb.values.labels import printable

_AROUND = 12  # tokens of an example or a context that are shown on each side


@click.command("predict", context_settings={"show_default": True})
@click.argument("model_path", metavar="MODEL")
@click.argument("tokens", metavar="[TOKEN]...", nargs=-1)
@click.option("--top", type=click.IntRange(1), help="How many guesses to give.  [default: 5, or 3 in a row]")
@click.option("--steps", type=click.IntRange(1, MOST_STEPS), help="Print a step table that looks this far ahead.")
@click.option("--examples", default=3, type=click.IntRange(0), help="How many learned lines to show.")
@click.option("--each", metavar="DATA", help="Predict after each sequence of this file, and write CSV.")
@reading_options
def command(
    model_path: str,
    tokens: tuple[str, ...],
    top: int | None,
    steps: int | None,
    examples: int,
    each: str | None,
    read: Reader,
) -> None:
    """Say what is likely to come after the tokens, and why.

    With no tokens, say how a sequence is likely to begin. Put -- before a token that begins with a dash.
    """
    if each and (tokens or steps):
        raise click.UsageError("--each does not go with tokens or --steps")
    model = SequenceModel.load(model_path)
    if not (vocabulary := model.vocabulary):
        raise SemdbError(f"{model_path} has learned no sequences")
    if each:
        with naming_the_line(each, found := read(each)):
            _write_each(model, found, top or 3)
        return
    prefix = _prefix(tokens, vocabulary, may_be_characters=not model.encoder)
    why = model.explain(prefix, top or 5, examples)
    for typed, learned in dict(zip(prefix, model.read_as(prefix), strict=True)).items():
        if typed != learned:
            note(f"'{typed}' is taken for '{learned}', the nearest that was learned.")
    for token in why.unknown[:3]:
        note(f"'{token}' was never learned{did_you_mean(token, vocabulary) or '.'}")
    if steps:
        click.echo(model.forecast_table([prefix], steps, top or 3))
    else:
        click.echo(_guesses(model, why))
    for line in _reasons(model, why):
        click.echo(printable(line))


def _prefix(arguments: tuple[str, ...], vocabulary: list[str], may_be_characters: bool) -> list[str]:
    """Split the arguments as the model's lines were split."""
    if may_be_characters and max(map(len, vocabulary)) == 1:
        if " " in vocabulary:
            return list(arguments if all(len(argument) == 1 for argument in arguments) else " ".join(arguments))
        if len(arguments) == 1 and set(arguments[0]) <= set(vocabulary):  # GATTACA, but not an unknown word
            return list(arguments[0])
    if any(" " in token for token in vocabulary):
        return list(arguments)
    return " ".join(arguments).split()


def _guesses(model: SequenceModel, why: Explanation) -> Table:
    rows = [
        [
            guess.token,
            f"{guess.probability:.3f}",
            f"{guess.followed:,} of {guess.context.seen:,}",
            _context(model, guess.context) if guess.context.tokens or guess.context.whole_line else "anything",
        ]
        for guess in why.guesses
    ]
    return Table(["next", "probability", "times", "after"], rows)


def _context(model: SequenceModel, match: Match) -> str:
    if not match.tokens:
        return "the start"
    text = model.joined(match.tokens[-_AROUND:])
    return text if match.whole_line and len(match.tokens) <= _AROUND else f"... {text}"


def _reasons(model: SequenceModel, why: Explanation) -> list[str]:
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
    return lines


def _excerpt(model: SequenceModel, example: Example) -> str:
    start, stop = max(example.place - _AROUND, 0), example.place + _AROUND
    return "... " * (start > 0) + model.joined(example.line[start:stop]) + " ..." * (stop < len(example.line))


def _write_each(model: SequenceModel, found: Sequences, top: int) -> None:
    note_if_foreign(model, found)
    writer = csv_output()
    ranks = ["", *(f"_{rank}" for rank in range(2, min(top, len(model.vocabulary)) + 1))]
    headings = [f"{heading}{rank}" for rank in ranks for heading in ("next", "probability")]
    writer.write([found.named_by, "last", "ends", *headings])
    for name, line in zip(found.names, progress(found.lines, "predicting"), strict=True):
        guesses = [cell for token, share in model.predict(line, top).items() for cell in (token, round(share, 4))]
        writer.write([name, line[-1], round(model.ends(line), 4), *guesses])
