"""`semdb check`"""

import sys

import click

from semdb.errors import counted
from semdb.files import note
from semdb.tabular.writing import RowWriter
from semdb.tools.checker import Diagnostic, check


@click.command("check")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "-f",
    "--format",
    type=click.Choice(["text", "csv", "jsonl"], case_sensitive=False),
    default="text",
    show_default=True,
    help="How to write the problems that are found.",
)
def command(files: tuple[str, ...], format: str) -> None:
    """Find mistakes in .sw files, without running them.

    It reports syntax errors, unknown operators, operators with no rules and other likely mistakes. For a folder, it
    checks all .sw files in and below it. The files may use each other's rules. The exit status is 1 if it finds any.
    """
    found = check(*files)
    with RowWriter(None, format) as rows:
        for diagnostic in found:
            if format == "text":
                rows.write_text(str(diagnostic))
            else:
                rows.write(diagnostic._asdict())
        rows.flush(list(Diagnostic._fields) if format == "csv" else None)
    if found:
        note(f"Found {counted(len(found), 'fault')}.")
        sys.exit(1)
