"""The options that settle a guess about a table, which every command that reads one has."""

import functools
from collections.abc import Callable
from typing import Any

import click

from semdb.tabular.options import DECIMAL_MARKS

Command = Callable[..., None]


def options(*listed: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator."""
    return lambda command: functools.reduce(lambda wrapped, option: option(wrapped), reversed(listed), command)


def columns_option(name: str, help: str) -> Callable[[Command], Command]:
    """It may be repeated, to join columns. It is None if not given."""
    return click.option(
        name, metavar="COLUMN", multiple=True, callback=_or_none, help=f"{help} Repeat it to join columns."
    )


def _or_none(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    return given or None


table_options = options(
    click.option("--separator", metavar="CHARACTER", help="What stands between cells: a character, tab or space."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, such as cp1251. A pipe is UTF-8 without it."),
    click.option("--header-row", type=click.IntRange(0), metavar="LINE", help="The line of the headings; 0 for none."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, or the array of nested data, to read."),
    click.option("--time-format", metavar="FORMAT", help="How times are written, such as '%d.%m.%Y %H.%M'."),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
)
decimal_option = click.option(
    "--decimal", type=click.Choice(list(DECIMAL_MARKS)), help="How to read a number such as 1,234."
)
time_option = columns_option("--time", "The column of times; '' keeps the rows' order.")
log_options = options(
    click.option("--characters", is_flag=True, default=None, help="Take each character of a line as a token."),
    click.option("--words", is_flag=True, default=None, help="Take lines of words, even if they look like a table."),
    columns_option("--case", "The column of an event log that says whose event a row is."),
    columns_option("--event", "The column that says what happened."),
    click.option("--order", metavar="COLUMN", help="The column of numbers that orders events of one time."),
    click.option(
        "--attribute",
        metavar="COLUMN",
        multiple=True,
        callback=_or_none,
        help="A column to keep with each event; repeat it for more, or give '' for none.  [default: those that repeat]",
    ),
    click.option("--session", metavar="REGEX", help="Take raw log lines. What this matches names a line's case."),
    click.option(
        "--window", metavar="SIZE", help="Take raw log lines, a case for each period such as 5m, or for so many lines."
    ),
    click.option(
        "--message-field", metavar="NAME", help="The field of JSON or key=value log lines that has the message."
    ),
    click.option("--level-field", metavar="NAME", help="The field that has their level."),
    click.option("--time-field", metavar="NAME", help="The field that has their time."),
    click.option(
        "--keep-field", metavar="NAME", multiple=True, callback=_or_none, help="A field to keep in their templates."
    ),
    click.option(
        "--mask",
        metavar="REGEX",
        multiple=True,
        callback=_or_none,
        help="Text of raw log lines to put * for: what this matches, or its group. Repeat it for more.",
    ),
    click.option("--newest-first/--oldest-first", default=None, help="How events of one time stand in the file."),
)
