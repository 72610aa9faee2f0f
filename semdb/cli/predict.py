"""`semdb predict`"""

import click

from semdb.cli.rows import Rows, row_options
from semdb.cli.sequence_options import (
    Reader,
    naming_the_line,
    note_if_foreign,
    reading_options,
)
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, check_output, locate, note
from semdb.progress import progress
from semdb.sequences.model import SequenceModel
from semdb.sequences.predictor import MOST_STEPS
from semdb.sequences.reading import Sequences
from semdb.sequences.report import guess_table, hints, reasons, typed_tokens


@click.command("predict", context_settings={"show_default": True})
@click.argument("model_path", metavar="MODEL")
@click.argument("tokens", metavar="[TOKEN]...", nargs=-1)
@click.option("--top", type=click.IntRange(1), help="How many guesses to give.  [default: 5, or 3 in a row]")
@click.option("--steps", type=click.IntRange(1, MOST_STEPS), help="Print a step table that looks this far ahead.")
@click.option("--examples", default=3, type=click.IntRange(0), help="How many learned lines to show.")
@click.option("--start/--no-start", default=True, help="With --no-start, the tokens may be the middle of a sequence.")
@click.option("--all-rules", is_flag=True, help="Show every rule behind each guess, not only the main ones.")
@click.option("--each", metavar="DATA", help="Predict after each sequence of this file, and write CSV.")
@row_options
@reading_options
def command(
    model_path: str,
    tokens: tuple[str, ...],
    top: int | None,
    steps: int | None,
    examples: int,
    start: bool,
    all_rules: bool,
    each: str | None,
    output: str | None,
    format: str | None,
    read: Reader,
) -> None:
    """Say what is likely to come after the tokens, and why.

    With no tokens, say how a sequence is likely to begin. Put -- before a token that begins with a dash.
    """
    if each and (tokens or steps):
        raise click.UsageError("--each does not go with tokens or --steps")
    if each:
        check_output(output or STANDARD_INPUT, model_path := str(locate(model_path)), each := str(locate(each)))
    elif output:
        raise click.UsageError("-o is for the CSV that --each writes")
    model = SequenceModel.load(model_path)
    if not model.learned.corpus.size:
        raise SemdbError(f"{model_path} has learned no sequences")
    if each:
        with naming_the_line(each, found := read(each)), Rows(output, format) as writer:
            _write_each(writer, model, found, top or 3, start)
        return
    likeness = model.predictor.likeness
    why = model.explain(prefix := typed_tokens(likeness, tokens), top or 5, examples, start)
    for hint in hints(likeness, prefix, why):
        note(hint)
    table = model.forecast_table([prefix], steps, top or 3, start) if steps else guess_table(why, all_rules)
    click.echo("\n".join([table.fitted(), *reasons(likeness.corpus, why)]))


def _write_each(writer: Rows, model: SequenceModel, found: Sequences, top: int, start: bool) -> None:
    note_if_foreign(model, found)
    ranks = ["", *(f"_{rank}" for rank in range(2, min(top, len(model.vocabulary)) + 1))]
    headings = [f"{heading}{rank}" for rank in ranks for heading in ("next", "probability")]
    for name, line in zip(found.names, progress(found.lines, "predicting"), strict=True):
        words, chances, ends, goes_on = model.predictor.guesses(line, top, start)
        guesses = [
            cell for word, chance in zip(words, chances, strict=False) for cell in (word, round(chance / goes_on, 4))
        ]
        writer.write(
            dict(
                zip(
                    [found.named_by, "last", "ends", *headings],
                    [name, line[-1], round(ends, 4), *guesses, *[""] * (len(headings) - len(guesses))],
                    strict=True,
                )
            )
        )
