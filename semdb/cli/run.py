"""`semdb run`"""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from semdb.console.printer import FORMATS, TEXT, Printer
from semdb.console.screen import ROWS, Screen
from semdb.console.session import Console
from semdb.database import Database
from semdb.files import file_errors

format_option = click.option(
    "-f",
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default=TEXT,
    show_default=True,
    help="How to print values and tables.",
)
seed_option = click.option("--seed", type=int, help="Make random operators repeatable.")


@click.command("run")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "-e",
    "--evaluate",
    "statements",
    multiple=True,
    metavar="STATEMENT",
    help="Run this statement or console command, and print its value.",
)
@format_option
@seed_option
def command(files: tuple[str, ...], statements: tuple[str, ...], format: str, seed: int | None) -> None:
    """Load files (- is standard input), evaluate statements, print their values and exit."""
    if not files and not statements:
        raise click.UsageError("give a FILE to load or -e STATEMENT to evaluate")
    with console_for(format, seed) as console:
        for file in files:
            console.load(file)
        for statement in statements:
            console.run(statement, "<-e>")


@contextmanager
def console_for(format: str, seed: int | None, cuts: bool = False) -> Iterator[Console]:
    """A console that prints to standard output, fitted if that is a terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    printer = Screen(format, ROWS if cuts else None) if sys.stdout.isatty() else Printer(format)
    with file_errors("write", "standard output"):
        try:
            yield Console(Database(seed), printer)
        finally:
            sys.stdout.flush()  # here, click still catches a closed pipe
