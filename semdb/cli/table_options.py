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
    click.option("--separator", metavar="CHARACTER", help="The character between cells, or `tab` or `space`."),
    click.option(
        "--encoding", metavar="NAME", help="The file's encoding, such as cp1251. Without it, a pipe is read as UTF-8."
    ),
    click.option(
        "--header-row",
        type=click.IntRange(0),
        metavar="LINE",
        help="The line number of the header, or 0 if there is none.",
    ),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook, or which array of nested JSON, to read."),
    click.option(
        "--time-format", metavar="FORMAT", help="The format of the times, in strptime codes such as '%d.%m.%Y %H.%M'."
    ),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
)
decimal_option = click.option(
    "--decimal", type=click.Choice(list(DECIMAL_MARKS)), help="The decimal mark, for an ambiguous number such as 1,234."
)
time_option = columns_option("--time", "The column of times, or '' to keep the rows' order.")
log_options = options(
    click.option("--characters", is_flag=True, default=None, help="Treat each character of a line as a token."),
    click.option(
        "--words",
        is_flag=True,
        default=None,
        help="Read each line as a sequence of words, even if the file looks like a table.",
    ),
    columns_option("--case", "The column of an event log that identifies the case, such as an order number."),
    columns_option("--event", "The column of an event log that names the event."),
    click.option("--order", metavar="COLUMN", help="A column of numbers that orders events with the same time."),
    click.option(
        "--attribute",
        metavar="COLUMN",
        multiple=True,
        callback=_or_none,
        help="A column to keep with each event, or '' for none. Can be repeated.  [default: columns whose values"
        " repeat]",
    ),
    click.option(
        "--session",
        metavar="REGEX",
        help="Read raw log lines, and group them into cases by the text that this pattern matches.",
    ),
    click.option(
        "--window",
        metavar="SIZE",
        help="Read raw log lines, and make a case of each period, such as 5m, or of each SIZE lines.",
    ),
    click.option(
        "--message-field", metavar="NAME", help="In JSON or key=value log lines, the field that holds the message."
    ),
    click.option("--level-field", metavar="NAME", help="In such lines, the field that holds the log level."),
    click.option("--time-field", metavar="NAME", help="In such lines, the field that holds the time."),
    click.option(
        "--keep-field",
        metavar="NAME",
        multiple=True,
        callback=_or_none,
        help="In such lines, another field to keep in the message's template. Can be repeated.",
    ),
    click.option(
        "--mask",
        metavar="REGEX",
        multiple=True,
        callback=_or_none,
        help="In raw log lines, replace what this pattern or its group matches with *. Can be repeated.",
    ),
    click.option(
        "--newest-first/--oldest-first",
        default=None,
        help="The order in which the file lists events that have the same time.",
    ),
)
