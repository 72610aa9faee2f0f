"""`semdb run`"""

import sys
from typing import Any

import click

from semdb.cli.load_options import load_options, with_their_options
from semdb.console.printer import FORMATS, TEXT, Printer
from semdb.console.screen import ROWS, Screen
from semdb.console.session import Console
from semdb.database import Database
from semdb.values.limits import BUDGET

format_option = click.option(
    "-f",
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default=TEXT,
    show_default=True,
    help="How to print values and tables.",
)
budget_option = click.option(
    "--budget",
    type=float,
    default=BUDGET,
    metavar="STEPS",
    help=f"Stop any statement that takes more steps of work than this.  [default: {BUDGET:,}]",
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
    help="Run this statement or console command, and print its value. Can be repeated.",
)
@format_option
@seed_option
@budget_option
@load_options
def command(
    files: tuple[str, ...], statements: tuple[str, ...], format: str, seed: int | None, budget: float, **reading: Any
) -> None:
    """Load files, evaluate statements, print their values and exit.

    Use - as a FILE to read standard input. The options from --shape on say how to read the tables among the files.
    """
    if not files and not statements:
        raise click.UsageError("give a FILE to load or -e STATEMENT to evaluate")
    console = console_for(format, seed, budget)
    for file, options in with_their_options(files, reading):
        console.load(file, **options)
    for statement in statements:
        console.run(statement, "<-e>")


def console_for(format: str, seed: int | None, budget: float, cuts: bool = False) -> Console:
    """A console that prints to standard output, fitted if that is a terminal."""
    database = Database(seed)
    database.budget = budget
    return Console(database, Screen(format, ROWS if cuts else None) if sys.stdout.isatty() else Printer(format))
