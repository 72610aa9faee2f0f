"""`semdb rules`"""

import click

from semdb.cli.sequence_options import load_model, rate_option, rules_option
from semdb.console.printer import FORMATS, TEXT, Printer
from semdb.files import STANDARD_INPUT, note, replacing
from semdb.sequences.interface.rule_list import RuleList


@click.command("rules", context_settings={"show_default": True})
@click.argument("model_path", metavar="MODEL")
@click.option(
    "--top", default=30, type=click.IntRange(0), help="How many if-then rules to show, and half as many invariants."
)
@click.option("--all-invariants", is_flag=True, help="Show every invariant that `score` enforces.")
@click.option("--queries", is_flag=True, help="Give the queries that list each rule's cases and its exceptions.")
@click.option("-f", "--format", type=click.Choice([*FORMATS, "sw"], case_sensitive=False), default=TEXT)
@click.option("-o", "--output", metavar="FILE.sw", help="Write them as .sw, to edit for `semdb score --rules`.")
@rate_option
@rules_option
def command(
    model_path: str,
    top: int,
    all_invariants: bool,
    queries: bool,
    format: str,
    output: str | None,
    rate: float | None,
    rules: str | None,
) -> None:
    """Show a model's main if-then rules, and the invariants that `score` enforces."""
    if output and (format not in (TEXT, "sw") or not (output == STANDARD_INPUT or output.lower().endswith(".sw"))):
        raise click.UsageError("-o writes a .sw file; for another format, use --format and redirect the output")
    if queries and (output or format == "sw"):
        raise click.UsageError("--queries does not go with -o or --format sw; redirect the output")
    listed = RuleList(load_model(model_path, rules, output).database.engine.context, top, rate)
    if queries and format == TEXT:  # a table would cut them short
        for rule, support, exceptions, of_support, of_exceptions in listed.queries(all_invariants).rows:
            click.echo(f"-- {rule} (support {support}, exceptions {exceptions})\n{of_support}\n{of_exceptions}\n")
    elif queries:
        Printer(format).table(listed.queries(all_invariants))
    elif output and output != STANDARD_INPUT:
        with replacing(output) as file:
            file.write(listed.text())
    elif output or format == "sw":
        click.echo(listed.text(), nl=False)
    else:
        table = listed.table(all_invariants)
        if format == TEXT:
            click.echo(table.fitted())
        else:
            Printer(format).table(table)
        if more := len(listed.table(all_invariants=True).rows) - len(table.rows):
            note(f"--all-invariants shows {more:,} more.")
