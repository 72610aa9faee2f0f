"""`semdb score`"""

import click

from semdb.cli.sequence_options import (
    Reader,
    csv_option,
    csv_output,
    naming_the_line,
    note_if_foreign,
    reading_options,
)
from semdb.errors import counted
from semdb.files import STANDARD_INPUT, check_output, locate, note
from semdb.sequences.model import SequenceModel
from semdb.sequences.scoring import LEARNED_RATE, RATE


@click.command("score")
@click.argument("model_path", metavar="MODEL")
@click.argument("data")
@csv_option
@click.option("--only-unusual", is_flag=True, help="Write only the unusual sequences, highest score first.")
@click.option("--learned", is_flag=True, help="DATA is what the model learned: judge each by all the others.")
@click.option(
    "--rate",
    type=click.FloatRange(0, 1, max_open=True),
    help=f"The share of learned sequences to treat as unusual.  [default: {RATE}; with --learned, {LEARNED_RATE}]",
)
@reading_options
def command(
    model_path: str, data: str, output: str | None, only_unusual: bool, learned: bool, rate: float | None, read: Reader
) -> None:
    """Say how unusual each sequence of DATA is, and why, as CSV.

    A score of 0 is typical of what the model learned, and one above 1 is unusual.
    """
    check_output(output or STANDARD_INPUT, model_path := str(locate(model_path)), data := str(locate(data)))
    model = SequenceModel.load(model_path)
    found = read(data)
    with naming_the_line(data, found):
        note_if_foreign(model, found)
        rows = list(zip(found.names, model.score_many(found.batch, rate, learned), strict=True))
    unusual = sorted((row for row in rows if row[1].unusual), key=lambda row: -row[1].score)
    with csv_output(output) as writer:
        writer.write([found.named_by, "score", "unusual", "reason"])
        for name, verdict in unusual if only_unusual else rows:
            writer.write([name, f"{verdict.score:.3f}", "yes" if verdict.unusual else "no", verdict.reason])
    note(f"Unusual: {len(unusual):,} of {counted(len(rows), 'sequence')}.")
