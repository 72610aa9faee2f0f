"""`semdb rules`"""

from typing import Any

import click

from semdb.cli.rules_about import learn_about, learning_options
from semdb.cli.rules_of_memory import find_memory, opened, show_memory
from semdb.cli.sequence_options import rate_option, rules_option, with_rules
from semdb.console.printer import FORMATS, TEXT, Printer
from semdb.console.query_listing import print_queries
from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, check_output, locate, note, replacing
from semdb.packages import holds_model
from semdb.sequences.interface.rule_list import RuleList
from semdb.sequences.model import SequenceModel
from semdb.sequences.settings import ModelSettings

_TOP = 30  # if-then rules of a sequence model, which come with half as many invariants
_SAY_ABOUT = "to learn rules from facts, say which operator they should predict with --about OP"


@click.command("rules", context_settings={"show_default": True})
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--top",
    type=click.IntRange(0),
    help=f"The most rules to show or to learn.  [default: {_TOP}, or 50 for a graph]",
)
@click.option("--all-invariants", is_flag=True, help="Show every invariant that `score` enforces.")
@click.option("--queries", is_flag=True, help="For each rule, print queries that list its cases and its exceptions.")
@click.option(
    "-f",
    "--format",
    type=click.Choice([*FORMATS, "sw"], case_sensitive=False),
    default=TEXT,
    help="How to print the rules.",
)
@click.option("-o", "--output", metavar="FILE.sw", help="Write the rules as a .sw file that you can edit and load.")
@click.option("--memory", metavar="NAME", help="The temporal memory to show, if the files hold several.")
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
    memory: str | None,
    rate: float | None,
    rules: str | None,
    **learning: Any,
) -> None:
    """Learn rules from facts, or show those of a model or memory.

    With --about OP, it learns clauses that predict the operator OP. The files may hold facts, tables or the model of an
    event log.

    Without --about, FILE is a sequence model. The command lists its main if-then rules and its invariants, which are
    the constraints that `score` checks.

    FILE may also hold a temporal memory, as a snapshot or a saved pipeline does. The command then lists its rules in
    words. A memory that was saved by itself needs the .htm files of its encoder and pooler too.
    """
    if output and (format not in (TEXT, "sw") or not (output == STANDARD_INPUT or output.lower().endswith(".sw"))):
        raise click.UsageError("-o writes a .sw file; for another format, use --format and redirect the output")
    if learning["about"]:
        if memory is not None:
            raise click.UsageError("--memory does not go with --about")
        if all_invariants or queries or rate is not None:
            raise click.UsageError("--all-invariants, --queries and --rate are for a sequence model, not for --about")
        learn_about([*files, *filter(None, [rules])], top, format, output, **learning)
        return
    if any(given not in (None, ()) for given in learning.values()):
        raise click.UsageError(_SAY_ABOUT)
    if queries and (output or format == "sw"):
        raise click.UsageError("--queries does not go with -o or --format sw; redirect the output")
    paths = [str(locate(file)) for file in files]
    check_output(output or STANDARD_INPUT, *paths, *([locate(rules)] if rules else []))
    database = opened(paths)
    context = database.engine.context
    if memory is not None or (not holds_model(context) and find_memory(database)):
        if all_invariants or queries or rate is not None or rules:
            raise click.UsageError("--all-invariants, --queries, --rate and --rules are for a sequence model")
        if top is not None and (output or format == "sw"):
            raise click.UsageError("a memory's rules run only all together, so leave out --top")
        show_memory(database, memory, _TOP if top is None else top, format, output)
        return
    if paths[1:]:
        raise click.UsageError(_SAY_ABOUT)
    if not holds_model(context):
        raise SemdbError(
            f"{paths[0]} is not a sequence model, and holds no temporal memory; `semdb learn DATA -o MODEL` makes a "
            "model, and --about OP learns rules from facts"
        )
    ModelSettings.of(context)  # an earlier release may have stored a faulty one
    with_rules(SequenceModel.of(database), rules)
    _show_model(RuleList(context, _TOP if top is None else top, rate), all_invariants, queries, format, output)


def _show_model(listed: RuleList, all_invariants: bool, queries: bool, format: str, output: str | None) -> None:
    if queries:
        print_queries(Printer(format), listed.queries(all_invariants))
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
