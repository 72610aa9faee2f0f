"""`semdb run`"""

import click

from semdb.database import Database
from semdb.language.runner import run_text


@click.command("run")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "-e", "--evaluate", "statements", multiple=True, metavar="STATEMENT", help="Run this and print its value."
)
@click.option("--seed", type=int, help="Make random operators repeatable.")
def command(files: tuple[str, ...], statements: tuple[str, ...], seed: int | None) -> None:
    """Load files, evaluate statements, print their values and exit."""
    if not files and not statements:
        raise click.UsageError("give a FILE to load or -e STATEMENT to evaluate")
    database = Database(seed)
    for file in files:
        database.load(file)
    for statement in statements:
        if (value := run_text(database.engine, statement, "<-e>")) is not None:
            click.echo(value)
