"""`semdb learn`"""

from typing import Any

import click
from click.core import ParameterSource

from semdb.cli.sequence_options import Reader, check_output, naming_the_line, note, place_of, reading_options
from semdb.errors import SemdbError, counted
from semdb.files import STANDARD_INPUT, locate
from semdb.language.token_codes import TOKEN_ENCODER
from semdb.progress import progress
from semdb.sequences.learner import NeverLearned
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import Sequences
from semdb.sequences.settings import Settings

_DEFAULT = Settings()
_ROWS, _WORDS = 40, 4
_BATCH = 100_000  # tokens learned between two moves of the progress bar


@click.command("learn", context_settings={"show_default": True})
@click.argument("data")
@click.option("-o", "--output", metavar="MODEL", help="Save the model: readable rules as .sw, or a .semdb snapshot.")
@click.option("--into", metavar="MODEL", help="Add to this model, and save it in place unless -o is given.")
@click.option("--forget", is_flag=True, help="With --into, take these sequences out of the model.")
@reading_options
@click.option(
    "--encoder",
    metavar="SETTINGS",
    help="Match tokens that are alike: 'number 5' (within 5), 'scalar 0 100', 'log 1 1e6', 'cyclic 24', 'date', "
    "'word', or a saved .htm file.",
)
@click.option("--whole", is_flag=True, help="Print every row and word of the table.")
@click.option("--steps", default=_DEFAULT.steps, help="How many step-k rules and table columns to make.")
@click.option("--threshold", default=_DEFAULT.threshold, help="Drop matches below this; 0 keeps all.")
@click.option("--on-bits", default=_DEFAULT.on_bits, help="Bits in each token's code.")
@click.option("--total-bits", default=_DEFAULT.total_bits, help="Bits to choose them from.")
@click.option("--column-size", default=_DEFAULT.column_size, help="Cells for each bit.")
@click.option("--seed", default=_DEFAULT.seed, help="The same seed gives the same codes.")
def command(
    data: str, output: str | None, into: str | None, forget: bool, read: Reader, whole: bool, **settings: Any
) -> None:
    """Learn sequences, and save the model or print its step table.

    DATA holds one sequence a line, or is an event log in CSV or TSV. - is standard input.
    """
    if forget and not into:
        raise click.UsageError("--forget needs --into MODEL")
    into = into and str(locate(into))  # its name may lack .sw
    output = output or into
    if output == STANDARD_INPUT:
        raise click.UsageError("a model is saved to a file; give its name with -o")
    check_output(output, "the model", data)
    model = _model(into, settings)
    found = read(data)
    if settings["encoder"]:
        _teach_words(model, found)
    if forget:
        _forget(model, found, data)
    else:
        with naming_the_line(data, found):
            _learn(model, found.lines)
    if not output:
        _print_table(model, whole)
        return
    model.predict([], top=1)  # the weights are fitted now and saved, to spare each later command the wait
    model.save(output)
    sizes = f"{counted(len(found.lines), 'sequence')} of {counted(sum(map(len, found.lines)), 'token')}"
    note(f"{'Forgot' if forget else 'Learned'} {sizes}, and saved {output}.")


def _model(into: str | None, settings: dict[str, Any]) -> SequenceModel:
    if into:
        for name in settings:
            if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name.replace('_', '-')} cannot be changed in an existing model")
        return SequenceModel.load(into)
    if settings["encoder"] and settings["encoder"].lower().endswith(".htm"):
        from semdb.htm import Encoder

        settings = settings | {"encoder": Encoder.load(settings["encoder"])}
    try:
        return SequenceModel(**settings)
    except SemdbError as error:
        raise click.UsageError(str(error)) from None


def _teach_words(model: SequenceModel, found: Sequences) -> None:
    """A word encoder that knows no words yet learns their fingerprints from the data."""
    from semdb.htm import WordEncoder

    if isinstance(encoder := model.encoder, WordEncoder) and not encoder.words:
        encoder.learn(map(" ".join, found.lines))
        model.database.add_part(TOKEN_ENCODER, encoder)


def _learn(model: SequenceModel, lines: list[list[str]]) -> None:
    batch, size = [], 0
    for line in progress(lines, "learning"):
        batch.append(line)
        size += len(line)
        if size >= _BATCH:
            model.learn_many(batch)
            batch, size = [], 0
    model.learn_many(batch)


def _forget(model: SequenceModel, found: Sequences, data: str) -> None:
    try:
        model.forget_many(found.lines)
    except NeverLearned as error:
        place = place_of(data, found, found.names[error.place])
        raise SemdbError(f"{place}: {error}; the model is unchanged") from None


def _print_table(model: SequenceModel, whole: bool) -> None:
    vocabulary = len(model.vocabulary)
    table = model.table() if whole else model.table(rows=_ROWS, words=_WORDS)
    click.echo(table.fitted())
    if not whole and (vocabulary > _ROWS or any(cell.endswith(" more") for row in table.rows for cell in row)):
        rows = f"the {_ROWS} commonest of {vocabulary:,} tokens and " if vocabulary > _ROWS else ""
        click.echo(f"Cut to {rows}the {_WORDS} likeliest in each cell; --whole prints everything.")
