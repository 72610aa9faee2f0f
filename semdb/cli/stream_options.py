"""The options that say how a stream's table is read, which `watch` and `view` share."""

from typing import Any

import click

from semdb.cli.table_options import columns_option, options, table_options, time_option
from semdb.streams.settings import DEFAULT_THRESHOLD, DIRECTIONS

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_SPAN: dict[str, Any] = {"metavar": "FROM TO", "nargs": 2, "multiple": True}
stream_options = options(
    time_option,
    click.option("--value", metavar="COLUMN", multiple=True, help="A column to watch. Found if not given; may repeat."),
    click.option("--category", metavar="COLUMN", multiple=True, help="A column to watch as labels, even if numeric."),
    columns_option("--key", "A column that splits the rows into separate streams."),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help=f"The score that raises an alarm.  [default: {DEFAULT_THRESHOLD}]",
    ),
    click.option("--direction", type=click.Choice(DIRECTIONS), help="The changes that matter.  [default: both]"),
    click.option("--min-change", metavar="AMOUNT", help="The least change that matters, such as 2.5 or 10%."),
    click.option(
        "--decimal",
        type=click.Choice(list(_DECIMAL_MARKS)),
        callback=lambda context, option, name: _DECIMAL_MARKS.get(name),
        help="How to read a number such as 1,234.",
    ),
    click.option("--normal", **_SPAN, help="A span to learn as normal, with no alarms. May repeat."),
    click.option("--maintenance", **_SPAN, help="A span with no alarms that is never learned. May repeat."),
    table_options,
)
