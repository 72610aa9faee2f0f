"""The options that say how a stream's table is read, which `watch` and `view` share."""

from typing import Any

import click

from semdb.cli.table_options import columns_option, decimal_option, options, table_options, time_option
from semdb.streams.settings import DEFAULT_THRESHOLD, DIRECTIONS

_SPAN: dict[str, Any] = {"metavar": "FROM TO", "nargs": 2, "multiple": True}
stream_options = options(
    time_option,
    click.option(
        "--value",
        metavar="COLUMN",
        multiple=True,
        help="A column to watch. Can be repeated.  [default: found from the data]",
    ),
    click.option(
        "--category",
        metavar="COLUMN",
        multiple=True,
        help="A column to watch as categories, even if it holds numbers. Can be repeated.",
    ),
    columns_option("--key", "A column that splits the rows into separate streams."),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help=f"The score that raises an alarm.  [default: {DEFAULT_THRESHOLD}]",
    ),
    click.option(
        "--direction",
        type=click.Choice(DIRECTIONS),
        help="Whether rises, falls or both can raise an alarm.  [default: both]",
    ),
    click.option("--min-change", metavar="AMOUNT", help="Ignore changes smaller than this, such as 2.5 or 10%."),
    decimal_option,
    click.option("--normal", **_SPAN, help="Raise no alarms in this period, and learn it as normal. Can be repeated."),
    click.option(
        "--maintenance", **_SPAN, help="Raise no alarms in this period, and do not learn from it. Can be repeated."
    ),
    table_options,
)
