"""`semdb console`"""

import sys
from typing import Any

import click

from semdb.cli.load_options import load_options, with_their_options
from semdb.cli.run import budget_option, console_for, format_option, seed_option
from semdb.console.piped import run_piped


@click.command("console")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@format_option
@seed_option
@budget_option
@load_options
def command(files: tuple[str, ...], format: str, seed: int | None, budget: float, **reading: Any) -> None:
    """Load files and open the console.

    With piped input, it runs each line and shows no prompt. Add --format json to get one line of JSON for each entry.
    The options from --shape on say how to read the tables among the files.
    """
    loads = with_their_options(files, reading)
    at_terminal = sys.stdin.isatty()
    console = console_for(format, seed, budget, cuts=at_terminal)
    if at_terminal:
        from semdb.console.terminal import Terminal

        Terminal(console).run(loads)
    elif not run_piped(console, loads):
        sys.exit(1)
