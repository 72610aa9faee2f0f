"""`semdb evaluate`: how well a model predicts new sequences."""

import click

from semdb.cli.rows import format_option
from semdb.cli.sequence_options import Reader, naming_the_line, note_if_foreign, reading_options
from semdb.errors import counted
from semdb.files import locate, note
from semdb.sequences.interface.evaluation import Accuracy, Evaluation, OutlookAccuracy, split_by_time
from semdb.sequences.model import SequenceModel
from semdb.tabular.durations import duration_text
from semdb.tabular.writing import RowWriter
from semdb.values import Table

_MODEL, _BASELINE = "model", "first-order baseline"


@click.command("evaluate")
@click.argument("paths", metavar="[MODEL] DATA", nargs=-1, required=True)
@click.option(
    "--split",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Without a MODEL, learn from this share of DATA, earliest first, and test on the rest.  [default: two thirds]",
)
@format_option
@reading_options
def command(paths: tuple[str, ...], split: float | None, format: str | None, read: Reader) -> None:
    """Measure how well a model predicts sequences that are new to it.

    It predicts each token of a sequence, except the first, from the tokens before it. For an event log it also predicts
    the remaining events, the outcome and the times. It compares the results with a baseline that sees only the last
    token.
    """
    if len(paths) > 2 or (split and len(paths) == 2):
        raise click.UsageError("give MODEL and DATA, or only DATA to have it split")
    model = SequenceModel.load(paths[0]) if len(paths) == 2 else SequenceModel()
    read.known = model.known
    data = str(locate(paths[-1]))
    log = read(data)
    with naming_the_line(data, log):
        if len(paths) == 1:
            past, log, about = split_by_time(log, split or 2 / 3)
            model.learn_many(past)
            note(about)
        note_if_foreign(model, log)
        result = model.evaluate(log)
    if format:
        _write(result, format)
    else:
        _print(result, len(log))


def _write(result: Evaluation, format: str) -> None:
    """A row for each method, with all its figures."""
    rows = [{"method": _MODEL, **vars(result.model)}, {"method": _BASELINE, **vars(result.baseline)}]
    for row, accuracy in zip(rows, result.outlooks, strict=False):
        row |= vars(accuracy)
    with RowWriter(None, format) as writer:
        for row in rows:
            writer.write(row)


def _print(result: Evaluation, sequences: int) -> None:
    rows = [_token_cells(_MODEL, result.model), _token_cells(_BASELINE, result.baseline)]
    click.echo(Table(["method", "top-1", "top-3", "perplexity"], rows).fitted())
    click.echo(f"Predicted {counted(result.tokens, 'token')} in {counted(sequences, 'sequence')}.")
    if result.unknown:
        click.echo(f"Never learned: {result.unknown:,}. These count as misses, and are left out of the perplexity.")
    if result.outlooks:
        rows = list(map(_outlook_cells, (_MODEL, _BASELINE), result.outlooks))
        headings = ["method", "rest", "outcome", "next, off by", "remaining, off by", "in the 80% interval"]
        click.echo(Table(headings[: len(rows[0])], rows).fitted())


def _token_cells(method: str, accuracy: Accuracy) -> list[str]:
    return [method, f"{accuracy.top_1:.1%}", f"{accuracy.top_3:.1%}", f"{accuracy.perplexity:.2f}"]


def _outlook_cells(method: str, accuracy: OutlookAccuracy) -> list[str]:
    cells = [method, f"{accuracy.rest:.3f}", f"{accuracy.outcome:.1%}"]
    if accuracy.next_error is not None and accuracy.remaining_error is not None:
        cells += [
            duration_text(accuracy.next_error),
            duration_text(accuracy.remaining_error),
            f"{accuracy.covered:.0%}",
        ]
    return cells
