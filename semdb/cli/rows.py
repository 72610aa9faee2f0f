"""The options that say where a command writes its rows, and in which format."""

import click

from semdb.cli.table_options import options

format_option = click.option(
    "-f",
    "--format",
    type=click.Choice(["csv", "jsonl"], case_sensitive=False),
    help="How to write the rows.  [default: from the output file's suffix, or else csv]",
)
row_options = options(
    click.option("-o", "--output", metavar="FILE", help="Write the rows to this file instead of standard output."),
    format_option,
)
