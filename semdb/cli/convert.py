"""`semdb convert`"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from semdb.cli.load_options import load_options
from semdb.database import Database
from semdb.errors import SemdbError, did_you_mean
from semdb.files import STANDARD_INPUT, check_output, locate
from semdb.formats import by_suffix

_FORMAT = click.Choice([suffix[1:] for suffix in by_suffix.FORMATS], case_sensitive=False)


@click.command("convert")
@click.argument("given", metavar="IN")
@click.argument("wanted", metavar="OUT")
@click.option("--from", "given_format", type=_FORMAT, metavar="FORMAT", help="The format of IN, whatever its suffix.")
@click.option("--to", "wanted_format", type=_FORMAT, metavar="FORMAT", help="The format of OUT, whatever its suffix.")
@click.option("--context", metavar="NAME", help="Write only this context.")
@click.option(
    "--out-shape", type=click.Choice(by_suffix.WRITTEN_SHAPES), help="Write CSV or TSV as a table or as an edge list."
)
@load_options
def command(
    given: str,
    wanted: str,
    given_format: str | None,
    wanted_format: str | None,
    context: str | None,
    out_shape: str | None,
    **options: Any,
) -> None:
    """Convert between .sw, snapshot, CSV, JSON, RDF and DOT.

    \b
    A file's suffix chooses its format. Use - for standard input or output.
      sw, semdb, json   every context and every rule
      csv, tsv          facts, as a table, an edge list or triples
      ttl, nt           RDF, as Turtle or N-Triples
      jsonl, xes, parquet, xlsx   a table (read only)
      dot               a graph for Graphviz (write only)

    If the output format cannot hold something, a note on standard error says so.
    """
    suffix = by_suffix.suffix_of(wanted, wanted_format)
    if suffix not in by_suffix.FORMATS:
        raise click.UsageError(f"'{wanted}' has no known suffix; use --to with one of {', '.join(_FORMAT.choices)}")
    if out_shape and "shape" not in by_suffix.FORMATS[suffix].write_options:
        raise click.UsageError("--out-shape is for CSV and TSV")
    check_output(wanted, given := str(locate(given)))
    database = Database()
    with contextlib.redirect_stdout(sys.stderr):  # what a .sw file prints is not part of the result
        database.load(given, given_format, **{name: value for name, value in options.items() if value is not None})
    store = database.engine.store
    is_guessed = given != STANDARD_INPUT and by_suffix.suffix_of(given, given_format) not in by_suffix.FORMATS
    if is_guessed and not any(other.has_knowledge() for other in store.contexts.values()):
        raise SemdbError(
            f"{given}, read as .sw, holds no rules; --from names a format, and `semdb learn` reads sequences"
        )
    if context is not None:
        _choose_context(database, context, given)
    whole = context is None and by_suffix.FORMATS[suffix].exact
    if not whole and any(other.has_knowledge() for other in store.contexts.values() if other is not store.context):
        click.echo(f"{given} has several contexts; --context NAME chooses which to write", err=True)
    shape = {"shape": out_shape} if out_shape else {}
    if wanted != STANDARD_INPUT:
        database.save(wanted, whole, suffix, **shape)
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # so that a failure prints no half a file
        database.save(name := "standard output", whole, suffix, **shape)
        with Path(name).open("rb") as file:
            if sys.stdout.isatty():
                sys.stdout.write(file.read().decode(errors="replace"))
            else:
                shutil.copyfileobj(file, sys.stdout.buffer)


def _choose_context(database: Database, name: str, file: str) -> None:
    store = database.engine.store
    if name not in store.contexts:
        known = ", ".join(f"'{other}'" for other in store.contexts)
        raise SemdbError(f"{file} has no context '{name}' (it has {known}){did_you_mean(name, store.contexts)}")
    store.context = store.contexts[name]
    store.contexts = {name: store.context}
