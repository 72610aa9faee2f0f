"""`semdb rules`"""

from typing import Any

import click

from semdb.cli.rules_about import learn_about, learning_options
from semdb.cli.sequence_options import load_model, rate_option, rules_option
from semdb.console.printer import FORMATS, TEXT, Printer
from semdb.files import STANDARD_INPUT, note, replacing
from semdb.sequences.interface.rule_list import RuleList

_TOP = 30  # if-then rules of a sequence model, which come with half as many invariants


@click.command("rules", context_settings={"show_default": True})
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--top",
    type=click.IntRange(0),
    help=f"The most rules to show or to learn.  [default: {_TOP}, or 50 for a graph]",
)
@click.option("--all-invariants", is_flag=True, help="Show every invariant that `score` enforces.")
@click.option("--queries", is_flag=True, help="Give the queries that list each rule's cases and its exceptions.")
@click.option("-f", "--format", type=click.Choice([*FORMATS, "sw"], case_sensitive=False), default=TEXT)
@click.option("-o", "--output", metavar="FILE.sw", help="Write them as .sw, to edit and to load.")
@rate_option
@rules_option
@learning_options
def command(
    files: tuple[str, ...],
    top: int | None,
    all_invariants: bool,
    queries: bool,
    format: str,
    output: str | None,
    rate: float | None,
    rules: str | None,
    **learning: Any,
) -> None:
    """Learn rules from facts, or show those of a sequence model.

    With --about, the files hold facts, tables or the model of an event log, and clauses are learned that predict that
    operator. Without it, FILE is a sequence model: this shows its main if-then rules, and the invariants that `score`
    enforces.
    """
    if output and (format not in (TEXT, "sw") or not (output == STANDARD_INPUT or output.lower().endswith(".sw"))):
        raise click.UsageError("-o writes a .sw file; for another format, use --format and redirect the output")
    if learning["about"]:
        if all_invariants or queries or rate is not None:
            raise click.UsageError("--all-invariants, --queries and --rate are for a sequence model, not for --about")
        learn_about([*files, *filter(None, [rules])], top, format, output, **learning)
        return
    if files[1:] or any(given not in (None, ()) for given in learning.values()):
        raise click.UsageError("to learn rules from facts, say which operator they should predict with --about OP")
    model_path, top = files[0], _TOP if top is None else top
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
