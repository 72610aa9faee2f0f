"""`semdb run`"""

import sys

import click

from semdb.console.printer import FORMATS, TEXT, Printer
from semdb.console.screen import ROWS, Screen
from semdb.console.session import Console
from semdb.database import Database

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
    """Load files, evaluate statements, print their values and exit.

    - is standard input.
    """
    if not files and not statements:
        raise click.UsageError("give a FILE to load or -e STATEMENT to evaluate")
    console = console_for(format, seed)
    for file in files:
        console.load(file)
    for statement in statements:
        console.run(statement, "<-e>")


def console_for(format: str, seed: int | None, cuts: bool = False) -> Console:
    """A console that prints to standard output, fitted if that is a terminal."""
    return Console(Database(seed), Screen(format, ROWS if cuts else None) if sys.stdout.isatty() else Printer(format))
