"""`semdb learn`"""

from typing import Any

import click

from semdb.errors import SemdbError
from semdb.files import read_text
from semdb.sequences.model import SequenceModel
from semdb.sequences.settings import Settings

_DEFAULT = Settings()
_ROWS, _WORDS = 40, 4


@click.command("learn", context_settings={"show_default": True})
@click.argument("data")
@click.option("-o", "--output", metavar="MODEL", help="Save the model: readable rules as .sw, or a .semdb snapshot.")
@click.option("--whole", is_flag=True, help="Print every row and word of the table.")
@click.option("--steps", default=_DEFAULT.steps, help="How many step-k rules and table columns to make.")
@click.option("--threshold", default=_DEFAULT.threshold, help="Drop matches below this; 0 keeps all.")
@click.option("--on-bits", default=_DEFAULT.on_bits, help="Bits in each token's code.")
@click.option("--total-bits", default=_DEFAULT.total_bits, help="Bits to choose them from.")
@click.option("--column-size", default=_DEFAULT.column_size, help="Cells for each bit.")
@click.option("--seed", default=_DEFAULT.seed, help="The same seed gives the same codes.")
def command(data: str, output: str | None, whole: bool, **settings: Any) -> None:
    """Learn sequences, one a line, and print what follows each token."""
    try:
        model = SequenceModel(**settings)
    except SemdbError as error:
        raise click.UsageError(str(error)) from None
    model.learn_many(read_text(data).splitlines())
    vocabulary = len(model.vocabulary)
    if not vocabulary:
        raise SemdbError(f"{data} holds no sequences")
    if output:
        model.save(output)
        return
    table = model.table() if whole else model.table(rows=_ROWS, words=_WORDS)
    click.echo(table)
    if not whole and (vocabulary > _ROWS or any(cell.endswith(" more") for row in table.rows for cell in row)):
        rows = f"the {_ROWS} commonest of {vocabulary:,} tokens and " if vocabulary > _ROWS else ""
        click.echo(f"Cut to {rows}the {_WORDS} likeliest in each cell; --whole prints everything.")
