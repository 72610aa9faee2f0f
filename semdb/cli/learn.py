"""`semdb learn`: make a model from files, or add to one, or take files out of it."""

from collections.abc import Iterator
from typing import Any

import click
from click.core import ParameterSource

from semdb.cli.sequence_options import Reader, naming_the_line, parallel_options, place_of, reading_options
from semdb.errors import SemdbError, counted, printable
from semdb.files import STANDARD_INPUT, check_output, locate, locked, note
from semdb.sequences.data.attributes import SPARE, is_spare
from semdb.sequences.data.corpus import NeverLearned
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.model import SequenceModel, check_model_file
from semdb.sequences.reading import RULE_FILES
from semdb.sequences.settings import ModelSettings
from semdb.sequences.stored.case_policy import check_policy, state_policy
from semdb.sequences.stored.learning import move_by_years
from semdb.sequences.stored.step_table import ROWS, WORDS, cut_note

_DEFAULT = ModelSettings()


@click.command("learn", context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True)
@click.option(
    "-o", "--output", metavar="MODEL", help="Save the model, as readable rules (.sw) or as a binary snapshot (.semdb)."
)
@click.option("--into", metavar="MODEL", help="Add to this model, and save it in place unless -o is given.")
@click.option("--forget", is_flag=True, help="With --into, take these sequences out of the model.")
@click.option(
    "--nodes", is_flag=True, help="Write the .sw file in its long form, with every `encode`, `pattern` and `then` rule."
)
@click.option(
    "--finished", is_flag=True, help="Treat every case as finished, including those that the model holds as open."
)
@click.option(
    "--ends-with",
    metavar="EVENT",
    multiple=True,
    help="Treat a case as open until this is its last event. The model remembers it. Can be repeated.",
)
@click.option(
    "--keep",
    metavar="PERIOD",
    help="Keep only the cases that have an event in the last PERIOD, such as '90 days'. The model remembers it.",
)
@parallel_options
@reading_options
@click.option(
    "--encoder",
    metavar="SETTINGS",
    help="Match tokens that are alike: 'number 5' (within 5), 'scalar 0 100', 'log 1 1e6', 'cyclic 24', 'date', "
    "'word', or a saved .htm file.",
)
@click.option("--whole", is_flag=True, help="Print the whole step table, with nothing cut.")
@click.option("--steps", default=_DEFAULT.steps, help="How many places ahead the step table and its step-k rules look.")
@click.option(
    "--threshold",
    default=_DEFAULT.threshold,
    help="The lowest similarity that counts as a match in recall. 0 keeps all matches.",
)
@click.option("--on-bits", default=_DEFAULT.on_bits, help="How many bits are on in each token's code.")
@click.option("--total-bits", default=_DEFAULT.total_bits, help="The size of a token's code, in bits.")
@click.option(
    "--column-size", default=_DEFAULT.column_size, help="How many cells each bit has, to tell a token's contexts apart."
)
@click.option("--seed", default=_DEFAULT.seed, help="The random seed for the tokens' codes.")
def command(
    data: tuple[str, ...],
    output: str | None,
    into: str | None,
    forget: bool,
    nodes: bool,
    finished: bool,
    ends_with: tuple[str, ...],
    keep: str | None,
    jobs: int | None,
    scheduler: str | None,
    read: Reader,
    whole: bool,
    **settings: Any,
) -> None:
    """Learn sequences, and save the model or print its step table.

    Each DATA is a text file with one sequence a line, an event log, a raw log, or a model to merge. Use - for standard
    input. Without -o or --into, it prints the step table, which shows what came 1, 2, 3... places after each token.
    """
    if forget and not into:
        raise click.UsageError("--forget needs --into MODEL")
    into = into and str(locate(into))  # its name may lack .sw
    data = tuple(str(locate(path)) for path in data)
    output = output or into
    if output == STANDARD_INPUT or (nodes and not output):
        raise click.UsageError("a model is saved to a file; give its name with -o")
    if output:
        check_output(output, *data)
        check_model_file(output, nodes)
    if into:  # another run that adds to it waits, and then adds to what this one saved
        click.get_current_context().with_resource(locked(into))
    model = _model(into, settings)
    with model.database.transaction():
        state_policy(model.database.engine, ends_with, keep)
    before = _sequences_in(model)
    sequences = tokens = 0.0
    for path, given in _read(model, data, read, jobs, scheduler):
        log = given.learned.corpus.variants if isinstance(given, SequenceModel) else given
        sequences += log.counts.sum()
        tokens += log.size()
        _take(model, path, given, forget, finished)
    check_policy(model.learned, ends_with, has_period=keep is not None)
    waiting = int(model.learned.kept_cases.is_open.sum())
    if waiting:
        note(f"Kept until they end, as they look open: {counted(waiting, 'case')}. --finished counts them now.")
    if spare := [name.removeprefix(SPARE) for name in model.learned.kept_cases.attributes if is_spare(name)]:
        note(f"Stored but not used: {printable(', '.join(spare))}. --attribute stores only the columns that it names.")
    if not output:
        _print_table(model, whole)
        return
    model.save(output, nodes)
    is_all_new = not waiting and _sequences_in(model) - before == round(sequences)  # none was continued or repeated
    verb = "Forgot" if forget else "Learned" if is_all_new else "Read"
    note(f"{verb} {counted(round(sequences), 'sequence')} of {counted(round(tokens), 'token')}, and saved {output}.")


def _read(
    model: SequenceModel,
    paths: tuple[str, ...],
    read: Reader,
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[tuple[str, Log | SequenceModel]]:
    """Each file in turn, with its sequences or its model."""
    files = [path for path in paths if not path.lower().endswith(RULE_FILES)]
    read.known = model.known_for_learning
    is_raw = read.known.session or read.known.window or read.options.keys() & {"session", "window"}
    if len(files) > 1 and is_raw:
        years = read.survey(files)
        with model.database.transaction():
            move_by_years(model.database.engine.context, years)
    logs = read.each(files, jobs, scheduler)
    for path in paths:
        yield path, next(logs) if path in files else SequenceModel.load(path)
    list(logs)  # lets the workers go


def _sequences_in(model: SequenceModel) -> int:
    return round(float(model.learned.corpus.frequencies[BOUNDARY]))


def _take(model: SequenceModel, path: str, given: Log | SequenceModel, forget: bool, finished: bool) -> None:
    """Learn or forget what one file holds."""
    try:
        if isinstance(given, Log):
            with naming_the_line(path, given):
                if forget:
                    model.forget_many(given)
                else:
                    model.learn_many(given, finished)
        elif forget:
            model.forget(given)
        else:
            model.merge(given, finished)
    except NeverLearned as error:
        place = place_of(path, given, given.names[error.row]) if isinstance(given, Log) else path
        raise SemdbError(f"{place}: {error}; the model is unchanged") from None


def _model(into: str | None, settings: dict[str, Any]) -> SequenceModel:
    """The model to add to, or else a new one with these settings."""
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


def _print_table(model: SequenceModel, whole: bool) -> None:
    table = model.table() if whole else model.table(rows=ROWS, words=WORDS)
    click.echo(table.fitted())
    has_cut_cell = not whole and any(cell.endswith(" more") for row in table.rows for cell in row)
    if has_cut_cell or len(table.rows) < len(model.vocabulary):
        click.echo(f"Cut to {cut_note(model.learned)}; --whole prints everything.")
