"""The options that say how a stream's CSV file is read, which `watch` and `view` share."""

import functools
from collections.abc import Callable

import click

from semdb.streams.settings import DEFAULT_THRESHOLD

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_OPTIONS = [
    click.option("--time", metavar="COLUMN", help="The column of times. Found if not given."),
    click.option("--value", metavar="COLUMN", multiple=True, help="A column to watch. Found if not given; may repeat."),
    click.option("--category", metavar="COLUMN", multiple=True, help="A column to watch as labels, even if numeric."),
    click.option("--key", metavar="COLUMN", help="A column that splits the rows into separate streams."),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help=f"The score that raises an alarm.  [default: {DEFAULT_THRESHOLD}]",
    ),
    click.option(
        "--decimal",
        type=click.Choice(list(_DECIMAL_MARKS)),
        callback=lambda context, option, name: _DECIMAL_MARKS.get(name),
        help="How to read a number such as 1,234.",
    ),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
]


def stream_options(command: Callable[..., None]) -> Callable[..., None]:
    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_OPTIONS), command)
