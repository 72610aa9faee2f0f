"""`semdb templates`: what the lines of a raw log become."""

import click

from semdb.cli.sequence_options import Reader, reading_options
from semdb.console.printer import FORMATS, TEXT, Printer
from semdb.files import locate, note
from semdb.sequences.interface.template_list import for_listing, learned_counts, template_table
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import RULE_FILES


@click.command("templates", context_settings={"show_default": True})
@click.argument("files", nargs=-1, required=True, metavar="[MODEL] [LOG]...")
@click.option(
    "-f", "--format", type=click.Choice(FORMATS, case_sensitive=False), default=TEXT, help="How to print the list."
)
@reading_options
def command(files: tuple[str, ...], format: str, read: Reader) -> None:
    """List the templates of raw log lines, with their counts and an example.

    A template is a message with its variable parts replaced by *. With a MODEL, the logs are read with the model's
    settings, and its counts are shown beside theirs. Without one, you can try --mask and --keep-field here, and then
    give the same options to `semdb learn`.
    """
    paths, learned = [str(locate(path)) for path in files], None
    if paths[0].lower().endswith(RULE_FILES):
        model = SequenceModel.load(paths.pop(0))
        read.known, learned = model.known, learned_counts(model.database.engine.context)
    if not paths and read.options:
        raise click.UsageError("these options say how a log is read; give one after the model")
    read.known = for_listing(read.known)
    if len(paths) > 1:
        read.survey(paths)
    table = template_table(map(read, paths), learned)
    if format == TEXT:
        click.echo(table.fitted())
    else:
        Printer(format).table(table)
    if not paths:
        note("A model keeps no raw lines. Name a log after it to see an example of each template.")
