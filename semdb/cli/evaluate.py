"""`semdb evaluate`"""

import click

from semdb.cli.rows import format_option
from semdb.cli.sequence_options import Reader, naming_the_line, note_if_foreign, reading_options
from semdb.errors import counted
from semdb.files import locate, note
from semdb.sequences.interface.evaluation import Evaluation, split_by_time
from semdb.sequences.model import SequenceModel
from semdb.tabular.durations import duration_text
from semdb.tabular.writing import RowWriter
from semdb.values import Table


@click.command("evaluate")
@click.argument("paths", metavar="[MODEL] DATA", nargs=-1, required=True)
@click.option(
    "--split",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="With no MODEL, learn this share of DATA, the earliest, and test on the rest.  [default: two thirds]",
)
@format_option
@reading_options
def command(paths: tuple[str, ...], split: float | None, format: str | None, read: Reader) -> None:
    """Measure how well a model predicts sequences that are new to it.

    Each token after the first of a sequence is predicted from those before it, and for an event log also the rest, the
    outcome and the times. The baseline looks only at the last token.
    """
    if len(paths) > 2 or (split and len(paths) == 2):
        raise click.UsageError("give MODEL and DATA, or only DATA to have it split")
    model = SequenceModel.load(paths[0]) if len(paths) == 2 else SequenceModel()
    read.known = model.known
    log = read(data := str(locate(paths[-1])))
    with naming_the_line(data, log):
        if len(paths) == 1:
            past, log, about = split_by_time(log, split or 2 / 3)
            model.learn_many(past)
            note(about)
        note_if_foreign(model, log)
        result = model.evaluate(log)
    if format:
        with RowWriter(None, format) as rows:
            for name, accuracy, ahead in zip(
                _METHODS, (result.model, result.baseline), result.outlooks or (None, None), strict=True
            ):
                rows.write({"method": name, **vars(accuracy), **(vars(ahead) if ahead else {})})
        return
    _print(result, len(log.names))


_METHODS = "model", "first-order baseline"


def _print(result: Evaluation, sequences: int) -> None:
    rows = [
        [name, f"{accuracy.top_1:.1%}", f"{accuracy.top_3:.1%}", f"{accuracy.perplexity:.2f}"]
        for name, accuracy in zip(_METHODS, (result.model, result.baseline), strict=True)
    ]
    click.echo(Table(["method", "top-1", "top-3", "perplexity"], rows).fitted())
    click.echo(f"Predicted {counted(result.tokens, 'token')} in {counted(sequences, 'sequence')}.")
    if result.unknown:
        click.echo(f"Never learned: {result.unknown:,}. These count as misses, and are left out of the perplexity.")
    if result.outlooks:
        rows = [[name, f"{x.rest:.3f}", f"{x.outcome:.1%}"] for name, x in zip(_METHODS, result.outlooks, strict=True)]
        for row, x in zip(rows, result.outlooks, strict=True):
            if x.next_error is not None and x.remaining_error is not None:
                row += [duration_text(x.next_error), duration_text(x.remaining_error), f"{x.covered:.0%}"]
        headings = ["method", "rest", "outcome", "next, off by", "remaining, off by", "in the 80% interval"]
        click.echo(Table(headings[: len(rows[0])], rows).fitted())
