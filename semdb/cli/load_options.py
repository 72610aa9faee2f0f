"""The options that say how a table becomes rules, which `convert`, `run` and `console` share."""

from typing import Any

import click

from semdb.cli.table_options import columns_option, decimal_option, options, table_options
from semdb.formats import by_suffix

load_options = options(
    click.option(
        "--shape",
        type=click.Choice(by_suffix.READ_SHAPES),
        help="Read the file as a table, as an edge list, or as rows of subject, operator and value.",
    ),
    columns_option("--key", "The column that names each row's ket, by default the first."),
    click.option("--source", metavar="COLUMN", help="The column where edges start."),
    click.option("--target", metavar="COLUMN", help="The column where edges end."),
    click.option("--weight", metavar="COLUMN", help="The column of the edges' weights."),
    click.option("--operator", metavar="NAME", help="The operator to store the edges under.  [default: edge]"),
    click.option(
        "--prefix",
        metavar="NAME",
        help="Name the kets `NAME: key`, so that they do not clash with the keys of other tables.",
    ),
    click.option(
        "--reference",
        "references",
        metavar="COLUMN=NAME",
        multiple=True,
        callback=lambda context, option, given: dict(pair.rpartition("=")[::2] for pair in given) or None,
        help="COLUMN is a foreign key into the table whose prefix is NAME. Can be repeated.",
    ),
    table_options,
    decimal_option,
    click.option("--header/--no-header", default=None, help="Whether the first row holds headings."),
    click.option("--verbatim", is_flag=True, default=None, help="Keep numbers and dates exactly as they are written."),
)


def with_their_options(files: tuple[str, ...], given: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Pair each file with the options to load it with.

    The options are for the tables among the files. If there is no table, every file gets them, and may refuse them.
    """
    chosen = {name: value for name, value in given.items() if value not in (None, ())}  # click gives () for no repeats
    if chosen and not files:
        raise click.UsageError("options that say how to read a file need a FILE")
    tables = [file for file in files if chosen and _is_table(file)]
    return [(file, chosen if file in tables or not tables else {}) for file in files]


def _is_table(file: str) -> bool:
    return "shape" in by_suffix.format_of(file).read_options or by_suffix.is_tab_separated_text(file)
