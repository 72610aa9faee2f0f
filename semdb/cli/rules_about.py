"""`semdb rules FILE --about OP`: learning rules from facts, as against listing those of a sequence model."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import click

from semdb.cli.table_options import columns_option, decimal_option, options, table_options
from semdb.console.printer import TEXT, Printer
from semdb.database import Database
from semdb.files import STANDARD_INPUT, check_output, locate, note, replacing
from semdb.formats import by_suffix
from semdb.progress import progress
from semdb.values import Table

_LISTED = 5  # missing and doubtful facts, for one target

learning_options = options(
    click.option(
        "--about", metavar="OP", multiple=True, help="Learn clauses that predict OP or inverse-OP. Can be repeated."
    ),
    click.option(
        "--without", metavar="OP", multiple=True, help="Do not use this operator in the clauses. Can be repeated."
    ),
    click.option(
        "-e",
        "--evaluate",
        "statements",
        multiple=True,
        metavar="STATEMENT",
        help="Run this statement first, for example to define OP. Can be repeated.",
    ),
    click.option(
        "--list",
        "listed",
        type=click.IntRange(0),
        metavar="N",
        help=f"How many missing and doubtful facts to list.  [default: {_LISTED}, for a single OP]",
    ),
    click.option(
        "--seed", type=click.IntRange(0), help="The random seed for holding out and sampling facts.  [default: 0]"
    ),
    columns_option("--key", "The column that names a table's rows, or '' to number them."),
    table_options,
    decimal_option,
)


def learn_about(
    files: list[str],
    top: int | None,
    format: str,
    output: str | None,
    about: tuple[str, ...],
    without: tuple[str, ...],
    statements: tuple[str, ...],
    listed: int | None,
    seed: int | None,
    **reading: Any,
) -> None:
    """Learn the rules for each target, write them and report on them."""
    from semdb.learning.learner import Learner

    paths = [str(locate(file)) for file in files]
    check_output(output or STANDARD_INPUT, *paths)
    database = _loaded(paths, statements, about, {name: value for name, value in reading.items() if value is not None})
    learner = Learner(database.engine, top, without, seed or 0)
    targets = list(dict.fromkeys(map(learner.operator_named, about)))
    learned = [learner.learn(target) for target in progress(targets, "learning rules", "operators")]
    for line in dict.fromkeys(line for rules in learned for line in rules.notes()):
        note(line)

    text = "\n".join(rules.text() for rules in learned)
    if output == STANDARD_INPUT or (format == "sw" and not output):
        click.echo(text, nl=False)
    elif format not in (TEXT, "sw"):
        rows = [[rules.target, *row] for rules in learned for row in rules.table().rows]
        Printer(format).table(Table(["about", *learned[0].table().headings], rows))
    else:
        if output:
            with replacing(output) as file:
                file.write(text)
        if listed is None:
            listed = _LISTED if len(learned) == 1 else 0
        for number, rules in enumerate(learned):
            if number:
                click.echo()
            click.echo("\n".join(rules.report(listed, with_clauses=not output)))


def _loaded(paths: list[str], statements: tuple[str, ...], about: tuple[str, ...], reading: dict[str, Any]) -> Database:
    """The `reading` options are for the tables among the files or, if there are none, for the first file."""
    from semdb.learning.keys import rows_need_numbers

    database = Database()
    tables = [
        path
        for path in paths
        if "sheet" in by_suffix.format_of(path).read_options or by_suffix.is_tab_separated_text(path)
    ]
    with contextlib.redirect_stdout(sys.stderr):  # what a .sw file prints is not part of the result
        for path in paths:
            given = reading if path in (tables or paths[:1]) else {}
            if path in tables and "key" not in given and rows_need_numbers(path, about, given):
                note(
                    f"{path}: numbered the rows, since the first column does not name them; --key chooses one that does"
                )
                given = {**given, "key": ""}
            database.load(path, **given)
        for statement in statements:
            database.run(statement, "<-e>")
    return database
