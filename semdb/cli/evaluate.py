"""`semdb evaluate`"""

import click

from semdb.cli.sequence_options import Reader, naming_the_line, note_if_foreign, reading_options
from semdb.errors import counted
from semdb.files import locate
from semdb.sequences.model import SequenceModel
from semdb.values import Table


@click.command("evaluate")
@click.argument("model_path", metavar="MODEL")
@click.argument("data")
@reading_options
def command(model_path: str, data: str, read: Reader) -> None:
    """Measure how well a model predicts sequences that are new to it.

    Each token after the first of a sequence is predicted from those before it. The baseline looks only at
    the last token.
    """
    model = SequenceModel.load(model_path)
    read.known = model.known
    found = read(data := str(locate(data)))
    with naming_the_line(data, found):
        note_if_foreign(model, found)
        result = model.evaluate(found.batch)
    rows = [
        [name, f"{accuracy.top_1:.1%}", f"{accuracy.top_3:.1%}", f"{accuracy.perplexity:.2f}"]
        for name, accuracy in [("model", result.model), ("first-order baseline", result.baseline)]
    ]
    click.echo(Table(["method", "top-1", "top-3", "perplexity"], rows).fitted())
    click.echo(f"Predicted {counted(result.tokens, 'token')} in {counted(len(found.names), 'sequence')}.")
    if result.unknown:
        click.echo(f"Never learned: {result.unknown:,}. These count as misses, and are left out of the perplexity.")
